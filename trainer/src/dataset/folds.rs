//! Splits rows into those to train on and those to test on, keeping related rows together.

use std::borrow::Cow;

use super::{Dataset, TargetValues};
use crate::support::random::Random;
use crate::support::remark::Remark;

/// How rows are related.
#[derive(Clone, Debug)]
pub(crate) enum Dependence {
    None,
    /// Each row's subject or recording.
    Groups(Vec<u32>),
    /// Only as copies of each other.
    Copies,
    /// Each row's time. Rows of one class with one time stay together, unless they are most of it.
    Time(Vec<f64>),
}

#[derive(Clone, Debug)]
pub(crate) struct Fold {
    pub train: Vec<u32>,
    pub test: Vec<u32>,
}

/// Whether so many rows are too large a part of their class to be held out at once.
pub(super) fn is_most_of(rows: usize, class_rows: usize) -> bool {
    rows * 5 > class_rows * 3
}

/// The classes whose rows all lie in one group, in ascending order.
fn classes_of_one_group(groups: &[u32], target: &TargetValues) -> Vec<usize> {
    let mut only_group = foldhash::HashMap::<usize, Option<u32>>::default();
    for (row, &group) in (0..).zip(groups) {
        let only = only_group.entry(target.class(row)).or_insert(Some(group));
        *only = only.filter(|&other| other == group);
    }
    let mut classes: Vec<usize> =
        only_group.into_iter().filter_map(|(class, only)| only.and(Some(class))).collect();
    classes.sort_unstable();
    classes
}

impl Dependence {
    /// Time that runs as the rows do.
    pub(super) fn by_row(rows: usize) -> Self {
        Self::Time((0..rows).map(|row| row as f64).collect())
    }

    /// Whether most rows' classes can still be learned with their group held out.
    pub(super) fn can_group(groups: &[u32], target: &TargetValues) -> bool {
        let lone = classes_of_one_group(groups, target);
        let rows = 0..groups.len() as u32;
        rows.filter(|&row| lone.binary_search(&target.class(row)).is_ok()).count() * 10
            < groups.len()
    }

    /// How validation splits are made, for a summary.
    pub fn describe(&self) -> &'static str {
        match self {
            Self::None => "",
            Self::Groups(_) => " by group",
            Self::Copies => " with copies kept together",
            Self::Time(_) => " in stretches of time",
        }
    }
}

impl Dataset {
    /// Cross-validation over `rows`: up to `count` folds, fewer if there are too few rows or groups.
    pub(crate) fn folds(&self, rows: &[u32], count: usize, seed: u64) -> Vec<Fold> {
        let count = count.min(rows.len());
        let dependence = &*self.dependence_among(rows);
        let parts = self.assign_parts(
            dependence,
            rows,
            seed,
            |rank| rank % count,
            |share| (share * count as f64) as usize,
        );
        (0..count).filter_map(|part| self.fold(dependence, rows, &parts, part)).collect()
    }

    /// One split that tests on about `share` of `rows`; none if a side would be empty.
    pub(crate) fn hold_out(&self, rows: &[u32], share: f64, seed: u64) -> Option<Fold> {
        let taken = |rank: usize| (rank as f64 * share + 0.5) as usize;
        let dependence = &*self.dependence_among(rows);
        let mut parts = self.assign_parts(
            dependence,
            rows,
            seed,
            |rank| usize::from(taken(rank + 1) > taken(rank)),
            |at| usize::from(at >= 1.0 - share),
        );
        // An anomaly detector never learns from anomalies, so they can all be tested.
        let is_anomaly = |row: u32| self.schema.detects_anomalies() && self.target.class(row) > 0;
        parts.iter_mut().zip(rows).for_each(|(part, &row)| *part |= usize::from(is_anomaly(row)));
        self.fold(dependence, rows, &parts, 1).or_else(|| self.folds(rows, 2, seed).pop())
    }

    pub(super) fn remark_on_classes_of_one_group(&self) -> Option<Remark> {
        let Dependence::Groups(groups) = &self.dependence else { return None };
        let name = |class: usize| self.schema.classes().get(class).cloned();
        let classes: Vec<_> =
            classes_of_one_group(groups, &self.target).into_iter().filter_map(name).collect();
        (!classes.is_empty() && !self.schema.detects_anomalies())
            .then_some(Remark::ClassesOfOneGroup { classes })
    }

    /// Whether these folds test every class of `rows`, but for those too rare to count on.
    pub(crate) fn tests_every_class(&self, folds: &[Fold], rows: &[u32]) -> bool {
        let tested: Vec<u32> = folds.iter().flat_map(|fold| fold.test.iter().copied()).collect();
        let mut counts = self.class_rows(rows).into_iter().zip(self.class_rows(&tested));
        counts.all(|(rows, tested)| rows < 20 || tested > 0)
    }

    /// For each of these rows, a number that it shares with those that are likely to be right or
    /// wrong together with it.
    pub(crate) fn clusters(&self, rows: &[u32]) -> Vec<u32> {
        const STRETCHES: usize = 20;
        match &self.dependence {
            Dependence::None => rows.to_vec(),
            Dependence::Groups(groups) => rows.iter().map(|&row| groups[row as usize]).collect(),
            Dependence::Copies => rows.iter().map(|&row| self.originals[row as usize]).collect(),
            Dependence::Time(_) => {
                let stretch = |share| (share * STRETCHES as f64) as usize;
                let parts = self.assign_parts(&self.dependence, rows, 0, |rank| rank, stretch);
                parts.into_iter().map(|part| part as u32).collect()
            }
        }
    }

    /// With two recordings of a class, a fold's training rows have just one. Holding that out again
    /// would teach pruning that no split helps, so those rows are split into stretches instead.
    fn dependence_among(&self, rows: &[u32]) -> Cow<'_, Dependence> {
        if let Dependence::Groups(groups) = &self.dependence
            && rows.len() < self.rows()
        {
            let own: Vec<u32> = rows.iter().map(|&row| groups[row as usize]).collect();
            let target = self.target.select(rows.iter().map(|&row| row as usize));
            if !Dependence::can_group(&own, &target) && Dependence::can_group(groups, &self.target)
            {
                return Cow::Owned(Dependence::by_row(self.rows()));
            }
        }
        Cow::Borrowed(&self.dependence)
    }

    /// The part of the split that each row is in, with every class spread evenly over the parts.
    /// Rows or groups are shuffled and sorted by class, and get `part_of_rank` of their place.
    /// Rows in time get `part_of_share` of how far through their class they lie.
    fn assign_parts(
        &self,
        dependence: &Dependence,
        rows: &[u32],
        seed: u64,
        part_of_rank: impl Fn(usize) -> usize,
        part_of_share: impl Fn(f64) -> usize,
    ) -> Vec<usize> {
        let class = |&place: &usize| self.target.class(rows[place]);
        let mut order: Vec<usize> = (0..rows.len()).collect();
        let mut parts = vec![0; rows.len()];
        if let Dependence::Time(times) = dependence {
            let time = |&place: &usize| times[rows[place] as usize];
            order.sort_by(|a, b| class(a).cmp(&class(b)).then(time(a).total_cmp(&time(b))));
            for of_class in order.chunk_by(|a, b| class(a) == class(b)) {
                let units = of_class.chunk_by(|a, b| time(a) == time(b)).flat_map(|run| {
                    run.chunks(if is_most_of(run.len(), of_class.len()) { 1 } else { run.len() })
                });
                let mut before = 0;
                for unit in units {
                    let middle = before as f64 + unit.len() as f64 / 2.0;
                    let part = part_of_share(middle / of_class.len() as f64);
                    unit.iter().for_each(|&place| parts[place] = part);
                    before += unit.len();
                }
            }
            return parts;
        }
        let group = |&place: &usize| match dependence {
            Dependence::Groups(groups) => groups[rows[place] as usize],
            Dependence::Copies => self.originals[rows[place] as usize],
            Dependence::None | Dependence::Time(_) => place as u32,
        };
        order.sort_by_key(|place| (group(place), class(place)));
        let mut units: Vec<&[usize]> = order.chunk_by(|a, b| group(a) == group(b)).collect();
        Random::new(seed, 1).shuffle(&mut units);
        units.sort_by_cached_key(|unit| class(&unit[unit.len() / 2]));
        for (rank, unit) in units.into_iter().enumerate() {
            unit.iter().for_each(|&place| parts[place] = part_of_rank(rank));
        }
        parts
    }

    fn fold(
        &self,
        dependence: &Dependence,
        rows: &[u32],
        parts: &[usize],
        part: usize,
    ) -> Option<Fold> {
        let side = |tested: bool| {
            rows.iter()
                .zip(parts)
                .filter(|&(_, &own)| (own == part) == tested)
                .map(|(&row, _)| row)
                .collect::<Vec<u32>>()
        };
        let mut train = side(false);
        let test = side(true);
        if !self.spans.is_empty() && matches!(dependence, Dependence::Time(_)) {
            // Windows that share a sample with a test window would give its answer away.
            let span = |row: u32| self.spans[row as usize];
            train.retain(|&row| {
                let next = test.partition_point(|&tested| span(tested).last < span(row).first);
                test.get(next).is_none_or(|&tested| span(tested).first > span(row).last)
            });
        }
        if !self.originals.is_empty() {
            // So would a copy in another group, or at another time.
            let mut is_tested = vec![false; self.rows()];
            test.iter().for_each(|&row| is_tested[self.originals[row as usize] as usize] = true);
            train.retain(|&row| !is_tested[self.originals[row as usize] as usize]);
        }
        (!train.is_empty() && !test.is_empty()).then_some(Fold { train, test })
    }
}
