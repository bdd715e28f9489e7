//! A whole backend: vectors for memory, and one scalar lane. `docs/backends.md` goes with it.

use bitray_core::kernel::{Kernel, Parameters};
use bitray_core::lanes::{Host, Ieee, MAX_WORDS, Memory, Scalar, Uint};
use bitray_core::layout::{Buffer, Quad};
use bitray_engine::backend::{Backend, Content, Queue};
use bitray_engine::{Device, DeviceInfo, Error, host};
use std::cell::Cell;
use std::ops::Range;
use std::sync::{Arc, RwLock};

/// The device. All its queues share the library.
#[derive(Clone, Default)]
struct Plain(Arc<RwLock<Vec<Quad>>>);

impl Backend for Plain {
    fn info(&self) -> DeviceInfo {
        DeviceInfo { backend: "plain", name: "one lane".into(), memory: host::memory(), emulated: false }
    }

    fn store(&self, address: u32, quads: &[Quad], _: Content) -> Result<(), Error> {
        let mut library = self.0.write().unwrap();
        let length = library.len().max(address as usize + quads.len());
        library.resize(length, [0; 4]);
        library[address as usize..][..quads.len()].copy_from_slice(quads);
        Ok(())
    }

    fn queue(&self) -> Result<Box<dyn Queue>, Error> {
        Ok(Box::new(PlainQueue { device: self.clone(), buffers: std::array::from_fn(|_| Vec::new()) }))
    }
}

/// One renderer's buffers. Each command takes effect at once, so there is never anything to wait for.
struct PlainQueue {
    device: Plain,
    buffers: [Vec<u32>; Buffer::COUNT],
}

impl Queue for PlainQueue {
    fn reserve(&mut self, buffer: Buffer, words: usize) -> Result<(), Error> {
        if self.buffers[buffer.index()].len() < words {
            self.buffers[buffer.index()] = host::zeroed(words, "the renderer's buffers")?;
        }
        Ok(())
    }

    fn write(&mut self, buffer: Buffer, offset: usize, words: &[u32]) -> Result<(), Error> {
        self.buffers[buffer.index()][offset..][..words.len()].copy_from_slice(words);
        Ok(())
    }

    fn copy_within(&mut self, buffer: Buffer, source: Range<usize>, target: usize) -> Result<(), Error> {
        self.buffers[buffer.index()].copy_within(source, target);
        Ok(())
    }

    unsafe fn import(&mut self, _: Buffer, _: Range<usize>, _: u64) -> Result<(), Error> {
        Err(Error::Unsupported("this backend takes its inputs from slices only"))
    }

    fn launch(&mut self, kernel: Kernel, parameters: &Parameters<Host>) -> Result<(), Error> {
        let library = self.device.0.read().unwrap();
        let launch = Launch {
            library: library.as_flattened(),
            buffers: self.buffers.each_mut().map(|words| Cell::from_mut(&mut words[..]).as_slice_of_cells()),
            parameters: parameters.words(),
        };
        (0..parameters.threads.0).for_each(|index| kernel.run(Scalar::<_, Ieee>::new(&launch), Uint(index)));
        Ok(())
    }

    fn sync(&mut self) -> Result<(), Error> {
        Ok(())
    }

    fn download(&mut self, _: Buffer, _: usize) -> Result<(), Error> {
        Ok(())
    }

    fn downloaded(&self, buffer: Buffer) -> &[u32] {
        &self.buffers[buffer.index()]
    }

    fn address(&self, _: Buffer) -> Option<u64> {
        None
    }
}

/// What a kernel reaches.
struct Launch<'a> {
    library: &'a [u32],
    buffers: [&'a [Cell<u32>]; Buffer::COUNT],
    parameters: [u32; MAX_WORDS],
}

impl Memory for &Launch<'_> {
    fn parameter(self, index: usize) -> u32 {
        self.parameters[index]
    }

    fn load(self, buffer: Buffer, word: usize) -> u32 {
        if buffer == Buffer::Library { self.library[word] } else { self.buffers[buffer.index()][word].get() }
    }

    fn store(self, buffer: Buffer, word: usize, value: u32) {
        self.buffers[buffer.index()][word].set(value);
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::new(Plain::default())?;
    for case in bitray_oracle::corpus() {
        case.verify(&device)?;
        println!("{} passes", case.name());
    }
    Ok(())
}

#[test]
fn it_passes_the_corpus() {
    main().unwrap();
}
