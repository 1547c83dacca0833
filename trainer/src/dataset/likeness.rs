//! Finds rows that depend on each other, from their values alone.

use foldhash::HashMap;
use rayon::prelude::*;

use super::Dataset;
use super::guess::{agreement, autocorrelation};
use crate::model::Task;
use crate::model::key::MISSING;
use crate::support::random::Random;

/// Pairs of rows that a column is judged by.
const PAIRS: usize = 2000;
/// The most columns that a distance is taken over.
const MOST_COLUMNS: usize = 32;
/// Rows whose nearest neighbours are looked for.
const PROBES: usize = 100;
/// A distance is "much" smaller than another if it is below this share of it.
const MUCH_CLOSER: f64 = 0.6;

/// A column in which each row is much like the one before it.
struct Serial {
    input: usize,
    /// A difference counts only up to this size, so that one wild value decides nothing.
    limit: f64,
    /// The mean difference between two rows of one class.
    usual: f64,
}

/// Distances between rows, over the columns that change slowly through the file.
pub(super) struct Likeness<'a> {
    data: &'a Dataset,
    /// Each class's rows, in the file's order. In regression, all rows are one class.
    classes: Vec<Vec<u32>>,
    columns: Vec<Serial>,
}

impl<'a> Likeness<'a> {
    pub fn of(data: &'a Dataset) -> Self {
        let mut classes = vec![Vec::new(); data.strata()];
        for row in (0..data.rows() as u32).filter(|&row| data.is_labelled(row as usize)) {
            classes[data.target.class(row)].push(row);
        }
        let mut likeness = Self { data, classes, columns: Vec::new() };
        let [adjacent, random] = likeness.pairs();
        let serial = |input| likeness.serial(input, &adjacent, &random);
        likeness.columns = (0..data.columns.len()).filter_map(serial).take(MOST_COLUMNS).collect();
        likeness
    }

    /// Pairs of rows of one class: some that follow each other, and as many at random.
    fn pairs(&self) -> [Vec<[u32; 2]>; 2] {
        let mut random = Random::new(0, 4);
        let mut pairs = [Vec::new(), Vec::new()];
        for rows in self.classes.iter().filter(|rows| rows.len() > 1) {
            for _ in 0..(PAIRS * rows.len()).div_ceil(self.data.rows()) {
                let place = random.below(rows.len() - 1);
                let other = (place + 1 + random.below(rows.len() - 1)) % rows.len();
                pairs[0].push([rows[place], rows[place + 1]]);
                pairs[1].push([rows[place], rows[other]]);
            }
        }
        pairs
    }

    /// How far apart two rows are in one column, up to `limit`.
    #[inline]
    fn difference(&self, input: usize, limit: f64, rows: [u32; 2]) -> f64 {
        let [a, b] = rows.map(|row| self.data.columns[input][row as usize]);
        if a == b {
            0.0
        } else if a == MISSING || b == MISSING || self.data.is_categorical(input) {
            limit
        } else {
            let value = |key| self.data.schema.value_of(input, key);
            (value(a) - value(b)).abs().min(limit)
        }
    }

    fn serial(&self, input: usize, adjacent: &[[u32; 2]], random: &[[u32; 2]]) -> Option<Serial> {
        let differences = random.iter().map(|&rows| self.difference(input, f64::INFINITY, rows));
        let mut sizes: Vec<f64> = differences.filter(|size| size.is_normal()).collect();
        let middle = sizes.len() / 2;
        let limit = match sizes[..] {
            [] => 1.0,
            _ => 3.0 * *sizes.select_nth_unstable_by(middle, f64::total_cmp).1,
        };
        let mean = |pairs: &[[u32; 2]]| {
            let sum: f64 = pairs.iter().map(|&rows| self.difference(input, limit, rows)).sum();
            sum / pairs.len() as f64
        };
        let usual = mean(random);
        (mean(adjacent) < MUCH_CLOSER * usual && !self.is_sorted_by(input)).then_some(Serial {
            input,
            limit,
            usual,
        })
    }

    /// Sorting, or sweeping a setting, makes neighbours alike too. But it makes no row give away
    /// another's answer.
    fn is_sorted_by(&self, input: usize) -> bool {
        let column = &self.data.columns[input];
        let steps = self.classes.iter().flat_map(|rows| rows.windows(2));
        let mut counts = [0usize; 2];
        for [before, after] in steps.map(|pair| [pair[0], pair[1]].map(|row| column[row as usize]))
        {
            counts[usize::from(after > before)] += usize::from(after != before);
        }
        20 * counts[0].min(counts[1]) <= counts[0].max(counts[1])
    }

    /// The distance between two rows, where rows of one class are 1 apart on average.
    /// `None` as soon as it is known to be over `most`.
    #[inline]
    fn distance_within(&self, rows: [u32; 2], most: f64) -> Option<f64> {
        self.columns.iter().try_fold(0.0, |sum, column| {
            let difference = self.difference(column.input, column.limit, rows);
            Some(sum + difference / (column.usual * self.columns.len() as f64))
                .filter(|&sum| sum <= most)
        })
    }

    fn distance(&self, rows: [u32; 2]) -> f64 {
        self.distance_within(rows, f64::INFINITY).unwrap_or(f64::INFINITY)
    }

    /// Whether a row of this class has a match in its own part of the file that is much closer than
    /// any in the rest of it. In a grid of settings, a row has equally good matches everywhere.
    fn is_closest_nearby(&self, rows: &[u32], place: usize) -> bool {
        let reach = rows.len() / 5;
        let nearby = place.saturating_sub(reach)..rows.len().min(place + reach + 1);
        let within = |other: usize, most| self.distance_within([rows[place], rows[other]], most);
        let others = nearby.clone().filter(|&other| other != place);
        let nearest =
            others.fold(f64::INFINITY, |least, other| within(other, least).unwrap_or(least));
        (0..nearby.start)
            .chain(nearby.end..rows.len())
            .all(|other| within(other, nearest / MUCH_CLOSER).is_none())
    }

    /// Whether that holds for most rows.
    fn are_closest_nearby(&self) -> bool {
        let step = self.data.rows().div_ceil(PROBES);
        let classes = self.classes.iter().filter(|rows| rows.len() >= 10);
        let places = classes.flat_map(|rows| (0..rows.len()).map(move |place| (rows, place)));
        let probes: Vec<_> = places.step_by(step).collect();
        let is_close = |&&(rows, place): &&(&Vec<u32>, usize)| self.is_closest_nearby(rows, place);
        !self.columns.is_empty() && 2 * probes.par_iter().filter(is_close).count() > probes.len()
    }

    /// The rows of this range at which the values jump, as they do where a new recording starts.
    pub fn jumps(&self, rows: std::ops::Range<u32>) -> Vec<u32> {
        let steps: Vec<f64> =
            rows.clone().skip(1).map(|row| self.distance([row - 1, row])).collect();
        // Each row is close to at least one of its two neighbours, even beside a jump.
        let smaller_steps = steps.windows(2).map(|pair| pair[0].min(pair[1]));
        let usual_step = smaller_steps.sum::<f64>() / steps.len() as f64;
        let least = (6.0 * usual_step).max(0.1);
        rows.skip(1).zip(steps).filter(|&(_, step)| step > least).map(|(row, _)| row).collect()
    }
}

impl Dataset {
    /// Whether a row's neighbours in the file give its answer away, as in a recording.
    pub(super) fn has_dependent_neighbours(&self) -> bool {
        let rows = 0..self.rows() as u32;
        let shared_targets = match self.task() {
            Task::Classify => {
                agreement(&rows.map(|row| self.target.class(row) as u32).collect::<Vec<_>>())
            }
            Task::Regress => {
                autocorrelation(&rows.map(|row| self.target.value(row)).collect::<Vec<_>>())
            }
        };
        shared_targets > 0.25 && Likeness::of(self).are_closest_nearby()
    }

    /// For each row, a number that is the same for rows with the same inputs.
    pub(super) fn row_hashes(&self) -> Vec<u64> {
        let mut hashes = vec![0u64; self.rows()];
        for (input, column) in self.columns.iter().enumerate() {
            for (hash, &key) in hashes.iter_mut().zip(column) {
                *hash = hash.wrapping_add(cell_hash(input, key));
            }
        }
        hashes
    }

    /// For each row, the first with the same inputs, if many rows were copied.
    ///
    /// Where the inputs have few values, rows are also equal by chance. But then about as many
    /// differ by just one step in one input.
    pub(super) fn copies(&self) -> Option<Vec<u32>> {
        let hashes = self.row_hashes();
        let mut seen = HashMap::<u64, u32>::default();
        let first = |(row, &hash)| *seen.entry(hash).or_insert(row);
        let originals: Vec<u32> = (0..).zip(&hashes).map(first).collect();
        let step = (self.rows() - seen.len()).div_ceil(PAIRS).max(1);
        let copied = (0..self.rows()).filter(|&row| originals[row] as usize != row);
        let copied: Vec<usize> = copied.step_by(step).collect();
        if (self.rows() - seen.len()) * 10 < self.rows() || copied.len() < 10 {
            return None;
        }
        let near_twins = |(input, column): (usize, &Vec<i32>)| {
            let mut keys = column.clone();
            keys.sort_unstable();
            keys.dedup();
            let has_near_twin = |&&row: &&usize| {
                let next = keys[keys.partition_point(|&key| key <= column[row]) % keys.len()];
                let rest = hashes[row].wrapping_sub(cell_hash(input, column[row]));
                next != column[row] && seen.contains_key(&rest.wrapping_add(cell_hash(input, next)))
            };
            copied.iter().filter(has_near_twin).count()
        };
        let most = self.columns.par_iter().enumerate().map(near_twins).max()?;
        // With a few kinds of row in all, each is a case of its own that the device will meet again.
        (most * 10 < copied.len() && seen.len() >= 20).then_some(originals)
    }
}

fn cell_hash(input: usize, key: i32) -> u64 {
    use std::hash::BuildHasher;
    foldhash::quality::FixedState::default().hash_one((input as u32, key))
}
