//! What lies far off under Phong shading: the skybox, the haze and the fog.

use crate::color::encode_srgb;
use crate::context::SceneView;
use crate::lanes::{Float, Lanes, Mask, State, Vec3, each, lanes};
use crate::layout::{Buffer, PhongEnvironment, Texture};
use crate::light::{background, phong};
use crate::math::pow2;
use crate::surface::{Mapping, RayDifferential};
use crate::texture;
use crate::variation::Atmosphere;

/// What lies between a camera and a point on its ray.
#[derive(Clone, Copy, State)]
pub struct Horizon<L: Lanes> {
    /// Whether the sky hides the point.
    pub is_beyond_sky: Mask<L>,
    /// The haze's opacity.
    haze: Float<L>,
}

#[lanes]
impl<L: Lanes> Horizon<L> {
    /// The haze is a cone around the camera, from the ground up to the sky's rim at eye level. It is clear at both edges,
    /// and opaque where the ground meets the sky.
    pub fn new(l: L, scene: SceneView<L>, ray: &RayDifferential<L>, t: Float<L>) -> Self {
        let PhongEnvironment { sky_distance, haze_width, .. } = phong::environment(l, scene);
        let (t, square, start) =
            (t.min(pow2(26)), ray.direction.dot(ray.direction), sky_distance * (1.0 - haze_width));
        l.when(
            (t * t * square).gt(start * start),
            Self { is_beyond_sky: false.into(), haze: 0.0.into() },
            |l| {
                let PhongEnvironment { ground_normal, ground_height, .. } = phong::environment(l, scene);
                let height = (ray.origin.dot(ground_normal) - ground_height).flush_to_zero();
                let down = (-ray.direction.dot(ground_normal)).flush_to_zero();
                let across = (square - down * down).sqrt();
                let rate =
                    sky_distance.over(height * across + down * sky_distance * haze_width).min(pow2(60));
                let depth = (down * rate).clamp(0.0, 1.0);
                let opacity = (1.0 - depth).over(haze_width).min(depth) * (1.0 + haze_width);
                let is_hazy = haze_width.gt(0.0) & height.gt(0.0) & (height * rate).lt(t);
                Self {
                    is_beyond_sky: (across.max(down.abs()) * t).gt(sky_distance),
                    haze: is_hazy.select(opacity.min(1.0).flush_to_zero(), 0.0),
                }
            },
        )
    }

    /// The share of a colour at a depth that the fog and the haze let through, and the colour that they add.
    pub fn veil(&self, l: L, scene: SceneView<L>, depth: Float<L>) -> (Float<L>, Vec3<L>) {
        let PhongEnvironment { fog_start, fog_rate, .. } = phong::environment(l, scene);
        let fog = ((depth.min(pow2(26)) - fog_start) * fog_rate).clamp(0.0, 1.0).flush_to_zero();
        l.when(fog.max(self.haze).gt(0.0), (1.0.into(), Vec3::splat(0.0)), |l| {
            let PhongEnvironment { fog_color, haze_color, .. } = phong::environment(l, scene);
            let clear = (1.0 - fog) * (1.0 - self.haze);
            (clear, fog_color * fog + haze_color * (self.haze * (1.0 - fog)))
        })
    }
}

/// The colour of the skybox along a ray, or else of the scene's background.
#[lanes]
pub fn sky<L: Lanes>(l: L, scene: SceneView<L>, ray: &RayDifferential<L>) -> Vec3<L> {
    let PhongEnvironment { has_skybox, .. } = phong::environment(l, scene);
    let skybox = |l: L| {
        let [direction, across, down] =
            each([ray.direction, ray.direction_steps[0], ray.direction_steps[1]], |vector| {
                // A skybox has +Y up.
                let Vec3 { x, y, z } = background::to_local(l, scene, vector);
                Vec3::new(x, z, -y)
            });
        let (face, Mapping { uv: [u, v], gradients }) = Mapping::cube_face(direction);
        let footprint =
            each([across, down], |step| each(gradients, |gradient| step.dot(gradient).clamp(-1.0, 1.0)));
        let image = Texture::load(l, Buffer::Library, scene.view.phong + PhongEnvironment::face_offset(face));
        let color =
            texture::sample(l, &image, [[u, u + 1.0, u], [v, v, v + 1.0]], State::zero(), Some(&footprint));
        Atmosphere::of(l, scene).map_or(color, |atmosphere| color * atmosphere.background)
    };
    l.either(has_skybox, skybox, |l| {
        background::radiance(l, scene, ray.direction).map(|value| encode_srgb(value))
    })
}
