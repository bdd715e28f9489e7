//! What the recorder must neither merge nor drop.

use bitray_core::lanes::{Atomic, Lanes, Uint};
use bitray_core::layout::Buffer;
use bitray_gpu::program::{Expression, Program, Statement, for_each_statement};
use bitray_gpu::record::{Recorder, record_shader, record_with};

fn count(program: &Program, test: impl Fn(&Statement) -> bool) -> usize {
    let mut count = 0;
    for_each_statement(&program.body, &mut |statement| count += usize::from(test(statement)));
    count
}

#[test]
fn equal_and_unused_atomics_all_stay() {
    let program = record_with(|l, index| {
        let add = || l.atomic(Atomic::Add, Buffer::Counters, index, index);
        add();
        add();
        l.when(index.lt(3), (), |_| _ = add());
        l.repeat((), |()| add().lt(9), |_, ()| ());
    });
    assert_eq!(count(&program, |statement| matches!(statement, Statement::Atomic { .. })), 4);
    assert_eq!((program.buffers, program.written), (vec![Buffer::Counters], vec![Buffer::Counters]));
}

#[test]
fn a_vote_in_a_branch_is_taken_again_and_an_unused_one_goes() {
    let program = record_with(|l, index| {
        let vote = || l.vote(index.lt(5));
        vote();
        let outer = vote();
        l.when(index.lt(9), (), |l| l.store_words(Buffer::Answers, index * 2, &[outer, vote()]));
    });
    assert_eq!(count(&program, |statement| matches!(statement, Statement::Let(_, Expression::Vote(_)))), 2);
    assert!(program.votes() && !program.without_subgroups().votes());
}

#[test]
#[should_panic = "atomics work on no other buffer"]
fn atomics_are_only_for_the_counters() {
    record_with(|l, index| _ = l.atomic(Atomic::Add, Buffer::Paths, index, index));
}

#[test]
fn a_shader_may_neither_vote_nor_use_an_atomic() {
    assert!(record_shader(|l, x: Uint<Recorder>| l.vote(x.lt(1))).is_err());
    assert!(record_shader(|l, x: Uint<Recorder>| l.atomic(Atomic::Or, Buffer::Counters, x, x)).is_err());
}
