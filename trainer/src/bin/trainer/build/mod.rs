//! `trainer build`

mod summary;

use std::path::{Path, PathBuf};

use trainer::{BuildOptions, Dataset, Language, LearnOptions, Limits, files};

use self::summary::Summary;
use crate::console::{self, Bar, Fact, shell_word};
use crate::flags::{Learning, Target, Training, Writing};
use crate::{spelling, usage};

const EXAMPLES: &str = "\
Examples:
  trainer build data.csv -o model.bin
  trainer build recordings/ --window auto --flash 8KiB -o model.h
  trainer build data.csv --target fault --flash 2KiB -o model.rs
  trainer build normal.csv --task anomaly --budget 2KiB -o model.bin
  trainer build data.csv --positive fault --min-recall 90% -o model.rs
  trainer build gestures/ --events --background still -o model.h
  trainer build data.csv --algorithm forest --input i16 -o model.h
  trainer build motion.csv --target activity --group recording --window 2s --rate 50 -o model.rs";

/// Learn a model from a table or from recordings, score it and compile it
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
        for path in self.output.iter().chain(&self.report) {
            files::check_output(path, self.learning.inputs(&self.training))?;
        }
        let target = self.learning.processor.target(self.output.as_deref(), &self.writing)?;
        let options = self.checked_options(target)?;
        let bar = Bar::new();
        let (data, windows) = self.training.read(Some(&self.learning), &options, &bar)?;
        let build = trainer::build(&data, &options, &bar)?;
        bar.remarks(&build.remarks);
        let page =
            self.report.as_ref().map(|_| report(&build, &data, &options, &bar)).transpose()?;
        let importance = build.model.on(&*build.inputs(&data)?)?.importance();
        drop(bar);

        if let Some((path, page)) = self.report.as_ref().zip(page) {
            files::write(path, page.as_bytes())?;
        }
        if let Some(path) = &self.output {
            build.model.save(path, &self.writing.options())?;
        }
        let summary = Summary { build, data, windows, options, importance, target };
        if self.json {
            return console::print_json(&summary.json());
        }
        let windows = summary.data.schema().window.is_some();
        console::print(&console::facts(&[summary.facts(), self.next_steps(windows)?].concat()))
    }

    /// Refuses what can be refused before any data is read.
    fn checked_options(&self, target: Target) -> anyhow::Result<BuildOptions> {
        if let Some(path) = &self.output {
            self.writing.options().check_may_replace(path)?;
        }
        let mut options = self.learning.options(&self.training, target);
        options.scores_every_group = self.report.is_some();
        if (options.budget.is_some() || options.limits.any()) && target.inline {
            return usage(
                "--inline cannot keep to --budget, --flash, --ram or --max-instructions, since a compiler decides its size; leave it out",
            );
        }
        if self.report.as_deref().is_some_and(|path| !is_html(path)) {
            return usage("--report writes a web page, so its name must end in .html");
        }
        Ok(options)
    }

    fn next_steps(&self, windows: bool) -> trainer::Result<Vec<Fact>> {
        let next = |text: &str| ("next", text.to_owned());
        let Some(path) = &self.output else {
            return Ok(vec![next(
                "nothing was written; add -o model.bin, -o model.rs or -o model.h",
            )]);
        };
        let mut lines = vec![("wrote", path.display().to_string())];
        lines.extend(self.report.iter().map(|path| ("", path.display().to_string())));
        match Language::of(path)? {
            Language::Rust if windows => {
                lines.push(next(
                    "add it to firmware as a module, and give each sample to Stream::push",
                ));
            }
            Language::Rust => {
                lines.push(next(
                    "add it to firmware as a module, and call predict(&Features { .. })",
                ));
            }
            Language::C => {
                lines.push(next("include it in firmware; its first lines show the call"))
            }
            Language::Binary => {
                let model = shell_word(&path.to_string_lossy());
                let data = shell_word(&self.training.data[0].to_string_lossy());
                let data = if data == "-" { "DATA" } else { &data };
                lines.extend([
                    ("next", format!("trainer show {model}")),
                    ("", format!("trainer predict {model} {data}")),
                    ("", format!("trainer export {model} -o model.rs")),
                ]);
            }
        }
        Ok(lines)
    }
}

fn is_html(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("html") || extension.eq_ignore_ascii_case("htm")
}

fn report(
    build: &trainer::Build,
    data: &Dataset,
    options: &BuildOptions,
    bar: &Bar,
) -> trainer::Result<String> {
    // The frontier reaches past this model, to show what more flash would buy.
    let budget = (4 * build.model.size(options.form)).next_power_of_two().clamp(2048, 32 << 10);
    let learn = LearnOptions { algorithm: None, parameters: Vec::new(), ..options.learn };
    let wider = BuildOptions {
        learn,
        budget: Some(budget),
        limits: Limits { flash: None, ..options.limits },
        ..options.clone()
    };
    // With too few rows or groups to hold any out, the page goes without this one chart.
    let frontier = (data.rows() >= 10).then(|| trainer::frontier(data, &wider, bar).ok()).flatten();
    let points = frontier.map_or(Vec::new(), |(points, _)| points);
    trainer::report(build, data, options.form, options.device.cpu, &points, spelling::flag)
}
