//! Numbers as people write them, and which decimal mark a file uses.

use super::reading::parts;
use super::record::Record;
use super::{Decimal, Delimiter};
use crate::support::error::{Result, error};
use crate::support::text::quoted;

#[inline(always)]
pub(super) fn parse(text: &str, decimal: Decimal) -> Option<f64> {
    // The sign is taken off here without a branch, which a column of measurements would mispredict.
    let is_negative = text.as_bytes().first() == Some(&b'-');
    let unsigned = &text.as_bytes()[usize::from(is_negative)..];
    if decimal == Decimal::Point
        && unsigned.first().is_some_and(|&first| first != b'-' && (first != b'+' || !is_negative))
        && let Ok(size) = fast_float2::parse::<f64, _>(unsigned)
    {
        let number = f64::from_bits(size.to_bits() | u64::from(is_negative) << 63);
        return (!number.is_nan()).then_some(number);
    }
    parse_written(text, decimal)
}

/// Reads a decimal comma, a typographic minus, and separators between groups of three digits.
#[inline(never)]
fn parse_written(text: &str, decimal: Decimal) -> Option<f64> {
    let unsigned = text.strip_prefix(['-', '−', '+']).unwrap_or(text);
    if !unsigned.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '.' | ','))
        && !unsigned.eq_ignore_ascii_case("inf")
    {
        return None;
    }
    let (mark, thousands) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let (whole, fraction) = unsigned
        .split_once(mark)
        .map_or((unsigned, None), |(whole, fraction)| (whole, Some(fraction)));
    let mut plain = String::from(if text.starts_with(['-', '−']) { "-" } else { "" });
    let groups: Vec<&str> =
        whole.split([thousands, ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’']).collect();
    if let [first, middle @ .., last] = &groups[..] {
        // Groups of two before the last are how lakhs are written.
        let lakhs = thousands == ',' && middle.iter().all(|group| group.len() == 2);
        let regular = (1..=3).contains(&first.len())
            && last.len() == 3
            && (lakhs || middle.iter().all(|group| group.len() == 3));
        if !regular
            || first.starts_with('0')
            || !groups.iter().all(|group| group.bytes().all(|c| c.is_ascii_digit()))
        {
            return None;
        }
    }
    plain.extend(groups);
    plain.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
    fast_float2::parse(plain).ok()
}

pub(super) fn is_number(text: &str) -> bool {
    parse(text, Decimal::Point).or_else(|| parse(text, Decimal::Comma)).is_some()
}

/// This many cells settle a column's decimal mark.
const ENOUGH: usize = 25;

/// What a column's cells say about the decimal mark.
#[derive(Default)]
struct Evidence<'a> {
    point: usize,
    comma: usize,
    /// A cell such as `1,234`, which is a number either way, and its line.
    doubtful: Option<(&'a str, usize)>,
}

impl Evidence<'_> {
    fn mark(&self) -> Option<Decimal> {
        (self.point + self.comma > 0).then_some(if self.comma > self.point {
            Decimal::Comma
        } else {
            Decimal::Point
        })
    }
}

/// Each column's decimal mark: what its own cells show, or else what the rest of the file shows.
pub(super) fn decimal_marks(
    rows: &[&Record],
    width: usize,
    delimiter: Option<Delimiter>,
) -> Result<Vec<Decimal>> {
    let mut file = Evidence::default();
    let mut marks = Vec::new();
    for column in 0..width {
        let mut evidence = Evidence::default();
        for row in rows {
            if evidence.point + evidence.comma == ENOUGH {
                break;
            }
            let cell = row.get(column);
            if !cell.contains(['.', ',']) {
                continue;
            }
            let digits = parts(cell).map_or(cell, |parts| parts.digits);
            match (parse(digits, Decimal::Point), parse(digits, Decimal::Comma)) {
                (Some(_), None) => evidence.point += 1,
                (None, Some(_)) => evidence.comma += 1,
                (point, comma) if point != comma => {
                    evidence.doubtful = evidence.doubtful.or(Some((cell, row.line)))
                }
                _ => {}
            }
        }
        file.point += evidence.point;
        file.comma += evidence.comma;
        // Programs write 1.234 for a fraction. Semicolons hint at a country that groups thousands so.
        let plain = |cell: &str| !cell.contains(',') && delimiter != Some(Delimiter::Byte(b';'));
        file.doubtful = file.doubtful.or(evidence.doubtful.filter(|(cell, _)| !plain(cell)));
        marks.push(evidence.mark());
    }
    if let (None, Some((cell, line))) = (file.mark(), file.doubtful) {
        return Err(error!(Ambiguous,
            "line {line}: the mark in " (quoted(cell)) " may start a fraction or separate thousands, "
            "and no other cell settles it; pass " [Decimal = "point"] " or " [Decimal = "comma"]
        ));
    }
    Ok(marks.into_iter().map(|mark| mark.or(file.mark()).unwrap_or_default()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn separators_must_part_groups_of_three() {
        for (text, point, comma) in [
            ("1,234.5", Some(1234.5), None),
            ("1.234,5", None, Some(1234.5)),
            ("1,234", Some(1234.0), Some(1.234)),
            ("0,234", None, Some(0.234)),
            ("12,34,567", Some(1_234_567.0), None),
            ("−1 234", Some(-1234.0), Some(-1234.0)),
            ("1,5e3", None, Some(1500.0)),
            ("3504.", Some(3504.0), None),
            ("01.02.2024", None, None),
            ("nan", None, None),
            ("12O", None, None),
            ("--1", None, None),
            ("-+1", None, None),
            ("+1", Some(1.0), Some(1.0)),
        ] {
            assert_eq!(
                (parse(text, Decimal::Point), parse(text, Decimal::Comma)),
                (point, comma),
                "{text}"
            );
        }
    }
}
