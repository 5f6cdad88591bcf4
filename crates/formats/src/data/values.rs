//! A long list of numbers, stored as compactly as it can be.

/// Values that take one byte each for as long as they all fit in one, as pixels do.
#[derive(Debug)]
pub(super) enum Values {
    Bytes(Vec<u8>),
    Reals(Vec<f64>),
}

impl Values {
    pub fn push(&mut self, value: f64) {
        match self {
            Self::Bytes(bytes) if f64::from(value as u8) == value => bytes.push(value as u8),
            Self::Bytes(bytes) => {
                *self = Self::Reals(bytes.iter().map(|&byte| byte.into()).chain([value]).collect());
            }
            Self::Reals(reals) => reals.push(value),
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Reals(reals) => reals.len(),
        }
    }

    pub fn get(&self, range: std::ops::Range<usize>) -> Vec<f64> {
        match self {
            Self::Bytes(bytes) => bytes[range].iter().map(|&byte| byte.into()).collect(),
            Self::Reals(reals) => reals[range].to_vec(),
        }
    }
}
