//! `trainer eval`

use crate::text::{counted, grouped};
use crate::{ClassScore, Detail, Purpose};
use serde_json::json;

use crate::cli::predict::Inputs;
use crate::cli::scores;
use crate::cli::{console, describe};

/// Score a model on rows whose answers are known
#[derive(clap::Args)]
#[command(help_template = super::LAYOUT, before_help = "Example:\n  trainer eval model.bin test.csv")]
pub struct Eval {
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    /// For a model of events, a label that means no event
    #[arg(long, value_name = "CLASS")]
    background: Option<String>,
    #[command(flatten)]
    inputs: Inputs,
}

impl Eval {
    pub fn run(self) -> anyhow::Result<()> {
        let model = self.inputs.model()?;
        let data = self.inputs.read_with_background(&model, Purpose::Score, self.background)?;
        console::remarks(data.remarks());
        let evaluation = model.on(&data)?.evaluate()?;
        if self.json {
            return console::print_json(&[
                json!({ "task": describe::task(model.schema()) }),
                json!(evaluation),
                json!({ "score": evaluation.has_score().then_some(evaluation.score) }),
            ]);
        }
        let noun = scores::noun(&data);
        let rows = vec![("data", counted(evaluation.rows, noun))];
        let mut text = console::facts(&[rows, scores::facts(&evaluation, noun)].concat());
        if let Detail::Classes { classes, .. } = &evaluation.detail
            && !evaluation.is_of_anomalies
            && evaluation.rows > 0
        {
            text += &format!(
                "\n{}\n{}",
                scores::class_table(classes, noun),
                mistakes(&evaluation.detail, classes)
            );
        }
        console::print(&text)
    }
}

/// The confusion matrix or, if that is too large, the commonest mistakes.
fn mistakes(detail: &Detail, classes: &[ClassScore]) -> String {
    let Some(matrix) = detail.confusion_matrix() else {
        let row = |(actual, predicted, rows): (&str, &str, usize)| {
            vec![actual.to_owned(), predicted.to_owned(), grouped(rows)]
        };
        let rows = detail.commonest_mistakes(20).into_iter().map(row);
        return console::table(&["actual", "predicted", "rows"], 2, rows);
    };
    let names = || classes.iter().map(|class| class.name.as_str());
    let header: Vec<_> = ["actual \\ predicted"].into_iter().chain(names()).collect();
    let row = |(name, counts): (&str, Vec<usize>)| {
        [name.to_owned()].into_iter().chain(counts.into_iter().map(grouped)).collect()
    };
    let is_shown = |(class, _): &(&ClassScore, _)| class.is_learned || class.rows > 0;
    let rows =
        classes.iter().zip(matrix).filter(is_shown).map(|(class, counts)| (&*class.name, counts));
    console::table(&header, 1, rows.map(row))
}
