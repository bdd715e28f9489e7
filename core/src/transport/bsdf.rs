//! How a glTF material scatters light: a coat, over a specular surface, over a matte or clear body.
//!
//! Each layer passes on just what it does not reflect, so none gains energy. For a rough layer that share is
//! estimated from one random facet, which is right on average and needs no table.

use super::microfacet::{Ggx, Refraction};
use super::sampler::choose;
use crate::lanes::{Float, Lanes, Mask, State, Vec3, lanes};
use crate::math::pow2;
use crate::shade::brdf::fresnel;
use core::f32::consts::FRAC_1_PI;

/// The index of refraction of a coat.
const COAT_IOR: f32 = 1.5;

/// A material at one point, with its textures applied.
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "the other fields are glTF's factors")]
pub struct Layers<L: Lanes> {
    pub base_color: Vec3<L>,
    pub metallic: Float<L>,
    pub transmission: Float<L>,
    pub specular: Float<L>,
    pub specular_color: Vec3<L>,
    /// The index of refraction beyond the surface, over that on the eye's side.
    pub eta: Float<L>,
    /// Whether light that passes bends, as into a solid. Otherwise the surface is a thin sheet.
    pub refracts: Mask<L>,
    /// The specular surface, whose normal is on the eye's side.
    pub surface: Ggx<L>,
    /// The coat's strength and its surface, unless no material has one.
    pub coat: Option<(Float<L>, Ggx<L>)>,
}

/// A material as the eye sees it.
#[derive(Clone, Copy)]
pub struct Bsdf<L: Lanes> {
    /// The material.
    pub layers: Layers<L>,
    /// The unit vector toward the eye.
    pub toward_eye: Vec3<L>,
    /// The share of light that passes the coat.
    pub under_coat: Float<L>,
    /// The share that the matte body scatters.
    pub diffuse: Vec3<L>,
    /// The chances of sampling the coat, and of sampling the matte body if not that.
    coat_chance: Float<L>,
    diffuse_chance: Float<L>,
}

/// What is scattered between the eye and one direction, leaving out perfect mirrors.
#[derive(Clone, Copy, State)]
pub struct Response<L: Lanes> {
    /// The scattering function times the cosine.
    pub value: Vec3<L>,
    /// The density with which that direction is sampled.
    pub density: Float<L>,
}

/// A sampled direction.
#[derive(Clone, Copy, State)]
pub struct Scatter<L: Lanes> {
    /// The unit vector.
    pub direction: Vec3<L>,
    /// The response over the density; zero if the sample failed.
    pub weight: Vec3<L>,
    /// That density, unless it is sharp.
    pub density: Float<L>,
    /// Whether it comes from a perfectly smooth surface.
    pub is_sharp: Mask<L>,
    /// Whether it passes through the surface.
    pub passes: Mask<L>,
}

/// What one facet of the specular surface does.
#[derive(Clone, Copy, State)]
pub struct Split<L: Lanes> {
    /// The share that it reflects.
    pub reflected: Vec3<L>,
    /// The share that passes it and the clear body.
    pub passed: Vec3<L>,
    /// The share that its dielectric part reflects, in the brightest channel.
    dielectric: Float<L>,
    /// The cosine of the refracted direction.
    cosine: Float<L>,
}

#[lanes]
impl<L: Lanes> Split<L> {
    /// The chance of sampling the reflection.
    fn reflection_chance(&self) -> Float<L> {
        let (reflected, passed) = (self.reflected.greatest(), self.passed.greatest());
        passed.gt(0.0).select(reflected.over(reflected + passed).min(1.0 - pow2(-12)).tidy(), 1.0)
    }
}

#[lanes]
impl<L: Lanes> Layers<L> {
    /// Whether the specular surface does anything.
    fn is_specular(&self) -> Mask<L> {
        (self.specular + self.metallic + self.transmission).gt(0.0)
    }

    /// What a facet does that the eye meets at a cosine.
    pub fn split(&self, l: L, cosine: Float<L>) -> Split<L> {
        l.outlined(|_| {
            let refraction = Refraction::new(cosine, self.eta);
            // glTF tints the reflectance at normal incidence, and leaves that at grazing incidence white.
            let amplitude = (self.eta - 1.0).over(self.eta + 1.0);
            let least = amplitude * amplitude;
            let rise = (refraction.reflected - least).over(1.0 - least).clamp(0.0, 1.0);
            let tinted = (self.specular_color * least).min(Vec3::splat(1.0)).lerp(Vec3::splat(1.0), rise);
            let dielectric = refraction.cosine.gt(0.0).select(tinted * self.specular, Vec3::splat(1.0));
            let clear = (1.0 - self.metallic) * self.transmission * (1.0 - dielectric.greatest()).max(0.0);
            Split {
                reflected: dielectric.lerp(fresnel(self.base_color, cosine), self.metallic).tidy(),
                passed: (self.base_color * clear).tidy(),
                dielectric: dielectric.greatest(),
                cosine: refraction.cosine,
            }
        })
    }

    /// The factor on radiance that passes, which is denser in a denser medium.
    fn compression(&self) -> Float<L> {
        self.refracts.select((self.eta * self.eta).recip(), 1.0)
    }
}

/// The share of light that a coat's facet reflects.
#[lanes]
pub fn coat_reflectance<L: Lanes>(strength: Float<L>, cosine: Float<L>) -> Float<L> {
    strength * Refraction::new(cosine, COAT_IOR.into()).reflected
}

/// The cosine of a random facet that the eye sees, and the share of its reflection that leaves the surface.
#[lanes]
fn try_facet<L: Lanes>(l: L, surface: &Ggx<L>, toward_eye: Vec3<L>, random: [Float<L>; 2]) -> [Float<L>; 2] {
    let facet = surface.sample(l, toward_eye, random);
    let mirrored = (-toward_eye).reflect(facet);
    let escapes = mirrored.dot(surface.frame.normal).tidy().gt(0.0).select(surface.unmasked(mirrored), 0.0);
    [toward_eye.dot(facet), surface.is_polished().select(Float::from(1.0), escapes)]
}

#[lanes]
impl<L: Lanes> Bsdf<L> {
    /// The material seen from a unit direction above its normals. `random` must serve nothing else.
    pub fn new(l: L, layers: Layers<L>, toward_eye: Vec3<L>, random: [Float<L>; 2]) -> Self {
        let (mut under_coat, mut coat_chance) = (Float::from(1.0), Float::from(0.0));
        if let Some((strength, coat)) = &layers.coat {
            (under_coat, coat_chance) = l.when(strength.gt(0.0), (under_coat, coat_chance), |l| {
                let [cosine, escapes] = try_facet(l, coat, toward_eye, random);
                let typical = coat_reflectance(*strength, toward_eye.dot(coat.frame.normal));
                (1.0 - coat_reflectance(*strength, cosine) * escapes, typical.sqrt().clamp(0.05, 0.9))
            });
        }
        let body = (layers.base_color * ((1.0 - layers.metallic) * (1.0 - layers.transmission))).tidy();
        let (diffuse, diffuse_chance) = l.when(layers.is_specular(), (body, 1.0.into()), |l| {
            l.when(body.greatest().gt(0.0), (body, 0.0.into()), |l| {
                let [cosine, escapes] = try_facet(l, &layers.surface, toward_eye, random);
                let split = layers.split(l, cosine);
                let diffuse = body * (1.0 - split.dielectric * escapes).max(0.0);
                let specular = (split.reflected * escapes + split.passed).greatest().max(pow2(-6));
                (diffuse, diffuse.greatest().over(diffuse.greatest() + specular).clamp(pow2(-6), 0.95))
            })
        });
        Self { layers, toward_eye, under_coat, diffuse: diffuse * under_coat, coat_chance, diffuse_chance }
    }

    /// The same body under other surfaces, to [`eval`](Self::eval).
    pub fn with_layers(&self, layers: Layers<L>) -> Self {
        Self { layers, ..*self }
    }

    /// The chance of sampling the specular surface.
    fn specular_chance(&self) -> Float<L> {
        (1.0 - self.coat_chance) * (1.0 - self.diffuse_chance)
    }

    /// Whether anything but perfect mirrors scatters.
    pub fn is_rough(&self) -> Mask<L> {
        let rough = self.diffuse_chance.gt(0.0) | !self.layers.surface.is_polished();
        match &self.layers.coat {
            Some((strength, coat)) => rough | (strength.gt(0.0) & !coat.is_polished()),
            None => rough,
        }
    }

    /// The share of light that goes straight through.
    pub fn passage(&self, l: L) -> Vec3<L> {
        let (layers, cosine) = (&self.layers, self.toward_eye.dot(self.layers.surface.frame.normal));
        let is_window = layers.transmission.gt(0.0) & layers.surface.is_polished() & !layers.refracts;
        l.when(is_window, Vec3::splat(0.0), |l| layers.split(l, cosine).passed * self.under_coat)
    }

    /// Its response to light from a unit direction.
    pub fn eval(&self, l: L, direction: Vec3<L>) -> Response<L> {
        l.outlined(|l| {
            let cosine = direction.dot(self.layers.surface.frame.normal).tidy();
            let matte = cosine.max(0.0) * FRAC_1_PI;
            let mut sum = Response {
                value: self.diffuse * matte,
                density: (1.0 - self.coat_chance) * self.diffuse_chance * matte,
            };
            let add = |a: Response<L>, b: Response<L>| Response {
                value: a.value + b.value,
                density: a.density + b.density,
            };
            let is_glossy = self.layers.is_specular() & !self.layers.surface.is_polished();
            sum = l.when(is_glossy, sum, |l| add(sum, self.eval_surface(l, direction, cosine.lt(0.0))));
            if let Some((strength, coat)) = &self.layers.coat {
                let above = direction.dot(coat.frame.normal).min(cosine).tidy().gt(0.0);
                sum = l.when(strength.gt(0.0) & !coat.is_polished() & above, sum, |_| {
                    let facet = (self.toward_eye + direction).normalize();
                    let density = coat.density(self.toward_eye, facet) * 0.25;
                    let share = coat_reflectance(*strength, self.toward_eye.dot(facet));
                    let value = Vec3::splat(share * coat.unmasked(direction) * density);
                    add(sum, Response { value, density: density * self.coat_chance })
                });
            }
            Response { value: sum.value.tidy(), density: sum.density.tidy() }
        })
    }

    /// The specular surface's part of that (Walter and others 2007). A sheet passes its reflection's mirror image.
    fn eval_surface(&self, l: L, direction: Vec3<L>, passes: Mask<L>) -> Response<L> {
        let Layers { surface, eta, refracts, .. } = self.layers;
        let normal = surface.frame.normal;
        let partner = passes.select(refracts.select(direction * eta, direction.reflect(normal)), direction);
        let (half, inverse_length) = (self.toward_eye + partner).tidy().direction_and_inverse_length();
        let facet = half * half.dot(normal).tidy_sign();
        let (toward, away) = (self.toward_eye.dot(facet).tidy(), -direction.dot(facet));
        let bend = eta * inverse_length.min(pow2(12));
        let jacobian = (passes & refracts).select(toward * away.max(0.0) * bend * bend, 0.25);
        let density = toward.gt(0.0).select(surface.density(self.toward_eye, facet) * jacobian, 0.0);
        let split = self.layers.split(l, toward);
        let chance = split.reflection_chance();
        let (share, chance) = passes
            .select((split.passed * self.layers.compression(), 1.0 - chance), (split.reflected, chance));
        let density = density.min(pow2(40));
        Response {
            value: share * (self.under_coat * surface.unmasked(direction) * density),
            density: self.specular_chance() * chance * density,
        }
    }

    /// A direction. The first number picks the layer, and what is left of it goes to the direction, so that the two
    /// are stratified together. `side` picks between reflecting and passing.
    pub fn sample(&self, l: L, [layer, second]: [Float<L>; 2], side: Float<L>) -> Scatter<L> {
        let (on_coat, layer) =
            if self.layers.coat.is_some() { choose(layer, self.coat_chance) } else { (false.into(), layer) };
        let (on_body, first) = choose(layer, self.diffuse_chance);
        let random = [first, second];
        let blank = Scatter { weight: Vec3::splat(1.0), ..State::zero() };
        let mut scatter = l.when(!on_coat & on_body, blank, |_| Scatter {
            direction: self.layers.surface.frame.sample_cosine(random),
            ..blank
        });
        scatter = l.when(!on_coat & !on_body, scatter, |l| self.sample_surface(l, side, random));
        if let Some((strength, coat)) = &self.layers.coat {
            scatter = l.when(on_coat, scatter, |l| {
                let facet = coat.sample(l, self.toward_eye, [layer, second]);
                let direction = (-self.toward_eye).reflect(facet);
                let above = direction.dot(facet).min(direction.dot(coat.frame.normal)).tidy().gt(0.0);
                let share = coat_reflectance(*strength, self.toward_eye.dot(facet)).over(self.coat_chance);
                let weight = Vec3::splat(above.select(share, 0.0));
                Scatter { direction, weight, is_sharp: coat.is_polished(), ..blank }
            });
        }

        // Any rough layer could have given this direction, so all of them weigh it.
        let height = scatter.direction.dot(self.layers.surface.frame.normal).tidy();
        let found = scatter.passes.select(height.lt(0.0), height.gt(0.0)) & scatter.weight.greatest().gt(0.0);
        let response =
            l.when(!scatter.is_sharp & found, Response::zero(), |l| self.eval(l, scatter.direction));
        let weight = response.value * response.density.max(pow2(-40)).recip();
        Scatter {
            weight: scatter.is_sharp.select(scatter.weight, weight),
            density: response.density,
            ..scatter
        }
    }

    /// A direction from the specular surface, with the weight that it has if that is polished.
    fn sample_surface(&self, l: L, side: Float<L>, random: [Float<L>; 2]) -> Scatter<L> {
        let surface = &self.layers.surface;
        let facet = surface.sample(l, self.toward_eye, random);
        let split = self.layers.split(l, self.toward_eye.dot(facet));
        let chance = split.reflection_chance();
        // A mirror has no use for the stratified numbers otherwise.
        let side = surface.is_polished().select(random[0], side);
        let (passes, mirrored) = (side.ge(chance), (-self.toward_eye).reflect(facet));
        let through =
            self.layers.refracts.select(self.refract(facet, &split), mirrored.reflect(surface.frame.normal));
        let (direction, (share, chance)) = passes.select(
            (through, (split.passed * self.layers.compression(), 1.0 - chance)),
            (mirrored, (split.reflected, chance)),
        );
        Scatter {
            direction,
            weight: (share * self.under_coat.over(self.specular_chance() * chance)).tidy(),
            density: 0.0.into(),
            is_sharp: surface.is_polished(),
            passes,
        }
    }

    /// The direction in which light passes a facet of a solid, by Snell's law.
    pub fn refract(&self, facet: Vec3<L>, split: &Split<L>) -> Vec3<L> {
        let along_facet = facet * self.toward_eye.dot(facet) - self.toward_eye;
        along_facet * self.layers.eta.recip() - facet * split.cosine
    }
}
