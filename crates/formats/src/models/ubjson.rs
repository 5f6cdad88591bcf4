//! Universal Binary JSON, as XGBoost writes it, for any type that can be read from JSON.

use acasxu_core::model::ensemble::damaged;
use acasxu_core::{Result, limits};
use serde::de::value::Error as Fault;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Error as _, IntoDeserializer, Visitor};

use super::json::cut_short;

/// Whether `bytes` open an object with a count or a key's length, which JSON never does.
pub(super) fn recognises(bytes: &[u8]) -> bool {
    matches!(bytes, [b'{', b'L' | b'l' | b'I' | b'i' | b'U' | b'#' | b'$', ..])
}

pub(super) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let mut reader = Reader { rest: bytes, given_type: None, depth: 0, ran_out: false };
    T::deserialize(&mut reader).map_err(|fault| {
        let at = bytes.len() - reader.rest.len();
        if reader.ran_out { cut_short() } else { damaged(format!("{fault}, at byte {at}")) }
    })
}

struct Reader<'a> {
    rest: &'a [u8],
    /// The next value's type, where its container has given one for all its items.
    given_type: Option<u8>,
    depth: u64,
    ran_out: bool,
}

impl<'a> Reader<'a> {
    #[inline(always)]
    fn take(&mut self, count: usize) -> Result<&'a [u8], Fault> {
        self.rest.split_off(..count).ok_or_else(|| {
            self.ran_out = true;
            Fault::custom("too few bytes")
        })
    }

    #[inline(always)]
    fn bytes<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        self.take(N)?.try_into().map_err(Fault::custom)
    }

    fn skip(&mut self, marker: u8) -> bool {
        self.rest.strip_prefix(&[marker]).map(|rest| self.rest = rest).is_some()
    }

    #[inline(always)]
    fn marker(&mut self) -> Result<u8, Fault> {
        self.given_type.take().map_or_else(|| Ok(self.take(1)?[0]), Ok)
    }

    #[inline(always)]
    fn integer(&mut self, marker: u8) -> Result<i64, Fault> {
        Ok(match marker {
            b'i' => i8::from_be_bytes(self.bytes()?).into(),
            b'U' | b'C' => u8::from_be_bytes(self.bytes()?).into(),
            b'I' => i16::from_be_bytes(self.bytes()?).into(),
            b'l' => i32::from_be_bytes(self.bytes()?).into(),
            b'L' => i64::from_be_bytes(self.bytes()?),
            _ => return Err(Fault::custom(format!("byte {marker} is not a UBJSON type"))),
        })
    }

    fn length(&mut self) -> Result<usize, Fault> {
        let marker = self.marker()?;
        self.integer(marker)?.try_into().map_err(|_| Fault::custom("a length is negative"))
    }

    fn text(&mut self) -> Result<&'a str, Fault> {
        let length = self.length()?;
        str::from_utf8(self.take(length)?).map_err(Fault::custom)
    }

    fn open(&mut self, end: u8) -> Result<Items<'_, 'a>, Fault> {
        self.depth += 1;
        if self.depth > limits::NESTING.max {
            return Err(Fault::custom("more levels of nesting than the limit"));
        }
        let item_type = self.skip(b'$').then(|| self.marker()).transpose()?;
        let left = self.skip(b'#').then(|| self.length()).transpose()?;
        // Every item must take up a byte, so that no count can outrun the file.
        if matches!(item_type, Some(b'Z' | b'T' | b'F' | b'[' | b'{')) {
            return Err(Fault::custom("a typed container holds neither numbers nor strings"));
        }
        Ok(Items { reader: self, item_type, left, end })
    }
}

impl<'a> de::Deserializer<'a> for &mut Reader<'a> {
    type Error = Fault;

    #[inline(always)]
    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.marker()? {
            b'Z' => visitor.visit_unit(),
            b'T' => visitor.visit_bool(true),
            b'F' => visitor.visit_bool(false),
            b'd' => visitor.visit_f32(f32::from_be_bytes(self.bytes()?)),
            b'D' => visitor.visit_f64(f64::from_be_bytes(self.bytes()?)),
            b'S' => visitor.visit_borrowed_str(self.text()?),
            b'[' => visitor.visit_seq(self.open(b']')?),
            b'{' => visitor.visit_map(self.open(b'}')?),
            marker => visitor.visit_i64(self.integer(marker)?),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        if self.given_type.is_none() && self.skip(b'Z') {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    /// An array of numbers of one size is passed over whole.
    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        let size = match (self.given_type, self.rest) {
            (None, [b'[', b'$', b'i' | b'U', b'#', ..]) => 1,
            (None, [b'[', b'$', b'l' | b'd', b'#', ..]) => 4,
            _ => return self.deserialize_any(visitor),
        };
        self.take(4)?;
        let count = self.length()?;
        self.take(count.saturating_mul(size))?;
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map struct enum identifier
    }
}

/// The inside of an array or an object.
struct Items<'r, 'a> {
    reader: &'r mut Reader<'a>,
    item_type: Option<u8>,
    /// A container has either a count or an `end` marker.
    left: Option<usize>,
    end: u8,
}

impl Items<'_, '_> {
    #[inline(always)]
    fn has_next(&mut self) -> bool {
        let more = match self.left {
            Some(left) => left > 0,
            None => !self.reader.skip(self.end),
        };
        self.left = self.left.map(|left| left.saturating_sub(1));
        self.reader.depth -= u64::from(!more);
        more
    }
}

impl<'a> de::SeqAccess<'a> for Items<'_, 'a> {
    type Error = Fault;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'a>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        self.has_next().then(|| de::MapAccess::next_value_seed(self, seed)).transpose()
    }

    fn size_hint(&self) -> Option<usize> {
        self.left
    }
}

impl<'a> de::MapAccess<'a> for Items<'_, 'a> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'a>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        self.has_next()
            .then(|| seed.deserialize(self.reader.text()?.into_deserializer()))
            .transpose()
    }

    #[inline(always)]
    fn next_value_seed<S: DeserializeSeed<'a>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        self.reader.given_type = self.item_type;
        seed.deserialize(&mut *self.reader)
    }
}
