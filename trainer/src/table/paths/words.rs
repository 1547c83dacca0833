//! The words in the name of a file or a folder, without its numbers, dates and random suffixes.

use std::ops::Range;

use crate::support::names::canonical;

/// A name, and where its words lie.
#[derive(Clone)]
pub(super) struct Words<'a> {
    pub name: &'a str,
    pub places: Vec<Range<usize>>,
}

/// A run of letters and digits, with any decimal point, a sign that touches no other run (`x-`), or
/// a percent sign. A capital starts a new one, as in `annIdle`.
fn tokens(name: &str) -> impl Iterator<Item = (usize, &str)> {
    let chars: Vec<(usize, char)> = name.char_indices().collect();
    let at = |place: usize| chars.get(place).map_or(' ', |&(_, c)| c);
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (place, &(start, c)) in chars.iter().enumerate() {
        let before = at(place.wrapping_sub(1));
        let after = at(place + 1);
        let open = runs.last_mut().filter(|run| run.end == start);
        let belongs = match c {
            '-' | '+' => {
                before.is_alphabetic()
                    && matches!(after, '_' | ' ')
                    && open.as_ref().is_some_and(|run| run.len() == 1)
                    || after.is_alphabetic()
                        && matches!(before, '_' | ' ')
                        && !at(place + 2).is_alphanumeric()
            }
            '.' => {
                after.is_ascii_digit()
                    && open.as_ref().is_some_and(|run| {
                        name[run.start..run.end].bytes().all(|byte| byte.is_ascii_digit())
                    })
            }
            '%' | '\'' => true,
            _ => !c.is_ascii_punctuation() && !c.is_whitespace(),
        };
        let starts_word = c.is_uppercase()
            && after.is_lowercase()
            && before.is_lowercase()
            && at(place.wrapping_sub(2)).is_alphabetic();
        match open.filter(|_| !starts_word) {
            _ if !belongs => {}
            Some(run) => run.end += c.len_utf8(),
            None => runs.push(start..start + c.len_utf8()),
        }
    }
    runs.into_iter().map(|run| (run.start, &name[run]))
}

/// The word in a token: all of `walk` and `50hz`, the start of `walk2` and `walk2b`, and none of
/// `3re1ig86`.
fn word(token: &str) -> Option<&str> {
    let is_digit = |c: char| c.is_ascii_digit() || c == '.';
    let Some(first_digit) = token.find(is_digit) else { return Some(token) };
    let (letters, rest) = token.split_at(first_digit);
    let after_number = rest.trim_start_matches(is_digit);
    match after_number.len() {
        _ if after_number.contains(is_digit) => None,
        1..=4 if letters.is_empty() => (after_number != "Z").then_some(token),
        0 if !letters.is_empty() => Some(letters),
        1 if letters.len() >= 4 => Some(letters),
        _ => None,
    }
}

impl<'a> Words<'a> {
    pub fn of(name: &'a str) -> Self {
        // Part of a hash or of an address, which may happen to look like a word and a number.
        let is_hex = |token: &str| {
            token.len() >= 4
                && token.contains(|c: char| c.is_ascii_digit())
                && token.chars().all(|c| c.is_ascii_hexdigit())
        };
        let place = |(start, token)| {
            Some(start..start + word(token).filter(|_| start == 0 || !is_hex(token))?.len())
        };
        let mut places: Vec<_> = tokens(name).filter_map(place).collect();
        // Tools put their own suffixes after a full stop.
        let first_end = places.first().map_or(0, |first| first.end);
        let stop = name[first_end..].find('.').map_or(name.len(), |stop| first_end + stop);
        places.retain(|place| place.start < stop);
        // File managers add this word.
        if places.len() > 1 {
            places.pop_if(|last| name[last.clone()].eq_ignore_ascii_case("copy"));
        }
        Self { name, places }
    }

    /// The name's numbers, in place of its words.
    pub fn numbers_of(name: &'a str) -> Self {
        let number = |(start, token): (usize, &str)| {
            let letters = token.trim_end_matches(|c: char| c.is_ascii_digit()).len();
            (letters < token.len()).then_some(start + letters..start + token.len())
        };
        Self { name, places: tokens(name).filter_map(number).collect() }
    }

    /// With the short number after the words, as in `CO2` or `fault_007`, unless it is the last in a
    /// file's name: that one counts the takes.
    pub fn with_number(&self, is_file: bool) -> Self {
        let mut numbers = Self::numbers_of(self.name).places;
        numbers.retain(|number| number.start >= self.span().end);
        let kept = match (&numbers[..], is_file) {
            ([number], false) | ([number, _], true)
                if number.len() <= 3 && !self.name.contains('.') =>
            {
                number.end
            }
            _ => return self.clone(),
        };
        Self { name: self.name, places: std::iter::once(self.span().start..kept).collect() }
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// Only the words in this range.
    pub fn only(&self, words: Range<usize>) -> Self {
        Self { name: self.name, places: self.places[words].to_vec() }
    }

    /// Where in the name they lie, from the first to the last.
    pub fn span(&self) -> Range<usize> {
        self.places
            .first()
            .zip(self.places.last())
            .map_or(0..0, |(first, last)| first.start..last.end)
    }

    /// The words in one spelling, to compare them by.
    pub fn key(&self) -> String {
        let words = self.places.iter().map(|place| canonical(&self.name[place.clone()]));
        words.collect::<Vec<_>>().join(" ")
    }

    /// The words as they are written, unless numbers lie between them.
    pub fn text(&self) -> String {
        let text = &self.name[self.span()];
        let words = self.places.iter().map(|place| &self.name[place.clone()]);
        if self.len() == 1 || tokens(text).map(|token| token.1).eq(words.clone()) {
            return text.to_owned();
        }
        words.collect::<Vec<_>>().join("_")
    }
}

/// A name in one spelling, with a space around each word and each number, to search it for a class.
pub(super) fn searchable(name: &str) -> String {
    let mut text = String::from(" ");
    for (_, token) in tokens(name) {
        let (letters, digits) = token.split_at(word(token).map_or(token.len(), str::len));
        for part in [letters, digits].into_iter().filter(|part| !part.is_empty()) {
            text += &(canonical(part) + " ");
        }
    }
    text
}
