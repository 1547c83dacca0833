//! Counts the parts of a stream: what it links, what each push runs, and what ends a window.

use infer::InputType;
use infer::window::{Statistic, measure};

use super::parts::{Part, once_each, only_if};
use super::{Device, Footprint, prices};
use crate::compile::Form;
use crate::model::stream::{Storage, StreamLayout};
use crate::model::{Frames, Measure, Schema, Signal, Windowing};

/// What a stream adds to the footprint of its model's trees.
#[derive(serde::Serialize)]
pub(super) struct StreamParts {
    /// Each has prices of its own.
    family: &'static str,
    /// Those that take flash and stack.
    code: Vec<Part>,
    /// Those that take instructions in every push.
    push: Vec<Part>,
    /// Those that take instructions once for each window.
    window: Vec<Part>,
    /// Its RAM between pushes.
    bytes: usize,
}

impl StreamParts {
    pub fn of(schema: &Schema, window: &Windowing, form: Form) -> Self {
        let layout = StreamLayout::of(schema, window);
        let counter = Counter { layout: &layout, window, is_loaded: form != Form::Source };
        let (family, own_code, own_work) = match layout.storage {
            Storage::Levels(level) if !counter.is_loaded => {
                ("levels", counter.shape_code(level), counter.shape_work())
            }
            Storage::Levels(_) => ("loaded shapes", counter.rooms(), counter.shape_work()),
            Storage::Sums { .. } | Storage::Samples if counter.is_loaded => {
                ("loaded samples", counter.rooms(), counter.sample_work())
            }
            Storage::Sums { open, .. } => ("sums", counter.basic_code(open), Vec::new()),
            Storage::Samples => ("samples", counter.basic_code(0), counter.sample_work()),
        };
        Self {
            family,
            code: [counter.code(), own_code].concat(),
            push: counter.push(),
            window: [counter.window_work(), own_work].concat(),
            bytes: if counter.is_loaded { layout.loaded_bytes() } else { layout.bytes() },
        }
    }

    /// The footprint, with the instructions of the worst push; and those of any other push.
    pub fn footprint(&self, form: Form, device: Device) -> (Footprint, usize) {
        let total = |measure: &str, parts: &[Part]| {
            let measure = format!("{} {measure}", self.family);
            prices::total(device.cpu, device.runtime(form), &measure, parts)
        };
        let push = total("push", &self.push);
        let footprint = Footprint {
            flash: total("flash", &self.code),
            ram: self.bytes + total("ram", &self.code),
            instructions: push + total("window", &self.window),
        };
        (footprint, push)
    }
}

/// The names of the basic statistics' parts. The extremes share one, as the bands do.
const STATISTICS: [[&str; 2]; 8] = [
    ["means", "any mean"],
    ["deviations", "any deviation"],
    ["rms", "any rms"],
    ["extremes", "any extreme"],
    ["ranges", "any range"],
    ["crossings", "any crossings"],
    ["steps", "any step"],
    ["filters", "any filter"],
];

fn place_of(statistic: Statistic) -> usize {
    match statistic {
        Statistic::Mean => 0,
        Statistic::Deviation => 1,
        Statistic::Rms => 2,
        Statistic::Minimum | Statistic::Maximum => 3,
        Statistic::Range => 4,
        Statistic::Crossings => 5,
        Statistic::Step => 6,
        Statistic::Band(_) => 7,
    }
}

struct Counter<'a> {
    layout: &'a StreamLayout<'a>,
    window: &'a Windowing,
    is_loaded: bool,
}

impl Counter<'_> {
    fn takes_floats(&self) -> bool {
        self.layout.schema.input == InputType::F32
    }

    /// The channels that a push keeps.
    fn channels(&self) -> usize {
        if self.is_loaded { self.layout.schema.columns.len() } else { self.layout.channels.len() }
    }

    /// How many features each of the [`STATISTICS`] has.
    fn statistics(&self) -> [usize; STATISTICS.len()] {
        let mut counts = [0; STATISTICS.len()];
        self.window.basic_features().for_each(|it| counts[place_of(it.statistic)] += 1);
        counts
    }

    /// Each of the [`STATISTICS`], so many times for each of its features.
    fn of_statistics(&self, times: usize) -> impl Iterator<Item = Part> {
        STATISTICS.into_iter().zip(self.statistics()).map(move |(it, count)| (it[0], count * times))
    }

    fn roots(&self) -> usize {
        let [_, deviations, rms, .., filters] = self.statistics();
        deviations + rms + filters
    }

    fn code(&self) -> Vec<Part> {
        let schema = self.layout.schema;
        let mut parts = once_each([
            ("base", true),
            ("floats", self.takes_floats()),
            ("bytes", schema.input == InputType::U8),
            ("whole words", schema.input == InputType::I32),
            ("markers", !schema.missing.markers.is_empty()),
            ("one channel", self.channels() == 1),
            ("vote", self.window.vote > 1),
            ("length is a power of two", self.window.length.is_power_of_two()),
        ]);
        parts.extend([
            ("channels", self.channels()),
            ("channels with gaps", only_if(self.layout.fills_gaps(), self.channels())),
            ("all channels", schema.columns.len()),
            ("room for features", self.window.features.len()),
            ("room for votes", only_if(self.window.vote > 1, self.window.vote.into())),
        ]);
        if !self.is_loaded {
            parts.extend([
                ("any magnitude", (self.layout.magnitudes() > 0).into()),
                ("magnitudes", self.layout.magnitudes()),
                ("signals", self.layout.signals.len()),
                ("one signal", (self.layout.signals.len() == 1).into()),
                ("one feature", (self.window.features.len() == 1).into()),
            ]);
        }
        parts
    }

    /// A loaded stream links everything, and has stack for the frame of a whole window.
    fn rooms(&self) -> Vec<Part> {
        let size = Frames::of(crate::model::Part::WHOLE, self.window.length).size;
        let has_bands = self.window.used_measures() >> measure::BAND != 0;
        vec![("room for a frame", size), ("any band", has_bands.into())]
    }

    /// With running sums for so many `open` windows, or else 0.
    fn basic_code(&self, open: usize) -> Vec<Part> {
        let any = STATISTICS.into_iter().zip(self.statistics());
        let mut parts = Vec::from_iter(any.map(|(names, count)| (names[1], count.min(1))));
        parts.extend(self.of_statistics(1));
        parts.extend(once_each([
            ("any root", self.roots() + self.layout.magnitudes() > 0),
            ("overlap", open > 1),
            ("over 2 open", open > 2),
        ]));
        parts
    }

    fn shape_code(&self, level: InputType) -> Vec<Part> {
        let used = self.window.used_measures();
        let has = |number: u8| used >> number & 1 != 0;
        let mut parts = once_each([
            ("wide levels", level == InputType::I32),
            ("mean", has(measure::MEAN)),
            ("relative", used & measure::RELATIVE != 0),
            ("steps", used & measure::OF_STEPS != 0),
            ("third pass", used & measure::OF_THIRD_PASS != 0),
            ("peaks", has(measure::TROUGH) || has(measure::PEAK)),
            ("skewness", has(measure::SKEWNESS)),
            ("kurtosis", has(measure::KURTOSIS)),
            ("crossings", has(measure::CROSSINGS)),
            ("correlation", has(measure::CORRELATION)),
            ("part mean", has(measure::PART_MEAN)),
            ("part power", has(measure::PART_POWER)),
            ("products", has(measure::CORRELATION) || has(measure::PART_POWER)),
            ("parts", used >> measure::PART_MEAN != 0),
            ("any band", has(measure::BAND)),
        ]);
        parts.extend([
            ("measures", used.count_ones() as usize),
            ("room for a frame", self.layout.largest_frame()),
        ]);
        parts
    }

    /// The parts that convert each of these signals so many times.
    fn conversions(&self, reads: impl Iterator<Item = (Signal, usize)>) -> [Part; 4] {
        let mut counts = [0; 3];
        for (signal, times) in reads {
            counts[0] += times;
            counts[1] += times * signal.channels().count();
            counts[2] += only_if(signal.is_magnitude(), times);
        }
        let [levels, values, magnitudes] = counts;
        let floats = only_if(self.takes_floats(), values);
        [("levels", levels), ("values", values), ("floats", floats), ("magnitudes", magnitudes)]
    }

    fn push(&self) -> Vec<Part> {
        let schema = self.layout.schema;
        let mut parts = vec![
            ("base", 1),
            ("channels", self.channels()),
            ("channels with gaps", only_if(self.layout.fills_gaps(), self.channels())),
            ("markers", self.channels() * schema.missing.markers.len()),
        ];
        let signals = self.layout.signals.iter().map(|&signal| (signal, 1));
        match self.layout.storage {
            _ if self.is_loaded => {}
            Storage::Samples => {}
            Storage::Levels(_) => parts.extend(self.conversions(signals)),
            Storage::Sums { open, .. } => {
                parts.extend(self.conversions(signals));
                parts.extend(self.of_statistics(open).chain([("open windows", open)]));
            }
        }
        parts
    }

    fn window_work(&self) -> Vec<Part> {
        vec![
            ("base", 1),
            ("votes compared", usize::from(self.window.vote).pow(2)),
            ("features", self.window.features.len()),
            ("roots", self.roots()),
        ]
    }

    fn sample_work(&self) -> Vec<Part> {
        let length = self.window.length;
        let reads = self.window.features.iter().zip(self.window.basic_features());
        let reads = reads.map(|(feature, basic)| {
            let passes = if basic.statistic == Statistic::Crossings { 2 } else { 1 };
            (feature.signal(), passes * length + 1)
        });
        self.conversions(reads).into_iter().chain(self.of_statistics(length)).collect()
    }

    fn shape_work(&self) -> Vec<Part> {
        let mut work = ShapeWork { length: self.window.length, ..ShapeWork::default() };
        // A loaded model takes the third pass over every peer, since it is not known what needs it.
        let of_peers = if self.is_loaded {
            measure::RELATIVE
        } else {
            self.window.used_measures() & measure::RELATIVE
        };
        for (number, &signal) in self.layout.signals.iter().enumerate() {
            let own = self.window.shape_features().filter(|feature| feature.0 == signal);
            let is_peer = number < self.window.used_peers().len();
            work.add(
                signal,
                &Vec::from_iter(own.map(|it| it.1)),
                if is_peer { of_peers } else { 0 },
            );
        }
        let moments = 1 << measure::SKEWNESS | 1 << measure::KURTOSIS;
        let kept = self.window.length.saturating_sub(self.window.hop);
        let mut parts = vec![
            ("shapes", work.shapes),
            ("samples of shapes", work.shapes * work.length),
            ("samples of third passes", work.third_passes),
            (
                "samples of moments",
                only_if(self.window.used_measures() & moments != 0, work.third_passes),
            ),
            ("samples of parts", work.in_parts),
            ("products", work.products),
            ("logarithms", work.logarithms),
            ("frames", work.frames),
            ("samples of frames", work.in_frames),
            ("butterflies", work.butterflies),
            ("bins", work.bins),
        ];
        if self.is_loaded {
            parts.extend(self.conversions(work.reads.into_iter()));
        } else {
            parts.push(("levels slid", kept * self.layout.signals.len()));
        }
        parts
    }
}

/// Follows a plan as the runtime does, and counts its steps.
#[derive(Default)]
struct ShapeWork {
    length: usize,
    shapes: usize,
    third_passes: usize,
    in_parts: usize,
    products: usize,
    logarithms: usize,
    frames: usize,
    in_frames: usize,
    butterflies: usize,
    bins: usize,
    /// Signals, each with a count of levels that are read.
    reads: Vec<(Signal, usize)>,
}

impl ShapeWork {
    /// One signal's `measures`. As a peer, it is `wanted` for some more.
    fn add(&mut self, signal: Signal, measures: &[Measure], wanted: u32) {
        let length = self.length;
        let wanted = measures.iter().fold(wanted, |wanted, measure| wanted | measure.bit());
        if wanted == 0 {
            return;
        }
        let third_pass = only_if(wanted & measure::OF_THIRD_PASS != 0, length);
        self.shapes += 1;
        self.third_passes += third_pass;
        self.logarithms += third_pass.min(1);
        let mut reads = 2 * length + third_pass;
        let mut last_band = None;
        for &measure in measures {
            let before = last_band.take();
            if let Measure::Correlation(other) = measure {
                self.shapes += 1;
                self.products += length;
                self.reads.push((other, 3 * length));
                reads += length;
            } else if let Measure::PartMean(part) = measure {
                self.in_parts += part.places(length).len();
                reads += part.places(length).len();
            } else if let Measure::PartPower(part) = measure {
                self.products += part.places(length).len();
                self.logarithms += 1;
                reads += 2 * part.places(length).len();
            } else if let Measure::Band(part, [first, last]) = measure {
                let Frames { count, span, size } = Frames::of(part, length);
                if before != Some(part) {
                    self.frames += count;
                    self.in_frames += count * size;
                    self.butterflies += count * size / 4 * (size.ilog2() as usize - 1);
                    reads += count * span;
                }
                // Starting a band takes about as long as three bins do.
                self.bins += count * (usize::from(last.saturating_sub(first)) + 4);
                self.logarithms += 1;
                last_band = Some(part);
            } else {
                self.logarithms += usize::from(measure == Measure::Kurtosis);
            }
        }
        self.reads.push((signal, reads));
    }
}
