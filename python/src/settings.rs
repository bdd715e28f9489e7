//! A renderer's keywords as its settings, by the rules that every interface shares.

use crate::error::{Outcome, bad_input};
use crate::record::{Memo, Object, Record, from_python, to_python};
use bitray::{Setting, Settings, SettingsRequest, Spelling};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pythonize::{Depythonizer, depythonize, pythonize};

/// The settings that these keywords come to.
#[pyfunction]
pub fn resolve_settings<'py>(py: Python<'py>, given: &Bound<'py, PyDict>) -> Outcome<Object<'py>> {
    let given: Vec<_> = given.iter().collect();
    let mut values: Vec<_> = given.iter().map(|(_, value)| Depythonizer::from_object(value)).collect();
    let entries = given.iter().map(|(name, _)| name.to_string()).zip(&mut values);
    let request = SettingsRequest::from_entries(Spelling::SnakeCase, entries).map_err(bad_input)?;
    to_python(py, &request.resolve()?)
}

/// The names of those settings that have no effect beside the others.
#[pyfunction]
pub fn unused_settings(settings: &Object) -> Outcome<Vec<String>> {
    let settings: Settings = from_python(settings)?;
    let unused = Setting::ALL.into_iter().filter(|&setting| settings.require_effect(setting).is_err());
    Ok(unused.map(|setting| Spelling::SnakeCase.name(setting)).collect())
}

impl Record for Settings {
    fn write<'py>(&self, memo: &mut Memo<'py>) -> Outcome<Object<'py>> {
        let fields = pythonize(memo.py, &SettingsRequest::from(*self)).map_err(PyErr::from)?;
        Ok(memo.py.import("bitray._settings")?.call_method1("from_fields", (fields,))?)
    }

    fn read<'py>(object: &Object<'py>, _: &mut Memo<'py>) -> Outcome<Self> {
        Ok(depythonize::<SettingsRequest>(object).map_err(bad_input)?.over_defaults())
    }
}
