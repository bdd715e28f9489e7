//! The capsules of DLPack, in their legacy and their versioned form.

use crate::error::{Outcome, bad_input};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use std::ffi::{CStr, c_void};
use std::ptr::NonNull;

/// The type of a device, and its index.
pub type Place = [i32; 2];

pub const HOST: Place = [1, 0];
pub const CUDA: i32 = 2;
const PINNED: i32 = 3;
const READ_ONLY: u64 = 1;

#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct DataType {
    code: u8,
    bits: u8,
    lanes: u16,
}

impl DataType {
    const KINDS: [&str; 7] = ["int", "uint", "float", "opaque", "bfloat", "complex", "bool"];

    pub fn named(name: &str) -> Outcome<Self> {
        let (code, bits) = match name {
            "int32" => (0, 32),
            "uint8" => (1, 8),
            "uint32" => (1, 32),
            "float16" => (2, 16),
            "float32" => (2, 32),
            _ => return Err(bad_input(format_args!("no output has the dtype {name}"))),
        };
        Ok(Self { code, bits, lanes: 1 })
    }

    pub fn name(self) -> String {
        let kind = Self::KINDS.get(self.code as usize).filter(|_| self.lanes == 1).unwrap_or(&"other");
        format!("{kind}{}", self.bits)
    }

    pub fn bytes(self) -> usize {
        usize::from(self.bits / 8) * usize::from(self.lanes)
    }
}

#[repr(C)]
struct Tensor {
    data: *mut c_void,
    place: Place,
    rank: i32,
    data_type: DataType,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

#[repr(C)]
struct Legacy {
    tensor: Tensor,
    context: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut Self)>,
}

#[repr(C)]
struct Versioned {
    version: [u32; 2],
    context: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut Self)>,
    flags: u64,
    tensor: Tensor,
}

/// What the two forms have in common.
trait Managed: Sized + 'static {
    const NAME: &CStr;
    const USED: &CStr;
    fn new(tensor: Tensor, deleter: unsafe extern "C" fn(*mut Self)) -> Self;
    fn deleter(&self) -> Option<unsafe extern "C" fn(*mut Self)>;
    /// The tensor and its flags, unless its layout is of another major version.
    fn content(&self) -> Option<(&Tensor, u64)>;
}

impl Managed for Legacy {
    const NAME: &CStr = c"dltensor";
    const USED: &CStr = c"used_dltensor";

    fn new(tensor: Tensor, deleter: unsafe extern "C" fn(*mut Self)) -> Self {
        Self { tensor, context: std::ptr::null_mut(), deleter: Some(deleter) }
    }

    fn deleter(&self) -> Option<unsafe extern "C" fn(*mut Self)> {
        self.deleter
    }

    fn content(&self) -> Option<(&Tensor, u64)> {
        Some((&self.tensor, 0))
    }
}

impl Managed for Versioned {
    const NAME: &CStr = c"dltensor_versioned";
    const USED: &CStr = c"used_dltensor_versioned";

    fn new(tensor: Tensor, deleter: unsafe extern "C" fn(*mut Self)) -> Self {
        Self { version: [1, 0], context: std::ptr::null_mut(), deleter: Some(deleter), flags: 0, tensor }
    }

    fn deleter(&self) -> Option<unsafe extern "C" fn(*mut Self)> {
        self.deleter
    }

    fn content(&self) -> Option<(&Tensor, u64)> {
        (self.version[0] == 1).then_some((&self.tensor, self.flags))
    }
}

/// What a capsule says about its memory.
pub struct View {
    pub address: u64,
    pub place: Place,
    pub data_type: DataType,
    pub shape: Vec<i64>,
    pub is_dense: bool,
    pub is_writable: bool,
}

/// Keeps memory alive.
pub type Owner = Box<dyn Send + Sync>;

struct Consumed<M: Managed>(NonNull<M>);

// SAFETY: it is only ever deleted, which DLPack allows on any thread.
unsafe impl<M: Managed> Send for Consumed<M> {}
// SAFETY: a shared reference can do nothing.
unsafe impl<M: Managed> Sync for Consumed<M> {}

impl<M: Managed> Drop for Consumed<M> {
    fn drop(&mut self) {
        // SAFETY: we own it, and this is its last use.
        unsafe { self.0.as_ref().deleter().map(|delete| delete(self.0.as_ptr())) };
    }
}

/// Takes over a capsule's tensor.
pub fn import(capsule: &Bound<PyCapsule>) -> Outcome<(View, Owner)> {
    match capsule.is_valid_checked(Some(Versioned::NAME)) {
        true => consume::<Versioned>(capsule),
        false => consume::<Legacy>(capsule),
    }
}

fn consume<M: Managed>(capsule: &Bound<PyCapsule>) -> Outcome<(View, Owner)> {
    let managed = capsule.pointer_checked(Some(M::NAME))?.cast::<M>();
    // SAFETY: the name says what the capsule holds, and renaming it makes that ours.
    let content = unsafe {
        ffi::PyCapsule_SetName(capsule.as_ptr(), M::USED.as_ptr());
        managed.as_ref().content()
    };
    let owner = Box::new(Consumed(managed));
    let (tensor, flags) = content.ok_or_else(|| bad_input("the array is not of DLPack's version 1"))?;
    let axes = |start: *const i64| match usize::try_from(tensor.rank) {
        // SAFETY: a list that is present has an entry for each axis.
        Ok(rank) if !start.is_null() => unsafe { std::slice::from_raw_parts(start, rank) },
        _ => &[],
    };
    let shape = axes(tensor.shape).to_vec();
    let mut strides = axes(tensor.strides).iter().zip(dense_strides(&shape)).zip(&shape);
    let view = View {
        address: tensor.data.expose_provenance() as u64 + tensor.byte_offset,
        place: if [HOST[0], PINNED].contains(&tensor.place[0]) { HOST } else { tensor.place },
        data_type: tensor.data_type,
        is_dense: shape.contains(&0) || strides.all(|((&stride, dense), &size)| size == 1 || stride == dense),
        is_writable: flags & READ_ONLY == 0,
        shape,
    };
    Ok((view, owner))
}

fn dense_strides(shape: &[i64]) -> Vec<i64> {
    (1..=shape.len()).map(|next| shape[next..].iter().product()).collect()
}

/// A managed tensor, followed by what it points to.
#[repr(C)]
struct Exported<M> {
    managed: M,
    axes: [Vec<i64>; 2],
    owner: Owner,
}

/// A capsule of dense, writable memory.
pub fn export(py: Python, view: View, owner: Owner, versioned: bool) -> PyResult<Bound<PyCapsule>> {
    if versioned { produce::<Versioned>(py, view, owner) } else { produce::<Legacy>(py, view, owner) }
}

fn produce<M: Managed>(py: Python, view: View, owner: Owner) -> PyResult<Bound<PyCapsule>> {
    unsafe extern "C" fn delete<M>(managed: *mut M) {
        // SAFETY: it is the first field of the box made below.
        drop(unsafe { Box::from_raw(managed.cast::<Exported<M>>()) });
    }
    unsafe extern "C" fn delete_unless_consumed<M: Managed>(capsule: *mut ffi::PyObject) {
        // SAFETY: a consumer would have renamed the capsule, so the box is still the capsule's.
        unsafe {
            if ffi::PyCapsule_IsValid(capsule, M::NAME.as_ptr()) != 0 {
                delete::<M>(ffi::PyCapsule_GetPointer(capsule, M::NAME.as_ptr()).cast());
            }
        }
    }
    let axes = [dense_strides(&view.shape), view.shape];
    let tensor = Tensor {
        data: std::ptr::with_exposed_provenance_mut(view.address as usize),
        place: view.place,
        rank: axes[1].len() as i32,
        data_type: view.data_type,
        shape: axes[1].as_ptr(),
        strides: axes[0].as_ptr(),
        byte_offset: 0,
    };
    let exported = Box::leak(Box::new(Exported { managed: M::new(tensor, delete::<M>), axes, owner }));
    let pointer = NonNull::from(exported).cast();
    // SAFETY: the pointer stays valid until one of the functions above deletes it.
    unsafe {
        PyCapsule::new_with_pointer_and_destructor(py, pointer, M::NAME, Some(delete_unless_consumed::<M>))
    }
}
