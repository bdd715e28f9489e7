//! The house's objects: instances that are named after their class.

use crate::Instance;
use crate::builtin::model::Model;
use bitray_core::Pose;

/// The values of the `semantic` output.
#[derive(Clone, Copy, Debug)]
pub(super) enum Class {
    Wall = 1,
    Floor,
    Ceiling,
    Skirting,
    Doorway,
    Window,
    Glass,
    Curtain,
    Lamp,
    Rug,
    Sofa,
    Armchair,
    Chair,
    Table,
    Bed,
    Cabinet,
    Shelf,
    Books,
    Counter,
    Fridge,
    Bathtub,
    Toilet,
    Sink,
    Towel,
    Mirror,
    Picture,
    Screen,
    Plant,
    Ornament,
    Roof,
    Ground,
    Tree,
    Fence,
}

impl Model {
    /// Vertex colours darken the sides and undersides a little, so that shapes show in ambient light alone.
    pub(super) fn into_piece(mut self, class: Class) -> Instance {
        let shade = |&[x, _, z]: &[f32; 3]| 0.86 + 0.14 * z - 0.06 * x * x;
        self.mesh.colors =
            self.mesh.normals.iter().map(shade).map(|shade| [shade, shade, shade, 1.0]).collect();
        self.into_instance(&format!("{class:?}").to_lowercase()).with_class(class as u32)
    }
}

/// A copy that shares the piece's mesh.
pub(super) fn moved(piece: &Instance, pose: Pose) -> Instance {
    piece.clone().with_transform(pose * piece.transform)
}
