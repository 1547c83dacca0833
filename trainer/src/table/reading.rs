//! Cells that stand for a number without being a plain one: `25°C`, `(0.009)`, `true`.

use super::{Decimal, date, number};

/// The words for a digital signal's two levels.
const LEVELS: [[&str; 2]; 4] = [["false", "true"], ["off", "on"], ["low", "high"], ["no", "yes"]];
const CURRENCIES: [char; 4] = ['$', '€', '£', '¥'];

/// A number as it was written: its digits, its unit, and whether it is negative as accountants
/// write that.
pub(super) struct Parts<'a> {
    pub digits: &'a str,
    unit: &'a str,
    negated: bool,
}

pub(super) fn parts(text: &str) -> Option<Parts<'_>> {
    let inner =
        text.strip_prefix('(').map_or(text.strip_suffix('-'), |rest| rest.strip_suffix(')'));
    let negated = inner.is_some();
    let text = inner.unwrap_or(text);
    if let Some(digits) = text.strip_prefix(CURRENCIES) {
        let unit = &text[..text.len() - digits.len()];
        return Some(Parts { digits: digits.trim_start(), unit, negated });
    }
    // A unit starts with a letter or a sign such as `%`. An `e` before digits is an exponent.
    let is_exponent = |rest: &str| {
        let power = rest.strip_prefix(['e', 'E']).map(|power| power.trim_start_matches(['-', '+']));
        power.is_some_and(|power| power.starts_with(|c: char| c.is_ascii_digit()))
    };
    let starts_unit = |&(at, c): &(usize, char)| {
        let is_sign =
            matches!(c, '%' | '°' | '‰' | '℃' | '℉' | '\u{fffd}') || CURRENCIES.contains(&c);
        (c.is_alphabetic() || is_sign) && !is_exponent(&text[at..])
    };
    let (digits, unit) =
        text.split_at(text.char_indices().find(starts_unit).map_or(text.len(), |at| at.0));
    // A unit may end in a power, as `m/s2` does. More digits than that make a code, as in `0x1F`.
    let is_unit = unit.chars().count() <= 8
        && unit.bytes().filter(u8::is_ascii_digit).count() <= 1
        && !unit.contains([',', ':', '=', '.'])
        && !(digits == "0" && unit.starts_with('x'));
    is_unit.then(|| Parts { digits: digits.trim_end(), unit, negated })
}

/// The number and the unit in `12 kg`, `12%`, `$12` or `0x0C`. Accountants' `(12)` and `12-` are -12.
pub(crate) fn quantity(text: &str, decimal: Decimal) -> Option<(f64, &str)> {
    if let Some(digits) = text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        return Some((u32::from_str_radix(digits, 16).ok()?.into(), "0x"));
    }
    let Parts { digits, unit, negated } = parts(text)?;
    let number = number::parse(digits, decimal)?;
    Some((if negated { -number } else { number }, unit))
}

/// For a word such as `true` or `off`: 0 or 1, and the word for 1 that goes with it.
pub(crate) fn level(word: &str) -> Option<(f64, &'static str)> {
    LEVELS.iter().find_map(|pair| {
        let level = pair.iter().position(|level| word.eq_ignore_ascii_case(level))?;
        Some((level as f64, pair[1]))
    })
}

/// Whether a cell is a number, with or without a unit, or a date.
pub(super) fn is_reading(cell: &str) -> bool {
    number::is_number(cell)
        || parts(cell).is_some_and(|parts| number::is_number(parts.digits))
        || quantity(cell, Decimal::Point).is_some()
        || date::is_date(cell)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unit_is_told_from_a_code() {
        for (text, expected) in [
            ("25°C", Some((25.0, "°C"))),
            ("-9.8 m/s2", Some((-9.8, "m/s2"))),
            ("1.5e-3 eV", Some((0.0015, "eV"))),
            ("(0.009)", Some((-0.009, ""))),
            ("($1,200)", Some((-1200.0, "$"))),
            ("0.5-", Some((-0.5, ""))),
            ("0x1F", Some((31.0, "0x"))),
            ("10-19", None),
            ("3re1ig86", None),
            ("kg", None),
        ] {
            assert_eq!(quantity(text, Decimal::Point), expected, "{text}");
        }
    }
}
