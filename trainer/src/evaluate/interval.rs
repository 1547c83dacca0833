//! 95% confidence intervals for scores.
//!
//! Rows of one recording tend to be right or wrong together, so the errors are summed in clusters,
//! and the interval comes from how much the clusters differ.

/// The normal distribution's 97.5th percentile.
const Z: f64 = 1.96;

/// That of Student's t, to within 1%.
fn student_t(degrees_of_freedom: usize) -> f64 {
    match degrees_of_freedom {
        0 | 1 => 12.71,
        2 => 4.3,
        3 => 3.18,
        more => Z + 2.4 / more as f64 + 3.0 / (more * more) as f64,
    }
}

/// The ratio of two sums over clustered rows.
pub(super) struct Ratio {
    /// Each cluster's two sums.
    clusters: Vec<[f64; 2]>,
    total: [f64; 2],
}

impl Ratio {
    /// From each row's cluster, and what it adds to the numerator and to the denominator.
    pub fn of(rows: impl Iterator<Item = (u32, [f64; 2])>) -> Self {
        let mut rows: Vec<_> = rows.collect();
        rows.sort_by_key(|row| row.0);
        let add = |a: [f64; 2], b: [f64; 2]| [a[0] + b[0], a[1] + b[1]];
        let sum = |rows: &[(u32, [f64; 2])]| rows.iter().map(|row| row.1).fold([0.0; 2], add);
        let clusters: Vec<_> = rows.chunk_by(|a, b| a.0 == b.0).map(sum).collect();
        Self { total: clusters.iter().copied().fold([0.0; 2], add), clusters }
    }

    fn value(&self) -> f64 {
        self.total[0] / self.total[1]
    }

    fn variance(&self) -> f64 {
        let count = self.clusters.len() as f64;
        let residuals = self.clusters.iter().map(|sums| sums[0] - self.value() * sums[1]);
        let squares: f64 = residuals.map(|residual| residual * residual).sum();
        squares * count / (count - 1.0).max(1.0) / (self.total[1] * self.total[1])
    }

    fn t(&self) -> f64 {
        student_t(self.clusters.len().saturating_sub(1))
    }

    /// For a share of the rows: Wilson's interval, for as many independent rows as would be equally
    /// uncertain. One row counts as at most `worth` of them.
    pub fn interval_of_share(&self, worth: f64) -> [f64; 2] {
        let share = self.value();
        let clusters = self.clusters.len() as f64;
        let mut rows = self.total[1] * worth;
        if clusters < self.total[1] {
            // Where the clusters do not differ, this quotient is infinite or NaN, and `min` skips it.
            rows = rows.min(share * (1.0 - share) / self.variance()) * (Z / self.t()).powi(2);
            rows = rows.max(clusters.min(self.total[1] * worth));
        }
        let pull = Z * Z / rows;
        let reach = (pull * share * (1.0 - share) + pull * pull / 4.0).sqrt();
        let end = |reach: f64| (share + pull / 2.0 + reach) / (1.0 + pull);
        [end(-reach).clamp(0.0, share), end(reach).clamp(share, 1.0)]
    }

    /// For a ratio of sums of squares, whose uncertainty is a factor. `None` if it is not known.
    pub fn interval_of_squares(&self) -> Option<[f64; 2]> {
        let relative_error = (self.variance().sqrt() / self.value()).max(0.0);
        let factor = libm::exp(self.t() * relative_error);
        let interval = [self.value() / factor, self.value() * factor];
        (self.clusters.len() > 1 && interval[1].is_finite()).then_some(interval)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn share(rows: u32, cluster: fn(u32) -> u32, is_right: fn(u32) -> bool) -> [i32; 2] {
        let rows = (0..rows).map(|row| (cluster(row), [f64::from(is_right(row)), 1.0]));
        Ratio::of(rows).interval_of_share(1.0).map(|end| (1000.0 * end).round() as i32)
    }

    #[test]
    fn independent_rows_get_wilsons_interval() {
        assert_eq!(share(100, |row| row, |row| row < 90), [826, 945]);
        assert_eq!(share(20, |row| row, |_| true), [839, 1000]);
    }

    #[test]
    fn rows_that_fail_together_count_as_one() {
        assert_eq!(
            share(1000, |row| row / 100, |row| row < 900),
            share(10, |row| row, |row| row < 9)
        );
    }
}
