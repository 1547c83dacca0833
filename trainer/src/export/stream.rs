//! Describes a model's stream to the templates.

use infer::generated::TriggerSettings;
use infer::tools::TriggerRecord;
use minijinja::{Value, context};

use super::syntax::Syntax;
use crate::model::stream::{Storage, StreamLayout};
use crate::model::{Schema, Windowing};

/// The number of the first band-pass filter among the basic statistics. One bit stands for them all.
const FIRST_BAND: u8 = 8;

/// The records of a model's features, as its generated stream reads them. Running sums have none.
pub(super) fn records(layout: &StreamLayout) -> Vec<u8> {
    let window = layout.window;
    match layout.storage {
        Storage::Sums { .. } => Vec::new(),
        Storage::Samples => {
            (0..window.features.len()).flat_map(|it| basic_record(layout, it)).collect()
        }
        Storage::Levels(_) => {
            let plan = window.plan();
            infer::tools::FeaturePlan::of(&plan).map_or(Vec::new(), |plan| plan.features.to_vec())
        }
    }
}

fn basic_record(layout: &StreamLayout, input: usize) -> [u8; 5] {
    let channels = layout.renumbered(layout.window.features[input].signal()).channels;
    let basic = layout.window.basic_features().nth(input);
    basic.map_or([0; 5], |basic| infer::window::Feature { channels, ..basic }.record())
}

/// A bit for each statistic or measure that the features have.
fn used(window: &Windowing) -> u32 {
    let basic = window.basic_features().map(|it| 1 << it.record()[0].min(FIRST_BAND));
    basic.fold(window.used_measures(), |all, bit| all | bit)
}

pub(super) fn describe(schema: &Schema, window: &Windowing, syntax: Syntax) -> Value {
    let layout = StreamLayout::of(schema, window);
    let signals = layout.signals.iter().map(|&signal| {
        let signal_name = syntax.string(&signal.name(&schema.columns));
        let signal = layout.renumbered(signal);
        context! {
            name => signal_name, exponent => signal.exponent, channels => signal.channels,
            is_wide => signal.is_wide, record => signal.record(),
        }
    });
    let mut next_word = 0;
    let basic = window.basic_features().enumerate().map(|(input, basic)| {
        let at = next_word;
        next_word += basic.statistic.words().unwrap_or(0);
        context! {
            at, words => next_word - at,
            name => syntax.string(&schema.input_name(input)),
            signal => layout.signals.get_index_of(&window.features[input].signal()),
            statistic => format!("{:?}", basic.statistic),
            record => basic_record(&layout, input),
        }
    });
    let storage = match layout.storage {
        Storage::Sums { open, words } => context! { sums => context! { open, words } },
        Storage::Samples => context! { samples => true },
        Storage::Levels(level) => context! {
            levels => context! {
                type => syntax.type_of(level),
                peers => window.used_peers().len(),
                frame => layout.largest_frame().max(4),
                records => Vec::from_iter(records(&layout).chunks(4).enumerate().map(|(input, bytes)| {
                    context! { bytes => bytes.to_vec(), name => syntax.string(&schema.input_name(input)) }
                })),
            },
        },
    };
    let watched = window.watched().map(|signal| {
        let name = syntax.string(&signal.name(&schema.columns));
        context! { name, exponent => signal.exponent, channels => layout.renumbered(signal).channels }
    });
    let watched = Vec::from_iter(watched);
    let trigger = window.trigger.map(|TriggerRecord { settings, background, .. }| {
        let TriggerSettings { threshold, delay, quiet, shift } = settings;
        context! { threshold, delay, quiet, shift, background, watched }
    });
    context! {
        trigger,
        length => window.length, hop => window.hop, vote => window.vote,
        rate => window.rate.map(|rate| format!("{rate:?}")),
        channels => layout.channels,
        fills_gaps => layout.fills_gaps(),
        used => format!("{:#x}", used(window)),
        signals => Vec::from_iter(signals),
        basic => Vec::from_iter(basic),
        ..storage
    }
}
