//! Generates the settings' TypeScript types for the package in `wasm/`.

use super::{SettingsRequest, ShutterRequest};
use crate::{Fidelity, Integrator, Lines, Preset, ToneMapping};
use std::fmt::Display;
use ts_rs::{Config, TS};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/wasm/src/settings.d.ts");
const COMMAND: &str = "BITRAY_BLESS=1 cargo test --lib typescript";

fn union(name: &str, choices: &[impl Display]) -> String {
    let choices: Vec<_> = choices.iter().map(|choice| format!("\"{choice}\"")).collect();
    format!("type {name} = {};", choices.join(" | "))
}

#[test]
fn the_declarations_are_up_to_date() {
    let types = [
        union("Fidelity", &Fidelity::ALL),
        union("Integrator", &Integrator::ALL),
        union("Lines", &Lines::ALL),
        union("Preset", &Preset::ALL),
        union("ToneMapping", &ToneMapping::ALL),
        ShutterRequest::decl(&Config::default()),
        SettingsRequest::decl(&Config::default()),
    ];
    let exports =
        types.map(|declaration| format!("\nexport {}\n", declaration.replace(" \n", "\n"))).concat();
    let expected = format!("// Generated from src/settings by `{COMMAND}`.\n{exports}");
    if std::env::var_os("BITRAY_BLESS").is_some() {
        std::fs::write(FILE, &expected).unwrap();
    }
    assert!(std::fs::read_to_string(FILE).unwrap() == expected, "run `{COMMAND}`");
}
