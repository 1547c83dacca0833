//! The few parts of ONNX's protocol buffers that a tree ensemble needs.

use prost::Message;

// The numbers of ONNX's data types.
pub(super) const FLOAT: i32 = 1;
const UINT8: i32 = 2;
pub(super) const INT32: i32 = 6;
pub(super) const INT64: i32 = 7;
pub(super) const DOUBLE: i32 = 11;

#[derive(Message)]
pub(super) struct Model {
    #[prost(message, optional, tag = "7")]
    pub graph: Option<Graph>,
    #[prost(message, repeated, tag = "8")]
    pub opsets: Vec<Opset>,
}

#[derive(Message)]
pub(super) struct Opset {
    #[prost(string, tag = "1")]
    pub domain: String,
    #[prost(int64, tag = "2")]
    pub version: i64,
}

#[derive(Message)]
pub(super) struct Graph {
    #[prost(message, repeated, tag = "1")]
    pub nodes: Vec<Operator>,
    #[prost(message, repeated, tag = "5")]
    pub initializers: Vec<Tensor>,
    #[prost(message, repeated, tag = "11")]
    pub inputs: Vec<Value>,
}

#[derive(Message)]
pub(super) struct Operator {
    #[prost(string, repeated, tag = "1")]
    pub inputs: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub outputs: Vec<String>,
    #[prost(string, tag = "4")]
    pub kind: String,
    #[prost(message, repeated, tag = "5")]
    pub attributes: Vec<Attribute>,
    #[prost(string, tag = "7")]
    pub domain: String,
}

#[derive(Message)]
pub(super) struct Attribute {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(int64, optional, tag = "3")]
    integer: Option<i64>,
    #[prost(string, optional, tag = "4")]
    string: Option<String>,
    #[prost(message, optional, tag = "5")]
    tensor: Option<Tensor>,
    #[prost(float, repeated, tag = "7")]
    floats: Vec<f32>,
    #[prost(int64, repeated, tag = "8")]
    integers: Vec<i64>,
    #[prost(string, repeated, tag = "9")]
    strings: Vec<String>,
}

#[derive(Message)]
pub(super) struct Tensor {
    #[prost(int32, tag = "2")]
    data_type: i32,
    #[prost(float, repeated, tag = "4")]
    floats: Vec<f32>,
    #[prost(int32, repeated, tag = "5")]
    integers: Vec<i32>,
    #[prost(string, tag = "8")]
    pub name: String,
    #[prost(bytes, tag = "9")]
    raw: Vec<u8>,
    #[prost(double, repeated, tag = "10")]
    doubles: Vec<f64>,
    /// 0 if the numbers are in this file.
    #[prost(int32, tag = "14")]
    location: i32,
}

#[derive(Message)]
pub(super) struct Value {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, optional, tag = "2")]
    kind: Option<Type>,
}

#[derive(Message)]
struct Type {
    #[prost(message, optional, tag = "1")]
    tensor: Option<TensorType>,
}

#[derive(Message)]
struct TensorType {
    #[prost(int32, tag = "1")]
    data_type: i32,
    #[prost(message, optional, tag = "2")]
    shape: Option<Shape>,
}

#[derive(Message)]
struct Shape {
    #[prost(message, repeated, tag = "1")]
    dimensions: Vec<Dimension>,
}

#[derive(Message)]
struct Dimension {
    #[prost(int64, tag = "1")]
    size: i64,
}

impl Graph {
    /// The graph's input that an operator reads, if it reads one directly.
    pub fn input_of(&self, operator: &Operator) -> Option<&Value> {
        self.inputs.iter().find(|input| operator.inputs.first() == Some(&input.name))
    }
}

impl Value {
    pub fn data_type(&self) -> Option<i32> {
        Some(self.kind.as_ref()?.tensor.as_ref()?.data_type)
    }

    /// The last dimension, where it is fixed.
    pub fn columns(&self) -> Option<usize> {
        let size = self.kind.as_ref()?.tensor.as_ref()?.shape.as_ref()?.dimensions.last()?.size;
        usize::try_from(size).ok().filter(|&size| size > 0)
    }
}

impl Tensor {
    pub fn numbers(&self) -> Vec<f64> {
        let raw: Vec<f64> = match self.data_type {
            FLOAT => self
                .raw
                .as_chunks()
                .0
                .iter()
                .map(|&bytes| f32::from_le_bytes(bytes).into())
                .collect(),
            UINT8 => self.raw.iter().map(|&byte| byte.into()).collect(),
            DOUBLE => {
                self.raw.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect()
            }
            _ => Vec::new(),
        };
        let typed = self
            .floats
            .iter()
            .map(|&float| f64::from(float))
            .chain(self.integers.iter().map(|&integer| integer.into()));
        typed.chain(self.doubles.iter().copied()).chain(raw).collect()
    }
}

impl Attribute {
    /// The name, which is the same for a list and for a tensor.
    fn plain_name(&self) -> &str {
        self.name.strip_suffix("_as_tensor").unwrap_or(&self.name)
    }
}

impl Operator {
    fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.plain_name() == name)
    }

    pub fn attribute_names(&self) -> impl Iterator<Item = &str> {
        self.attributes.iter().map(Attribute::plain_name)
    }

    /// The name of an attribute whose numbers [`Tensor::numbers`] would not give.
    pub fn unreadable_tensor(&self) -> Option<&str> {
        let is_unreadable = |tensor: &Tensor| {
            tensor.location != 0 || ![FLOAT, UINT8, DOUBLE].contains(&tensor.data_type)
        };
        let mut attributes = self.attributes.iter();
        Some(&attributes.find(|it| it.tensor.as_ref().is_some_and(is_unreadable))?.name)
    }

    pub fn integer(&self, name: &str) -> Option<i64> {
        self.attribute(name)?.integer
    }

    pub fn string(&self, name: &str) -> Option<&str> {
        self.attribute(name)?.string.as_deref()
    }

    pub fn integers(&self, name: &str) -> &[i64] {
        self.attribute(name).map_or(&[], |attribute| &attribute.integers)
    }

    pub fn strings(&self, name: &str) -> &[String] {
        self.attribute(name).map_or(&[], |attribute| &attribute.strings)
    }

    /// A list of floats, or a tensor.
    pub fn numbers(&self, name: &str) -> Vec<f64> {
        let numbers = |attribute: &Attribute| {
            attribute.tensor.as_ref().map_or_else(
                || attribute.floats.iter().map(|&float| float.into()).collect(),
                Tensor::numbers,
            )
        };
        self.attribute(name).map_or(Vec::new(), numbers)
    }
}
