//! Programs that each probe one part of the emitter.

use crate::{answers, device, fill, pattern, read, threads};
use bitray_core::Output;
use bitray_core::kernel::{Kernel, Parameters, self_test};
use bitray_core::lanes::{Float, Host, Lanes, State, Uint, each};
use bitray_core::layout::Buffer;
use bitray_core::rng::HashedStream;
use bitray_engine::Error;
use bitray_engine::backend::{Backend, Queue};
use bitray_gpu::record::record_with;
use bitray_gpu::spirv::{Arguments, Target};

#[test]
fn the_self_test_gives_the_scalar_bits() {
    let Some(vulkan) = device() else { return };
    let expected: Vec<_> =
        (0..1000).flat_map(|index| self_test::results::<Host>(Uint(index)).map(|it| it.0)).collect();
    let mut queue = vulkan.new_queue().unwrap();
    queue.reserve(Buffer::Answers, expected.len()).unwrap();
    queue.launch(Kernel::SelfTest, &threads(1000)).unwrap();
    assert!(read(&mut queue, Buffer::Answers, expected.len()) == expected);
}

fn operands<L: Lanes>(index: Uint<L>) -> [Float<L>; 3] {
    each([0, 1, 2], |k| HashedStream::new(index).uniform(k) + 0.5)
}

#[test]
fn a_loose_fma_loosens_nothing_around_it() {
    let Some(vulkan) = device() else { return };
    let program = record_with(|l, index| {
        let [a, b, c] = operands(index);
        let results =
            [a.loose_fma(b, c), a * b + c, (a * 3.0).loose_fma(5.0.into(), c), a.loose_fma(b, c) - c];
        l.store_words(Buffer::Answers, index * 4, &results.map(Float::to_bits));
    });
    let words = answers(&mut vulkan.new_queue().unwrap(), &program, &threads(1000), 4000);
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
    let Some(vulkan) = device() else { return };
    let count = 65_536 * 128 + 77;
    let program = record_with(|l, index| l.store_words(Buffer::Answers, index, &[index + 1]));
    let words = answers(&mut vulkan.new_queue().unwrap(), &program, &threads(count), count + 1000);
    assert!(words.into_iter().eq((1..=count as u32).chain([0; 1000])));
}

#[test]
fn a_buffer_may_exceed_the_least_storage_buffer_range() {
    let Some(vulkan) = device() else { return };
    let (far, mut queue) = ((128 << 20) / 4 + 400, vulkan.new_queue().unwrap());
    queue.reserve(Buffer::Input, far as usize + 8).unwrap();
    queue.write(Buffer::Input, far as usize, &[1, 2, 3, 4, 5, 6, 7, 8]).unwrap();
    let program = record_with(|l, index| {
        let [_, quad] = l.load_quads(Buffer::Input, index + far / 4);
        l.store_words(Buffer::Answers, index, &[quad[2], l.load(Buffer::Input, index + far + 1)]);
    });
    assert_eq!(answers(&mut queue, &program, &threads(1), 2), [7, 2]);
}

#[test]
fn arguments_may_exceed_the_push_constants() {
    let Some(vulkan) = device() else { return };
    let (sources, mut queue) = (Output::ALL.map(Buffer::Output), vulkan.new_queue().unwrap());
    let program = record_with(|l, index| {
        let parameters = (0..Parameters::<Host>::WORDS).map(|word| l.parameter(word));
        let words: Vec<_> = parameters.chain(sources.map(|buffer| l.load(buffer, index))).collect();
        l.store_words(Buffer::Answers, index, &words);
    });
    assert!(!Arguments::new(&program, Target::default()).are_pushed);

    let mut expected = pattern(1, Parameters::<Host>::WORDS + sources.len());
    expected[0] = 1;
    let parameters = Parameters::from_words(&expected.iter().copied().map(Uint).collect::<Vec<_>>());
    for (buffer, &word) in sources.into_iter().zip(&expected[Parameters::<Host>::WORDS..]) {
        fill(&mut queue, buffer, &[word]);
    }
    assert_eq!(answers(&mut queue, &program, &parameters, expected.len()), expected);
}

#[test]
fn long_loops_run_in_full_or_are_an_error() {
    let Some(vulkan) = device() else { return };
    let program = record_with(|l, index| {
        let rounds = Parameters::read(l).grid;
        let sum = l.fold(rounds, Float::from(0.0), |l, _, sum| l.fold(rounds, sum, |_, _, sum| sum + 1.0));
        l.store_words(Buffer::Answers, index, &[sum.truncate()]);
    });
    let (mut queue, rounds) =
        (vulkan.new_queue().unwrap(), |count| Parameters { grid: Uint(count), ..threads(1) });
    queue.reserve(Buffer::Answers, 1).unwrap();
    // SAFETY: the one thread writes one word.
    match unsafe { queue.run(&program, &rounds(400)) } {
        Err(Error::Driver { message, .. }) if vulkan.info().emulated => {
            assert!(message.contains("short"), "{message}")
        }
        result => {
            result.unwrap();
            assert_eq!(read(&mut queue, Buffer::Answers, 1), [160_000]);
        }
    }
    assert_eq!(answers(&mut queue, &program, &rounds(200), 1), [40_000]);
}
