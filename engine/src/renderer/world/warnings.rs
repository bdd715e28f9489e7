//! What a frame can be rendered without, though its user most likely forgot it.

use super::World;
use std::mem::replace;

/// Which warnings were given. Each is given once.
#[derive(Default)]
pub struct Warned {
    unset_cameras: bool,
    unseen_overlays: bool,
}

impl World {
    pub fn take_warning(&mut self) -> Option<String> {
        if let Some(camera) = self.cameras.unset.first()
            && !replace(&mut self.warned.unset_cameras, true)
        {
            return Some(format!(
                "camera {camera} was never set, so it looks along +X from the origin; set the cameras before rendering"
            ));
        }
        let sees_none = !self.has_chosen_overlays && self.settings.default_overlay(0).is_none();
        let is_unseen = sees_none && !self.warned.unseen_overlays && self.placements().next().is_some();
        self.warned.unseen_overlays |= is_unseen;
        is_unseen.then(|| {
            let (cameras, overlays) = (self.settings.cameras, self.settings.overlays);
            format!(
                "no camera sees what was spawned; set the overlays that each of the {cameras} cameras sees, of the {overlays}"
            )
        })
    }
}
