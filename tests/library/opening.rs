//! Choosing a device.

use bitray::{Backend, Error, InstructionSet, Options};

#[test]
fn names_parse_back() {
    for backend in Backend::CONCRETE.into_iter().chain([Backend::Auto]) {
        assert_eq!(backend.to_string().parse::<Backend>().unwrap(), backend);
    }
    assert!("metal".parse::<Backend>().unwrap_err().to_string().contains("vulkan"));
}

#[test]
fn auto_takes_the_first_real_device() {
    let mut found = bitray::devices().into_iter().flat_map(|listing| listing.devices).flatten();
    let first = found.find(|found| !found.info.emulated).unwrap();
    assert_eq!(*bitray::open(Backend::Auto).unwrap().info(), first.info);
}

#[test]
fn a_backend_opens_as_listed_or_says_why_not() {
    for listing in bitray::devices() {
        match listing.devices {
            Ok(found) => assert_eq!(*bitray::open_with(found[0].options).unwrap().info(), found[0].info),
            Err(reason) => {
                assert_eq!(bitray::open(listing.backend).unwrap_err().to_string(), reason.to_string())
            }
        }
    }
}

#[test]
fn auto_honours_options_for_the_cpu() {
    let slowest = InstructionSet::available().pop();
    let device = bitray::open_with(Options { threads: Some(3), instructions: slowest, ..Options::default() });
    assert_eq!(device.unwrap().info().to_string(), format!("cpu ({}, 3 threads)", slowest.unwrap()));
}

#[test]
fn options_that_do_not_apply_are_errors() {
    let instructions = InstructionSet::available().pop();
    for options in [
        Options { threads: Some(2), ..Backend::Oracle.into() },
        Options { threads: Some(2), ..Backend::Cuda.into() },
        Options { instructions, ..Backend::Vulkan.into() },
        Options { device: Some(0), ..Backend::Cpu.into() },
        Options { device: Some(0), instructions, ..Backend::Auto.into() },
    ] {
        assert!(matches!(bitray::open_with(options), Err(Error::Misuse(_))), "{options:?}");
    }
    for backend in [Backend::Auto, Backend::Cuda, Backend::Vulkan] {
        assert!(bitray::open_with(Options { device: Some(99), ..backend.into() }).is_err(), "{backend}");
    }
}
