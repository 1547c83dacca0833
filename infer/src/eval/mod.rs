//! Prediction: walks the trees, sums their leaves' scores, and turns the sums into an answer.
//!
//! `calibration`, `distance`, `float`, `integer`, `link`, `math` and `term` use nothing outside themselves,
//! because the trainer copies their text into inline Rust. Some of their functions are called only from there.

mod answers;
mod calibration;
pub(crate) mod distance;
#[allow(dead_code)]
mod float;
mod input;
#[allow(dead_code)]
mod integer;
mod link;
pub(crate) mod math;
pub(crate) mod novelty;
mod path;
mod scores;
mod side;
mod sloped;
pub(crate) mod term;
mod walk;

pub use calibration::Calibration;
pub use distance::Score;
pub use input::Input;
pub use path::{Path, Step};
pub use scores::CLASSES_PER_PASS;
pub(crate) use scores::zero;

#[cfg(test)]
mod tests {
    extern crate std;
    use super::link::{
        confidence, exponential, float, linear, rough_softmax_weight, softmax_weight,
    };
    use super::math::ONE;

    #[test]
    fn powers_of_two_are_good_to_a_float() {
        for score in (-4_000_000..4_000_000).step_by(9_973) {
            let exact = (f64::from(score) / 65_536.0).exp2();
            assert!(
                (f64::from(exponential(score, -16).to_f32()) / exact - 1.0).abs() < 2e-7,
                "{score}"
            );
            if score <= 0 {
                let weight = f64::from(softmax_weight(score.unsigned_abs(), -16)) / f64::from(ONE);
                assert!((weight - exact).abs() < 1e-7, "{score}");
                let rough = f64::from(rough_softmax_weight(score.unsigned_abs(), -16)) / 32_768.0;
                assert!((rough - exact).abs() < 0.004 * exact + 4e-5, "{score}");
            }
        }
    }

    #[test]
    fn a_score_becomes_the_float_and_the_fixed_point_that_hardware_would_give() {
        let ties = (0..4096).map(|low| (1 << 26) + low);
        for score in
            (i32::MIN..i32::MAX).step_by(65_521).chain(-300..300).chain(ties).chain([i32::MAX])
        {
            assert_eq!(linear(score, -3).to_f32().to_bits(), (score as f32 / 8.0).to_bits());
            for bits in [-4, 0, 3, 20] {
                let expected =
                    |value: f64| ((value * f64::from(bits).exp2()) as i32).max(-i32::MAX);
                assert_eq!(linear(score, -3).to_fixed(bits), expected(f64::from(score) / 8.0));
                let value = f32::from_bits(score as u32);
                assert!(value.is_nan() || float(score).to_fixed(bits) == expected(value.into()));
            }
        }
    }

    #[test]
    fn a_confidence_is_a_share_of_256() {
        for total in [1, 3, 240, 7_927_920, 1 << 30] {
            for weight in (0..=total).step_by(total as usize / 500 + 1).chain([total]) {
                let share = 256 * u64::from(weight) / u64::from(total);
                assert_eq!(u64::from(confidence(weight, total)), share.min(255));
            }
        }
    }
}
