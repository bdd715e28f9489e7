//! The scalar backend behind a decorator that logs commands, and can tamper with memory or fail.

use bitray_core::bvh::{END, MARGIN, Node, Tree};
use bitray_core::kernel::{Kernel, Parameters};
use bitray_core::lanes::Host;
use bitray_core::layout::{Buffer, Quad, decode, encode};
use bitray_engine::backend::{Backend, Content, Queue};
use bitray_engine::{Device, DeviceInfo, Error};
use std::ops::Range;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, channel};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Store(Content),
    Grow(Buffer),
    Write(Buffer),
    Copy(Buffer),
    Import(Buffer),
    Compile(Kernel),
    Launch(Kernel),
    Sync,
    Download(Buffer),
}

#[derive(Clone, Copy)]
pub enum Tamper {
    Nothing,
    /// Fills new memory with this word, as a device that does not clear it might.
    Poison(u32),
    /// Flips the lowest bit of one word of a buffer, before each download.
    Flip(Buffer, usize),
    /// Takes the margin off the boxes of each tree of triangles, so that a walk culls a hair too much.
    TightBoxes,
    /// Lets so many commands that may allocate pass, and has no memory for the next. The count runs down.
    RunOut(&'static AtomicIsize),
    /// Renders image passes in stages from so many pixels on, and claims to have so many bytes of memory.
    Staging(u32, u64),
    /// Lets so many commands pass, and fails all later ones.
    Lose(&'static AtomicIsize),
}

/// A backend, and the commands that reach it.
pub fn backend(tamper: Tamper) -> (impl Backend, Receiver<Command>) {
    let (log, commands) = channel();
    let inner: Box<dyn Backend> = Box::new(bitray_oracle::backend());
    (Spy { inner, log, tamper }, commands)
}

/// The same as a device.
pub fn spy(tamper: Tamper) -> (Device, Receiver<Command>) {
    let (backend, commands) = backend(tamper);
    (Device::new_inexact(backend), commands)
}

struct Spy<T: ?Sized> {
    inner: Box<T>,
    log: Sender<Command>,
    tamper: Tamper,
}

impl<T: ?Sized> Spy<T> {
    fn note(&self, command: Command) -> Result<(), Error> {
        // Some tests do not listen.
        self.log.send(command).ok();
        let may_allocate = matches!(command, Command::Store(_) | Command::Grow(_) | Command::Download(_));
        match self.tamper {
            Tamper::RunOut(left) if may_allocate && left.fetch_sub(1, Relaxed) == 0 => {
                Err(Error::OutOfMemory { purpose: "the spy", bytes: 0 })
            }
            Tamper::Lose(left) if left.fetch_sub(1, Relaxed) <= 0 => {
                Err(Error::Driver { backend: "spy", message: "the device is lost".into() })
            }
            _ => Ok(()),
        }
    }
}

fn tighten(link: u32, address: u32, quads: &mut [Quad]) {
    if link < END {
        let at = (link - address) as usize;
        let mut node: Node<Host> = decode(&quads[at..]);
        for bounds in &mut node.bounds {
            bounds.half = bounds.half - (bounds.center.abs() + bounds.half).greatest() * MARGIN;
        }
        quads[at..].iter_mut().zip(encode(node)).for_each(|(quad, value)| *quad = value);
        node.links.into_iter().for_each(|link| tighten(link.0, address, quads));
    }
}

impl Backend for Spy<dyn Backend> {
    fn info(&self) -> DeviceInfo {
        let info = self.inner.info();
        if let Tamper::Staging(_, memory) = self.tamper { DeviceInfo { memory, ..info } } else { info }
    }

    fn least_staged_pixels(&self) -> u32 {
        if let Tamper::Staging(pixels, _) = self.tamper { pixels } else { self.inner.least_staged_pixels() }
    }

    fn store(&self, address: u32, quads: &[Quad], content: Content) -> Result<(), Error> {
        self.note(Command::Store(content))?;
        let mut quads = quads.to_vec();
        if let (Tamper::TightBoxes, Content::TriangleTree) = (self.tamper, content) {
            tighten(decode::<Tree<Host>>(&quads).root.0, address, &mut quads);
        }
        self.inner.store(address, &quads, content)
    }

    fn queue(&self) -> Result<Box<dyn Queue>, Error> {
        Ok(Box::new(Spy { inner: self.inner.queue()?, log: self.log.clone(), tamper: self.tamper }))
    }
}

impl Queue for Spy<dyn Queue> {
    fn reserve(&mut self, buffer: Buffer, words: usize) -> Result<(), Error> {
        if words <= self.inner.downloaded(buffer).len() {
            return Ok(());
        }
        self.note(Command::Grow(buffer))?;
        self.inner.reserve(buffer, words)?;
        let Tamper::Poison(word) = self.tamper else { return Ok(()) };
        self.inner.write(buffer, 0, &vec![word; words])
    }

    fn write(&mut self, buffer: Buffer, offset: usize, words: &[u32]) -> Result<(), Error> {
        self.note(Command::Write(buffer))?;
        self.inner.write(buffer, offset, words)
    }

    fn copy_within(&mut self, buffer: Buffer, source: Range<usize>, target: usize) -> Result<(), Error> {
        self.note(Command::Copy(buffer))?;
        assert!(source.end <= target || target + source.len() <= source.start, "a copy overlaps itself");
        self.inner.copy_within(buffer, source, target)
    }

    unsafe fn import(&mut self, buffer: Buffer, target: Range<usize>, address: u64) -> Result<(), Error> {
        self.note(Command::Import(buffer))?;
        // SAFETY: the caller's promise passes on unchanged.
        unsafe { self.inner.import(buffer, target, address) }
    }

    fn compile(&mut self, kernel: Kernel) -> Result<(), Error> {
        self.note(Command::Compile(kernel))?;
        self.inner.compile(kernel)
    }

    fn launch(&mut self, kernel: Kernel, parameters: &Parameters<Host>) -> Result<(), Error> {
        self.note(Command::Launch(kernel))?;
        assert_ne!(parameters.threads.0, 0, "{kernel:?} was launched with no threads");
        self.inner.launch(kernel, parameters)
    }

    fn sync(&mut self) -> Result<(), Error> {
        self.note(Command::Sync)?;
        self.inner.sync()
    }

    fn download(&mut self, buffer: Buffer, words: usize) -> Result<(), Error> {
        self.note(Command::Download(buffer))?;
        match self.tamper {
            Tamper::Flip(target, word) if target == buffer && word < words => {
                let flipped = self.inner.downloaded(buffer)[word] ^ 1;
                self.inner.write(buffer, word, &[flipped])
            }
            _ => self.inner.download(buffer, words),
        }
    }

    fn downloaded(&self, buffer: Buffer) -> &[u32] {
        self.inner.downloaded(buffer)
    }

    fn address(&self, buffer: Buffer) -> Option<u64> {
        self.inner.address(buffer)
    }
}
