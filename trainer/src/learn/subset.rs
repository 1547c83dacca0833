//! Finds the best way to split a column's categories in two.

use crate::model::key::MISSING;
use crate::model::tree::{Split, Test};

/// With no more categories than this, every subset is tried where ordering them is not exact.
const EXHAUSTIVE: usize = 10;
/// The most orders that are tried for more categories than that.
const ORDERS: usize = 8;

/// The rows of one category, or those with a missing value.
pub(super) struct Group {
    pub code: i32,
    pub rows: f64,
    pub weight: f64,
    /// Sums that add up from group to group, such as the weight of each class.
    pub tally: Vec<f64>,
}

pub(super) struct SubsetSearch<'a> {
    /// A split's gain is the purity of its two sides, less that of the whole.
    pub purity: &'a dyn Fn(&[f64]) -> f64,
    /// The places in a tally whose share of the weight the groups may be ordered by. With one,
    /// the best subset is a prefix of that order.
    pub order_by: std::ops::Range<usize>,
    pub min_rows: f64,
    /// Gains closer than this are a tie.
    pub tolerance: f64,
    /// Whether to try every subset of a few groups, even where there is one order.
    pub thorough: bool,
}

#[inline(always)]
pub(super) fn add(sum: &mut [f64], tally: &[f64], times: f64) {
    sum.iter_mut().zip(tally).for_each(|(sum, part)| *sum += times * part);
}

impl SubsetSearch<'_> {
    /// The best split of `groups` that gains more than `floor`, and its gain.
    pub fn best(&self, input: usize, groups: &[Group], mut floor: f64) -> Option<(Split, f64)> {
        let mut total = vec![0.0; groups.first()?.tally.len()];
        groups.iter().for_each(|group| add(&mut total, &group.tally, 1.0));
        let rows = groups.iter().map(|group| group.rows).sum::<f64>();
        let whole = (self.purity)(&total);
        let mut right = total.clone();
        let mut improves = |left: &[f64], left_rows: f64| {
            if left_rows < self.min_rows || rows - left_rows < self.min_rows {
                return None;
            }
            right.copy_from_slice(&total);
            add(&mut right, left, -1.0);
            let gain = (self.purity)(left) + (self.purity)(&right) - whole;
            (gain > floor).then(|| {
                floor = gain + self.tolerance;
                gain
            })
        };

        let mut best: Option<(Vec<usize>, f64)> = None;
        let mut left = vec![0.0; total.len()];
        if groups.len() <= EXHAUSTIVE && (self.thorough || self.order_by.len() > 1) {
            // In Gray code, each subset differs from the one before by one group.
            let mut subset = 0u32;
            let mut left_rows = 0.0;
            for step in 1..1u32 << (groups.len() - 1) {
                let moved = step.trailing_zeros() as usize;
                subset ^= 1 << moved;
                let sign = if subset >> moved & 1 == 1 { 1.0 } else { -1.0 };
                add(&mut left, &groups[moved].tally, sign);
                left_rows += sign * groups[moved].rows;
                if let Some(gain) = improves(&left, left_rows) {
                    best = Some((
                        (0..groups.len()).filter(|group| subset >> group & 1 == 1).collect(),
                        gain,
                    ));
                }
            }
        } else {
            let mut places: Vec<usize> = self.order_by.clone().collect();
            places.sort_by(|&a, &b| total[b].abs().total_cmp(&total[a].abs()));
            for &place in places.iter().take(ORDERS) {
                let share = |group: usize| groups[group].tally[place] / groups[group].weight;
                let mut order: Vec<usize> = (0..groups.len()).collect();
                order.sort_by(|&a, &b| share(a).total_cmp(&share(b)));
                left.fill(0.0);
                let mut left_rows = 0.0;
                let mut found = None;
                for (taken, &group) in order[..order.len() - 1].iter().enumerate() {
                    add(&mut left, &groups[group].tally, 1.0);
                    left_rows += groups[group].rows;
                    found = improves(&left, left_rows).map(|gain| (taken + 1, gain)).or(found);
                }
                best = found.map(|(count, gain)| (order[..count].to_vec(), gain)).or(best);
            }
        }
        best.map(|(chosen, gain)| (split_of(input, groups, &chosen), gain))
    }
}

/// Missing and unseen values go with the missing rows, or else with most rows. The other side
/// is the set, and goes left.
fn split_of(input: usize, groups: &[Group], chosen: &[usize]) -> Split {
    let mut is_chosen = vec![false; groups.len()];
    chosen.iter().for_each(|&group| is_chosen[group] = true);
    let side = |wanted: bool| {
        groups
            .iter()
            .zip(&is_chosen)
            .filter(move |(_, chosen)| **chosen == wanted)
            .map(|(group, _)| group)
    };
    let rows = |wanted| side(wanted).map(|group| group.rows).sum::<f64>();
    let default = groups
        .iter()
        .position(|group| group.code == MISSING)
        .map_or(rows(true) > rows(false), |group| is_chosen[group]);
    let mut members: Vec<u16> = side(!default).map(|group| group.code as u16).collect();
    members.sort_unstable();
    Split { test: Test::Set { input, members }, missing_right: true }
}
