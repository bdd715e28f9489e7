//! Random lane programs must give the same bits on the device as on scalar lanes.

use super::{answers, fill, pattern, threads};
use crate::device;
use bitray_core::lanes::{Float, Host, Lanes, Mask, Memory, Scalar, Stacks, State, Uint, each};
use bitray_core::layout::Buffer;
use bitray_gpu::record::record_with;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::cell::Cell;

pub const THREADS: usize = 150;
pub const INPUT_WORDS: u32 = 1024;
const STACK_SLOTS: u32 = 8;
/// Each thread's part of `Answers`: words for `Store`, then its final registers.
const SCRATCH_WORDS: u32 = 8;
const THREAD_WORDS: u32 = SCRATCH_WORDS + Registers::<Host>::WORDS as u32;

/// A step. Its array names the register to write and three to read.
#[derive(Clone, Debug)]
pub enum Step {
    Float(u8, [usize; 4]),
    Word(u8, [usize; 4]),
    Mask(u8, [usize; 4]),
    Constant(u32, [usize; 4]),
    Swap([usize; 4]),
    LoadQuad([usize; 4]),
    Store([usize; 4]),
    Poke([usize; 4]),
    When(usize, Vec<Step>),
    /// Runs up to three times, as a word says.
    Repeat(usize, Vec<Step>),
}

impl Step {
    fn uses_memory(&self) -> bool {
        matches!(self, Self::LoadQuad(_) | Self::Store(_) | Self::Poke(_) | Self::Word(14.., _))
    }
}

/// Checks seeded random programs, which use buffers and stacks only if `memory` allows it.
pub fn for_random_programs(cases: u32, memory: bool, check: impl Fn(Vec<Step>) -> Result<(), TestCaseError>) {
    let config =
        Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    TestRunner::new(config).run(&steps(memory), check).unwrap();
}

fn steps(memory: bool) -> impl Strategy<Value = Vec<Step>> {
    let registers = || prop::array::uniform4(0..4usize);
    let simple = prop_oneof![
        6 => (0..13u8, registers()).prop_map(|(operation, at)| Step::Float(operation, at)),
        6 => (0..16u8, registers()).prop_map(|(operation, at)| Step::Word(operation, at)),
        4 => (0..9u8, registers()).prop_map(|(operation, at)| Step::Mask(operation, at)),
        1 => (any::<u32>(), registers()).prop_map(|(bits, at)| Step::Constant(bits, at)),
        3 => registers().prop_map(Step::Swap),
        1 => registers().prop_map(Step::LoadQuad),
        2 => registers().prop_map(Step::Store),
        2 => registers().prop_map(Step::Poke),
    ];
    let simple = simple.prop_filter("it uses memory", move |step| memory || !step.uses_memory());
    let step = simple.prop_recursive(3, 24, 4, |inner| {
        (any::<bool>(), 0..4usize, prop::collection::vec(inner, 0..6))
            .prop_map(|(loops, at, body)| if loops { Step::Repeat(at, body) } else { Step::When(at, body) })
    });
    prop::collection::vec(step, 1..16)
}

#[derive(Clone, Copy, State)]
pub struct Registers<L: Lanes> {
    pub floats: [Float<L>; 4],
    pub words: [Uint<L>; 4],
    pub masks: [Mask<L>; 4],
}

/// Keeps floats clear of what devices may treat differently: subnormals, infinities and negative zero.
fn tame<L: Lanes>(value: Float<L>) -> Float<L> {
    value.clamp(-1e6, 1e6).flush_to_zero()
}

fn float_of<L: Lanes>(word: Uint<L>) -> Float<L> {
    tame(((word >> 8) - (1 << 23)).to_float() * 1.3e-6)
}

struct Thread<L: Stacks> {
    stacks: [L::Stack; 2],
    scratch: Uint<L>,
}

/// Runs steps that use no memory.
pub fn run_pure<L: Stacks>(l: L, steps: &[Step], registers: Registers<L>) -> Registers<L> {
    Thread::new(l, 0.into()).block(l, steps, registers)
}

impl<L: Stacks> Thread<L> {
    fn new(l: L, index: Uint<L>) -> Self {
        Self { stacks: [l.stack(), l.stack()], scratch: index * THREAD_WORDS }
    }

    fn run(l: L, index: Uint<L>, steps: &[Step]) {
        let (start, mut thread) = (Registers::start(l, index), Self::new(l, index));
        for slot in 0..STACK_SLOTS {
            l.poke(&mut thread.stacks[0], slot.into(), index + slot);
            l.poke(&mut thread.stacks[1], slot.into(), index * slot);
        }
        let mut end = [Uint::from(0); (THREAD_WORDS - SCRATCH_WORDS) as usize];
        thread.block(l, steps, start).to_words(&mut end);
        l.store_words(Buffer::Answers, thread.scratch + SCRATCH_WORDS, &end);
    }

    fn block(&mut self, l: L, steps: &[Step], registers: Registers<L>) -> Registers<L> {
        steps.iter().fold(registers, |registers, step| self.step(l, step, registers))
    }

    fn step(&mut self, l: L, step: &Step, mut r: Registers<L>) -> Registers<L> {
        match *step {
            Step::Float(operation, [to, from @ ..]) => r.floats[to] = tame(r.float(operation, from)),
            Step::Word(operation, [to, from @ ..]) => r.words[to] = self.word(l, &r, operation, from),
            Step::Mask(operation, [to, from @ ..]) => r.masks[to] = r.mask(operation, from),
            Step::Constant(bits, [a, b, c, _]) => {
                (r.floats[a], r.words[b], r.masks[c]) =
                    (float_of(bits.into()), bits.into(), (bits & 1 == 1).into());
            }
            Step::Swap([a, b, c, d]) => {
                r.floats.swap(a, b);
                r.words.swap(b, c);
                r.masks.swap(c, d);
            }
            Step::LoadQuad([a, b, ..]) => r.words = l.load_quads::<4>(Buffer::Input, r.words[a] & 127)[b],
            Step::Store([a, b, c, _]) => {
                l.store_words(
                    Buffer::Answers,
                    self.scratch + (r.words[a] & 3),
                    &[r.words[b], r.floats[c].to_bits()],
                );
            }
            Step::Poke([a, b, c, _]) => {
                l.poke(&mut self.stacks[c % 2], r.words[a] & (STACK_SLOTS - 1), r.words[b])
            }
            Step::When(a, ref body) => r = l.when(r.masks[a], r, |l| self.block(l, body, r)),
            Step::Repeat(a, ref body) => r = l.fold(r.words[a] >> 30, r, |l, _, r| self.block(l, body, r)),
        }
        r
    }

    fn word(&self, l: L, r: &Registers<L>, operation: u8, [i, j, k]: [usize; 3]) -> Uint<L> {
        let (a, b) = (r.words[i], r.words[j]);
        match operation {
            0 => a + b,
            1 => a - b,
            2 => a * b,
            3 => a / ((b >> (a & 31)) | 1),
            4 => a & b,
            5 => a | b,
            6 => a ^ b,
            7 => a << (b & 31),
            8 => a >> (b & 31),
            9 => a.signed_min(b),
            10 => a.signed_max(b),
            11 => r.masks[k].select(a, b),
            12 => r.floats[k].truncate(),
            13 => r.floats[k].to_bits(),
            14 => l.load(Buffer::Input, a & (INPUT_WORDS - 1)),
            _ => l.peek(&self.stacks[k % 2], a & (STACK_SLOTS - 1)),
        }
    }
}

impl<L: Lanes> Registers<L> {
    /// What a thread makes of its part of `Input`.
    pub fn start(l: L, index: Uint<L>) -> Self {
        let [words, others] = l.load_quads(Buffer::Input, index);
        Self { floats: each(others, float_of), words, masks: each(words, |word| word.has(1 << 20)) }
    }

    fn float(&self, operation: u8, [i, j, k]: [usize; 3]) -> Float<L> {
        let [a, b, c] = [i, j, k].map(|at| self.floats[at]);
        match operation {
            0 => a + b,
            1 => a - b,
            2 => a * b,
            3 => a * b + c,
            4 => (a + b) - (a + c),
            5 => a * 0.3 * 0.7 - b * c,
            6 => a.min(b),
            7 => a.max(b),
            8 => -a,
            9 => a.abs(),
            10 => a.floor(),
            11 => self.masks[k].select(a, b),
            _ => float_of(self.words[k]),
        }
    }

    fn mask(&self, operation: u8, [i, j, _]: [usize; 3]) -> Mask<L> {
        match operation {
            0 => self.floats[i].lt(self.floats[j]),
            1 => self.floats[i].le(self.floats[j]),
            2 => self.floats[i].eq(self.floats[j]),
            3 => self.words[i].lt(self.words[j]),
            4 => self.words[i].eq(self.words[j]),
            5 => self.masks[i] & self.masks[j],
            6 => self.masks[i] | self.masks[j],
            7 => self.masks[i] ^ self.masks[j],
            _ => !self.masks[i],
        }
    }
}

#[derive(Clone, Copy)]
pub struct Slices<'a> {
    pub input: &'a [u32],
    pub answers: &'a [Cell<u32>],
}

impl Memory for Slices<'_> {
    fn parameter(self, _: usize) -> u32 {
        unreachable!("no step reads a parameter")
    }

    fn load(self, _: Buffer, word: usize) -> u32 {
        self.input[word]
    }

    fn store(self, _: Buffer, word: usize, value: u32) {
        self.answers[word].set(value);
    }
}

#[test]
fn random_programs_give_the_scalar_bits() {
    let Some(gpu) = device() else { return };
    let input = pattern(7, INPUT_WORDS as usize);
    for_random_programs(64, true, |steps| {
        let mut expected = vec![0; THREADS * THREAD_WORDS as usize];
        let memory = Slices { input: &input, answers: Cell::from_mut(&mut expected[..]).as_slice_of_cells() };
        (0..THREADS as u32).for_each(|index| Thread::run(Scalar::<_>::new(memory), Uint(index), &steps));

        let mut queue = gpu.new_queue().unwrap();
        fill(&mut queue, Buffer::Input, &input);
        let program = record_with(|l, index| Thread::run(l, index, &steps));
        let actual = answers(&mut queue, &program, &threads(THREADS), expected.len());
        let difference =
            actual.iter().zip(&expected).enumerate().find(|(_, (actual, expected))| actual != expected);
        prop_assert_eq!(difference, None);
        Ok(())
    });
}
