//! Every backend reproduces the corpus, and its walks agree with brute force.

use crate::devices;
use bitray::Backend;
use bitray::backend::oracle;

fn passes_the_corpus(backend: Backend) {
    let mut failures = Vec::new();
    for device in devices(backend) {
        let failed = oracle::corpus().iter().filter_map(|case| case.verify(&device).err());
        failures.extend(failed.map(|failure| format!("{}: {failure}", device.info())));
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

macro_rules! conforms {
    ($($module:ident: $backend:ident),*) => {$(
        mod $module {
            use super::*;

            #[test]
            fn corpus() {
                passes_the_corpus(Backend::$backend);
            }

            #[test]
            fn walks() {
                devices(Backend::$backend).iter().for_each(oracle::check_walks);
            }

            #[test]
            fn swarms() {
                devices(Backend::$backend).iter().for_each(oracle::check_swarms);
            }
        }
    )*};
}

conforms!(scalar: Oracle, cpu: Cpu, vulkan: Vulkan, cuda: Cuda);
#[cfg(feature = "webgpu")]
conforms!(webgpu: WebGpu);
