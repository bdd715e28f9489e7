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
    LightSite::new(l, scene, index).light(l)
}

/// Where the records of one of a camera's lights are.
pub(super) struct LightSite<'a, L: Lanes> {
    scene: SceneView<'a, L>,
    index: Uint<L>,
    is_overlays: Mask<L>,
    /// Its address in [`Buffer::Lights`], or else 0.
    address: Uint<L>,
}

#[lanes]
impl<'a, L: Lanes> LightSite<'a, L> {
    pub fn new(l: L, scene: SceneView<'a, L>, index: Uint<L>) -> Self {
        let SceneView { context, view } = scene;
        let is_overlays = index.ge(view.scene_lights) & (context.features.overlay_lights && !L::IS_MINIMAL);
        let (count, later) = (context.constants.overlay_lights, index - view.scene_lights);
        // A division is slow, and most cameras see one overlay.
        let (nth, own) = l.when(is_overlays & later.ge(count), (0.into(), later), |_| later.div_rem(count));
        let address =
            l.when(is_overlays, 0.into(), |l| (view.world.overlay(l, nth) * count + own) * Light::<L>::QUADS);
        Self { scene, index, is_overlays, address }
    }

    /// The light, with the camera's change to it.
    pub fn light(&self, l: L) -> Light<L> {
        LightChange::apply(l, self.scene, self.index, self.read(l, 0.into(), Light::load))
    }

    /// The record that lies so many quads after the light's own.
    pub fn read<T: State<L>>(&self, l: L, offset: Uint<L>, load: impl Fn(L, Buffer, Uint<L>) -> T) -> T {
        let of_scene = |l: L| {
            let lights = Environment::load(l, Buffer::Library, self.scene.view.environment).lights;
            load(l, Buffer::Library, lights + self.index * Light::<L>::QUADS + offset)
        };
        if !self.scene.context.features.overlay_lights || L::IS_MINIMAL {
            return of_scene(l);
        }
        // Reading a record in vain costs less than clearing as many registers.
        let of_overlay = load(l, Buffer::Lights, self.address + self.is_overlays.select(offset, 0));
        l.when(!self.is_overlays, of_overlay, of_scene)
    }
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
