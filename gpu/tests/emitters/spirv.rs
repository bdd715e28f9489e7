use crate::{Census, PROGRAMS, assert_rejected, scheduler, specimen};
use bitray_gpu::grid::{WORKGROUP_THREADS, workgroups};
use bitray_gpu::program::Program;
use bitray_gpu::spirv::{Target, emit, emit_for};
use rspirv::binary::Assemble;
use rspirv::dr::{Instruction, Module, Operand, load_words};
use rspirv::spirv::{Capability, Decoration, ExecutionMode, GlslStd450Op as Glsl, Op};
use std::collections::HashSet;
use std::io::Write;
use std::process::Command;

const NO_CONTRACTION: Operand = Operand::Decoration(Decoration::NoContraction);
const ROUND_TO_EVEN: [Operand; 2] =
    [Operand::ExecutionMode(ExecutionMode::RoundingModeRTE), Operand::LiteralBit32(32)];

/// The other instructions with a float result that every device agrees on.
const HARMLESS: [Op; 6] = [Op::Constant, Op::Bitcast, Op::Phi, Op::Select, Op::FNegate, Op::ConvertSToF];
const HARMLESS_EXTENDED: [Glsl; 4] = [Glsl::FAbs, Glsl::Floor, Glsl::FMin, Glsl::FMax];

fn check(module: &Module, program: &Program) -> Result<(), String> {
    if !module.execution_modes.iter().any(|mode| mode.operands[1..] == ROUND_TO_EVEN) {
        return Err("RoundingModeRTE is missing".into());
    }
    let protections = module.annotations.iter().filter(|note| note.operands[1] == NO_CONTRACTION);
    let protected: HashSet<_> = protections.map(|note| Some(note.operands[0].unwrap_id_ref())).collect();
    let float =
        module.types_global_values.iter().find(|it| it.class.opcode == Op::TypeFloat).unwrap().result_id;

    let mut emitted = Census::default();
    for instruction in module.all_inst_iter().filter(|instruction| instruction.result_type == float) {
        let is = |name: Glsl| instruction.operands[1] == Operand::LiteralExtInstInteger(name as u32);
        match (instruction.class.opcode, protected.contains(&instruction.result_id)) {
            (Op::FAdd | Op::FSub | Op::FMul, true) => emitted.exact += 1,
            (opcode @ (Op::FAdd | Op::FSub | Op::FMul), false) => {
                return Err(format!("{opcode:?} lacks NoContraction"));
            }
            (Op::ExtInst, false) if is(Glsl::Fma) => emitted.fused += 1,
            (Op::ExtInst, _) if HARMLESS_EXTENDED.into_iter().any(is) => {}
            (opcode, _) if HARMLESS.contains(&opcode) => {}
            (opcode, _) => return Err(format!("{opcode:?} {:?} is not allowed", instruction.operands)),
        }
    }
    emitted.must_be(Census::of(&program.body))
}

#[test]
fn every_kernel_fixes_its_rounding() {
    for (kernel, program) in &*PROGRAMS {
        assert_eq!(check(&load_words(emit(program)).unwrap(), program), Ok(()), "{kernel:?}");
    }
}

fn first(module: &mut Module, opcode: Op) -> &mut Instruction {
    module.all_inst_iter_mut().find(|instruction| instruction.class.opcode == opcode).unwrap()
}

#[test]
fn doctored_modules_are_rejected() {
    let program = specimen();
    let doctor = |change: &dyn Fn(&mut Module)| {
        let mut module = load_words(emit(&program)).unwrap();
        change(&mut module);
        check(&module, &program)
    };
    for opcode in [Op::FAdd, Op::FSub, Op::FMul] {
        let unprotect = |module: &mut Module| {
            let id = Operand::IdRef(first(module, opcode).result_id.unwrap());
            module.annotations.retain(|note| note.operands[0] != id);
        };
        assert_rejected(doctor(&unprotect), &format!("{opcode:?} lacks NoContraction"));
    }
    let unround =
        |module: &mut Module| module.execution_modes.retain(|mode| mode.operands[1..] != ROUND_TO_EVEN);
    assert_rejected(doctor(&unround), "RoundingModeRTE");

    let divide = |module: &mut Module| {
        let product = first(module, Op::FMul);
        *product =
            Instruction::new(Op::FDiv, product.result_type, product.result_id, product.operands.clone());
    };
    assert_rejected(doctor(&divide), "FDiv");

    for (name, reason) in [(Glsl::Sqrt, "is not allowed"), (Glsl::Fma, "but recorded")] {
        let replace_abs = |module: &mut Module| {
            let mut operands = module.all_inst_iter_mut().flat_map(|instruction| &mut instruction.operands);
            let abs = operands.find(|operand| **operand == Operand::LiteralExtInstInteger(Glsl::FAbs as u32));
            *abs.unwrap() = Operand::LiteralExtInstInteger(name as u32);
        };
        assert_rejected(doctor(&replace_abs), reason);
    }
}

/// The verdict of `spirv-val`, if it is installed.
fn validate(words: &[u32]) -> Option<Result<(), String>> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytemuck::cast_slice(words)).unwrap();
    let output =
        Command::new("spirv-val").args(["--target-env", "vulkan1.2"]).arg(file.path()).output().ok()?;
    Some(if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) })
}

#[test]
fn every_kernel_passes_spirv_val() {
    let mut broken = load_words(emit(&specimen())).unwrap();
    first(&mut broken, Op::FAdd).operands[0] =
        Operand::IdRef(first(&mut broken, Op::IAdd).result_id.unwrap());
    let Some(verdict) = validate(&broken.assemble()) else {
        return bitray_testing::skip("spirv-val", "it is not installed");
    };
    assert_rejected(verdict, "FAdd");

    for (kernel, program) in &*PROGRAMS {
        assert_eq!(validate(&emit(program)), Some(Ok(())), "{kernel:?}");
    }
    let plain = Target {
        rounds_to_even: false,
        preserves_special_values: false,
        subgroup_ballots: false,
        push_constant_bytes: 256,
    };
    assert_eq!(validate(&emit_for(&specimen(), plain)), Some(Ok(())));
    for target in [plain, Target::default()] {
        assert_eq!(validate(&emit_for(&scheduler(), target)), Some(Ok(())));
    }
}

#[test]
fn only_a_vote_on_a_device_with_ballots_asks_for_them() {
    let asks = |program: Program, subgroup_ballots| {
        let module =
            load_words(emit_for(&program, Target { subgroup_ballots, ..Target::default() })).unwrap();
        let ballot = Operand::Capability(Capability::GroupNonUniformBallot);
        module.capabilities.iter().any(|capability| capability.operands[0] == ballot)
    };
    assert_eq!(
        [asks(scheduler(), true), asks(scheduler(), false), asks(specimen(), true)],
        [true, false, false]
    );
}

#[test]
fn a_quad_is_one_store() {
    let module = load_words(emit(&scheduler())).unwrap();
    let stores: Vec<_> = module.all_inst_iter().filter(|it| it.class.opcode == Op::Store).collect();
    assert!(matches!(stores[..], [store] if store.operands.last() == Some(&Operand::LiteralBit32(16))));
}

#[test]
fn workgroups_cover_any_launch_within_the_limits_of_every_device() {
    for threads in [1, 128, 129, 1 << 22, (1 << 22) + 1, 65_536 * 128, 3_000_000_001, u32::MAX] {
        let [columns, rows] = workgroups(threads).map(u64::from);
        let covered = columns * rows * u64::from(WORKGROUP_THREADS);
        assert!(columns <= 65_535 && rows <= 65_535, "{threads}");
        assert!((threads.into()..=1 << 32).contains(&covered), "{threads}");
        assert!(covered - u64::from(threads) < rows * u64::from(WORKGROUP_THREADS), "{threads}");
    }
}
