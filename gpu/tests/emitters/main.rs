//! The emitted code must forbid a driver to change any rounding. Software drivers would not reveal a lapse.

mod ptx;
mod recorder;
mod spirv;
mod stages;
mod wgsl;

use bitray_core::film::FilmStage;
use bitray_core::integrators::Wavefront;
use bitray_core::integrators::wavefront::Schedule;
use bitray_core::kernel::{
    BinStage, Cast, Conversion, DeformStage, DivergenceStage, Features, Image, ImageStage, Kernel,
    PhongFeatures, RotationFormat,
};
use bitray_core::lanes::{Atomic, Lanes};
use bitray_core::layout::{Buffer, Field, LightField};
use bitray_core::{ColorType, Fidelity, Output, OutputFormat, Outputs};
use bitray_gpu::program::{Binary, Expression, Program, Statement, for_each_statement};
use bitray_gpu::record::{record, record_with};
use std::collections::HashSet;
use std::sync::LazyLock;

const EVERYTHING: Features = Features {
    flattened: true,
    instancing: true,
    overlays: true,
    shapes: true,
    meshes: true,
    moving_meshes: true,
    deformation: true,
    exclusions: true,
    paints: true,
    overlay_lights: true,
    camera_bins: false,
    light_bins: false,
    alpha_masks: true,
    translucency: true,
    mirrors: true,
    rich_materials: true,
    lenses: true,
    rolling_shutter: true,
    noise: true,
    variations: true,
    material_extensions: true,
    coats: true,
    volumes: true,
    phong: PhongFeatures { is_on: false, shadows: false, mirrors: false, shadowless: false },
};

/// Every kind of kernel, with all features and outputs on.
static PROGRAMS: LazyLock<Vec<(Kernel, Program)>> = LazyLock::new(|| {
    let mut kernels = vec![Kernel::Patch, Kernel::Views, Kernel::Kinematics, Kernel::Place, Kernel::SelfTest];
    kernels.extend([Kernel::SortParts, Kernel::PartTree]);
    kernels.extend(DeformStage::ALL.map(Kernel::Deform));
    kernels.extend(BinStage::ALL.map(|stage| Kernel::Bin(EVERYTHING, stage)));
    kernels.extend(RotationFormat::ALL.map(Kernel::GatherParts));
    kernels.extend(RotationFormat::ALL.map(Kernel::GatherCameras));
    kernels.extend(LightField::ALL.map(Kernel::ImportLights));
    kernels.extend(Field::POSE.into_iter().chain(Field::STATE).map(Kernel::Import));
    kernels.extend(
        [Cast::Closest, Cast::Next, Cast::Batch, Cast::Occlusion, Cast::Touch]
            .map(|cast| Kernel::Cast(EVERYTHING, cast)),
    );
    kernels.push(Kernel::Probes(EVERYTHING, Outputs::PROBES));

    let image = |outputs, fidelity, multisampled| {
        Kernel::Image(EVERYTHING, Image { outputs, fidelity, multisampled, to_film: false })
    };
    let first_pass = Outputs::DIRECT.without(Outputs::PROBES).without(Outputs::FORWARD);
    kernels.push(image(Outputs::FORWARD, Fidelity::Low, false));
    for fidelity in [Fidelity::Low, Fidelity::Medium, Fidelity::High, Fidelity::VeryHigh] {
        kernels.extend([image(first_pass, fidelity, false), image(Outputs::COLOR, fidelity, true)]);
    }
    let binned = Features { camera_bins: true, light_bins: true, ..EVERYTHING };
    let image =
        Image { outputs: first_pass, fidelity: Fidelity::VeryHigh, multisampled: true, to_film: false };
    let phong = PhongFeatures { is_on: true, shadows: true, mirrors: true, shadowless: true };
    for features in [
        binned,
        Features { phong, ..binned },
        Features { phong: PhongFeatures { shadowless: false, ..phong }, ..binned },
    ] {
        kernels.push(Kernel::Image(features, image));
        let single = Kernel::Image(features, Image { multisampled: false, ..image });
        kernels.extend(ImageStage::ALL.map(|stage| single.image_stage(stage)));
    }
    for integrator in [Wavefront::Path { guides: true }, Wavefront::Whitted { guides: true, shading: None }] {
        for features in [EVERYTHING, Features { translucency: false, ..EVERYTHING }] {
            kernels
                .extend(Schedule::Rounds(1).stages().map(|stage| Kernel::stage(features, integrator, stage)));
        }
    }
    let film = [
        FilmStage::Accumulate { guides: true },
        FilmStage::Demodulate,
        FilmStage::Denoise,
        FilmStage::Temporal,
        FilmStage::Bloom,
        FilmStage::Develop(Outputs::SHADED),
    ];
    kernels.extend(film.map(|stage| Kernel::Film(EVERYTHING, stage)));
    kernels.push(Kernel::CameraMedia(EVERYTHING));
    kernels.extend(DivergenceStage::ALL.map(Kernel::Divergence));
    for color in ColorType::ALL {
        let format = OutputFormat { alpha: false, color, channels_first: true, miss: 0.0 };
        let conversions =
            [Output::Rgb, Output::Points].map(|output| Conversion::new(&format, output).unwrap());
        kernels.extend(conversions.map(Kernel::Convert));
    }
    let mut seen = HashSet::new();
    kernels.retain(|&kernel| seen.insert(kernel));
    kernels.into_iter().map(|kernel| (kernel, record(kernel))).collect()
});

/// A small program with both exact and loose arithmetic, for doctoring.
fn specimen() -> Program {
    record(Kernel::Cast(Features::default(), Cast::Closest))
}

/// A program with one atomic of each kind, one vote and one store of a quad.
fn scheduler() -> Program {
    record_with(|l, index| {
        let update = |operation| l.atomic(operation, Buffer::Counters, index & 1, index);
        let quad = [update(Atomic::Add), update(Atomic::Min), update(Atomic::Or), l.vote(index.lt(5))];
        l.store_quads(Buffer::Paths, index, &[quad]);
    })
}

/// How many float operations of each kind some code has.
#[derive(Debug, Default, PartialEq)]
struct Census {
    /// Additions, subtractions and multiplications.
    exact: usize,
    fused: usize,
}

impl Census {
    fn of(block: &[Statement]) -> Self {
        let mut census = Self::default();
        for_each_statement(block, &mut |statement| match statement {
            Statement::Let(_, Expression::Binary(Binary::Add | Binary::Sub | Binary::Mul, ..)) => {
                census.exact += 1
            }
            Statement::Let(_, Expression::LooseFma(..)) => census.fused += 1,
            _ => {}
        });
        census
    }

    fn must_be(self, recorded: Self) -> Result<(), String> {
        if self == recorded { Ok(()) } else { Err(format!("emitted {self:?}, but recorded {recorded:?}")) }
    }
}

#[track_caller]
fn assert_rejected(verdict: Result<(), String>, reason: &str) {
    let complaint = verdict.expect_err("the doctored code passed");
    assert!(complaint.contains(reason), "{complaint}");
}
