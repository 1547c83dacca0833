//! What a model takes and gives, whatever its trees are.

use infer::InputType;
use infer::window::{BANDS, Feature, Statistic};

use super::MissingValues;
use super::key::{float_of, largest_key};
use crate::support::names;
use crate::support::text::{exact, rounded};

/// A column of the training table that the model reads.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// Its place in the table, from 0.
    pub position: usize,
    /// Its categories, in the order of their codes; empty for numbers.
    pub labels: Vec<String>,
}

/// What kind of answer a model gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Task {
    /// One of some classes.
    Classify,
    /// A number.
    Regress,
}

impl Task {
    /// What a model's score is called.
    pub fn score_name(self) -> &'static str {
        match self {
            Self::Classify => "accuracy",
            Self::Regress => "R squared",
        }
    }
}

/// A [`Task`], with all that it needs to name an answer.
#[derive(Clone, Debug, PartialEq)]
pub enum TargetKind {
    /// The classes, in the order of their numbers.
    Classes(Vec<String>),
    /// A number.
    Value,
}

impl TargetKind {
    /// Classes that are named by their numbers.
    pub(crate) fn numbered_classes(count: usize) -> Self {
        Self::Classes((0..count).map(|class| class.to_string()).collect())
    }
}

/// The column of the training table that the model predicts.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    /// Its name.
    pub name: String,
    /// Its place in the table, from 0.
    pub position: usize,
    /// What it holds.
    pub kind: TargetKind,
}

/// A column of time stamps.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct TimeColumn {
    /// Its name.
    pub name: String,
    /// Its place in the table, from 0.
    pub position: usize,
    /// The seconds in its unit, if it is not just a count of samples.
    pub unit: Option<f64>,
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
    /// Samples a second in the training data, if that is known.
    pub rate: Option<f32>,
    /// The column that says when each sample was taken.
    pub time: Option<TimeColumn>,
    /// The trees' inputs.
    pub features: Vec<Feature>,
}

/// The inputs and the output of a model.
#[derive(Clone, Debug, PartialEq)]
pub struct Schema {
    /// The type that firmware passes in.
    pub input: InputType,
    /// What firmware passes in: the values of a row, or the channels of a sample.
    pub columns: Vec<Column>,
    /// What is predicted.
    pub target: Target,
    /// How many columns the training table had; 0 if that and the columns' places are unknown.
    pub table_columns: usize,
    /// False in a stripped model, whose columns and classes are only numbered.
    pub named: bool,
    /// The least and the greatest training value of each column of numbers. Empty if unknown.
    pub ranges: Vec<Option<[f32; 2]>>,
    /// What stands for a missing value.
    pub missing: MissingValues,
    /// Present in a model of windows.
    pub window: Option<Windowing>,
}

impl Schema {
    /// The bytes that a window's samples take; 0 for a model of rows.
    pub(crate) fn sample_bytes(&self) -> usize {
        let value = match self.input {
            InputType::U8 => 1,
            InputType::I16 => 2,
            InputType::F32 | InputType::I32 => 4,
        };
        self.window.as_ref().map_or(0, |window| value * window.length * self.columns.len())
    }

    /// Numbered columns, for a model that has no names.
    pub(crate) fn unnamed(input: InputType, columns: usize, kind: TargetKind) -> Self {
        let column =
            |position| Column { name: names::made_up_name(position), position, labels: Vec::new() };
        let target = Target { name: "target".to_owned(), position: columns, kind };
        Self {
            input,
            columns: (0..columns).map(column).collect(),
            target,
            table_columns: 0,
            named: false,
            ranges: Vec::new(),
            missing: MissingValues::default(),
            window: None,
        }
    }

    /// The classes, if the model has any.
    pub fn classes(&self) -> &[String] {
        match &self.target.kind {
            TargetKind::Classes(classes) => classes,
            TargetKind::Value => &[],
        }
    }

    /// What kind of answer the model gives.
    pub fn task(&self) -> Task {
        match self.target.kind {
            TargetKind::Classes(_) => Task::Classify,
            TargetKind::Value => Task::Regress,
        }
    }

    /// How many scores the trees add to: one for each class, or one for a value.
    pub(crate) fn scores(&self) -> usize {
        match &self.target.kind {
            TargetKind::Classes(classes) => classes.len(),
            TargetKind::Value => 1,
        }
    }

    /// How many inputs the trees have.
    pub fn inputs(&self) -> usize {
        self.window.as_ref().map_or(self.columns.len(), |window| window.features.len())
    }

    /// The type of the trees' inputs.
    pub(crate) fn key_type(&self) -> InputType {
        if self.window.is_some() { InputType::I32 } else { self.input }
    }

    /// The numbers that firmware passes for a missing value, besides NaN.
    pub fn missing_numbers(&self) -> impl Iterator<Item = String> {
        self.missing.markers.iter().map(|&key| self.spell_sample(key))
    }

    /// The markers of a missing value among the trees' inputs. A window's features have none.
    pub(crate) fn key_markers(&self) -> &[i32] {
        if self.window.is_some() { &[] } else { &self.missing.markers }
    }

    /// Whether the trees' numeric inputs can be missing.
    pub(crate) fn may_be_missing(&self) -> bool {
        self.key_type() == InputType::F32 || !self.key_markers().is_empty()
    }

    /// Whether a threshold lets every value pass, and so only tells missing ones from the rest.
    pub(crate) fn tests_presence(&self, threshold: i32) -> bool {
        self.may_be_missing() && threshold == largest_key(self.key_type())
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

    /// The value that firmware passes in for this key.
    pub(crate) fn value_of_sample(&self, key: i32) -> f64 {
        if self.input == InputType::F32 { float_of(key).into() } else { key.into() }
    }

    /// The value, in the user's units, that a key of this input stands for.
    pub(crate) fn value_of(&self, input: usize, key: i32) -> f64 {
        let Some(window) = &self.window else { return self.value_of_sample(key) };
        let feature = window.features[input];
        let samples = match feature.statistic {
            Statistic::Crossings => return key.into(),
            Statistic::Minimum | Statistic::Maximum | Statistic::Range => 1,
            Statistic::Step => window.length - 1,
            Statistic::Mean | Statistic::Deviation | Statistic::Rms | Statistic::Band(_) => {
                window.length
            }
        };
        libm::ldexp(key.into(), -i32::from(feature.exponent)) / samples as f64
    }

    /// A threshold as people read it: exactly, unless it is in a window feature's own unit.
    pub(crate) fn spell_threshold(&self, input: usize, key: i32) -> String {
        if self.window.is_some() {
            rounded(self.value_of(input, key))
        } else {
            self.spell_sample(key)
        }
    }

    fn spell_sample(&self, key: i32) -> String {
        match self.input {
            InputType::F32 => exact(float_of(key)),
            InputType::U8 | InputType::I16 | InputType::I32 => key.to_string(),
        }
    }
}
