//! The bad settings that every interface must refuse in the same words.

use crate::workspace::Workspace;
use serde_json::{Map, Value};

/// The settings that no option sets.
const WITHOUT_OPTIONS: [&str; 5] = ["overlays", "slots_per_overlay", "progressive", "temporal", "upscale"];

fn option(key: &str) -> String {
    match key {
        "anti_aliasing" => "--aa".into(),
        "temporal" => "--preset realtime".into(),
        "transparent_background" => "--transparent".into(),
        "width" => "the width in --size".into(),
        _ => format!("--{}", key.replace('_', "-")),
    }
}

fn argument((key, value): (&String, &Value)) -> String {
    match value {
        _ if key == "width" => format!("--size {value}x4 "),
        Value::Bool(_) => format!("{} ", option(key)),
        Value::Array(names) => format!("{} {} ", option(key), names[0]),
        Value::Object(shutter) => format!("{} {} ", option(key), shutter["lines"]),
        _ => format!("{} {value} ", option(key)),
    }
}

#[test]
fn bad_settings_give_the_shared_errors() {
    let cases: Vec<(Map<String, Value>, String)> =
        serde_json::from_str(include_str!("../data/bad-settings.json")).unwrap();
    let here = Workspace::new();
    for (settings, message) in cases {
        if WITHOUT_OPTIONS.iter().any(|key| settings.contains_key(*key)) {
            continue;
        }
        let arguments = settings.iter().map(argument).collect::<String>().replace('"', "");
        let spell = |(index, part): (usize, &str)| if index % 2 == 1 { option(part) } else { part.into() };
        let expected: String = message.split(['{', '}']).enumerate().map(spell).collect();
        here.fail(&format!("render {arguments}"), &expected);
    }
}
