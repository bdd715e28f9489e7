//! Many threads updating the same counters.

use super::{answers, fill, pattern, read, threads};
use crate::device;
use bitray_core::lanes::{Atomic, Lanes, Uint};
use bitray_core::layout::Buffer::{Answers, Counters, Input};
use bitray_gpu::record::record_with;

const THREADS: usize = 10_007;

#[test]
fn threads_that_add_to_one_counter_get_distinct_tickets() {
    let Some(gpu) = device() else { return };
    let program = record_with(|l, index| {
        // The two adds are the same expression, and only some threads reach them.
        let take = || l.atomic(Atomic::Add, Counters, 1.into(), 1.into());
        let tickets = l.when((index & 3).ne(0), [Uint::from(0); 2], |_| [take(), take()]);
        l.store_words(Answers, index * 2, &tickets);
    });
    let mut queue = gpu.new_queue().unwrap();
    fill(&mut queue, Counters, &[7, 1, 9]);
    let mut tickets = answers(&mut queue, &program, &threads(THREADS), 2 * THREADS);
    tickets.retain(|&ticket| ticket != 0);
    tickets.sort_unstable();
    let count = 2 * (THREADS - THREADS.div_ceil(4)) as u32;
    assert!(tickets.into_iter().eq(1..=count));
    assert_eq!(read(&mut queue, Counters, 3), [7, count + 1, 9]);
}

#[test]
fn updates_whose_results_are_unused_give_the_scalar_words() {
    let Some(gpu) = device() else { return };
    // Half of the values have their top bit set, which a signed minimum would prefer.
    let sparse = pattern(1, THREADS).into_iter().map(|word| word & (1 << (word % 29)));
    let cases = [
        (Atomic::Add, 5, pattern(1, THREADS)),
        (Atomic::Min, u32::MAX, pattern(2, THREADS)),
        (Atomic::Or, 1 << 30, sparse.collect()),
    ];
    for (operation, start, values) in cases {
        let mut expected = [start; 256];
        for (index, &value) in values.iter().enumerate() {
            expected[index % 256] = operation.apply(expected[index % 256], value);
        }
        let program = record_with(|l, index| {
            l.atomic(operation, Counters, index & 255, l.load(Input, index));
        });
        let mut queue = gpu.new_queue().unwrap();
        fill(&mut queue, Input, &values);
        fill(&mut queue, Counters, &[start; 256]);
        answers(&mut queue, &program, &threads(THREADS), 1);
        assert_eq!(read(&mut queue, Counters, 256), expected, "{operation:?}");
    }
}

#[test]
fn a_thread_sees_its_own_stores_and_updates_in_order() {
    let Some(gpu) = device() else { return };
    let program = record_with(|l, index| {
        let word = index * 4;
        l.store_quads(Counters, index, &[[index, 20.into(), 5.into(), 0.into()]]);
        let before = l.load(Counters, word);
        let updates = [(Atomic::Add, 0, 3), (Atomic::Min, 1, 11), (Atomic::Or, 2, 6)];
        let [added, least, merged] =
            updates.map(|(operation, k, value)| l.atomic(operation, Counters, word + k, value.into()));
        l.store_words(Counters, word + 3, &[l.load(Counters, word)]);
        let [after] = l.load_quads(Counters, index);
        l.store_quads(Answers, index * 2, &[[before, added, least, merged], after]);
    });
    let mut queue = gpu.new_queue().unwrap();
    fill(&mut queue, Counters, &[0; 4 * 300]);
    let expected = (0..300).flat_map(|index| [index, index, 20, 5, index + 3, 11, 7, index + 3]);
    assert!(answers(&mut queue, &program, &threads(300), 8 * 300).into_iter().eq(expected));
}

#[test]
fn a_few_threads_drain_a_queue_of_work_once() {
    let Some(gpu) = device() else { return };
    let program = record_with(|l, _| {
        l.iterate((), |l, ()| {
            let item = l.atomic(Atomic::Add, Counters, 0.into(), 1.into());
            let exists = item.lt(THREADS as u32);
            l.when(exists, (), |l| _ = l.atomic(Atomic::Add, Counters, item + 1, item + 1));
            (exists, ())
        })
    });
    let mut queue = gpu.new_queue().unwrap();
    fill(&mut queue, Counters, &vec![0; THREADS + 1]);
    answers(&mut queue, &program, &threads(200), 1);
    let expected = [THREADS as u32 + 200].into_iter().chain(1..=THREADS as u32);
    assert!(read(&mut queue, Counters, THREADS + 1).iter().copied().eq(expected));
}
