//! IDX, the format of MNIST's images and labels: a type, the dimensions, then the values.

use std::io::Read;

use acasxu_core::files::Stream;
use acasxu_core::{Error, Result, limits};

use super::values::Values;

/// The first rows of a file.
pub(super) struct Idx {
    pub values: Values,
    /// How many values a row has.
    pub width: usize,
    /// How many rows the whole file has.
    pub rows: usize,
}

pub(super) fn recognises(head: &[u8]) -> bool {
    matches!(head, [0, 0, 0x08 | 0x09 | 0x0b..=0x0e, 1..=255, ..])
}

pub(super) fn read(mut stream: Stream, most_rows: usize) -> Result<Idx> {
    let mut take = |count: usize| {
        limits::FILE_BYTES.check(count)?;
        let mut bytes = Vec::new();
        stream.by_ref().take(count as u64).read_to_end(&mut bytes).map_err(Stream::error)?;
        if bytes.len() < count {
            return Err(Error::new("the IDX file is truncated").fix("copy or download it again"));
        }
        Ok(bytes)
    };
    let magic = take(4)?;
    let (kind, dimensions) = (magic[2], usize::from(magic[3]));
    let sizes = take(4 * dimensions)?;
    let mut sizes = sizes.as_chunks().0.iter().map(|&size| u32::from_be_bytes(size) as usize);
    let rows = sizes.next().unwrap_or(0);
    let width = sizes.fold(1, usize::saturating_mul);
    limits::SAMPLES.check(rows)?;
    limits::INPUTS.check(width)?;
    let count = rows.min(most_rows) * width;
    let values = match kind {
        0x08 => Values::Bytes(take(count)?),
        0x09 => reals(&take(count)?, i8::from_be_bytes)?,
        0x0b => reals(&take(2 * count)?, i16::from_be_bytes)?,
        0x0c => reals(&take(4 * count)?, i32::from_be_bytes)?,
        0x0d => reals(&take(4 * count)?, f32::from_be_bytes)?,
        _ => reals(&take(8 * count)?, f64::from_be_bytes)?,
    };
    // Reading to the end is also what checks a gzipped file.
    if rows <= most_rows && !stream.peek(1)?.is_empty() {
        return Err(Error::new(format!("there is more in the IDX file than its {rows} rows"))
            .fix("copy or download it again"));
    }
    Ok(Idx { values, width, rows })
}

fn reals<const N: usize, T: Into<f64>>(bytes: &[u8], value: fn([u8; N]) -> T) -> Result<Values> {
    let values: Vec<f64> = bytes.as_chunks().0.iter().map(|&bytes| value(bytes).into()).collect();
    match values.iter().find(|value| !value.is_finite()) {
        Some(value) => Err(Error::new(format!("a value is {value}")).fix("remove its row")),
        None => Ok(Values::Reals(values)),
    }
}
