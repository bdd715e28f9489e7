//! Typed arrays in a file's buffers.

use super::document::{Document, slice, valid};
use crate::load::{Context, Loaded};
use gltf_json::accessor::{ComponentType, sparse::Sparse};
use gltf_json::{self as json, Index};
use std::array::from_fn;
use std::borrow::Cow;

/// An array whose every element lies within its bytes.
pub(super) struct Accessor<'a> {
    bytes: Cow<'a, [u8]>,
    stride: usize,
    format: Format,
    pub count: usize,
}

/// How one element is stored.
#[derive(Clone, Copy)]
pub(super) struct Format {
    pub component: ComponentType,
    pub components: usize,
    pub normalized: bool,
}

impl Format {
    pub(super) fn size(self) -> usize {
        self.component.size() * self.components
    }

    /// The first component in `bytes`.
    #[inline]
    fn float(self, bytes: &[u8]) -> f32 {
        let (value, full_scale) = match self.component {
            ComponentType::F32 => return f32::from_le_bytes(from_fn(|k| bytes[k])),
            ComponentType::I8 => (f32::from(bytes[0] as i8), 127.0),
            ComponentType::U8 => (f32::from(bytes[0]), 255.0),
            ComponentType::I16 => (f32::from(i16::from_le_bytes(from_fn(|k| bytes[k]))), 32767.0),
            ComponentType::U16 => (f32::from(u16::from_le_bytes(from_fn(|k| bytes[k]))), 65535.0),
            ComponentType::U32 => (u32::from_le_bytes(from_fn(|k| bytes[k])) as f32, u32::MAX as f32),
        };
        if self.normalized { (value / full_scale).max(-1.0) } else { value }
    }
}

impl<'a> Accessor<'a> {
    pub(super) fn open(document: &'a Document, index: Index<json::Accessor>) -> Loaded<Self> {
        Self::from_json(document, document.get("accessor", index)?).about(format_args!("accessor {index}"))
    }

    fn from_json(document: &'a Document, accessor: &json::Accessor) -> Loaded<Self> {
        let format = Format {
            component: valid("componentType", accessor.component_type)?.0,
            components: valid("type", accessor.type_)?.multiplicity(),
            normalized: accessor.normalized,
        };
        let count = accessor.count.0;
        let base = match accessor.buffer_view {
            Some(view) => {
                let stride = document.get("buffer view", view)?.byte_stride.map_or(0, |stride| stride.0);
                let offset = accessor.byte_offset.unwrap_or_default().0;
                Self::new(document.view(view)?, offset, stride, format, count)?
            }
            None => Self { bytes: vec![0; format.size()].into(), stride: 0, format, count: count as usize },
        };
        match &accessor.sparse {
            Some(sparse) => base.patched(document, sparse),
            None => Ok(base),
        }
    }

    /// A stride of 0 means tightly packed.
    fn new(bytes: &'a [u8], offset: u64, stride: usize, format: Format, count: u64) -> Loaded<Self> {
        let (size, stride) = (format.size(), if stride == 0 { format.size() } else { stride });
        if stride < size {
            return Err(format!("its stride of {stride} is less than its elements' {size} bytes"));
        }
        let length = count
            .checked_sub(1)
            .map_or(0, |last| last.saturating_mul(stride as u64).saturating_add(size as u64));
        Ok(Self { bytes: slice(bytes, offset, length)?.into(), stride, format, count: count as usize })
    }

    pub(super) fn packed(bytes: Vec<u8>, format: Format) -> Self {
        Self { count: bytes.len() / format.size(), stride: format.size(), bytes: bytes.into(), format }
    }

    pub(super) fn borrowed(&self) -> Accessor<'_> {
        Accessor { bytes: Cow::Borrowed(&self.bytes), ..*self }
    }

    /// This array with its integers read as normalised, whether or not the file says so.
    pub(super) fn normalized(self) -> Self {
        Self { format: Format { normalized: true, ..self.format }, ..self }
    }

    fn patched(self, document: &'a Document, sparse: &Sparse) -> Loaded<Self> {
        let (size, count) = (self.format.size(), sparse.count.0);
        let component = valid("componentType", sparse.indices.component_type)?.0;
        let index_format = Format { component, components: 1, normalized: false };
        let array = |view, offset, format| Self::new(document.view(view)?, offset, 0, format, count);
        let places = array(sparse.indices.buffer_view, sparse.indices.byte_offset.0, index_format)?;
        let values = array(sparse.values.buffer_view, sparse.values.byte_offset.0, self.format)?;
        let mut bytes = Vec::with_capacity(document.spend(self.count as u64, size)? * size);
        (0..self.count).for_each(|index| bytes.extend_from_slice(self.element(index)));
        for (index, place) in places.indices(document)?.into_iter().enumerate() {
            let target = bytes.chunks_exact_mut(size).nth(place as usize);
            let target = target
                .ok_or_else(|| format!("sparse index {place} is beyond its {} elements", self.count))?;
            target.copy_from_slice(values.element(index));
        }
        Ok(Self::packed(bytes, self.format))
    }

    #[inline]
    fn element(&self, index: usize) -> &[u8] {
        &self.bytes[index * self.stride..][..self.format.size()]
    }

    pub(super) fn components(&self) -> usize {
        self.format.components
    }

    /// Every element, as an unsigned integer.
    pub(super) fn indices(&self, document: &Document) -> Loaded<Vec<u32>> {
        use ComponentType::{U8, U16, U32};
        if self.format.components != 1 || !matches!(self.format.component, U8 | U16 | U32) {
            return Err("indices must be unsigned integers".into());
        }
        let integer = |index| self.element(index).iter().rfold(0, |high, &byte| high << 8 | u32::from(byte));
        Ok((0..document.spend(self.count as u64, size_of::<u32>())?).map(integer).collect())
    }

    /// Every element, as `N` floats.
    pub(super) fn floats<const N: usize>(&self, document: &Document) -> Loaded<Vec<[f32; N]>> {
        self.gather(document, 0..self.count)
    }

    /// The elements at `places`, which must lie below `self.count`, as `N` floats each.
    pub(super) fn gather<const N: usize>(
        &self,
        document: &Document,
        places: impl ExactSizeIterator<Item = usize>,
    ) -> Loaded<Vec<[f32; N]>> {
        if self.format.components != N {
            return Err(format!("it has {} components, not {N}", self.format.components));
        }
        document.spend(places.len() as u64, size_of::<[f32; N]>())?;
        let (format, width) = (self.format, self.format.component.size());
        Ok(places
            .map(|place| self.element(place))
            .map(|bytes| from_fn(|k| format.float(&bytes[k * width..])))
            .collect())
    }
}
