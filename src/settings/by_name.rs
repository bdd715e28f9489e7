//! Serde for core's enums, by the names that users type. Deriving it there would make core wait for serde's macros.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};
use std::fmt::Display;
use std::str::FromStr;

#[derive(Deserialize)]
#[serde(transparent, bound = "T: FromStr<Err: Display>")]
struct Named<T>(#[serde(deserialize_with = "deserialize")] T);

pub fn serialize<S: Serializer>(value: &impl Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

pub fn deserialize<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(from: D) -> Result<T, D::Error> {
    String::deserialize(from)?.parse().map_err(D::Error::custom)
}

pub mod optional {
    use super::*;
    use serde::Serialize;

    pub fn serialize<S: Serializer>(value: &Option<impl Display>, serializer: S) -> Result<S::Ok, S::Error> {
        value.as_ref().map(ToString::to_string).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
        from: D,
    ) -> Result<Option<T>, D::Error> {
        Ok(Option::deserialize(from)?.map(|Named(value)| value))
    }
}

pub mod outputs {
    use super::*;
    use crate::{Output, Outputs};
    use serde::Serialize;

    pub fn serialize<S: Serializer>(outputs: &Option<Outputs>, serializer: S) -> Result<S::Ok, S::Error> {
        outputs.map(|outputs| outputs.iter().map(Output::name).collect::<Vec<_>>()).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Outputs>, D::Error> {
        let names = Option::<Vec<Named<Output>>>::deserialize(from)?;
        Ok(names.map(|names| names.into_iter().map(|Named(output)| output).collect()))
    }
}
