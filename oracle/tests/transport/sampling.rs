//! Each sampler against its pdf, by Pearson's chi-square test on a million samples.

use crate::materials::{Facets, NORMAL, lane, models, plain};
use crate::tracing::*;
use crate::wrapper::device_with;
use bitray_core::lanes::{Float, Host, Scalar, Uint};
use bitray_core::layout::{Buffer, LightTables};
use bitray_core::light::EnvironmentSampler;
use bitray_core::rng::HashedStream;
use bitray_core::sampling::{Frame, Sampler, on_disc, on_triangle};

const SAMPLES: u32 = 1_000_000;

/// The number of chi-square tests here, which share a level of 0.01 by Šidák's correction.
const TESTS: f64 = 16.0;

/// The cells of the unit square, across and down, and the steps by which each is integrated along either side.
const CELLS: [usize; 2] = [64, 32];
const STEPS: usize = 20;

/// The chance of counts that stray this far from those expected. Cells that expect fewer than 5 are pooled.
fn p_value(counts: &[f64], expected: &[f64]) -> f64 {
    let (mut cells, rare): (Vec<_>, Vec<_>) =
        counts.iter().copied().zip(expected.iter().copied()).partition(|cell| cell.1 >= 5.0);
    let pool = rare.iter().fold((0.0, 0.0), |sum, cell| (sum.0 + cell.0, sum.1 + cell.1));
    cells.extend((pool != (0.0, 0.0)).then_some(pool));
    let statistic: f64 = cells.iter().map(|(count, mean)| (count - mean).powi(2) / mean).sum();
    // The cube root of the statistic is very nearly normal (Wilson and Hilferty 1931).
    let freedom = cells.len() as f64 - 1.0;
    let variance = 2.0 / (9.0 * freedom);
    libm::erfc(((statistic / freedom).cbrt() - 1.0 + variance) / (2.0 * variance).sqrt()) / 2.0
}

/// Fails unless the counts fit, and unless they would not fit if every other cell's share were off by 3%.
#[track_caller]
fn assert_fits(name: &str, counts: &[f64], expected: &[f64]) {
    let (level, p) = (1.0 - 0.99f64.powf(1.0 / TESTS), p_value(counts, expected));
    let wrong: Vec<_> = expected.iter().zip([0.97, 1.03].iter().cycle()).map(|(a, b)| a * b).collect();
    println!("{name}: p = {p:.3}");
    assert!(p > level, "{name}: p = {p}");
    assert!(p_value(counts, &wrong) < level, "{name}: a wrong pdf fits too");
}

/// Tests a sampler of the unit square, which takes three random numbers and may fail.
#[track_caller]
fn check_square(
    name: &str,
    sample: impl Fn([Float<Host>; 3]) -> Option<[f64; 2]>,
    pdf: impl Fn([f64; 2]) -> f64,
) {
    let stream =
        name.bytes().fold(HashedStream::<Host>::new(Uint(1)), |all, byte| all.branch(Uint(byte.into())));
    let cell = |[u, v]: [f64; 2]| {
        let along = |share: f64, count: usize| ((share * count as f64) as usize).min(count - 1);
        along(v, CELLS[1]) * CELLS[0] + along(u, CELLS[0])
    };
    let [mut counts, mut expected] = [(); 2].map(|()| vec![0.0; CELLS[0] * CELLS[1]]);
    for place in
        (0..SAMPLES).filter_map(|k| sample([0, 1, 2].map(|n: u32| stream.branch(Uint(k)).uniform(n))))
    {
        counts[cell(place)] += 1.0;
    }
    let [columns, rows] = CELLS.map(|count| count * STEPS);
    for k in 0..columns * rows {
        let place = [(k % columns, columns), (k / columns, rows)].map(|(k, n)| (k as f64 + 0.5) / n as f64);
        expected[cell(place)] += pdf(place) * f64::from(SAMPLES) / (columns * rows) as f64;
    }
    assert_fits(name, &counts, &expected);
}

/// Likewise one of unit vectors.
#[track_caller]
fn check_sphere(
    name: &str,
    sample: impl Fn([Float<Host>; 3]) -> Option<Vector>,
    pdf: impl Fn(Vector) -> f64,
) {
    let place = |direction: Vector| {
        let [x, y, z] = direction.0;
        assert!((direction.length() - 1.0).abs() < 1e-3, "{name}: {direction:?} is no unit vector");
        [y.atan2(x).rem_euclid(TAU) / TAU, x.hypot(y).atan2(z) / PI]
    };
    let pdf = |[u, v]: [f64; 2]| pdf(polar(v * PI, u * TAU)) * (v * PI).sin() * PI * TAU;
    check_square(name, |random| sample(random).map(place), pdf);
}

#[test]
fn points_spread_evenly_over_a_disc_and_a_triangle() {
    let wide = |point: [Float<Host>; 2]| point.map(|value| f64::from(value.0));
    let on_rings = |[x, y]: [f64; 2]| [y.atan2(x).rem_euclid(TAU) / TAU, x.hypot(y)];
    check_square("disc", |[u, v, _]| Some(on_rings(wide(on_disc([u, v])))), |[_, radius]| 2.0 * radius);
    let on_fan = |[b, c]: [f64; 2]| [b / (b + c), b + c];
    check_square("triangle", |[u, v, _]| Some(on_fan(wide(on_triangle([u, v])))), |[_, reach]| 2.0 * reach);
}

#[test]
fn matte_directions_follow_their_cosine() {
    let normal = polar(2.2, 0.7);
    let frame = Frame::around(lane(normal));
    let sample = |[u, v, _]: [Float<Host>; 3]| Some(plain(frame.sample_cosine([u, v])));
    check_sphere("cosine", sample, |direction| direction.dot(normal).max(0.0) / PI);
}

#[test]
fn facets_follow_the_distribution_of_visible_normals() {
    for (name, roughness, anisotropy, angle) in
        [("isotropic", 0.5, 0.0, 0.6), ("anisotropic", 0.4, 0.8, 1.0), ("grazing", 0.6, 0.3, 1.55)]
    {
        let (facets, eye) = (Facets { roughness, anisotropy }, polar(angle, 0.9));
        let ggx = facets.ggx();
        let sample =
            |[u, v, _]: [Float<Host>; 3]| Some(plain(ggx.sample(Host::default(), lane(eye), [u, v])));
        check_sphere(name, sample, |facet| facets.visible(eye, facet));
        let stated = f64::from(ggx.pdf(lane(eye), lane(NORMAL)).0) * eye.dot(NORMAL);
        assert!((stated / facets.visible(eye, NORMAL) - 1.0).abs() < 1e-4);
    }
}

#[test]
fn materials_sample_directions_with_their_stated_pdfs() {
    for (name, model) in models() {
        let (l, bsdf) = (Host::default(), model.bsdf(polar(0.7, 0.9), [0.3, 0.6]));
        let sample = |[u, v, layer]: [Float<Host>; 3]| {
            let scatter = bsdf.sample(l, [u, v], layer);
            (scatter.weight.greatest().0 > 0.0).then(|| plain(scatter.direction))
        };
        check_sphere(name, sample, |direction| bsdf.eval(l, lane(direction)).pdf.0.into());
    }
}

#[test]
fn a_panorama_is_sampled_with_its_stated_pdf() {
    let stripes = panorama(100, 37, |Vector([x, y, z])| grey(((9.0 * x).sin() + y * z).max(0.0)));
    for (name, background) in [("sunny sky", sunny_sky()), ("stripes", stripes)] {
        let (device, library) = device_with(1 << 30);
        let _scene = device.load(&Scene { background, ..scene([]) }).unwrap();
        let library = library.lock().unwrap();
        let l = Scalar::<_>::new(&*library);
        let sources = LightTables::load(l, Buffer::Library, Uint(library.newest));
        let sampler = EnvironmentSampler(&sources);
        let sample = |[u, v, _]: [Float<Host>; 3]| {
            Some(vector(sampler.sample(l, [Float(u.0), Float(v.0)]).0.to_array().map(|value| value.0)))
        };
        check_sphere(name, sample, |direction| sampler.pdf(l, direction.narrow().into()).0.into());
    }
}

/// Each light has a hue of its own. So a lone sample tells which it took, and the chance that it divided by.
#[test]
fn lights_are_chosen_with_their_stated_chances() {
    const LIGHTS: usize = 200;
    let mut rng = Xorshift32::new(2);
    let mut light = |index: usize| {
        let (place, power) = (vector(random_point(&mut rng, 3.0)) + NORMAL * 3.5, rng.uniform(0.5, 4.0));
        let (kind, falloff) = match index % 20 {
            0 => (LightKind::Directional { direction: (place * -1.0).narrow() }, 1.0),
            _ => (LightKind::Point { position: place.narrow() }, place.dot(place)),
        };
        let red = f64::from(power) * place.unit().dot(NORMAL) / falloff / PI;
        (Light::new(kind, [power, power * index as f32 / LIGHTS as f32, 0.0]), red)
    };
    let (lights, reds): (_, Vec<_>) = (0..LIGHTS).map(&mut light).unzip();
    let stage = Scene { lights, ..scene([floor(Material::diffuse(WHITE))]) };
    let settings = sized(1000, 1000, bouncing(1, path(1)));
    let (mut counts, mut expected) = ([0.0; LIGHTS], [0.0; LIGHTS]);
    for Vector([red, green, _]) in image(&mut open(&stage, settings, &[thin([-1.0, 0.0, 1.0], [0.0; 3])])) {
        let index = (green / red * LIGHTS as f64).round() as usize;
        counts[index] += 1.0;
        expected[index] = reds[index] / red * f64::from(SAMPLES);
    }
    assert!(counts.iter().all(|&count| count > 0.0));
    assert_fits("light tree", &counts, &expected);
}

fn sobol(pixel: u32, dimension: u32, index: u32) -> [f64; 2] {
    let sampler = Sampler::<Host>::new(HashedStream::new(Uint(pixel)), Uint(index));
    sampler.pair(Uint(dimension)).map(|value| value.0.into())
}

#[test]
fn each_run_of_sobol_points_has_one_in_every_elementary_box() {
    for (pixel, dimension, run) in [(0, 0, 0), (1, 1, 0), (77, 5, 1), (u32::MAX, 3000, 5)] {
        for m in 0..=10 {
            let points: Vec<_> = (run << m..(run + 1) << m).map(|k| sobol(pixel, dimension, k)).collect();
            for across in 0..=m {
                let [columns, rows] = [across, m - across].map(|bits| f64::from(1 << bits));
                let cell = |&[u, v]: &[f64; 2]| ((v * rows).floor() * columns + u * columns) as u32;
                let mut boxes: Vec<_> = points.iter().map(cell).collect();
                boxes.sort_unstable();
                assert!(boxes.into_iter().eq(0..1 << m), "2^{m} points, {columns} boxes across");
            }
        }
    }
}

#[test]
fn sobol_points_converge_faster_than_random_ones_and_their_pairs_are_unrelated() {
    // Each function has a mean of 1. The result is its error, over the spread of a mean of random samples.
    let gain = |count: u32, variance: f64, function: &dyn Fn(u32, u32) -> f64| {
        let estimate = |pixel| (0..count).map(|k| function(pixel, k)).sum::<f64>() / f64::from(count);
        let squares: f64 = (0..256).map(|pixel| (estimate(pixel) - 1.0).powi(2)).sum();
        (squares / 256.0 / (variance / f64::from(count))).sqrt()
    };
    let product = |pixel, k| 4.0 * sobol(pixel, 3, k).iter().product::<f64>();
    let [few, many] = [16, 1024].map(|count| gain(count, 7.0 / 9.0, &product));
    let across = gain(1024, 7.0 / 9.0, &|pixel, k| 4.0 * sobol(pixel, 3, k)[0] * sobol(pixel, 4, k)[0]);
    println!("error over random points': {few:.3} for 16, {many:.4} for 1024, {across:.3} across pairs");
    assert!(few < 0.35 && many < 0.01 && across < 0.7);
}
