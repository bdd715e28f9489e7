//! From the cameras that users give to the views that rays start from.

use crate::bvh::END;
use crate::camera::{Pinhole, View, World};
use crate::context::FrameConstants;
use crate::lanes::{Lanes, Uint, each, lanes};
use crate::layout::{Buffer, Fault, InputMoment, RIG_OVERLAYS, Rig, Scene};

/// Makes one camera's view at one moment. A bad camera sees nothing, and raises a fault.
#[lanes]
pub fn prepare<L: Lanes>(l: L, constants: &FrameConstants<L>, index: Uint<L>) {
    let (moment, camera) = index.div_rem(constants.cameras);
    let rig = constants.rig(l, camera);
    let moment =
        (moment.eq(constants.previous_moment()) & rig.reset.is_nonzero()).select(Uint::from(0), moment);
    let is_previous = moment.eq(constants.previous_moment());

    let end = is_previous.select(constants.previous_cameras, InputMoment::Close as u32);
    let start = (moment.eq(0) | is_previous).select(end, constants.open_cameras);
    let [(start_in_range, start), (end_in_range, end)] = each([start, end], |input| {
        Pinhole::load(l, Buffer::Cameras, (input * constants.cameras + camera) * Pinhole::<L>::QUADS)
            .checked()
    });
    let (usable, pinhole) = start.lerp(end, constants.shutter_share(moment)).normalized();
    let valid = start_in_range & end_in_range & usable;
    l.when(!valid, (), |l| l.store_words(Buffer::Faults, (Fault::Camera as u32).into(), &[camera + 1]));

    let scene = Scene::load(l, Buffer::Library, rig.scene);
    let world = World {
        scene: valid.select(scene, Scene { flattened: END.into(), instanced: END.into(), ..scene }),
        moment,
        overlays: camera * constants.rig_stride * 4 + RIG_OVERLAYS,
        overlay_count: valid.select(rig.overlay_count, 0),
    };
    let steps = each([0, 1], |axis| pinhole.steps[axis] * constants.pixel_step[axis]);
    let Rig { environment, exposure, .. } = rig;
    let view = View { pinhole: Pinhole { steps, ..pinhole }, world, environment, camera, exposure };
    view.store(l, Buffer::Views, index * View::<L>::QUADS);
}
