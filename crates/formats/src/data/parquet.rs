//! A flat table of four-byte numbers in Apache Parquet: plain encoding, with no compression or nulls.
//!
//! The `parquet` crate would add a tenth to the time of a build, for this one case of the format.

use std::io::{self, Write};
use std::ops::Range;

use prost::encoding::encode_varint;

const MAGIC: &[u8] = b"PAR1";
const GROUP_ROWS: usize = 1 << 18;
const PLAIN: usize = 0;
const RUN_LENGTH: usize = 3;

/// The type of a column, by its number in the format.
#[derive(Clone, Copy)]
pub enum Kind {
    Int32 = 1,
    Float = 4,
}

/// A value in Thrift's compact protocol, in which Parquet describes its content. The numbers of a
/// structure's fields are those of `parquet.thrift`.
enum Thrift<'a> {
    Int(usize),
    Long(usize),
    Text(&'a str),
    List(Vec<Self>),
    Struct(Vec<(u8, Self)>),
}

use Thrift::{Int, List, Long, Struct, Text};

impl Thrift<'_> {
    fn tag(&self) -> u8 {
        match self {
            Int(_) => 5,
            Long(_) => 6,
            Text(_) => 8,
            List(_) => 9,
            Struct(_) => 12,
        }
    }

    fn encode(&self, bytes: &mut Vec<u8>) {
        match self {
            Int(value) | Long(value) => encode_varint(2 * *value as u64, bytes),
            Text(text) => {
                encode_varint(text.len() as u64, bytes);
                bytes.extend(text.bytes());
            }
            List(items) => {
                bytes.push((items.len().min(15) as u8) << 4 | items.first().map_or(12, Self::tag));
                if items.len() >= 15 {
                    encode_varint(items.len() as u64, bytes);
                }
                items.iter().for_each(|item| item.encode(bytes));
            }
            Struct(fields) => {
                let mut last = 0;
                for (number, value) in fields {
                    bytes.push((number - std::mem::replace(&mut last, *number)) << 4 | value.tag());
                    value.encode(bytes);
                }
                bytes.push(0);
            }
        }
    }
}

/// Writes a table of this many `rows`. `cells` fills in the little-endian bytes of some rows of a column.
pub fn write(
    file: &mut dyn Write,
    columns: &[(&str, Kind)],
    rows: usize,
    cells: impl Fn(usize, Range<usize>, &mut [u8]),
) -> io::Result<()> {
    file.write_all(MAGIC)?;
    let (mut groups, mut offset, mut bytes) = (Vec::new(), MAGIC.len(), Vec::new());
    for first in (0..rows).step_by(GROUP_ROWS) {
        let (count, mut chunks, start) = (GROUP_ROWS.min(rows - first), Vec::new(), offset);
        for (column, &(name, kind)) in columns.iter().enumerate() {
            let page = (1..).zip([count, PLAIN, RUN_LENGTH, RUN_LENGTH].map(Int)).collect();
            bytes.clear();
            Struct(vec![(1, Int(0)), (2, Int(4 * count)), (3, Int(4 * count)), (5, Struct(page))])
                .encode(&mut bytes);
            let header = bytes.len();
            bytes.resize(header + 4 * count, 0);
            cells(column, first..first + count, &mut bytes[header..]);
            file.write_all(&bytes)?;
            let (encodings, path) = (List(vec![Int(PLAIN)]), List(vec![Text(name)]));
            let what = [Int(kind as usize), encodings, path, Int(0)];
            let sizes = [count, bytes.len(), bytes.len()].map(Long);
            let about = (1..).zip(what.into_iter().chain(sizes)).chain([(9, Long(offset))]);
            chunks.push(Struct(vec![(2, Long(offset)), (3, Struct(about.collect()))]));
            offset += bytes.len();
        }
        groups.push(Struct(vec![(1, List(chunks)), (2, Long(offset - start)), (3, Long(count))]));
    }
    let mut schema = vec![Struct(vec![(4, Text("samples")), (5, Int(columns.len()))])];
    for &(name, kind) in columns {
        schema.push(Struct(vec![(1, Int(kind as usize)), (3, Int(0)), (4, Text(name))]));
    }
    bytes.clear();
    Struct(vec![(1, Int(1)), (2, List(schema)), (3, Long(rows)), (4, List(groups))])
        .encode(&mut bytes);
    file.write_all(&[&bytes[..], &(bytes.len() as u32).to_le_bytes(), MAGIC].concat())
}
