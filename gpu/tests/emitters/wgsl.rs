use crate::{Census, PROGRAMS, assert_rejected, scheduler, specimen};
use bitray_gpu::program::{Kind, Program, Value};
use bitray_gpu::wgsl::{Pool, Target, emit, emit_for};

/// The calls that every device agrees on, given hidden operands, and the two that must be hidden themselves.
const CALLS: [&str; 18] = [
    "atomicAdd",
    "atomicMin",
    "atomicOr",
    "atomicLoad",
    "atomicStore",
    "abs",
    "min",
    "max",
    "select",
    "i32",
    "f32",
    "vec4u",
    "reverseBits",
    "bitcast<f32>",
    "bitcast<i32>",
    "bitcast<u32>",
    "fma",
    "floor",
];

/// Judges the text alone, but for which names are floats.
fn check(text: &str, program: &Program) -> Result<(), String> {
    let body = text.split_once("let zero = launch[").ok_or("the zero is not read at run time")?.1;
    let mut emitted = Census::default();
    for line in body.lines().skip(1) {
        check_tokens(line)?;
        let definition =
            line.strip_prefix("let v").and_then(|line| line.strip_suffix(';')?.split_once(" = "));
        let Some((number, expression)) = definition else { continue };
        if program.kind(Value(number.parse().unwrap())) != Kind::F32 {
            continue;
        }
        let hidden =
            expression.strip_prefix("bitcast<f32>(bitcast<u32>(").and_then(|it| it.strip_suffix(") ^ zero)"));
        let count =
            |patterns: &[&str]| patterns.iter().map(|it| expression.matches(it).count()).sum::<usize>();
        let (exact, fused, floors) = (count(&[" + ", " - ", " * "]), count(&["fma("]), count(&["floor("]));
        match (exact + fused + floors, hidden, count(&[" / ", " % "])) {
            (0, _, 0) | (1, Some(_), 0) => {}
            _ => return Err(format!("{line} leaves a compiler a choice")),
        }
        emitted = Census { exact: emitted.exact + exact, fused: emitted.fused + fused };
    }
    emitted.must_be(Census::of(&program.body))
}

fn check_tokens(line: &str) -> Result<(), String> {
    let is_separator = |c: char| " ,;()[]-!".contains(c);
    let mut callees = line.match_indices('(').filter_map(|(at, _)| line[..at].rsplit(is_separator).next());
    if let Some(callee) = callees.find(|callee| !callee.is_empty() && !CALLS.contains(callee)) {
        return Err(format!("{callee} is not allowed"));
    }
    let is_float = |token: &str| token.starts_with(|c: char| c.is_ascii_digit()) && token.contains('.');
    let mut constants = line.split("bitcast<f32>(0x").skip(1);
    if line.split(is_separator).any(is_float)
        || constants.any(|it| !it.split(')').next().unwrap().ends_with(" ^ zero"))
    {
        return Err(format!("{line} shows a float constant"));
    }
    Ok(())
}

#[test]
fn every_kernel_hides_its_arithmetic() {
    for (kernel, program) in &*PROGRAMS {
        assert_eq!(check(&emit(program), program), Ok(()), "{kernel:?}");
    }
}

/// Browsers promise 8 storage buffers, and a pool that is also written is slow to read. Only the small launches
/// that fill the `World` pool may do that.
#[test]
fn every_kernel_binds_few_pools_and_reads_none_that_it_writes() {
    for (kernel, program) in &*PROGRAMS {
        assert!(emit(program).matches("var<storage").count() <= 8, "{kernel:?}");
        let mut read = program.buffers.iter().filter(|buffer| !program.written.contains(buffer));
        let is_written =
            |pool| pool != Pool::World && program.written.iter().any(|&buffer| Pool::of(buffer) == pool);
        assert_eq!(read.find(|&&buffer| is_written(Pool::of(buffer))), None, "{kernel:?}");
    }
}

#[test]
fn doctored_code_is_rejected() {
    let program = specimen();
    let text = emit(&program);
    let doctor = |from: &str, to: &str| check(&text.replacen(from, to, 1), &program);
    let product =
        text.lines().find(|line| line.contains("(bitcast<u32>(v") && line.contains(" * v")).unwrap();
    let rewrite = |from, to| doctor(product, &product.replace(from, to));
    assert_rejected(rewrite(" ^ zero", ""), "a choice");
    assert_rejected(rewrite(" * ", " * v1 + "), "a choice");
    assert_rejected(rewrite(" * ", " / "), "a choice");
    assert_rejected(rewrite(" * ", " * 2.0 * "), "a float constant");
    assert_rejected(doctor(product, ""), "but recorded");
    assert_rejected(doctor("0x0u ^ zero", "0x0u"), "a float constant");
    assert_rejected(doctor("abs(", "sqrt("), "sqrt");
    assert_rejected(doctor("let zero = launch", "let zero = 0u; //"), "at run time");
}

#[test]
fn counters_are_atomic_quads_are_vectors_and_ballots_are_optional() {
    let text = emit(&scheduler());
    for expected in ["Counters: array<atomic<u32>>", "read_write> Paths: array<vec4u>", "] = vec4u("] {
        assert!(text.contains(expected), "{expected}");
    }
    assert!(!text.contains("subgroup"));
    assert!(emit_for(&scheduler(), Target { subgroup_ballots: true }).contains("subgroupBallot("));
}
