//! After `prepare`, steps launch the kernels that it compiled, and no others.

use crate::spy::{Command, Tamper, spy};
use crate::support::*;
use bitray_core::{Integrator, Preset, ToneMapping};
use bitray_engine::{Atmosphere, Rotations, Subject};
use std::collections::HashSet;

type Change = fn(&mut Renderer, &Device) -> Result<(), Error>;

/// Each of these needs new kernels under some integrator.
const CHANGES: [Change; 11] = [
    |_, _| Ok(()),
    |renderer, _| renderer.set_noise(0, Noise { read: 0.1, ..Noise::default() }),
    |renderer, _| renderer.set_lens(0, &Lens::Fisheye { coefficients: [0.0; 4], fov: 60.0 }),
    |renderer, _| renderer.set_atmospheres(&[Atmosphere::default()]),
    |renderer, _| renderer.define_looks(&[[Subject::Instance(0)]], &[Material::matte(GOLD)]),
    |renderer, device| {
        let solid = Material { attenuation_color: RED, attenuation_distance: 0.5, ..Material::glass(1.5) };
        renderer.spawn(0, &device.load_asset(&ball(0.5, solid, UP).into())?).map(drop)
    },
    |renderer, _| renderer.set_lights(1, &[sun(0.0)]),
    |renderer, device| {
        renderer.define_part_materials(&[Material::default()])?;
        renderer
            .define_part_geometries(&device.load_asset(&Instance::of_shape(SHAPES[0], unlit(RED)).into())?)
    },
    // Large enough for bins.
    |renderer, _| renderer.resize(32, 16, 1),
    |renderer, _| renderer.set_outputs(0, [Output::Rgb]),
    |renderer, _| renderer.set_outputs(0, [Output::Depth]),
];

fn every_integrator() -> [Settings; 5] {
    let direct = Settings { width: 3, height: 2, fidelity: Fidelity::High, ..with_overlay(everything()) };
    let traced = Settings { fidelity: Settings::default().fidelity, anti_aliasing: 1, bloom: 0.1, ..direct };
    [
        direct,
        Settings { tone_mapping: ToneMapping::Aces, ..direct },
        Settings { integrator: Integrator::Whitted, ..traced },
        Settings { integrator: Integrator::Path, samples: 2, progressive: true, ..traced },
        traced.with_preset(Preset::Realtime),
    ]
}

/// Poses in every way, and renders.
fn step(renderer: &mut Renderer, parts: usize) -> Result<(), Error> {
    let (first, count) = (renderer.placements().next().unwrap(), renderer.placements().count());
    let parts = parts + count - 1;
    let (vectors, ones, bodies) = (vec![WHITE; parts], vec![1; parts], vec![0; parts]);
    let (matrix, quaternion) = ([1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0], [0.5; 4]);
    for rotations in [
        Rotations::Matrices((&matrix).into()),
        Rotations::Wxyz((&quaternion).into()),
        Rotations::Xyzw((&quaternion).into()),
    ] {
        renderer.gather_part_poses(&UP, rotations, &bodies)?;
        renderer.gather_cameras(&UP, rotations, &[0], &views()[..1])?;
    }
    renderer.set_part_sizes(All, &vectors)?;
    renderer.set_part_visibility(All, &ones)?;
    // These are refused until the world has what they need.
    if renderer.set_part_materials(All, &vec![0; parts]).is_ok() {
        renderer.set_part_colors(All, &vectors)?;
        renderer.set_part_geometries(All, &vec![-1; parts])?;
    }
    if renderer.set_light_positions(&UP).is_ok() {
        renderer.set_light_directions(&UP)?;
        renderer.set_light_intensities(&WHITE)?;
        renderer.set_light_shadows(&1)?;
    }
    renderer.set_part_poses(All, &vec![at(UP); parts])?;
    renderer.set_base(All, &vec![at(UP); count])?;
    renderer.set_scale(All, &vec![WHITE; count])?;
    renderer.set_joints(All, &[0.5; 4])?;
    renderer.set_base(first, &at(WHITE))?;
    renderer.launch()
}

#[test]
fn prepare_compiles_exactly_the_kernels_that_the_next_steps_launch() {
    for settings in every_integrator() {
        let (device, commands) = spy(Tamper::Nothing);
        let mut renderer = open_on(&device, &scene([floor(unlit(GREY))]), settings, &views()[..1]);
        renderer.spawn(0, &device.load_asset(&crane()).unwrap()).unwrap();
        // Any frame may have tiles that are large enough for the stages.
        renderer.stage_small_tiles();
        for (index, change) in CHANGES.iter().enumerate() {
            change(&mut renderer, &device).unwrap();
            commands.try_iter().for_each(drop);
            renderer.prepare().unwrap();
            let compiled: HashSet<_> = commands
                .try_iter()
                .map(|command| match command {
                    Command::Compile(kernel) => kernel,
                    other => panic!("prepare sent {other:?}"),
                })
                .collect();
            (0..2).for_each(|_| step(&mut renderer, crane().parts.len()).unwrap());
            let launched: HashSet<_> = commands
                .try_iter()
                .filter_map(|command| if let Command::Launch(kernel) = command { Some(kernel) } else { None })
                .collect();
            assert_eq!(compiled, launched, "change {index} under {settings:?}");
        }
    }
}
