//! When two spellings are the same name or label.

use unicode_normalization::UnicodeNormalization;

/// One Unicode form, without surrounding spaces.
pub fn normal(text: &str) -> String {
    text.trim().nfc().collect()
}

/// What is left of a spelling when letter case, spacing, Unicode form and a closing full stop do
/// not count.
///
/// Fingerprints are made of these, so the result must never change. To match names more loosely,
/// add a step to [`Lookup`].
pub fn canonical(text: &str) -> String {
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
        false => super::text::exact(number as f32),
    }
}

/// The column with this name, or with this number from 1.
pub fn find_column(names: &[String], wanted: &str) -> Option<usize> {
    let numbered =
        || wanted.trim().parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < names.len());
    Lookup::new(names).find(wanted).or_else(numbered)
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

/// Finds the name that is spelled exactly so, or else the only one with the same canonical form.
#[derive(Default)]
pub struct Lookup {
    exact: foldhash::HashMap<String, usize>,
    canonical: foldhash::HashMap<String, Option<usize>>,
    /// Whether two names spell one number, as `1.1` and `1.10` do.
    pub(crate) has_twin_numbers: bool,
}

impl Lookup {
    pub fn new(names: &[String]) -> Self {
        let mut lookup = Self::default();
        for (index, name) in names.iter().enumerate() {
            lookup.exact.insert(normal(name), index);
            lookup
                .canonical
                .entry(canonical(name))
                .and_modify(|only| *only = None)
                .or_insert(Some(index));
        }
        // An imported model may spell a number another way, as `1.0` or `01`.
        for (index, name) in names.iter().enumerate() {
            if let Ok(number) = name.parse() {
                let first = lookup.exact.entry(of_number(number)).or_insert(index);
                lookup.has_twin_numbers |= *first != index;
            }
        }
        lookup
    }

    /// Like [`find`](Self::find), where a number may also be spelled another way, unless that tells names apart.
    pub fn find_label(&self, wanted: &str) -> Option<usize> {
        let number = || wanted.parse().ok().filter(|_| !self.has_twin_numbers);
        self.find(wanted).or_else(|| self.find(&of_number(number()?)))
    }

    pub fn find(&self, wanted: &str) -> Option<usize> {
        self.exact
            .get(&normal(wanted))
            .copied()
            .or_else(|| *self.canonical.get(&canonical(wanted))?)
    }
}
