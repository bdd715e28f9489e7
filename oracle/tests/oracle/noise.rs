//! Sensor noise. Each bound on a statistic is five of its standard errors.

use crate::optics::{formulas, sensing};
use crate::support::*;

const SIDE: u32 = 128;
const ALL: Noise = Noise { read: 0.02, shot: 0.002, range: 0.01, range_quadratic: 0.003, dropout: 0.2 };

/// Cameras that face a wall 2 m away.
fn facing(noise: Noise, cameras: usize) -> Renderer {
    let wall = scene([panel(99.0, unlit([0.2, 0.4, 0.8]), [2.0, 0.0, 0.0])]);
    let mut renderer = open(&wall, sensing([SIDE; 2]), &vec![Camera::default(); cameras]);
    (0..cameras as u32).for_each(|camera| renderer.set_noise(camera, noise).unwrap());
    renderer
}

#[track_caller]
fn assert_mean(samples: impl Iterator<Item = f64>, expected: f64, variance: f64) {
    let (sum, count) = samples.fold((0.0, 0.0), |(sum, count), sample| (sum + sample, count + 1.0));
    assert!(
        (sum / count - expected).abs() < 5.0 * (variance / count).sqrt(),
        "{} is not {expected}",
        sum / count
    );
}

#[track_caller]
fn assert_standard_normal(scores: &[f64]) {
    for (power, time_sample, variance) in [(1, 0.0, 1.0), (2, 1.0, 2.0), (3, 0.0, 15.0), (4, 3.0, 96.0)] {
        assert_mean(scores.iter().map(|score| score.powi(power)), time_sample, variance);
    }
}

#[track_caller]
fn assert_independent(a: &[f64], b: &[f64]) {
    assert_mean(a.iter().zip(b).map(|(a, b)| a * b), 0.0, 1.0);
    assert_mean(a.iter().zip(b).map(|(a, b)| (a * a - 1.0) * (b * b - 1.0)), 0.0, 4.0);
}

/// The errors of the next frame's red, green, blue and range, each over the deviation that it should have.
fn scores(renderer: &mut Renderer, noise: Noise, exposure: f64) -> [Vec<f64>; 4] {
    let [read, shot, constant, quadratic] =
        [noise.read, noise.shot, noise.range, noise.range_quadratic].map(f64::from);
    let colors = radiance(renderer);
    let [red, green, blue] = [0, 1, 2].map(|channel| {
        let signal = [0.2, 0.4, 0.8][channel] * exposure;
        colors
            .iter()
            .map(|color| (color.0[channel] - signal) / (read * read + shot * signal).sqrt())
            .collect()
    });
    let exact = directions(Camera::default(), SIDE).map(|direction| 2.0 * direction.length());
    let ranges = exact.zip(renderer.frame().unwrap().range());
    let range =
        ranges.map(|(exact, &range)| (f64::from(range) - exact) / (constant + quadratic * exact * exact));
    [red, green, blue, range.collect()]
}

#[test]
fn noise_is_normal_with_the_stated_variance_after_exposure() {
    let none = Noise::default();
    for noise in
        [Noise { read: 0.02, range: 0.05, ..none }, Noise { shot: 0.002, range_quadratic: 0.004, ..none }]
    {
        let mut renderer = facing(noise, 1);
        renderer.set_exposure(0, 0.5).unwrap();
        scores(&mut renderer, noise, 0.5).iter().for_each(|scores| assert_standard_normal(scores));
    }
}

#[test]
fn noise_is_independent_between_channels_pixels_frames_streams_and_seeds() {
    let noise = Noise { dropout: 0.0, ..ALL };
    let mut renderer = facing(noise, 1);
    let mut series = Vec::new();
    for (seed, stream, frame) in [(0, 0, 0), (0, 0, 1), (0, 1, 0), (0, 1, 1), (1, 0, 0), (1 << 32, 0, 0)] {
        renderer.set_seed(seed);
        renderer.set_stream(0, stream).unwrap();
        renderer.set_frame_number(frame);
        series.extend(scores(&mut renderer, noise, 1.0));
    }
    for (k, scores) in series.iter().enumerate() {
        assert_standard_normal(scores);
        series[..k].iter().for_each(|other| assert_independent(scores, other));
        [1, 2, SIDE, SIDE + 1]
            .into_iter()
            .for_each(|lag| assert_independent(scores, &scores[lag as usize..]));
    }
}

#[test]
fn distances_and_points_move_and_drop_out_together_and_labels_stay() {
    let [mut noisy, mut clean] = [ALL, Noise::default()].map(|noise| facing(noise, 1));
    let (frame, exact) = (noisy.render().unwrap(), clean.render().unwrap());
    for (k, direction) in directions(Camera::default(), SIDE).enumerate() {
        let (depth, range, points) =
            (frame.depth()[k], frame.range()[k], [frame.points()[k], frame.camera_points()[k]]);
        if depth.is_infinite() {
            assert_eq!((range, points), (f32::INFINITY, [[f32::INFINITY; 3]; 2]));
        } else {
            assert!((f64::from(range) - f64::from(depth) * direction.length()).abs() < 1e-5);
            points
                .into_iter()
                .for_each(|point| vector(point).assert_near(direction * f64::from(depth), 1e-5));
        }
    }
    assert_mean(frame.depth().iter().map(|depth| depth.is_infinite().into()), 0.2, 0.2 * 0.8);
    for output in [Output::Instance, Output::Semantic, Output::Normals] {
        assert!(frame.words(output) == exact.words(output));
    }
    noisy.set_noise(0, Noise { dropout: 1.0, ..ALL }).unwrap();
    assert!(noisy.render().unwrap().depth().iter().all(|&depth| depth == f32::INFINITY));
    noisy.set_noise(0, Noise { range: 1000.0, ..ALL }).unwrap();
    assert!(noisy.render().unwrap().range().iter().all(|&range| range > 0.0));
}

#[test]
fn a_frame_replays_from_its_seed_stream_and_number_in_any_batch_and_with_any_outputs() {
    let mut batch = facing(ALL, 3);
    batch.set_seed(7);
    let (first, second) = (camera_of(&batch.render().unwrap(), 2), camera_of(&batch.render().unwrap(), 2));
    assert!(batch.frame_number() == 2 && first.compare(&second).is_err());
    assert!(second.compare(&camera_of(&batch.frame().unwrap(), 1)).is_err());

    let mut alone = facing(ALL, 1);
    alone.set_seed(7);
    alone.set_stream(0, 2).unwrap();
    alone.set_frame_number(1);
    assert_same(&second, &snapshot(&mut alone));
    alone.set_outputs(0, [Output::Range]).unwrap();
    alone.set_frame_number(1);
    assert!(
        Some(alone.render().unwrap().words(Output::Range))
            == batch.frame().unwrap().camera_words(Output::Range, 2)
    );
}

#[test]
fn multisampling_does_not_average_noise_away() {
    let wall = scene([panel(99.0, unlit(GREY), [2.0, 0.0, 0.0])]);
    let [single, multiple] = [(1, 0), (2, 3)].map(|(anti_aliasing, blur)| {
        let mut renderer = ahead(&wall, Settings { anti_aliasing, blur, ..sensing([9; 2]) });
        renderer.set_noise(0, ALL).unwrap();
        snapshot(&mut renderer)
    });
    assert_same(&single, &multiple);
}

#[test]
fn no_noise_changes_no_bit_beside_a_noisy_camera_and_bad_noise_is_refused() {
    for lens in formulas() {
        let mut renderer = open(&showcase(), everything(), &views());
        renderer.set_lens(0, &lens).unwrap();
        let clean = camera_of(&renderer.render().unwrap(), 0);
        renderer.set_noise(1, ALL).unwrap();
        for bad in
            [Noise { read: -1.0, ..ALL }, Noise { range: f32::NAN, ..ALL }, Noise { dropout: 1.1, ..ALL }]
        {
            assert!(matches!(renderer.set_noise(0, bad), Err(Error::OutOfRange { .. })));
        }
        assert_same(&clean, &camera_of(&renderer.render().unwrap(), 0));
    }
}
