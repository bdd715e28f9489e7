//! Arrays that callers hand to a renderer, in host or device memory.

use crate::backend::Queue;
use crate::{Error, Settings};
use bitray_core::layout::{Buffer, MotionKey};
use std::fmt::Debug;
use std::marker::PhantomData;

/// A dense array in a device's own memory: a CUDA pointer, or on the CPU backends an ordinary one.
#[derive(Clone, Copy, Debug)]
pub struct DeviceArray<T> {
    address: u64,
    length: usize,
    element: PhantomData<T>,
}

impl<T> DeviceArray<T> {
    /// The array of `length` elements at `address`.
    ///
    /// # Safety
    /// The memory must be valid on the device of each renderer that gets this, until that renderer's queue
    /// has run the call. Whatever fills it must come before that, for instance by running on
    /// [`Renderer::cuda_stream`](crate::Renderer::cuda_stream).
    pub unsafe fn new(address: u64, length: usize) -> Self {
        Self { address, length, element: PhantomData }
    }

    /// Where it starts.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// The number of its elements.
    pub fn length(&self) -> usize {
        self.length
    }
}

/// An array of inputs. References to slices, arrays, vectors and single values convert into it.
#[derive(Clone, Copy, Debug)]
pub enum Input<'a, T> {
    /// In host memory. It is checked and copied at once.
    Host(&'a [T]),
    /// In device memory. Nothing waits for it, so bad values are only reported at the next sync.
    Device(DeviceArray<T>),
}

impl<T> Input<'_, T> {
    /// The number of its elements.
    pub(crate) fn length(&self) -> usize {
        match self {
            Self::Host(values) => values.len(),
            Self::Device(array) => array.length,
        }
    }

    /// Fails unless it has `expected` elements and, as far as the host can see, each is valid.
    pub(crate) fn check(&self, expected: usize, rule: &Rule<T>) -> Result<(), Error>
    where
        T: Debug,
    {
        self.check_length(expected, rule)?;
        let Self::Host(values) = self else { return Ok(()) };
        (rule.first_invalid)(values).map_or(Ok(()), |index| Err(rule.refusal(index, &values[index])))
    }

    /// The same for what a simulator computes. If the settings flag divergence, bad values are left to the device.
    pub(crate) fn check_simulated(
        &self,
        settings: &Settings,
        expected: usize,
        rule: &Rule<T>,
    ) -> Result<(), Error>
    where
        T: Debug,
    {
        if settings.flags_divergence() {
            self.check_length(expected, rule)
        } else {
            self.check(expected, rule)
        }
    }

    fn check_length(&self, expected: usize, rule: &Rule<T>) -> Result<(), Error> {
        let actual = self.length();
        if actual == expected { Ok(()) } else { Err(Error::Length { what: rule.plural, expected, actual }) }
    }
}

impl<T: bytemuck::Pod> Input<'_, T> {
    /// Copies it into a buffer, from word `offset` on.
    pub(crate) fn send(&self, queue: &mut dyn Queue, buffer: Buffer, offset: usize) -> Result<(), Error> {
        match self {
            Self::Host(values) => queue.write(buffer, offset, bytemuck::cast_slice(values)),
            // SAFETY: the caller of `DeviceArray::new` guarantees that the memory is valid.
            Self::Device(array) => unsafe {
                queue.import(buffer, offset..offset + array.length * size_of::<T>() / 4, array.address)
            },
        }
    }

    /// One of its elements.
    pub(crate) fn element(&self, index: usize) -> Self {
        match *self {
            Self::Host(values) => Self::Host(&values[index..=index]),
            Self::Device(array) => {
                assert!(index < array.length);
                Self::Device(DeviceArray {
                    address: array.address + (index * size_of::<T>()) as u64,
                    length: 1,
                    ..array
                })
            }
        }
    }
}

/// What makes an element of an input valid, and how to say so.
pub(crate) struct Rule<T> {
    pub singular: &'static str,
    pub plural: &'static str,
    pub requirement: &'static str,
    pub first_invalid: fn(&[T]) -> Option<usize>,
}

impl<T: Debug> Rule<T> {
    /// The error for an element that breaks it.
    pub fn refusal(&self, index: usize, element: &T) -> Error {
        let Self { singular: what, requirement, .. } = *self;
        Error::Invalid { what, index, place: String::new(), value: format!("{element:?}"), requirement }
    }
}

/// The index of the first value that fails a test. The first pass has no early exit, so that it vectorises.
#[inline(always)]
pub(crate) fn first_invalid<T>(values: &[T], is_valid: impl Fn(&T) -> bool) -> Option<usize> {
    let all_valid = values.iter().fold(true, |all, value| all & is_valid(value));
    if all_valid { None } else { values.iter().position(|value| !is_valid(value)) }
}

impl<'a, T> From<&'a [T]> for Input<'a, T> {
    fn from(values: &'a [T]) -> Self {
        Self::Host(values)
    }
}

impl<'a, T, const N: usize> From<&'a [T; N]> for Input<'a, T> {
    fn from(values: &'a [T; N]) -> Self {
        Self::Host(values)
    }
}

impl<'a, T> From<&'a Vec<T>> for Input<'a, T> {
    fn from(values: &'a Vec<T>) -> Self {
        Self::Host(values)
    }
}

impl<'a, T> From<&'a T> for Input<'a, T> {
    fn from(value: &'a T) -> Self {
        Self::Host(std::slice::from_ref(value))
    }
}

impl<T> From<DeviceArray<T>> for Input<'_, T> {
    fn from(array: DeviceArray<T>) -> Self {
        Self::Device(array)
    }
}

/// Inputs over time. Any [`Input`] converts into one that stands still during the exposure.
#[derive(Clone, Copy, Debug)]
pub struct Motion<'a, T> {
    /// At shutter close, which is when everything but blurred colour is rendered.
    pub close: Input<'a, T>,
    /// At shutter open, for motion blur. Without it, nothing moves during the exposure.
    pub open: Option<Input<'a, T>>,
    /// At the previous frame, for optical flow. Without it, the last frame's values are used.
    pub previous: Option<Input<'a, T>>,
}

impl<'a, T> Motion<'a, T> {
    /// Still during the exposure.
    pub fn still(close: impl Into<Input<'a, T>>) -> Self {
        Self { close: close.into(), open: None, previous: None }
    }

    /// Moving from `open` to `close` during the exposure.
    pub fn between(open: impl Into<Input<'a, T>>, close: impl Into<Input<'a, T>>) -> Self {
        Self { open: Some(open.into()), ..Self::still(close) }
    }

    /// This motion, with the previous frame's values given too.
    pub fn after(self, previous: impl Into<Input<'a, T>>) -> Self {
        Self { previous: Some(previous.into()), ..self }
    }

    /// The inputs that it has.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = (MotionKey, &Input<'a, T>)> {
        let all = [
            (MotionKey::Close, Some(&self.close)),
            (MotionKey::Open, self.open.as_ref()),
            (MotionKey::Previous, self.previous.as_ref()),
        ];
        all.into_iter().filter_map(|(key, input)| Some((key, input?)))
    }

    /// Its input at a motion key, if it has one.
    pub(crate) fn at(&self, key: MotionKey) -> Option<&Input<'a, T>> {
        self.inputs().find(|&(own, _)| own == key).map(|(_, input)| input)
    }

    /// Fails unless each input is good, and the settings have a use for it.
    pub(crate) fn check(&self, settings: &Settings, expected: usize, rule: &Rule<T>) -> Result<(), Error>
    where
        T: Debug,
    {
        if self.open.is_some() && settings.times() == 0 {
            return Err(Error::Misuse("values at shutter open need blur samples or a rolling shutter"));
        }
        if self.previous.is_some() && !settings.has_flow() {
            return Err(Error::Misuse("values at the previous frame need a flow output"));
        }
        self.inputs().try_for_each(|(_, input)| input.check_simulated(settings, expected, rule))
    }
}

impl<'a, const N: usize> Motion<'a, [f32; N]> {
    /// The same inputs, as single numbers.
    pub(crate) fn flattened(self) -> Motion<'a, f32> {
        let flatten = |input| match input {
            Input::<[f32; N]>::Host(rows) => Input::Host(rows.as_flattened()),
            Input::Device(DeviceArray { address, length, .. }) => {
                Input::Device(DeviceArray { address, length: length * N, element: PhantomData })
            }
        };
        Motion {
            close: flatten(self.close),
            open: self.open.map(flatten),
            previous: self.previous.map(flatten),
        }
    }
}

impl<'a, T, I: Into<Input<'a, T>>> From<I> for Motion<'a, T> {
    fn from(close: I) -> Self {
        Self::still(close)
    }
}
