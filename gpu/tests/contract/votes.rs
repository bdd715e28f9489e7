//! Subgroup votes. Devices choose which threads run together, so these tests hold for any choice.

use super::{answers, fill, pattern, threads};
use crate::{Gpu, device};
use bitray_core::lanes::{Lanes, Mask, Uint};
use bitray_core::layout::Buffer::{Answers, Input};
use bitray_gpu::program::Program;
use bitray_gpu::record::{Recorder, record_with};
use std::collections::HashMap;

/// No multiple of a subgroup's size, so the last one is partly idle.
const THREADS: usize = 1003;
const LARGEST_SUBGROUP: u32 = 128;

/// Each thread counts the ayes, the noes and the voters; then those with bit 9 of their input count again.
fn program() -> Program {
    record_with(|l, index| {
        let word = l.load(Input, index);
        let aye = (word & 1 << 20).ne(0);
        let count =
            |l: Recorder| [l.vote(aye), l.vote(!aye), l.vote(Mask::from(true)), l.vote(Mask::from(false))];
        let everyone = count(l);
        l.store_quads(
            Answers,
            index * 2,
            &[everyone, l.when((word & 1 << 9).ne(0), [Uint::from(0); 4], count)],
        );
    })
}

/// For the count by every thread and then for the one in the branch: each voter's own vote, and what it counted.
fn polls(gpu: &Gpu, program: &Program) -> [Vec<(bool, [u32; 4])>; 2] {
    let (mut queue, input) = (gpu.new_queue().unwrap(), pattern(4, THREADS));
    fill(&mut queue, Input, &input);
    let words = answers(&mut queue, program, &threads(THREADS), 8 * THREADS);
    let counts: &[[[u32; 4]; 2]] = bytemuck::cast_slice(&words);
    [0, 1].map(|poll| {
        let voters = input.iter().zip(counts).filter(|(word, _)| poll == 0 || *word & 1 << 9 != 0);
        voters.map(|(word, counts)| (word & 1 << 20 != 0, counts[poll])).collect()
    })
}

#[test]
fn a_vote_counts_each_running_thread_of_its_subgroup_once() {
    let Some(gpu) = device() else { return };
    for poll in polls(&gpu, &program()) {
        let mut tallies = HashMap::<_, [u32; 2]>::new();
        for (aye, [ayes, noes, voters, nobody]) in poll {
            assert!((1..=LARGEST_SUBGROUP).contains(&voters));
            assert_eq!((ayes + noes, nobody), (voters, 0));
            tallies.entry((ayes, noes)).or_default()[usize::from(!aye)] += 1;
        }
        // The threads that report one result make up whole subgroups, each with just that result.
        for ((ayes, noes), [said_aye, said_no]) in tallies {
            let subgroups = (said_aye + said_no) / (ayes + noes);
            assert_eq!([said_aye, said_no], [subgroups * ayes, subgroups * noes]);
        }
    }
}

#[test]
fn without_subgroups_each_thread_votes_alone() {
    let Some(gpu) = device() else { return };
    for (aye, counts) in polls(&gpu, &program().without_subgroups()).concat() {
        assert_eq!(counts, [aye.into(), (!aye).into(), 1, 0]);
    }
}
