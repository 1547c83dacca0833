//! Prediction: walks the trees, sums their leaves' scores, and turns the sums into an answer.
//!
//! `float`, `integer`, `link` and `math` use nothing outside themselves, because the trainer copies
//! their text into inline Rust. Some of their functions are called only from there.

#[allow(dead_code)]
mod float;
mod input;
#[allow(dead_code)]
mod integer;
mod link;
pub(crate) mod math;
mod scores;
mod walk;

pub use input::Input;
pub use scores::CLASSES_PER_PASS;
pub use walk::{Path, Step};

#[cfg(test)]
mod tests {
    extern crate std;
    use super::link::{exponential, softmax_weight};
    use super::math::{ONE, sqrt};

    #[test]
    fn powers_of_two_are_good_to_a_float() {
        for score in (-4_000_000..4_000_000).step_by(9_973) {
            let exact = (f64::from(score) / 65_536.0).exp2();
            assert!((f64::from(exponential(score, -16)) / exact - 1.0).abs() < 2e-7, "{score}");
            if score <= 0 {
                let weight = f64::from(softmax_weight(score.unsigned_abs(), -16)) / f64::from(ONE);
                assert!((weight - exact).abs() < 1e-7, "{score}");
            }
        }
    }

    #[test]
    fn roots_round_down() {
        for square in (0..1000).chain((0..=u64::MAX).step_by(1 << 54)).chain([u64::MAX]) {
            assert_eq!(u64::from(sqrt(square)), square.isqrt());
        }
    }
}
