//! Toon-shaded marbles on a polished chequerboard: `cargo run --release --example custom_shading [BACKEND]`.
//!
//! The shading is written once, over lanes, and every backend prints the same hash.

use bitray::images::ImageFile;
use bitray::shading::{self, Float, Lanes, Onward, Scattered, Shading, SurfacePoint, Vec3};
use bitray::{
    Backend, Background, Camera, Instance, Integrator, Light, LightKind, Material, Mesh, Output, Renderer,
    Scene, Settings,
};

const FLOOR: u32 = 1;
const HORIZON: [f32; 3] = [0.95, 0.72, 0.58];
const TOWARD_SUN: [f32; 3] = [-0.36, 0.48, 0.8];

struct Toon {
    /// The number of steps from shadow to full light.
    bands: f32,
    /// The number of ever finer waves that stir the marbles' veins.
    octaves: u32,
}

impl Shading for Toon {
    fn shade<L: Lanes>(&self, l: L, point: SurfacePoint<L>, _: Scattered<L>) -> Scattered<L> {
        let level = ((point.light.mean() * self.bands + 0.8).floor() * self.bands.recip()).min(1.0);
        let light = Vec3::from([0.2, 0.18, 0.36]).lerp([1.0, 0.97, 0.9].into(), level);
        l.either(point.class.eq(FLOOR), |_| floor(point, light), |l| self.marble(l, point, light))
    }
}

impl Toon {
    fn marble<L: Lanes>(&self, l: L, point: SurfacePoint<L>, light: Vec3<L>) -> Scattered<L> {
        let start = (point.position * 3.0, Float::from(1.0));
        let (stirred, _) = l.fold(self.octaves.into(), start, |_, _, (place, frequency)| {
            let waves = Vec3::new(place.y, place.z, place.x).map(|value| (value * frequency).sin_cos().0);
            (place + waves * (frequency.recip() * 0.7), frequency * 1.9)
        });
        let is_vein = ((stirred.z + stirred.y * 0.6) * 2.0).sin_cos().0.gt(0.6);
        let paint = is_vein.select(Vec3::from([1.0, 0.93, 0.8]), point.base_color);

        let is_glint = mirrored(point).dot(TOWARD_SUN.into()).gt(0.975) & point.light.mean().gt(0.1);
        let is_outline = point.normal.dot(point.toward_eye).lt(0.26);
        let color = is_glint.select(Vec3::splat(1.0), paint * light);
        Scattered::glowing(is_outline.select(Vec3::from([0.02, 0.01, 0.04]), color))
    }
}

/// Tiles that mirror a little, and fade into the horizon.
fn floor<L: Lanes>(point: SurfacePoint<L>, light: Vec3<L>) -> Scattered<L> {
    let half_sum = (point.position.x.floor() + point.position.y.floor()) * 0.5;
    let paint = half_sum.eq(half_sum.floor()).select(Vec3::from([0.8, 0.74, 0.66]), [0.3, 0.42, 0.5]);
    let transmittance = (point.position.dot(point.position) * -0.012).max(-20.0).exp2();
    Scattered {
        reflected: Onward { weight: Vec3::splat(transmittance * 0.25), direction: mirrored(point) },
        ..Scattered::glowing(Vec3::from(HORIZON).lerp(paint * light * 0.75, transmittance))
    }
}

fn mirrored<L: Lanes>(point: SurfacePoint<L>) -> Vec3<L> {
    (-point.toward_eye).reflect(point.normal)
}

fn scene() -> Scene {
    let marble = |radius, [x, y]: [f32; 2], color| {
        Instance::new(Mesh::sphere(radius, 96), Material::matte(color)).at([x, y, radius])
    };
    let sun = LightKind::Directional { direction: TOWARD_SUN.map(|value| -value) };
    Scene {
        instances: vec![
            Instance::new(Mesh::plane([200.0; 2]), Material::default()).with_class(FLOOR),
            marble(1.0, [0.6, 0.0], [0.85, 0.1, 0.08]),
            marble(0.65, [-0.3, 1.75], [0.03, 0.42, 0.55]),
            marble(0.5, [-0.7, -1.55], [0.95, 0.5, 0.03]),
            marble(0.28, [-1.7, 0.45], [0.35, 0.12, 0.65]),
        ],
        lights: vec![Light::new(sun, [std::f32::consts::PI; 3])],
        background: Background::Gradient { nadir: HORIZON, horizon: HORIZON, zenith: [0.0, 0.15, 0.9] },
        ..Scene::default()
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let backend = std::env::args().nth(1).map_or(Ok(Backend::Auto), |name| name.parse());
    let device = bitray::open(backend.map_err(|error| error.to_string())?)?;
    let settings = Settings {
        width: 640,
        height: 360,
        outputs: [Output::Rgb].into(),
        integrator: Integrator::Whitted,
        anti_aliasing: 2,
        ..Settings::default()
    };
    let mut renderer = Renderer::new(&device.load(&scene())?, settings)?;
    renderer.set_camera(0, Camera::look_at([-6.5, 0.0, 2.0], [0.0, 0.15, 0.65], 50.0, 16.0 / 9.0))?;
    renderer.set_shading(Some(shading::record(&Toon { bands: 3.0, octaves: 4 })?))?;

    let frame = renderer.render()?;
    ImageFile::of(&frame, Output::Rgb, 0)?.save("custom_shading.png")?;
    println!("custom_shading.png has the hash {:016x} on {}", frame.hash(Output::Rgb), device.info());
    Ok(())
}
