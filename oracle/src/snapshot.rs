//! Copies of frames, and the first place where two differ.

use bitray_core::{Element, Output, Outputs};
use bitray_engine::Frame;
use std::fmt;

/// Fails at the first output, camera and pixel whose bits differ between two frames.
pub fn compare(expected: &Frame, actual: &Frame) -> Result<(), Difference> {
    Snapshot::from(*expected).compare(&Snapshot::from(*actual))
}

/// A copy of a frame's outputs, or of the answers to some rays.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// Its arrays. Those of a frame are in the order of [`Output::ALL`].
    pub arrays: Vec<Array>,
}

/// One output of a [`Snapshot`].
#[derive(Clone, Debug)]
pub struct Array {
    /// The output's name.
    pub name: &'static str,
    /// How to read the words.
    pub element: Element,
    /// The cameras that it holds. Answers to rays belong to none.
    pub cameras: Vec<u32>,
    /// The width and height of each camera's image, if it holds images.
    pub size: Option<[u32; 2]>,
    /// The number of words for each pixel, probe or ray.
    pub stride: usize,
    /// Its content.
    pub words: Vec<u32>,
}

/// The first place where two [`Snapshot`]s differ.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{output} differs first at {place}: expected {expected}, but got {actual}")]
pub struct Difference {
    /// The output's name.
    pub output: &'static str,
    /// Where in it.
    pub place: Place,
    /// The right value.
    pub expected: String,
    /// The wrong one.
    pub actual: String,
}

/// A place in an [`Array`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "indices, from 0")]
pub enum Place {
    /// The array is missing, or has other cameras or another size.
    Shape,
    Pixel {
        camera: u32,
        x: u32,
        y: u32,
    },
    Probe {
        camera: u32,
        probe: usize,
    },
    Query(usize),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Shape => write!(f, "its shape"),
            Self::Pixel { camera, x, y } => write!(f, "camera {camera}, pixel ({x}, {y})"),
            Self::Probe { camera, probe } => write!(f, "camera {camera}, probe {probe}"),
            Self::Query(index) => write!(f, "query {index}"),
        }
    }
}

impl From<Frame<'_>> for Snapshot {
    fn from(frame: Frame) -> Self {
        let array = |output: Output| Array {
            name: output.name(),
            element: output.element(),
            cameras: frame.cameras(output).to_vec(),
            size: Outputs::IMAGES
                .contains(output)
                .then_some([frame.settings().width, frame.settings().height]),
            stride: output.words(),
            words: frame.words(output).to_vec(),
        };
        Self { arrays: frame.outputs().iter().map(array).collect() }
    }
}

impl Snapshot {
    /// The array of a name.
    pub fn array(&self, name: &str) -> Option<&Array> {
        self.arrays.iter().find(|array| array.name == name)
    }

    /// Fails at the first place where the bits of `actual` are not these.
    pub fn compare(&self, actual: &Self) -> Result<(), Difference> {
        self.arrays.iter().chain(&actual.arrays).try_for_each(|&Array { name, .. }| {
            match [self, actual].map(|snapshot| snapshot.array(name)) {
                [Some(expected), Some(actual)] if expected.shape() == actual.shape() => {
                    expected.compare(actual)
                }
                arrays => {
                    let [expected, actual] = arrays.map(|array| array.map_or("nothing".into(), Array::shape));
                    Err(Difference { output: name, place: Place::Shape, expected, actual })
                }
            }
        })
    }
}

impl Array {
    /// An array of `N` values for each of some rays or points.
    pub(crate) fn answers<const N: usize>(
        name: &'static str,
        element: Element,
        values: impl IntoIterator<Item = [u32; N]>,
    ) -> Self {
        let words = values.into_iter().flatten().collect();
        Self { name, element, cameras: Vec::new(), size: None, stride: N, words }
    }

    /// The 64-bit XXH3 hash of its bytes, as [`Frame::hash`] gives it.
    pub fn hash(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&self.words))
    }

    fn shape(&self) -> String {
        let extent = self.size.map_or_else(
            || format!("{} values", self.words.len() / self.stride),
            |[width, height]| format!("{width} x {height} pixels"),
        );
        format!("{extent} of the cameras {:?}", self.cameras)
    }

    fn compare(&self, actual: &Self) -> Result<(), Difference> {
        let Some(word) = self.words.iter().zip(&actual.words).position(|(a, b)| a != b) else {
            return Ok(());
        };
        let index = word / self.stride;
        Err(Difference {
            output: self.name,
            place: self.place(index),
            expected: self.value(index),
            actual: actual.value(index),
        })
    }

    fn place(&self, index: usize) -> Place {
        if self.cameras.is_empty() {
            return Place::Query(index);
        }
        let each = self.words.len() / self.stride / self.cameras.len();
        let (camera, index) = (self.cameras[index / each], index % each);
        match self.size {
            Some([width, _]) => Place::Pixel { camera, x: index as u32 % width, y: index as u32 / width },
            None => Place::Probe { camera, probe: index },
        }
    }

    fn value(&self, index: usize) -> String {
        let show = |&word: &u32| match self.element {
            Element::U8 => format!("{:?}", word.to_le_bytes()),
            Element::U32 => word.to_string(),
            Element::F32 => format!("{:?} ({word:#010x})", f32::from_bits(word)),
        };
        self.words[index * self.stride..][..self.stride].iter().map(show).collect::<Vec<_>>().join(" ")
    }
}
