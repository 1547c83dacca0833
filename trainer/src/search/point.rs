//! An operating point: how much of one class is to be found, or how many false alarms are allowed.

use crate::evaluate::Runner;

/// The most chance that the rows which set a threshold were so lucky that it misses its aim.
const RISK: f64 = 0.2;
/// A search takes the mean over the thresholds that allow this range of multiples of the aimed-at errors.
/// One threshold alone would rest on a few rows.
const BAND: [f64; 2] = [0.5, 1.25];
/// What a mistake among the other classes counts in a search, beside one that the point is about.
const OTHER_MISTAKES: f64 = 0.25;

/// The figure that is held. A search makes the other one as good as it can.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Aim {
    /// The least share of the class's rows that are found.
    Recall(f64),
    /// The most share of the other rows that are taken for it.
    FalseAlarms(f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct OperatingPoint {
    pub class: usize,
    pub aim: Aim,
}

/// The most errors among so many rows that show, but for the [`RISK`], that their true share is below `share`.
/// `None` if even no error would not.
fn allowed_errors(rows: usize, share: f64) -> Option<usize> {
    let count = rows as f64;
    let mut chance = 0.0;
    let is_too_likely = |&errors: &usize| {
        let errors = errors as f64;
        let ways = libm::lgamma(count + 1.0)
            - libm::lgamma(errors + 1.0)
            - libm::lgamma(count - errors + 1.0);
        chance +=
            libm::exp(ways + errors * libm::log(share) + (count - errors) * libm::log1p(-share));
        chance > RISK
    };
    (0..=rows).find(is_too_likely)?.checked_sub(1)
}

impl OperatingPoint {
    /// The share of errors that is held.
    fn share(self) -> f64 {
        match self.aim {
            Aim::Recall(recall) => 1.0 - recall,
            Aim::FalseAlarms(share) => share,
        }
    }

    /// Whether a row of this class is among those whose errors are held.
    pub fn holds(self, class: usize) -> bool {
        (class == self.class) == matches!(self.aim, Aim::Recall(_))
    }

    /// The sign that makes a margin high for a held row that is right.
    fn sign(self) -> f64 {
        if self.holds(self.class) { 1.0 } else { -1.0 }
    }

    /// Whether so many held rows can show that the aim is met.
    pub fn can_be_shown_by(self, rows: usize) -> bool {
        allowed_errors(rows, self.share()).is_some()
    }

    /// The signed margins of the held rows, in ascending order. Each row is its class and its margin.
    fn held(self, rows: &[(usize, f64)]) -> Vec<f64> {
        let held = rows.iter().filter(|row| self.holds(row.0));
        let mut held = Vec::from_iter(held.map(|row| self.sign() * row.1));
        held.sort_by(f64::total_cmp);
        held
    }

    /// What to add to the class's margin so that the aim holds on new rows, to judge by these held-out ones.
    pub fn shift(self, rows: &[(usize, f64)]) -> f64 {
        let held = self.held(rows);
        let errors = allowed_errors(held.len(), self.share()).unwrap_or(0);
        let Some(&weakest) = held.get(errors) else { return 0.0 };
        let below = rows.iter().map(|row| self.sign() * row.1).filter(|&it| it < weakest);
        -self.sign() * weakest.midpoint(below.reduce(f64::max).unwrap_or(weakest - 0.1))
    }

    /// Of two shifts, the one that leaves fewer of the errors that are held.
    pub fn safer(self, a: f64, b: f64) -> f64 {
        self.sign() * (self.sign() * a).max(self.sign() * b)
    }

    /// For each row whose errors are not held: the share of the thresholds near the aim at which it is wrong.
    pub fn losses(self, runner: &Runner, rows: &[u32]) -> Vec<f64> {
        let class_of = |row: u32| runner.data.target.class(row);
        let chances = Vec::from_iter(rows.iter().map(|&row| runner.outputs(row as usize)));
        let unit = runner.compiled.program.margin_unit();
        let margins = rows
            .iter()
            .zip(&chances)
            .map(|(&row, it)| (class_of(row), unit.margin(it, self.class)));
        let margins = Vec::from_iter(margins);
        let held = self.held(&margins);
        let [first, last] = BAND.map(|times| (times * self.share() * held.len() as f64) as usize);
        let band = &held[first.min(held.len())..held.len().min(last + 1)];
        let negatives = margins.iter().filter(|row| row.0 != self.class).count();
        let other_mistake =
            OTHER_MISTAKES * (rows.len() - held.len()) as f64 / negatives.max(1) as f64;
        let loss = |(&(class, margin), chances): (&(usize, f64), &Vec<f32>)| {
            let passed = band.partition_point(|&threshold| threshold <= self.sign() * margin);
            let own =
                if self.holds(class) { 0.0 } else { passed as f64 / band.len().max(1) as f64 };
            let beats = |other: usize| {
                other != self.class && other != class && chances[other] >= chances[class]
            };
            own + other_mistake * f64::from(class != self.class && (0..chances.len()).any(beats))
        };
        margins.iter().zip(&chances).map(loss).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fewer_errors_are_allowed_than_the_share_itself() {
        // The binomial distribution with n = 100 and p = 0.1 has 0.117 up to 6, and 0.206 up to 7.
        assert_eq!([100, 16, 15].map(|rows| allowed_errors(rows, 0.1)), [Some(6), Some(0), None]);
    }

    #[test]
    fn a_shift_leaves_just_the_allowed_errors() {
        let rows = Vec::from_iter((0..200).map(|row| (row % 2, row as f64)));
        let shift = |aim| OperatingPoint { class: 1, aim }.shift(&rows);
        assert_eq!([shift(Aim::Recall(0.9)), shift(Aim::FalseAlarms(0.1))], [-12.5, -186.5]);
    }
}
