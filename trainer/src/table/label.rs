//! When two spellings are the same name or label, and which spellings mean "missing".

use unicode_normalization::UnicodeNormalization;

/// Never a real label, unless `--missing` says otherwise.
const MISSING: [&str; 11] =
    ["?", "na", "n/a", "n.a.", "nan", "-nan", "null", "#n/a", "#na", "<na>", "\\n"];
/// Missing among numbers, but quite possibly a real class or category.
const PERHAPS_MISSING: [&str; 9] = ["none", "nil", "missing", "unknown", "-", "--", "–", "—", "."];

/// One Unicode form, without surrounding spaces.
pub fn normal(text: &str) -> String {
    text.trim().nfc().collect()
}

/// What is left of a spelling when letter case, spacing, Unicode form and a closing full stop do
/// not count.
pub fn folded(text: &str) -> String {
    let text =
        text.strip_suffix('.').filter(|rest| rest.ends_with(char::is_alphabetic)).unwrap_or(text);
    if text.bytes().all(|byte| byte.is_ascii_graphic()) {
        return text.to_ascii_lowercase();
    }
    // Full-width letters fold too; other compatibility forms, such as ² for 2, differ in meaning.
    let narrow = |c| match c {
        '！'..='～' => char::from_u32(c as u32 - 0xfee0).unwrap_or(c),
        _ => c,
    };
    let words: Vec<&str> = text.split_whitespace().collect();
    words.join(" ").to_uppercase().to_lowercase().chars().map(narrow).nfc().collect()
}

/// The one spelling of a label that is a number, so that `1` and `1.0` are the same.
pub fn of_number(number: f64) -> String {
    match number.fract() == 0.0 {
        true => (number + 0.0).to_string(),
        false => crate::text::exact(number as f32),
    }
}

pub fn is_missing(word: &str) -> bool {
    word.is_empty() || MISSING.iter().any(|missing| word.eq_ignore_ascii_case(missing))
}

pub fn is_missing_number(word: &str) -> bool {
    is_missing(word) || PERHAPS_MISSING.iter().any(|missing| word.eq_ignore_ascii_case(missing))
}

/// The column with this name, or with this number from 1.
pub fn find_column(names: &[String], wanted: &str) -> Option<usize> {
    let numbered =
        || wanted.trim().parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < names.len());
    Lookup::new(names).find(wanted).or_else(numbered)
}

/// The names that make a column the target by default.
pub const TARGET_NAMES: [&str; 3] = ["class", "label", "target"];

/// The last column with one of the [`TARGET_NAMES`], or else the last of all.
pub fn default_target(names: &[String]) -> usize {
    let named = names.iter().rposition(|name| TARGET_NAMES.contains(&folded(name).as_str()));
    named.unwrap_or(names.len().saturating_sub(1))
}

/// The name of a column that has none.
pub fn made_up_name(index: usize) -> String {
    format!("column_{}", index + 1)
}

/// Fills in empty names and numbers repeated ones.
pub fn unique_names<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let names: Vec<String> = names.map(normal).collect();
    let mut taken: foldhash::HashSet<String> = names.iter().cloned().collect();
    let mut repeats = foldhash::HashMap::<&str, usize>::default();
    let unique = |(index, name)| {
        let name: &String = name;
        let count = repeats.entry(name).or_default();
        *count += 1;
        let mut made = match name.is_empty() {
            false if *count == 1 => return name.clone(),
            false => format!("{name}_{count}"),
            true => made_up_name(index),
        };
        while !taken.insert(made.clone()) {
            made.push('_');
        }
        made
    };
    names.iter().enumerate().map(unique).collect()
}

/// Finds the name that is spelled exactly so, or else the only one that folds to the same.
pub struct Lookup {
    exact: foldhash::HashMap<String, usize>,
    folded: foldhash::HashMap<String, Option<usize>>,
}

impl Lookup {
    pub fn new(names: &[String]) -> Self {
        let mut lookup = Self { exact: Default::default(), folded: Default::default() };
        for (index, name) in names.iter().enumerate() {
            lookup.exact.insert(normal(name), index);
            lookup
                .folded
                .entry(folded(name))
                .and_modify(|only| *only = None)
                .or_insert(Some(index));
        }
        // An imported model may spell a number another way, as `1.0` or `01`.
        for (index, name) in names.iter().enumerate() {
            if let Ok(number) = name.parse() {
                lookup.exact.entry(of_number(number)).or_insert(index);
            }
        }
        lookup
    }

    pub fn find(&self, wanted: &str) -> Option<usize> {
        self.exact.get(&normal(wanted)).copied().or_else(|| *self.folded.get(&folded(wanted))?)
    }
}
