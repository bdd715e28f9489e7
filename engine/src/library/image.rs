//! Packs an image with its mip levels, which are averaged in linear light.

use super::store::{Block, Draft, Hasher, Key, Store};
use crate::Error;
use bitray_core::color::decode_srgb;
use bitray_core::lanes::each;
use bitray_core::layout::{ExtensionMap, MAX_LEVELS, Map};
use bitray_core::records::flushed3;
use bitray_core::texture::pack_texel;
use bitray_core::xyz::Xyz;
use bitray_scene::Image;
use rayon::prelude::*;
use std::array::from_fn;
use std::sync::{Arc, LazyLock};

/// The fewest texels that a parallel task takes.
const BATCH: usize = 1 << 16;

/// How an image's bytes become three linear values.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reading {
    Srgb,
    Linear,
    Alpha,
}

impl Reading {
    pub fn of(map: Map) -> Self {
        match map {
            Map::BaseColor | Map::Emissive => Self::Srgb,
            Map::Alpha => Self::Alpha,
            Map::MetallicRoughness | Map::Normal | Map::Occlusion => Self::Linear,
        }
    }

    pub fn of_extension(map: ExtensionMap) -> Self {
        match map {
            ExtensionMap::Specular => Self::Alpha,
            ExtensionMap::SpecularColor => Self::Srgb,
            _ => Self::Linear,
        }
    }

    /// The bytes of a texel that the three values come from.
    fn channels(self) -> [usize; 3] {
        if self == Self::Alpha { [3; 3] } else { [0, 1, 2] }
    }

    /// The linear value of each byte.
    fn values(self) -> [f32; 256] {
        static SRGB: LazyLock<[f32; 256]> = LazyLock::new(|| from_fn(|code| decode_srgb(code as u8)));
        if self == Self::Srgb { *SRGB } else { from_fn(|code| code as f32 / 255.0) }
    }

    fn decoder(self) -> impl Fn(&[u8; 4]) -> Xyz + Sync {
        let (values, channels) = (self.values(), self.channels());
        move |texel| each(channels, |k| values[usize::from(texel[k % 4])])
    }

    /// Decodes and packs by table lookup. Channels have separate bits, so their entries are ORed together.
    fn packer(self) -> impl Fn(&[u8; 4]) -> u32 + Sync {
        let (values, channels) = (self.values(), self.channels());
        let alone = |k: usize, value: f32| pack_texel(from_fn(|j| if j == k { value } else { 0.0 }));
        let tables: [[u32; 256]; 3] = from_fn(|k| values.map(|value| alone(k, value)));
        move |texel| (0..3).fold(0, |word, k| word | tables[k][usize::from(texel[channels[k] % 4])])
    }
}

pub fn key(image: &Image, reading: Reading) -> Key {
    Hasher::new("image").add(&[image.width, image.height, reading as u32]).add(&image.texels).finish()
}

pub fn last_level(image: &Image) -> u32 {
    image.width.max(image.height).ilog2()
}

/// Stores an image and its mip levels. The block's summary is the image's mean.
pub fn insert(store: &Arc<Store>, key: Key, image: &Image, reading: Reading) -> Result<Arc<Block>, Error> {
    let size = |level: u32| [image.width, image.height].map(|side| (side >> level).max(1) as usize);
    let texels: usize = (0..=last_level(image)).map(|level| size(level)[0] * size(level)[1]).sum();
    let decode = reading.decoder();

    store.insert(Draft::texels(key, (MAX_LEVELS + texels).div_ceil(4)), |_, quads| {
        let (words, mut end) = (quads.as_flattened_mut(), MAX_LEVELS);
        let mut smallest = vec![decode(&image.texels[0])];
        for level in 0..=last_level(image) {
            let start = end;
            (words[level as usize], end) = (start as u32, start + size(level)[0] * size(level)[1]);
            if level == 0 {
                fill(&mut words[start..end], &image.texels, reading.packer());
                continue;
            }
            smallest = match level {
                1 => downsample(&image.texels, size(0), size(1), &decode),
                _ => downsample(&smallest, size(level - 1), size(level), |&texel| texel),
            };
            fill(&mut words[start..end], &smallest, |&texel| pack_texel(texel));
        }
        flushed3(smallest[0])
    })
}

fn fill<T: Sync>(words: &mut [u32], texels: &[T], pack: impl Fn(&T) -> u32 + Sync) {
    words.par_chunks_mut(BATCH).zip(texels.par_chunks(BATCH)).for_each(|(words, texels)| {
        words.iter_mut().zip(texels).for_each(|(word, texel)| *word = pack(texel));
    });
}

/// Downsamples with a box filter over each smaller texel's exact area, so odd sizes lose no row.
fn downsample<T: Sync>(
    texels: &[T],
    from: [usize; 2],
    to: [usize; 2],
    decode: impl Fn(&T) -> Xyz + Sync,
) -> Vec<Xyz> {
    let columns: Vec<_> = (0..to[0]).map(|x| coverage(x, from[0], to[0])).collect();
    let line = |y: usize| &texels[y * from[0]..][..from[0]];
    let mut smaller = vec![[0.0; 3]; to[0] * to[1]];
    let rows = smaller.par_chunks_mut(to[0]).enumerate().with_min_len(BATCH.div_ceil(to[0]));
    rows.for_each(|(y, means)| {
        if from == [2 * to[0], 2 * to[1]] {
            // Exact halving gives the same bits as the general case, and its constant weights are several times faster.
            let [upper, lower] = [line(2 * y), line(2 * y + 1)].map(|line| line.as_chunks::<2>().0);
            for ((mean, upper), lower) in means.iter_mut().zip(upper).zip(lower) {
                let halves = each([upper, lower], |pair| PAIR.mean(|x| decode(&pair[x])));
                *mean = PAIR.mean(|y| halves[y]);
            }
        } else {
            let row = coverage(y, from[1], to[1]);
            for (mean, column) in means.iter_mut().zip(&columns) {
                *mean = row.mean(|y| column.mean(|x| decode(&line(y)[x])));
            }
        }
    });
    smaller
}

/// The source texels that one texel of the next mip level covers along an axis, and their box-filter weights.
struct Coverage {
    first: usize,
    count: usize,
    weights: [f32; 3],
}

const PAIR: Coverage = Coverage { first: 0, count: 2, weights: [0.5, 0.5, 0.0] };

impl Coverage {
    #[inline(always)]
    fn mean(&self, value: impl Fn(usize) -> Xyz) -> Xyz {
        let first = value(self.first);
        let mut sum = first;
        for k in 1..self.count {
            let other = value(self.first + k);
            sum = each([0, 1, 2], |j| sum[j] + (other[j] - first[j]) * self.weights[k]);
        }
        each(sum, |value| value.clamp(0.0, 1.0))
    }
}

fn coverage(index: usize, from: usize, to: usize) -> Coverage {
    // Positions count steps of 1 / (from * to) of the row, so the edges of both sizes of texel are integers.
    let (start, end) = (index * from, (index + 1) * from);
    let first = start / to;
    let overlap = |k: usize| end.min((first + k + 1) * to).saturating_sub(start.max((first + k) * to));
    Coverage { first, count: end.div_ceil(to) - first, weights: from_fn(|k| overlap(k) as f32 / from as f32) }
}
