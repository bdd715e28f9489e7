//! Expanding xacro's macros, through `xacro-rs`.

use super::{is_named_xacro, paths};
use crate::load::Loaded;
use crate::load::files::Files;
use std::any::Any;
use std::collections::BTreeMap;
use std::error::Error;
use std::path::{self, PathBuf};
use xacro_rs::extensions::ExtensionHandler;
use xacro_rs::{XacroError, XacroProcessor};

/// The plain URDF that the file being loaded stands for.
pub(super) fn expand(text: &str, files: &Files, packages: &BTreeMap<String, PathBuf>) -> Loaded<String> {
    let path = files.path().ok_or("it holds xacro macros; load it by its path")?;
    // Macros read files with none of our checks, so a robot must show by its name that it is such a program.
    if !is_named_xacro(path) && ["include", "load_yaml", "&#"].iter().any(|word| text.contains(word)) {
        return Err("it holds xacro macros that read other files; give it a name that ends in .xacro".into());
    }
    let path = path::absolute(path).map_err(|error| error.to_string())?;
    let find = Find { robot: path.clone(), packages: packages.clone() };
    let processor = XacroProcessor::builder()
        .with_args(files.loader.xacro_arguments.clone().into_iter().collect())
        .with_compat_all()
        .with_ros_yaml_units()
        .clear_extensions()
        .with_extension(Box::new(find))
        .with_extension(Box::new(Variables(files.loader.xacro_arguments.clone())))
        .build();
    let expanded = processor.run(path).map_err(describe)?;
    files.budget.spend(expanded.len() as u64, 1)?;
    Ok(expanded)
}

/// The crate's messages run over several lines.
fn describe(error: XacroError) -> String {
    format!("xacro: {}", error.to_string().split_whitespace().collect::<Vec<_>>().join(" "))
}

/// `$(find NAME)`, which looks where `package://NAME` does.
struct Find {
    robot: PathBuf,
    packages: BTreeMap<String, PathBuf>,
}

impl ExtensionHandler for Find {
    fn resolve(&self, command: &str, name: &str) -> Result<Option<String>, Box<dyn Error>> {
        if !matches!(command, "find" | "find-pkg-share") {
            return Ok(None);
        }
        let (name, folder) = (name.trim(), self.robot.parent().unwrap_or(&self.robot));
        let root = paths::package_roots(name, folder, &self.packages).next();
        let root = path::absolute(root.ok_or_else(|| format!("the package {}", paths::not_found(name)))?)?;
        Ok(Some(root.to_string_lossy().into()))
    }

    fn as_any(&self) -> &dyn Any {
        self
    }
}

/// `$(env NAME)` and `$(optenv NAME DEFAULT)`. They read the arguments, so that no file can copy a secret from the
/// environment into a name, and from there into a manifest.
struct Variables(BTreeMap<String, String>);

impl ExtensionHandler for Variables {
    fn resolve(&self, command: &str, words: &str) -> Result<Option<String>, Box<dyn Error>> {
        let (name, default) = words.trim().split_once(char::is_whitespace).unwrap_or((words.trim(), ""));
        match (command, self.0.get(name)) {
            ("env" | "optenv", Some(value)) => Ok(Some(value.clone())),
            ("optenv", None) if std::env::var_os(name).is_none() => Ok(Some(default.trim().into())),
            ("env" | "optenv", None) => {
                Err(format!("it reads the variable {name}; give that as a xacro argument").into())
            }
            _ => Ok(None),
        }
    }

    fn as_any(&self) -> &dyn Any {
        self
    }
}
