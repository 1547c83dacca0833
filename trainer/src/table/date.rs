//! Reads dates and times as seconds. `jiff` knows the calendar, ISO 8601 and zones. This file only
//! sorts other spellings into a year, a month and a day.

use jiff::civil::{Date, DateTime};
use jiff::fmt::{rfc2822, strtime, temporal};

/// What may stand among a date's numbers, besides a month and a weekday.
const FILLERS: [&str; 5] = ["t", "st", "nd", "rd", "th"];

fn since_1970(moment: DateTime) -> f64 {
    moment.duration_since(DateTime::constant(1970, 1, 1, 0, 0, 0, 0)).as_secs_f64()
}

fn iso_8601(text: &str) -> Option<f64> {
    let pieces = (text.as_bytes()[4] == b'-').then(|| temporal::Pieces::parse(text).ok())??;
    let offset = pieces.to_numeric_offset().map_or(0, |offset| offset.seconds());
    Some(
        since_1970(pieces.date().to_datetime(pieces.time().unwrap_or_default()))
            - f64::from(offset),
    )
}

/// Seconds east of Greenwich. A zone's short name, such as `CST`, may mean several, so such a time
/// is taken as it stands, like one without a zone.
fn zone(text: &str) -> Option<f64> {
    let offset = text.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    if offset.is_empty() {
        return (text.len() <= 5).then_some(0.0);
    }
    let parsed =
        ["%z", "%:z", "%:::z"].iter().find_map(|form| strtime::parse(form, offset).ok())?;
    Some(parsed.offset()?.seconds().into())
}

/// The seconds since midnight in `17:51`, `5:51:00.25 pm` or `17:51:00 +0100`. An uptime has no
/// date, and may pass 24 hours.
fn clock(text: &str, has_date: bool) -> Option<f64> {
    let end = text.find(|c: char| !c.is_ascii_digit() && !matches!(c, ':' | '.' | ','));
    let (digits, rest) = text.split_at(end.unwrap_or(text.len()));
    let mut parts = digits.splitn(3, ':');
    let hour: u32 = parts.next()?.parse().ok()?;
    let minute: f64 = parts.next()?.parse().ok()?;
    let second = parts.next().unwrap_or("0");
    let second: f64 = second.parse().or_else(|_| second.replace([',', ':'], ".").parse()).ok()?;
    let (hour, rest) = match rest.trim().split_at_checked(2) {
        Some(("am", rest)) => (hour % 12, rest),
        Some(("pm", rest)) => (hour % 12 + 12, rest),
        _ => (hour, rest),
    };
    let exists = minute < 60.0 && second < 61.0 && (hour <= 24 || !has_date);
    exists.then_some(f64::from(hour) * 3600.0 + minute * 60.0 + second - zone(rest.trim())?)
}

/// The date in a text such as `4.2.2015` or `wednesday, february 4th, 2015`.
fn date(text: &str, day_first: bool) -> Option<Date> {
    let mut month = None;
    for word in text.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()) {
        if !FILLERS.contains(&word) {
            let word = if word == "sept" { "sep" } else { word };
            let named =
                ["%b", "%B", "%a", "%A"].iter().find_map(|form| strtime::parse(form, word).ok())?;
            month = month.or(named.month().map(i16::from));
        }
    }
    if month.is_none() && text.trim_end_matches([',', ' ']).contains([',', '$']) {
        return None;
    }
    let digits: Vec<&str> =
        text.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).collect();
    let numbers: Vec<i16> = digits.iter().map(|run| run.parse().ok()).collect::<Option<_>>()?;
    let year_first = digits.first()?.len() == 4;
    let year_last = matches!(digits.last()?.len(), 2 | 4);
    let [year, month, day] = match (month, &numbers[..]) {
        (Some(month), &[year, day]) if year_first => [year, month, day],
        (Some(month), &[day, year]) if year_last => [year, month, day],
        (None, &[year, month, day]) if year_first => [year, month, day],
        (None, &[day, month, year]) if year_last && day_first => [year, month, day],
        (None, &[month, day, year]) if year_last => [year, month, day],
        _ => return None,
    };
    let year = if year < 100 { year + 2000 } else { year };
    Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()
}

/// Seconds since 1970 in UTC, or since midnight for a time alone. `day_first` settles `01/02/2024`.
pub(crate) fn seconds(text: &str, day_first: bool) -> Option<f64> {
    if !(5..=72).contains(&text.len()) || !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return None;
    }
    if let Some(seconds) = iso_8601(text) {
        return Some(seconds);
    }
    if text.ends_with('T')
        && let Ok(moment) = rfc2822::parse(text)
    {
        return Some(moment.timestamp().as_duration().as_secs_f64());
    }
    let text = text.to_ascii_lowercase();
    let before_clock = |colon| text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len();
    let (day, time) = text.split_at(text.find(':').map_or(text.len(), before_clock));
    let time = if time.is_empty() { 0.0 } else { clock(time, !day.is_empty())? };
    let midnight = if day.is_empty() { 0.0 } else { since_1970(date(day, day_first)?.into()) };
    Some(midnight + time)
}

/// Whether the text is a date or a time, with the day or the month first.
pub(crate) fn is_date(text: &str) -> bool {
    seconds(text, true).or_else(|| seconds(text, false)).is_some()
}

#[cfg(test)]
mod tests {
    use super::seconds;

    #[test]
    fn one_moment_in_many_spellings_and_zones() {
        for text in [
            "2015-02-04 17:51:00",
            "2015-02-04T17:51:00Z",
            "2015-02-04T18:51:00+01:00",
            "2015-02-04T18:51:00+01:00[Europe/Berlin]",
            "2015-02-04 12:21:00.000 -0530",
            "2015/02/04 19:51 GMT+02",
            "Wed, 4 Feb 2015 12:51:00 EST",
            "04.02.2015 17:51",
            "4 Feb 2015 5:51 PM",
            "Wednesday, February 4th, 2015 17:51",
            "4/2/15 17:51",
        ] {
            assert_eq!(seconds(text, true), Some(1_423_072_260.0), "{text}");
        }
        assert_eq!(seconds("2/4/2015 17:51", false), Some(1_423_072_260.0));
    }

    #[test]
    fn what_the_calendar_lacks_is_no_date() {
        assert!(seconds("2024-02-29", true).is_some());
        for text in ["2024-02-31", "29.02.2023", "2024-01-01 25:00", "A/5 21171", "10-19", "1.2.3"]
        {
            assert_eq!(seconds(text, true), None, "{text}");
        }
    }
}
