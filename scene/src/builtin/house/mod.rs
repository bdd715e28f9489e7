//! A furnished house, generated from a seed.
//!
//! [`plan`] lays out rooms, openings and the tour. Each room then gets its [`shell`], is filled by [`furnish`]
//! from the [`furniture`] catalogue, and has soft shadows painted in by [`shading`].

mod dice;
mod furnish;
mod furniture;
mod garden;
mod palette;
mod patterns;
mod pictures;
mod piece;
mod plan;
mod room;
mod shading;
mod shell;

use crate::{Instance, Scene};
use dice::Dice;
use palette::Palette;
use plan::Plan;
use room::Room;

/// The scene of [`House::new`]: bitray's default scene.
pub fn house(seed: u64) -> Scene {
    House::new(seed).scene
}

/// A furnished and lit house of 4 to 6 rooms in a garden. Its floor is at z = 0.
///
/// ```
/// let house = bitray_scene::House::new(7);
/// assert!(house.scene.viewpoints.iter().any(|view| view.name == "kitchen"));
/// assert!(house.tour.iter().all(|&[_, _, height]| height == 1.5));
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct House {
    /// The house, with two viewpoints in each room and one in the garden. Instances are named `room/class`.
    pub scene: Scene,
    /// A smooth closed flight path through every room and doorway, as waypoints a few decimetres apart.
    /// The straight lines between them, and from the last to the first, keep 0.35 m clear of everything.
    pub tour: Vec<[f32; 3]>,
}

impl House {
    /// Generates a house. A seed gives the same bits on every platform.
    pub fn new(seed: u64) -> Self {
        let dice = &mut Dice::new(seed);
        let (plan, palette) = (Plan::new(dice), Palette::new(dice));
        let mut scene = Scene::default();
        for cell in &plan.cells {
            let mut room = Room::new(cell, &plan);
            shell::build(&mut room, &plan, &palette);
            furnish::furnish(&mut room, &palette, dice);
            shading::paint_shadows(&mut room);
            scene.viewpoints.extend(cell.viewpoints());
            scene.lights.extend(room.lights);
            add_pieces(&mut scene, cell.purpose.name(), room.pieces);
        }
        add_pieces(&mut scene, "outside", garden::pieces(&plan, &palette, dice));
        garden::add_daylight(&mut scene, &plan);
        Self { scene, tour: plan.tour }
    }
}

fn add_pieces(scene: &mut Scene, place: &str, pieces: Vec<Instance>) {
    for piece in pieces {
        let name = format!("{place}/{}", piece.name);
        scene.class_names.entry(piece.class).or_insert_with(|| piece.name.clone());
        scene.add(piece.with_name(name));
    }
}
