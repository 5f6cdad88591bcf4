//! Counting the weights of an ONNX file from their shapes, without loading any of them.

use std::io::{self, BufReader, Read, Seek};

use acasxu_core::model::network::protobuf::MODEL_GRAPH;
use acasxu_core::{Result, limits};

/// The messages on the way from a model to its tensors.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Model,
    Graph,
    Operator,
    Attribute,
    Tensor,
}

/// Refuses a file with too many weights. What is wrong with a damaged one is left to its reader.
pub(crate) fn check(file: impl Read + Seek) -> Result<()> {
    let mut scan = Scan { file: BufReader::new(file), at: 0, weights: 0 };
    scan.message(Part::Model, u64::MAX).ok();
    limits::WEIGHTS.check(scan.weights)
}

struct Scan<R> {
    file: BufReader<R>,
    at: u64,
    weights: u64,
}

impl<R: Read + Seek> Scan<R> {
    fn bytes<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.file.read_exact(&mut bytes)?;
        self.at += N as u64;
        Ok(bytes)
    }

    fn number(&mut self) -> io::Result<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let [byte] = self.bytes()?;
            number |= u64::from(byte & 127) << shift;
            if byte < 128 {
                return Ok(number);
            }
        }
        Err(io::ErrorKind::InvalidData.into())
    }

    fn skip_to(&mut self, end: u64) -> io::Result<()> {
        let step = end.checked_sub(self.at).and_then(|step| step.try_into().ok());
        self.at = end;
        self.file.seek_relative(step.ok_or(io::ErrorKind::InvalidData)?)
    }

    /// Reads up to `end`, or as far as matters. The numbers of the fields are from onnx.proto.
    fn message(&mut self, part: Part, end: u64) -> io::Result<()> {
        let mut size: u64 = 1;
        while self.at < end {
            let key = self.number()?;
            let field = (part, u32::try_from(key >> 3).unwrap_or(0));
            let length = match key & 7 {
                0 if field == (Part::Tensor, 1) => {
                    size = size.saturating_mul(self.number()?);
                    continue;
                }
                0 => self.number().map(|_| 0)?,
                1 => 8,
                2 => self.number()?,
                5 => 4,
                _ => return Err(io::ErrorKind::InvalidData.into()),
            };
            let next = self.at.saturating_add(length);
            match field {
                (Part::Model, MODEL_GRAPH) => self.message(Part::Graph, next)?,
                (Part::Graph, 1) => self.message(Part::Operator, next)?,
                (Part::Operator, 5) => self.message(Part::Attribute, next)?,
                // Only a `Constant` has a `value`. The lists of trees have limits of their own.
                (Part::Attribute, 1) if length != 5 || self.bytes()? != *b"value" => return Ok(()),
                (Part::Graph | Part::Attribute, 5) => self.message(Part::Tensor, next)?,
                (Part::Tensor, 1) => {
                    while self.at < next {
                        size = size.saturating_mul(self.number()?);
                    }
                }
                _ => {}
            }
            self.skip_to(next)?;
        }
        if part == Part::Tensor {
            self.weights = self.weights.saturating_add(size);
        }
        Ok(())
    }
}
