//! Editing an ONNX file as protobuf bytes. Decoding and encoding it would drop every field that we
//! do not declare, and a graph may use any.

use prost::encoding::{WireType, decode_key, decode_varint, encode_key, encode_varint};

/// The number of a model's graph, in onnx.proto.
pub const MODEL_GRAPH: u32 = 7;

pub struct Field<'a> {
    pub number: u32,
    /// With its key.
    pub whole: &'a [u8],
    pub content: &'a [u8],
}

pub fn fields(mut message: &[u8]) -> Option<Vec<Field<'_>>> {
    std::iter::from_fn(|| (!message.is_empty()).then(|| next_field(&mut message))).collect()
}

/// Takes the first field off `message`, unless it is broken or there is none.
#[inline(always)]
pub fn next_field<'a>(message: &mut &'a [u8]) -> Option<Field<'a>> {
    let start = *message;
    let (number, kind) = decode_key(message).ok()?;
    let length = match kind {
        WireType::Varint => message.iter().take(10).position(|&byte| byte < 0x80)? + 1,
        WireType::ThirtyTwoBit => 4,
        WireType::SixtyFourBit => 8,
        WireType::LengthDelimited => decode_varint(message).ok()?.try_into().ok()?,
        WireType::StartGroup | WireType::EndGroup => return None,
    };
    let content = message.split_off(..length)?;
    Some(Field { number, whole: &start[..start.len() - message.len()], content })
}

pub fn append(number: u32, content: &[u8], message: &mut Vec<u8>) {
    encode_key(number, WireType::LengthDelimited, message);
    encode_varint(content.len() as u64, message);
    message.extend(content);
}
