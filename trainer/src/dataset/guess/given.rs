//! The columns that the user has named.

use crate::dataset::DataOptions;
use crate::support::error::{Result, error};
use crate::support::text::quoted;
use crate::table::{Table, default_target};

/// Each by its place in the table.
pub(super) struct Given {
    pub target: usize,
    pub features: Vec<usize>,
    pub ignored: Vec<usize>,
    pub categorical: Vec<usize>,
    pub group: Option<usize>,
    pub time: Option<usize>,
}

impl Given {
    pub fn find(table: &Table, options: &DataOptions) -> Result<Self> {
        let usual_target = || table.path_classes.unwrap_or_else(|| default_target(&table.names));
        let given = Self {
            features: table.find_all(&options.features)?,
            ignored: table.find_all(&options.ignore)?,
            categorical: table.find_all(&options.categorical)?,
            target: table.find_if_given(&options.target)?.unwrap_or_else(usual_target),
            group: table.find_if_given(&options.group)?,
            time: table.find_if_given(&options.time)?,
        };
        if table.path_classes.is_some_and(|classes| classes != given.target) {
            return Err(
                error!(Usage, [Target] " and a {{label}} in " [LabelPattern] " each say what to predict; pass one"),
            );
        }
        if table.has_path_groups() && given.group.is_some() {
            return Err(
                error!(Usage, [Group] " and a {{group}} in " [LabelPattern] " each give the groups; pass one"),
            );
        }
        let mut others =
            given.features.iter().chain(&given.ignored).chain(&given.group).chain(&given.time);
        if others.any(|&index| index == given.target) {
            return Err(error!(Usage,
                (quoted(&table.names[given.target])) " is the target, so it cannot be in " [Features]
                ", " [Ignore] ", " [Time] " or " [Group] "; " [Target] " names another"
            ));
        }
        Ok(given)
    }
}
