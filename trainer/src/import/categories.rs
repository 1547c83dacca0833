//! Settles which inputs have named categories, from the file and from the user's options.

use super::lightgbm::PandasLists;
use super::{ImportOptions, name_categories};
use crate::model::Schema;
use crate::model::ensemble::Ensemble;
use crate::model::key::key_of;
use crate::model::tree::{Test, Tree};
use crate::support::error::{Result, error};
use crate::support::names;
use crate::support::remark::Remark;
use crate::support::text::{counted, listed_quoted, printable, quoted};

/// What a file leaves open about its categories.
#[derive(Default)]
pub(super) struct OpenCategories {
    /// Inputs that the library may have recoded, by a list that the file lacks.
    pub unlisted: Vec<usize>,
    /// Inputs whose categories are words that the library did not save whole.
    pub cut_short: Vec<usize>,
    /// Lists of categories that do not say which input they belong to.
    pub pandas: Option<PandasLists>,
}

impl OpenCategories {
    /// Names the ensemble's categories, or refuses where neither file nor options tell them.
    pub fn settle(self, ensemble: &mut Ensemble, options: &ImportOptions) -> Result<Vec<Remark>> {
        let schema = &mut ensemble.schema;
        let owners = options.category_columns.as_ref().map(|names| find_inputs(schema, names));
        let mut remarks = match (self.pandas, owners.transpose()?) {
            (Some(lists), owners) => lists.place(schema, owners)?,
            (None, None) => Vec::new(),
            (None, Some(_)) => {
                return Err(error!(Usage,
                    [CategoryColumns] " is for a LightGBM model that was trained on pandas categories; "
                    [Categories] " names the categories of any other input"
                ));
            }
        };
        let codes = find_inputs(schema, &options.codes)?;
        codes.iter().for_each(|&input| schema.columns[input].labels.clear());
        let mut settled = codes;
        for (name, labels) in &options.categories {
            let input = find_input(&ensemble.schema, name)?;
            if settled.contains(&input) {
                return Err(error!(Usage,
                    (quoted(name)) " is given twice; give each input once, in " [Categories] " or in " [Codes]
                ));
            }
            check_labels(ensemble, input, labels)?;
            name_categories(&mut ensemble.schema, input, labels.clone())?;
            settled.push(input);
        }

        let open = |inputs: &[usize]| -> Vec<String> {
            let open = inputs.iter().filter(|input| !settled.contains(input));
            open.filter_map(|&input| Some(ensemble.schema.columns.get(input)?.name.clone()))
                .collect()
        };
        let unlisted = open(&self.unlisted);
        if let Some(first) = unlisted.first().map(|name| printable(name)) {
            return Err(error!(Ambiguous,
                "the file does not list the categories of " (listed_quoted(&unlisted, 8))
                ". For each pandas category, pass " [Categories = format!("{first}=A,B,C")]
                " in the order of its `cat.categories`, also if those are numbers. "
                "If the column held the codes 0, 1, 2 themselves, pass " [Codes = first]
            ));
        }
        let cut_short = open(&self.cut_short).into_iter();
        remarks.extend(cut_short.map(|column| Remark::CategoriesAsCodes { column }));
        compare_as_sets(ensemble);
        Ok(remarks)
    }
}

/// The input with this name, or with this number from 1. LightGBM writes a space as `_`.
fn find_input(schema: &Schema, wanted: &str) -> Result<usize> {
    let inputs: Vec<String> = schema.columns.iter().map(|column| column.name.clone()).collect();
    let find = |name: &str| names::find_column(&inputs, name);
    find(wanted).or_else(|| find(&wanted.replace(' ', "_"))).ok_or_else(|| {
        error!(
            UnknownColumn,
            "the model has no input {}; its inputs are {}",
            quoted(wanted),
            listed_quoted(&inputs, 20)
        )
    })
}

fn find_inputs(schema: &Schema, wanted: &[String]) -> Result<Vec<usize>> {
    wanted.iter().map(|name| find_input(schema, name)).collect()
}

/// Refuses the user's names for an input's categories if they cannot be the right ones.
fn check_labels(ensemble: &Ensemble, input: usize, labels: &[String]) -> Result<()> {
    let column = &ensemble.schema.columns[input];
    let distinct: foldhash::HashSet<String> = labels.iter().map(|it| names::normal(it)).collect();
    if distinct.len() != labels.len() || distinct.contains("") {
        return Err(error!(Usage,
            [Categories] " gives " (quoted(&column.name)) " an empty or a repeated name; name each category once"
        ));
    }
    let splits = ensemble.trees.iter().flat_map(Tree::splits);
    let tested = splits.filter_map(|split| match &split.test {
        Test::Set { input: own, members } => members.last().filter(|_| *own == input),
        Test::Number { .. } | Test::Sum { .. } => None,
    });
    let least = tested.map(|&code| usize::from(code) + 1).fold(column.labels.len(), usize::max);
    if labels.len() < least.max(1) {
        return Err(error!(Data,
            [Categories] " gives " (counted(labels.len(), "name")) " for " (quoted(&column.name))
            ", but the model has at least " (counted(least.max(1), "category"))
            " there; list them all, in the order of their codes"
        ));
    }
    Ok(())
}

/// A library compares the code of an ordered category with a threshold. We test a named category
/// against a set, so each such split becomes the set of codes that go against a missing value.
fn compare_as_sets(ensemble: &mut Ensemble) {
    for split in ensemble.trees.iter_mut().flat_map(Tree::splits_mut) {
        let Test::Number { input, threshold, .. } = split.test else { continue };
        let count = ensemble.schema.columns[input].labels.len();
        if count > 0 && split.test != Test::present(input) {
            let is_member = |&code: &u16| (key_of(code.into()) > threshold) != split.missing_right;
            let members = (0..=u16::MAX).take(count).filter(is_member).collect();
            split.test = Test::Set { input, members };
        }
    }
}
