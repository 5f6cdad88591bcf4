//! As much of FlatBuffers as a `.cbm` file needs. Every read is checked against the buffer.

use acasxu_core::model::ensemble::damaged;
use acasxu_core::{Error, Result};

/// A table, whose fields are known by their position in the schema.
#[derive(Clone, Copy)]
pub(super) struct FlatTable<'a> {
    buffer: &'a [u8],
    start: usize,
}

fn outside() -> Error {
    damaged("a part of the model lies outside the file")
}

fn bytes_at<const N: usize>(buffer: &[u8], at: usize) -> Result<[u8; N]> {
    buffer.get(at..).and_then(<[u8]>::first_chunk).copied().ok_or_else(outside)
}

/// Where the offset that is stored `at` leads.
fn follow(buffer: &[u8], at: usize) -> Result<usize> {
    at.checked_add(u32::from_le_bytes(bytes_at(buffer, at)?) as usize).ok_or_else(outside)
}

impl<'a> FlatTable<'a> {
    pub fn root(buffer: &'a [u8]) -> Result<Self> {
        Ok(Self { buffer, start: follow(buffer, 0)? })
    }

    /// Where a field is stored. One that has its default value is not.
    fn field(self, field: usize) -> Result<Option<usize>> {
        let back = i32::from_le_bytes(bytes_at(self.buffer, self.start)?) as isize;
        let layout = self.start.checked_add_signed(-back).ok_or_else(outside)?;
        let entry =
            |at| bytes_at(self.buffer, layout + at).map(u16::from_le_bytes).map(usize::from);
        let at = 4 + 2 * field;
        let offset = if at < entry(0)? { entry(at)? } else { 0 };
        Ok((offset != 0).then_some(self.start + offset))
    }

    pub fn scalar<const N: usize>(self, field: usize) -> Result<Option<[u8; N]>> {
        self.field(field)?.map(|at| bytes_at(self.buffer, at)).transpose()
    }

    pub fn table(self, field: usize) -> Result<Self> {
        let at = self.field(field)?.ok_or_else(outside)?;
        Ok(Self { start: follow(self.buffer, at)?, ..self })
    }

    /// The items of a vector, and where the first is stored.
    pub fn items<const N: usize>(self, field: usize) -> Result<(&'a [[u8; N]], usize)> {
        let Some(at) = self.field(field)? else { return Ok((&[], 0)) };
        let start = follow(self.buffer, at)?;
        let length = u32::from_le_bytes(bytes_at(self.buffer, start)?) as usize;
        let items = self.buffer[start + 4..].as_chunks().0.get(..length).ok_or_else(outside)?;
        Ok((items, start + 4))
    }

    pub fn vector<const N: usize, T>(self, field: usize, item: fn([u8; N]) -> T) -> Result<Vec<T>> {
        Ok(self.items(field)?.0.iter().copied().map(item).collect())
    }

    pub fn text(self, field: usize) -> Result<&'a str> {
        str::from_utf8(self.items::<1>(field)?.0.as_flattened())
            .map_err(|_| damaged("a name in the model is not text"))
    }

    pub fn tables(self, field: usize) -> Result<Vec<Self>> {
        let (offsets, first) = self.items::<4>(field)?;
        let table = |item| Ok(Self { start: follow(self.buffer, first + 4 * item)?, ..self });
        (0..offsets.len()).map(table).collect()
    }
}
