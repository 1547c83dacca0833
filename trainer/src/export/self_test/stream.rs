//! The samples that a self-test gives its stream. The device makes them of a few levels, since a whole
//! window of them would take more flash than most models do.

use minijinja::{Value, context};

use super::{digest, line, word_of};
use crate::dataset::Dataset;
use crate::model::Schema;
use crate::model::key::nearest_key;
use crate::support::error::Result;

/// A linear congruential generator, whose top three bits choose a level.
const MULTIPLIER: u32 = 1_664_525;
const INCREMENT: u32 = 1_013_904_223;
/// Each level, as a share of a channel's amplitude. A quiet sample has the first.
const LEVELS: [f64; 8] = [0.0, 1.0, -0.83, 0.61, -0.47, 0.29, -0.13, 0.07];
/// The amplitudes to try, in bits of a signal's fixed point. A trigger may need a louder one.
const AMPLITUDE_BITS: [i32; 4] = [12, 16, 20, 26];

/// `None` for a model of rows.
pub(super) fn describe(schema: &Schema) -> Result<Option<Value>> {
    let Some(window) = &schema.window else { return Ok(None) };
    let (quiet, busy) = match window.event_timing() {
        Some([delay, _]) => (window.length, delay + window.length),
        None => (0, window.length + 2 * window.hop.min(window.length)),
    };
    let signals = || window.features.iter().map(|it| it.signal()).chain(window.watched());
    let exponent = |channel: usize| {
        let own = signals().filter(|signal| signal.channels().any(|it| it == channel));
        i32::from(own.map(|signal| signal.exponent).max().unwrap_or(0))
    };
    let channels = schema.columns.len();
    let mut description = None;
    for bits in AMPLITUDE_BITS {
        let levels_of = |channel| {
            LEVELS.map(|it| nearest_key(libm::ldexp(it, bits - exponent(channel)), schema.input))
        };
        let levels = Vec::from_iter((0..channels).map(levels_of));
        let mut samples = vec![Vec::new(); channels];
        let mut state = 0u32;
        for count in 0..quiet + busy {
            for (keys, levels) in samples.iter_mut().zip(&levels) {
                state = state.wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT);
                keys.push(levels[if count < quiet { 0 } else { state as usize >> 29 }]);
            }
        }
        let windows = Dataset::of_samples(schema, samples)?;
        let words = windows.spans().iter().enumerate().flat_map(|(row, span)| {
            let features = windows.columns.iter().map(move |keys| keys[row] as u32);
            features.chain([span.last as u32])
        });
        let words_of = |keys: &[i32; 8]| line(keys.map(|key| word_of(key, schema.input)));
        description = Some(context! {
            quiet, samples => quiet + busy, multiplier => MULTIPLIER, increment => INCREMENT,
            levels => Vec::from_iter(levels.iter().map(words_of)),
            digest => format!("{:#010x}", digest(words)),
        });
        if windows.rows() > 0 {
            break;
        }
    }
    Ok(description)
}
