//! The words in the name of a file or a folder, without its numbers, dates and random suffixes.

use std::ops::Range;

use crate::support::names::canonical;

/// A name, and where its words lie.
#[derive(Clone)]
pub(super) struct Words<'a> {
    pub name: &'a str,
    pub places: Vec<Range<usize>>,
}

/// The runs of letters and digits in a name.
fn tokens(name: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_mark = |c: char| c.is_ascii_punctuation() && c != '\'' || c.is_whitespace();
    let start = |token: &str| token.as_ptr().addr() - name.as_ptr().addr();
    name.split(is_mark).filter(|token| !token.is_empty()).map(move |token| (start(token), token))
}

/// The word in a token: all of `walk` and `50hz`, the start of `walk2`, and none of `3re1ig86`.
fn word(token: &str) -> Option<&str> {
    let is_digit = |c: char| c.is_ascii_digit();
    let word = token.trim_end_matches(is_digit);
    let letters = word.trim_start_matches(is_digit);
    let is_quantity = word.len() == token.len() && letters.len() <= 4 && letters != "Z";
    let is_plain = !letters.is_empty() && !letters.contains(is_digit);
    (is_plain && (letters.len() == word.len() || is_quantity)).then_some(word)
}

impl<'a> Words<'a> {
    pub fn of(name: &'a str) -> Self {
        let place = |(start, token)| Some(start..start + word(token)?.len());
        let mut places: Vec<_> = tokens(name).filter_map(place).collect();
        // Tools put their own suffixes after a full stop.
        let first_end = places.first().map_or(0, |first| first.end);
        let stop = name[first_end..].find('.').map_or(name.len(), |stop| first_end + stop);
        places.retain(|place| place.start < stop);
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
        if tokens(text).map(|token| token.1).eq(words.clone()) {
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
