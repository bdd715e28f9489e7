//! Programs that go beyond what Vulkan promises.

use crate::contract::{answers, fill, pattern, threads};
use crate::device;
use bitray_core::Output;
use bitray_core::kernel::Parameters;
use bitray_core::lanes::{Host, Lanes, State, Uint};
use bitray_core::layout::Buffer;
use bitray_engine::backend::Queue;
use bitray_gpu::record::record_with;
use bitray_gpu::spirv::{Arguments, Target};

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
    // A flag holds only 0 or 1.
    expected[..Parameters::<Host>::WORDS].copy_from_slice(&parameters.words()[..Parameters::<Host>::WORDS]);
    for (buffer, &word) in sources.into_iter().zip(&expected[Parameters::<Host>::WORDS..]) {
        fill(&mut queue, buffer, &[word]);
    }
    assert_eq!(answers(&mut queue, &program, &parameters, expected.len()), expected);
}
