//! Which exception each error becomes. All are plain `Error`s, and some have a `name` of their own.

use bitray::{Error, SceneError, Spelling, UnknownName};
use wasm_bindgen::JsValue;

/// An exception that `?` can make of bitray's errors too.
pub struct Exception(js_sys::Error);

impl Exception {
    pub fn new(message: &str) -> Self {
        Self(js_sys::Error::new(message))
    }
}

impl From<Error> for Exception {
    fn from(error: Error) -> Self {
        let exception = Self::new(&Spelling::CamelCase.describe(&error));
        match error {
            Error::Misuse(_) | Error::MissingOutput(_) | Error::Settings(_) => {
                exception.0.set_name("MisuseError")
            }
            Error::Unsupported(_) => exception.0.set_name("UnsupportedError"),
            _ => (),
        }
        exception
    }
}

impl From<SceneError> for Exception {
    fn from(error: SceneError) -> Self {
        Error::from(error).into()
    }
}

impl From<UnknownName> for Exception {
    fn from(error: UnknownName) -> Self {
        Self::new(&error.to_string())
    }
}

impl From<Exception> for JsValue {
    fn from(exception: Exception) -> Self {
        exception.0.into()
    }
}
