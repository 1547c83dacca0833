//! What a model takes and gives, whatever its trees are.

use infer::InputType;

use super::feature_names::Unit;
use super::key::{float_of, largest_key};
use super::{MissingValues, Novelty, Windowing};
use crate::support::error::{Result, error};
use crate::support::message::Message;
use crate::support::names::{self, Lookup};
use crate::support::text::{exact, listed_quoted, quoted, rounded};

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
    /// What each column's numbers in files are multiplied by, to give those that firmware passes in.
    /// Empty if they are the same.
    pub scales: Vec<f64>,
    /// What stands for a missing value.
    pub missing: MissingValues,
    /// Present in a model of windows.
    pub window: Option<Windowing>,
    /// Present if the last class is the answer for rows unlike the training rows.
    pub novelty: Option<Novelty>,
    /// The class whose recall or false alarms the model was built for.
    pub positive: Option<usize>,
}

impl Schema {
    /// What one column's numbers in files are multiplied by.
    pub fn scale(&self, column: usize) -> f64 {
        self.scales.get(column).copied().unwrap_or(1.0)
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
            scales: Vec::new(),
            missing: MissingValues::default(),
            window: None,
            novelty: None,
            positive: None,
        }
    }

    /// The classes, if the model has any.
    pub fn classes(&self) -> &[String] {
        match &self.target.kind {
            TargetKind::Classes(classes) => classes,
            TargetKind::Value => &[],
        }
    }

    /// In a model of events, the class that is no event.
    pub fn background(&self) -> Option<usize> {
        self.window.as_ref()?.background()
    }

    /// The class that a label in a table stands for.
    pub fn class_numbers(&self, labels: &[impl AsRef<str>]) -> Vec<Option<usize>> {
        let lookup = Lookup::new(self.classes());
        labels.iter().map(|it| lookup.find_label(it.as_ref())).collect()
    }

    /// The class that the user means by a name, which was given to this setting.
    pub(crate) fn find_class(&self, name: &str, setting: Message) -> Result<usize> {
        Lookup::new(self.classes()).find(name).ok_or_else(|| {
            error!(Usage,
                (setting) " names " (quoted(name)) ", but the classes are " (listed_quoted(self.classes(), 12))
            )
        })
    }

    /// What kind of answer the model gives.
    pub fn task(&self) -> Task {
        match self.target.kind {
            TargetKind::Classes(_) => Task::Classify,
            TargetKind::Value => Task::Regress,
        }
    }

    /// How many scores the trees add to: one for each class, or one for a value.
    pub fn scores(&self) -> usize {
        match &self.target.kind {
            TargetKind::Classes(classes) => classes.len() - usize::from(self.novelty.is_some()),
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
        match &self.window {
            Some(window) => window.features[input].name(window, &self.columns),
            None => self.columns[input].name.clone(),
        }
    }

    /// The value that firmware passes in for this key.
    pub(crate) fn value_of_sample(&self, key: i32) -> f64 {
        if self.input == InputType::F32 { float_of(key).into() } else { key.into() }
    }

    /// The value, in the user's units, that a key of this input stands for.
    pub(crate) fn value_of(&self, input: usize, key: i32) -> f64 {
        let Some(window) = &self.window else { return self.value_of_sample(key) };
        let Unit { step, zero } = window.features[input].unit(window);
        zero + step * f64::from(key)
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
