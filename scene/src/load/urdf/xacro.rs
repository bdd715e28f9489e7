//! Expanding xacro's macros, through `xacro-rs`.

use super::paths;
use crate::load::Loaded;
use crate::load::files::Files;
use std::any::Any;
use std::collections::BTreeMap;
use std::error::Error;
use std::path::{self, PathBuf};
use xacro_rs::extensions::{ExtensionHandler, OptEnvExtension};
use xacro_rs::{XacroError, XacroProcessor};

/// The plain URDF that the file being loaded stands for.
pub(super) fn expand(files: &Files, packages: &BTreeMap<String, PathBuf>) -> Loaded<String> {
    // Macros can include any file, which a robot that came from memory may not.
    let path = files.path().ok_or("it holds xacro macros; load it by its path")?;
    let path = path::absolute(path).map_err(|error| error.to_string())?;
    let find = Find { robot: path.clone(), packages: packages.clone() };
    let processor = XacroProcessor::builder()
        .with_args(files.loader.xacro_arguments.clone().into_iter().collect())
        .with_compat_all()
        .with_ros_yaml_units()
        .with_extension(Box::new(find))
        .with_extension(Box::new(OptEnvExtension))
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
