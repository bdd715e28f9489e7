//! Device memory, and the packing of a queue's buffers into pools.

use super::device::Device;
use crate::wgsl::Pool;
use bitray_core::layout::Buffer;
use bitray_engine::Error;
use std::ops::Range;
use wgpu::{BufferUsages, CommandEncoder};

/// Zeroed words on the device.
pub struct Allocation(pub wgpu::Buffer);

impl Allocation {
    pub fn new(device: &Device, words: usize, usage: BufferUsages) -> Result<Self, Error> {
        let descriptor = wgpu::BufferDescriptor {
            label: None,
            size: bytes(words),
            usage: usage | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        };
        device.checked(|| Self(device.raw.create_buffer(&descriptor)))
    }

    /// Memory that kernels can bind, if the device binds that much.
    pub fn for_pool(device: &Device, pool: Pool, words: u128) -> Result<Self, Error> {
        const MIB: f64 = (1 << 20) as f64;
        if words * 4 <= device.info.memory.into() {
            return Self::new(device, words as usize, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        }
        let (name, remedy) = match pool {
            Pool::Library | Pool::Textures => ("the size of all loaded scenes", "load fewer or smaller ones"),
            Pool::Film | Pool::Samples | Pool::Paths | Pool::Counters => {
                ("the size of the film or its samples", "use fewer or smaller images")
            }
            Pool::Results | Pool::Formatted => ("the size of all outputs", "use fewer or smaller images"),
            _ => ("the size of the batch's inputs", "use fewer cameras, slots or rays"),
        };
        let limit = device.info.memory as f64 / MIB;
        Err(Error::OutOfRange {
            name,
            value: format!("{:.1} MiB", (words * 4) as f64 / MIB),
            requirement: format!(
                "at most {limit:.1} MiB on this WebGPU device; {remedy}, or another backend"
            ),
        })
    }

    pub fn words(&self) -> usize {
        (self.0.size() / 4) as usize
    }

    pub fn write(&self, device: &Device, offset: usize, words: &[u32]) -> Result<(), Error> {
        device.checked(|| device.queue.write_buffer(&self.0, bytes(offset), bytemuck::cast_slice(words)))
    }

    pub fn copy(&self, encoder: &mut CommandEncoder, source: Range<usize>, target: &Self, offset: usize) {
        encoder.copy_buffer_to_buffer(
            &self.0,
            bytes(source.start),
            &target.0,
            bytes(offset),
            bytes(source.len()),
        );
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // A browser would keep it until its next garbage collection. Submitted work still finishes.
        if cfg!(target_family = "wasm") {
            self.0.destroy();
        }
    }
}

pub fn bytes(words: usize) -> u64 {
    words as u64 * 4
}

/// The words at the start of each of a queue's pools that belong to no buffer.
const SPARE_WORDS: usize = 4;

/// One queue's buffers.
pub struct Pools {
    /// One for each pool. The library's and the textures' are unused, since all queues share the device's.
    allocations: Vec<Allocation>,
    /// Each buffer's range of words in its pool. Ranges start on a quad.
    places: Vec<(Buffer, Range<usize>)>,
}

impl Pools {
    pub fn new(device: &Device) -> Result<Self, Error> {
        let allocations =
            Pool::ALL.into_iter().map(|pool| Allocation::for_pool(device, pool, SPARE_WORDS as u128));
        Ok(Self { allocations: allocations.collect::<Result<_, _>>()?, places: Vec::new() })
    }

    pub fn allocation(&self, pool: Pool) -> &Allocation {
        &self.allocations[pool as usize]
    }

    /// The word that a kernel sets to raise the [alarm](crate::alarm).
    pub fn alarm(&self) -> (&Allocation, Range<usize>) {
        (self.allocation(Pool::Results), 0..1)
    }

    /// The first quad of each buffer, by its index. The buffer that stands in for the alarm starts at the alarm's word.
    pub fn starts(&self, alarm: Option<Buffer>) -> [u32; Buffer::COUNT] {
        let mut starts = [0; Buffer::COUNT];
        for (buffer, place) in self.places.iter().filter(|(buffer, _)| Some(*buffer) != alarm) {
            starts[buffer.index()] = (place.start / 4) as u32;
        }
        starts
    }

    fn place(&self, buffer: Buffer) -> Range<usize> {
        self.places.iter().find(|(placed, _)| *placed == buffer).map_or(0..0, |(_, place)| place.clone())
    }

    /// Where `length` words of a buffer are, from `offset` on.
    pub fn find(
        &self,
        buffer: Buffer,
        offset: usize,
        length: usize,
    ) -> Result<(&Allocation, Range<usize>), Error> {
        let (place, end) = (self.place(buffer), offset.saturating_add(length));
        if end > place.len() {
            let requirement = format!("at most the {} words that were reserved", place.len());
            return Err(Error::OutOfRange {
                name: "the end of a range",
                value: end.to_string(),
                requirement,
            });
        }
        Ok((self.allocation(Pool::of(buffer)), place.start + offset..place.start + end))
    }

    /// A buffer that grows moves to the end of a new pool, and the buffers that followed it move down to close the gap.
    pub fn reserve(&mut self, device: &Device, buffer: Buffer, words: usize) -> Result<(), Error> {
        let (pool, old) = (Pool::of(buffer), self.place(buffer));
        if words <= old.len() {
            return Ok(());
        }
        let in_pool = |other: Buffer| Pool::of(other) == pool;
        let ends = self.places.iter().filter(|(other, _)| in_pool(*other)).map(|(_, place)| place.end);
        let (used, gap) =
            (ends.max().unwrap_or(SPARE_WORDS).next_multiple_of(4), old.len().next_multiple_of(4));
        let start = used - gap;
        let grown = Allocation::for_pool(device, pool, start as u128 + (words as u128).next_multiple_of(4))?;
        device.submit(|encoder| {
            self.allocation(pool).copy(encoder, 0..old.start, &grown, 0);
            self.allocation(pool).copy(encoder, old.start + gap..used, &grown, old.start);
        })?;
        self.allocations[pool as usize] = grown;
        self.places.retain(|(other, _)| *other != buffer);
        for (_, place) in
            self.places.iter_mut().filter(|(other, place)| in_pool(*other) && place.start > old.start)
        {
            *place = place.start - gap..place.end - gap;
        }
        self.places.push((buffer, start..start + words));
        Ok(())
    }
}
