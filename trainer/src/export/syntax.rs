//! All that differs between Rust and C outside their templates.

use infer::InputType;

use crate::model::key::float_of;
use crate::support::text::{printable, shortened};

/// The part of the runtime that reads a type of input.
#[derive(Clone, Copy)]
pub(super) enum Reader {
    Float,
    Integer,
}

impl Reader {
    pub fn of(input: InputType) -> Self {
        match input {
            InputType::F32 => Self::Float,
            InputType::U8 | InputType::I16 | InputType::I32 => Self::Integer,
        }
    }

    /// Its module in Rust, and how its functions start in C.
    pub fn name(self) -> &'static str {
        match self {
            Self::Float => "float",
            Self::Integer => "integer",
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Syntax<'a> {
    Rust,
    C { prefix: &'a str },
}

impl Syntax<'_> {
    pub fn type_of(self, input: InputType) -> &'static str {
        match (self, input) {
            (Self::Rust, _) => input.name(),
            (Self::C { .. }, InputType::F32) => "float",
            (Self::C { .. }, InputType::U8) => "uint8_t",
            (Self::C { .. }, InputType::I16) => "int16_t",
            (Self::C { .. }, InputType::I32) => "int32_t",
        }
    }

    /// A string literal that is safe inside a comment too.
    pub fn string(self, text: &str) -> String {
        match self {
            Self::Rust => Self::rust_string(text),
            Self::C { .. } => Self::c_string(text),
        }
    }

    fn rust_string(text: &str) -> String {
        let escaped = |c: char| match c {
            '"' | '\\' => format!("\\{c}"),
            _ if c.is_ascii_graphic() || c == ' ' || c.is_alphanumeric() => c.to_string(),
            _ => c.escape_unicode().to_string(),
        };
        format!("\"{}\"", text.chars().map(escaped).collect::<String>())
    }

    fn c_string(text: &str) -> String {
        // `?` could start a trigraph, and C99 promises literals of only 4,095 bytes.
        let escaped = |byte: u8| match byte {
            b' '..=b'~' if !b"\"\\?*".contains(&byte) => char::from(byte).to_string(),
            _ => format!("\\{byte:03o}"),
        };
        format!("\"{}\"", shortened(text, 1000).bytes().map(escaped).collect::<String>())
    }

    pub fn comment(self, text: &str) -> String {
        match self {
            Self::Rust => format!("// {}", printable(text)),
            Self::C { .. } => format!(
                "/* {} */",
                printable(text).replace(|c: char| "*?\\".contains(c) || !c.is_ascii(), "_")
            ),
        }
    }

    /// The name of a function that the generated file defines.
    pub fn function(self, name: &str) -> String {
        match self {
            Self::Rust => name.to_owned(),
            Self::C { prefix } => format!("{prefix}_{name}_"),
        }
    }

    /// The name of one of the runtime's functions that read an input.
    pub fn runtime_function(self, reader: Reader, name: &str) -> String {
        match self {
            Self::Rust => format!("{}::{name}", reader.name()),
            Self::C { .. } => self.function(&format!("{}_{name}", reader.name())),
        }
    }

    pub fn input(self, input: usize) -> String {
        match self {
            Self::Rust => format!("x.at({input})"),
            Self::C { .. } => format!("x[{input}]"),
        }
    }

    pub fn integer(self, number: i32) -> String {
        match (self, number) {
            (Self::C { .. }, i32::MIN) => "INT32_MIN".to_owned(),
            (Self::Rust | Self::C { .. }, _) => number.to_string(),
        }
    }

    /// Rust reads a float literal exactly. C does not promise to, so it gets the bits.
    pub fn float(self, key: i32) -> String {
        match (self, float_of(key)) {
            (Self::C { .. }, float) => format!("UINT32_C({:#010x})", float.to_bits()),
            (Self::Rust, f32::INFINITY) => "f32::INFINITY".to_owned(),
            (Self::Rust, f32::NEG_INFINITY) => "f32::NEG_INFINITY".to_owned(),
            (Self::Rust, float) => format!("{float:?}"),
        }
    }

    /// The value of the input type that has this key, for firmware's own code.
    pub fn number(self, key: i32, input: InputType) -> String {
        match (self, Reader::of(input)) {
            (Self::C { prefix }, Reader::Float) if float_of(key).is_infinite() => {
                format!("{prefix}_float_({})", self.float(key))
            }
            (Self::C { .. }, Reader::Float) => format!("{:?}f", float_of(key)),
            (Self::Rust, Reader::Float) => self.float(key),
            (_, Reader::Integer) => self.integer(key),
        }
    }

    /// The line that opens a branch.
    pub fn open(self, condition: &str) -> String {
        match self {
            Self::Rust => format!("if {condition} {{"),
            Self::C { .. } => format!("if ({condition}) {{"),
        }
    }
}
