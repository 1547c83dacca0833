//! Decides whether a table's classes come from its files' paths, and adds them as a column.

use std::path::PathBuf;

use indexmap::IndexSet;

use super::paths::{self, PathLabels};
use super::reading::{is_reading, level};
use super::{Cell, Column, Declared, Expected, Labels, ReadOptions, Table, missing, named_target};
use crate::support::error::{Result, error};
use crate::support::names::{self, Lookup, canonical};
use crate::support::remark::Remark;
use crate::support::text::quoted;

/// The most whole numbers that a column can hold and still be taken for classes.
pub(crate) const MOST_NUMBERED_CLASSES: usize = 20;

/// What a table's own columns offer as a target.
#[derive(PartialEq)]
enum OwnLabels {
    Yes,
    /// The last column has a few values, which change within a file. It may also be a switch.
    Perhaps,
    No,
}

/// How many different cells a column has, up to one more than classes may be.
fn distinct(column: &Column) -> usize {
    let mut seen = Vec::new();
    let is_new = |cell: &Cell| {
        !seen.contains(cell) && {
            seen.push(*cell);
            true
        }
    };
    column.iter().filter(is_new).take(MOST_NUMBERED_CLASSES + 1).count()
}

impl Table {
    pub(super) fn take_labels_from_paths(
        &mut self,
        options: &ReadOptions,
        expected: &Expected,
    ) -> Result<()> {
        let files: Vec<PathBuf> = self.files.iter().map(|file| file.path.clone()).collect();
        let has_no_labels = self.files.iter().all(|file| file.rate.is_some());
        let labels = match &options.label_pattern {
            Some(pattern) => paths::by_pattern(&files, pattern)?,
            None if !expected.reads_labels() => return Ok(()),
            None if options.label_from_filename => self.guessed(&files, expected, OwnLabels::No)?,
            None if self.has_folder
                || has_no_labels
                || expected.needs_classes && files.len() > 1 =>
            {
                let own = self.own_labels(expected);
                let is_guessed = own == OwnLabels::Yes && expected.target.is_none();
                if is_guessed && paths::guess(&files, &[]).is_ok_and(|classes| classes.is_some()) {
                    let column = self.names[expected.target_among(&self.names)].clone();
                    self.remarks.push(Remark::PathsNotUsed { column });
                }
                self.guessed(&files, expected, own)?
            }
            None => return Ok(()),
        };
        if let Some(groups) = labels.groups {
            let mut numbers = IndexSet::new();
            for (file, group) in self.files.iter_mut().zip(groups) {
                file.group = Some(numbers.insert_full(canonical(&group)).0 as u32);
                file.group_name = group;
            }
        }
        labels
            .classes
            .filter(|_| expected.reads_labels())
            .map_or(Ok(()), |classes| self.add_classes(&classes))
    }

    fn own_labels(&self, expected: &Expected) -> OwnLabels {
        let is_named = match &expected.target {
            Some(target) => {
                expected.wants == Labels::ToLearn
                    || Lookup::new(&self.names).find(target).is_some()
                    || target.parse::<usize>().is_ok()
            }
            None => named_target(&self.names).is_some(),
        };
        let Some((last, others)) = self.columns.split_last() else { return OwnLabels::No };
        let words = || last.words.iter().filter(|word| !missing::is_missing_number(word));
        // Loggers end their rows with status registers, which are no labels.
        if !is_named && words().any(|word| word.starts_with("0x")) {
            return OwnLabels::No;
        }
        let is_text = words().take(100).any(|word| !is_reading(word) && level(word).is_none())
            && (words().nth(1).is_some() || expected.wants != Labels::ToLearn)
            && last.iter().filter(|cell| matches!(cell, Cell::Word(_))).count() * 2 > self.rows;
        if is_named || is_text && !others.is_empty() {
            return OwnLabels::Yes;
        }
        let is_whole = || {
            last.iter().all(|cell| !matches!(cell, Cell::Number(number) if number.fract() != 0.0))
        };
        let is_few = |column: &Column| distinct(column) <= MOST_NUMBERED_CLASSES;
        let varies = || {
            self.file_rows().any(|mut rows| {
                rows.clone()
                    .next()
                    .is_some_and(|first| rows.any(|row| last.get(row) != last.get(first)))
            })
        };
        let stands_out = || last.declared != Declared::Signal && !others.iter().all(is_few);
        if is_few(last) && is_whole() && stands_out() && varies() {
            OwnLabels::Perhaps
        } else {
            OwnLabels::No
        }
    }

    fn guessed(
        &self,
        files: &[PathBuf],
        expected: &Expected,
        own: OwnLabels,
    ) -> Result<PathLabels> {
        if own == OwnLabels::Yes {
            return Ok(PathLabels::default());
        }
        let last = quoted(&self.names[self.names.len() - 1]);
        let classes = match (paths::guess(files, &expected.classes)?, own) {
            (Some(classes), OwnLabels::Perhaps) if expected.wants == Labels::ToLearn => {
                let first = quoted(&classes[0]);
                return Err(error!(Ambiguous,
                    "the class could be in each file's path (such as {first}), or in the column {last}; pass "
                    [LabelFromFilename] " or " [Target = self.names.len()]
                ));
            }
            (None, OwnLabels::No) if files.len() == 1 => Some(vec![paths::file_name(&files[0])?]),
            (None, OwnLabels::No) if expected.wants == Labels::ToLearn => {
                return Err(error!(Ambiguous,
                    "the paths of " (self.source()) " show no classes, once numbers and dates are set aside. "
                    "Name a column to predict with " [Target] ", or say where the class is, as in "
                    [LabelPattern = "{label}_{number}"] " or " [LabelPattern = "{label}/*"]
                ));
            }
            (classes, _) => classes,
        };
        Ok(PathLabels { classes, groups: None })
    }

    /// Adds a column that has each file's class in all its rows, and gives its place.
    fn add_labels<'a>(&mut self, classes: impl Iterator<Item = &'a str>) -> Result<usize> {
        let mut column = Column::default();
        column.declared = Declared::Categories;
        for (rows, class) in self.file_rows().zip(classes) {
            column.push_text(class, rows.len())?;
        }
        self.columns.push(column);
        self.names = names::unique_names(self.names.iter().map(String::as_str).chain(["label"]));
        Ok(self.columns.len() - 1)
    }

    fn add_classes(&mut self, classes: &[String]) -> Result<()> {
        self.path_classes = Some(self.add_labels(classes.iter().map(String::as_str))?);
        let file = self.files[0].path.clone();
        self.remarks.push(Remark::ClassesFromPaths { file, class: classes[0].clone() });
        Ok(())
    }

    /// Adds a column that has this class in every row, and gives its name.
    pub(crate) fn add_one_class(&mut self, class: &str) -> Result<String> {
        let index = self.add_labels(std::iter::repeat(class))?;
        Ok(self.names[index].clone())
    }
}
