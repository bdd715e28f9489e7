//! Images, and how they lie on meshes.

use bitray_core::records::MAX_IMAGE_SIDE;
use std::sync::Arc;

/// An image with its sampler state and UV transform.
#[derive(Clone, Debug, PartialEq)]
pub struct Texture {
    /// The texels.
    pub image: Arc<Image>,
    /// What lies beyond the image's edges, along u and along v.
    pub wrap: [Wrap; 2],
    /// Whether magnified texels show as sharp squares.
    pub nearest: bool,
    /// Which of the mesh's sets of texture coordinates applies. A set that the mesh lacks reads as zero.
    pub uv_set: u32,
    /// The rows of a 2 x 3 matrix that takes (u, v, 1) to the coordinates looked up.
    pub transform: [[f32; 3]; 2],
}

impl From<Arc<Image>> for Texture {
    fn from(image: Arc<Image>) -> Self {
        let transform = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
        Self { image, wrap: [Wrap::Repeat; 2], nearest: false, uv_set: 0, transform }
    }
}

impl From<Image> for Texture {
    fn from(image: Image) -> Self {
        Arc::new(image).into()
    }
}

/// What lies beyond an image's edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    /// The image again.
    Repeat,
    /// The edge's texels.
    Clamp,
    /// The image's mirror image.
    Mirror,
}

/// An 8-bit RGBA image. The material slot that uses it decides whether it is sRGB or linear.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    /// Texels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// `width * height` texels, row by row from the top.
    pub texels: Vec<[u8; 4]>,
}

impl Image {
    /// The longest side that an image may have.
    pub const MAX_SIDE: u32 = MAX_IMAGE_SIDE;

    /// An image whose texel at column `x` and row `y` is `texel(x, y)`.
    pub fn from_fn(width: u32, height: u32, mut texel: impl FnMut(u32, u32) -> [u8; 4]) -> Self {
        let places = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
        Self { width, height, texels: places.map(|(x, y)| texel(x, y)).collect() }
    }
}
