//! Reading a request from another language's values, with the same message for the same mistake.

use super::{SettingsRequest, Spelling};
use crate::Setting;
use serde::{Deserialize, Deserializer};
use serde_value::{DeserializerError, Value};
use std::collections::BTreeMap;

impl SettingsRequest {
    /// Reads the settings that a user gave, each as its name in this spelling and a deserializer of its value.
    ///
    /// The error is a message for that user. Nothing is converted: the text `"8"` is not a number.
    pub fn from_entries<'de>(
        spelling: Spelling,
        entries: impl IntoIterator<Item = (impl AsRef<str>, impl Deserializer<'de>)>,
    ) -> Result<Self, String> {
        let mut fields = BTreeMap::new();
        for (name, value) in entries {
            let name = name.as_ref();
            let key = Value::String(Spelling::SnakeCase.name(find(spelling, name)?));
            let value =
                Value::deserialize(value).map_err(|error| format!("{name} cannot be read: {error}"))?;
            // Reading it alone shows which entry is at fault. `Some` keeps a null from meaning "not given".
            let given = Value::Option(Some(Box::new(value.clone())));
            Self::deserialize(Value::Map([(key.clone(), given)].into()))
                .map_err(|error| complaint(name, &value, error))?;
            fields.insert(key, value);
        }
        Self::deserialize(Value::Map(fields)).map_err(|error| error.to_string())
    }
}

fn find(spelling: Spelling, name: &str) -> Result<Setting, String> {
    let names = Setting::ALL.map(|setting| spelling.name(setting));
    let index = names.iter().position(|known| known == name);
    let unknown = || format!("there is no setting named {name:?}; the choices are: {}", names.join(" "));
    index.map(|index| Setting::ALL[index]).ok_or_else(unknown)
}

fn complaint(name: &str, value: &Value, error: DeserializerError) -> String {
    let shown = show(value);
    match error {
        DeserializerError::InvalidType(_, expected) | DeserializerError::InvalidValue(_, expected) => {
            let expected = match expected.as_str() {
                "u32" => "a whole number from 0 to 2^32 - 1",
                "u64" => "a whole number from 0 to 2^64 - 1",
                "f32" => "a number",
                "a sequence" => "a list",
                other => other,
            };
            match value {
                Value::Seq(_) | Value::Map(_) => format!("{name} is {shown}: expected {expected}"),
                _ => format!("{name} is {shown}, but must be {expected}"),
            }
        }
        error => format!("{name} is {shown}: {error}"),
    }
}

/// JSON, which has no infinity or NaN of its own.
fn show(value: &Value) -> String {
    match value {
        Value::F64(number) if !number.is_finite() => number.to_string(),
        _ => serde_json::to_string(value).unwrap_or_else(|_| "unreadable".into()),
    }
}
