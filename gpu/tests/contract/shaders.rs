//! A shader program must give the bits of the function that it was recorded from, on scalar lanes and on the device.

use super::random::{INPUT_WORDS, Registers, Slices, THREADS, for_random_programs, run_pure};
use super::{answers, fill, pattern, threads};
use crate::{Gpu, device};
use bitray_core::lanes::{Float, Host, Lanes, Mask, Scalar, Stacks, State, Uint, each};
use bitray_core::layout::Buffer;
use bitray_core::shader::ShaderProgram;
use bitray_gpu::record::{Recorder, record_shader, record_with};

const WORDS: usize = Registers::<Host>::WORDS;

/// Runs `function` on a thread's input, and stores the result.
fn thread<L: Lanes>(l: L, index: Uint<L>, function: impl Fn(L, Registers<L>) -> Registers<L>) {
    let mut words = [Uint::from(0); WORDS];
    function(l, Registers::start(l, index)).to_words(&mut words);
    l.store_words(Buffer::Answers, index * WORDS as u32, &words);
}

type Lane<'a> = Scalar<Slices<'a>>;

fn on_scalar_lanes(
    input: &[u32],
    function: impl for<'a> Fn(Lane<'a>, Registers<Lane<'a>>) -> Registers<Lane<'a>>,
) -> Vec<u32> {
    let answers = vec![0.into(); THREADS * WORDS];
    (0..THREADS as u32)
        .for_each(|k| thread(Scalar::new(Slices { input, answers: &answers }), Uint(k), &function));
    answers.into_iter().map(|word| word.get()).collect()
}

fn assert_agrees(
    gpu: Option<&Gpu>,
    shader: ShaderProgram,
    direct: impl for<'a> Fn(Lane<'a>, Registers<Lane<'a>>) -> Registers<Lane<'a>>,
) {
    let input = pattern(7, INPUT_WORDS as usize);
    let expected = on_scalar_lanes(&input, direct);
    assert!(on_scalar_lanes(&input, |l, r| shader.run(l, r)) == expected, "scalar lanes differ");

    let program = record_with(|l, index| thread(l, index, |l, r| shader.run(l, r)));
    // The check of the index is one level.
    assert!(program.nesting(&program.body) <= 1 + shader.nesting());
    let Some(gpu) = gpu else { return };
    let mut queue = gpu.new_queue().unwrap();
    fill(&mut queue, Buffer::Input, &input);
    assert!(
        answers(&mut queue, &program, &threads(THREADS), expected.len()) == expected,
        "the device differs"
    );
}

fn assert_random_shaders_agree(cases: u32, gpu: Option<&Gpu>) {
    for_random_programs(cases, false, |steps| {
        let shader = record_shader(|l, r| run_pure(l, &steps, r)).unwrap();
        assert_agrees(gpu, shader, |l, r| run_pure(l, &steps, r));
        Ok(())
    });
}

#[test]
fn random_shaders_agree_on_scalar_lanes() {
    assert_random_shaders_agree(1000, None);
}

#[test]
fn random_shaders_agree_on_the_device() {
    let Some(gpu) = device() else { return };
    assert_random_shaders_agree(48, Some(&gpu));
}

/// Phis that rotate, a value from outside that each round reads early, and a branch in a loop's condition.
fn tangle<L: Lanes>(l: L, mut r: Registers<L>) -> Registers<L> {
    let [a, b, c, d] = r.words;
    let salt = d * 3;
    let turned = l.fold(d >> 29, [a, b, c, d], |_, k, [a, b, c, d]| [b, c, a, ((d ^ salt) + k) * (a + b)]);
    let halved = l.repeat(a, |x| l.when(x.has(1), x, |_| x >> 4).ge(100), |_, x| x >> 1);
    r.words = each(turned, |word| word + halved);
    // The product is exact, so fusing changes nothing.
    r.floats[0] = r.floats[1].loose_fma(2.0.into(), r.floats[2]);
    r
}

#[test]
fn values_survive_loops() {
    assert_agrees(device().as_ref(), record_shader(tangle).unwrap(), |l, r| tangle(l, r));
}

#[test]
fn division_by_zero_and_long_shifts_are_defined() {
    let shader = record_shader(|_, r: Registers<Recorder>| {
        let [a, b, ..] = r.words;
        Registers { words: [a / (b >> 31), a / 0, a << b, a >> b], ..r }
    });
    assert_agrees(device().as_ref(), shader.unwrap(), |_, r| {
        let [a, b, ..] = r.words.map(|word| word.0);
        Registers { words: [a, a, a.wrapping_shl(b), a.wrapping_shr(b)].map(Uint), ..r }
    });
}

#[test]
fn the_widest_state_passes_through_a_loop() {
    let shader = record_shader(|l, words: [Uint<Recorder>; 48]| {
        l.fold(words[3], words, |_, _, words| std::array::from_fn(|k| words[(k + 1) % 48]))
    });
    let input: [Uint<Host>; 48] = std::array::from_fn(|k| Uint(k as u32));
    let output: [Uint<Host>; 48] = shader.unwrap().run(Host::default(), input);
    assert!(output.iter().map(|word| word.0).eq((3..48).chain(0..3)));
}

#[test]
fn a_replay_nests_as_deep_as_the_shader_says() {
    let shader = record_shader(|l, x: Uint<Recorder>| {
        l.when(x.has(1), x, |l| l.fold(x, x, |l, _, x| l.iterate(x, |_, x| (x.has(2), x >> 1))))
    })
    .unwrap();
    assert_eq!(shader.nesting(), 4);
    let program = record_with(|l, index| l.store_words(Buffer::Answers, index, &[shader.run(l, index)]));
    assert_eq!(program.nesting(&program.body), 5);
}

#[test]
fn dead_code_leaves_no_trace() {
    let wasteful = record_shader(|l, x: Float<Recorder>| l.when(x.lt(0.0), (x, x), |_| (x, x * x)).0 + 1.0);
    assert_eq!(wasteful.unwrap(), record_shader(|_, x: Float<Recorder>| x + 1.0).unwrap());
}

#[track_caller]
fn assert_refused(reason: &str, function: impl FnOnce(Recorder, Uint<Recorder>) -> Uint<Recorder>) {
    let message = record_shader(function).unwrap_err().to_string();
    assert!(message.contains(reason), "{message}");
}

#[test]
fn impure_functions_are_refused() {
    assert_refused("buffers", |l, x| l.load(Buffer::Answers, x));
    assert_refused("buffers", |l, x| l.load_quads::<1>(Buffer::Input, x)[0][0]);
    assert_refused("parameters", |l, _| l.parameter(0));
    assert_refused("stacks", |l, x| l.peek(&l.stack(), x));
    assert_refused("buffers", |l, x| {
        l.when(x.has(1), (), |l| l.store_words(Buffer::Answers, x, &[x]));
        x
    });
    assert_refused("outside the branch", |l, mut x| {
        l.when(x.has(1), (), |_| x = x + 1);
        x
    });
}

fn nest<L: Lanes>(l: L, depth: u32, x: Uint<L>) -> Uint<L> {
    if depth == 0 { x + 1 } else { l.when(x.has(1 << depth), x, |l| nest(l, depth - 1, x)) }
}

#[test]
fn oversized_functions_are_refused() {
    assert_refused("registers", |_, x| {
        (0..200).map(|k| x + k).collect::<Vec<_>>().into_iter().fold(x, |a, b| a ^ b)
    });
    assert_refused("is 17, but must be 16 at most", |l, x| nest(l, 17, x));
    let wide = record_shader(|_, masks: [Mask<Recorder>; 49]| masks[0]);
    assert!(wide.unwrap_err().to_string().contains("input is 49"));
}
