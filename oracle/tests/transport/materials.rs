//! Materials against a model in `f64`, written from the papers' formulas.

use crate::tracing::*;
use bitray_core::lanes::{Float, Host, Mask, State, Vec3};
use bitray_core::material::fresnel::Refraction;
use bitray_core::material::{Bsdf, BsdfParameters, Coat, Ggx};
use bitray_core::sampling::Frame;

pub const NORMAL: Vector = Vector([0.0, 0.0, 1.0]);

pub fn lane(vector: Vector) -> Vec3<Host> {
    vector.narrow().into()
}

pub fn plain(lane: Vec3<Host>) -> Vector {
    vector(<[f32; 3]>::from(lane))
}

/// A rough surface in the XY plane.
#[derive(Clone, Copy)]
pub struct Facets {
    pub roughness: f64,
    pub anisotropy: f64,
}

impl Facets {
    pub fn ggx(self) -> Ggx<Host> {
        Ggx::new(Frame::around(lane(NORMAL)), Float(self.roughness as f32), Float(self.anisotropy as f32))
    }

    fn alphas(self) -> [f64; 2] {
        let alpha = self.roughness.powi(2);
        [alpha + (1.0 - alpha) * self.anisotropy.powi(2), alpha]
    }

    fn distribution(self, Vector([x, y, z]): Vector) -> f64 {
        let [a, b] = self.alphas();
        1.0 / (PI * a * b * ((x / a).powi(2) + (y / b).powi(2) + z * z).powi(2))
    }

    fn smith(self, Vector([x, y, z]): Vector) -> f64 {
        let [a, b] = self.alphas();
        2.0 / (1.0 + (1.0 + ((a * x).powi(2) + (b * y).powi(2)) / (z * z)).sqrt())
    }

    /// The pdf of the facets that an eye sees (Heitz 2014).
    pub fn visible(self, eye: Vector, facet: Vector) -> f64 {
        let pdf = self.smith(eye) * eye.dot(facet).max(0.0) * self.distribution(facet) / eye.0[2];
        if facet.0[2] > 0.0 { pdf } else { 0.0 }
    }

    /// What they reflect, times the cosine, where each reflects by its own cosine with the eye.
    fn reflection(self, eye: Vector, light: Vector, reflectance: impl Fn(f64) -> Vector) -> Vector {
        let facet = (eye + light).unit();
        let shadowed = self.distribution(facet) * self.smith(eye) * self.smith(light);
        reflectance(eye.dot(facet)) * (shadowed / (4.0 * eye.0[2]))
    }

    /// The share that they reflect in all, as a dielectric.
    fn albedo(self, eye: Vector, eta: f64) -> f64 {
        let steps = (0..200).map(|k| (f64::from(k) + 0.5) / 200.0);
        let places = steps.clone().flat_map(|v| steps.clone().map(move |u| (v * PI / 2.0, u * TAU)));
        let reflected = |light| self.reflection(eye, light, |cosine| grey(fresnel(cosine, eta))).0[0];
        places.map(|(angle, turn)| reflected(polar(angle, turn)) * angle.sin()).sum::<f64>() * PI * PI / 4e4
    }
}

/// A material on such a surface.
#[derive(Clone, Copy)]
pub struct Model {
    color: Vector,
    metallic: f64,
    transmission: f64,
    eta: f64,
    is_solid: bool,
    facets: Facets,
    coat: Option<Facets>,
}

/// One of each kind.
pub fn models() -> [(&'static str, Model); 7] {
    let facets = Facets { roughness: 0.5, anisotropy: 0.0 };
    let color = Vector([0.9, 0.5, 0.2]);
    let plastic =
        Model { color, metallic: 0.0, transmission: 0.0, eta: 1.5, is_solid: false, facets, coat: None };
    let glass = Model { transmission: 1.0, facets: Facets { roughness: 0.7, ..facets }, ..plastic };
    [
        ("plastic", plastic),
        ("brushed metal", Model { metallic: 1.0, facets: Facets { anisotropy: 0.7, ..facets }, ..plastic }),
        ("coated", Model { metallic: 0.5, coat: Some(Facets { roughness: 0.4, ..facets }), ..plastic }),
        ("glass from outside", Model { is_solid: true, ..glass }),
        ("glass from inside", Model { is_solid: true, eta: 1.0 / 1.5, ..glass }),
        ("sheet", glass),
        ("cloudy sheet", Model { transmission: 0.5, ..glass }),
    ]
}

impl Model {
    pub fn bsdf(self, eye: Vector, random: [f32; 2]) -> Bsdf<Host> {
        let parameters = BsdfParameters {
            base_color: lane(self.color),
            metallic: Float(self.metallic as f32),
            transmission: Float(self.transmission as f32),
            specular: Float(1.0),
            specular_color: lane(grey(1.0)),
            eta: Float(self.eta as f32),
            refracts: Mask(self.is_solid),
            surface: self.facets.ggx(),
            coat: self.coat.map_or(Coat::zero(), |coat| Coat {
                exists: Mask(true),
                strength: Float(1.0),
                surface: coat.ggx(),
            }),
        };
        Bsdf::new(Host::default(), &parameters, lane(eye), Some(random.map(Float)))
    }

    /// The scattering function times the cosine, given the shares that pass the coat, and that leave in cosine lobes.
    fn value(
        self,
        eye: Vector,
        light: Vector,
        coat_transmittance: f64,
        [diffuse, hazy]: [Vector; 2],
    ) -> Vector {
        if light.0[2] < 0.0 {
            return self.passed(eye, light)
                * (self.transmission * (1.0 - self.metallic) * coat_transmittance)
                + hazy * (-light.0[2] / PI);
        }
        let metal = |cosine: f64| self.color.mix(grey(1.0), (1.0 - cosine).powi(5));
        let mixed = |cosine| grey(fresnel(cosine, self.eta)).mix(metal(cosine), self.metallic);
        let coat = self.coat.map(|coat| coat.reflection(eye, light, |cosine| grey(fresnel(cosine, 1.5))));
        coat.unwrap_or(grey(0.0))
            + self.facets.reflection(eye, light, mixed) * coat_transmittance
            + diffuse * (light.0[2] / PI)
    }

    /// Walter and others 2007, equation 21, for radiance.
    fn passed(self, eye: Vector, light: Vector) -> Vector {
        let clear = |cosine| self.color * (1.0 - fresnel(cosine, self.eta));
        if !self.is_solid {
            return self.facets.reflection(eye, light * Vector([1.0, 1.0, -1.0]), clear);
        }
        let half = (eye + light * self.eta).unit();
        let facet = half * half.0[2].signum();
        let (toward, away) = (eye.dot(facet), light.dot(facet));
        let pdf = self.facets.visible(eye, facet) * (-away).max(0.0) / (toward + self.eta * away).powi(2);
        clear(toward) * (pdf * self.facets.smith(light))
    }
}

#[test]
fn a_dielectric_follows_fresnel_and_snell() {
    for eta in [1.0 / 2.4, 1.0 / 1.5, 0.99, 1.01, 1.33, 1.5, 2.4, 10.0] {
        for cosine in (1..=200).map(|k| f64::from(k) / 200.0) {
            let actual = Refraction::<Host>::new(Float(cosine as f32), Float(eta as f32));
            let beyond = (1.0 - (1.0 - cosine * cosine) / (eta * eta)).max(0.0).sqrt();
            assert!((f64::from(actual.reflected.0) - fresnel(cosine, eta)).abs() < 1e-4, "{eta}, {cosine}");
            assert!((f64::from(actual.cosine.0) - beyond).abs() < 1e-4, "{eta}, {cosine}");
        }
    }
}

#[test]
fn each_material_scatters_as_its_model_does() {
    let mut rng = Xorshift32::new(1);
    let mut direction = |lowest| polar(rng.uniform(lowest, 1.0).acos().into(), rng.uniform(0.0, 6.3).into());
    for (name, model) in models() {
        for _ in 0..2000 {
            let (eye, light) = (direction(0.02), direction(-1.0));
            let bsdf = model.bsdf(eye, [0.3, 0.6]);
            let actual = plain(bsdf.eval(Host::default(), lane(light)).value);
            let expected = model.value(
                eye,
                light,
                bsdf.coat_transmittance.0.into(),
                [bsdf.diffuse.reflected, bsdf.diffuse.transmitted].map(plain),
            );
            let off = (actual - expected).length();
            assert!(off <= 1e-5 + 2e-3 * expected.length(), "{name}: {actual:?} is not {expected:?}");
        }
    }
}

#[test]
fn on_average_a_layer_passes_what_it_does_not_reflect() {
    let [(_, plastic), _, (_, coated), ..] = models();
    let grid = || (0..10_000).map(|k| [k % 100, k / 100].map(|step| (step as f32 + 0.5) / 100.0));
    for eye in [0.2, 1.0, 1.45].map(|angle| polar(angle, 0.4)) {
        let bodies: Vec<_> =
            grid().map(|random| plain(plastic.bsdf(eye, random).diffuse.reflected)).collect();
        assert_close("body", mean(&bodies), plastic.color * (1.0 - plastic.facets.albedo(eye, 1.5)), 2e-3);
        let shares: Vec<_> =
            grid().map(|random| grey(coated.bsdf(eye, random).coat_transmittance.0.into())).collect();
        assert_close("coat", mean(&shares), grey(1.0 - coated.coat.unwrap().albedo(eye, 1.5)), 2e-3);
    }
}
