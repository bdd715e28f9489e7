//! `bitray pack`.

use super::arguments::PackArguments;
use super::source::Source;
use super::terminal;
use anyhow::{Context, Result, bail, ensure};
use bitray::images::write_whole;
use bitray::{Flatten, PackedScene};
use std::path::{Path, PathBuf};

pub fn run(arguments: &PackArguments) -> Result<()> {
    let name = arguments.scene.name();
    let progress = terminal::spinner("loading the scene");
    let Source::Scene(scene) = Source::read(&arguments.scene, arguments.environment.as_deref())? else {
        bail!("{name} is packed already")
    };
    let out = arguments.out.clone().unwrap_or_else(|| default_path(arguments.scene.path.as_deref()));
    ensure!(
        !out.exists() || (out.is_file() && PackedScene::is_at(&out)),
        "{} exists and is not a packed scene; move it, or choose another file with --out",
        out.display()
    );

    progress.set_message("building trees");
    let packed = PackedScene::new(&scene, if arguments.instanced { Flatten::Never } else { Flatten::Auto })?;
    write_whole(&out, packed.bytes()).with_context(|| format!("cannot write {}", out.display()))?;
    drop(progress);

    terminal::say(format_args!("Packed {name} into {}: {} bytes.", out.display(), packed.bytes().len()))?;
    terminal::say_left_out(packed.outline())
}

/// The scene's own name, in the current folder.
fn default_path(scene: Option<&Path>) -> PathBuf {
    Path::new(scene.and_then(Path::file_name).unwrap_or("house".as_ref())).with_extension("bitray")
}
