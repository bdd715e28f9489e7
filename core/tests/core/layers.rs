//! Imports point down, as ARCHITECTURE.md lists the modules.

use std::fs;
use std::path::{Path, PathBuf};

/// Each module may use only those before it.
const MODULES: &str = "named xyz output buffer settings \
    lanes math rng pose screw color shader sampling \
    layout ids texture camera context parameters work_queue \
    hit bvh shape deformation records packed surface trace \
    variation material sensor light visibility film \
    integrators \
    kernel embedded";

fn source_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| source_files(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// The modules that some code names from the crate's root. The root's own items all come from the lowest ones.
fn used_modules(source: &str) -> impl Iterator<Item = &str> {
    let code = source.lines().map(|line| line.split("//").next().unwrap());
    let paths = code.flat_map(|line| line.split("crate::").skip(1));
    paths.map(|path| path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap())
}

#[test]
fn each_module_uses_only_those_below_it() {
    let layer = |module: &str| MODULES.split_whitespace().position(|name| name == module);
    let mut imports = 0;
    for entry in fs::read_dir("src").unwrap().map(|entry| entry.unwrap().path()) {
        let module = entry.file_stem().unwrap().to_str().unwrap();
        for file in source_files(&entry).into_iter().filter(|_| module != "lib") {
            let own = layer(module).unwrap_or_else(|| panic!("{module} has no layer"));
            for used in used_modules(&fs::read_to_string(&file).unwrap()) {
                assert!(layer(used).is_none_or(|used| used <= own), "{} uses {used}", file.display());
                imports += usize::from(layer(used).is_some());
            }
        }
    }
    assert!(imports > 100);
}
