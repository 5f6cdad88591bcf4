//! Frees the batch dimension of an ONNX graph that was saved for one row at a time.
//!
//! The file is edited as protobuf bytes, since decoding and encoding it would drop every field that
//! we do not declare, and the graph may use any.

use prost::encoding::{WireType, decode_key, decode_varint, encode_key, encode_varint};

// Field numbers from onnx.proto.
const MODEL_GRAPH: u32 = 7;
const GRAPH_INPUT: u32 = 11;
const GRAPH_OUTPUT: u32 = 12;
const GRAPH_VALUE_INFO: u32 = 13;
const VALUE_NAME: u32 = 1;
/// From a value to its type, its tensor type, its shape and that shape's first dimension.
const TO_FIRST_DIMENSION: [u32; 4] = [2, 1, 2, 1];
/// A dimension whose `dim_param` is `N`.
const SYMBOLIC: [u8; 3] = [0x12, 1, b'N'];

struct Field<'a> {
    number: u32,
    /// With its key.
    whole: &'a [u8],
    content: &'a [u8],
}

/// `model` with any length allowed in the first dimension of its outputs and of this `input`.
pub(super) fn free(model: &[u8], input: &str) -> Option<Vec<u8>> {
    edit(model, &[MODEL_GRAPH], &|graph| {
        let is_input = |value: &[u8]| {
            let names_it = |f: &Field| f.number == VALUE_NAME && f.content == input.as_bytes();
            fields(value).is_some_and(|fields| fields.iter().any(names_it))
        };
        let mut edited = Vec::with_capacity(graph.len());
        for Field { number, whole, content } in fields(graph)? {
            if number == GRAPH_OUTPUT || number == GRAPH_INPUT && is_input(content) {
                let value = edit(content, &TO_FIRST_DIMENSION, &|_| Some(SYMBOLIC.to_vec()))?;
                append(number, &value, &mut edited);
            } else if number != GRAPH_VALUE_INFO {
                edited.extend(whole);
            }
        }
        Some(edited)
    })
}

/// Changes the message that `path` leads to, taking the first field of each number.
fn edit(
    message: &[u8],
    path: &[u32],
    change: &dyn Fn(&[u8]) -> Option<Vec<u8>>,
) -> Option<Vec<u8>> {
    let Some((&next, rest)) = path.split_first() else { return change(message) };
    let mut edited = Vec::with_capacity(message.len());
    let mut found = false;
    for field in fields(message)? {
        if field.number == next && !std::mem::replace(&mut found, true) {
            append(next, &edit(field.content, rest, change)?, &mut edited);
        } else {
            edited.extend(field.whole);
        }
    }
    Some(edited)
}

fn fields(mut message: &[u8]) -> Option<Vec<Field<'_>>> {
    let mut fields = Vec::new();
    while !message.is_empty() {
        let start = message;
        let (number, kind) = decode_key(&mut message).ok()?;
        let length = match kind {
            WireType::Varint => decode_varint(&mut message).ok().map(|_| 0)?,
            WireType::ThirtyTwoBit => 4,
            WireType::SixtyFourBit => 8,
            WireType::LengthDelimited => decode_varint(&mut message).ok()?.try_into().ok()?,
            WireType::StartGroup | WireType::EndGroup => return None,
        };
        let content = message.split_off(..length)?;
        fields.push(Field { number, whole: &start[..start.len() - message.len()], content });
    }
    Some(fields)
}

fn append(number: u32, content: &[u8], message: &mut Vec<u8>) {
    encode_key(number, WireType::LengthDelimited, message);
    encode_varint(content.len() as u64, message);
    message.extend(content);
}
