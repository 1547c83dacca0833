//! `trainer build`

use std::path::PathBuf;

use serde_json::json;
use trainer::text::{counted, grouped, listed};
use trainer::{BuildOptions, Dataset, Error, Form, Importance, Language, Shape, Validation, files};

use crate::console::{self, Bar, percent, shell_word};
use crate::flags::{Learning, Training, Writing};

const EXAMPLES: &str = "\
Examples:
  trainer build data.csv -o model.bin
  trainer build data.csv --target fault --budget 2KiB -o model.rs
  trainer build data.csv --algorithm forest --input i16 -o model.h
  trainer build motion.csv --target activity --group recording --window 32 --hop 16 -o model.rs";

/// Learn a model from a table, score it and compile it
#[derive(clap::Args)]
#[command(before_help = EXAMPLES, help_template = crate::LAYOUT)]
pub struct Build {
    /// Where to write the model: .bin, .rs or .h
    #[arg(short, long, value_name = "FILE", help_heading = "Output")]
    output: Option<PathBuf>,
    /// Also write a page with the tree, the scores, the data's profile and the cost
    #[arg(long, value_name = "FILE.html", help_heading = "Output")]
    report: Option<PathBuf>,
    /// Print the summary as JSON
    #[arg(long, help_heading = "Output")]
    json: bool,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    training: Training,
    #[command(flatten)]
    learning: Learning,
}

impl Build {
    pub fn run(self) -> anyhow::Result<()> {
        let inputs = || self.training.data.iter().chain(&self.learning.test).map(PathBuf::as_path);
        self.output
            .iter()
            .chain(&self.report)
            .try_for_each(|path| files::check_output(path, inputs()))?;
        let language = self.output.as_deref().map_or(Ok(Language::Binary), Language::of)?;
        let options = self.learning.options(&self.training, self.writing.options().form(language)?);
        if options.budget.is_some() && self.writing.inline {
            return Err(Error::Usage("--inline cannot keep to a --budget, since a compiler decides its size; leave one out".to_owned()).into());
        }
        if self.report.as_ref().is_some_and(|path| {
            !path.extension().is_some_and(|end| {
                end.eq_ignore_ascii_case("html") || end.eq_ignore_ascii_case("htm")
            })
        }) {
            return Err(Error::Usage(
                "--report writes a web page, so its name must end in .html".to_owned(),
            )
            .into());
        }

        if self.learning.test.iter().any(|test| {
            self.training
                .data
                .iter()
                .any(|data| same_file::is_same_file(test, data).unwrap_or(false))
        }) {
            console::remark(
                "the --test file is also trained on, so its score is no estimate for new rows",
            );
        }

        let bar = Bar::new();
        let data = Dataset::read(&self.training.data, &self.training.options(self.learning.split))?;
        bar.remarks(data.remarks());
        let build = trainer::build(&data, &options, &bar)?;
        bar.remarks(&build.remarks);
        let page = self
            .report
            .as_ref()
            .map(|path| Ok::<_, Error>((path, report(&build, &data, &options, &bar)?)))
            .transpose()?;
        let importance = build.model.on(&*build.inputs(&data)?)?.importance();
        drop(bar);
        page.iter().try_for_each(|(path, page)| files::write(path, page.as_bytes()))?;
        self.output.iter().try_for_each(|path| build.model.save(path, &self.writing.options()))?;

        if !self.json {
            return console::print(&self.summary(&build, &data, &options, &importance));
        }
        let estimate = build.estimate.as_ref();
        let fields = json!({
            "rows": data.rows(),
            "algorithm": build.algorithm,
            "score": estimate.map(|estimate| estimate.evaluation.score),
            "score_spread": estimate.and_then(|estimate| estimate.spread),
            "validation": estimate.map(|estimate| &estimate.method),
            "fit_seconds": build.fit_seconds,
            "runtime_bytes": (!self.writing.inline).then(|| build.model.runtime_bytes(options.form)),
            "left_out": data.left_out(),
            "importance": importance,
            "depth_scores": build.depths,
            "budget_saturated": options.budget.map(|_| build.saturated),
        });
        console::print_json(&[console::model_json(&build.model, options.form), fields])
    }

    fn summary(
        &self,
        build: &trainer::Build,
        data: &Dataset,
        options: &BuildOptions,
        importance: &[Importance],
    ) -> String {
        let (model, schema, shape) = (&build.model, build.model.schema(), Shape::of(&build.model));
        let classes = schema.classes();
        let answer = if classes.is_empty() {
            "a number (regression)".to_owned()
        } else {
            format!("{} ({})", counted(classes.len(), "class"), listed(classes, 5))
        };
        let categorical: Vec<_> = schema
            .columns
            .iter()
            .filter(|column| !column.labels.is_empty())
            .map(|column| &column.name)
            .collect();
        let kinds = if categorical.is_empty() {
            String::new()
        } else {
            format!("; categorical: {}", listed(categorical, 5))
        };
        let mut lines = vec![
            (
                "data",
                format!(
                    "{}, {} as {}{kinds}",
                    counted(data.rows(), data.row_noun()),
                    counted(schema.columns.len(), "input"),
                    schema.input.name()
                ),
            ),
            ("target", format!("{}: {answer}", schema.target.name)),
        ];
        if !data.left_out().is_empty() {
            lines.push((
                "left out",
                listed(
                    data.left_out()
                        .iter()
                        .map(|column| format!("{} ({})", column.name, column.reason)),
                    6,
                ),
            ));
        }
        lines.push(("model", format!("{}: {}", build.algorithm.name(), console::shape(shape))));
        if shape.leaves == 1 {
            lines.push((
                "",
                "with one leaf it always gives the same answer: no split of these inputs helps"
                    .to_owned(),
            ));
        }
        if !build.depths.is_empty() {
            let scores: Vec<String> = build
                .depths
                .iter()
                .take(24)
                .map(|depth| format!("{}: {}", depth.depth, console::score(schema, depth.score)))
                .collect();
            lines.extend(scores.chunks(8).enumerate().map(|(index, scores)| {
                (if index == 0 { "by depth" } else { "" }, scores.join("  "))
            }));
        }
        match &build.estimate {
            Some(estimate) => {
                let spread = estimate.spread.map_or(String::new(), |spread| {
                    format!(" (the folds differ by ±{})", console::score(schema, spread))
                });
                lines.extend([
                    ("score", console::verdict(schema, &estimate.evaluation)),
                    ("", format!("from {}{spread}", estimate.method)),
                ]);
            }
            None if matches!(options.validation, Validation::Folds(0)) => {
                lines.push(("score", "not estimated".to_owned()))
            }
            None => lines.push((
                "score",
                "not estimated: there are too few rows or groups to hold any out".to_owned(),
            )),
        }
        lines.extend(crate::convert::cost(model, options.form, self.writing.inline));
        if let Some(budget) = options.budget {
            let rest = if build.saturated {
                "; larger models were no better, so the rest of the budget would not help"
            } else {
                ""
            };
            lines.push((
                "budget",
                format!(
                    "{} of {} used{rest}",
                    grouped(model.size(options.form)),
                    counted(budget, "byte")
                ),
            ));
            if !classes.is_empty() && !model.has_probabilities() && options.probabilities.is_none()
            {
                lines.push(("", "probabilities did not fit; --proba keeps them".to_owned()));
            }
        }
        if !importance.is_empty() {
            lines.push((
                "matters",
                listed(
                    importance
                        .iter()
                        .map(|input| format!("{} {}", input.name, percent(input.share))),
                    5,
                ),
            ));
        }
        lines.extend(self.next_steps(options.form, schema.window.is_some()));
        console::facts(&lines)
    }

    fn next_steps(&self, form: Form, windows: bool) -> Vec<(&'static str, String)> {
        let Some(path) = &self.output else {
            return vec![(
                "next",
                "nothing was written; add -o model.bin, -o model.rs or -o model.h".to_owned(),
            )];
        };
        let (model, mut data) = (shell_word(path), shell_word(&self.training.data[0]));
        data = if data == "-" { "DATA".to_owned() } else { data };
        let mut lines = vec![("wrote", path.display().to_string())];
        lines.extend(self.report.iter().map(|path| ("", path.display().to_string())));
        let call = match (Language::of(path), windows) {
            (Ok(Language::Rust), false) => {
                "add it to firmware as a module, and call predict(&Features { .. })"
            }
            (Ok(Language::Rust), true) => {
                "add it to firmware as a module, and give each sample to Stream::push"
            }
            _ => "include it in firmware; its first lines show the call",
        };
        match form {
            Form::Source => lines.push(("next", call.to_owned())),
            _ => lines.extend([
                ("next", format!("trainer show {model}")),
                ("", format!("trainer predict {model} {data}")),
                ("", format!("trainer export {model} -o model.rs")),
            ]),
        }
        lines
    }
}

fn report(
    build: &trainer::Build,
    data: &Dataset,
    options: &BuildOptions,
    bar: &Bar,
) -> trainer::Result<String> {
    // The frontier reaches past this model, to show what more flash would buy.
    let budget =
        Some((4 * build.model.size(options.form)).next_power_of_two().clamp(2048, 32 << 10));
    let learn = trainer::LearnOptions {
        balanced: options.learn.balanced,
        seed: options.learn.seed,
        ..Default::default()
    };
    let frontier = match data.rows() {
        ..10 => Vec::new(),
        // Too few groups to hold any out leave the page without this one chart.
        _ => trainer::frontier(data, &BuildOptions { learn, budget, ..options.clone() }, bar)
            .map_or(Vec::new(), |frontier| frontier.0),
    };
    trainer::report(build, data, options.form, &frontier)
}
