//! Tone mapping, bloom and denoising.

use crate::materials::{lane, plain};
use crate::tracing::*;
use bitray_core::ToneMapping;
use bitray_core::film::tone_map;
use bitray_core::lanes::{Host, Uint};

/// Stephen Hill's fit.
fn aces(color: Vector) -> Vector {
    let apply = |rows: [[f64; 3]; 3], color: Vector| Vector(rows.map(|row| color.dot(Vector(row))));
    let input = [[0.59719, 0.35458, 0.04823], [0.076, 0.90834, 0.01566], [0.0284, 0.13383, 0.83777]];
    let output =
        [[1.60475, -0.53108, -0.07367], [-0.10208, 1.10813, -0.00605], [-0.00327, -0.07276, 1.07602]];
    let fit = |v: f64| (v * v + 0.0245786 * v - 0.000090537) / (0.983729 * v * v + 0.432951 * v + 0.238081);
    apply(output, Vector(apply(input, color).0.map(fit)))
}

/// The formulas of Khronos's specification.
fn neutral(color: Vector) -> Vector {
    let least = color.0.into_iter().fold(f64::MAX, f64::min);
    let color = color - grey(if least < 0.08 { least - 6.25 * least * least } else { 0.04 });
    let peak = color.0.into_iter().fold(0.0, f64::max);
    if peak < 0.76 {
        return color;
    }
    let compressed = 1.0 - 0.24 * 0.24 / (peak + 0.24 - 0.76);
    (color * (compressed / peak)).mix(grey(compressed), 1.0 - 1.0 / (0.15 * (peak - compressed) + 1.0))
}

fn mapped(mapping: ToneMapping, color: Vector) -> Vector {
    match mapping {
        ToneMapping::Clamp => color,
        ToneMapping::Aces => aces(color),
        ToneMapping::Neutral => neutral(color),
    }
}

#[test]
fn tone_maps_follow_their_formulas() {
    let mut rng = Xorshift32::new(3);
    for tone_mapping in ToneMapping::ALL {
        for _ in 0..5000 {
            let color = vector(random_point(&mut rng, 8.0).map(f32::exp2));
            let actual = plain(tone_map(Host::default(), Uint(tone_mapping as u32), lane(color)));
            actual.assert_near(mapped(tone_mapping, color), 1e-5);
        }
        let stage = Scene { background: Background::Solid([2.0, 0.5, 0.1]), ..scene([]) };
        let expected = Vector(mapped(tone_mapping, Vector([2.0, 0.5, 0.1])).0.map(|value| value.min(1.0)));
        for settings in [sized(1, 1, Settings::default()), whitted(), path(1)] {
            let settings = Settings { tone_mapping, outputs: Outputs::DISPLAYED, ..settings };
            radiance(&mut ahead(&stage, settings))[0].assert_near(expected, 1e-4);
        }
    }
}

/// The displayed colours of a square of 4 x 4 pixels, so far left of the middle of a dim image.
fn bloomed(color: Xyz, left: f32, bloom: f32) -> Vec<Vector> {
    let lamp = panel(0.125, Material::emitter(color), [2.0, left, 0.0]);
    let stage = Scene { background: Background::Solid([0.1, 0.0, 0.1]), ..scene([lamp]) };
    radiance(&mut ahead(
        &stage,
        Settings { bloom, outputs: Outputs::DISPLAYED, ..sized(128, 128, whitted()) },
    ))
}

#[test]
fn bloom_moves_light_beyond_white_and_no_other() {
    assert_eq!(bloomed([1.0, 0.5, 0.2], 0.0, 1.0), bloomed([1.0, 0.5, 0.2], 0.0, 0.0));
    // Red is beyond white, and takes the same share of green with it, which no display cuts off.
    let green = |pixels: &[Vector]| pixels.iter().map(|pixel| pixel.0[1]).sum::<f64>();
    for (left, bloom) in [(0.0, 1.0), (0.0, 0.3), (1.9375, 1.0)] {
        let pixels = bloomed([8.0, 0.8, 0.0], left, bloom);
        assert_close(&format!("bloom's sum at {left}"), grey(green(&pixels)), grey(16.0 * 0.8), 1e-3);
        let outside = green(&pixels[..62 * 128]) / (16.0 * 0.8 * 7.0 / 8.0 * f64::from(bloom));
        assert!((0.15..0.5).contains(&outside), "{outside}");
    }
}

#[test]
fn denoising_lowers_the_error_and_keeps_the_mean() {
    // The lamp is out of view, since its edge would outweigh all noise.
    let camera = [Camera::look_at([-2.4, 0.0, 1.0], [0.0, 0.0, 0.7], 40.0, 1.0)];
    let render = |samples, denoise| {
        image(&mut open(
            &cornell_box(),
            Settings { denoise, ..sized(48, 48, bouncing(3, path(samples))) },
            &camera,
        ))
    };
    let reference = render(256, false);
    for (samples, most) in [(1, 0.5), (4, 0.5), (16, 0.6)] {
        let [raw, smooth] = [false, true].map(|denoise| render(samples, denoise));
        let ratio = error(&smooth, &reference) / error(&raw, &reference);
        println!("denoised error over raw, {samples} samples: {ratio:.3}");
        assert_close("denoised mean", mean(&smooth), mean(&raw), 0.03);
        assert!(ratio < most);
    }
}

#[test]
fn denoising_keeps_the_edges_of_textures_and_shadows() {
    let stripes = Image::from_fn(32, 1, |x, _| [[255, 40, 40, 255], [40, 40, 255, 255]][x as usize % 2]);
    let wall = Material { specular: 0.0, ..Material::textured(Texture { nearest: true, ..stripes.into() }) };
    // A screen behind the camera keeps the sun from the wall's upper half.
    let screen = panel(8.0, Material::diffuse(BLACK), [-1.0, 0.0, 4.0]);
    let lights = vec![Light::new(LightKind::Directional { direction: [1.0, 0.0, 0.0] }, [3.0; 3])];
    let things = [panel(4.0, wall, [2.0, 0.0, 0.0]), screen];
    let stage = Scene { lights, background: Background::Solid([0.2; 3]), ..scene(things) };
    let render =
        |samples, denoise| image(&mut ahead(&stage, Settings { denoise, ..sized(32, 32, path(samples)) }));
    let (reference, smooth) = (render(128, false), render(8, true));
    for row in [15, 16] {
        let off = error(&smooth[row * 32..][..32], &reference[row * 32..][..32]);
        println!("denoised error beside a shadow's edge: {off:.4}");
        assert!(off < 0.03);
    }
}
