//! A matrix of `float32` in NumPy's format, version 1.0.

use std::io::{self, BufWriter, Write};

const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";

/// Writes a matrix of this `shape`, whose `values` come row after row.
pub fn write(
    file: &mut dyn Write,
    [rows, columns]: [usize; 2],
    mut values: impl Iterator<Item = f32>,
) -> io::Result<()> {
    let header =
        format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({rows}, {columns}), }}");
    // The values start at byte 128, since NumPy wants them aligned.
    let header = format!("{header:<117}\n");
    file.write_all(&[MAGIC, &(header.len() as u16).to_le_bytes(), header.as_bytes()].concat())?;
    // A buffer of a known type spares a dynamic call for each value.
    let mut file = BufWriter::with_capacity(1 << 16, file);
    values.try_for_each(|value| file.write_all(&value.to_le_bytes()))?;
    file.flush()
}

/// The values in a file that [`write()`] made.
pub fn values(file: &[u8]) -> Option<Vec<f32>> {
    let (length, rest) = file.strip_prefix(MAGIC)?.split_first_chunk()?;
    let values = rest.get(usize::from(u16::from_le_bytes(*length))..)?;
    Some(values.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
}
