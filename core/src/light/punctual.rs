//! Point, spot and directional lights.

use crate::context::SceneView;
use crate::hit::{FAR, NEAREST};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, lanes};
use crate::layout::{Buffer, Environment, Light, LightKind};
use crate::math::pow2;
use crate::variation::LightChange;

/// A light as seen from a point.
pub struct IncidentLight<L: Lanes> {
    /// The unit vector toward its centre.
    pub direction: Vec3<L>,
    /// The illuminance on a surface that faces it.
    pub illuminance: Vec3<L>,
    /// The tangent of the angle that its radius spans.
    pub angular_radius: Float<L>,
    /// The distance to its sphere; what is inside that, such as a bulb, casts no shadow.
    pub clearance: Float<L>,
    /// Whether it shines from behind each ray, and so casts no shadow that can be seen.
    pub is_headlight: Mask<L>,
}

#[lanes]
impl<L: Lanes> IncidentLight<L> {
    /// One of a camera's punctual lights, at a point that the eye sees from a direction.
    pub fn new(l: L, scene: SceneView<L>, index: Uint<L>, origin: Vec3<L>, toward_eye: Vec3<L>) -> Self {
        let lights = Environment::load(l, Buffer::Library, scene.view.environment).lights;
        let light = Light::load(l, Buffer::Library, lights + index * Light::<L>::QUADS);
        let light = LightChange::apply(l, scene, index, light);
        let offset = light.position - origin;
        let square = offset.dot(offset);
        let inverse_distance = square.max(light.radius * light.radius).max(pow2(-20)).rsqrt();
        let direction = offset.normalize();
        let reach = (square * light.inverse_square_range).min(1.0);
        let cone = (light.cone_offset - light.direction.dot(direction) * light.cone_scale).clamp(0.0, 1.0);
        let falloff = (1.0 - reach * reach) * cone * cone * inverse_distance * inverse_distance;

        let local = light.kind.eq(LightKind::Local as u32);
        let distant = light.kind.eq(LightKind::Distant as u32).select(-light.direction, toward_eye);
        Self {
            direction: local.select(direction, distant),
            illuminance: light.intensity * local.select(falloff, 1.0),
            angular_radius: local.select(light.radius * inverse_distance, light.radius).min(1.0),
            clearance: local
                .select(offset.dot(direction) * (1.0 - pow2(-12)) - light.radius, FAR)
                .max(NEAREST),
            is_headlight: light.kind.eq(LightKind::Headlight as u32),
        }
    }
}

/// A surface point that is lit by every punctual light.
#[derive(Clone, Copy, State)]
pub struct Receiver<L: Lanes> {
    /// Where its shadow rays start.
    pub origin: Vec3<L>,
    /// The unit geometric normal, on the eye's side.
    pub facing: Vec3<L>,
    /// The unit shading normal, on the eye's side.
    pub normal: Vec3<L>,
    /// The unit vector toward the eye.
    pub toward_eye: Vec3<L>,
}

#[lanes]
impl<L: Lanes> Receiver<L> {
    /// The light of an index, as seen from here.
    pub fn incident(&self, l: L, scene: SceneView<L>, index: Uint<L>) -> IncidentLight<L> {
        IncidentLight::new(l, scene, index, self.origin, self.toward_eye)
    }

    /// Whether a light contributes here, ignoring shadows.
    pub fn is_lit_by(&self, light: &IncidentLight<L>) -> Mask<L> {
        let cosine = light.direction.dot(self.facing).min(light.direction.dot(self.normal));
        (cosine * light.illuminance.greatest()).flush_to_zero().gt(0.0)
    }

    /// Visits the lights in order from index `first`, which must exist, while `visit` returns true. Returns the index
    /// of the last one visited, and the state.
    pub fn visit_lights<T: State<L>>(
        &self,
        l: L,
        scene: SceneView<L>,
        first: Uint<L>,
        state: T,
        visit: impl Fn(L, &IncidentLight<L>, T) -> (Mask<L>, T),
    ) -> (Uint<L>, T) {
        let count = light_count(l, scene);
        let (next, state) = l.iterate((first, state), |l, (index, state)| {
            let (goes_on, state) = visit(l, &self.incident(l, scene, index), state);
            (goes_on & (index + 1).lt(count), (index + 1, state))
        });
        (next - 1, state)
    }
}

/// The number of a camera's punctual lights: one at least.
#[lanes]
pub fn light_count<L: Lanes>(l: L, scene: SceneView<L>) -> Uint<L> {
    Environment::load(l, Buffer::Library, scene.view.environment).light_count
}
