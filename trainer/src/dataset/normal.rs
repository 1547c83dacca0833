//! Makes a table's labels `normal` and `anomaly`.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::labels::{Missing, Spellings};
use super::{DataOptions, TargetValues};
use crate::model::key::MISSING;
use crate::model::{Novelty, TargetKind, Task};
use crate::support::error::{Result, error};
use crate::support::folders::Listing;
use crate::support::remark::Remark;
use crate::support::text::{listed_quoted, quoted};
use crate::table::{Table, classes_in_paths};

impl DataOptions {
    /// Whether they say where the labels are, or which is normal.
    pub(super) fn names_labels(&self) -> bool {
        let read = &self.read;
        self.target.is_some()
            || !self.normal.is_empty()
            || read.label_from_filename
            || read.label_pattern.as_ref().is_some_and(|pattern| pattern.contains("{label}"))
    }

    /// Whether every row is taken as normal, so that the table needs no labels.
    pub(super) fn takes_all_as_normal(&self) -> bool {
        self.anomalies && !self.names_labels()
    }

    /// For anomalies. If some of the files' paths say `normal` and others do not, the paths are their labels.
    pub(super) fn with_labels_in(&self, paths: &[impl AsRef<Path>]) -> Result<Self> {
        let mut options = self.clone();
        if self.names_labels() || self.read.label_pattern.is_some() {
            return Ok(options);
        }
        let says_normal = |file: &PathBuf| {
            let path = file.to_string_lossy().to_lowercase();
            path.split(|letter: char| !letter.is_alphabetic()).any(|word| word == Novelty::NORMAL)
        };
        let files = Listing::of(paths)?.files;
        options.read.label_from_filename =
            files.iter().any(says_normal) && !files.iter().all(says_normal);
        Ok(options)
    }

    /// The options that read a table for anomalies as one of classes. If all its rows are normal, it gets a
    /// column that says so.
    pub(super) fn for_anomalies(&self, table: &mut Table) -> Result<Self> {
        let mut options = Self { task: Some(Task::Classify), ..self.clone() };
        if self.takes_all_as_normal() {
            let named = table.named_target().map(|index| table.names[index].clone());
            let is_input = |name: &String| self.features.is_empty() && !self.ignore.contains(name);
            table
                .remarks
                .extend(named.filter(is_input).map(|column| Remark::LabelsAsInput { column }));
            let files = Vec::from_iter(table.paths().map(Path::to_owned));
            let classes = classes_in_paths(&files, None).ok().flatten().unwrap_or_default();
            let classes = Vec::from_iter(IndexSet::<String>::from_iter(classes));
            table
                .remarks
                .extend((classes.len() > 1).then_some(Remark::PathsTakenAsNormal { classes }));
            options.target = Some(table.add_one_class(Novelty::NORMAL)?);
        }
        Ok(options)
    }
}

/// The classes of an anomaly detector.
pub(super) fn classes() -> TargetKind {
    TargetKind::Classes(vec![
        Novelty::NORMAL.to_owned(),
        Novelty::Anomaly { normal: Vec::new() }.name().to_owned(),
    ])
}

/// Each row's class, by the column at `index`. With no `normal` labels given, that word is the one. Rows to
/// learn from must have each of them.
pub(super) fn targets(
    table: &Table,
    index: usize,
    normal: &[String],
    missing: &Missing,
    is_for_learning: bool,
) -> Result<TargetValues> {
    let usual = [Novelty::NORMAL.to_owned()];
    let labels = if normal.is_empty() { &usual[..] } else { normal };
    let spellings = Spellings::of(&table.columns[index]);
    let (codes, others) = spellings.codes(labels, missing);
    let others = Vec::from_iter(others.into_iter().map(|(label, _)| label.to_owned()));
    let absent = (0..).zip(labels).find(|(code, _)| !codes.contains(code));
    // A file to score may hold only anomalies, but then something must say what is normal.
    if let Some((_, label)) =
        absent.filter(|_| is_for_learning || normal.is_empty() && others != ["anomaly"])
    {
        return Err(error!(Data,
            (table.source()) ": no row of " (quoted(&table.names[index])) " is " (quoted(label)) "; it holds "
            (listed_quoted(&others, 8)) ". Name the normal class with " [Normal]
        ));
    }
    let (anomalies, _) = spellings.codes(&others, missing);
    let class = |(normal, anomaly)| match (normal, anomaly) {
        (MISSING, MISSING) => MISSING,
        _ => i32::from(normal == MISSING),
    };
    Ok(TargetValues::of_codes(codes.into_iter().zip(anomalies).map(class).collect()))
}
