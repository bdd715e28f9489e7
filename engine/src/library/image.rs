//! Packs an image with its mip levels, which are averaged in linear light.

use super::store::{Block, Draft, Hasher, Key, Store};
use crate::Error;
use bitray_core::layout::{FinishMap, MAX_LEVELS, Map};
use bitray_core::records::tidy3;
use bitray_core::shade::color::decode_srgb;
use bitray_core::shade::texture::pack_texel;
use bitray_core::xyz::{self, Xyz};
use bitray_scene::Image;
use std::sync::{Arc, LazyLock};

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

    pub fn of_finish(map: FinishMap) -> Self {
        match map {
            FinishMap::Specular => Self::Alpha,
            FinishMap::SpecularColor => Self::Srgb,
            _ => Self::Linear,
        }
    }

    fn decoder(self) -> impl Fn([u8; 4]) -> Xyz {
        static SRGB: LazyLock<[f32; 256]> =
            LazyLock::new(|| std::array::from_fn(|code| decode_srgb(code as u8)));
        let table = if self == Self::Srgb { *SRGB } else { std::array::from_fn(|code| code as f32 / 255.0) };
        let channels = if self == Self::Alpha { [3; 3] } else { [0, 1, 2] };
        move |texel| channels.map(|k| table[usize::from(texel[k])])
    }
}

pub fn key(image: &Image, reading: Reading) -> Key {
    Hasher::new("image").add(&[image.width, image.height, reading as u32]).add(&image.texels).finish()
}

pub fn last_level(image: &Image) -> u32 {
    image.width.max(image.height).ilog2()
}

/// The block's summary is the image's mean.
pub fn insert(store: &Arc<Store>, key: Key, image: &Image, reading: Reading) -> Result<Arc<Block>, Error> {
    let size = |level: u32| [image.width, image.height].map(|side| (side >> level).max(1) as usize);
    let texels: usize = (0..=last_level(image)).map(|level| size(level)[0] * size(level)[1]).sum();
    let decode = reading.decoder();

    store.insert(Draft::records(key, (MAX_LEVELS + texels).div_ceil(4)), |_, quads| {
        let (words, mut end) = (quads.as_flattened_mut(), MAX_LEVELS);
        let mut append = |level: u32, texels: &mut dyn Iterator<Item = u32>| {
            words[level as usize] = end as u32;
            end += words[end..].iter_mut().zip(texels).map(|(word, texel)| *word = texel).count();
        };
        append(0, &mut image.texels.iter().map(|&texel| pack_texel(decode(texel))));
        let mut smallest = vec![decode(image.texels[0])];
        for level in 1..=last_level(image) {
            smallest = match level {
                1 => shrink(size(0), size(1), |k| decode(image.texels[k])),
                _ => shrink(size(level - 1), size(level), |k| smallest[k]),
            };
            append(level, &mut smallest.iter().map(|&texel| pack_texel(texel)));
        }
        tidy3(smallest[0])
    })
}

/// Each texel of the smaller image is the mean over the area that it covers, so odd sizes lose no row.
fn shrink(from: [usize; 2], to: [usize; 2], texel: impl Fn(usize) -> Xyz) -> Vec<Xyz> {
    let [columns, rows] =
        [0, 1].map(|axis| (0..to[axis]).map(|k| coverage(k, from[axis], to[axis])).collect::<Vec<_>>());
    let mean = |cover: &Coverage, value: &dyn Fn(usize) -> Xyz| {
        let first = value(cover.first);
        let others =
            (1..cover.count).map(|k| xyz::scale(xyz::sub(value(cover.first + k), first), cover.shares[k]));
        others.fold(first, xyz::add).map(|value| value.clamp(0.0, 1.0))
    };
    let places = rows.iter().flat_map(|row| columns.iter().map(move |column| (row, column)));
    places.map(|(row, column)| mean(row, &|y| mean(column, &|x| texel(y * from[0] + x)))).collect()
}

/// The texels of a row that one texel of a shorter row covers, and their shares of it.
struct Coverage {
    first: usize,
    count: usize,
    shares: [f32; 3],
}

fn coverage(index: usize, from: usize, to: usize) -> Coverage {
    // In units of which the whole row has `from * to`.
    let (start, end) = (index * from, (index + 1) * from);
    let first = start / to;
    let overlap = |k: usize| end.min((first + k + 1) * to).saturating_sub(start.max((first + k) * to));
    Coverage {
        first,
        count: end.div_ceil(to) - first,
        shares: std::array::from_fn(|k| overlap(k) as f32 / from as f32),
    }
}
