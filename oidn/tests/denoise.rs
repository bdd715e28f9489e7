//! The real library, on a picture whose answer is known.

use bitray_oidn::{Denoiser, Error, Images, LIBRARY_VARIABLE};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const SIZE: [u32; 2] = [48, 32];

/// The library, unless it is neither named nor installed.
fn denoiser() -> Option<Denoiser> {
    match Denoiser::open() {
        Err(error @ Error::Unavailable(_)) if std::env::var_os(LIBRARY_VARIABLE).is_none() => {
            bitray_testing::skip("oidn", error);
            None
        }
        opened => Some(opened.unwrap()),
    }
}

#[test]
fn noise_goes_and_edges_and_bright_light_stay() {
    let Some(denoiser) = denoiser() else { return };
    let paint = |pixel| if pixel % SIZE[0] < 20 { [0.8, 0.2, 0.1] } else { [0.1, 0.3, 0.7] };
    let albedo: Vec<[f32; 3]> = (0..SIZE[0] * SIZE[1]).map(paint).collect();
    let truth: Vec<_> = albedo.iter().map(|color| color.map(|value| 4.0 * value)).collect();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let factors = std::iter::repeat_with(|| random.random_range(0.2..1.8f32));
    let noisy: Vec<_> = truth.iter().zip(factors).map(|(color, k)| color.map(|value| value * k)).collect();
    let shading_normals = &vec![[0.0, 0.0, 1.0]; albedo.len()];

    let images = Images { size: SIZE, radiance: &noisy, albedo: &albedo, shading_normals };
    let error = |image: &[[f32; 3]]| -> f32 {
        image.as_flattened().iter().zip(truth.as_flattened()).map(|(a, b)| (a - b) * (a - b)).sum()
    };
    let (before, after) = (error(&noisy), error(&denoiser.denoise(&images).unwrap()));
    assert!(after < before / 20.0, "the squared error went from {before} to {after}");

    let refusal = denoiser.denoise(&Images { albedo: &albedo[1..], ..images }).unwrap_err();
    assert_eq!(refusal.to_string(), "Open Image Denoise needs 1536 pixels of albedo, but got 1535");
}
