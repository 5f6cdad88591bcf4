//! The numbers and the names in a stored tensor.

use acasxu_core::Result;
use acasxu_core::model::ensemble::damaged;

use super::proto::{BFLOAT16, BOOL, DOUBLE, FLOAT, FLOAT16, INT32, INT64, STRING, Tensor, UINT8};
use crate::Shortest;
use crate::models::source::unsupported;

impl Tensor {
    pub fn values(&self) -> Result<Vec<f64>> {
        if self.data_location != 0 {
            return Err(unsupported("the ONNX model keeps its weights in another file")
                .fix("give it by its path, with that file beside it"));
        }
        let (raw, small) = (&self.raw_data, self.int32_data.iter().copied());
        let halves = || each(raw, u16::from_le_bytes).chain(small.clone().map(|bits| bits as u16));
        let values: Vec<f64> = match self.data_type {
            FLOAT => {
                let listed = self.float_data.iter().copied();
                each(raw, f32::from_le_bytes).chain(listed).map(f64::from).collect()
            }
            DOUBLE => each(raw, f64::from_le_bytes).chain(self.double_data.clone()).collect(),
            FLOAT16 => halves().map(half).collect(),
            BFLOAT16 => halves().map(|bits| f32::from_bits(u32::from(bits) << 16).into()).collect(),
            UINT8 | BOOL => {
                raw.iter().copied().map(i32::from).chain(small).map(f64::from).collect()
            }
            INT32 => each(raw, i32::from_le_bytes).chain(small).map(f64::from).collect(),
            INT64 => {
                let listed = self.int64_data.iter().copied();
                each(raw, i64::from_le_bytes).chain(listed).map(|n| n as f64).collect()
            }
            other => {
                let cause = format!("a tensor has ONNX type {other}, which is not supported");
                return Err(unsupported(cause).fix("export the model in float or double precision"));
            }
        };
        if self.len() != Some(values.len()) {
            return Err(damaged(format!("the tensor `{}` does not fill its shape", self.name)));
        }
        Ok(values)
    }

    /// Its strings, or its numbers as text.
    pub fn names(&self) -> Option<Vec<String>> {
        if self.data_type == STRING {
            return Some(
                self.string_data.iter().map(|s| String::from_utf8_lossy(s).into()).collect(),
            );
        }
        Some(self.values().ok()?.into_iter().map(|n| Shortest(n).to_string()).collect())
    }

    /// How many values its shape calls for.
    pub fn len(&self) -> Option<usize> {
        self.dims
            .iter()
            .try_fold(1_usize, |size, &length| size.checked_mul(length.try_into().ok()?))
    }
}

fn each<const N: usize, T>(raw: &[u8], read: fn([u8; N]) -> T) -> impl Iterator<Item = T> {
    raw.as_chunks().0.iter().copied().map(read)
}

/// The value of an IEEE 754 half: a sign, five bits of exponent and ten of fraction.
fn half(bits: u16) -> f64 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f64::from(bits & 1023));
    let size = match exponent {
        0 => libm::scalbn(fraction, -24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => libm::scalbn(1024.0 + fraction, exponent - 25),
    };
    if bits >> 15 == 1 { -size } else { size }
}

#[cfg(test)]
mod tests {
    #[test]
    fn halves_have_their_exact_values() {
        let values = [0x3c00, 0xc100, 0x7bff, 0x0001, 0x7c00].map(super::half);
        assert_eq!(values, [1.0, -2.5, 65504.0, 0.5f64.powi(24), f64::INFINITY]);
    }
}
