//! Rendering into the caller's memory, and giving up midway.

use bitray::{
    Backend, Camera, DeviceArray, Error, Instance, Material, Mesh, Output, Renderer, Scene, Settings,
};
use bitray_gpu::cuda::Exchange;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const HOSTS: [Backend; 2] = [Backend::Oracle, Backend::Cpu];
const PIXELS: usize = 7 * 5;
const POISON: u32 = 0xDEAD_BEEF;

/// Three cameras at 2, 3 and 4 m from a wall.
fn renderer(backend: Backend, outputs: &[Output]) -> Result<Renderer, Error> {
    let wall = Instance::new(Mesh::cuboid([2.0, 50.0, 50.0]), Material::default()).at([1.0, 0.0, 0.0]);
    let outputs = outputs.iter().copied().collect();
    let settings = Settings { width: 7, height: 5, cameras: 3, outputs, ..Settings::default() };
    let mut renderer = Renderer::new(&bitray::open(backend)?.load(&Scene::from_iter([wall]))?, settings)?;
    renderer.set_cameras(&cameras(0.0))?;
    Ok(renderer)
}

fn cameras(left: f32) -> [Camera; 3] {
    [-2.0, -3.0, -4.0].map(|x| Camera { position: [x, left, 0.0], ..Camera::default() })
}

/// Renders depth into the first range of `words`, and colour into the second if there is one.
fn launch_into(renderer: &mut Renderer, words: &mut [u32], ranges: &[[usize; 2]]) -> Result<(), Error> {
    assert!(ranges.iter().all(|&[start, length]| start + length <= words.len()));
    let base = words.as_mut_ptr().expose_provenance();
    // SAFETY: the ranges lie in `words`, which stays borrowed until these backends have done their work.
    unsafe {
        let arrays =
            ranges.iter().map(|&[start, length]| DeviceArray::new((base + 4 * start) as u64, length));
        renderer.launch_into(&[Output::Depth, Output::Rgb].into_iter().zip(arrays).collect::<Vec<_>>())
    }
}

fn assert_depths(words: &[u32], depths: &[f32]) {
    assert_eq!(words.len(), depths.len() * PIXELS);
    for (image, depth) in words.chunks(PIXELS).zip(depths) {
        assert!(image.iter().all(|&word| (f32::from_bits(word) - depth).abs() < 1e-5));
    }
}

#[test]
fn lent_memory_is_filled_exactly_and_then_left_alone() -> Result<(), Error> {
    for backend in HOSTS {
        let mut renderer = renderer(backend, &[Output::Rgb, Output::Depth])?;
        renderer.set_outputs(1, [Output::Rgb])?;
        assert_eq!(renderer.cameras_with(Output::Depth).collect::<Vec<_>>(), [0, 2]);
        let mut words = [POISON; 2 * PIXELS + 2];
        launch_into(&mut renderer, &mut words, &[[1, 2 * PIXELS]])?;
        assert_eq!([words[0], words[2 * PIXELS + 1]], [POISON; 2]);
        assert_depths(&words[1..=2 * PIXELS], &[2.0, 4.0]);
        assert!(renderer.frame().is_err());

        words.fill(POISON);
        assert_depths(renderer.render()?.words(Output::Depth), &[2.0, 4.0]);
        assert!(words.iter().all(|&word| word == POISON));
    }
    Ok(())
}

#[test]
fn short_or_overlapping_memory_is_refused() -> Result<(), Error> {
    let mut renderer = renderer(Backend::Cpu, &[Output::Rgb, Output::Depth])?;
    let mut words = [POISON; 6 * PIXELS];
    for ranges in [&[[0, 3 * PIXELS - 1]][..], &[[0, 3 * PIXELS], [3 * PIXELS - 1, 3 * PIXELS]]] {
        assert!(matches!(launch_into(&mut renderer, &mut words, ranges), Err(Error::OutOfRange { .. })));
    }
    assert_depths(renderer.render()?.words(Output::Depth), &[2.0, 3.0, 4.0]);
    assert!(words.iter().all(|&word| word == POISON));
    Ok(())
}

#[test]
fn a_cancelled_launch_writes_nothing_and_leaves_no_history() -> Result<(), Error> {
    for backend in HOSTS {
        let mut renderer = renderer(backend, &[Output::Depth, Output::FlowBackward])?;
        let flag = Arc::new(AtomicBool::new(false));
        renderer.cancel_on(flag.clone());
        renderer.render()?;

        flag.store(true, Relaxed);
        renderer.set_cameras(&cameras(1.0))?;
        let mut words = [POISON; 3 * PIXELS];
        assert!(matches!(launch_into(&mut renderer, &mut words, &[[0, 3 * PIXELS]]), Err(Error::Cancelled)));
        assert!(words.iter().all(|&word| word == POISON));

        // The focal length is 3.5 pixels, so a metre's step at 2 m moves the wall by 1.75.
        flag.store(false, Relaxed);
        assert!((renderer.render()?.flow_backward()[0][0] + 1.75).abs() < 1e-3);
    }
    Ok(())
}

#[test]
fn cuda_renders_into_an_allocation_that_outlives_the_renderer() -> Result<(), Error> {
    let mut renderer = match renderer(Backend::Cuda, &[Output::Depth]) {
        Err(error @ Error::Unavailable { .. }) => {
            bitray_testing::skip("cuda", error);
            return Ok(());
        }
        renderer => renderer?,
    };
    // SAFETY: the renderer outlives each use of the exchange, and the allocation each use of the array.
    let (_allocation, array, fence) = unsafe {
        let exchange = Exchange::new(renderer.cuda_stream().expect("CUDA has a stream"))?;
        let (allocation, fence) = (exchange.allocate(3 * PIXELS)?, exchange.fence()?);
        let array = DeviceArray::new(allocation.address(), 3 * PIXELS);
        exchange.follow_others()?;
        renderer.launch_into(&[(Output::Depth, array)])?;
        exchange.place(&fence)?;
        exchange.hold_others(&fence)?;
        (allocation, array, fence)
    };
    drop(renderer);
    let mut words = [POISON; 3 * PIXELS];
    fence.download(array, &mut words)?;
    assert_depths(&words, &[2.0, 3.0, 4.0]);
    Ok(())
}
