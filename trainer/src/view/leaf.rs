//! What a leaf says, in words.

use crate::compile::{Leaf, Program, Scoring};
use crate::model::tree::{Scores, winner};
use crate::support::text::{counted, exact, printable, rounded};

pub(super) struct LeafLabel {
    pub text: String,
    /// How sure it is, or what else it adds.
    pub detail: Option<String>,
    /// The class that it favours.
    pub class: Option<usize>,
    /// In regression, its value or what it adds.
    pub value: f64,
}

/// A score in the target's unit, or as a natural logarithm, or as a share of a whole vote.
pub(super) fn in_user_units(scoring: Scoring, score: i32) -> f64 {
    match scoring {
        Scoring::Vote { whole } => f64::from(score) / f64::from(whole),
        Scoring::Linear { exponent } => libm::ldexp(score.into(), exponent.into()),
        Scoring::Softmax { exponent, .. } | Scoring::Exponential { exponent } => {
            libm::ldexp(score.into(), exponent.into()) * std::f64::consts::LN_2
        }
        Scoring::Float => f32::from_bits(score as u32).into(),
    }
}

pub(super) fn signed(value: f64) -> String {
    format!("{}{}", if value < 0.0 { "" } else { "+" }, rounded(value))
}

pub(super) fn class_name(program: &Program, class: usize) -> String {
    printable(program.schema.classes().get(class).map_or("", String::as_str))
}

fn first_score(leaf: &Scores<i32>) -> i32 {
    leaf.first().map_or(0, |&(_, score)| score)
}

impl LeafLabel {
    pub fn of(program: &Program, leaf: &Leaf) -> Self {
        match leaf {
            Leaf::Constant(scores) => Self::of_scores(program, scores),
            Leaf::Sloped(leaf) => {
                let stumps = program.slopes.as_ref().map(|it| counted(it.stumps(), "stump"));
                Self {
                    text: format!("sloped leaf {}", leaf + 1),
                    detail: stumps,
                    class: None,
                    value: 0.0,
                }
            }
        }
    }

    fn of_scores(program: &Program, leaf: &Scores<i32>) -> Self {
        let score = first_score(leaf);
        let value = in_user_units(program.scoring, score);
        let number = |text, value| Self { text, detail: None, class: None, value };
        match program.scoring {
            Scoring::Vote { whole } => Self::of_votes(program, leaf, whole.into()),
            Scoring::Softmax { .. } => Self::of_logits(program, leaf),
            Scoring::Float => number(exact(value as f32), value),
            Scoring::Linear { .. } if program.trees.len() == 1 => {
                let bias = program.bias.first().copied().unwrap_or(0);
                let value = in_user_units(program.scoring, score.wrapping_add(bias));
                number(exact(value as f32), value)
            }
            Scoring::Linear { .. } => number(signed(value), value),
            Scoring::Exponential { .. } => {
                number(format!("times {}", rounded(libm::exp(value))), value)
            }
        }
    }

    fn of_class(program: &Program, class: usize, detail: Option<String>) -> Self {
        Self { text: class_name(program, class), detail, class: Some(class), value: 0.0 }
    }

    fn of_votes(program: &Program, leaf: &Scores<i32>, whole: f64) -> Self {
        let (class, share) = if program.scores_a_margin() {
            let margin = f64::from(first_score(leaf));
            (usize::from(margin > 0.0), (whole + margin.abs()) / (2.0 * whole))
        } else {
            (
                winner(leaf).into(),
                leaf.iter().map(|score| f64::from(score.1) / whole).fold(0.0, f64::max),
            )
        };
        Self::of_class(
            program,
            class,
            program.probabilities.then(|| format!("{}%", (100.0 * share).round())),
        )
    }

    fn of_logits(program: &Program, leaf: &Scores<i32>) -> Self {
        let logit = |score| in_user_units(program.scoring, score);
        if program.scores_a_margin() {
            let margin = first_score(leaf);
            return Self::of_class(
                program,
                usize::from(margin > 0),
                Some(signed(logit(margin).abs())),
            );
        }
        let mut scores = leaf.clone();
        scores.sort_by_key(|score| std::cmp::Reverse(score.1));
        let (class, best) = scores.first().copied().unwrap_or((0, 0));
        let other = |&(class, score): &(u16, i32)| {
            format!(", {} {}", class_name(program, class.into()), signed(logit(score)))
        };
        let detail = signed(logit(best)) + &scores.iter().skip(1).map(other).collect::<String>();
        let label = Self::of_class(program, class.into(), Some(detail));
        Self { class: label.class.filter(|_| best > 0), ..label }
    }
}

impl std::fmt::Display for LeafLabel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)?;
        self.detail.iter().try_for_each(|detail| write!(f, " ({detail})"))
    }
}
