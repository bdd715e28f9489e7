//! From the cameras that users give to the views that rays start from.

use crate::bvh::END;
use crate::camera::{Pinhole, View, World};
use crate::context::FrameConstants;
use crate::lanes::{Lanes, Mask, Uint, Vec3, each, lanes};
use crate::layout::{
    Buffer, CAMERA_STATE_OVERLAYS, CameraState, Environment, Fault, Light, LightKind, MotionKey, NONE, Scene,
};

/// Whether a camera is valid at a time sample, its pinhole, and the time sample of what it sees.
#[lanes]
fn interpolate<L: Lanes>(
    l: L,
    constants: &FrameConstants<L>,
    [time_sample, camera]: [Uint<L>; 2],
    camera_state: &CameraState<L>,
) -> (Mask<L>, Pinhole<L>, Uint<L>) {
    let time_sample = (time_sample.eq(constants.previous_time_sample()) & camera_state.reset.is_nonzero())
        .select(Uint::from(0), time_sample);
    let is_previous = time_sample.eq(constants.previous_time_sample());

    let end = is_previous.select(constants.previous_cameras, MotionKey::Close as u32);
    let start = (time_sample.eq(0) | is_previous).select(end, constants.open_cameras);
    let [(start_in_range, start), (end_in_range, end)] = each([start, end], |input| {
        Pinhole::load(l, Buffer::Cameras, (input * constants.cameras + camera) * Pinhole::<L>::QUADS)
            .checked()
    });
    let (usable, pinhole) = start.lerp(end, constants.shutter_share(time_sample)).normalized();
    (start_in_range & end_in_range & usable, pinhole, time_sample)
}

#[lanes]
pub fn is_valid<L: Lanes>(l: L, constants: &FrameConstants<L>, view: [Uint<L>; 2]) -> Mask<L> {
    interpolate(l, constants, view, &constants.camera_state(l, view[1])).0
}

/// Makes one camera's view at one time sample. A bad camera sees nothing, and raises a fault.
#[lanes]
pub fn prepare<L: Lanes>(l: L, constants: &FrameConstants<L>, [time_sample, camera]: [Uint<L>; 2]) {
    let index = constants.view_index(time_sample, camera);
    let camera_state = constants.camera_state(l, camera);
    let (valid, pinhole, time_sample) = interpolate(l, constants, [time_sample, camera], &camera_state);
    Fault::Camera.raise_if(l, !valid, camera);

    let scene = Scene::load(l, Buffer::Library, camera_state.scene);
    let world = World {
        scene: valid.select(scene, Scene { flattened: END.into(), instanced: END.into(), ..scene }),
        time_sample,
        overlays: camera * constants.camera_state_stride * 4 + CAMERA_STATE_OVERLAYS,
        overlay_count: valid.select(camera_state.overlay_count, 0),
    };
    let steps = each([0, 1], |axis| pinhole.steps[axis] * constants.pixel_step[axis]);
    let CameraState { environment, exposure, .. } = camera_state;
    let Environment { lights, light_count, phong, .. } = Environment::load(l, Buffer::Library, environment);
    // The headlight stands in for a world with no lights.
    let has_headlight = Light::load(l, Buffer::Library, lights).kind.eq(LightKind::Headlight as u32);
    let overlay_lights = world.overlay_count * constants.overlay_lights;
    let scene_lights = (has_headlight & overlay_lights.is_nonzero()).select(Uint::from(0), light_count);
    let forward = if L::IS_MINIMAL { Vec3::splat(0.0) } else { pinhole.projection()[2].normalize() };
    let phong = phong.is_nonzero().select(lights + phong, NONE);
    let (pinhole, light_count) = (Pinhole { steps, ..pinhole }, scene_lights + overlay_lights);
    let view =
        View { pinhole, world, environment, camera, exposure, scene_lights, light_count, forward, phong };
    view.store(l, Buffer::Views, index * View::<L>::QUADS);
}
