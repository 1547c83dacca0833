//! Turns a column's cells into the codes of classes or categories.

use std::cmp::Ordering;

use indexmap::IndexMap;

use crate::model::key::MISSING;
use crate::support::names::{self, Lookup, canonical};
use crate::support::remark::Remark;
use crate::table::{Column, Identity, ReadOptions, Table, missing};

/// How a table's words become labels.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct LabelRules {
    pub missing: Missing,
    /// Whether spellings that differ in letter case are one label, even the shortest ones.
    pub ignores_case: bool,
}

/// Which words stand for a missing value.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Missing {
    /// The user's list or the format's, in canonical form. Among words, it replaces the usual one.
    given: Option<Vec<String>>,
    /// Words such as `None` that are missing in this table, though they could be labels elsewhere.
    extra: Vec<String>,
}

impl Missing {
    pub fn of(table: &Table, options: &ReadOptions) -> Self {
        let given = options
            .missing
            .as_ref()
            .map(|words| words.iter().map(|word| canonical(word)).collect());
        Self { given: given.or(table.missing.map(|word| vec![word.to_owned()])), extra: Vec::new() }
    }

    /// With these extra words, in place of any it had.
    pub fn with(self, extra: Vec<String>) -> Self {
        Self { extra, ..self }
    }

    pub fn among_numbers(&self, word: &str) -> bool {
        missing::is_missing_number(word) || self.given.is_some() && self.among_words(word)
    }

    pub fn among_words(&self, word: &str) -> bool {
        match &self.given {
            Some(given) => word.is_empty() || given.contains(&canonical(word)),
            None => {
                missing::is_missing(word)
                    || self.extra.iter().any(|extra| extra.eq_ignore_ascii_case(word))
            }
        }
    }
}

/// A column's different spellings, and which one each row has.
pub(super) struct Spellings {
    /// With how often each occurs.
    counts: IndexMap<String, usize>,
    rows: Vec<u32>,
}

/// Numbers first and in numeric order, then words alphabetically.
fn in_order(a: &str, b: &str) -> Ordering {
    let number = |text: &str| text.parse::<f64>().ok().filter(|number| !number.is_nan());
    match (number(a), number(b)) {
        (Some(a), Some(b)) => a.total_cmp(&b),
        (None, None) => canonical(a).cmp(&canonical(b)).then(a.cmp(b)),
        (a, b) => b.is_some().cmp(&a.is_some()),
    }
}

impl Spellings {
    pub fn of(column: &Column) -> Self {
        let mut counts = IndexMap::<String, usize>::new();
        let mut seen = foldhash::HashMap::<Identity, usize>::default();
        let rows = column.iter().map(|cell| {
            let index = *seen.entry(cell.identity()).or_insert_with(|| {
                let entry = counts.entry(names::normal(&column.spelling(cell)));
                let index = entry.index();
                entry.or_default();
                index
            });
            counts[index] += 1;
            index as u32
        });
        Self { rows: rows.collect(), counts }
    }

    /// The spellings that are not missing, gathered by their canonical form, commonest first.
    fn families(&self, missing: &Missing) -> IndexMap<String, Vec<(&str, usize)>> {
        let mut families = IndexMap::<String, Vec<_>>::new();
        for (spelling, &count) in
            self.counts.iter().filter(|(spelling, _)| !missing.among_words(spelling))
        {
            families.entry(canonical(spelling)).or_default().push((spelling.as_str(), count));
        }
        for family in families.values_mut() {
            family.sort_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(b.0)));
        }
        families
    }

    /// Whether a word of three letters or more is typed in several ways, such as `Idle` and `idle`.
    pub fn has_mixed_case(&self, missing: &Missing) -> bool {
        self.families(missing)
            .iter()
            .any(|(word, family)| family.len() > 1 && word.chars().count() > 2)
    }

    /// The labels in order, and a remark if some had several spellings.
    ///
    /// Spellings are one label, unless they are a letter or two and each is in real use.
    pub fn labels(&self, column: &str, rules: &LabelRules) -> (Vec<String>, Option<Remark>) {
        let families = self.families(&rules.missing);
        let mixed: Vec<_> = families.iter().filter(|(_, family)| family.len() > 1).collect();
        let is_yes_or_no = [["y", "n"], ["t", "f"], ["m", "f"], ["no", "ok"]].iter().any(|pair| {
            families.len() > 1 && families.keys().all(|key| pair.contains(&key.as_str()))
        });
        let in_use = mixed.iter().filter(|(_, family)| family[1].1 * 4 >= family[0].1).count();
        let apart = !rules.ignores_case
            && !is_yes_or_no
            && in_use * 2 > mixed.len()
            && mixed.iter().all(|(key, _)| key.chars().count() <= 2);
        let kept =
            families.values().flat_map(|family| &family[..if apart { family.len() } else { 1 }]);
        let mut labels: Vec<String> = kept.map(|&(spelling, _)| spelling.to_owned()).collect();
        labels.sort_by(|a, b| in_order(a, b));
        let remark = mixed.first().map(|(_, family)| Remark::Spellings {
            column: column.to_owned(),
            spellings: family.iter().map(|(spelling, _)| spelling.to_string()).collect(),
            merged: !apart,
        });
        (labels, remark)
    }

    /// Each row's place among `labels`, and the spellings that are neither there nor missing.
    pub fn codes(&self, labels: &[String], missing: &Missing) -> (Vec<i32>, Vec<(&str, usize)>) {
        let lookup = Lookup::new(labels);
        let mut unknown = Vec::new();
        let codes: Vec<i32> = self
            .counts
            .iter()
            .map(|(spelling, &count)| {
                let code = lookup.find_label(spelling);
                if code.is_none() && !missing.among_words(spelling) {
                    unknown.push((spelling.as_str(), count));
                }
                code.map_or(MISSING, |code| code as i32)
            })
            .collect();
        (self.rows.iter().map(|&spelling| codes[spelling as usize]).collect(), unknown)
    }

    /// The spellings that count as missing though they could be a label, with their counts.
    pub fn words_taken_as_missing(&self, missing: &Missing) -> impl Iterator<Item = (&str, usize)> {
        let wordlike = |spelling: &str| {
            missing.given.is_none()
                && spelling.contains(char::is_alphabetic)
                && missing.among_words(spelling)
        };
        self.counts
            .iter()
            .map(|(spelling, &count)| (spelling.as_str(), count))
            .filter(move |(spelling, _)| wordlike(spelling))
    }

    /// How many different numbers [`groups`](Self::groups) gives.
    pub fn group_count(&self) -> usize {
        self.counts
            .keys()
            .map(|spelling| canonical(spelling))
            .collect::<foldhash::HashSet<_>>()
            .len()
    }

    /// A number for each row that is the same for equal cells, blank ones too.
    pub fn groups(&self) -> Vec<u32> {
        let mut numbers = indexmap::IndexSet::new();
        let groups: Vec<u32> = self
            .counts
            .keys()
            .map(|spelling| numbers.insert_full(canonical(spelling)).0 as u32)
            .collect();
        self.rows.iter().map(|&spelling| groups[spelling as usize]).collect()
    }
}
