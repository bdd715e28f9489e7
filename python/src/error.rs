//! Which exception each error becomes.

use bitray::images::SaveError;
use bitray::{Error, SceneError, Spelling};
use pyo3::PyErr;
use std::fmt::Display;
use std::str::FromStr;

/// The classes of `bitray._errors`.
pub mod raise {
    macro_rules! import {
        ($($name:ident)*) => {$(pyo3::import_exception!(bitray._errors, $name);)*};
    }
    import!(BusyError DriverError FaultError FileError ForkError HandleError InexactError InputError);
    import!(MisuseError OutOfMemoryError OverlayFullError SceneError UnavailableError UnsupportedError);
}

/// An exception that `?` can make of bitray's errors too.
pub struct Failure(PyErr);

pub type Outcome<T> = Result<T, Failure>;

pub fn bad_input(problem: impl Display) -> Failure {
    Failure(raise::InputError::new_err(problem.to_string()))
}

/// The value of a name that the user typed.
pub fn parse<T: FromStr<Err: Display>>(name: &str) -> Outcome<T> {
    name.parse().map_err(|error| bad_input(format_args!("'{name}': {error}")))
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let message = Spelling::SnakeCase.describe(&error);
        Self(match error {
            Error::Scene(_) => raise::SceneError::new_err(message),
            Error::Unavailable { .. } => raise::UnavailableError::new_err(message),
            Error::Inexact { .. } => raise::InexactError::new_err(message),
            Error::Driver { .. } => raise::DriverError::new_err(message),
            Error::OutOfMemory { .. } => raise::OutOfMemoryError::new_err(message),
            _ if error.is_fault() => raise::FaultError::new_err(message),
            Error::OverlayFull { .. } => raise::OverlayFullError::new_err(message),
            Error::StaleHandle | Error::ForeignHandle(_) => raise::HandleError::new_err(message),
            Error::Misuse(_) | Error::MissingOutput(_) | Error::Settings(_) => {
                raise::MisuseError::new_err(message)
            }
            Error::Unsupported(_) => raise::UnsupportedError::new_err(message),
            _ => raise::InputError::new_err(message),
        })
    }
}

impl From<SceneError> for Failure {
    fn from(error: SceneError) -> Self {
        Error::from(error).into()
    }
}

impl From<SaveError> for Failure {
    fn from(error: SaveError) -> Self {
        match error {
            SaveError::Render(error) => error.into(),
            SaveError::Write { .. } => Self(raise::FileError::new_err(error.to_string())),
            _ => bad_input(error),
        }
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}
