//! What `infer` answers on the host, as words that another runtime can be compared with.

use infer::{Calibration, Error, EventStream, Input, InputType, Model, Prediction, Score, Stream};

use super::{Case, SILENT};

/// What a call gave: a word, nothing yet from a stream, or an error.
pub type Outcome = Result<Option<u32>, Error>;

/// The calls that are made for a row, and for a sample.
pub const CALLS: usize = 6;

/// For each row, the outcomes of `predict`, `predict_fixed`, `predict_with_confidence`, `probabilities` and
/// `predict_with_score`, and the threshold of a calibration by those scores. For rows of three values, those of
/// the first five calls of a stream follow, and that of a stream of events.
pub fn outcomes(model: &Model, input: InputType, rows: &[Vec<u32>], bits: i8) -> Vec<Vec<Outcome>> {
    match input {
        InputType::F32 => outcomes_of(model, rows, bits, f32::from_bits),
        InputType::U8 => outcomes_of(model, rows, bits, |word| word as u8),
        InputType::I16 => outcomes_of(model, rows, bits, |word| word as i16),
        InputType::I32 => outcomes_of(model, rows, bits, |word| word as i32),
    }
}

fn outcomes_of<I: Input>(
    model: &Model,
    rows: &[Vec<u32>],
    bits: i8,
    value: fn(u32) -> I,
) -> Vec<Vec<Outcome>> {
    let answer = |prediction| match prediction {
        Prediction::Class(class) => class as u32,
        Prediction::Value(value) => f32::to_bits(value),
    };
    let confident = |(class, confidence): (usize, u8)| (class as u32) << 8 | u32::from(confidence);
    let digest = |chances: &[f32]| {
        let words = chances.iter().map(|chance| if chance.is_nan() { 1 } else { chance.to_bits() });
        words.fold(0u32, |digest, word| digest.wrapping_mul(31).wrapping_add(word))
    };
    let scored = |(class, score): (usize, Score)| {
        (score.value ^ score.value >> 16).wrapping_mul(31).wrapping_add(score.input as u32) << 8
            | class as u32
    };
    let mut streams: [Stream<I, 3, 16>; 5] = Default::default();
    let mut events = EventStream::<I, 3, 16>::new();
    let mut calibration = Calibration::new(3);
    let mut chances = vec![0.0; model.classes()];
    let of_row = |row: &Vec<u32>| {
        let row: Vec<I> = row.iter().copied().map(value).collect();
        let mut outcomes = vec![
            model.predict(&row).map(answer).map(Some),
            model.predict_fixed(&row, bits).map(|fixed| Some(fixed as u32)),
            model.predict_with_confidence(&row).map(confident).map(Some),
            model.probabilities(&row, &mut chances).map(|()| Some(digest(&chances))),
            model.predict_with_score(&row).map(scored).map(Some),
            model.predict_with_score(&row).map(|(_, score)| {
                calibration.add(score.value);
                calibration.threshold()
            }),
        ];
        if let Ok(sample) = row[..].try_into() {
            outcomes.extend([
                streams[0].push(model, sample).map(|it| it.map(answer)),
                streams[1].push_fixed(model, sample, bits).map(|it| it.map(|fixed| fixed as u32)),
                streams[2].push_with_confidence(model, sample).map(|it| it.map(confident)),
                streams[3]
                    .push_with_probabilities(model, sample, &mut chances)
                    .map(|it| it.map(|_| digest(&chances))),
                streams[4].push_with_score(model, sample).map(|it| it.map(scored)),
                events.push(model, sample).map(|it| it.map(|class| class as u32)),
            ]);
        }
        outcomes
    };
    rows.iter().map(of_row).collect()
}

impl Case {
    /// For each of these rows: the prediction, a digest of the probabilities, and the integer result.
    /// A word is [`SILENT`] where the model has no such answer. With a score or events, the first two are the
    /// class, and the third has the score too, unless the model is of events.
    pub fn words(&self, rows: &[Vec<u32>], fraction_bits: i8) -> Vec<[u32; 3]> {
        let model = self.model();
        let first = if model.window().is_some() { CALLS } else { 0 };
        let [is_of_events, is_scored] = [self.is_of_events(), self.is_scored()];
        let calls = [0, 3, if model.classifies() { 2 } else { 1 }];
        let words = |row: Vec<Outcome>| {
            let word = |call: usize| row[first + call].ok().flatten().unwrap_or(SILENT);
            let class = |word: u32| if word == SILENT { SILENT } else { word & 0xff };
            match (is_of_events, is_scored) {
                (true, _) => [word(5); 3],
                (false, true) => [class(word(4)), class(word(4)), word(4)],
                (false, false) => calls.map(word),
            }
        };
        outcomes(&model, model.input_type(), rows, fraction_bits).into_iter().map(words).collect()
    }
}
