//! Small helpers for words that people read.

use std::fmt::Display;

/// `1234567` as `1,234,567`.
pub fn grouped(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// `1 row`, `2 rows`, `3 leaves`.
pub fn counted(count: usize, noun: &str) -> String {
    let noun = match noun {
        _ if count == 1 => noun.to_owned(),
        "leaf" => "leaves".to_owned(),
        "class" => "classes".to_owned(),
        "category" => "categories".to_owned(),
        _ => format!("{noun}s"),
    };
    format!("{} {noun}", grouped(count))
}

/// The first `most` items with commas between them, and a count of the rest.
pub fn listed<T: Display>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(most).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        rest => format!("{} and {} more", shown.join(", "), grouped(rest)),
    }
}

/// Users' text on one line, with control characters spelled out, so that it cannot steer a
/// terminal, end a comment or break a picture.
pub fn printable(text: &str) -> String {
    let hidden = |c: char| {
        c.is_control()
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    text.chars().fold(String::new(), |mut line, c| {
        if hidden(c) {
            line.extend(c.escape_default())
        } else {
            line.push(c)
        }
        line
    })
}

/// The first `most` characters, and an ellipsis if there are more.
pub(crate) fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Users' text for a message: quoted, printable and not too long.
pub(crate) fn quoted(text: &str) -> String {
    format!("`{}`", printable(&shortened(text, 60)))
}

/// Like [`listed`], with each item [`quoted`].
pub(crate) fn listed_quoted(items: impl IntoIterator<Item: AsRef<str>>, most: usize) -> String {
    listed(items.into_iter().map(|item| quoted(item.as_ref())), most)
}

/// The shortest spelling that reads back as the same float.
pub fn exact(value: f32) -> String {
    let plain = value == 0.0 || (1e-5..1e16).contains(&value.abs());
    if plain { value.to_string() } else { format!("{value:e}") }
}

/// A measurement, to four significant digits or to the nearest whole number.
pub fn rounded(value: f64) -> String {
    if (1e3..1e15).contains(&value.abs()) {
        return format!("{value:.0}");
    }
    exact(format!("{value:.3e}").parse().unwrap_or(f32::NAN))
}

/// A share from 0 to 1, as a percentage.
pub fn percent(share: f64) -> String {
    // Only a perfect score reads as 100%.
    if share > 0.999 && share < 1.0 {
        format!("{:.2}%", (100.0 * share).min(99.99))
    } else {
        format!("{:.1}%", 100.0 * share)
    }
}

/// A sample rate.
pub fn hertz(rate: f64) -> String {
    format!("{} Hz", rounded(rate))
}

/// Text for a CSV cell, with an apostrophe before what a spreadsheet would run as a formula.
pub fn escape_formula(text: &str) -> String {
    let formula =
        text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
    if formula && text.parse::<f64>().is_err() { format!("'{text}") } else { text.to_owned() }
}
