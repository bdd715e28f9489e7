//! NumPy's `.npy` files.

use anyhow::{Context, Result, anyhow, bail, ensure};
use bitray::{Camera, Element, Settings};
use npyz::{AutoSerialize, NpyFile, Order, WriteOptions, WriterBuilder};
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::num::NonZero;
use std::path::Path;

/// The most steps that parsing a header may take. It recurses, so a broken one could overflow the stack.
const HEADER_STEPS: usize = 10_000;

/// Reads an (N, 12) array of valid cameras.
pub fn read_cameras(path: &Path) -> Result<Vec<Camera>> {
    read(path).with_context(|| path.display().to_string())
}

fn read(path: &Path) -> Result<Vec<Camera>> {
    pest::set_call_limit(NonZero::new(HEADER_STEPS));
    let mut reader = BufReader::new(File::open(path)?);
    // From version 2 on a header may claim 4 GiB, which the parser would allocate.
    let is_vast =
        matches!(reader.fill_buf()?.get(6..12), Some(&[2..=255, _, _, _, a, b]) if [a, b] != [0; 2]);
    // The parser's own messages are multi-line diagrams, so they are dropped.
    let file = (!is_vast).then(|| NpyFile::new(reader).ok()).flatten().context("not a .npy array")?;
    let rows = match *file.shape() {
        [rows, 12] if (1..=Settings::MAX_COUNT.into()).contains(&rows) => rows as usize,
        ref shape => {
            bail!("its shape is {shape:?}, but must be (N, 12) with N from 1 to {}", Settings::MAX_COUNT)
        }
    };
    let (order, kind) = (file.order(), file.dtype().descr());
    let values: io::Result<Vec<f32>> = match file.try_data::<f32>() {
        Ok(singles) => singles.collect(),
        Err(file) => {
            let doubles = file.data::<f64>();
            let doubles =
                doubles.map_err(|_| anyhow!("its type is {kind}, but must be float32 or float64"))?;
            doubles.map(|value| Ok(value? as f32)).collect()
        }
    };
    let values = values.with_context(|| format!("cannot read all of its {rows} rows"))?;
    let camera = |row: usize| {
        let camera = Camera::from(std::array::from_fn(|column| match order {
            Order::C => values[row * 12 + column],
            Order::Fortran => values[column * rows + row],
        }));
        ensure!(
            camera.is_valid(),
            "camera {row} is not valid: it must be finite (no NaN), within 2^24 m of the origin, \
             and have a field of view between 0 and 180 degrees"
        );
        Ok(camera)
    };
    (0..rows).map(camera).collect()
}

/// The start of a file. The array's bytes follow, row by row and in this machine's byte order.
pub fn header(element: Element, shape: &[usize]) -> io::Result<Vec<u8>> {
    let kind = match element {
        Element::U8 => u8::default_dtype(),
        Element::U32 => u32::default_dtype(),
        Element::F32 => f32::default_dtype(),
    };
    let shape: Vec<_> = shape.iter().map(|&length| length as u64).collect();
    WriteOptions::new_header_only().dtype(kind).shape(&shape).writer(Vec::new()).write_header_only()
}
