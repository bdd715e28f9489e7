//! Flies the built-in quadrotor through the default house, and writes an animated GIF: a chase camera, and
//! below it the depth, classes and optical flow of the drone's own camera.
//!
//! `cargo run --release --example fly [FILE.gif] [FRAMES]`

mod animation;
mod flight;

use bitray::{
    Backend, Camera, Fidelity, House, Image, Motion, Output, Pose, Renderer, SceneHandle, Settings, preview,
};
use flight::Flight;
use std::error::Error;

/// Seconds into the tour, at the door of the dining room.
const START: f32 = 1.7;
const FRAMES: usize = 88;
const FRAMES_PER_SECOND: f32 = 12.5;

const CHASE: [u32; 2] = [420, 216];
const PANEL: [u32; 2] = [140, 78];
const PANELS: [Output; 3] = [Output::Depth, Output::Semantic, Output::FlowBackward];

/// How far each propeller turns from frame to frame and while the shutter is open, in radians, and which way.
const TURN_PER_FRAME: f32 = 41.0;
const TURN_PER_EXPOSURE: f32 = 1.3;
const SPINS: [f32; 4] = [-1.0, 1.0, -1.0, 1.0];

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().unwrap_or("flight.gif".into());
    let frames = arguments.next().map_or(Ok(FRAMES), |text| text.parse())?;

    let mut house = House::new(0);
    // The grain of soft shadows would not compress.
    house.scene.lights.iter_mut().for_each(|light| light.radius = 0.0);
    let device = bitray::open(Backend::Auto)?;
    let scene = device.load(&house.scene)?;
    let (mut chase, mut onboard) = (chase_renderer(&scene)?, onboard_renderer(&scene)?);
    let drone = chase.spawn(0, &device.load_asset(&bitray::quadrotor())?)?;
    chase.set_overlays(0, &[0])?;
    chase.set_exposure(0, 1.25)?;

    let flight = Flight::new(&house.tour);
    let mut pictures = Vec::new();
    for frame in 0..frames {
        eprint!("\rframe {} of {frames} on {}", frame + 1, device.info());
        let time = START + frame as f32 / FRAMES_PER_SECOND;
        let propellers = |more: f32| SPINS.map(|spin| spin * (frame as f32 * TURN_PER_FRAME + more));
        chase.set_base(drone, &flight.drone(time))?;
        chase.set_joints(drone, Motion::between(&propellers(0.0), &propellers(TURN_PER_EXPOSURE)))?;
        chase.set_cameras(&camera(flight.follower(time), CHASE))?;
        let [before, now] =
            [time - 1.0 / FRAMES_PER_SECOND, time].map(|time| camera(flight.drone(time), PANEL));
        onboard.set_cameras(Motion::still(&now).after(&before))?;

        let (view, sensors) = (chase.render()?, onboard.render()?);
        let panels =
            PANELS.map(|output| preview::picture(&sensors, output, 0).expect("the camera has this output"));
        pictures.push(compose(view.rgb(), &panels));
    }
    std::fs::write(&path, animation::encode(&pictures, FRAMES_PER_SECOND)?)?;
    eprintln!("\nwrote {path}");
    Ok(())
}

fn chase_renderer(scene: &SceneHandle) -> Result<Renderer, bitray::Error> {
    let settings = Settings {
        width: CHASE[0],
        height: CHASE[1],
        outputs: [Output::Rgb].into(),
        fidelity: Fidelity::VeryHigh,
        anti_aliasing: 2,
        blur: 6,
        overlays: 1,
        slots_per_overlay: 5,
        ..Settings::default()
    };
    Renderer::new(scene, settings)
}

fn onboard_renderer(scene: &SceneHandle) -> Result<Renderer, bitray::Error> {
    Renderer::new(
        scene,
        Settings { width: PANEL[0], height: PANEL[1], outputs: PANELS.into(), ..Settings::default() },
    )
}

fn camera(pose: Pose, [width, height]: [u32; 2]) -> Camera {
    Camera::from_fov(pose, 90.0, width as f32 / height as f32)
}

/// The view above a row of panels.
fn compose(view: &[[u8; 4]], panels: &[Image]) -> Image {
    Image::from_fn(CHASE[0], CHASE[1] + PANEL[1], |x, y| match y.checked_sub(CHASE[1]) {
        None => view[(y * CHASE[0] + x) as usize],
        Some(y) => panels[(x / PANEL[0]) as usize].texels[(y * PANEL[0] + x % PANEL[0]) as usize],
    })
}
