//! The golden hashes hold on every allowed arithmetic, and each check on them can fail.

use crate::spy::{Command, Tamper, spy};
use bitray_core::film::FilmStage;
use bitray_core::integrators::wavefront::Stage;
use bitray_core::kernel::{DeformStage, Kernel};
use bitray_core::lanes::{Arithmetic, Float, Ieee, Scalar};
use bitray_core::layout::Buffer;
use bitray_core::{Fidelity, Output, Outputs, PIXEL_VERSION};
use bitray_engine::{Device, Error};
use bitray_oracle::{
    Case, Failure, Flushing, GoldenError, Goldens, Place, backend, corpus, flushing_backend,
};
use std::collections::{BTreeSet, HashSet};

pub fn verify_all(device: &Device) {
    let failures: Vec<_> =
        corpus().iter().filter_map(|case| Some(case.verify(device).err()?.to_string())).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn case(name: &str) -> &'static Case {
    corpus().iter().find(|case| case.name() == name).unwrap()
}

#[test]
fn the_scalar_backend_reproduces_every_golden() {
    verify_all(&Device::new(backend()).unwrap());
}

#[test]
fn the_flushing_backend_reproduces_every_golden() {
    verify_all(&Device::new(flushing_backend()).unwrap());
}

#[test]
fn poisoned_memory_changes_no_golden() {
    verify_all(&spy(Tamper::Poison(0xFFC0_DEAD)).0);
}

#[test]
fn goldens_and_cases_correspond() {
    let names: BTreeSet<_> = corpus().iter().map(Case::name).collect();
    assert_eq!(names.len(), corpus().len());
    assert_eq!(Goldens::built_in().unwrap().cases().collect::<BTreeSet<_>>(), names);
}

#[test]
fn the_corpus_reaches_every_kernel_with_few_variants() {
    let (device, commands) = spy(Tamper::Nothing);
    for case in corpus() {
        case.record(&device).unwrap();
    }
    let launched = |command| if let Command::Launch(kernel) = command { Some(kernel) } else { None };
    let kernels: HashSet<_> = commands.try_iter().filter_map(launched).collect();
    let image = |kernel: &Kernel| if let Kernel::Image(_, image) = *kernel { Some(image) } else { None };
    let images: Vec<_> = kernels.iter().filter_map(image).collect();
    let count = |counts: fn(&Kernel) -> bool| kernels.iter().filter(|kernel| counts(kernel)).count();
    let phong = count(|kernel| matches!(kernel, Kernel::Image(features, _) if features.phong.is_on));
    let deforming = count(
        |kernel| matches!(kernel, Kernel::Image(features, _) | Kernel::Wavefront(features, _, Stage::Shade) if features.deformation),
    );
    let direct = count(
        |kernel| matches!(kernel, Kernel::Image(features, image) if !image.to_film && !features.deformation),
    ) - phong;
    let tracers = count(
        |kernel| matches!(kernel, Kernel::Wavefront(features, _, Stage::Shade) if !features.deformation),
    );
    assert!(
        direct <= 30 && phong <= 4 && deforming <= 4 && tracers <= 6,
        "{direct}, {phong}, {deforming} and {tracers} kernels take software drivers too long to compile"
    );
    assert!(DeformStage::ALL.iter().all(|&stage| kernels.contains(&Kernel::Deform(stage))));

    let outputs = images.iter().map(|image| image.outputs).fold(Outputs::PROBES, Outputs::union);
    assert_eq!(outputs, Outputs::DIRECT);
    let develops_all =
        |kernel: &Kernel| matches!(*kernel, Kernel::Film(_, FilmStage::Develop(Outputs::SHADED)));
    assert!(kernels.iter().any(develops_all));
    let fidelities: BTreeSet<_> =
        images.iter().map(|image| image.fidelity).chain((phong > 0).then_some(Fidelity::Phong)).collect();
    assert_eq!(fidelities, Fidelity::ALL.into());
    let names = format!("{kernels:?}");
    let small = [
        "Patch",
        "Import(Base)",
        "Import(PartPose)",
        "Import(Scale)",
        "Import(Joint)",
        "Views",
        "Place",
        "Kinematics",
        "SortParts",
        "PartTree",
        "Rectangles",
        "GatherParts",
        "GatherCameras",
        "FirstMeshes",
        "ShadowMeshes",
        "Remainder",
        "Import(Size)",
        "ImportLights",
        "Divergence(Cameras)",
        "Divergence(Overlays)",
        "Convert",
    ];
    let film = [
        "CameraMedia",
        "Generate",
        "Trace(",
        "Shade",
        "Fused",
        "Path",
        "Whitted",
        "Accumulate",
        "Demodulate",
        "Denoise",
        "Temporal",
        "Bloom",
        "to_film: true",
    ];
    for name in small.into_iter().chain(["Probes", "Closest", "Occlusion", "Touch"]).chain(film) {
        assert!(names.contains(name), "no case launches {name}");
    }
}

#[test]
fn flushing_lanes_expose_code_that_breaks_the_rules() {
    fn careless<A: Arithmetic>() -> [u32; 3] {
        let float = Float::<Scalar<(), A>>;
        let underflow = float(1e-20) * float(1e-20) * float(1e30);
        let fused = float(0.1).loose_fma(float(10.0), float(-1.0));
        [underflow, float(0.0).min(-0.0), fused].map(|value| value.to_bits().0)
    }
    for (plain, flushed) in careless::<Ieee>().into_iter().zip(careless::<Flushing>()) {
        assert_ne!(plain, flushed);
    }
}

#[test]
#[should_panic(expected = "a kernel computed with inf")]
fn flushing_lanes_refuse_an_overflow() {
    let _ = Float::<Scalar<(), Flushing>>(1e30) * 1e30;
}

#[test]
fn the_differ_names_the_first_flipped_bit() {
    let normal = ((42 + 20) * 70 + 33) * 3 + 2;
    for (name, buffer, word, output, place) in [
        (
            "shapes",
            Buffer::Output(Output::Normals),
            normal,
            "normals",
            Place::Pixel { camera: 1, x: 33, y: 20 },
        ),
        ("mixed_scenes", Buffer::Output(Output::Depth), 71, "depth", Place::Pixel { camera: 1, x: 1, y: 1 }),
        ("probes", Buffer::Output(Output::ProbeHit), 103, "probe_hit", Place::Probe { camera: 1, probe: 2 }),
        ("casts", Buffer::Answers, 7, "occluded", Place::Query(7)),
    ] {
        let failure = case(name).verify(&spy(Tamper::Flip(buffer, word)).0).unwrap_err();
        let Failure::Differs { case, frame: 0, difference } = &failure else { panic!("{failure}") };
        assert_eq!((*case, difference.output, difference.place), (name, output, place));
        assert_ne!(difference.expected, difference.actual);
        assert_eq!(failure.to_string().lines().count(), 1);
    }
}

#[test]
fn the_self_test_refuses_a_device_that_is_one_bit_off() {
    assert!(matches!(
        Device::new(crate::spy::backend(Tamper::Flip(Buffer::Answers, 9)).0),
        Err(Error::Inexact { .. })
    ));
}

fn goldens(version: u32, lines: &str) -> Goldens {
    format!("pixel version {version}\n{lines}").parse().unwrap()
}

#[test]
fn a_missing_surplus_changed_or_outdated_golden_fails() {
    let device = Device::new(backend()).unwrap();
    let right = format!("depth 0 depth {:x}\n", case("depth").record(&device).unwrap()[0].arrays[0].hash());
    let verify = |version, lines: &str| case("depth").verify_against(&goldens(version, lines), &device);
    verify(PIXEL_VERSION, &right).unwrap();
    assert!(matches!(verify(PIXEL_VERSION, ""), Err(Failure::Missing { .. })));
    assert!(matches!(verify(PIXEL_VERSION, "depth 0 depth 1"), Err(Failure::Changed { .. })));
    assert!(matches!(verify(PIXEL_VERSION, &format!("{right}depth 1 rgb 1")), Err(Failure::Surplus { .. })));
    assert!(matches!(verify(PIXEL_VERSION + 1, &right), Err(Failure::Version(_))));
    assert_eq!(format!("pixel version 1\n{right}{right}").parse::<Goldens>(), Err(GoldenError::Malformed(3)));
}

#[test]
fn a_hash_changes_only_with_a_new_version_and_a_changelog_line() {
    let old = goldens(1, "a 0 rgb 1");
    goldens(1, "a 0 rgb 1\nb 0 rgb 2").may_replace(&old, "").unwrap();
    for lines in ["a 0 rgb 2", "b 0 rgb 1"] {
        assert!(matches!(
            goldens(1, lines).may_replace(&old, "\n## Unreleased\n## 0.1.0\npixel version 1"),
            Err(GoldenError::Changed(_))
        ));
    }
    let new = goldens(2, "a 0 rgb 2");
    assert_eq!(
        new.may_replace(&old, "\n## Unreleased\nPixel version 1. Pixel version 21."),
        Err(GoldenError::Unannounced(2))
    );
    let open = "\n## Unreleased\n- Pixel version 2: softer shadows.";
    new.may_replace(&old, open).unwrap();
    goldens(2, "a 0 rgb 3").may_replace(&new, open).unwrap();
}
