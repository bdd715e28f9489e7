//! Finding the meshes and textures that a URDF names.

use crate::load::Loaded;
use crate::load::files::{Files, is_relative, percent_decoded};
use crate::load::xml::{self, content, find};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{self, Path, PathBuf};
use std::{env, iter};

/// Symbolic links can make a tree of folders endless.
const MAX_SEARCHED_FOLDERS: usize = 10_000;

pub(super) fn locate(uri: &str, files: &Files, packages: &BTreeMap<String, PathBuf>) -> Loaded<PathBuf> {
    // A robot that came from memory reaches no file, even by an absolute path.
    let folder = files.folder()?;
    let uri = uri.trim().replace('\\', "/");
    let candidates = match uri.split_once("://") {
        Some(("package" | "model", rest)) => return in_package(rest, folder, files, packages),
        Some(("file", path)) => spellings(path).map(|path| local(&path, folder)),
        Some((scheme, _)) => {
            return Err(format!("{scheme}:// is not read; use package://, file:// or a path"));
        }
        None => spellings(&uri).map(|path| local(&path, folder)),
    };
    match candidates {
        [_, Ok(decoded)] if decoded.exists() => Ok(decoded),
        [literal, _] => literal,
    }
}

/// People write paths as they are, and tools encode them as URIs.
fn spellings(path: &str) -> [String; 2] {
    [path.into(), percent_decoded(path).replace('\\', "/")]
}

fn local(path: &str, folder: &Path) -> Loaded<PathBuf> {
    match path.as_bytes() {
        // Windows would fetch this over the network.
        [b'/', b'/', ..] if cfg!(windows) => Err("is a network path; copy the file to this machine".into()),
        [b'/', _, b':', ..] => Ok(path[1..].into()),
        _ => Ok(folder.join(path)),
    }
}

fn in_package(
    uri: &str,
    folder: &Path,
    files: &Files,
    packages: &BTreeMap<String, PathBuf>,
) -> Loaded<PathBuf> {
    let (name, inside) =
        uri.split_once('/').filter(|_| is_relative(uri)).ok_or("needs a package's name and a path in it")?;
    let paths = spellings(inside).map(|path| path.trim_start_matches('/').to_owned());
    let file_in = |root: &Path| paths.iter().map(|path| root.join(path)).find(|file| file.exists());
    if let Some(root) = packages.get(name) {
        return file_in(root)
            .ok_or_else(|| format!("is not in {}, the folder given for its package", root.display()));
    }
    let folder = path::absolute(folder.join(".")).map_err(|error| error.to_string())?;
    let is_package =
        |root: &PathBuf| root.ends_with(name) || declared_name(root, files).is_some_and(|it| it == name);
    let around = folder.ancestors().flat_map(|place| [place.into(), place.join(name)]);
    let sourced = listed("ROS_PACKAGE_PATH").into_iter().flat_map(folders_under);
    let installed = listed("AMENT_PREFIX_PATH").into_iter().map(|prefix| prefix.join("share").join(name));
    let found =
        around.chain(sourced).chain(installed).find_map(|root| file_in(&root).filter(|_| is_package(&root)));
    found.ok_or_else(|| {
        format!("was not found around the robot's file, in ROS_PACKAGE_PATH or in AMENT_PREFIX_PATH; give the folder of {name} in `packages`")
    })
}

fn listed(variable: &str) -> Vec<PathBuf> {
    env::split_paths(&env::var_os(variable).unwrap_or_default())
        .filter(|folder| folder.is_absolute())
        .collect()
}

/// A folder and those under it, nearest first and then by name, without looking inside packages.
fn folders_under(top: PathBuf) -> impl Iterator<Item = PathBuf> {
    let mut pending = VecDeque::from([top]);
    let next = move || {
        let folder = pending.pop_front()?;
        if !folder.join("package.xml").exists() {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            let shown = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
            pending.extend(
                shown.map(|entry| entry.path()).filter(|path| path.is_dir()).collect::<BTreeSet<_>>(),
            );
        }
        Some(folder)
    };
    iter::from_fn(next).take(MAX_SEARCHED_FOLDERS)
}

/// The name in a folder's `package.xml`, which need not be the folder's own.
fn declared_name(root: &Path, files: &Files) -> Option<String> {
    let text = xml::decode(&files.read(&root.join("package.xml")).ok()?);
    Some(content(find(xml::parse(&text, "package").ok()?.root_element(), "name")?).into())
}
