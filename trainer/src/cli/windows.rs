//! The flags that cut a log into windows, and the table of the windows that were tried.

use crate::text::{grouped, rounded};
use crate::{FeatureSet, Schema, WindowOptions, WindowScore};
use clap::{ArgGroup, Args};

use crate::cli::console::{self, Fact};
use crate::cli::flags::choice;
use crate::cli::scores;

#[derive(Clone, Copy, PartialEq)]
enum Length {
    Samples(usize),
    Seconds(f64),
    Auto,
}

impl Length {
    fn samples(self) -> Option<usize> {
        if let Self::Samples(samples) = self { Some(samples) } else { None }
    }

    fn seconds(self) -> Option<f64> {
        if let Self::Seconds(seconds) = self { Some(seconds) } else { None }
    }
}

/// Splits a number from the unit after it, which is given in lower case.
fn number_and_unit(text: &str) -> Option<(f64, String)> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    Some((number.trim().parse().ok()?, unit.trim().to_lowercase()))
}

fn hop(text: &str) -> Result<Length, &'static str> {
    let seconds = number_and_unit(text).and_then(|(count, unit)| match unit.as_str() {
        "us" | "µs" => Some(count * 1e-6),
        "ms" => Some(count * 1e-3),
        "s" | "sec" | "second" | "seconds" => Some(count),
        "min" | "minute" | "minutes" => Some(count * 60.0),
        "h" | "hour" | "hours" => Some(count * 3600.0),
        _ => None,
    });
    let samples = text.trim().parse().ok().map(Length::Samples);
    samples
        .or(seconds.map(Length::Seconds))
        .ok_or("give a count of samples, or a time such as 2s or 250ms")
}

fn window(text: &str) -> Result<Length, &'static str> {
    if text.eq_ignore_ascii_case("auto") {
        return Ok(Length::Auto);
    }
    hop(text).or(Err("give a count of samples, a time such as 2s or 250ms, or auto"))
}

fn rate(text: &str) -> Result<f32, &'static str> {
    let with_unit = number_and_unit(text).and_then(|(count, unit)| match unit.as_str() {
        "hz" => Some(count as f32),
        "k" | "khz" => Some((count * 1e3) as f32),
        _ => None,
    });
    text.parse().ok().or(with_unit).ok_or("give the samples a second, such as 50 or 16kHz")
}

#[derive(Args)]
#[command(next_help_heading = "Windows", group = ArgGroup::new("stream").args(["window", "events"]).multiple(true))]
pub struct Windows {
    /// Learn from windows of this many samples, of a time such as 2s, or of a length that auto chooses
    #[arg(long, value_name = "LENGTH", value_parser = window)]
    window: Option<Length>,
    /// From one window to the next: samples, or a time such as 250ms [default: half a window]
    #[arg(long, value_name = "LENGTH", requires = "stream", value_parser = hop)]
    hop: Option<Length>,
    /// Add the magnitude of two or three channels; may be repeated [default: each sensor's x, y and z]
    #[arg(long, value_name = "X,Y,Z", requires = "stream")]
    magnitude: Vec<String>,
    /// Answer with the commonest of the last N predictions
    #[arg(long, value_name = "N", requires = "stream")]
    vote: Option<u8>,
    /// Samples a second [default: what the files or their time stamps say]
    #[arg(long, value_name = "HZ", requires = "stream", value_parser = rate)]
    rate: Option<f32>,
    /// The features that a model may use [default: the set that is worth its cost]
    #[arg(long, value_name = "SET", requires = "stream", value_parser = choice(FeatureSet::ALL.map(|set| (set.name(), set))))]
    feature_set: Option<FeatureSet>,
    /// Take each recording as one event, and answer once for each; the window is learned unless it is given
    #[arg(long)]
    events: bool,
    /// The class that is no event
    #[arg(long, value_name = "CLASS", requires = "events")]
    background: Option<String>,
}

impl Windows {
    pub fn options(&self) -> Option<WindowOptions> {
        let names = |list: &String| list.split(',').map(str::to_owned).collect();
        // With `--like`, the other flags may come without `--window`.
        let has_settings = self.hop.is_some()
            || self.vote.is_some()
            || self.rate.is_some()
            || self.feature_set.is_some()
            || !self.magnitude.is_empty();
        self.window.or((self.events || has_settings).then_some(Length::Auto)).map(|length| {
            WindowOptions {
                length: length.samples().unwrap_or(0),
                duration: length.seconds(),
                is_automatic: length == Length::Auto,
                hop: self.hop.and_then(Length::samples),
                hop_duration: self.hop.and_then(Length::seconds),
                feature_set: self.feature_set,
                magnitudes: self.magnitude.iter().map(names).collect(),
                vote: self.vote,
                rate: self.rate,
                events: self.events,
                background: self.background.clone(),
            }
        })
    }
}

/// The chosen window, and each other that scored more than all those with a shorter delay. The longest
/// delay is shown in any case.
pub fn by_delay(tried: &[WindowScore], schema: &Schema) -> Vec<Fact> {
    let rate = schema.window.as_ref().and_then(|window| window.rate);
    let mut best = f64::MIN;
    let is_shown = |it: &&WindowScore| {
        let is_better = it.score > best;
        best = best.max(it.score);
        is_better || it.chosen || tried.last().is_some_and(|last| last.delay == it.delay)
    };
    let row = |it: &WindowScore| {
        let seconds = |rate: f32| format!("{} s", rounded(it.delay as f64 / f64::from(rate)));
        let mut cells = vec![rate.map_or(grouped(it.delay), seconds)];
        cells.extend([it.length, it.hop, it.vote.into()].map(grouped));
        cells.push(scores::score(schema.task(), it.score));
        cells.push(if it.chosen { "chosen" } else { "" }.to_owned());
        cells
    };
    let header = ["delay", "window", "hop", "vote", "quick score", ""];
    let table = console::table(&header, 0, tried.iter().filter(is_shown).map(row));
    let labels = ["by delay"].into_iter().chain(std::iter::repeat(""));
    labels.zip(table.lines().map(str::to_owned)).filter(|_| !tried.is_empty()).collect()
}
