//! One launch fills a work queue, and the next takes each item once.

use super::{answers, fill, read, threads};
use crate::device;
use bitray_core::lanes::{Atomic, Lanes, Uint};
use bitray_core::layout::Buffer::{Counters, Paths};
use bitray_core::work_queue::WorkQueue;
use bitray_gpu::record::{Recorder, record_with};

const CANDIDATES: usize = 10_007;

/// The first word of a counter for each candidate.
const VISITS: u32 = 4;

fn work() -> WorkQueue<Recorder> {
    WorkQueue { counters: 1.into(), table: 3.into(), capacity: (CANDIDATES as u32).into() }
}

fn visit(l: Recorder, position: Uint<Recorder>) {
    let [_, [.., item]] = l.load_row(work().row(position));
    l.atomic(Atomic::Add, Counters, item + VISITS, 1.into());
}

fn assert_drains(drain: impl Fn(Recorder, Uint<Recorder>)) {
    let Some(gpu) = device() else { return };
    let push = record_with(|l, index| {
        l.when((index & 3).ne(1), (), |l| {
            l.store_row(work().row(work().push(l)), &[[0.into(); 4], [index; 4]], 8)
        })
    });
    let drain = record_with(drain);
    for workers in [37, 200, 2 * CANDIDATES] {
        let (mut queue, words) = (gpu.new_queue().unwrap(), VISITS as usize + CANDIDATES);
        fill(&mut queue, Counters, &vec![0; words]);
        fill(&mut queue, Paths, &vec![0; 4 * (3 + 2 * CANDIDATES)]);
        answers(&mut queue, &push, &threads(CANDIDATES), 1);
        answers(&mut queue, &drain, &threads(workers), 1);
        let visits = &read(&mut queue, Counters, words)[VISITS as usize..];
        assert!(visits.iter().copied().eq((0..CANDIDATES).map(|item| u32::from(item % 4 != 1))), "{workers}");
    }
}

#[test]
fn any_number_of_threads_share_a_queue_evenly() {
    assert_drains(|l, index| l.for_each(work().share(l, index), visit));
}

#[test]
fn any_number_of_threads_claim_each_item_once() {
    assert_drains(|l, index| {
        let length = work().length(l);
        l.repeat(
            index,
            |position| position.lt(length),
            |l, position| {
                visit(l, position);
                work().claim(l)
            },
        );
    });
}
