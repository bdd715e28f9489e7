//! Pictures to a small GIF.

use bitray::Image;
use color_quant::NeuQuant;
use gif::{Encoder, EncodingError, Frame, Repeat};

/// A pixel repeats its neighbour's colour if that is wrong by less than this squared distance, in sRGB steps.
/// Runs compress well.
const TOLERANCE: u32 = 48;

/// One palette serves all frames, so that colours do not flicker.
pub fn encode(pictures: &[Image], frames_per_second: f32) -> Result<Vec<u8>, EncodingError> {
    let (width, height) = pictures.first().map_or((1, 1), |first| (first.width as u16, first.height as u16));
    let texels: Vec<_> = pictures.iter().flat_map(|picture| picture.texels.as_flattened()).copied().collect();
    let palette = NeuQuant::new(10, 256, &texels);
    let mut encoder = Encoder::new(Vec::new(), width, height, &palette.color_map_rgb())?;
    encoder.set_repeat(Repeat::Infinite)?;
    for picture in pictures {
        let frame = Frame::from_indexed_pixels(width, height, indices(picture, &palette), None);
        encoder.write_frame(&Frame { delay: (100.0 / frames_per_second) as u16, ..frame })?;
    }
    encoder.into_inner()
}

fn indices(picture: &Image, palette: &NeuQuant) -> Vec<u8> {
    let mut last = 0;
    let index = |texel: &[u8; 4]| {
        let error =
            |color: [u8; 4]| (0..3).map(|k| u32::from(color[k].abs_diff(texel[k])).pow(2)).sum::<u32>();
        if palette.lookup(last).is_none_or(|color| error(color) > TOLERANCE) {
            last = palette.index_of(texel);
        }
        last as u8
    };
    picture.texels.iter().map(index).collect()
}
