use crate::{Census, PROGRAMS, assert_rejected, scheduler, specimen};
use bitray_core::lanes::Lanes;
use bitray_core::layout::Buffer;
use bitray_gpu::program::{Program, Statement, for_each_statement};
use bitray_gpu::ptx::emit;
use bitray_gpu::record::record_with;

const EXACT: [&str; 3] = ["add.rn.f32", "sub.rn.f32", "mul.rn.f32"];
const FUSED: &str = "fma.rn.f32";

/// The other float instructions that every device agrees on. Floor and truncation name their own rounding.
const HARMLESS: [&str; 10] = [
    "cvt.rn.f32.s32",
    "cvt.rmi.f32.f32",
    "cvt.rzi.s32.f32",
    "neg.f32",
    "abs.f32",
    "min.f32",
    "max.f32",
    "setp.lt.f32",
    "setp.le.f32",
    "setp.eq.f32",
];

fn check(text: &str, program: &Program) -> Result<(), String> {
    let mut emitted = Census::default();
    let is_float =
        |token: &&str| ["f16", "f32", "f64"].iter().any(|width| token.contains(&format!(".{width}")));
    for instruction in text.split_whitespace().filter(is_float) {
        match instruction {
            FUSED => emitted.fused += 1,
            _ if EXACT.contains(&instruction) => emitted.exact += 1,
            _ if HARMLESS.contains(&instruction) => {}
            _ => return Err(format!("{instruction} is not allowed")),
        }
    }
    // A loop's head is printed a second time, at its end.
    let mut recorded = Census::of(&program.body);
    for_each_statement(&program.body, &mut |statement| {
        if let Statement::Loop { head, .. } = statement {
            let again = Census::of(head);
            recorded = Census { exact: recorded.exact + again.exact, fused: recorded.fused + again.fused };
        }
    });
    emitted.must_be(recorded)
}

#[test]
fn every_kernel_fixes_its_rounding() {
    for (kernel, program) in &*PROGRAMS {
        assert_eq!(check(&emit(program), program), Ok(()), "{kernel:?}");
    }
}

#[test]
fn doctored_code_is_rejected() {
    let program = specimen();
    let text = emit(&program);
    let doctor = |from, to| check(&text.replacen(from, to, 1), &program);
    let unrounded = ["add.f32", "sub.f32", "mul.f32", "cvt.rz.f32.s32", "mul.rn.ftz.f32", "mad.f32"];
    let inexact = ["div.rn.f32", "sqrt.rn.f32", "rcp.rn.f32", "ex2.approx.f32"];
    for instruction in unrounded.into_iter().chain(inexact) {
        assert_rejected(doctor("mul.rn.f32", instruction), instruction);
    }
    assert_rejected(doctor("add.rn.f32", FUSED), "but recorded");
}

#[test]
fn atomics_votes_and_quads_have_their_instructions() {
    let text = emit(&scheduler());
    let atomics = ["atom.global.add.u32", "atom.global.min.u32", "atom.global.or.b32"];
    let others = ["activemask.b32", "vote.sync.ballot.b32", "popc.b32", "st.global.v4.b32"];
    for instruction in atomics.into_iter().chain(others) {
        assert_eq!(text.matches(instruction).count(), 1, "{instruction}");
    }
    assert!(!text.contains("st.global.b32"));
}

#[test]
fn both_parts_of_a_texels_address_are_added_in_64_bits() {
    let text =
        emit(&record_with(|l, index| l.store_words(Buffer::Answers, index, &[l.load_texel(index, index)])));
    let base = format!("%buffer{}", Buffer::Textures.index());
    let fetch = format!(
        "mad.wide.u32 %address, %v0, 16, {base};\nmad.wide.u32 %address, %v0, 4, %address;\nld.global.nc"
    );
    assert!(text.contains(&fetch), "{text}");
}
