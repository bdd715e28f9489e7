//! Coloured pictures of any output, for people to look at.
//!
//! | Output | Picture |
//! |---|---|
//! | colour, albedo, alpha | as it is |
//! | variance | the standard deviation, as colour |
//! | distances | yellow when near to violet when far, on a log scale between the 2nd and 98th percentiles |
//! | ids | a colour for each id, the same in every frame |
//! | normals | x, y and z as red, green and blue |
//! | flow | direction as hue (right is red), and length as saturation up to the 98th percentile |
//! | flow status | valid is green, behind blue, out of frame yellow and occluded red |
//! | probes | a panorama around the camera's axis, in which each pixel shows the nearest probe |
//!
//! A miss is black, except in colour and flow.
//!
//! ```
//! use bitray::{Backend, Output, Renderer, Scene, Settings, preview};
//!
//! let scene = bitray::open(Backend::Cpu)?.load(&Scene::default())?;
//! let mut renderer = Renderer::new(&scene, Settings::default())?;
//! let picture = preview::picture(&renderer.render()?, Output::Depth, 0).expect("camera 0 has depth");
//! assert_eq!((picture.width, picture.height, picture.texels[0]), (64, 64, [0, 0, 0, 255]));
//! # Ok::<(), bitray::Error>(())
//! ```

mod colors;
mod sheet;
mod tile;

pub use colors::{colorize, id_color};
pub use sheet::ContactSheet;

use crate::backend::host;
use crate::{Error, Frame, Image, Output, Settings};
use tile::Tile;

/// One camera's part of an output at its full size, if it has one.
pub fn picture(frame: &Frame, output: Output, camera: u32) -> Option<Image> {
    Some(picture_of(output, frame.settings(), frame.camera_words(output, camera)?))
}

/// Like [`picture`], from one camera's [words](Frame::camera_words).
pub fn picture_of(output: Output, settings: &Settings, words: &[u32]) -> Image {
    let size @ [width, height] = Tile::natural_size(output, settings);
    let texels = colorize(output, &Tile::new(output, settings, size).sample(words).collect::<Vec<_>>());
    Image { width, height, texels }
}

/// Fails unless there is memory for a full-size [`picture`] of an output, and a copy of it.
pub fn require_room(output: Output, settings: &Settings) -> Result<(), Error> {
    let [width, height] = Tile::natural_size(output, settings).map(u128::from);
    // Each pixel has an index, and its words are sampled and then sorted for a scale.
    host::require_room(width * height * (16 + 12 * output.words() as u128), "a preview")
}

/// The [`ContactSheet`] of one frame's output.
pub fn contact_sheet(frame: &Frame, output: Output) -> Image {
    let mut sheet = ContactSheet::new(output, frame.settings(), frame.cameras(output).len());
    sheet.add(frame);
    sheet.image()
}
