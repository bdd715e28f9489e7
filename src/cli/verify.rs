//! `bitray verify`.

use super::arguments::DeviceArguments;
use super::inspect::reason;
use super::terminal::{self, count, say};
use anyhow::{Result, ensure};
use bitray::{Available, Backend, Device, Listing, Options, PIXEL_VERSION};
use std::iter::from_fn;
use std::sync::Mutex;
use std::thread;

pub fn run(arguments: &DeviceArguments) -> Result<()> {
    let wanted = arguments.apply()?;
    let mut verdicts = Vec::new();
    if arguments.backend == Some(Backend::Auto) || wanted.device.is_some() || wanted.instructions.is_some() {
        verdicts.push(verify(&bitray::open_with(wanted)?)?);
    } else {
        let is_wanted =
            |listing: &Listing| arguments.backend.is_none_or(|backend| backend == listing.backend);
        for Listing { backend, devices } in bitray::devices().into_iter().filter(is_wanted) {
            match devices {
                Err(error) if arguments.backend.is_none() => {
                    say(format_args!("skipped {backend}: {}", reason(&error)))?
                }
                devices => {
                    for device in devices? {
                        verdicts.push(open_and_verify(&device, wanted.allow_inexact)?);
                    }
                }
            }
        }
    }
    let failures = verdicts.iter().filter(|&&passed| !passed).count();
    ensure!(
        failures == 0,
        "{failures} of {} did not give the reference bits",
        count(verdicts.len(), "device")
    );
    say(format_args!("{} gave the bits of pixel version {PIXEL_VERSION}.", count(verdicts.len(), "device")))
}

/// Whether a device opens and passes.
fn open_and_verify(found: &Available, allow_inexact: bool) -> Result<bool> {
    match bitray::open_with(Options { allow_inexact, ..found.options }) {
        Ok(device) => verify(&device),
        Err(error) => say(format_args!("FAILED  {}: {error}", found.info)).map(|()| false),
    }
}

/// Whether a device passes every case.
fn verify(device: &Device) -> Result<bool> {
    let cases = bitray_oracle::corpus();
    let progress = terminal::bar("verifying", cases.len() as u64);
    // On a GPU, nearly all the time goes into compiling each case's kernels, which takes one core.
    let waiting = Mutex::new(cases.iter());
    let next = || waiting.lock().expect("taking a case cannot panic").next();
    let work = || {
        Vec::from_iter(
            from_fn(next).inspect(|_| progress.inc(1)).filter_map(|case| case.verify(device).err()),
        )
    };
    let failures: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = (0..rayon::current_num_threads()).map(|_| scope.spawn(work)).collect();
        threads.into_iter().flat_map(|thread| thread.join().expect("a case panicked")).collect()
    });
    drop(progress);
    for failure in &failures {
        say(format_args!("FAILED  {}: {failure}", device.info()))?;
    }
    if failures.is_empty() {
        say(format_args!("ok      {}: {}", device.info(), count(cases.len(), "case")))?;
    }
    Ok(failures.is_empty())
}
