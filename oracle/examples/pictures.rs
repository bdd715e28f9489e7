//! Draws the corpus: `cargo run -p bitray-oracle --example pictures FOLDER`.
//!
//! Each case gets a PNG with the first cameras of each frame side by side, in colour or as flow and its status.

use bitray_engine::Device;
use bitray_oracle::{Array, backend, corpus};
use image::{Rgba, RgbaImage, imageops};
use std::error::Error;
use std::path::PathBuf;

const MOST_CAMERAS: usize = 8;
const GAP: u32 = 2;

/// Valid, miss, behind, out of frame and occluded.
const STATUS_COLORS: [[u8; 4]; 5] =
    [[200, 200, 200, 255], [0, 0, 0, 255], [0, 0, 255, 255], [0, 160, 0, 255], [255, 0, 0, 255]];

fn tiles(array: &Array) -> Vec<RgbaImage> {
    let color: fn(&[u32]) -> [u8; 4] = match array.name {
        "rgb" => |words| words[0].to_le_bytes(),
        "flow_backward" => |words| {
            let [x, y] = [0, 1].map(|k| (128.0 + 16.0 * f32::from_bits(words[k])) as u8);
            [x, y, 128, 255]
        },
        "flow_backward_status" => |words| STATUS_COLORS[words[0] as usize],
        _ => return Vec::new(),
    };
    let Some([width, height]) = array.size else { return Vec::new() };
    let tile = |words: &[u32]| {
        RgbaImage::from_fn(width, height, |x, y| {
            Rgba(color(&words[(y * width + x) as usize * array.stride..]))
        })
    };
    array.words.chunks((width * height) as usize * array.stride).take(MOST_CAMERAS).map(tile).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("name a folder for the pictures")?);
    std::fs::create_dir_all(&folder)?;
    let device = Device::new(backend())?;
    for case in corpus() {
        let tiles: Vec<_> =
            case.record(&device)?.iter().flat_map(|frame| &frame.arrays).flat_map(tiles).collect();
        let Some(height) = tiles.iter().map(RgbaImage::height).max() else { continue };
        let (mut sheet, mut left) =
            (RgbaImage::new(tiles.iter().map(|tile| tile.width() + GAP).sum(), height), 0);
        for tile in &tiles {
            imageops::replace(&mut sheet, tile, left, 0);
            left += i64::from(tile.width() + GAP);
        }
        sheet.save(folder.join(case.name()).with_extension("png"))?;
    }
    Ok(())
}
