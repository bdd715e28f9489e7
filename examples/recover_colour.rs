//! Recovers a ball's colour from a picture of it: `cargo run --release --example recover_colour`.
//!
//! Setting a look starts a progressive renderer again from its seed, so each trial replays the same paths. The
//! difference between two pictures is then the colour's effect, and not the noise of other paths.

use bitray::{
    Backend, Background, Camera, Device, Error, Instance, Integrator, Look, Material, Mesh, Output, Renderer,
    Scene, Settings, Subject,
};

/// The change in colour by which slopes are measured. Russian roulette ends a few paths elsewhere when the colour
/// changes, and a much smaller one would take those jumps for steep slopes.
const NUDGE: f32 = 1.0 / 8.0;

/// A white ball in the corner of a room. Light bounces between them, so pixels are not linear in its colour.
pub fn renderer(device: &Device, size: u32) -> Result<Renderer, Error> {
    let mut scene = Scene { background: Background::Solid([1.0; 3]), ..Scene::default() };
    let ball =
        scene.add(Instance::new(Mesh::sphere(0.5, 32), Material::diffuse([1.0; 3])).at([0.0, 0.0, 0.5]));
    scene.add(Instance::new(Mesh::plane([4.0; 2]), Material::diffuse([0.8; 3])));
    scene.add(
        Instance::new(Mesh::cuboid([0.1, 4.0, 4.0]), Material::diffuse([0.8, 0.6, 0.4])).at([0.6, 0.0, 0.0]),
    );

    let settings = Settings {
        width: size,
        height: size,
        outputs: [Output::Radiance].into(),
        integrator: Integrator::Path,
        samples: 64,
        progressive: true,
        ..Settings::default()
    };
    let mut renderer = Renderer::new(&device.load(&scene)?, settings)?;
    renderer.set_camera(0, Camera::look_at([-2.0, 0.5, 1.0], [0.0, 0.0, 0.45], 40.0, 1.0))?;
    renderer.define_looks(&[[Subject::Instance(ball)]], &[])?;
    Ok(renderer)
}

/// The radiance of each pixel, with the ball in this colour.
pub fn picture(renderer: &mut Renderer, color: [f32; 3]) -> Result<Vec<[f32; 3]>, Error> {
    renderer.set_looks(&[Look { color, ..Look::default() }])?;
    Ok(renderer.render()?.radiance().to_vec())
}

/// One Gauss-Newton step toward the target. Red light depends on red paint alone, so one nudge serves all channels.
pub fn improve(renderer: &mut Renderer, target: &[[f32; 3]], color: [f32; 3]) -> Result<[f32; 3], Error> {
    let nudges = color.map(|value| if value > 0.5 { -NUDGE } else { NUDGE });
    let here = picture(renderer, color)?;
    let nudged = picture(renderer, std::array::from_fn(|k| color[k] + nudges[k]))?;
    Ok(std::array::from_fn(|k| {
        let (mut pull, mut stiffness) = (0.0, 0.0);
        for ((here, nudged), target) in here.iter().zip(&nudged).zip(target) {
            let slope = (nudged[k] - here[k]) / nudges[k];
            pull += slope * (target[k] - here[k]);
            stiffness += slope * slope;
        }
        (color[k] + pull / stiffness).clamp(0.0, 1.0)
    }))
}

fn main() -> Result<(), Error> {
    let (mut renderer, secret) = (renderer(&bitray::open(Backend::Auto)?, 64)?, [0.85, 0.35, 0.1]);
    let target = picture(&mut renderer, secret)?;

    // Like a photograph, the target shares none of the search's noise.
    renderer.set_seed(1);
    let mut color = [0.5; 3];
    for step in 1..=6 {
        color = improve(&mut renderer, &target, color)?;
        println!("step {step}: {color:.3?}");
    }
    println!("secret: {secret:.3?}");
    Ok(())
}
