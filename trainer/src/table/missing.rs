//! The spellings of a missing value.

use super::{Decimal, number};

/// Never a real label, unless the user lists other spellings.
const MISSING: [&str; 11] =
    ["?", "na", "n/a", "n.a.", "nan", "-nan", "null", "#n/a", "#na", "<na>", "\\n"];
/// Missing among numbers, but quite possibly a real class or category. Arduino prints `ovf` for a
/// float that is too large.
const PERHAPS_MISSING: [&str; 10] =
    ["none", "nil", "missing", "unknown", "ovf", "-", "--", "–", "—", "."];

/// Whether a word is missing wherever it stands.
pub fn is_missing(word: &str) -> bool {
    word.is_empty() || MISSING.iter().any(|missing| word.eq_ignore_ascii_case(missing))
}

/// Whether a word is missing in a column of numbers.
pub fn is_missing_number(word: &str) -> bool {
    is_missing(word) || PERHAPS_MISSING.iter().any(|missing| word.eq_ignore_ascii_case(missing))
}

/// The numbers in the user's list of spellings.
pub fn numbers_among(spellings: &[String]) -> Vec<f64> {
    let numbers = spellings.iter().filter_map(|word| number::parse(word, Decimal::Point));
    numbers.filter(|number| !number.is_nan()).collect()
}
