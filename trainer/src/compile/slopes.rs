//! Writes the section of sloped leaves, and reads it back.

use infer::tools::{Run, SlopeHeader, Tables, TermCursor};

use super::{encoded, put};
use crate::model::slopes::{Reading, Scale, Slopes, Stump, Term, Widths};

/// The most inputs that a run counts.
const LONGEST_RUN: usize = 63;

fn header(slopes: &Slopes) -> SlopeHeader {
    let flag = |flag: u8, is_set: bool| if is_set { flag } else { 0 };
    let of_term = |term: &Term| match &term.reading {
        Reading::Number(scale) => {
            flag(SlopeHeader::LOGARITHMS, scale.is_logarithm)
                | flag(SlopeHeader::WIDE_OFFSETS, i8::try_from(scale.offset).is_err())
        }
        Reading::Categories(_) => SlopeHeader::CATEGORIES,
    };
    SlopeHeader {
        weight_bits: slopes.widths.weight,
        threshold_bits: slopes.widths.threshold,
        score_bits: slopes.widths.score,
        threshold_shift: slopes.threshold_shift,
        margin_shift: slopes.margin_shift,
        score_shift: slopes.score_shift,
        flags: slopes.terms.iter().map(of_term).fold(0, |flags, flag| flags | flag),
        terms: slopes.terms.len() as u8,
        limit: slopes.limit,
        leaves: slopes.leaves.len() as u8,
        stumps: (slopes.stumps() as u16).to_le_bytes(),
    }
}

pub(super) fn write(slopes: &Slopes) -> Vec<u8> {
    let header = header(slopes);
    let mut bytes = encoded(&header);
    for stump in slopes.leaves.iter().flatten() {
        write_stump(stump, slopes.widths, &mut bytes);
    }
    write_terms(&slopes.terms, 1 + u8::from(header.has(SlopeHeader::WIDE_OFFSETS)), &mut bytes);
    bytes
}

fn write_terms(terms: &[Term], offset_width: u8, bytes: &mut Vec<u8>) {
    let start = |run: Run, count: usize| (count as u8) << 2 | run as u8;
    let is_same_run = |a: &Term, b: &Term| {
        matches!(a.reading, Reading::Number(_)) && a.reading == b.reading && a.input + 1 == b.input
    };
    let mut next_input = 0;
    let mut last_scale = None;
    for run in terms.chunk_by(is_same_run).flat_map(|run| run.chunks(LONGEST_RUN)) {
        while next_input < run[0].input {
            let skipped = LONGEST_RUN.min(run[0].input - next_input);
            bytes.push(start(Run::Skip, skipped));
            next_input += skipped;
        }
        match &run[0].reading {
            Reading::Categories(values) => {
                bytes.extend([start(Run::Skip, 0), values.len() as u8]);
                bytes.extend(values.iter().map(|&value| value as u8));
                continue;
            }
            Reading::Number(scale) if last_scale == Some(scale) => {
                bytes.push(start(Run::Again, run.len()));
            }
            Reading::Number(scale) => {
                let kind = if scale.is_logarithm { Run::Logarithm } else { Run::Linear };
                bytes.extend([start(kind, run.len()), scale.exponent as u8]);
                put(bytes, scale.offset as u32, offset_width);
                last_scale = Some(scale);
            }
        }
        next_input += run.len();
    }
}

fn write_stump(stump: &Stump, widths: Widths, bytes: &mut Vec<u8>) {
    let weights = stump.weights.iter().map(|&weight| (weight, widths.weight));
    let scores = stump.scores.iter().map(|&score| (score, widths.score));
    let mut buffer = 0u32;
    let mut held = 0;
    for (number, bits) in weights.chain([(stump.threshold, widths.threshold)]).chain(scores) {
        buffer |= (number as u32 & ((1 << bits) - 1)) << held;
        held += bits;
        while held >= 8 {
            bytes.push(buffer as u8);
            buffer >>= 8;
            held -= 8;
        }
    }
}

/// From a checked model's `section`, if it has one.
pub(super) fn read(tables: &Tables, section: &[u8]) -> Option<Slopes> {
    let header = tables.slope_header()?;
    let mut cursor = tables.term_cursor(&header);
    let term = |_| {
        let (input, table) = cursor.advance::<false>(section, &header);
        let TermCursor { exponent, is_logarithm, offset, .. } = cursor;
        let reading = match table {
            0 => Reading::Number(Scale { exponent, is_logarithm, offset: offset as i16 }),
            _ => Reading::Categories(
                section[table + 1..cursor.at].iter().map(|&it| it as i8).collect(),
            ),
        };
        Term { input: input as usize, reading }
    };
    let terms = (0..header.terms).map(term).collect();
    let widths = Widths {
        weight: header.weight_bits,
        threshold: header.threshold_bits,
        score: header.score_bits,
    };
    let stump = |number: usize| {
        let record = tables.stump_offset(&header, number);
        let mut start = 0;
        let mut take = |bits: u8| {
            start += u32::from(bits);
            tables.packed::<true>(record, start - u32::from(bits), bits) as i16
        };
        Stump {
            weights: (0..header.terms).map(|_| take(widths.weight)).collect(),
            threshold: take(widths.threshold),
            scores: (0..tables.outputs()).map(|_| take(widths.score)).collect(),
        }
    };
    let leaf =
        |leaf: usize| (leaf * header.stumps()..(leaf + 1) * header.stumps()).map(stump).collect();
    Some(Slopes {
        terms,
        limit: header.limit,
        leaves: (0..header.leaves.into()).map(leaf).collect(),
        widths,
        threshold_shift: header.threshold_shift,
        margin_shift: header.margin_shift,
        score_shift: header.score_shift,
    })
}
