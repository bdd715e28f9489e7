//! Finding the meshes and textures that a URDF names.

use crate::load::files::{Files, Found, NO_SUCH_FILE, in_any_case, is_relative, percent_decoded};
use crate::load::xml::{self, content, find};
use crate::load::{Loaded, read_regular_file};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{self, Path, PathBuf};
use std::{env, iter};

/// Symbolic links can make a tree of folders endless.
const MAX_SEARCHED_FOLDERS: usize = 10_000;

pub(super) fn locate(uri: &str, files: &Files, packages: &BTreeMap<String, PathBuf>) -> Loaded<Found> {
    // A robot that came from memory reaches no file, even by an absolute path.
    let folder = path::absolute(files.folder()?.join(".")).map_err(|error| error.to_string())?;
    let uri = uri.trim().replace('\\', "/");
    let (scheme, path) = uri.split_once("://").unwrap_or(("file", &uri));
    match (scheme, path.strip_prefix("$(find ").and_then(|rest| rest.split_once(')'))) {
        ("file", Some((name, inside))) => Ok(in_package(name.trim(), inside, &folder, packages)),
        ("file", None) => local(path, &folder),
        ("package" | "model", _) => match path.trim_start_matches('/').split_once('/') {
            Some((name, inside)) if is_relative(name) => Ok(in_package(name, inside, &folder, packages)),
            Some(_) => Err("needs a package's name and a path in it".into()),
            None => local(path, &folder),
        },
        _ => Err(format!("{scheme}:// is not read; use package://, file:// or a path")),
    }
}

/// People write paths as they are, and tools encode them as URIs.
fn spellings(path: &str) -> [String; 2] {
    [path.into(), percent_decoded(path).replace('\\', "/")]
}

/// As in Bullet, a relative path may also start in any folder above the robot's.
fn local(path: &str, folder: &Path) -> Loaded<Found> {
    let [literal, decoded] = spellings(path);
    // Windows would fetch this over the network.
    if cfg!(windows) && decoded.starts_with("//") {
        return Err("is a network path; copy the file to this machine".into());
    }
    let paths = [&decoded, &literal].map(|path| match path.as_bytes() {
        [b'/', _, b':', ..] => &path[1..],
        _ => path,
    });
    let found = folder.ancestors().find_map(|start| paths.iter().find_map(|path| in_any_case(start, path)));
    Ok(found.ok_or_else(|| NO_SUCH_FILE.into()))
}

fn in_package(name: &str, inside: &str, folder: &Path, packages: &BTreeMap<String, PathBuf>) -> Found {
    let paths = spellings(inside).map(|path| path.trim_start_matches('/').to_owned());
    let roots = || package_roots(name, folder, packages);
    let exact = roots().find_map(|root| paths.iter().map(|path| root.join(path)).find(|file| file.exists()));
    let loose = || roots().find_map(|root| paths.iter().find_map(|path| in_any_case(&root, path)));
    exact.or_else(loose).ok_or_else(|| match packages.get(name) {
        Some(root) => format!("is not in {}, the folder given for its package", root.display()),
        None => not_found(name),
    })
}

pub(super) fn not_found(package: &str) -> String {
    format!(
        "was not found around the robot's file, in ROS_PACKAGE_PATH or in AMENT_PREFIX_PATH; give the folder of \
         {package} in `packages`"
    )
}

/// The folders that may be a package, likeliest first. `folder` is the robot's, as an absolute path.
pub(super) fn package_roots(
    name: &str,
    folder: &Path,
    packages: &BTreeMap<String, PathBuf>,
) -> impl Iterator<Item = PathBuf> {
    let is_package = move |root: &PathBuf| {
        root.is_dir() && (root.ends_with(name) || declared_name(root).is_some_and(|it| it == name))
    };
    let around = folder.ancestors().flat_map(move |place| [place.into(), place.join(name)]);
    let sourced = listed("ROS_PACKAGE_PATH").into_iter().flat_map(folders_under);
    let installed =
        listed("AMENT_PREFIX_PATH").into_iter().map(move |prefix| prefix.join("share").join(name));
    let in_other_case = folder.ancestors().filter_map(move |place| in_any_case(place, name));
    let searched = around.chain(sourced).chain(installed).filter(is_package).chain(in_other_case);
    let given = packages.get(name).cloned();
    let searched = given.is_none().then_some(searched);
    given.into_iter().chain(searched.into_iter().flatten())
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
fn declared_name(root: &Path) -> Option<String> {
    let text = xml::decode(&read_regular_file(root.join("package.xml")).ok()?);
    Some(content(find(xml::parse(&text, "package").ok()?.root_element(), "name")?).into())
}
