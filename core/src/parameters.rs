//! The numbers that a launch passes to its kernel.

use crate::context::{Context, Features, FrameConstants};
use crate::lanes::{Host, Lanes, MAX_WORDS, State, Uint, lanes};

/// The number of words that [`Lanes::parameter`] can read. A GPU is passed only those that its kernel uses.
pub const PARAMETER_WORDS: usize = MAX_WORDS;

/// The most words in a kernel's own [`Arguments`].
pub const ARGUMENT_WORDS: usize = PARAMETER_WORDS - 1 - FrameConstants::<Host>::WORDS;

/// What one launch passes.
#[derive(Clone, Copy, State)]
pub struct Parameters<L: Lanes> {
    /// The number of indices (GPU threads) in the launch.
    pub threads: Uint<L>,
    /// What all of a frame's launches share.
    pub constants: FrameConstants<L>,
    arguments: [Uint<L>; ARGUMENT_WORDS],
}

/// What one kernel takes besides the frame's constants.
#[lanes]
pub trait Arguments<L: Lanes>: State<L> {
    /// The arguments of the running launch.
    fn read(l: L) -> Self {
        read_from(l, PARAMETER_WORDS - ARGUMENT_WORDS)
    }
}

impl<L: Lanes> Arguments<L> for () {}

#[lanes]
fn read_from<L: Lanes, T: State<L>>(l: L, start: usize) -> T {
    let mut words = [Uint::from(0); PARAMETER_WORDS];
    for (index, word) in words[..T::WORDS].iter_mut().enumerate() {
        *word = l.parameter(start + index);
    }
    T::from_words(&words)
}

impl Parameters<Host> {
    /// The parameters of a launch.
    pub fn new<A: Arguments<Host>>(threads: u32, constants: FrameConstants<Host>, arguments: A) -> Self {
        const { assert!(A::WORDS <= ARGUMENT_WORDS) };
        let mut words = [Uint(0); ARGUMENT_WORDS];
        arguments.to_words(&mut words);
        Self { threads: Uint(threads), constants, arguments: words }
    }

    /// Its arguments, which must be of the type that it was made with.
    pub fn arguments<A: Arguments<Host>>(&self) -> A {
        A::from_words(&self.arguments)
    }

    /// The words that [`Lanes::parameter`] reads.
    pub fn words(&self) -> [u32; PARAMETER_WORDS] {
        let mut words = [Uint(0); PARAMETER_WORDS];
        self.to_words(&mut words);
        words.map(|word| word.0)
    }
}

/// The number of indices in the running launch.
#[lanes]
pub fn threads<L: Lanes>(l: L) -> Uint<L> {
    l.parameter(0)
}

#[lanes]
impl<L: Lanes> FrameConstants<L> {
    /// The constants of the running launch.
    pub fn read(l: L) -> Self {
        read_from(l, 1)
    }
}

#[lanes]
impl<L: Lanes> Context<L> {
    /// The context of the running launch.
    pub fn read(l: L, features: Features) -> Self {
        Self { features, constants: FrameConstants::read(l) }
    }
}
