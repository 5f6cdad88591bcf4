//! Frees the batch dimension of an ONNX graph that was saved for one row at a time.

use super::protobuf::{Field, MODEL_GRAPH, append, fields};

// Field numbers from onnx.proto.
const GRAPH_INPUT: u32 = 11;
const GRAPH_OUTPUT: u32 = 12;
const GRAPH_VALUE_INFO: u32 = 13;
const VALUE_NAME: u32 = 1;
/// From a value to its type, its tensor type, its shape and that shape's first dimension.
const TO_FIRST_DIMENSION: [u32; 4] = [2, 1, 2, 1];
/// A dimension whose `dim_param` is `N`.
const SYMBOLIC: [u8; 3] = [0x12, 1, b'N'];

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
