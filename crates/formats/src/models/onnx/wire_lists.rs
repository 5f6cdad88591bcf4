//! The lists of a tree operator, read where they lie in the file. Decoded, they would take three
//! times its size.

use std::collections::HashMap;

use acasxu_core::model::ensemble::damaged;
use acasxu_core::model::network::protobuf::{MODEL_GRAPH, fields, next_field};
use prost::Message;
use prost::encoding::decode_varint;

use super::external::edit_all;
use super::proto::Attribute;

// The numbers of fields, from onnx.proto.
const TO_OPERATORS: [u32; 2] = [MODEL_GRAPH, 1];
const OPERATOR_TYPE: u32 = 4;
const OPERATOR_ATTRIBUTE: u32 = 5;
const NAME: u32 = 1;
const FLOATS: u32 = 7;
const INTS: u32 = 8;
const STRINGS: u32 = 9;

/// The first byte of a field with one float, one integer or one string.
const ENTRY_KEYS: [u8; 3] = [0x3d, 0x40, 0x4a];

/// The operators that name each node by its tree's id and its own.
const KEYED: [&[u8]; 2] = [b"TreeEnsembleClassifier", b"TreeEnsembleRegressor"];
const PREFIXES: [&[u8]; 3] = [b"nodes_", b"class_", b"target_"];

/// The bytes of each attribute that is such a list, by its name.
#[derive(Default)]
pub(super) struct WireLists<'a>(HashMap<&'a [u8], &'a [u8]>);

impl<'a> WireLists<'a> {
    /// Takes the lists out of a `model`, and gives the rest of it. It is `None` if there are none,
    /// and also if the model is damaged, which decoding it will tell.
    pub fn take_from(&mut self, model: &'a [u8]) -> Option<Vec<u8>> {
        let inside = Values::of;
        let is_keyed = |operator| inside(operator, OPERATOR_TYPE).any(|name| KEYED.contains(&name));
        let [graph, operator] = TO_OPERATORS;
        inside(model, graph).flat_map(|graph| inside(graph, operator)).find(|op| is_keyed(op))?;
        let mut without_lists = |operator: &'a [u8]| {
            let (mut rest, is_keyed) = (Vec::new(), is_keyed(operator));
            for field in fields(operator).ok_or_else(|| damaged("a field is broken"))? {
                let is_attribute = is_keyed && field.number == OPERATOR_ATTRIBUTE;
                match inside(field.content, NAME).next() {
                    Some(name) if is_attribute && is_list(name) && is_intact(field.content) => {
                        self.0.entry(name).or_insert(field.content);
                    }
                    _ => rest.extend(field.whole),
                }
            }
            Ok(rest)
        };
        edit_all(model, &TO_OPERATORS, &mut without_lists).ok()
    }

    fn values(&self, name: &str, number: u32) -> Values<'a> {
        Values::of(self.0.get(name.as_bytes()).copied().unwrap_or_default(), number)
    }

    pub fn ints(&self, name: &str) -> Ints<'a> {
        Ints { values: self.values(name, INTS), packed: &[] }
    }

    pub fn floats(&self, name: &str) -> Vec<f32> {
        let floats = self.values(name, FLOATS).flat_map(|packed| packed.as_chunks().0);
        floats.map(|&bytes| f32::from_le_bytes(bytes)).collect()
    }

    pub fn texts(&self, name: &str) -> Values<'a> {
        self.values(name, STRINGS)
    }
}

fn is_list(name: &[u8]) -> bool {
    PREFIXES.iter().any(|prefix| name.starts_with(prefix)) && !name.ends_with(b"_as_tensor")
}

/// One that is not is left to the decoder, which says what is wrong with it.
fn is_intact(mut attribute: &[u8]) -> bool {
    while !attribute.is_empty() {
        let Some(field) = next_field(&mut attribute) else { return false };
        if !ENTRY_KEYS.contains(&field.whole[0]) && Attribute::decode(field.whole).is_err() {
            return false;
        }
    }
    true
}

/// The bytes of each value of one field of a message.
#[derive(Clone)]
pub(super) struct Values<'a> {
    rest: &'a [u8],
    number: u32,
}

impl<'a> Values<'a> {
    fn of(message: &'a [u8], number: u32) -> Self {
        Self { rest: message, number }
    }
}

impl<'a> Iterator for Values<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        loop {
            let field = next_field(&mut self.rest)?;
            if field.number == self.number {
                return Some(field.content);
            }
        }
    }
}

/// Writers give each integer a field of its own, or pack many into one.
#[derive(Clone)]
pub(super) struct Ints<'a> {
    values: Values<'a>,
    packed: &'a [u8],
}

impl Iterator for Ints<'_> {
    type Item = i64;

    #[inline]
    fn next(&mut self) -> Option<i64> {
        while self.packed.is_empty() {
            self.packed = self.values.next()?;
        }
        decode_varint(&mut self.packed).ok().map(|number| number as i64)
    }
}

#[cfg(test)]
mod tests {
    use acasxu_core::{Ensemble, Result};
    use prost::Message;

    use super::super::{proto, read};

    const FOREST: &[u8] = include_bytes!("../../../../../tests/fixtures/cases/scaled_forest.onnx");

    fn trees(bytes: &[u8]) -> Result<Ensemble> {
        Ok(read(bytes)?.into_trees()?.ensemble)
    }

    /// The forest with each of its lists changed, and packed, as scikit-learn's exporter does not.
    fn edited(change: impl Fn(&mut proto::Attribute)) -> Vec<u8> {
        let mut model = proto::Model::decode(FOREST).unwrap();
        let operators = model.graph.iter_mut().flat_map(|graph| &mut graph.node);
        let attributes = operators.flat_map(|operator| &mut operator.attribute);
        attributes.filter(|each| super::is_list(each.name.as_bytes())).for_each(change);
        model.encode_to_vec()
    }

    #[test]
    fn the_order_and_the_ids_of_the_entries_do_not_matter() {
        // The even entries come first. So each tree is in two runs, and its root still leads.
        fn deal<T: Clone>(list: &mut Vec<T>, ids: &[i64]) {
            let mut places = Vec::from_iter(0..list.len());
            places.sort_by_key(|&at| ids[at] % 2);
            *list = places.into_iter().map(|at| list[at].clone()).collect();
        }
        let model = proto::Model::decode(FOREST).unwrap();
        let operators = model.graph.unwrap().node;
        let operator = operators.iter().find(|each| each.op_type.starts_with("Tree")).unwrap();
        let dealt = edited(|list| {
            let ids = operator.ints(&format!("{}_nodeids", list.name.split('_').next().unwrap()));
            deal(&mut list.ints, ids);
            deal(&mut list.floats, ids);
            deal(&mut list.strings, ids);
            if list.name.ends_with("nodeids") {
                list.ints.iter_mut().for_each(|id| *id = 1000 - 300 * *id);
            }
        });
        assert_eq!(trees(&dealt).unwrap(), trees(FOREST).unwrap());
    }

    #[test]
    fn a_damaged_list_is_refused() {
        for name in ["nodes_treeids", "nodes_featureids", "nodes_falsenodeids"] {
            for more in [-1, 1] {
                let bytes = edited(|list| {
                    if list.name == name {
                        list.ints.resize(list.ints.len().saturating_add_signed(more), 0);
                    }
                });
                assert!(trees(&bytes).unwrap_err().message().contains(name));
            }
        }
        // The last entry of a list runs on into the field that gives the list's type.
        let mut run_on = FOREST.to_vec();
        run_on[memchr::memmem::find(FOREST, b"\x40\x00\xa0\x01\x07").unwrap() + 1] = 0x80;
        assert!(trees(&run_on).unwrap_err().message().contains("truncated or damaged"));
        // An empty group, which a decoder passes over.
        let grouped = [FOREST, &[0x7b, 0x7c]].concat();
        assert!(trees(&grouped).unwrap_err().message().contains("a field of a kind"));
    }
}
