//! Finds the inputs that LightGBM's lists of pandas categories belong to.
//!
//! The file has one list for each column of pandas' category type, in the order of the columns, but
//! it does not name those columns. They need not be the inputs that LightGBM calls categorical: an
//! ordered category is split as a number, and a column of integers can be categorical with no list.
//! So each list is matched with the values that each input had in training.

use super::Block;
use crate::import::{damaged, label_of, name_categories};
use crate::model::Schema;
use crate::support::error::{Error, Result, error};
use crate::support::remark::Remark;
use crate::support::text::{counted, listed_quoted, quoted};

/// The lists of categories, and what the file says of each input.
pub(in crate::import) struct PandasLists {
    lists: Vec<Vec<String>>,
    inputs: Vec<Seen>,
    /// The inputs that LightGBM calls categorical, in ascending order.
    categorical: Vec<usize>,
}

/// An input's values in training.
#[derive(Clone, Copy, PartialEq)]
enum Seen {
    /// The file does not say, as for a column with one value.
    Unknown,
    /// Categories, up to this code.
    Codes(usize),
    /// Numbers whose least and greatest could be codes.
    Whole { least: usize, most: usize },
    /// Numbers that cannot be codes.
    Other,
}

impl Seen {
    /// From a word of `feature_infos`: `none`, `[least:most]`, or `code:code:code`.
    fn of(info: &str) -> Self {
        let Some(range) = info.strip_prefix('[') else {
            let codes = info.split(':').filter_map(|code| code.parse().ok());
            return codes.max().map_or(Self::Unknown, Self::Codes);
        };
        let ends = range.trim_end_matches(']').split_once(':');
        match ends.map(|(least, most)| (least.parse(), most.parse())) {
            Some((Ok(least), Ok(most))) => Self::Whole { least, most },
            _ => Self::Other,
        }
    }

    fn could_be(self, list: &[String]) -> bool {
        match self {
            Self::Unknown => true,
            Self::Codes(most) | Self::Whole { most, .. } => most < list.len(),
            Self::Other => false,
        }
    }
}

/// Whether each category is its own code, so that the list changes nothing.
fn is_identity(list: &[String]) -> bool {
    list.iter().enumerate().all(|(code, label)| *label == code.to_string())
}

impl PandasLists {
    /// `None` if the model was not trained on pandas categories.
    pub(super) fn read(header: &Block, footer: &str, inputs: usize) -> Result<Option<Self>> {
        let line = |start: &str| footer.lines().find_map(|line| line.trim().strip_prefix(start));
        let lists: Option<Vec<Vec<serde_json::Value>>> =
            serde_json::from_str(line("pandas_categorical:").unwrap_or("null")).map_err(damaged)?;
        let Some(lists) = lists.filter(|lists| !lists.is_empty()) else { return Ok(None) };
        let lists = lists.iter().map(|list| list.iter().map(label_of).collect()).collect();

        let mut seen: Vec<Seen> = header.words("feature_infos").map(Seen::of).collect();
        seen.resize(inputs, Seen::Unknown);
        let declared = line("[categorical_feature:").unwrap_or("").split([',', ']']);
        let declared: foldhash::HashSet<usize> =
            declared.filter_map(|word| word.trim().parse().ok()).collect();
        let is_categorical =
            |input: &usize| declared.contains(input) || matches!(seen[*input], Seen::Codes(_));
        let categorical = (0..inputs).filter(is_categorical).collect();
        Ok(Some(Self { lists, inputs: seen, categorical }))
    }

    /// Gives each list to its input. `owners` are those inputs, if the user has named them.
    pub fn place(self, schema: &mut Schema, owners: Option<Vec<usize>>) -> Result<Vec<Remark>> {
        let mut remarks = Vec::new();
        let owners: Vec<Option<usize>> = match owners {
            Some(owners) => self.check_owners(schema, owners)?.into_iter().map(Some).collect(),
            None => {
                let owner = |list| self.owner(list, schema, &mut remarks);
                self.candidates()?.into_iter().enumerate().map(owner).collect::<Result<_>>()?
            }
        };
        for (owner, list) in owners.into_iter().zip(self.lists) {
            if let Some(input) = owner {
                name_categories(schema, input, list)?;
            }
        }
        Ok(remarks)
    }

    fn suit(&self, owners: &[usize]) -> bool {
        owners.len() == self.lists.len()
            && owners
                .iter()
                .zip(&self.lists)
                .all(|(&input, list)| self.inputs[input].could_be(list))
    }

    fn check_owners(&self, schema: &Schema, mut owners: Vec<usize>) -> Result<Vec<usize>> {
        owners.sort_unstable();
        owners.dedup();
        if self.suit(&owners) {
            return Ok(owners);
        }
        let names = owners.iter().map(|&input| &schema.columns[input].name);
        Err(error!(Data,
            "the file has " (counted(self.lists.len(), "list")) " of categories, and the training values of "
            (listed_quoted(names, 8)) " do not suit that; " [CategoryColumns]
            " takes all the columns that had pandas' category type, and no others"
        ))
    }

    /// For each list, the first and the last input that it can belong to, with the lists in order.
    fn candidates(&self) -> Result<Vec<[usize; 2]>> {
        let next = |inputs: &mut dyn Iterator<Item = usize>, list: &[String]| {
            let mut suitable = inputs.filter(|&input| self.inputs[input].could_be(list));
            suitable.next().ok_or_else(|| damaged("its pandas categories suit none of its inputs"))
        };
        let mut forward = 0..self.inputs.len();
        let mut backward = forward.clone().rev();
        let mut ends = vec![[0; 2]; self.lists.len()];
        for (ends, list) in ends.iter_mut().zip(&self.lists) {
            ends[0] = next(&mut forward, list)?;
        }
        for (ends, list) in ends.iter_mut().zip(&self.lists).rev() {
            ends[1] = next(&mut backward, list)?;
        }
        Ok(ends)
    }

    /// The input of one list, from its candidates; `None` if that is open and changes no answer.
    fn owner(
        &self,
        (index, [first, last]): (usize, [usize; 2]),
        schema: &Schema,
        remarks: &mut Vec<Remark>,
    ) -> Result<Option<usize>> {
        let list = &self.lists[index];
        if first == last {
            return Ok(Some(first));
        }
        if !self.suit(&self.categorical) {
            let candidates = (first..=last).filter(|&input| self.inputs[input].could_be(list));
            return if is_identity(list) {
                Ok(None)
            } else {
                Err(self.ask(schema, list, candidates))
            };
        }
        // By default, the categorical inputs are exactly the pandas categories. Only a column of
        // numbers that spans exactly this list's codes puts that in doubt.
        let usual = self.categorical[index];
        let all_codes = Seen::Whole { least: 0, most: list.len().saturating_sub(1) };
        let rival = (first..=last).find(|&input| input != usual && self.inputs[input] == all_codes);
        if let Some(rival) = rival.filter(|_| !is_identity(list)) {
            // Words in the wrong column are refused when a table is read. Numbers would pass.
            if list.iter().all(|label| label.parse::<f64>().is_ok()) {
                return Err(self.ask(schema, list, [usual, rival].into_iter()));
            }
            remarks.push(Remark::CategoriesPlaced {
                categories: list.clone(),
                column: schema.columns[usual].name.clone(),
                other: schema.columns[rival].name.clone(),
            });
        }
        Ok(Some(usual))
    }

    fn ask(&self, schema: &Schema, list: &[String], inputs: impl Iterator<Item = usize>) -> Error {
        let names: Vec<String> =
            inputs.take(8).map(|input| quoted(&schema.columns[input].name)).collect();
        error!(Ambiguous,
            "the file does not say whether the categories " (listed_quoted(list, 4)) " belong to "
            (names.join(" or ")) "; pass " [CategoryColumns] " with every column that had "
            "pandas' category type (" (counted(self.lists.len(), "column")) ")"
        )
    }
}
