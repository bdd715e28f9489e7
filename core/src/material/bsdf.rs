//! The layered BSDF of a glTF material: a clearcoat, over a specular surface, over a diffuse or transmissive base.
//!
//! Each layer transmits just what it does not reflect, so none gains energy. A rough layer's directional albedo is
//! estimated from one random microfacet, which is unbiased and needs no table.
//!
//! None loses energy either. What metal and glass microfacets scatter more than once leaves in cosine lobes (Kulla and
//! Conty 2017), and a metal tints it twice (Turquin 2019).

use super::fresnel::{Refraction, schlick};
use super::microfacet::Ggx;
use crate::lanes::{Float, Lanes, Mask, State, Vec3, lanes};
use crate::math::pow2;
use crate::sampling::choose;
use core::f32::consts::FRAC_1_PI;

/// The index of refraction of a coat.
const COAT_IOR: f32 = 1.5;

/// Glass that is smoother than this is clear: shadow rays can pass straight through it.
pub(super) const CLEAR_ROUGHNESS: f32 = 0.125;

/// A material at one point, with its textures applied.
#[derive(Clone, Copy, State)]
#[expect(missing_docs, reason = "the other fields are glTF's factors")]
pub struct BsdfParameters<L: Lanes> {
    pub base_color: Vec3<L>,
    pub metallic: Float<L>,
    pub transmission: Float<L>,
    pub specular: Float<L>,
    pub specular_color: Vec3<L>,
    /// The index of refraction beyond the surface, over that on the eye's side.
    pub eta: Float<L>,
    /// Whether transmitted light refracts, as into a solid. Otherwise the surface is thin-walled.
    pub refracts: Mask<L>,
    /// The specular surface, whose normal is on the eye's side.
    pub surface: Ggx<L>,
    pub coat: Coat<L>,
}

/// A clearcoat.
#[derive(Clone, Copy, State)]
pub struct Coat<L: Lanes> {
    /// Whether its strength is above zero. This is a constant where no material has a coat, so kernels omit it.
    pub exists: Mask<L>,
    /// glTF's clearcoat factor.
    pub strength: Float<L>,
    /// Its microfacets.
    pub surface: Ggx<L>,
}

/// A material, and the direction toward the eye.
#[derive(Clone, Copy, State)]
#[record(quads = 12)]
pub struct Bsdf<L: Lanes> {
    /// The material.
    pub parameters: BsdfParameters<L>,
    /// The unit vector toward the eye.
    pub toward_eye: Vec3<L>,
    /// The transmittance of the clearcoat.
    pub coat_transmittance: Float<L>,
    /// Its cosine lobes, after the layers above them.
    pub diffuse: Diffuse<L>,
    /// The probability of sampling the coat.
    coat_probability: Float<L>,
}

/// The cosine lobes: those of a diffuse base, and of multiple scattering.
#[derive(Clone, Copy, State)]
pub struct Diffuse<L: Lanes> {
    /// The albedo on the eye's side.
    pub reflected: Vec3<L>,
    /// That on the far side, times the factor on refracted radiance.
    pub transmitted: Vec3<L>,
    /// The probability of sampling either, given not the coat; and then that of the transmitted one.
    probability: Float<L>,
    transmission_probability: Float<L>,
}

/// The BSDF for one direction, leaving out delta lobes.
#[derive(Clone, Copy, State)]
pub struct BsdfValue<L: Lanes> {
    /// The BSDF times the cosine.
    pub value: Vec3<L>,
    /// The pdf with which that direction is sampled.
    pub pdf: Float<L>,
}

/// A sampled direction.
#[derive(Clone, Copy, State)]
pub struct BsdfSample<L: Lanes> {
    /// The unit vector.
    pub direction: Vec3<L>,
    /// The BSDF times the cosine, over the pdf; zero if the sample failed.
    pub weight: Vec3<L>,
    /// The pdf, or zero for a delta lobe.
    pub pdf: Float<L>,
    /// Whether it comes from a delta lobe: a perfectly smooth surface.
    pub is_delta: Mask<L>,
    /// Whether it passes through the surface.
    pub is_transmitted: Mask<L>,
}

/// The Fresnel terms of one microfacet of the specular surface.
#[derive(Clone, Copy, State)]
pub struct FresnelSplit<L: Lanes> {
    /// The reflectance.
    pub reflected: Vec3<L>,
    /// The transmittance through the microfacet and the transmissive base.
    pub transmitted: Vec3<L>,
    /// The reflectance of the dielectric part, in the brightest channel.
    dielectric: Float<L>,
    /// The cosine of the refracted direction.
    cosine: Float<L>,
}

#[lanes]
impl<L: Lanes> FresnelSplit<L> {
    /// The probability of sampling the reflection.
    fn reflection_probability(&self) -> Float<L> {
        let (reflected, transmitted) = (self.reflected.greatest(), self.transmitted.greatest());
        transmitted
            .gt(0.0)
            .select(reflected.over(reflected + transmitted).min(1.0 - pow2(-12)).flush_to_zero(), 1.0)
    }
}

#[lanes]
impl<L: Lanes> BsdfParameters<L> {
    /// Whether the specular layer reflects or transmits any light.
    fn is_specular(&self) -> Mask<L> {
        (self.specular + self.metallic + self.transmission).gt(0.0)
    }

    /// Whether anything lies over its diffuse base. Only then does [`Bsdf::new`] use its random numbers.
    pub fn is_layered(&self) -> Mask<L> {
        self.is_specular() | self.coat.exists
    }

    /// The Fresnel terms of a microfacet, given the cosine between its normal and the eye.
    pub fn split(&self, l: L, cosine: Float<L>) -> FresnelSplit<L> {
        l.outlined(|_| {
            let refraction = Refraction::new(cosine, self.eta);
            // glTF tints the reflectance at normal incidence, and leaves that at grazing incidence white.
            let amplitude = (self.eta - 1.0).over(self.eta + 1.0);
            let least = amplitude * amplitude;
            let rise = (refraction.reflected - least).over(1.0 - least).clamp(0.0, 1.0);
            let tinted = (self.specular_color * least).min(Vec3::splat(1.0)).lerp(Vec3::splat(1.0), rise);
            let dielectric = refraction.cosine.gt(0.0).select(tinted * self.specular, Vec3::splat(1.0));
            let clear = (1.0 - self.metallic) * self.transmission * (1.0 - dielectric.greatest()).max(0.0);
            FresnelSplit {
                reflected: dielectric.lerp(schlick(self.base_color, cosine), self.metallic).flush_to_zero(),
                transmitted: (self.base_color * clear).flush_to_zero(),
                dielectric: dielectric.greatest(),
                cosine: refraction.cosine,
            }
        })
    }

    /// Whether it is the surface of a solid that is [clear](CLEAR_ROUGHNESS).
    pub(crate) fn is_clear_solid(&self) -> Mask<L> {
        self.refracts & self.surface.roughness().lt(CLEAR_ROUGHNESS)
    }

    /// The direction refracted at a microfacet, by Snell's law.
    pub fn refract(&self, toward_eye: Vec3<L>, microfacet: Vec3<L>, split: &FresnelSplit<L>) -> Vec3<L> {
        let along_facet = microfacet * toward_eye.dot(microfacet) - toward_eye;
        along_facet * self.eta.recip() - microfacet * split.cosine
    }

    /// The direction transmitted at a microfacet. A thin wall mirrors the reflection through itself.
    fn transmit(&self, toward_eye: Vec3<L>, microfacet: Vec3<L>, split: &FresnelSplit<L>) -> Vec3<L> {
        let thin = (-toward_eye).reflect(microfacet).reflect(self.surface.frame.normal);
        self.refracts.select(self.refract(toward_eye, microfacet, split), thin)
    }

    /// The cosine lobes under the specular surface, over a base of some albedo.
    fn diffuse(&self, l: L, base: Vec3<L>, toward_eye: Vec3<L>, random: Option<[Float<L>; 2]>) -> Diffuse<L> {
        let (surface, normal) = (&self.surface, self.surface.frame.normal);
        let microfacet = surface.sample(l, toward_eye, random.unwrap_or(State::zero()));
        let split = self.split(l, toward_eye.dot(microfacet));
        let escaping = surface.escaping((-toward_eye).reflect(microfacet), normal);
        let base = base * (1.0 - split.dielectric * escaping).max(0.0);

        let scatters_again = !surface.is_smooth() & (self.metallic + self.transmission).gt(0.0);
        let once = ([base, Vec3::splat(0.0)], escaping);
        let ([reflected, transmitted], albedo) = l.when(scatters_again, once, |l| {
            let this = *self;
            l.outlined(move |_| {
                // The fit has no noise, but knows neither anisotropy nor refraction.
                let (fitted, is_random) = (surface.multiple_scattering(toward_eye), random.is_some());
                let on_metal = (!surface.is_isotropic() & is_random).select(1.0 - escaping, fitted);
                let metal = this.base_color * this.base_color * (this.metallic * on_metal);
                let through = surface.escaping(this.transmit(toward_eye, microfacet, &split), -normal);
                let glass = (1.0 - this.metallic) * this.transmission * split.dielectric;
                let glass = [
                    Vec3::splat(glass * (1.0 - escaping).max(0.0)),
                    split.transmitted * (1.0 - through).max(0.0),
                ];
                let [back, on] = Mask::from(is_random).select(glass, [Vec3::splat(0.0); 2]);
                ([(base + metal + back).flush_to_zero(), on.flush_to_zero()], 1.0 - fitted)
            })
        });
        let (total, specular) =
            ((reflected + transmitted).greatest(), split.reflected * albedo + split.transmitted);
        let probability = total.over(total + specular.greatest().max(pow2(-6))).clamp(pow2(-6), 0.95);
        let (transmission_probability, transmitted) =
            l.when(transmitted.greatest().gt(0.0), State::zero(), |_| {
                let share = transmitted.greatest().over(reflected.greatest() + transmitted.greatest());
                (share.clamp(pow2(-6), 1.0 - pow2(-6)), transmitted * self.radiance_scale())
            });
        Diffuse { reflected, transmitted, probability, transmission_probability }
    }

    /// The factor 1 / η² on radiance that is refracted.
    fn radiance_scale(&self) -> Float<L> {
        self.refracts.select((self.eta * self.eta).recip(), 1.0)
    }
}

#[lanes]
impl<L: Lanes> Coat<L> {
    /// The Fresnel reflectance of a microfacet at a cosine, times the coat's strength.
    pub fn reflectance(&self, cosine: Float<L>) -> Float<L> {
        self.strength * Refraction::new(cosine, COAT_IOR.into()).reflected
    }

    fn is_rough(&self) -> Mask<L> {
        self.exists & !self.surface.is_smooth()
    }
}

#[lanes]
impl<L: Lanes> Bsdf<L> {
    /// The BSDF for a unit direction above the shading normals. `random` must not be used for anything else. Without it,
    /// one typical microfacet stands for all.
    pub fn new(
        l: L,
        parameters: &BsdfParameters<L>,
        toward_eye: Vec3<L>,
        random: Option<[Float<L>; 2]>,
    ) -> Self {
        let coat = &parameters.coat;
        let (coat_transmittance, coat_probability) = l.when(coat.exists, (1.0.into(), 0.0.into()), |l| {
            let (microfacet, normal) = (
                coat.surface.sample(l, toward_eye, random.unwrap_or(State::zero())),
                coat.surface.frame.normal,
            );
            let escaping = coat.surface.escaping((-toward_eye).reflect(microfacet), normal);
            let typical = coat.reflectance(toward_eye.dot(normal));
            (1.0 - coat.reflectance(toward_eye.dot(microfacet)) * escaping, typical.sqrt().clamp(0.05, 0.9))
        });
        let base = (parameters.base_color * ((1.0 - parameters.metallic) * (1.0 - parameters.transmission)))
            .flush_to_zero();
        let bare = Diffuse { reflected: base, probability: 1.0.into(), ..State::zero() };
        let mut diffuse = l.when(parameters.is_specular(), bare, |l| {
            l.when(base.greatest().gt(0.0) | !parameters.surface.is_smooth(), Diffuse::zero(), |l| {
                parameters.diffuse(l, base, toward_eye, random)
            })
        });
        diffuse.reflected = diffuse.reflected * coat_transmittance;
        diffuse.transmitted = diffuse.transmitted * coat_transmittance;
        Self { parameters: *parameters, toward_eye, coat_transmittance, diffuse, coat_probability }
    }

    /// This BSDF with its lobes widened, to [`eval`](Self::eval) a light of an angular radius.
    pub fn widened(&self, angular_radius: Float<L>) -> Self {
        let BsdfParameters { surface, coat, .. } = self.parameters;
        let coat = Coat { surface: coat.surface.widened(angular_radius), ..coat };
        let parameters = BsdfParameters { surface: surface.widened(angular_radius), coat, ..self.parameters };
        Self { parameters, ..*self }
    }

    /// The probability of sampling the specular surface.
    fn specular_probability(&self) -> Float<L> {
        (1.0 - self.coat_probability) * (1.0 - self.diffuse.probability)
    }

    /// Whether it has any lobe that is not a delta lobe.
    pub fn is_rough(&self) -> Mask<L> {
        self.diffuse.probability.gt(0.0)
            | !self.parameters.surface.is_smooth()
            | self.parameters.coat.is_rough()
    }

    /// The transmittance without a change of direction: that of a window, or of a clear solid if that `passes_solids`.
    pub fn straight_transmittance(&self, l: L, passes_solids: Mask<L>) -> Vec3<L> {
        let (parameters, cosine) =
            (&self.parameters, self.toward_eye.dot(self.parameters.surface.frame.normal));
        let is_window =
            parameters.transmission.gt(0.0) & parameters.surface.is_smooth() & !parameters.refracts;
        l.when(is_window | (passes_solids & parameters.is_clear_solid()), Vec3::splat(0.0), |l| {
            // The ray has not bent on its way in, so it leaves as it would from a slab: with the terms of its entry.
            let eta = parameters.eta.lt(1.0).select(parameters.eta.recip(), parameters.eta);
            BsdfParameters { eta, ..*parameters }.split(l, cosine).transmitted * self.coat_transmittance
        })
    }

    /// Its value and pdf for light from a unit direction.
    pub fn eval(&self, l: L, direction: Vec3<L>) -> BsdfValue<L> {
        l.outlined(|l| {
            let cosine = direction.dot(self.parameters.surface.frame.normal).flush_to_zero();
            let (diffuse, lambert) = (&self.diffuse, cosine.abs() * FRAC_1_PI);
            let (albedo, side) = cosine.lt(0.0).select(
                (diffuse.transmitted, diffuse.transmission_probability),
                (diffuse.reflected, 1.0 - diffuse.transmission_probability),
            );
            let pdf = (1.0 - self.coat_probability) * diffuse.probability * side * lambert;
            let mut sum = BsdfValue { value: albedo * lambert, pdf };
            let add =
                |a: BsdfValue<L>, b: BsdfValue<L>| BsdfValue { value: a.value + b.value, pdf: a.pdf + b.pdf };
            let is_glossy = self.parameters.is_specular() & !self.parameters.surface.is_smooth();
            sum = l.when(is_glossy, sum, |l| add(sum, self.eval_surface(l, direction, cosine.lt(0.0))));
            let coat = &self.parameters.coat;
            let above = direction.dot(coat.surface.frame.normal).min(cosine).flush_to_zero().gt(0.0);
            sum = l.when(coat.is_rough() & above, sum, |_| {
                let microfacet = (self.toward_eye + direction).normalize();
                let pdf = coat.surface.pdf(self.toward_eye, microfacet) * 0.25;
                let share = coat.reflectance(self.toward_eye.dot(microfacet));
                let value = Vec3::splat(share * coat.surface.smith_g1(direction) * pdf);
                add(sum, BsdfValue { value, pdf: pdf * self.coat_probability })
            });
            BsdfValue { value: sum.value.flush_to_zero(), pdf: sum.pdf.flush_to_zero() }
        })
    }

    /// The specular surface's term of [`eval`](Self::eval) (Walter and others 2007). Thin-walled transmission is the
    /// reflection lobe, mirrored through the surface.
    fn eval_surface(&self, l: L, direction: Vec3<L>, is_transmitted: Mask<L>) -> BsdfValue<L> {
        let BsdfParameters { surface, eta, refracts, .. } = self.parameters;
        let normal = surface.frame.normal;
        let partner =
            is_transmitted.select(refracts.select(direction * eta, direction.reflect(normal)), direction);
        let (half, inverse_length) =
            (self.toward_eye + partner).flush_to_zero().direction_and_inverse_length();
        let microfacet = half * half.dot(normal).robust_sign();
        let (toward, away) = (self.toward_eye.dot(microfacet).flush_to_zero(), -direction.dot(microfacet));
        let bend = eta * inverse_length.min(pow2(12));
        let jacobian = (is_transmitted & refracts).select(toward * away.max(0.0) * bend * bend, 0.25);
        let pdf = toward.gt(0.0).select(surface.pdf(self.toward_eye, microfacet) * jacobian, 0.0);
        let split = self.parameters.split(l, toward);
        let probability = split.reflection_probability();
        let (share, probability) = is_transmitted.select(
            (split.transmitted * self.parameters.radiance_scale(), 1.0 - probability),
            (split.reflected, probability),
        );
        let pdf = pdf.min(pow2(40));
        BsdfValue {
            value: share * (self.coat_transmittance * surface.smith_g1(direction) * pdf),
            pdf: self.specular_probability() * probability * pdf,
        }
    }

    /// Samples a direction. The first number picks the layer, and is then remapped to pick the direction, so that the
    /// two are stratified together. `side` picks between reflection and transmission.
    pub fn sample(&self, l: L, [layer, second]: [Float<L>; 2], side: Float<L>) -> BsdfSample<L> {
        let coat = &self.parameters.coat;
        let (on_coat, layer) =
            l.when(coat.exists, (false.into(), layer), |_| choose(layer, self.coat_probability));
        let (on_base, first) = choose(layer, self.diffuse.probability);
        let random = [first, second];
        let blank = BsdfSample { weight: Vec3::splat(1.0), ..State::zero() };
        let mut sample = l.when(!on_coat & on_base, blank, |_| {
            let is_transmitted = side.lt(self.diffuse.transmission_probability);
            let direction = self.parameters.surface.frame.sample_cosine(random);
            BsdfSample { direction: is_transmitted.select(-direction, direction), is_transmitted, ..blank }
        });
        sample = l.when(!on_coat & !on_base, sample, |l| self.sample_surface(l, side, random));
        sample = l.when(on_coat, sample, |l| {
            let microfacet = coat.surface.sample(l, self.toward_eye, [layer, second]);
            let direction = (-self.toward_eye).reflect(microfacet);
            let above = direction
                .dot(microfacet)
                .min(direction.dot(coat.surface.frame.normal))
                .flush_to_zero()
                .gt(0.0);
            let share = coat.reflectance(self.toward_eye.dot(microfacet)).over(self.coat_probability);
            let weight = Vec3::splat(above.select(share, 0.0));
            BsdfSample { direction, weight, is_delta: coat.surface.is_smooth(), ..blank }
        });

        // Any rough lobe could have sampled this direction, so the weight uses the value and pdf of them all.
        let height = sample.direction.dot(self.parameters.surface.frame.normal).flush_to_zero();
        let found =
            sample.is_transmitted.select(height.lt(0.0), height.gt(0.0)) & sample.weight.greatest().gt(0.0);
        let evaluated =
            l.when(!sample.is_delta & found, BsdfValue::zero(), |l| self.eval(l, sample.direction));
        let weight = evaluated.value * evaluated.pdf.max(pow2(-40)).recip();
        BsdfSample { weight: sample.is_delta.select(sample.weight, weight), pdf: evaluated.pdf, ..sample }
    }

    /// Samples the specular surface. The weight is valid only if that surface is smooth.
    fn sample_surface(&self, l: L, side: Float<L>, random: [Float<L>; 2]) -> BsdfSample<L> {
        let surface = &self.parameters.surface;
        let microfacet = surface.sample(l, self.toward_eye, random);
        let split = self.parameters.split(l, self.toward_eye.dot(microfacet));
        let probability = split.reflection_probability();
        // A smooth surface samples no microfacet, so a stratified number is free to pick the side.
        let side = surface.is_smooth().select(random[0], side);
        let (is_transmitted, mirrored) = (side.ge(probability), (-self.toward_eye).reflect(microfacet));
        let through = self.parameters.transmit(self.toward_eye, microfacet, &split);
        let (direction, (share, probability)) = is_transmitted.select(
            (through, (split.transmitted * self.parameters.radiance_scale(), 1.0 - probability)),
            (mirrored, (split.reflected, probability)),
        );
        BsdfSample {
            direction,
            weight: (share * self.coat_transmittance.over(self.specular_probability() * probability))
                .flush_to_zero(),
            pdf: 0.0.into(),
            is_delta: surface.is_smooth(),
            is_transmitted,
        }
    }
}
