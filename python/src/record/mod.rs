//! Rust's plain data as the dataclasses and NumPy arrays of the same names, and back.

mod types;

use crate::error::{Failure, Outcome, bad_input};
use crate::rows::{pack, unpack};
use bytemuck::Pod;
use pyo3::exceptions::{PyAttributeError, PyOverflowError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList, PyTuple};
use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::Arc;

pub type Object<'py> = Bound<'py, PyAny>;

pub trait Record: Sized {
    fn write<'py>(&self, memo: &mut Memo<'py>) -> Outcome<Object<'py>>;
    fn read<'py>(object: &Object<'py>, memo: &mut Memo<'py>) -> Outcome<Self>;
}

pub fn to_python<'py>(py: Python<'py>, value: &impl Record) -> Outcome<Object<'py>> {
    value.write(&mut Memo { py, shared: HashMap::new() })
}

pub fn from_python<T: Record>(object: &Object) -> Outcome<T> {
    T::read(object, &mut Memo { py: object.py(), shared: HashMap::new() })
}

/// What has been converted so far, by its address, so that what one side shares the other shares too.
pub struct Memo<'py> {
    pub py: Python<'py>,
    shared: HashMap<(usize, TypeId), (Object<'py>, Box<dyn Any>)>,
}

impl<'py> Memo<'py> {
    /// An attribute. If it is of no use, the error names it.
    fn get<T: Record>(&mut self, object: &Object<'py>, name: &str) -> Outcome<T> {
        self.get_with(object, name, None)
    }

    /// The same, after a function of `bitray._arrays`.
    fn get_with<T: Record>(&mut self, object: &Object<'py>, name: &str, reader: Option<&str>) -> Outcome<T> {
        let (py, mut value) = (self.py, object.getattr(name).map_err(Failure::from));
        if let Some(reader) = reader {
            value = value.and_then(|value| self.call(reader, ("it", value)));
        }
        value.and_then(|value| T::read(&value, self)).map_err(|failure| {
            let error = PyErr::from(failure);
            let is_misfit = error.is_instance_of::<PyValueError>(py)
                || error.is_instance_of::<PyTypeError>(py)
                || error.is_instance_of::<PyOverflowError>(py)
                || error.is_instance_of::<PyAttributeError>(py);
            if is_misfit { bad_input(format_args!("{name}: {}", error.value(py))) } else { error.into() }
        })
    }

    fn put(&mut self, fields: &Bound<'py, PyDict>, name: &str, value: &impl Record) -> Outcome<()> {
        Ok(fields.set_item(name, value.write(self)?)?)
    }

    fn make(&self, class: &str, fields: &Bound<'py, PyDict>) -> Outcome<Object<'py>> {
        Ok(self.py.import("bitray")?.call_method(class, (), Some(fields))?)
    }

    /// Calls a function of `bitray._arrays`.
    fn call(&self, function: &str, arguments: impl pyo3::call::PyCallArgs<'py>) -> Outcome<Object<'py>> {
        Ok(self.py.import("bitray._arrays")?.call_method1(function, arguments)?)
    }

    /// An array of a shape in which -1 stands for any length.
    fn write_array<T: Pod>(&self, values: &[T], dtype: &str, shape: &[isize]) -> Outcome<Object<'py>> {
        self.call("from_bytes", (pack(self.py, values)?, dtype, shape))
    }

    fn read_array<T: Pod>(&self, object: &Object<'py>, dtype: &str, shape: &[isize]) -> Outcome<Vec<T>> {
        let bytes = self.call("to_bytes", (object, dtype, shape))?;
        let bytes = bytes.cast::<PyBytes>().map_err(PyErr::from)?.as_bytes();
        unpack(bytes)
    }

    fn write_shared<T: ?Sized + 'static>(
        &mut self,
        value: &Arc<T>,
        write: impl FnOnce(&mut Self) -> Outcome<Object<'py>>,
    ) -> Outcome<Object<'py>> {
        let key = (Arc::as_ptr(value).addr(), TypeId::of::<T>());
        if let Some((known, _)) = self.shared.get(&key) {
            return Ok(known.clone());
        }
        let object = write(self)?;
        self.shared.insert(key, (object.clone(), Box::new(value.clone())));
        Ok(object)
    }

    fn read_shared<T: ?Sized + 'static>(
        &mut self,
        object: &Object<'py>,
        read: impl FnOnce(&mut Self) -> Outcome<Arc<T>>,
    ) -> Outcome<Arc<T>> {
        let key = (object.as_ptr().addr(), TypeId::of::<T>());
        if let Some(known) = self.shared.get(&key).and_then(|(_, known)| known.downcast_ref::<Arc<T>>()) {
            return Ok(known.clone());
        }
        let value = read(self)?;
        self.shared.insert(key, (object.clone(), Box::new(value.clone())));
        Ok(value)
    }

    fn write_all<'a, T: Record + 'a>(
        &mut self,
        values: impl IntoIterator<Item = &'a T>,
    ) -> Outcome<Vec<Object<'py>>> {
        values.into_iter().map(|value| value.write(self)).collect()
    }

    fn write_list<T: Record>(&mut self, values: &[T]) -> Outcome<Object<'py>> {
        Ok(PyList::new(self.py, self.write_all(values)?)?.into_any())
    }

    fn write_tuple<T: Record>(&mut self, values: &[T]) -> Outcome<Object<'py>> {
        Ok(PyTuple::new(self.py, self.write_all(values)?)?.into_any())
    }

    fn read_list<T: Record>(&mut self, object: &Object<'py>) -> Outcome<Vec<T>> {
        object.try_iter()?.map(|item| T::read(&item?, self)).collect()
    }
}

/// Implements [`Record`] from the bodies of its two functions.
macro_rules! record {
    ($([$($generics:tt)*])? for $type:ty, |$value:pat_param, $object:ident, $memo:ident| $write:expr, $read:expr) => {
        #[allow(unused_variables, reason = "some types need no memo")]
        impl$(<$($generics)*>)? Record for $type {
            fn write<'py>(&self, $memo: &mut Memo<'py>) -> Outcome<Object<'py>> {
                let $value = self;
                $write
            }

            fn read<'py>($object: &Object<'py>, $memo: &mut Memo<'py>) -> Outcome<Self> {
                $read
            }
        }
    };
}
use record;

macro_rules! plain {
    ($($type:ty),*) => {$(record!(
        for $type, |value, object, memo|
        Ok(pyo3::IntoPyObjectExt::into_bound_py_any(value, memo.py)?),
        Ok(object.extract::<Self>()?)
    );)*};
}

plain!(bool, u32, u64, usize, f32, String, std::collections::BTreeMap<u32, String>);

record!(
    [T: Record] for Option<T>, |value, object, memo|
    value.as_ref().map_or(Ok(memo.py.None().into_bound(memo.py)), |value| value.write(memo)),
    (!object.is_none()).then(|| T::read(object, memo)).transpose()
);

record!(
    [T: Record, const N: usize] for [T; N], |values, object, memo|
    memo.write_tuple(values),
    memo.read_list(object)?.try_into().map_err(|all: Vec<T>| bad_input(format_args!("expected {N} values, but got {}", all.len())))
);

record!(
    [T: Record + 'static] for Arc<T>, |value, object, memo|
    memo.write_shared(value, |memo| T::write(value, memo)),
    memo.read_shared(object, |memo| T::read(object, memo).map(Arc::new))
);

record!(
    [T: Record + 'static] for Arc<[T]>, |values, object, memo|
    memo.write_shared(values, |memo| memo.write_tuple(values)),
    memo.read_shared(object, |memo| memo.read_list(object).map(Arc::from))
);
