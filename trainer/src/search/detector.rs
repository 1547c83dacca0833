//! Finds the regions that best describe some rows within the limits, and sets their threshold on held-out rows.

use std::borrow::Cow;

use infer::tools::distance::MAX_TERMS;
use rayon::prelude::*;

use super::least::{self, stump};
use super::{Budget, Constraints, sample};
use crate::compile::{Compiled, Form, Precision};
use crate::dataset::Dataset;
use crate::learn::regions::{Mixture, Size, coordinates};
use crate::model::Novelty;
use crate::model::detector::{Coordinate, Detector, Direction, Region};
use crate::model::ensemble::{Ensemble, LeafKind};
use crate::model::tree::Tree;
use crate::support::error::{Result, error};
use crate::support::limits;
use crate::support::message::message;

/// The bytes of regions where no limit says how many there may be.
const OPEN_BYTES: usize = 2 << 10;
/// The counts of directions to try. A later one must fit held-out rows better than the best before it, by
/// this much for each coordinate. Likelihood alone asks for more directions than telling anomalies does.
const DIRECTIONS: [usize; 3] = [4, 9, 20];
const CLEARLY_BETTER: f64 = 0.1;
/// The share of rows whose cost is not counted in full, since a few far ones would decide the mean.
const FAR_ROWS: f64 = 0.03;
/// A region needs so many rows for its centre, for its width and for each direction.
const ROWS_PER_PART: usize = 4;
/// With fewer rows, each fold holds out half as many of them.
const FEW_ROWS: usize = 4_000;
/// Further coordinates are left out, where they may be, until there is room for this.
const USEFUL: Size = Size { regions: 4, directions: 2 };
const LEAST: Size = Size { regions: 1, directions: 0 };
/// The share of the room under each limit that a classifier leaves to its regions.
const SHARE_OF_REGIONS: f64 = 0.4;

/// What is asked of a detector.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DetectorSettings {
    /// On the whole model.
    pub constraints: Constraints,
    /// The share of familiar rows that may be above the threshold.
    pub false_alarms: f64,
    pub seed: u64,
}

/// A model with regions of this size that have learned nothing. No learned one takes more.
fn blank(trees: &Ensemble, novelty: &Novelty, coordinates: &[Coordinate], size: Size) -> Ensemble {
    let zeros = vec![0; coordinates.len()];
    let directions = vec![Direction { shrinkage: 0, weights: zeros.clone() }; size.directions];
    let detector = Detector {
        novelty: novelty.clone(),
        coordinates: coordinates.to_vec(),
        regions: vec![Region { gain: 1, offset: 0, centre: zeros, directions }; size.regions],
        period: 2,
        threshold: 0,
    };
    Ensemble { detector: Some(detector), ..trees.clone() }
}

/// The trees of a model that says only `normal`.
fn always_normal(data: &Dataset) -> Ensemble {
    let mut schema = data.schema.clone();
    schema.take_novelty();
    Ensemble::new(schema, LeafKind::Shares, vec![Tree::leaf(vec![(0, 1.0)])])
}

/// The value that about this share of new values is above, to judge by `values`, which are in descending order.
fn upper_quantile(values: &[f64], share: f64) -> f64 {
    let place = share * (values.len() + 1) as f64 - 1.0;
    let at = |place: usize| values[place.min(values.len() - 1)];
    if place >= 0.0 {
        return at(place as usize) + place.fract() * (at(place as usize + 1) - at(place as usize));
    }
    // It lies past the highest value. The tail is taken to go on falling as the ten highest do.
    let count = values.len().min(10);
    let excess = values[..count].iter().map(|value| value - at(count)).sum::<f64>() / count as f64;
    values[0] - excess * libm::log(place + 1.0)
}

/// Regions that are to be added to some trees.
struct Search<'a> {
    data: &'a Dataset,
    rows: Vec<u32>,
    trees: Ensemble,
    novelty: Novelty,
    coordinates: Vec<Coordinate>,
    settings: DetectorSettings,
}

impl Search<'_> {
    fn budget(&self) -> Budget {
        let constraints = self.settings.constraints;
        let budget = constraints.budget();
        if constraints.limits_bytes() {
            return budget;
        }
        let least = blank(&self.trees, &self.novelty, &self.coordinates, LEAST);
        let bytes = Budget { form: Form::Source, ..budget }.cost(&least).bytes;
        Budget { bytes: bytes.saturating_add(OPEN_BYTES), ..budget }
    }

    fn blank(&self, size: Size) -> Ensemble {
        let directions = size.directions.min(self.coordinates.len() - 1);
        blank(&self.trees, &self.novelty, &self.coordinates, Size { directions, ..size })
    }

    fn fits(&self, size: Size) -> bool {
        self.coordinates.len() <= MAX_TERMS && self.budget().fits(&self.blank(size))
    }

    /// Leaves out the last coordinates while there is too little room, but keeps so many.
    fn trim(&mut self, kept: usize) {
        self.coordinates.truncate(MAX_TERMS);
        while self.coordinates.len() > kept && !self.fits(USEFUL) {
            self.coordinates.truncate(kept.max(self.coordinates.len() * 3 / 4));
        }
    }

    /// The most regions with so many directions that the limits and the rows allow.
    fn largest(&self, directions: usize) -> Option<Size> {
        let directions = directions.min(self.coordinates.len() - 1);
        let most = (self.rows.len() / (ROWS_PER_PART * (directions + 2))).clamp(1, u8::MAX.into());
        let model = self
            .budget()
            .largest(most, |more| self.blank(Size { regions: more + 1, directions }))?;
        Some(Size { regions: model.detector?.regions.len(), directions })
    }

    /// Where the limits leave room for hardly any region, fewer directions make room for more.
    fn sizes(&self) -> Vec<Size> {
        let few = (0..DIRECTIONS[0])
            .rev()
            .filter(|_| !self.fits(Size { directions: DIRECTIONS[0], ..USEFUL }));
        let counts = few.chain(DIRECTIONS);
        let mut sizes = Vec::from_iter(counts.filter_map(|directions| self.largest(directions)));
        sizes.dedup();
        sizes
    }

    fn fit(&self, rows: &[u32], size: Size) -> Mixture {
        Mixture::fit(self.data, rows, &self.coordinates, size, self.settings.seed)
    }

    fn detector(&self, mixture: &Mixture, threshold: u32) -> Detector {
        Detector {
            novelty: self.novelty.clone(),
            coordinates: self.coordinates.clone(),
            regions: mixture.regions.clone(),
            period: (1.0 / self.settings.false_alarms).round().max(2.0) as u16,
            threshold,
        }
    }

    /// The cost of each of these rows that the device would answer, by the compiled bytes.
    fn costs(&self, mixture: &Mixture, rows: &[u32]) -> Result<Vec<f64>> {
        let model = Ensemble { detector: Some(self.detector(mixture, 0)), ..self.trees.clone() };
        let model = Compiled::of(&model, Precision::Usual, false)?;
        let scores = model.on(self.data)?.scores_of(&self.data.resampled(rows));
        Ok(scores.into_iter().flatten().map(|score| mixture.cost(score.value)).collect())
    }

    /// The cost of each row under regions that have not seen it, in descending order.
    fn held_out_costs(&self, size: Size) -> Result<Vec<f64>> {
        // Regions of fewer rows fit new ones worse, which would set the threshold too high.
        let count = if self.rows.len() < FEW_ROWS { 10 } else { 5 };
        let folds = self.data.folds(&self.rows, count, self.settings.seed ^ 3);
        let costs =
            folds.par_iter().map(|fold| self.costs(&self.fit(&fold.train, size), &fold.test));
        let mut costs = costs.collect::<Result<Vec<_>>>()?.concat();
        costs.sort_by(|a, b| b.total_cmp(a));
        Ok(costs)
    }

    fn finish(self) -> Result<Ensemble> {
        let mut best: Option<(f64, Size, Vec<f64>)> = None;
        for size in self.sizes() {
            let costs = self.held_out_costs(size)?;
            let far = costs.get((FAR_ROWS * costs.len() as f64) as usize).copied().unwrap_or(0.0);
            let mean = costs.iter().map(|cost| cost.min(far)).sum::<f64>() / costs.len() as f64;
            let lead = CLEARLY_BETTER * self.coordinates.len() as f64;
            if best.as_ref().is_none_or(|best| mean < best.0 - lead) {
                best = Some((mean, size, costs));
            }
        }
        let Some((_, size, held_out)) = best else {
            least::check_limits(self.budget(), &[&self.blank(LEAST)])?;
            return Err(error!(Data, "the limits leave no room for a region"));
        };
        let mixture = self.fit(&self.rows, size);
        let mut own = self.costs(&mixture, &self.rows)?;
        own.sort_by(|a, b| b.total_cmp(a));
        // The training rows lie nearer than new ones will, so theirs is the least that a threshold can be.
        let costs = [held_out, own].into_iter().filter(|costs| !costs.is_empty());
        let cost = costs
            .map(|it| upper_quantile(&it, self.settings.false_alarms))
            .fold(f64::MIN, f64::max);
        let detector = Some(self.detector(&mixture, mixture.score(cost)));
        Ok(Ensemble { detector, ..self.trees })
    }
}

impl DetectorSettings {
    /// A model that tells anomalies from the normal ones of these rows.
    pub fn anomalies(self, data: &Dataset, rows: &[u32]) -> Result<Ensemble> {
        let normal =
            Vec::from_iter(rows.iter().copied().filter(|&row| data.target.class(row) == 0));
        if normal.is_empty() {
            return Err(error!(Data, "no normal " (data.row_noun()) " is left to learn from"));
        }
        let lists = data.features_to_watch();
        let mut choices = lists.iter().map(|list| Cow::Owned(data.with_features(list))).peekable();
        loop {
            let data = choices.next().unwrap_or(Cow::Borrowed(data));
            let inputs = Vec::from_iter(0..data.columns.len());
            let rows = sample(&normal, self.seed);
            let mut search = Search {
                coordinates: coordinates::of_inputs(&data, &inputs, &rows),
                trees: always_normal(&data),
                novelty: data
                    .schema
                    .novelty
                    .clone()
                    .unwrap_or(Novelty::Anomaly { normal: Vec::new() }),
                settings: self,
                data: &data,
                rows,
            };
            if choices.peek().is_none() || search.fits(USEFUL) {
                limits::WATCHED.check(inputs.len()).map_err(|error| {
                    error.advise(message!("list those to watch with "[Features]))
                })?;
                search.trim(inputs.len());
                return search.finish();
            }
        }
    }

    /// A classifier that was learned from these rows, which now also answers `unknown`.
    pub fn with_unknown(self, trees: Ensemble, data: &Dataset, rows: &[u32]) -> Result<Ensemble> {
        let data = data.with_features_of(&trees.schema);
        // The inputs that the trees read come first, since they cost no further feature.
        let inputs: indexmap::IndexSet<usize> =
            trees.inputs_read().chain(0..data.columns.len()).collect();
        let rows = sample(rows, self.seed);
        let coordinates = coordinates::of_inputs(&data, &Vec::from_iter(inputs), &rows);
        let mut search = Search {
            data: &data,
            rows,
            trees,
            novelty: Novelty::Unknown,
            coordinates,
            settings: self,
        };
        search.trim(1);
        search.finish()
    }

    /// The constraints on a classifier that leave room for its regions.
    pub fn for_classifier(self, data: &Dataset) -> Result<Constraints> {
        let constraints = self.constraints;
        if !constraints.is_limited() {
            return Ok(constraints);
        }
        let budget = constraints.budget();
        let alone = stump(data);
        let input = alone.inputs_read().next().unwrap_or(0);
        let coordinates =
            coordinates::of_inputs(&data.with_features_of(&alone.schema), &[input], &[0]);
        let both = blank(&alone, &Novelty::Unknown, &coordinates[..1], LEAST);
        least::check_limits(budget, &[&both])?;
        let share = |limit: usize, [alone, both]: [usize; 2]| {
            alone + ((1.0 - SHARE_OF_REGIONS) * limit.saturating_sub(both) as f64) as usize
        };
        Ok(constraints.with_each_limit([budget.cost(&alone), budget.cost(&both)], share))
    }
}

#[cfg(test)]
mod tests {
    use super::upper_quantile;

    #[test]
    fn a_quantile_lies_between_two_values_or_past_them_all() {
        let values = Vec::from_iter((1..100).rev().map(f64::from));
        assert_eq!(
            [0.01, 0.025, 0.5].map(|share| upper_quantile(&values, share)),
            [99.0, 97.5, 50.0]
        );
        assert!((105.0..120.0).contains(&upper_quantile(&values, 0.001)));
    }
}
