//! Rounds leaves to integers.

use std::f64::consts::LN_2;

use infer::tools::Leaves;

use super::{Leaf, Precision, Program, Scoring, early_stop};
use crate::model::Task;
use crate::model::ensemble::{Ensemble, LeafKind, Unit};
use crate::model::slopes::{SlopedTree, Slopes};
use crate::model::tree::{Scores, Tree, winner};
use crate::support::error::{Result, error};
use crate::support::limits;

/// An ensemble's leaves as integers.
struct Quantized {
    scoring: Scoring,
    leaves: Leaves,
    trees: Vec<Tree<Leaf>>,
    bias: Vec<i32>,
}

pub(super) fn quantize(
    ensemble: &Ensemble,
    precision: Precision,
    probabilities: bool,
) -> Result<Program> {
    limits::TREES.check(ensemble.trees.len())?;
    limits::NODES.check(ensemble.trees.iter().map(|tree| tree.nodes.len()).sum())?;
    let mut numbers = scores(ensemble).chain(ensemble.leaf_kind.bias().iter().copied());
    if !numbers.all(|score| (score as f32).is_finite()) {
        return Err(error!(Data, "a leaf's value is not a finite number that fits an f32"));
    }
    let probabilities = probabilities && ensemble.schema.task() == Task::Classify;
    let Quantized { scoring, leaves, trees, bias } =
        match (&ensemble.leaf_kind, &ensemble.trees[..]) {
            (LeafKind::Shares, _) => votes(ensemble, precision, probabilities),
            (LeafKind::Scalar { unit: Unit::Value, bias }, [tree])
                if precision != Precision::Compact && ensemble.sloped.is_none() =>
            {
                floats(tree, bias.first().copied().unwrap_or(0.0))
            }
            (LeafKind::Scalar { unit, .. }, _) => sums(ensemble, *unit, Leaves::Scalar, precision)?,
            (LeafKind::ClassLogits, _) => sums(ensemble, Unit::Logit, Leaves::Sparse, precision)?,
        };
    let in_common_unit = |tree: &SlopedTree| Slopes {
        score_shift: (i32::from(scoring.exponent()) - tree.exponent).min(31) as u8,
        ..tree.slopes.clone()
    };
    Ok(Program {
        slopes: ensemble.sloped.as_ref().map(in_common_unit),
        schema: ensemble.schema.clone(),
        scoring,
        leaves,
        probabilities,
        trees,
        bias,
        scales: ensemble.scales.clone(),
        detector: ensemble.detector.clone(),
    })
}

fn scores(ensemble: &Ensemble) -> impl Iterator<Item = f64> {
    ensemble.trees.iter().flat_map(Tree::leaves).flatten().map(|score| score.1)
}

/// One regression tree adds nothing up, so its leaves can hold floats.
fn floats(tree: &Tree<Scores<f64>>, bias: f64) -> Quantized {
    let tree =
        tree.map(|leaf| Leaf::Constant(vec![(0, ((bias + leaf[0].1) as f32).to_bits() as i32)]));
    Quantized {
        scoring: Scoring::Float,
        leaves: Leaves::Scalar,
        trees: vec![tree],
        bias: Vec::new(),
    }
}

/// Each tree divides one whole vote among the classes.
fn votes(ensemble: &Ensemble, precision: Precision, probabilities: bool) -> Quantized {
    let classes = ensemble.schema.classes().len();
    let trees = ensemble.trees.len();
    let only_winners = trees == 1 && !probabilities;
    // These totals have many small factors, so that the shares of small leaves are exact.
    let whole = match precision {
        Precision::Faithful => [720_720 * 11, 720_720, 55_440, 5040]
            .into_iter()
            .find(|whole| whole * trees <= 1 << 30)
            .unwrap_or(5040) as i32,
        Precision::Usual | Precision::Compact if classes == 2 => 100,
        Precision::Usual | Precision::Compact => 240,
    };
    let leaves = if classes == 2 && !only_winners { Leaves::Scalar } else { Leaves::Sparse };
    let leaf = |shares: &Scores<f64>| match leaves {
        Leaves::Sparse if only_winners => vec![(winner(shares), whole)],
        Leaves::Sparse => apportion(shares, whole),
        Leaves::Scalar => vec![(1, margin_of_second(shares, whole))],
    };
    Quantized {
        scoring: Scoring::Vote { whole: whole as u32 },
        leaves,
        trees: ensemble.trees.iter().map(|tree| tree.map(|it| Leaf::Constant(leaf(it)))).collect(),
        bias: Vec::new(),
    }
}

/// The second class's votes less the first's. If the second wins, it still does after rounding.
fn margin_of_second(shares: &Scores<f64>, whole: i32) -> i32 {
    let margin: f64 =
        shares.iter().map(|&(class, share)| if class == 1 { share } else { -share }).sum();
    let rounded = (margin * f64::from(whole)).round() as i32;
    if margin > 0.0 { rounded.max(1) } else { rounded }
}

/// Divides `whole` by the largest remainder method. The winner comes first, and still wins.
fn apportion(shares: &Scores<f64>, whole: i32) -> Scores<i32> {
    let mut parts: Vec<(u16, f64)> =
        shares.iter().map(|&(class, share)| (class, share * f64::from(whole))).collect();
    parts.sort_by(|a, b| b.1.fract().total_cmp(&a.1.fract()).then(a.0.cmp(&b.0)));
    let spare = whole - parts.iter().map(|part| part.1 as i32).sum::<i32>();
    let mut votes: Scores<i32> = (0..)
        .zip(parts)
        .map(|(rank, (class, part))| (class, part as i32 + i32::from(rank < spare)))
        .collect();
    let true_winner = winner(shares);
    let rounded_winner = winner(&votes);
    for (class, count) in &mut votes {
        *count += i32::from(*class == true_winner) - i32::from(*class == rounded_winner);
    }
    votes.retain(|vote| vote.1 > 0);
    votes.sort_by_key(|&(class, _)| (class != true_winner, class));
    votes
}

/// Scores that are summed, in fixed point. Logarithms become base 2.
fn sums(
    ensemble: &Ensemble,
    unit: Unit,
    leaves: Leaves,
    precision: Precision,
) -> Result<Quantized> {
    let divisor = match unit {
        Unit::Value => 1.0,
        Unit::Logit | Unit::LogValue => LN_2,
    };
    let per_round = ensemble.trees_per_round();
    let rounds = ensemble.trees.len() / per_round;
    let (least, most) = scores(ensemble)
        .fold((f64::MAX, f64::MIN), |range, score| (range.0.min(score), range.1.max(score)));
    // What all values have in common goes into the bias.
    let all_of_one_sign = least <= most && (least > 0.0 || most < 0.0);
    let centre =
        if unit == Unit::Value && all_of_one_sign { f64::midpoint(least, most) } else { 0.0 };
    let bias: Vec<f64> = (0..per_round)
        .map(|turn| ensemble.leaf_kind.bias().get(turn).unwrap_or(&0.0) + centre * rounds as f64)
        .collect();

    // One unit of score must be large enough for the leaves to fit their field, and for every
    // sum to fit 30 bits.
    let range = (most - centre).max(0.0) - (least - centre).min(0.0);
    let step = (range / levels(ensemble, unit, leaves, precision))
        .max(largest_sum(ensemble, &bias, centre) / f64::from(1 << 30));
    // Sloped leaves can be shifted down into a coarser unit, but not up.
    let finest = ensemble.sloped.as_ref().map_or(i32::MIN, |tree| tree.exponent).max(-126);
    let is_sloped_alone = step == 0.0 && ensemble.sloped.is_some();
    let exponent = if is_sloped_alone { finest } else { libm::frexp(step / divisor).1.max(finest) };
    if exponent > 98 {
        return Err(error!(
            Data,
            "the model's values can add up to more than an f32 holds; scale the target down"
        ));
    }
    let integer = |score: f64| libm::ldexp(score / divisor, -exponent).round() as i32;
    let leaf = |leaf: &Scores<f64>| {
        let scores = leaf.iter().map(|&(class, score)| (class, integer(score - centre)));
        let mut scores: Scores<i32> = scores.filter(|score| score.1 != 0).collect();
        scores.sort_unstable();
        Leaf::Constant(if scores.is_empty() { vec![(0, 0)] } else { scores })
    };
    let sloped = ensemble.sloped.iter().map(|tree| tree.router.map(|&leaf| Leaf::Sloped(leaf)));
    let trees: Vec<_> = sloped.chain(ensemble.trees.iter().map(|tree| tree.map(leaf))).collect();
    let mut bias: Vec<i32> = bias.into_iter().map(integer).collect();
    if bias.iter().all(|&bias| bias == 0) {
        bias.clear();
    }
    let exponent = exponent as i8;
    let scoring = match unit {
        Unit::Logit => Scoring::Softmax { exponent, margin_step: margin_step(&trees, per_round) },
        Unit::Value => Scoring::Linear { exponent },
        Unit::LogValue => Scoring::Exponential { exponent },
    };
    Ok(Quantized { scoring, leaves, trees, bias })
}

/// How many different scores the leaves may have.
fn levels(ensemble: &Ensemble, unit: Unit, leaves: Leaves, precision: Precision) -> f64 {
    let largest_tree = ensemble.trees.iter().map(|tree| tree.nodes.len()).max().unwrap_or(0);
    match precision {
        Precision::Faithful => f64::MAX,
        Precision::Usual if unit.task() == Task::Regress => 65_000.0,
        // A scalar leaf can lie in its parent's one-byte link, beside the offsets to other nodes.
        Precision::Usual | Precision::Compact if leaves == Leaves::Scalar && largest_tree < 400 => {
            (253 - largest_tree / 4) as f64
        }
        Precision::Usual | Precision::Compact => 253.0,
    }
}

/// A bound on the magnitude of any summed score, once `centre` is taken from every leaf.
fn largest_sum(ensemble: &Ensemble, bias: &[f64], centre: f64) -> f64 {
    let mut sums: Vec<f64> = bias.iter().map(|bias| bias.abs()).collect();
    for (index, tree) in ensemble.trees.iter().enumerate() {
        sums[index % bias.len()] +=
            tree.leaves().flatten().map(|score| (score.1 - centre).abs()).fold(0.0, f64::max);
    }
    sums.into_iter().fold(0.0, f64::max)
}

/// The most that a round can change a margin, or 0 if all the rounds together would overflow.
fn margin_step(trees: &[Tree<Leaf>], per_round: usize) -> u32 {
    let widest = trees.chunks(per_round).map(early_stop::margin_step).max();
    let rounds = (trees.len() / per_round) as u32;
    widest.map(|step| step.max(1)).filter(|step| step.checked_mul(rounds).is_some()).unwrap_or(0)
}
