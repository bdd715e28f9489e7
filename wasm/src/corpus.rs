//! The conformance corpus.

use crate::backends;
use crate::error::Exception;
use crate::js::{self, Result};
use bitray::backend::Backend;
use bitray_cpu::Share;
use wasm_bindgen::prelude::*;

/// Holds a backend to the hashes that native builds give.
#[wasm_bindgen]
pub struct Corpus(Subject);

enum Subject {
    Blocking(bitray::Device),
    Asynchronous(Box<dyn Backend>),
}

#[wasm_bindgen]
impl Corpus {
    /// The names of the cases, from the simplest to the most involved.
    pub fn cases() -> Vec<String> {
        bitray_oracle::corpus().iter().map(|case| case.name().into()).collect()
    }

    /// Tests the calling thread.
    pub fn cpu() -> Result<Corpus> {
        Ok(Self(Subject::Blocking(bitray::Device::new_inexact(backends::cpu(Share::WHOLE)?))))
    }

    /// Tests the browser's GPU, even one that `Device.webgpu` refuses.
    pub async fn webgpu() -> Result<Corpus> {
        Ok(Self(Subject::Asynchronous(Box::new(backends::webgpu().await?))))
    }

    /// Runs a case. If any output has another hash, it throws and names the first wrong pixel.
    pub async fn verify(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "string")] name: JsValue,
    ) -> Result<()> {
        let case = bitray_oracle::corpus().iter().find(|case| name == case.name());
        let case = case.ok_or_else(|| js::expected("name", "one of Corpus.cases()"))?;
        let verdict = match &mut self.0 {
            Subject::Blocking(device) => case.verify(device),
            Subject::Asynchronous(backend) => case.verify_async(&mut **backend).await,
        };
        verdict.map_err(|failure| Exception::new(&failure.to_string()))
    }
}
