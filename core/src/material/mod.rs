//! Materials: which one a camera sees at a hit, and how it emits, scatters and transmits light.

mod brdf;
mod bsdf;
mod evaluate;
pub mod fresnel;
mod media;
mod microfacet;
mod paint;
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
use crate::layout::{Map, Material, NONE, Paint, material_flags};
use crate::math::pow2;
use crate::surface::{Primitive, SurfaceInteraction};
use crate::variation::Look;

/// Resolves the material that a camera sees at a hit, with its part's paint and the camera's look applied. It stores the
/// material's address in `primitive`, and the texture coordinates that it needs of a shape.
///
/// The caller loads the primitive, so that this large value is never copied.
#[lanes]
pub fn resolve<L: Lanes>(
    l: L,
    scene: SceneView<L>,
    primitive: &mut Primitive<L>,
    hit: Hit<L>,
) -> Material<L> {
    let (features, mut paint, mut look) = (scene.context.features, None, None);
    if features.paints && !L::IS_MINIMAL {
        let own = paint.insert(Paint::of(l, scene, hit.instance));
        primitive.material = own.material.eq(NONE).select(primitive.material, own.material);
    }
    if features.variations && !L::IS_MINIMAL {
        let own = look.insert(l.outlined(|l| Look::of(l, scene, hit.instance, primitive.instance.class)));
        primitive.material = own.material_address(scene.context, primitive.material);
    }
    let mut material = primitive.material(l);
    if !features.rich_materials && !L::IS_MINIMAL {
        material = material.plain();
    }
    if let Some(paint) = paint {
        material = l.outlined(|l| paint.apply(l, primitive, material));
    }
    if let Some(look) = look {
        material = look.apply(material);
    }
    if features.shapes {
        primitive.map_shape(
            l,
            &material,
            material.flags.has(Map::ALL_BITS | material_flags::PHONG_TEXTURE)
                | (material.extensions.is_nonzero() & features.material_extensions),
        );
    }
    material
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
        l.outlined(|l| point.primitive.alpha(l, material, point.footprint.as_ref()))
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
