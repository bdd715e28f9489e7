//! The colour and the material that a part has in its own world.

use crate::context::SceneView;
use crate::lanes::{Lanes, Uint, Vec3, lanes};
use crate::layout::{Buffer, Map, Material, Paint, Placed, Texture};
use crate::surface::Primitive;
use crate::texture;

#[lanes]
impl<L: Lanes> Paint<L> {
    /// That of an instance id.
    pub fn of(l: L, SceneView { context, view }: SceneView<L>, id: Uint<L>) -> Self {
        let count = view.world.scene.instance_count;
        l.when(id.ge(count) & context.features.paints, Self::none(), |l| {
            let placed = context.constants.placed_address(view.world.time_sample, id - count);
            Self::load(l, Buffer::Placed, placed + Placed::<L>::PAINT)
        })
    }

    /// A primitive's material, in this colour.
    pub fn apply(&self, l: L, primitive: &Primitive<L>, material: Material<L>) -> Material<L> {
        let is_painted = self.color.x.ge(0.0);
        let mean = l.when(is_painted & material.flags.has(Map::BaseColor.bit()), Vec3::splat(1.0), |l| {
            texture::mean(l, &Texture::load(l, Buffer::Library, primitive.texture_address(Map::BaseColor)))
        });
        let own = [material.base_color, material.flat_color];
        let [base_color, flat_color] =
            is_painted.select([self.color, (self.color * mean).flush_to_zero()], own);
        Material { base_color, flat_color, ..material }
    }
}
