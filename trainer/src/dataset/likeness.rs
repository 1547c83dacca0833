//! Finds rows that depend on their neighbours in the file, from their values alone.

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
/// The most rows among which a match of any class is looked for.
const MOST_MATCHES: usize = 20_000;
/// An input with more categories, each in one run, is more likely to name recordings than to sort the table.
const MOST_CATEGORIES: usize = 10;
/// A distance is "much" smaller than another if it is below this share of it.
const MUCH_CLOSER: f64 = 0.6;
/// The same for "a little" smaller, which is still more than chance gives.
const A_LITTLE_CLOSER: f64 = 0.85;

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
        Self::within(data, MUCH_CLOSER)
    }

    /// Over the columns in which neighbours differ by less than this share of the usual.
    fn within(data: &'a Dataset, share: f64) -> Self {
        let mut classes = vec![Vec::new(); data.strata()];
        for row in (0..data.rows() as u32).filter(|&row| data.is_labelled(row as usize)) {
            classes[data.target.class(row)].push(row);
        }
        let mut likeness = Self { data, classes, columns: Vec::new() };
        let [adjacent, random] = likeness.pairs();
        let serial = |input| likeness.serial(input, share, &adjacent, &random);
        // The basic features of windows come first, and say all that the others could.
        let basic = data.schema.window.as_ref().map_or(0, |it| it.basic_features().count());
        let inputs = if basic > 0 { basic } else { data.columns.len() };
        likeness.columns = (0..inputs).filter_map(serial).take(MOST_COLUMNS).collect();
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

    fn serial(
        &self,
        input: usize,
        share: f64,
        adjacent: &[[u32; 2]],
        random: &[[u32; 2]],
    ) -> Option<Serial> {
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
        (mean(adjacent) < share * usual && !self.is_sorted_by(input)).then_some(Serial {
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

    /// Whether two rows are far more alike than rows of one class usually are.
    pub fn are_close(&self, row: u32, other: u32) -> bool {
        self.distance_within([row, other], 0.3).is_some()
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
        2 * probes.par_iter().filter(is_close).count() > probes.len()
    }

    /// Whether a row's closest match has its class much more often if that match may be a row of the
    /// same run. That finds noisy recordings, whose rows are only a little closer to each other.
    fn nearby_rows_tell_class(&self) -> bool {
        let data = self.data;
        let rows = data.rows() as u32;
        let class = |row: u32| data.target.class(row);
        let step = data.rows().div_ceil(MOST_MATCHES);
        let gain = |row: u32| {
            let reach = self.classes[class(row)].len() / 10;
            let is_of_run = |&other: &u32| class(other) == class(row);
            let first = (0..=row).rev().take(reach + 1).take_while(is_of_run).last().unwrap_or(row);
            let last = (row..rows).take(reach + 1).take_while(is_of_run).last().unwrap_or(row);
            let closer = |best: (f64, u32), other: u32| {
                self.distance_within([row, other], best.0)
                    .map_or(best, |distance| (distance, other))
            };
            let others = (row % step as u32..rows).step_by(step);
            let far = others.clone().filter(|other| !(first..=last).contains(other));
            let (distance, far) = far.fold((f64::INFINITY, row), closer);
            let is_closer = |other: u32| {
                other != row
                    && (first..=last).contains(&other)
                    && self.distance([row, other]) < distance
            };
            class(far) != class(row) && others.clone().any(is_closer)
        };
        let probes: Vec<u32> = (0..rows).step_by(data.rows().div_ceil(4 * PROBES)).collect();
        probes.par_iter().filter(|&&row| gain(row)).count() > (probes.len() / 8).max(10)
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
    /// The runs of a categorical input that the table is sorted by, in any order of its few categories.
    fn runs_of_a_category(&self) -> Option<Vec<&[i32]>> {
        (0..self.columns.len()).filter(|&input| self.is_categorical(input)).find_map(|input| {
            let runs = self.columns[input].chunk_by(|a, b| a == b).take(MOST_CATEGORIES + 1);
            let runs = Vec::from_iter(runs);
            let categories = foldhash::HashSet::from_iter(runs.iter().map(|run| run[0])).len();
            (categories == runs.len() && (2..=MOST_CATEGORIES).contains(&categories))
                .then_some(runs)
        })
    }

    /// Each row's value, less its category's mean if the table is sorted by one. Neighbours that share only
    /// that mean give nothing away, since the model gets the category as an input.
    fn targets_within_categories(&self) -> Vec<f64> {
        let mut targets = Vec::from_iter((0..self.rows() as u32).map(|row| self.target.value(row)));
        let mut start = 0;
        for run in self.runs_of_a_category().unwrap_or_default() {
            let own = &mut targets[start..][..run.len()];
            let mean = own.iter().sum::<f64>() / own.len() as f64;
            own.iter_mut().for_each(|target| *target -= mean);
            start += run.len();
        }
        targets
    }

    /// Whether a row's neighbours in the file give its answer away, as in a recording.
    pub(super) fn has_dependent_neighbours(&self) -> bool {
        let rows = 0..self.rows() as u32;
        let shared_targets = match self.task() {
            Task::Classify => {
                agreement(&rows.map(|row| self.target.class(row) as u32).collect::<Vec<_>>())
            }
            Task::Regress => autocorrelation(&self.targets_within_categories()),
        };
        let likeness =
            |share| Some(Likeness::within(self, share)).filter(|it| !it.columns.is_empty());
        shared_targets > 0.25
            && (likeness(MUCH_CLOSER).is_some_and(|it| it.are_closest_nearby())
                || likeness(A_LITTLE_CLOSER).is_some_and(|it| it.nearby_rows_tell_class()))
    }
}
