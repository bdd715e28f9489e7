//! Writes `golden.txt` from the scalar backend: `cargo run -p bitray-oracle --example bless`.
//!
//! It adds hashes freely. It changes one only under a `PIXEL_VERSION` that `CHANGELOG.md` names as unreleased.
//! Look at the corpus first, with the `pictures` example.

use bitray_core::PIXEL_VERSION;
use bitray_engine::Device;
use bitray_oracle::{Goldens, backend, corpus};
use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::ExitCode;

fn bless() -> Result<(), Box<dyn Error>> {
    let (device, mut goldens) = (Device::new(backend())?, Goldens::new(PIXEL_VERSION));
    for case in corpus() {
        goldens.insert(case.name(), &case.record(&device)?);
    }
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let changelog = fs::read_to_string(folder.join("../CHANGELOG.md")).unwrap_or_default();
    goldens.may_replace(&Goldens::built_in()?, &changelog)?;
    Ok(fs::write(folder.join("golden.txt"), goldens.to_string())?)
}

fn main() -> ExitCode {
    bless().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
