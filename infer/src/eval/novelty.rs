//! Gives a row to `distance`, which knows nothing of input types.

use super::Input;
use super::distance::{self, INPUT_MAX, Score};
use crate::wire::numbers::is_marker;

/// Scores a row by a model's section of distances. `N` is even, and at least the number of its terms.
/// Without `CATEGORIES`, no code for them is linked.
#[inline(always)]
pub fn score<I: Input, const N: usize, const CATEGORIES: bool>(
    section: &[u8],
    markers: &[u8],
    row: &[I],
) -> Score {
    let code = |input: usize| if CATEGORIES { code(row, input) } else { None };
    distance::score::<N>(section, |input, exponent| number(markers, row, input, exponent), code)
}

/// The same for several rows side by side.
#[cfg(feature = "tools")]
#[inline(always)]
pub fn scores<I: Input, const ROWS: usize>(
    section: &[u8],
    markers: &[u8],
    rows: &[&[I]; ROWS],
) -> [Score; ROWS] {
    distance::scores::<{ distance::MAX_TERMS }, ROWS>(
        section,
        |row, input, exponent| number(markers, rows[row], input, exponent),
        |row, input| code(rows[row], input),
    )
}

#[inline(always)]
fn number<I: Input>(markers: &[u8], row: &[I], input: usize, exponent: i8) -> Option<i32> {
    let value = *row.get(input)?;
    if !markers.is_empty() && is_marker(markers, value.key()?) {
        return None;
    }
    value.fixed_within(exponent, INPUT_MAX)
}

#[inline(always)]
fn code<I: Input>(row: &[I], input: usize) -> Option<u32> {
    Some(row.get(input)?.code()?.into())
}

#[cfg(test)]
mod tests {
    use super::super::calibration::Calibration;
    use super::*;

    /// Two terms, and one region at the origin that spreads along the diagonal.
    #[rustfmt::skip]
    const SECTION: &[u8] = &[
        2, 1, 1, 100, 0, 0, 4, 0, 0,
        0, 0, 7, 128, 0, 0,
        1, 0, 7, 128, 0, 0,
        128, 0, 0, 0, 0, 0x00, 0x0a, 0x77,
    ];

    fn of(row: [f32; 2]) -> Score {
        score::<_, 2, false>(SECTION, &[], &row)
    }

    #[test]
    fn a_row_is_near_along_a_direction_and_far_across_it() {
        assert!(distance::is_valid(SECTION, 2) && !distance::is_valid(SECTION, 1));
        assert_eq!((distance::threshold(SECTION), distance::period(SECTION)), (1024, 100));
        // Across, each term is 128, which is past the knee. Along, 1 - 2560 * 98 / 2^18 of that is left.
        assert_eq!([of([1.0, -1.0]).value, of([1.0, 1.0]).value], [2 * 24 * (256 - 24), 2 * 5 * 5]);
        assert_eq!(of([f32::NAN, 0.0]).value, 0);
    }

    #[test]
    fn the_score_keeps_growing_far_outside() {
        let scores: [u32; 16] = core::array::from_fn(|power| of([(1 << power) as f32, 0.0]).value);
        assert!(scores.windows(2).all(|pair| pair[1] > pair[0] * 19 / 10), "{scores:?}");
    }

    #[test]
    fn rows_side_by_side_get_the_scores_that_each_gets_alone() {
        let rows = [[1, -1], [0, 0], [90, 300], [-7, 5_000_000], [40_000, 3]];
        let alone = rows.map(|row| distance::score::<2>(SECTION, |at, _| Some(row[at]), |_| None));
        let number = |row: usize, at: usize, _| Some(rows[row][at]);
        assert_eq!(distance::scores::<2, 5>(SECTION, number, |_, _| None), alone);
    }

    #[test]
    fn a_calibration_leaves_one_score_in_a_period_above_its_threshold() {
        let mut calibration = Calibration::new(10);
        let scores = (1..).map(|step: u32| step * 37 % 160);
        for (count, score) in (1..=400).zip(scores) {
            assert_eq!(calibration.threshold().is_some(), count > 9);
            calibration.add(score);
        }
        assert!(calibration.is_complete());
        assert_eq!(calibration.threshold(), Some(144));
    }
}
