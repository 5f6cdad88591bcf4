//! The parts of ONNX's protobuf messages that we read and write.

use prost::Message;

use crate::error::Result;
use crate::formats::models::source::unsupported;
use crate::model::ensemble::damaged;

/// The types of a tensor's elements.
pub(super) const FLOAT: i32 = 1;
pub(super) const UINT8: i32 = 2;
pub(super) const INT64: i32 = 7;
pub(super) const DOUBLE: i32 = 11;

#[derive(Clone, PartialEq, Message)]
pub(super) struct Model {
    #[prost(int64, tag = "1")]
    pub ir_version: i64,
    #[prost(string, tag = "2")]
    pub producer_name: String,
    #[prost(message, optional, tag = "7")]
    pub graph: Option<Graph>,
    #[prost(message, repeated, tag = "8")]
    pub opset_import: Vec<Opset>,
    #[prost(message, repeated, tag = "14")]
    pub metadata_props: Vec<Property>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Opset {
    #[prost(string, tag = "1")]
    pub domain: String,
    #[prost(int64, tag = "2")]
    pub version: i64,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Property {
    #[prost(string, tag = "1")]
    pub key: String,
    #[prost(string, tag = "2")]
    pub value: String,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Graph {
    #[prost(message, repeated, tag = "1")]
    pub node: Vec<Operator>,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(message, repeated, tag = "5")]
    pub initializer: Vec<Tensor>,
    #[prost(message, repeated, tag = "11")]
    pub input: Vec<Value>,
    #[prost(message, repeated, tag = "12")]
    pub output: Vec<Value>,
}

/// ONNX calls this a node.
#[derive(Clone, PartialEq, Message)]
pub(super) struct Operator {
    #[prost(string, repeated, tag = "1")]
    pub input: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub output: Vec<String>,
    #[prost(string, tag = "4")]
    pub op_type: String,
    #[prost(message, repeated, tag = "5")]
    pub attribute: Vec<Attribute>,
    #[prost(string, tag = "7")]
    pub domain: String,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Attribute {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(float, optional, tag = "2")]
    pub f: Option<f32>,
    #[prost(int64, optional, tag = "3")]
    pub i: Option<i64>,
    #[prost(string, optional, tag = "4")]
    pub s: Option<String>,
    #[prost(message, optional, tag = "5")]
    pub t: Option<Tensor>,
    #[prost(float, repeated, tag = "7")]
    pub floats: Vec<f32>,
    #[prost(int64, repeated, tag = "8")]
    pub ints: Vec<i64>,
    #[prost(string, repeated, tag = "9")]
    pub strings: Vec<String>,
    /// Which of the fields above holds the value.
    #[prost(int32, tag = "20")]
    pub kind: i32,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Tensor {
    #[prost(int64, repeated, tag = "1")]
    pub dims: Vec<i64>,
    #[prost(int32, tag = "2")]
    pub data_type: i32,
    #[prost(float, repeated, tag = "4")]
    pub float_data: Vec<f32>,
    #[prost(int32, repeated, tag = "5")]
    pub int32_data: Vec<i32>,
    #[prost(string, tag = "8")]
    pub name: String,
    #[prost(bytes = "vec", tag = "9")]
    pub raw_data: Vec<u8>,
    #[prost(double, repeated, tag = "10")]
    pub double_data: Vec<f64>,
    /// Not zero when the values are in another file.
    #[prost(int32, tag = "14")]
    pub data_location: i32,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Value {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, optional, tag = "2")]
    pub value_type: Option<ValueType>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct ValueType {
    #[prost(message, optional, tag = "1")]
    pub tensor: Option<TensorType>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct TensorType {
    #[prost(int32, tag = "1")]
    pub elem_type: i32,
    #[prost(message, optional, tag = "2")]
    pub shape: Option<Shape>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Shape {
    #[prost(message, repeated, tag = "1")]
    pub dim: Vec<Dimension>,
}

#[derive(Clone, PartialEq, Message)]
pub(super) struct Dimension {
    #[prost(int64, optional, tag = "1")]
    pub length: Option<i64>,
    #[prost(string, optional, tag = "2")]
    pub symbol: Option<String>,
}

impl Operator {
    fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attribute.iter().find(|attribute| attribute.name == name)
    }

    pub fn int(&self, name: &str) -> Option<i64> {
        self.attribute(name).map(|attribute| attribute.i.unwrap_or(0))
    }

    pub fn float(&self, name: &str) -> Option<f32> {
        self.attribute(name).map(|attribute| attribute.f.unwrap_or(0.0))
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.attribute(name)?.s.as_deref()
    }

    pub fn tensor(&self, name: &str) -> Option<&Tensor> {
        self.attribute(name)?.t.as_ref()
    }

    pub fn ints(&self, name: &str) -> &[i64] {
        self.attribute(name).map_or(&[], |attribute| &attribute.ints)
    }

    pub fn texts(&self, name: &str) -> &[String] {
        self.attribute(name).map_or(&[], |attribute| &attribute.strings)
    }

    /// Numbers that are stored as a list of floats or as a tensor.
    pub fn reals(&self, name: &str) -> Result<Vec<f64>> {
        if let Some(tensor) = self.tensor(name).or(self.tensor(&format!("{name}_as_tensor"))) {
            return tensor.values();
        }
        let floats = self.attribute(name).into_iter().flat_map(|attribute| &attribute.floats);
        Ok(floats.copied().map(f64::from).collect())
    }

    /// The names of the classes that it picks from, if it has any.
    pub fn labels(&self) -> Vec<String> {
        let numbers = self.ints("classlabels_int64s").iter().map(i64::to_string);
        numbers.chain(self.texts("classlabels_strings").iter().cloned()).collect()
    }
}

impl Tensor {
    pub fn values(&self) -> Result<Vec<f64>> {
        if self.data_location != 0 {
            return Err(unsupported("the ONNX model keeps its weights in another file")
                .fix("save it as one file: onnx.save(onnx.load(\"in.onnx\"), \"out.onnx\")"));
        }
        let raw = &self.raw_data;
        let values: Vec<f64> = match self.data_type {
            FLOAT => {
                let raw = raw.as_chunks().0.iter().copied().map(f32::from_le_bytes);
                raw.chain(self.float_data.iter().copied()).map(f64::from).collect()
            }
            DOUBLE => {
                let raw = raw.as_chunks().0.iter().copied().map(f64::from_le_bytes);
                raw.chain(self.double_data.iter().copied()).collect()
            }
            UINT8 => {
                let raw = raw.iter().copied().map(i32::from);
                raw.chain(self.int32_data.iter().copied()).map(f64::from).collect()
            }
            other => {
                return Err(unsupported(format!(
                    "a tensor has ONNX type {other}, which is not supported"
                ))
                .fix("export the model in float or double precision"));
            }
        };
        if self.len() != Some(values.len()) {
            return Err(damaged(format!("the tensor `{}` does not fill its shape", self.name)));
        }
        Ok(values)
    }

    /// How many values its shape calls for.
    pub fn len(&self) -> Option<usize> {
        self.dims
            .iter()
            .try_fold(1_usize, |size, &length| size.checked_mul(length.try_into().ok()?))
    }
}
