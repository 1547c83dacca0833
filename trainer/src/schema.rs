//! What a model takes and gives, whatever its trees are.

use infer::window::{BANDS, Feature, Statistic};
use infer::{Input, InputType};

use crate::table::label;
use crate::text::{exact, rounded};

/// A column of the training table.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// Its place in the table, from 0.
    pub position: usize,
    /// Its classes or categories, in the order of their codes; empty for numbers.
    pub labels: Vec<String>,
}

/// How a log is cut into windows, and what is measured in each.
#[derive(Clone, Debug, PartialEq)]
pub struct Windowing {
    /// Samples in a window.
    pub length: usize,
    /// Samples from one window to the next.
    pub hop: usize,
    /// How many of the latest predictions vote.
    pub vote: u8,
    /// The column that tells recordings apart.
    pub group: Option<Column>,
    /// The trees' inputs.
    pub features: Vec<Feature>,
}

/// The inputs and the output of a model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schema {
    /// The type that firmware passes in.
    pub input: InputType,
    /// What firmware passes in: the values of a row, or the channels of a sample.
    pub columns: Vec<Column>,
    /// What is predicted. It has labels if the model classifies.
    pub target: Column,
    /// How many columns the training table had; 0 if that and the columns' places are unknown.
    pub table_columns: usize,
    /// False in a stripped model, whose columns and classes are only numbered.
    pub named: bool,
    /// Present in a model of windows.
    pub window: Option<Windowing>,
}

/// The float that has this [key](Input::key).
pub(crate) fn float_of(key: i32) -> f32 {
    f32::from_bits(key.unsigned_abs() | (key as u32 & 1 << 31))
}

/// The key of a float that is not NaN.
pub(crate) fn key_of(value: f32) -> i32 {
    value.key().unwrap_or(crate::dataset::MISSING)
}

impl Schema {
    /// Numbered columns and classes, for a model that has no names.
    pub(crate) fn unnamed(input: InputType, columns: usize, classes: usize) -> Self {
        let column =
            |position| Column { name: label::made_up_name(position), position, labels: Vec::new() };
        let labels = (0..classes).map(|class| class.to_string()).collect();
        let target = Column { name: "target".to_owned(), position: columns, labels };
        Self {
            input,
            columns: (0..columns).map(column).collect(),
            target,
            table_columns: 0,
            named: false,
            window: None,
        }
    }

    /// The classes; empty for regression.
    pub fn classes(&self) -> &[String] {
        &self.target.labels
    }

    /// `"classify"` or `"regress"`.
    pub fn task(&self) -> &'static str {
        if self.classes().is_empty() { "regress" } else { "classify" }
    }

    /// How many inputs the trees have.
    pub fn inputs(&self) -> usize {
        self.window.as_ref().map_or(self.columns.len(), |window| window.features.len())
    }

    /// The type of the trees' inputs.
    pub(crate) fn key_type(&self) -> InputType {
        if self.window.is_some() { InputType::I32 } else { self.input }
    }

    /// The categories of one of the trees' inputs; empty for a number.
    pub(crate) fn categories(&self, input: usize) -> &[String] {
        if self.window.is_some() { &[] } else { &self.columns[input].labels }
    }

    /// The name of one of the trees' inputs.
    pub fn input_name(&self, input: usize) -> String {
        let Some(window) = &self.window else { return self.columns[input].name.clone() };
        let Feature { statistic, channels, .. } = window.features[input];
        let names: Vec<&str> = channels
            .iter()
            .map_while(|&channel| Some(self.columns.get(usize::from(channel))?.name.as_str()))
            .collect();
        let signal =
            if let [name] = names[..] { name.to_owned() } else { format!("|{}|", names.join(",")) };
        let statistic = match statistic {
            Statistic::Mean => "mean",
            Statistic::Deviation => "std",
            Statistic::Rms => "rms",
            Statistic::Minimum => "min",
            Statistic::Maximum => "max",
            Statistic::Range => "range",
            Statistic::Crossings => "crossings",
            Statistic::Step => "step",
            Statistic::Band(band) => &format!("band{}", BANDS[usize::from(band)].0),
        };
        format!("{statistic}({signal})")
    }

    /// The value, in the user's units, that a key of this input stands for.
    pub(crate) fn value_of(&self, input: usize, key: i32) -> f64 {
        let Some(window) = &self.window else {
            return if self.input == InputType::F32 { float_of(key).into() } else { key.into() };
        };
        let feature = window.features[input];
        let samples = match feature.statistic {
            Statistic::Crossings => return key.into(),
            Statistic::Minimum | Statistic::Maximum | Statistic::Range => 1,
            Statistic::Step => window.length - 1,
            _ => window.length,
        };
        libm::ldexp(key.into(), -i32::from(feature.exponent)) / samples as f64
    }

    /// A threshold as people read it: exactly, unless it is in a window feature's own unit.
    pub(crate) fn spell(&self, input: usize, key: i32) -> String {
        match self.input {
            _ if self.window.is_some() => rounded(self.value_of(input, key)),
            InputType::F32 => exact(float_of(key)),
            _ => key.to_string(),
        }
    }

    /// A checksum of all that firmware relies on. Which window features a model chose is no
    /// part of it, nor is the spelling of a name.
    pub(crate) fn fingerprint(&self) -> u32 {
        let fold =
            |labels: &[String]| labels.iter().map(|text| label::folded(text)).collect::<Vec<_>>();
        let columns: Vec<_> = self
            .columns
            .iter()
            .map(|column| (label::folded(&column.name), fold(&column.labels)))
            .collect();
        let window = self.window.as_ref().map(|window| (window.length, window.hop));
        let value = self.classes().is_empty().then(|| label::folded(&self.target.name));
        let message =
            postcard::to_allocvec(&(self.input, columns, fold(self.classes()), value, window));
        infer::format::checksum(&message.unwrap_or_default())
    }
}
