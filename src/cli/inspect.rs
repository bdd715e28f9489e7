//! `bitray devices` and `bitray info`.

use super::arguments::SceneArguments;
use super::source::Source;
use super::terminal::{count, say};
use anyhow::Result;
use bitray::{Available, Backend, Error, Listing, Options};
use std::collections::BTreeSet;

pub fn devices() -> Result<()> {
    for Listing { backend, devices } in bitray::devices() {
        match devices {
            Ok(devices) => devices.iter().try_for_each(|device| say(describe(device)))?,
            Err(error) => say(format_args!("{backend:<7} none: {}", reason(&error)))?,
        }
    }
    say(format_args!("{:<7} {}", Backend::Auto, bitray::open(Backend::Auto)?.info()))
}

/// Why a backend is missing, for a line that already names it.
pub fn reason(error: &Error) -> String {
    if let Error::Unavailable { reason, .. } = error { reason.clone() } else { error.to_string() }
}

fn describe(Available { info, options }: &Available) -> String {
    let choice = match options {
        Options { device: Some(index), .. } => format!("--device {index}: "),
        Options { instructions: Some(set), .. } => format!("--instructions {set}: "),
        _ => String::new(),
    };
    let gibibytes = info.memory as f64 / f64::from(1 << 30);
    let emulated = if info.emulated { ", emulated on the CPU" } else { "" };
    format!("{:<7} {choice}{}, {gibibytes:.1} GiB{emulated}", info.backend, info.name)
}

pub fn scene(arguments: &SceneArguments) -> Result<()> {
    let scene = Source::read(arguments, None)?.outline();
    let classes: BTreeSet<_> = scene.instances.iter().map(|instance| instance.class).collect();
    let class =
        |id: &u32| scene.class_names.get(id).map_or_else(|| id.to_string(), |name| format!("{id} {name}"));
    let rows = [
        ("scene", arguments.name()),
        ("instances", scene.instances.len().to_string()),
        ("meshes", scene.meshes.to_string()),
        ("triangles", scene.triangles.to_string()),
        ("images", scene.images.to_string()),
        ("lights", scene.lights.to_string()),
        ("bounds", scene.bounds().map_or("none".into(), |[low, high]| format!("{low:?} to {high:?} m"))),
        ("viewpoints", list(scene.viewpoints.iter().map(|view| format!("\"{}\"", view.name)))),
        ("classes", list(classes.iter().map(class))),
        ("left out", list(scene.ignored.iter().cloned())),
    ];
    rows.iter().try_for_each(|(label, value)| say(format_args!("{label:<11}{value}")))
}

fn list(items: impl Iterator<Item = String>) -> String {
    const MOST: usize = 64;
    match &items.collect::<Vec<_>>()[..] {
        [] => "none".into(),
        all if all.len() <= MOST => all.join(", "),
        all => format!("{} and {}", all[..MOST].join(", "), count(all.len() - MOST, "other")),
    }
}
