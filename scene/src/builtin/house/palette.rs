//! The materials of one house, in one of a few colour schemes.

use super::dice::Dice;
use super::patterns::{self, Masonry};
use super::pictures;
use super::plan::Purpose;
use crate::builtin::model::{color, glow, paint};
use crate::{AlphaMode, Image, Material, Texture, Wrap};
use std::sync::Arc;

/// Colours that go together, in sRGB.
struct Scheme {
    sofa: u32,
    accents: [u32; 3],
    /// For the featured walls of the living room, the bedroom and the other rooms.
    walls: [u32; 3],
    kitchen: u32,
    floor: u32,
    wood: u32,
}

const SCHEMES: [Scheme; 3] = [
    Scheme {
        sofa: 0x3F6C8A,
        accents: [0xE0A63C, 0xC4623F, 0x3F6C8A],
        walls: [0xE3CDB0, 0x8FA9B5, 0xA9B79B],
        kitchen: 0x4C6A80,
        floor: 0xD9B283,
        wood: 0xA9744A,
    },
    Scheme {
        sofa: 0xC7764A,
        accents: [0xE6C98F, 0x3E6B62, 0xB5543A],
        walls: [0x7F9C90, 0xD7A88E, 0x9FB3BF],
        kitchen: 0x7C9884,
        floor: 0xDDBC92,
        wood: 0x96653F,
    },
    Scheme {
        sofa: 0xD9D0C0,
        accents: [0xD79A38, 0x35606E, 0xB86552],
        walls: [0x56788A, 0xA5B396, 0xDDB892],
        kitchen: 0x3F6660,
        floor: 0xC49668,
        wood: 0xC0915E,
    },
];

pub(super) struct Palette {
    pub accent_colors: [u32; 3],
    pub sofa: Material,
    /// Fabrics in the accent colours.
    pub accents: [Material; 3],
    pub linen: Material,
    pub curtain: Material,
    pub rugs: [Material; 2],
    pub wood: Material,
    pub trim: Material,
    pub kitchen: Material,
    pub marble: Material,
    pub wall_tiles: Material,
    pub ceramic: Material,
    pub iron: Material,
    pub steel: Material,
    pub brass: Material,
    pub glass: Material,
    pub shade: Material,
    pub leaf: Material,
    pub foliage: Material,
    pub grass: Material,
    pub bricks: Material,
    pub shingles: Material,
    pub floor_tiles: Material,
    pub ceiling: Material,
    plaster: Material,
    featured_walls: [Material; 3],
    bath_tiles: Material,
    planks: Material,
    carpet: Material,
}

impl Palette {
    pub(super) fn new(dice: &mut Dice) -> Self {
        let scheme = dice.pick(&SCHEMES);
        let (weave, pile) = (patterns::weave(), patterns::pile());
        let fabric = |hex| tiled(paint(hex, 1.0), &weave, 0.22);
        let courses =
            masonry(Masonry { counts: [4, 10], stagger: 0.5, joint: 0.005, joint_tone: 0.72, variety: 0.13 });
        let slabs =
            masonry(Masonry { counts: [4, 4], stagger: 0.0, joint: 0.003, joint_tone: 0.68, variety: 0.1 });
        let [first, second, third] = scheme.accents;
        Self {
            accent_colors: scheme.accents,
            sofa: fabric(scheme.sofa),
            accents: scheme.accents.map(fabric),
            linen: fabric(0xEAE5DB),
            curtain: Material { emissive: [0.1; 3], ..translucent(fabric(0xF4EDE0), 0.8) },
            rugs: [pictures::rug(second, first), pictures::rug(third, second)].map(printed),
            wood: tiled(paint(scheme.wood, 0.5), &patterns::wood(), 0.9),
            trim: paint(0xF6F4EF, 0.5),
            kitchen: paint(scheme.kitchen, 0.45),
            marble: tiled(paint(0xE8E6E2, 0.25), &patterns::marble(), 0.9),
            wall_tiles: courses(paint(0xF6F4EE, 0.25), 0.8),
            ceramic: paint(0xEDEDEA, 0.15),
            iron: paint(0x34363A, 0.5),
            steel: Material::metal([0.72, 0.73, 0.75], 0.3),
            brass: Material::metal([0.88, 0.66, 0.32], 0.3),
            glass: translucent(paint(0xD5E8F5, 0.05), 0.08),
            shade: glow(0xFFE6BD, 0.8),
            leaf: cut_out(pictures::leaf(), 0.45),
            foliage: cut_out(pictures::foliage(), 1.0),
            grass: tiled(paint(0x86AB55, 1.0), &pile, 3.0),
            bricks: courses(paint(0xC98868, 0.9), 0.9),
            shingles: courses(paint(0x66707C, 0.8), 1.8),
            floor_tiles: slabs(paint(0xCFC7BA, 0.35), 1.8),
            ceiling: ceiling(),
            plaster: paint(0xF0EBE1, 0.9),
            featured_walls: scheme.walls.map(|hex| paint(hex, 0.9)),
            bath_tiles: courses(paint(0xA9CBC9, 0.25), 1.1),
            planks: tiled(paint(scheme.floor, 0.42), &patterns::planks(), 2.4),
            carpet: tiled(paint(0xCDC2B2, 1.0), &pile, 0.7),
        }
    }

    pub(super) fn floor(&self, purpose: Purpose) -> &Material {
        match purpose {
            Purpose::Kitchen | Purpose::Bathroom => &self.floor_tiles,
            Purpose::Bedroom => &self.carpet,
            _ => &self.planks,
        }
    }

    pub(super) fn wall(&self, purpose: Purpose, featured: bool) -> &Material {
        match (purpose, featured) {
            (Purpose::Bathroom, true) => &self.wall_tiles,
            (Purpose::Bathroom, false) => &self.bath_tiles,
            (_, false) => &self.plaster,
            (Purpose::Living, true) => &self.featured_walls[0],
            (Purpose::Bedroom, true) => &self.featured_walls[1],
            (_, true) => &self.featured_walls[2],
        }
    }
}

/// An image that repeats every `metres`, on a mesh whose texture coordinates are in metres.
fn repeat(image: &Arc<Image>, metres: f32) -> Option<Texture> {
    Some(Texture { transform: [[1.0 / metres, 0.0, 0.0], [0.0, 1.0 / metres, 0.0]], ..image.clone().into() })
}

fn tiled(material: Material, image: &Arc<Image>, metres: f32) -> Material {
    Material { base_color_texture: repeat(image, metres), ..material }
}

/// Draws a pattern once, and returns what lays it on a material at some size.
fn masonry(pattern: Masonry) -> impl Fn(Material, f32) -> Material {
    let (colors, normals) = (pattern.colors(), pattern.normals());
    move |material, metres| Material {
        normal_texture: repeat(&normals, metres),
        ..tiled(material, &colors, metres)
    }
}

fn clamped(image: Arc<Image>) -> Texture {
    Texture { wrap: [Wrap::Clamp; 2], ..image.into() }
}

/// A matte surface that shows an image once.
pub(super) fn printed(image: Arc<Image>) -> Material {
    Material::textured(clamped(image))
}

fn cut_out(image: Arc<Image>, roughness: f32) -> Material {
    Material { alpha_mode: AlphaMode::Mask { cutoff: 0.5 }, roughness, ..printed(image) }
}

fn translucent(mut material: Material, opacity: f32) -> Material {
    material.base_color[3] = opacity;
    Material { alpha_mode: AlphaMode::Blend, ..material }
}

/// A ceiling is lit only by bounced light, which the renderer does not trace, so it glows around the lamp.
fn ceiling() -> Material {
    let halo = patterns::draw(64, |u, v| {
        let brightness = 0.55 + 0.45 / (1.0 + 9.0 * ((u - 0.5) * (u - 0.5) + (v - 0.5) * (v - 0.5)));
        [brightness, brightness, brightness, 1.0]
    });
    Material { emissive: color(0xB8B2A8), emissive_texture: Some(clamped(halo)), ..paint(0xF6F4F0, 1.0) }
}
