//! The rows that guide shrinking, and how near a smaller model stays to the whole one on them.
//!
//! The aim is the whole model's answers, and not the true labels. Its training has settled how to
//! trade one class against another, and accuracy alone would undo that for a rare class.

use infer::Prediction;

use crate::dataset::Dataset;

/// Rows, each with a weight.
pub(super) struct Guide<'a> {
    pub data: &'a Dataset,
    pub rows: &'a [u32],
    /// One for every row of the data set. The mean over `rows` is 1.
    weights: Vec<f64>,
}

impl Guide<'_> {
    pub fn weight(&self, row: u32) -> f64 {
        self.weights[row as usize]
    }

    pub fn total_weight(&self, rows: &[u32]) -> f64 {
        rows.iter().map(|&row| self.weight(row)).sum()
    }
}

/// The whole model's answer for every row of a data set.
pub(super) struct Original {
    pub answers: Vec<Prediction>,
    /// The classes, or 1 in regression.
    pub groups: usize,
}

/// For one class, how many rows each of two models gives it.
#[derive(Clone, Copy, Default)]
struct Overlap {
    original: usize,
    other: usize,
    both: usize,
}

impl Overlap {
    /// The share of the original's rows that keep the class.
    fn kept(self) -> Option<f64> {
        (self.original > 0).then(|| self.both as f64 / self.original as f64)
    }

    /// The F2 score, with the original's answers as the truth. Losing a class's rows costs more
    /// than giving it other rows, but those are not free.
    fn score(self) -> Option<f64> {
        (self.original > 0)
            .then(|| (5 * self.both) as f64 / (4 * self.original + self.other) as f64)
    }
}

/// An answer's class. In regression, all answers count as class 0.
fn class_of(answer: Prediction) -> usize {
    match answer {
        Prediction::Class(class) => class,
        Prediction::Value(_) => 0,
    }
}

impl Original {
    /// Ways to weigh the rows. Pruning averages leaves, and a class that is rarely the answer is
    /// lost in that average. So where there is one, its rows are also tried with more weight.
    pub fn guides<'a>(&self, data: &'a Dataset, rows: &'a [u32]) -> Vec<Guide<'a>> {
        let overlaps = self.overlaps(&self.answers, rows);
        let counts = || overlaps.iter().map(|class| class.original).filter(|&count| count > 0);
        let is_even = counts().max() <= counts().min().map(|least| 2 * least);
        // At the power 1, every class weighs the same in all.
        let powers: &[f64] = if is_even { &[0.0] } else { &[0.0, 0.5, 1.0] };
        let guide = |&power: &f64| {
            let weight = |count: usize| libm::pow(count.max(1) as f64, -power);
            let total: f64 = counts().map(|count| count as f64 * weight(count)).sum();
            let of_answer = |&answer: &Prediction| {
                weight(overlaps[class_of(answer)].original) * rows.len() as f64 / total
            };
            Guide { data, rows, weights: self.answers.iter().map(of_answer).collect() }
        };
        powers.iter().map(guide).collect()
    }

    fn overlaps(&self, answers: &[Prediction], rows: &[u32]) -> Vec<Overlap> {
        let mut overlaps = vec![Overlap::default(); self.groups];
        for &row in rows {
            let original = class_of(self.answers[row as usize]);
            let other = class_of(answers[row as usize]);
            overlaps[original].original += 1;
            overlaps[other].other += 1;
            overlaps[original].both += usize::from(original == other);
        }
        overlaps
    }

    /// For each class, the share of the `rows` that the whole model gives it which `answers` give
    /// it too.
    pub fn kept(&self, answers: &[Prediction], rows: &[u32]) -> Vec<Option<f64>> {
        self.overlaps(answers, rows).into_iter().map(Overlap::kept).collect()
    }

    /// How near another model's answers are on `rows`; more is nearer. Every class counts the same.
    pub fn nearness(&self, answers: &[Prediction], rows: &[u32]) -> f64 {
        let squared_error = |&row: &u32| match (self.answers[row as usize], answers[row as usize]) {
            (Prediction::Value(original), Prediction::Value(other)) => {
                Some((f64::from(original) - f64::from(other)).powi(2))
            }
            _ => None,
        };
        match rows.iter().map(squared_error).sum::<Option<f64>>() {
            Some(error) => -error,
            None => self.overlaps(answers, rows).into_iter().filter_map(Overlap::score).sum(),
        }
    }
}
