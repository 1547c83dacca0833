//! What `trainer build` prints: lines for people, or JSON.

use crate::text::{counted, grouped, listed, percent};
use crate::{
    Algorithm, Build, BuildOptions, Dataset, DepthScore, Detail, Footprint, Importance, Novelty,
    Origin, Progress, Remark, Shape, TargetKind, Task, Validation, WindowScore,
};
use serde_json::{Value, json};

use super::Job;
use crate::cli::console::Fact;
use crate::cli::describe;
use crate::cli::flags::Target;
use crate::cli::scores;
use crate::cli::spelling::with_flags;
use crate::cli::windows::by_delay;

pub struct Summary {
    pub build: Build,
    pub data: Dataset,
    /// Those that `--window auto` tried.
    pub windows: Vec<WindowScore>,
    pub options: BuildOptions,
    pub importance: Vec<Importance>,
    pub target: Target,
}

impl Summary {
    /// Builds the model.
    pub fn of_build(
        data: Dataset,
        windows: Vec<WindowScore>,
        Job { build: options, target, .. }: Job,
        progress: &dyn Progress,
    ) -> crate::Result<Self> {
        let build = crate::build(&data, &options, progress)?;
        let importance = build.model.on(&*build.inputs(&data)?)?.importance();
        Ok(Self { build, data, windows, options, importance, target })
    }

    pub fn origin(&self, command: Option<String>) -> Origin {
        let estimate = self.build.estimate.as_ref().filter(|it| it.evaluation.tells_quality());
        let score = estimate.map(|it| scores::record(&it.evaluation, &it.method));
        Origin { command, input: Some(self.data.hash()), score }
    }

    pub fn json(&self) -> [Value; 3] {
        let Self { build, data, options, .. } = self;
        let estimate = build.estimate.as_ref();
        let fields = json!({
            "rows": data.rows(),
            "algorithm": (!data.schema().detects_anomalies()).then_some(build.algorithm),
            "alarms": estimate.map(|it| &it.evaluation.alarms),
            "unknown": estimate.map(|it| &it.evaluation.unknown),
            "events": estimate.map(|it| &it.evaluation.events),
            "score": estimate.map(|it| &it.evaluation).filter(|it| it.has_score()).map(|it| it.score),
            "score_interval": estimate.and_then(|estimate| estimate.evaluation.interval),
            "leaks": build.leaks,
            "score_spread": estimate.and_then(|estimate| estimate.spread),
            "validation": estimate.map(|estimate| &estimate.method),
            "fit_seconds": build.fit_seconds,
            "left_out": describe::left_out_json(data),
            "importance": self.importance,
            "window_scores": self.windows,
            "group_scores": estimate.map(|estimate| &estimate.evaluation.groups),
            "depth_scores": build.depths,
            "budget_saturated": options.budget.or(options.limits.flash).map(|_| build.saturated),
        });
        [describe::model_json(&build.model, self.target), fields, self.detail_json()]
    }

    /// The figures that belong to the task. `classes` is taken by the classes' names.
    fn detail_json(&self) -> Value {
        match self.build.estimate.as_ref().map(|estimate| &estimate.evaluation.detail) {
            Some(Detail::Classes { baseline, balanced_accuracy, classes, confusion }) => json!({
                "baseline": baseline,
                "balanced_accuracy": balanced_accuracy,
                "class_scores": classes,
                "confusion": confusion,
            }),
            detail @ (Some(Detail::Values { .. }) | None) => json!(detail),
        }
    }

    pub fn facts(&self) -> Vec<Fact> {
        let cost = describe::cost(&self.build.model, self.target);
        let windows = by_delay(&self.windows, self.data.schema());
        let mut lines =
            [self.columns(), windows, self.model(), self.score(), cost, self.budget()].concat();
        if !self.importance.is_empty() {
            let share = |input: &Importance| format!("{} {}", input.name, percent(input.share));
            lines.push(("matters", listed(self.importance.iter().map(share), 5)));
        }
        lines
    }

    fn task(&self) -> Task {
        self.data.schema().task()
    }

    fn columns(&self) -> Vec<Fact> {
        let schema = self.build.model.schema();
        let rows = counted(self.data.rows(), self.data.row_noun());
        let inputs = counted(schema.columns.len(), "input");
        let mut data = format!("{rows}, {inputs} as {}", schema.input.name());
        let categorical = schema.columns.iter().filter(|column| !column.labels.is_empty());
        let categorical: Vec<_> = categorical.map(|column| &column.name).collect();
        if !categorical.is_empty() {
            data += &format!("; categorical: {}", listed(categorical, 5));
        }
        let answer = match &schema.target.kind {
            TargetKind::Classes(classes) => describe::classes(classes, 5),
            TargetKind::Value => "a number (regression)".to_owned(),
        };
        let target = match &schema.novelty {
            Some(Novelty::Anomaly { normal }) if normal.is_empty() => {
                "normal or anomaly".to_owned()
            }
            Some(Novelty::Anomaly { normal }) => {
                format!("normal ({}: {}) or anomaly", schema.target.name, listed(normal, 5))
            }
            Some(Novelty::Unknown) | None => format!("{}: {answer}", schema.target.name),
        };
        let mut lines = vec![("data", data), ("target", target)];
        let left_out: Vec<_> =
            describe::left_out(&self.data).map(|(name, why)| format!("{name} ({why})")).collect();
        if !left_out.is_empty() {
            lines.push(("left out", listed(left_out, 6)));
        }
        let is_about_rows = |remark: &&Remark| {
            matches!(remark, Remark::StrayLines { .. } | Remark::RowsWithoutTarget { .. })
        };
        let skipped = self.data.remarks().iter().filter(is_about_rows);
        lines.extend(skipped.map(|remark| ("rows", with_flags(&remark.message()))));
        lines
    }

    fn model(&self) -> Vec<Fact> {
        let shape = Shape::of(&self.build.model);
        let algorithm = self.build.algorithm.name();
        let parts = describe::model(&self.build.model);
        if self.data.schema().detects_anomalies() {
            return vec![("model", parts)];
        }
        let mut lines = vec![("model", format!("{algorithm}: {parts}"))];
        if shape.leaves == 1 && shape.stumps == 0 {
            let is_limited = self.options.budget.or(self.options.max_steps).is_some()
                || self.options.limits.any();
            let why = if self.data.schema().classes().len() == 1 {
                "there is only one class"
            } else if is_limited && self.options.learn.algorithm == Some(Algorithm::Sloped) {
                "no sloped leaf fits the limits; without --algorithm, a tree may"
            } else if is_limited {
                "nothing larger both fits the limits and helps"
            } else {
                "no split of these inputs helps"
            };
            lines.push(("", format!("with one leaf it always gives the same answer: {why}")));
        }
        let by_depth =
            |at: &DepthScore| format!("{}: {}", at.depth, scores::score(self.task(), at.score));
        let scores: Vec<String> = self.build.depths.iter().take(24).map(by_depth).collect();
        for (line, scores) in scores.chunks(8).enumerate() {
            lines.push((if line == 0 { "by depth" } else { "" }, scores.join("  ")));
        }
        lines
    }

    fn score(&self) -> Vec<Fact> {
        let Some(estimate) = &self.build.estimate else {
            let why = match self.options.validation {
                _ if self.data.schema().classes().len() == 1 => {
                    ": every row has the same class, so there is nothing to get right or wrong"
                }
                Validation::Folds(0) => "",
                Validation::Auto
                | Validation::Folds(_)
                | Validation::TestSize(_)
                | Validation::Test(..) => ": there are too few rows or groups to hold any out",
            };
            return [vec![("score", format!("not estimated{why}"))], self.leaks()].concat();
        };
        let noun = scores::noun(&self.data);
        [
            scores::facts(&estimate.evaluation, noun),
            vec![("", format!("from {}", estimate.method))],
            self.leaks(),
            scores::class_facts(&estimate.evaluation, noun),
        ]
        .concat()
    }

    fn leaks(&self) -> Vec<Fact> {
        scores::leak_facts(&self.build.leaks, self.data.schema())
    }

    fn budget(&self) -> Vec<Fact> {
        let model = &self.build.model;
        let BuildOptions { budget, limits, form, device, .. } = self.options;
        let of_budget = budget.map(|budget| {
            format!("{} of {} used", grouped(model.size(form)), counted(budget, "byte"))
        });
        let Footprint { flash, ram, instructions } = model.footprint(self.target.form, device);
        let of_limits = [
            (flash, limits.flash, "bytes of flash"),
            (ram, limits.ram, "bytes of RAM"),
            (instructions, limits.instructions, device.cpu.unit_of_work()),
        ];
        let of_limits = of_limits.into_iter().filter_map(|(taken, most, unit)| {
            Some(format!("{} of {} {unit} used", grouped(taken), grouped(most?)))
        });
        let mut used = Vec::from_iter(of_budget.into_iter().chain(of_limits)).join("; ");
        if used.is_empty() {
            let is_default_for_log =
                model.schema().window.as_ref().is_some_and(|it| it.event_timing().is_none())
                    && self.options.learn.algorithm.is_none()
                    && self.options.alarms.positive.is_none()
                    && !model.schema().detects_anomalies();
            let could_gain =
                self.build.estimate.as_ref().is_some_and(|it| it.evaluation.score < 0.95);
            let advice =
                "none given; on a sensor log, --budget 4KiB often does far better than one tree";
            return Vec::from_iter(
                (is_default_for_log && could_gain).then(|| ("budget", advice.to_owned())),
            );
        }
        if self.build.saturated {
            used += "; larger models were no better, so the rest of the budget would not help";
        }
        let mut lines = vec![("budget", used)];
        let could_have = self.task() == Task::Classify
            && self.options.probabilities.is_none()
            && !model.schema().detects_anomalies();
        if could_have && !model.has_probabilities() {
            lines.push(("", "probabilities did not fit; --proba keeps them".to_owned()));
        }
        lines
    }
}
