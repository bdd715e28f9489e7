//! Inputs at shutter close, at shutter open and in the previous frame.

use crate::js::{self, Result};
use bitray::{Input, Motion};
use bytemuck::Pod;
use wasm_bindgen::JsValue;

/// The arrays that a [`Motion`] borrows.
pub struct Moments<T> {
    close: Vec<T>,
    open: Option<Vec<T>>,
    previous: Option<Vec<T>>,
}

impl<T: Pod> Moments<T> {
    pub fn read(close: &JsValue, others: &JsValue, name: &str) -> Result<Self> {
        let mut moments = Self { close: js::records(close, name)?, open: None, previous: None };
        for (moment, value) in &js::fields(others, "the other moments")? {
            match moment.as_str() {
                "open" => moments.open = Some(js::records(value, moment)?),
                "previous" => moments.previous = Some(js::records(value, moment)?),
                _ => return Err(js::expected("a moment", format_args!("open or previous, not {moment:?}"))),
            }
        }
        Ok(moments)
    }

    pub fn motion(&self) -> Motion<'_, T> {
        let [open, previous] = [&self.open, &self.previous].map(|values| values.as_deref().map(Input::Host));
        Motion { close: Input::Host(&self.close), open, previous }
    }
}
