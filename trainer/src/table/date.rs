//! Recognises dates and times. They are never inputs as text, so all that matters is their order
//! and, where the user asks for one as an input, its seconds.

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const FILLERS: [&str; 15] = [
    "t", "z", "utc", "gmt", "st", "nd", "rd", "th", "mon", "tue", "wed", "thu", "fri", "sat", "sun",
];

/// Days since 1970-01-01.
fn days(year: i64, month: i64, day: i64) -> Option<i64> {
    if !(1..=12).contains(&month) || !(1..=31).contains(&day) || year > 9999 {
        return None;
    }
    let year = if year < 100 { year + 2000 } else { year } - i64::from(month < 3);
    Some(
        365 * year + year / 4 - year / 100 + year / 400 + (153 * ((month + 9) % 12) + 2) / 5 + day
            - 719_469,
    )
}

/// The seconds in `17:51`, `5:51:00.25 pm` or `17:51:00+01:00`; a zone is ignored.
fn clock(text: &str) -> Option<f64> {
    let end = text
        .find(|c: char| !c.is_ascii_digit() && !matches!(c, ':' | '.' | ','))
        .unwrap_or(text.len());
    let parts: Vec<f64> = text[..end]
        .split(':')
        .map(|part| part.replace(',', ".").parse().ok())
        .collect::<Option<_>>()?;
    let (&[hour, minute] | &[hour, minute, _]) = &parts[..] else { return None };
    let hour = match text[end..].trim() {
        "am" => hour % 12.0,
        "pm" => hour % 12.0 + 12.0,
        zone if zone.len() <= 6 => hour,
        _ => return None,
    };
    (minute < 60.0).then(|| hour * 3600.0 + minute * 60.0 + parts.get(2).unwrap_or(&0.0))
}

/// Seconds since 1970, or since midnight for a time alone. `day_first` settles `01/02/2024`.
pub(crate) fn seconds(text: &str, day_first: bool) -> Option<f64> {
    if !(5..=48).contains(&text.len()) {
        return None;
    }
    let text = text.to_ascii_lowercase();
    let (date, time) = match text.find(':') {
        Some(colon) => {
            let (date, time) =
                text.split_at(text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
            (date, clock(time)?)
        }
        None => (&text[..], 0.0),
    };
    if date.is_empty() {
        return Some(time);
    }
    let mut month = None;
    for word in date.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()) {
        match MONTHS.iter().position(|name| word.len() >= 3 && name.starts_with(word)) {
            Some(index) => month = Some(index as i64 + 1),
            None if FILLERS.contains(&word) || word.ends_with("day") => {}
            None => return None,
        }
    }
    let digits: Vec<&str> =
        date.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).collect();
    let numbers: Vec<i64> = digits.iter().map(|run| run.parse().ok()).collect::<Option<_>>()?;
    let year_first = digits.first()?.len() == 4;
    let year_last = matches!(digits.last()?.len(), 2 | 4);
    let days = match (month, &numbers[..]) {
        (Some(month), &[year, day]) if year_first => days(year, month, day),
        (Some(month), &[day, year]) if year_last => days(year, month, day),
        (None, &[year, month, day]) if year_first => days(year, month, day),
        (None, &[day, month, year]) if year_last && day_first => days(year, month, day),
        (None, &[month, day, year]) if year_last => days(year, month, day),
        _ => None,
    }?;
    Some(days as f64 * 86_400.0 + time)
}

/// Whether the text is a date or a time, with the day or the month first.
pub(crate) fn is_date(text: &str) -> bool {
    seconds(text, true).or_else(|| seconds(text, false)).is_some()
}

#[cfg(test)]
mod tests {
    use super::seconds;

    #[test]
    fn one_moment_in_many_spellings() {
        for text in [
            "2015-02-04 17:51:00",
            "2015-02-04T17:51:00Z",
            "04.02.2015 17:51",
            "4 Feb 2015 5:51 PM",
            "Wednesday, February 4, 2015 17:51",
            "4/2/15 17:51",
        ] {
            assert_eq!(seconds(text, true), Some(1_423_072_260.0), "{text}");
        }
        assert_eq!(seconds("2/4/2015 17:51", false), Some(1_423_072_260.0));
        for text in ["A/5 21171", "10-19", "1.2.3", "5more", "march"] {
            assert_eq!(seconds(text, true), None, "{text}");
        }
    }
}
