//! Randomisation: each change equals a scene edited that way, and touches no other camera.

use crate::spy::{Command, Tamper, spy};
use crate::support::*;
use bitray_engine::{Atmosphere, LightChange, Look, Subject};
use bitray_scene::Panorama;
use std::f32::consts::FRAC_PI_2;

const GLOWING: usize = 2;

fn panorama(shift: usize) -> Background {
    let texels = (0..8).map(|x| [RED, GREEN, BLUE, GOLD][(x + shift) % 8 / 2]).collect();
    Background::Equirectangular(Panorama { width: 8, height: 1, texels }.into())
}

fn spot(position: Xyz, direction: Xyz) -> Light {
    Light::new(LightKind::Spot { position, direction, inner_angle: 0.3, outer_angle: 0.7 }, [9.0; 3])
}

fn edit(instance: &mut Instance, change: impl Fn(Material) -> Material) {
    instance.materials = instance.materials.iter().cloned().map(change).collect();
}

pub fn furnished(scene: Scene) -> Scene {
    let lights = vec![sun(0.0), bulb([-1.5, 1.0, 2.0], 0.0), spot([0.0, -1.0, 3.0], [0.0, 0.0, -1.0])];
    let mut scene = Scene { lights, background: panorama(0), ..scene };
    edit(&mut scene.instances[GLOWING], |own| Material { emissive: [0.2, 0.0, 0.1], ..own });
    scene
}

fn pair(scene: &Scene, fidelity: Fidelity) -> Renderer {
    open(scene, Settings { width: 35, height: 21, ..settings(fidelity) }, &[views()[0]; 2])
}

/// At each fidelity, changing camera 1 of two equals editing its scene, or is refused because that shows nothing. At
/// some fidelity it shows.
#[track_caller]
fn check(scene: &Scene, change: impl Fn(&mut Renderer) -> Result<(), Error>, edit: impl Fn(&mut Scene)) {
    let (mut edited, mut shows) = (scene.clone(), false);
    edit(&mut edited);
    for fidelity in Fidelity::ALL {
        let mut renderer = pair(scene, fidelity);
        let before = camera_of(&renderer.render().unwrap(), 0);
        match change(&mut renderer) {
            Err(Error::Misuse(_)) if fidelity < Fidelity::High => {}
            Err(Error::Misuse(why)) if fidelity == Fidelity::Phong && why.contains("metals") => {}
            outcome => outcome.unwrap(),
        }
        let (actual, expected) = (radiance(&mut renderer), radiance(&mut pair(&edited, fidelity)));
        actual
            .iter()
            .zip(expected)
            .skip(35 * 21)
            .for_each(|(actual, expected)| actual.assert_near(expected, 1e-4));
        let frame = renderer.frame().unwrap();
        assert_same(&before, &camera_of(&frame, 0));
        assert!(LABELS.iter().all(|output| frame.camera_words(output, 0) == frame.camera_words(output, 1)));
        shows |= frame.camera_words(Output::Rgb, 0) != frame.camera_words(Output::Rgb, 1);
    }
    assert!(shows);
}

#[test]
fn defaults_change_no_bit() {
    for (scene, fidelity) in
        [still_life(), furnished(showcase())].iter().flat_map(|scene| Fidelity::ALL.map(|f| (scene, f)))
    {
        let mut renderer = pair(scene, fidelity);
        let plain = snapshot(&mut renderer);
        renderer.set_atmospheres(&[Atmosphere::default(); 2]).unwrap();
        if fidelity >= Fidelity::High {
            renderer.set_light_changes(5, &[LightChange::default(); 10]).unwrap();
        }
        let groups = [[Subject::Class(0)], [Subject::Class(1)], [Subject::Instance(2)]];
        renderer.define_looks(&groups, &[unlit(RED)]).unwrap();
        assert_same(&plain, &snapshot(&mut renderer));
    }
}

#[test]
fn an_atmosphere_equals_other_ambient_light_background_and_exposure() {
    let (scene, same) = (furnished(showcase()), Atmosphere::default());
    let with = |changed| move |renderer: &mut Renderer| renderer.set_atmospheres(&[same, changed]);
    check(&scene, with(Atmosphere { ambient: [3.0, 0.0, 0.5], ..same }), |scene| {
        scene.ambient = [0.3, 0.0, 0.05]
    });
    check(&scene, with(Atmosphere { background_yaw: FRAC_PI_2, ..same }), |scene| {
        scene.background = panorama(2)
    });
    let plain = Scene { background: Background::Solid([0.5; 3]), ..scene.clone() };
    check(&plain, with(Atmosphere { background: [0.2, 1.0, 1.6], ..same }), |scene| {
        scene.background = Background::Solid([0.1, 0.5, 0.8]);
    });

    let [mut changed, mut exposed] = [(); 2].map(|()| pair(&scene, Fidelity::High));
    changed.set_exposure(1, 0.5).and(with(Atmosphere { exposure: 3.0, ..same })(&mut changed)).unwrap();
    exposed.set_exposure(1, 1.5).unwrap();
    assert_same(&snapshot(&mut exposed), &snapshot(&mut changed));
}

#[test]
fn a_light_change_equals_another_light() {
    let (scene, same) = (furnished(showcase()), LightChange::default());
    let moved =
        LightChange { offset: [-1.0, 0.5, 0.25], direction: [3.0, 1.0, -5.0], intensity: [0.5, 1.0, 2.0] };
    let expected = [
        Light::new(LightKind::Directional { direction: moved.direction }, [1.0, 1.9, 3.2]),
        Light::new(LightKind::Point { position: [-2.5, 1.5, 2.25] }, [2.5, 4.0, 5.0]),
        Light { intensity: [4.5, 9.0, 18.0], ..spot([-1.0, -0.5, 3.25], moved.direction) },
    ];
    for (index, light) in expected.into_iter().enumerate() {
        let mut changes = vec![same; 2 * (index + 1)];
        changes[2 * index + 1] = moved;
        check(
            &scene,
            |renderer| renderer.set_light_changes(index as u32 + 1, &changes),
            |scene| scene.lights[index] = light,
        );
    }

    let mut headlit =
        pair(&crate::support::scene([ball(1.0, Material::matte([0.3; 3]), [0.0; 3])]), Fidelity::High);
    headlit.set_light_changes(1, &[same, LightChange { intensity: [0.5; 3], ..moved }]).unwrap();
    let colors = radiance(&mut headlit);
    assert!(colors.iter().any(|color| color.length() > 0.1));
    colors.iter().zip(&colors[35 * 21..]).for_each(|(&full, half)| half.assert_near(full * 0.5, 1e-5));
}

#[test]
fn a_look_equals_another_material_also_in_mirrors_and_shadows() {
    let (same, checked) = (Look::default(), Material::textured(pattern(3, 5)));
    let check_look = |scene: &Scene, instance: usize, look: Look, change: &dyn Fn(Material) -> Material| {
        let restyle = |renderer: &mut Renderer| {
            renderer.define_looks(&[[Subject::Instance(instance as u32)]], &[unlit(RED), checked.clone()])?;
            renderer.set_looks(&[same, look])
        };
        check(scene, restyle, |scene| edit(&mut scene.instances[instance], change));
    };
    // The still life has no mirror of its own.
    for scene in [furnished(still_life()), furnished(showcase())] {
        let (tint, tinted) = ([0.5, 0.2, 1.0], [0.5, 0.2, 1.0, 1.0]);
        check_look(&scene, 0, Look { color: tint, ..same }, &|own| Material { base_color: tinted, ..own });
        check_look(&scene, 0, Look { metallic: 0.9, roughness: 0.1, ..same }, &|own| Material {
            metallic: 0.9,
            roughness: 0.1,
            ..own
        });
        check_look(&scene, GLOWING, Look { emission: 3.0, ..same }, &|own| Material {
            emissive: [0.6, 0.0, 0.3],
            ..own
        });
        check_look(&scene, 1, Look { material: 1.0, color: tint, ..same }, &|_| Material {
            base_color: tinted,
            ..checked.clone()
        });
    }
    let (scene, glass, veil) = (furnished(showcase()), 6, 7);
    check_look(&scene, glass, Look { color: [0.5, 0.0, 1.0], ..same }, &|own| Material {
        base_color: [0.3, 0.0, 1.0, 1.0],
        ..own
    });
    [glass, veil]
        .into_iter()
        .for_each(|layer| check_look(&scene, layer, Look { material: 1.0, ..same }, &|_| checked.clone()));
}

#[test]
fn a_palette_material_keeps_the_holes_of_a_mask() {
    let mut renderer =
        open(&scene([panel(3.0, masked(0.5), [0.0; 3])]), settings(Fidelity::High), &front_view());
    let ids = renderer.render().unwrap().instance().to_vec();
    renderer.define_looks(&[[Subject::Class(0)]], &[unlit(WHITE)]).unwrap();
    renderer.set_looks(&Look { material: 0.0, ..Look::default() }).unwrap();
    let colors = renderer.render().unwrap().rgb();
    assert!(ids.contains(&0) && ids.iter().zip(colors).all(|(&id, &color)| (id == 0) == (color == [255; 4])));
}

#[test]
fn an_environment_equals_a_scene_with_its_lights_and_background() {
    let (scene, other) = (
        furnished(showcase()),
        Scene { lights: vec![sun(0.1)], ambient: RED, background: sky(), ..Scene::default() },
    );
    let lend = |renderer: &mut Renderer| renderer.set_environment(1, Some(&DEVICE.load(&other)?));
    check(&scene, lend, |scene| *scene = Scene { instances: scene.instances.clone(), ..other.clone() });

    let mut renderer = pair(&scene, Fidelity::High);
    let own = snapshot(&mut renderer);
    lend(&mut renderer).and(renderer.launch()).and(renderer.set_environment(1, None)).unwrap();
    assert_same(&own, &snapshot(&mut renderer));
}

#[test]
fn swapping_one_worlds_texture_changes_only_it_and_stores_nothing() {
    let (device, commands) = spy(Tamper::Nothing);
    let mut renderer = open_on(&device, &still_life(), square(16, Fidelity::Medium), &[views()[0]; 8]);
    renderer
        .define_looks(&[[Subject::Class(1)]], &[3, 5].map(|side| Material::textured(pattern(side, side))))
        .unwrap();
    let (plain, usage) = (camera_of(&renderer.render().unwrap(), 0), device.library_usage());
    commands.try_iter().for_each(drop);
    for (world, material) in [(5, 0.0), (2, 1.0)] {
        let mut looks = [Look::default(); 8];
        looks[world as usize].material = material;
        renderer.set_looks(&looks).unwrap();
        let frame = renderer.render().unwrap();
        assert!((0..8).all(|camera| plain.compare(&camera_of(&frame, camera)).is_err() == (camera == world)));
    }
    assert_eq!(device.library_usage(), usage);
    assert!(!commands.try_iter().any(|command| matches!(command, Command::Store(_) | Command::Grow(_))));
}

#[test]
fn ids_and_slots_come_before_classes_in_every_overlay() {
    // A row of tiles, one for each pixel: four of the scene, then two in each of two overlays.
    let tile =
        |k: usize, class| panel(0.4, unlit(WHITE), [2.0, 1.75 - 0.5 * k as f32, 0.0]).with_class(class);
    let fixed = scene([tile(0, 5), tile(1, 5), tile(2, u32::MAX - 1), tile(3, 6)]);
    let mut renderer =
        ahead(&fixed, Settings { width: 8, overlays: 2, ..with_overlay(square(1, Fidelity::Low)) });
    for (k, class) in [(4, 5), (5, 5), (6, 6), (7, 6)] {
        renderer.spawn(k as u32 / 2 - 2, &load(tile(k, class))).unwrap();
    }
    let groups = [
        vec![Subject::Class(u32::MAX - 1), Subject::Class(5), Subject::Class(0)],
        vec![Subject::Slot(1), Subject::Instance(99)],
        vec![Subject::Instance(0), Subject::Instance(0)],
    ];
    renderer.define_looks(&groups, &[]).unwrap();
    renderer.set_looks(&[RED, GREEN, BLUE].map(|color| Look { color, ..Look::default() })).unwrap();
    for (pixel, color) in
        radiance(&mut renderer).into_iter().zip([BLUE, RED, RED, WHITE, RED, GREEN, WHITE, GREEN])
    {
        pixel.assert_near(vector(color), 1e-5);
    }
    renderer.define_looks(&groups[..0], &[]).unwrap();
    radiance(&mut renderer).into_iter().for_each(|pixel| pixel.assert_near(grey(1.0), 1e-5));
}
