//! Outputs in other formats, against the frame rearranged by plain loops.

use crate::support::*;
use bitray_core::kernel::{Conversion, Convert};
use bitray_core::lanes::{Host, Uint};
use bitray_core::{ColorType, OutputFormat};

/// The half-precision number that is nearest to a value from 0 to 1, by search.
fn nearest_half(value: f64) -> u16 {
    let decode = |bits: u16| match bits >> 10 {
        0 => f64::from(bits) * 2f64.powi(-24),
        exponent => f64::from(bits & 0x3FF | 0x400) * 2f64.powi(i32::from(exponent) - 25),
    };
    (0..=0x3C00).min_by(|&a, &b| (decode(a) - value).abs().total_cmp(&(decode(b) - value).abs())).unwrap()
}

/// The bytes of each level of colour.
fn levels(color: ColorType) -> Vec<Vec<u8>> {
    let level = |byte: u8| match color {
        ColorType::U8 => vec![byte],
        ColorType::F16 => nearest_half(f64::from(byte) / 255.0).to_le_bytes().to_vec(),
        ColorType::F32 => (f32::from(byte) / 255.0).to_le_bytes().to_vec(),
    };
    (0..=255).map(level).collect()
}

fn rearranged(frame: &Frame, output: Output, format: &OutputFormat, levels: &[Vec<u8>]) -> Vec<u8> {
    let (words, pixels) = (frame.words(output), frame.settings().elements(output));
    let channels = if output == Output::Rgb && !format.alpha { 3 } else { output.channels() };
    let mut bytes = Vec::new();
    for first in (0..frame.cameras(output).len()).map(|row| row * pixels) {
        for k in 0..pixels * channels {
            let (pixel, channel) =
                if format.channels_first { (k % pixels, k / pixels) } else { (k / channels, k % channels) };
            if output == Output::Rgb {
                bytes.extend(&levels[usize::from(frame.rgb()[first + pixel][channel])]);
            } else {
                let word = words[(first + pixel) * channels + channel];
                let is_miss = f32::from_bits(word) == f32::INFINITY;
                bytes.extend(if is_miss { format.miss.to_bits() } else { word }.to_le_bytes());
            }
        }
    }
    bytes
}

#[test]
fn every_level_becomes_the_nearest_float() {
    for color in [ColorType::F16, ColorType::F32] {
        let conversion =
            Conversion::new(&OutputFormat { color, ..OutputFormat::default() }, Output::Rgb).unwrap();
        let arguments = Convert::<Host> { elements: Uint(256), plane: Uint(64), miss: Uint(0) };
        let pixel = |at: Uint<Host>| Uint(u32::from_le_bytes([0, 1, 2, 3].map(|k| at.0 as u8 * 4 + k)));
        let words =
            (0..64 * color.bytes() as u32).map(|index| conversion.word(&arguments, Uint(index), pixel).0);
        assert_eq!(words.flat_map(u32::to_le_bytes).collect::<Vec<_>>(), levels(color).concat());
    }
}

#[test]
fn each_format_holds_the_frames_values() {
    let outputs = Outputs::DIRECT.union(Outputs::FLAGS);
    let settings = Settings { width: 7, height: 5, outputs, probes: 9, ..Settings::default() };
    let [first, second] = views();
    let mut renderer = open(&still_life(), settings, &[first, second, first, second]);
    renderer.set_outputs(1, [Output::Depth]).unwrap();
    assert!(renderer.render().unwrap().depth().contains(&f32::INFINITY));
    for color in ColorType::ALL {
        let levels = levels(color);
        for (alpha, channels_first, miss) in
            [(true, false, f32::INFINITY), (false, false, 0.0), (true, true, f32::NAN), (false, true, -1.0)]
        {
            let format = OutputFormat { alpha, color, channels_first, miss };
            renderer.set_output_format(format);
            let frame = renderer.render().unwrap();
            let expected: Vec<_> =
                outputs.iter().map(|output| rearranged(&frame, output, &format, &levels)).collect();
            for (output, expected) in outputs.iter().zip(&expected) {
                assert_eq!(renderer.formatted(output).unwrap(), expected, "{output} as {format:?}");
            }

            let mut memory: Vec<_> =
                expected.iter().map(|bytes| vec![0_u32; bytes.len().div_ceil(4)]).collect();
            // SAFETY: the memory outlives the launch, which this backend runs at once.
            unsafe {
                let target = |words: &mut Vec<u32>| {
                    DeviceArray::new(words.as_mut_ptr().expose_provenance() as u64, words.len())
                };
                renderer
                    .launch_into(&outputs.iter().zip(memory.iter_mut().map(target)).collect::<Vec<_>>())
                    .unwrap();
            }
            for (words, expected) in memory.iter().zip(&expected) {
                assert!(words.iter().flat_map(|word| word.to_le_bytes()).zip(expected).all(|(a, &b)| a == b));
            }
        }
    }
}

#[test]
fn shapes_move_only_the_channels_of_images_that_have_several() {
    let settings = Settings { width: 7, height: 5, probes: 9, ..Settings::default() };
    let format = OutputFormat { alpha: false, channels_first: true, ..OutputFormat::default() };
    let shape = |output| format.shape(&settings, output, 2).collect::<Vec<_>>();
    assert_eq!([Output::Rgb, Output::FlowForward].map(shape), [[2, 3, 5, 7], [2, 2, 5, 7]]);
    assert_eq!(
        [Output::Depth, Output::ProbeHit, Output::Diverged].map(shape),
        [&[2, 5, 7][..], &[2, 9], &[2]]
    );
}
