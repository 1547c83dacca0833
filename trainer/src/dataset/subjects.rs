//! Names the subject or the recording that each window is of, so that each can be scored.

use indexmap::IndexMap;

use super::labels::Spellings;
use crate::support::names::canonical;
use crate::table::Table;

#[derive(Clone, Debug, Default)]
pub(crate) struct Subjects {
    /// Empty unless there are several.
    pub names: Vec<String>,
    /// Each row's place among those.
    pub of_rows: Vec<u32>,
}

impl Subjects {
    /// By the groups in the files' paths, or else by a column, or else by the files.
    pub(super) fn of(table: &Table, column: Option<usize>) -> Self {
        let mut subjects = Self::default();
        if let Some(index) = column.filter(|_| !table.has_path_groups()) {
            let column = &table.columns[index];
            subjects.of_rows = Spellings::of(column).groups();
            let mut first_rows = std::collections::BTreeMap::new();
            for (row, &group) in subjects.of_rows.iter().enumerate() {
                first_rows.entry(group).or_insert(row);
            }
            let name = |&row: &usize| column.spelling(column.get(row)).to_string();
            subjects.names = first_rows.values().map(name).collect();
        } else {
            let mut names = IndexMap::new();
            for (name, rows) in table.file_names().zip(table.file_rows()) {
                let entry = names.entry(canonical(&name));
                subjects.of_rows.resize(rows.end, entry.index() as u32);
                entry.or_insert(name);
            }
            subjects.names = names.into_values().collect();
        }
        if subjects.names.len() > 1 { subjects } else { Self::default() }
    }

    /// Those of these rows alone.
    pub(super) fn select(&self, rows: &[usize]) -> Self {
        let of_rows = rows.iter().filter_map(|&row| self.of_rows.get(row).copied()).collect();
        Self { names: self.names.clone(), of_rows }
    }
}
