//! Materials: which one a camera sees at a hit, and how it emits, scatters and transmits light.

mod brdf;
mod bsdf;
mod evaluate;
pub mod fresnel;
mod media;
mod microfacet;
mod transmittance;

pub use brdf::Brdf;
pub use bsdf::{Bsdf, BsdfParameters, BsdfSample, BsdfValue, Coat, Diffuse, FresnelSplit};
pub use evaluate::EvaluatedMaterial;
pub use media::{MAX_SOLIDS, Media, Medium};
pub use microfacet::{Ggx, multiple_scattering};
pub use transmittance::{Glass, PhysicalGlass, TintedGlass, surface_transmittance};

use crate::context::{Features, SceneView};
use crate::hit::Hit;
use crate::lanes::{Float, Lanes, Vec3, lanes};
use crate::layout::{Map, Material, material_flags};
use crate::math::pow2;
use crate::surface::{MeshTriangle, SurfaceInteraction};
use crate::variation::Look;

/// Resolves the material that a camera sees at a hit, with its look applied, and stores its address in `triangle`.
///
/// The caller loads the triangle, so that this large value is never copied.
#[lanes]
pub fn resolve<L: Lanes>(
    l: L,
    scene: SceneView<L>,
    triangle: &mut MeshTriangle<L>,
    hit: Hit<L>,
) -> Material<L> {
    if !scene.context.features.variations {
        return triangle.material(l);
    }
    let look = l.outlined(|l| Look::of(l, scene, hit.instance, triangle.instance.class));
    triangle.material = look.material_address(scene.context, triangle.material);
    look.apply(triangle.material(l))
}

/// A point's opacity: its alpha if the material is blended, and otherwise 1.
#[lanes]
pub fn opacity<L: Lanes>(
    l: L,
    features: Features,
    point: &SurfaceInteraction<L>,
    material: &Material<L>,
) -> Float<L> {
    let blended = material.flags.has(material_flags::BLENDED) & features.translucency;
    l.when(blended, 1.0.into(), |l| {
        l.outlined(|l| point.triangle.alpha(l, material, point.barycentrics, point.footprint.as_ref()))
    })
}

/// The radiance that a point emits where it is opaque. An unlit material emits its colour.
#[lanes]
pub fn emission<L: Lanes>(l: L, point: &SurfaceInteraction<L>, material: &Material<L>) -> Vec3<L> {
    let emitted = l.when(material.emissive.greatest().gt(0.0), material.emissive, |l| {
        material.emissive * point.sample(l, material, Map::Emissive)
    });
    l.when(material.flags.has(material_flags::UNLIT), emitted, |l| {
        l.outlined(|l| point.base_color(l, material))
    })
    .min(Vec3::splat(pow2(30)))
    .flush_to_zero()
}
