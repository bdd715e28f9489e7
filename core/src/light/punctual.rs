//! Point, spot and directional lights.

use crate::context::SceneView;
use crate::hit::{FAR, NEAREST};
use crate::lanes::{Float, Lanes, Mask, State, Uint, Vec3, lanes};
use crate::layout::{Buffer, Environment, Light, LightKind};
use crate::math::{TINY, pow2};
use crate::variation::LightChange;

/// A light as seen from a point.
#[derive(Clone, Copy, State)]
pub struct IncidentLight<L: Lanes> {
    /// The unit vector toward its centre.
    pub direction: Vec3<L>,
    /// The illuminance on a surface that faces it.
    pub illuminance: Vec3<L>,
    /// The tangent of the angle that its radius spans.
    pub angular_radius: Float<L>,
    /// The distance to its sphere; what is inside that, such as a bulb, casts no shadow. It is next to nothing for a
    /// light that casts none.
    pub clearance: Float<L>,
    /// Whether it shines from behind each ray, and so casts no shadow that can be seen.
    pub is_headlight: Mask<L>,
    /// Whether it needs shadow rays.
    pub casts_shadows: Mask<L>,
}

/// One of a camera's punctual lights, with that camera's change to it.
#[lanes]
pub fn load<L: Lanes>(l: L, scene: SceneView<L>, index: Uint<L>) -> Light<L> {
    LightChange::apply(
        l,
        scene,
        index,
        read(l, scene, index, |l, buffer, address| Light::load(l, buffer, address)),
    )
}

/// What `load` reads, given the buffer and the address of one of a camera's lights.
#[lanes]
pub(super) fn read<L: Lanes, T: State<L>>(
    l: L,
    SceneView { context, view }: SceneView<L>,
    index: Uint<L>,
    load: impl Fn(L, Buffer, Uint<L>) -> T,
) -> T {
    let of_overlay = |l: L| {
        let count = context.constants.overlay_lights;
        let (nth, own) = (index - view.scene_lights).div_rem(count);
        load(l, Buffer::Lights, (view.world.overlay(l, nth) * count + own) * Light::<L>::QUADS)
    };
    let of_scene = |l: L| {
        let lights = Environment::load(l, Buffer::Library, view.environment).lights;
        load(l, Buffer::Library, lights + index * Light::<L>::QUADS)
    };
    let has_overlay_lights = context.features.overlay_lights && !L::IS_MINIMAL;
    l.either(index.ge(view.scene_lights) & has_overlay_lights, of_overlay, of_scene)
}

#[lanes]
impl<L: Lanes> IncidentLight<L> {
    /// One of a camera's punctual lights, at a point that the eye sees from a direction.
    pub fn new(l: L, scene: SceneView<L>, index: Uint<L>, origin: Vec3<L>, toward_eye: Vec3<L>) -> Self {
        Self::of(l, &load(l, scene, index), origin, toward_eye)
    }

    pub(super) fn of(l: L, light: &Light<L>, origin: Vec3<L>, toward_eye: Vec3<L>) -> Self {
        let is_headlight = light.kind.eq(LightKind::Headlight as u32);
        let distant =
            (is_headlight.select(toward_eye, -light.direction), [1.0.into(), light.radius, FAR.into()]);
        let (direction, [falloff, angular_radius, clearance]) =
            l.when(light.kind.eq(LightKind::Local as u32), distant, |l| {
                let offset = light.position - origin;
                let (square, least) = (offset.dot(offset), (light.radius * light.radius).max(pow2(-20)));
                let inverse_length = square.max(pow2(-100)).rsqrt();
                let inverse_distance = l.when(square.lt(least), inverse_length, |_| least.rsqrt());
                let (direction, reach) =
                    (offset * inverse_length, (square * light.inverse_square_range).min(1.0));
                let cone =
                    (light.cone_offset - light.direction.dot(direction) * light.cone_scale).clamp(0.0, 1.0);
                let falloff = (1.0 - reach * reach) * cone * cone * inverse_distance * inverse_distance;
                let clearance = (square * inverse_length * (1.0 - pow2(-12)) - light.radius).max(NEAREST);
                (direction, [falloff, light.radius * inverse_distance, clearance])
            });
        let casts_shadows = !is_headlight & !light.is_shadowless;
        Self {
            direction,
            illuminance: light.intensity * falloff,
            angular_radius: angular_radius.min(1.0),
            clearance: casts_shadows.select(clearance, NEAREST),
            is_headlight,
            casts_shadows,
        }
    }

    /// The irradiance of its brightest channel on a surface with a unit normal. It is negative from behind.
    pub fn irradiance(&self, normal: Vec3<L>) -> Float<L> {
        self.direction.dot(normal) * self.illuminance.greatest()
    }

    /// Whether it shines on a surface with a unit normal, ignoring shadows.
    pub fn reaches(&self, normal: Vec3<L>) -> Mask<L> {
        self.irradiance(normal).ge(TINY)
    }

    /// Whether it does, and anything could block it.
    pub fn needs_shadow(&self, normal: Vec3<L>) -> Mask<L> {
        self.reaches(normal) & self.casts_shadows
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
        light.reaches(self.facing) & light.reaches(self.normal)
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
        let count = scene.view.light_count;
        let (next, state) = l.iterate((first, state), |l, (index, state)| {
            let (goes_on, state) = visit(l, &self.incident(l, scene, index), state);
            (goes_on & (index + 1).lt(count), (index + 1, state))
        });
        (next - 1, state)
    }
}
