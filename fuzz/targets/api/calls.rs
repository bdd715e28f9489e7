//! The calls that an episode can make.

use crate::library::Library;
use bitray_core::{Camera, Output};
use bitray_engine::{Error, Lens, Noise, Renderer};
use bitray_fuzz::{Number, Place, Point};
use libfuzzer_sys::arbitrary::{self, Arbitrary, Unstructured};

/// A number below `END`. Where it is an index, the last one is out of range.
#[derive(Clone, Copy, Debug)]
pub struct Below<const END: u32>(pub u32);

impl<const END: u32> Arbitrary<'_> for Below<END> {
    fn arbitrary(bytes: &mut Unstructured) -> arbitrary::Result<Self> {
        bytes.int_in_range(0..=END - 1).map(Self)
    }
}

#[derive(Arbitrary, Clone, Debug)]
pub enum Call {
    Launch,
    Resize([Below<5>; 3]),
    Fidelity(Below<5>),
    Samples(Below<4>),
    Clip(Number, Number),
    Camera(Below<5>, CameraCall),
    Spawn {
        overlay: Below<3>,
        asset: Below<3>,
    },
    /// This and the rest count among all the placements that ever were, so they also try stale ones.
    Despawn(Below<8>),
    Replace {
        placement: Below<8>,
        asset: Below<3>,
    },
    /// For one placement, or for all.
    Pose(Option<Below<8>>, PoseCall),
}

/// Each of these replaces the last of its kind.
#[derive(Arbitrary, Clone, Debug)]
pub enum CameraCall {
    View(Place, Number),
    Scene(Below<3>),
    Environment(Option<Below<3>>),
    Outputs([bool; Output::ALL.len()]),
    Overlays(Vec<Below<3>>),
    Exposure(Number),
    Lens(Below<5>, Point),
    Noise(Point),
}

#[derive(Arbitrary, Clone, Copy, Debug)]
pub enum PoseCall {
    Base(Place),
    Scale(Point),
    Joints(Number),
    Parts(Place),
}

impl CameraCall {
    pub fn apply(&self, renderer: &mut Renderer, library: &Library, camera: u32) -> Result<(), Error> {
        let scene = |index: Below<3>| &library.scenes[index.0 as usize];
        match *self {
            Self::View(place, Number(fov)) => {
                renderer.set_camera(camera, Camera::from_fov(place.into(), 90.0 + fov, 1.0))
            }
            Self::Scene(index) => renderer.set_scene(camera, scene(index)),
            Self::Environment(index) => renderer.set_environment(camera, index.map(scene)),
            Self::Outputs(chosen) => {
                let outputs = Output::ALL.into_iter().filter(|&output| chosen[output as usize]);
                renderer.set_outputs(camera, bitray_core::Outputs::of(&outputs.collect::<Vec<_>>()))
            }
            Self::Overlays(ref overlays) => {
                renderer.set_overlays(camera, &overlays.iter().map(|overlay| overlay.0).collect::<Vec<_>>())
            }
            Self::Exposure(Number(exposure)) => renderer.set_exposure(camera, exposure),
            Self::Lens(kind, numbers) => renderer.set_lens(camera, &lens(kind, numbers.into())),
            Self::Noise(levels) => {
                let [shot, range, dropout] = levels.into();
                renderer.set_noise(camera, Noise { read: shot, shot, range, range_quadratic: range, dropout })
            }
        }
    }
}

fn lens(kind: Below<5>, [a, b, c]: [f32; 3]) -> Lens {
    match kind.0 {
        0 => Lens::Pinhole,
        1 => Lens::RadialTangential { radial: [a, b, 0.0, c, 0.0, 0.0], tangential: [b, c] },
        2 => Lens::Fisheye { coefficients: [a, b, 0.0, 0.0], fov: 90.0 * c },
        3 => Lens::Equirectangular { fov: [90.0 * a, 45.0 * b] },
        _ => Lens::Orthographic { size: [a, b] },
    }
}
