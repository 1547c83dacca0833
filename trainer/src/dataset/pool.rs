//! Lists the shape features that a model may choose among.

use infer::window::Statistic;

use super::Dataset;
use crate::model::{Feature, Frames, Measure, Part, Signal, Windowing};

/// Up to this many channels, each is compared with all the others, and not just with the next two.
const FEW_CHANNELS: usize = 16;
/// Past this many windows times signals, parts and narrow bands are left out to save memory.
const MANY_WINDOWS: usize = 1_500_000;
/// From this length on, a window has narrow bands too, and from this one on, bands in its parts.
const FOR_NARROW_BANDS: usize = 128;
const FOR_BANDS_IN_PARTS: usize = 256;
/// The fewest samples in a part that has bands, and in one that has a mean or a power.
const LEAST_FRAME: usize = 64;
const LEAST_PART: usize = 4;

/// Bands side by side. Each is as wide as its first bin's number plus `knee`, over `ratio`.
fn bands(part: Part, length: usize, ratio: usize, knee: usize) -> Vec<Measure> {
    let bins = Frames::of(part, length).size / 2;
    let next = |&first: &usize| Some(bins.min(first + ((first + knee) / ratio).max(1)));
    let starts = std::iter::successors(Some(1), next).take_while(|&first| first < bins);
    let band = |first| Measure::Band(part, [first as u8, (next(&first).unwrap_or(bins) - 1) as u8]);
    starts.map(band).collect()
}

/// They are even below a sixth of the spectrum, and spaced by ratio above. At 8 kHz, that is the mel scale.
fn mel_bands(part: Part, length: usize) -> Vec<Measure> {
    bands(part, length, 4, Frames::of(part, length).size / 12)
}

/// What is measured in every signal.
fn measures(length: usize, is_lean: bool) -> Vec<Measure> {
    use Measure::{
        Crossings, Deviation, Kurtosis, Maximum, Mean, Minimum, Peak, Roughness, Skewness, Step,
        Trough,
    };
    let mut measures = vec![Mean, Minimum, Maximum, Deviation, Step];
    if length >= LEAST_PART {
        measures.extend([Roughness, Trough, Peak, Skewness, Kurtosis, Crossings]);
    }
    let parts = |counts: &'static [u8], least: usize| {
        let counts =
            counts.iter().filter(move |&&it| !is_lean && length / usize::from(it) >= least);
        counts.flat_map(|&count| Part::each_of(count))
    };
    measures.extend(parts(&[2, 4, 16], LEAST_PART / 2).map(Measure::PartMean));
    measures.extend(parts(&[2, 4, 8], LEAST_PART).map(Measure::PartPower));
    if length >= 2 * LEAST_PART {
        measures.extend(bands(Part::WHOLE, length, 2, 0));
    }
    if length >= FOR_NARROW_BANDS && !is_lean {
        let narrow = bands(Part::WHOLE, length, 6, 0);
        measures.extend(Vec::from_iter(narrow.into_iter().filter(|it| !measures.contains(it))));
    }
    if length >= FOR_BANDS_IN_PARTS {
        let parts = parts(&[2, 4, 8], LEAST_FRAME);
        measures.extend(parts.flat_map(|part| mel_bands(part, length)));
    }
    measures
}

/// Adds those of these signals, for a log of about so many `windows`. Single channels come first.
pub(super) fn add_shape_features(window: &mut Windowing, signals: &[Signal], windows: usize) {
    let channels = signals.iter().filter(|signal| !signal.is_magnitude()).count();
    let are_few = channels <= FEW_CHANNELS;
    let measures = measures(window.length, !are_few || windows * signals.len() > MANY_WINDOWS);
    if are_few && channels > 1 {
        window.peers = signals[..channels].to_vec();
    }
    for (number, &signal) in signals.iter().enumerate() {
        let mut own = measures.clone();
        if !window.peers.is_empty() {
            own.extend([Measure::RelativeDeviation, Measure::RelativeStep]);
        }
        let others = signals[..channels].iter().skip(number + 1);
        own.extend(
            others.take(if are_few { channels } else { 2 }).copied().map(Measure::Correlation),
        );
        window.features.extend(own.into_iter().map(|measure| Feature::Shape(signal, measure)));
    }
}

impl Dataset {
    /// Lists of features that describe any normal window, the richest first. With no labels, nothing can
    /// show which matter, so the lists are fixed. Plain rows have none.
    pub(crate) fn features_to_watch(&self) -> Vec<Vec<usize>> {
        let Some(window) = &self.schema.window else { return Vec::new() };
        let wide = bands(Part::WHOLE, window.length, 2, 0);
        let has_bands = window.length >= LEAST_FRAME;
        let has_shapes = window.shape_features().next().is_some();
        // A feature is in every list up to this one.
        let last_list = |feature: Feature| match feature {
            Feature::Shape(_, band @ Measure::Band(Part::WHOLE, _)) if has_bands => {
                Some(usize::from(wide.contains(&band)))
            }
            Feature::Shape(_, Measure::Roughness | Measure::Kurtosis) => Some(2),
            Feature::Shape(_, Measure::Mean | Measure::Deviation) => Some(3),
            Feature::Shape(..) => None,
            Feature::Basic(basic)
                if matches!(basic.statistic, Statistic::Mean | Statistic::Deviation) =>
            {
                Some(4)
            }
            Feature::Basic(_) => Some(0),
        };
        let list = |number: usize| {
            let is_in = |&input: &usize| {
                let feature = window.features[input];
                // A model's features are all basic, or none.
                matches!(feature, Feature::Shape(..)) == (has_shapes && number < 4)
                    && (number < 2 || !feature.signal().is_magnitude())
                    && last_list(feature).is_some_and(|last| number <= last)
            };
            Vec::from_iter((0..window.features.len()).filter(is_in))
        };
        (0..=4).map(list).filter(|list| !list.is_empty()).collect()
    }
}
