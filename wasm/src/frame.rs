//! Frames as typed arrays.

use crate::js::{self, Result};
use bitray::backend::host::zeroed;
use bitray::{Element, Frame, Output, Outputs, preview};
use bitray_cpu::Share;
use std::ops::Range;
use wasm_bindgen::prelude::*;

pub fn whole(frame: Frame) -> JsValue {
    js::object(
        frame
            .outputs()
            .iter()
            .map(|output| (output.name(), js::array(output.element(), frame.words(output)))),
    )
}

/// A share's `Piece` of each output.
pub fn pieces(frame: Frame, share: Share) -> Result<JsValue> {
    let pixels = joined(share.pixels(frame.settings()));
    let film = if frame.settings().uses_film() { Outputs::SHADED } else { Outputs::default() };
    let unsplit = Outputs::PROBES.union(Outputs::FLAGS).union(film);
    let named_piece = |output| {
        let all = 0..frame.words(output).len() / output.words();
        let runs = if unsplit.contains(output) { std::slice::from_ref(&all) } else { &pixels };
        Ok((output.name(), piece(output, frame.words(output), runs)?))
    };
    Ok(js::object(frame.outputs().iter().map(named_piece).collect::<Result<Vec<_>>>()?))
}

/// The rows of small images follow each other.
fn joined(runs: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut joined: Vec<Range<usize>> = Vec::new();
    for run in runs {
        match joined.last_mut() {
            Some(last) if last.end == run.start => last.end = run.end,
            _ => joined.push(run),
        }
    }
    joined
}

fn piece(output: Output, words: &[u32], runs: &[Range<usize>]) -> Result<JsValue> {
    let (stride, channels) = (output.words(), output.channels());
    let mut values = zeroed(runs.iter().map(|run| run.len() * stride).sum(), "a share of the frame")?;
    values.clear();
    runs.iter().for_each(|run| values.extend_from_slice(&words[run.start * stride..run.end * stride]));
    let runs: Vec<_> = runs.iter().map(|run| [run.start, run.len()].map(|n| (n * channels) as u32)).collect();
    Ok(js::object([
        ("length", (words.len() / stride * channels).into()),
        ("runs", js::array(Element::U32, &runs)),
        ("values", js::array(output.element(), &values)),
    ]))
}

/// RGBA for people to look at, from any run of an output's pixels: distances from yellow to violet, a colour for
/// each id, normals as red, green and blue, and flow as hue and saturation.
#[wasm_bindgen(unchecked_return_type = "Outputs['rgb']")]
pub fn colorize(
    #[wasm_bindgen(unchecked_param_type = "Output")] output: &JsValue,
    #[wasm_bindgen(unchecked_param_type = "Outputs[Output]")] values: &JsValue,
) -> Result<JsValue> {
    let (output, words) = (js::named(output, "output")?, js::content::<u32>(values, "values")?);
    js::require_room(words.len() as u128 * 12, "the picture")?;
    Ok(js::array(Element::U8, &preview::colorize(output, &words)))
}
