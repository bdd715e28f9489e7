//! Programs that each probe one part of the emitter.

use super::{answers, read, threads};
use crate::device;
use bitray_core::kernel::{FrameConstants, Kernel, Parameters, self_test};
use bitray_core::lanes::{Float, Host, Lanes, State, Uint, each};
use bitray_core::layout::Buffer;
use bitray_core::rng::HashedStream;
use bitray_engine::Error;
use bitray_engine::backend::{Backend, Queue};
use bitray_gpu::record::record_with;

#[test]
fn the_self_test_gives_the_scalar_bits() {
    let Some(gpu) = device() else { return };
    let expected: Vec<_> =
        (0..1000).flat_map(|index| self_test::results::<Host>(Uint(index)).map(|it| it.0)).collect();
    let mut queue = gpu.new_queue().unwrap();
    queue.reserve(Buffer::Answers, expected.len()).unwrap();
    queue.launch(Kernel::SelfTest, &threads(1000)).unwrap();
    assert!(read(&mut queue, Buffer::Answers, expected.len()) == expected);
}

fn operands<L: Lanes>(index: Uint<L>) -> [Float<L>; 3] {
    each([0, 1, 2], |k| HashedStream::new(index).uniform(k) + 0.5)
}

#[test]
fn a_loose_fma_loosens_nothing_around_it() {
    let Some(gpu) = device() else { return };
    let program = record_with(|l, index| {
        let [a, b, c] = operands(index);
        let results =
            [a.loose_fma(b, c), a * b + c, (a * 3.0).loose_fma(5.0.into(), c), a.loose_fma(b, c) - c];
        l.store_words(Buffer::Answers, index * 4, &results.map(Float::to_bits));
    });
    let words = answers(&mut gpu.new_queue().unwrap(), &program, &threads(1000), 4000);
    for (index, &[loose, exact, after_exact, before_exact]) in
        (0..).zip(bytemuck::cast_slice::<_, [f32; 4]>(&words))
    {
        let [a, b, c] = operands::<Host>(Uint(index)).map(|it| it.0);
        let either = |a: f32, b: f32| [a * b + c, a.mul_add(b, c)];
        assert_eq!(exact, a * b + c);
        assert!(either(a, b).contains(&loose));
        assert!(either(a * 3.0, 5.0).contains(&after_exact));
        assert!(either(a, b).map(|sum| sum - c).contains(&before_exact));
    }
}

#[test]
fn a_launch_may_exceed_65535_workgroups() {
    let Some(gpu) = device() else { return };
    let count = 65_536 * 128 + 77;
    let program = record_with(|l, index| l.store_words(Buffer::Answers, index, &[index + 1]));
    let words = answers(&mut gpu.new_queue().unwrap(), &program, &threads(count), count + 1000);
    assert!(words.into_iter().eq((1..=count as u32).chain([0; 1000])));
}

#[test]
fn long_loops_run_in_full_or_are_an_error() {
    let Some(gpu) = device() else { return };
    let program = record_with(|l, index| {
        let rounds = FrameConstants::read(l).grid;
        let sum = l.fold(rounds, Float::from(0.0), |l, _, sum| l.fold(rounds, sum, |_, _, sum| sum + 1.0));
        l.store_words(Buffer::Answers, index, &[sum.truncate()]);
    });
    let (mut queue, rounds) = (gpu.new_queue().unwrap(), |count| {
        Parameters::new(1, FrameConstants { grid: Uint(count), ..State::zero() }, ())
    });
    queue.reserve(Buffer::Answers, 1).unwrap();
    // SAFETY: the one thread writes one word.
    match unsafe { queue.run(&program, &rounds(400)) }.and_then(|()| queue.sync()) {
        Err(Error::Driver { message, .. }) if gpu.info().emulated => {
            assert!(message.contains("short"), "{message}")
        }
        result => {
            result.unwrap();
            assert_eq!(read(&mut queue, Buffer::Answers, 1), [160_000]);
        }
    }
    assert_eq!(answers(&mut queue, &program, &rounds(200), 1), [40_000]);
}

#[test]
fn quads_are_stored_whole_with_or_without_single_words_beside_them() {
    let Some(gpu) = device() else { return };
    for stores_a_word in [false, true] {
        let program = record_with(|l, index| {
            let quad = |first: u32| [0, 1, 2, 3].map(|k| index * 8 + first + k);
            l.store_quads(Buffer::Paths, index * 2, &[quad(0), quad(4)]);
            if stores_a_word {
                l.store_words(Buffer::Paths, index * 8 + 5, &[index * 8 + 5]);
            }
            l.store_quads(Buffer::Answers, index * 2, &l.load_quads::<2>(Buffer::Paths, index * 2));
        });
        let mut queue = gpu.new_queue().unwrap();
        queue.reserve(Buffer::Paths, 8000).unwrap();
        let words = answers(&mut queue, &program, &threads(1000), 8004);
        assert!(words.into_iter().eq((0..8000).chain([0; 4])));
    }
}
