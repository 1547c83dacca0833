//! Rounds leaves to integers.

use infer::format::{Leaves, Link};

use super::{Precision, Program};
use crate::ensemble::{Ensemble, Output};
use crate::error::{Result, bad_data};
use crate::limits;
use crate::tree::{Scores, Tree, winner};

pub(super) fn quantize(
    ensemble: &Ensemble,
    precision: Precision,
    probabilities: bool,
) -> Result<Program> {
    limits::TREES.check(ensemble.trees.len())?;
    limits::NODES.check(ensemble.trees.iter().map(|tree| tree.nodes.len()).sum())?;
    if !scores(ensemble)
        .chain(ensemble.bias.iter().copied())
        .all(|score| (score as f32).is_finite())
    {
        return Err(bad_data!("a leaf's value is not a finite number that fits an f32"));
    }
    let mut program = Program {
        schema: ensemble.schema.clone(),
        link: Link::Vote,
        leaves: Leaves::Scalar,
        probabilities: probabilities && !ensemble.schema.classes().is_empty(),
        exponent: 0,
        swing: 0,
        trees: Vec::new(),
        bias: Vec::new(),
        scales: ensemble.scales.clone(),
    };
    match (ensemble.output, &ensemble.trees[..]) {
        (Output::Shares, _) => votes(ensemble, precision, &mut program),
        (Output::Value, [tree]) if precision != Precision::Compact => {
            let bias = ensemble.bias.first().unwrap_or(&0.0);
            program.link = Link::Float;
            program.trees =
                vec![tree.map(|leaf| vec![(0, ((bias + leaf[0].1) as f32).to_bits() as i32)])];
        }
        _ => sums(ensemble, precision, &mut program)?,
    }
    Ok(program)
}

fn scores(ensemble: &Ensemble) -> impl Iterator<Item = f64> {
    ensemble.trees.iter().flat_map(Tree::leaves).flatten().map(|score| score.1)
}

fn votes(ensemble: &Ensemble, precision: Precision, program: &mut Program) {
    let (classes, trees) = (ensemble.schema.classes().len(), ensemble.trees.len());
    let only_winners = trees == 1 && !program.probabilities;
    // These totals have many small factors, so that the shares of small leaves are exact.
    let whole = match precision {
        Precision::Faithful => [720_720 * 11, 720_720, 55_440, 5040]
            .into_iter()
            .find(|whole| whole * trees <= 1 << 30)
            .unwrap_or(5040) as i32,
        _ if classes == 2 => 100,
        _ => 240,
    };
    program.swing = whole as u32;
    program.leaves = if classes == 2 && !only_winners { Leaves::Scalar } else { Leaves::Sparse };
    let leaf = |shares: &Scores<f64>| match program.leaves {
        _ if only_winners => vec![(winner(shares), whole)],
        Leaves::Sparse => apportion(shares, whole),
        Leaves::Scalar => {
            let lead: f64 =
                shares.iter().map(|&(class, share)| if class == 1 { share } else { -share }).sum();
            let rounded = (lead * f64::from(whole)).round() as i32;
            vec![(1, if lead > 0.0 { rounded.max(1) } else { rounded })]
        }
    };
    program.trees = ensemble.trees.iter().map(|tree| tree.map(leaf)).collect();
}

/// Deals out `whole` by largest remainder. The winner comes first, and still wins.
fn apportion(shares: &Scores<f64>, whole: i32) -> Scores<i32> {
    let mut parts: Vec<(u16, f64)> =
        shares.iter().map(|&(class, share)| (class, share * f64::from(whole))).collect();
    parts.sort_by(|a, b| b.1.fract().total_cmp(&a.1.fract()).then(a.0.cmp(&b.0)));
    let spare = whole - parts.iter().map(|part| part.1 as i32).sum::<i32>();
    let mut votes: Scores<i32> = (0..)
        .zip(parts)
        .map(|(rank, (class, part))| (class, part as i32 + i32::from(rank < spare)))
        .collect();
    let (first, rival) = (winner(shares), winner(&votes));
    for (class, count) in &mut votes {
        *count += i32::from(*class == first) - i32::from(*class == rival);
    }
    votes.retain(|vote| vote.1 > 0);
    votes.sort_by_key(|&(class, _)| (class != first, class));
    votes
}

/// Scores that are summed: log-odds, in base 2, or values.
fn sums(ensemble: &Ensemble, precision: Precision, program: &mut Program) -> Result<()> {
    let (link, unit) = match ensemble.output {
        Output::Value => (Link::Linear, 1.0),
        Output::LogValue => (Link::Exponential, std::f64::consts::LN_2),
        _ => (Link::Softmax, std::f64::consts::LN_2),
    };
    let (round, rounds) = (ensemble.round(), ensemble.trees.len() / ensemble.round());
    let (least, most) = scores(ensemble)
        .fold((f64::MAX, f64::MIN), |range, score| (range.0.min(score), range.1.max(score)));
    // What all values have in common goes into the bias.
    let centre = if link == Link::Linear && (least > 0.0 || most < 0.0) {
        f64::midpoint(least, most)
    } else {
        0.0
    };
    let bias: Vec<f64> = (0..round)
        .map(|turn| ensemble.bias.get(turn).unwrap_or(&0.0) + centre * rounds as f64)
        .collect();

    let mut reach: Vec<f64> = bias.iter().map(|bias| bias.abs()).collect();
    for (index, tree) in ensemble.trees.iter().enumerate() {
        reach[index % round] +=
            tree.leaves().flatten().map(|score| (score.1 - centre).abs()).fold(0.0, f64::max);
    }
    let largest = ensemble.trees.iter().map(|tree| tree.nodes.len()).max().unwrap_or(0);
    let levels = match precision {
        Precision::Faithful => f64::MAX,
        Precision::Usual if link != Link::Softmax => 65_000.0,
        // A scalar leaf can lie in its parent's one-byte link, beside the offsets to other nodes.
        _ if ensemble.output != Output::Logits && largest < 400 => (253 - largest / 4) as f64,
        _ => 253.0,
    };
    let range = (most - centre).max(0.0) - (least - centre).min(0.0);
    let step =
        (range / levels).max(reach.iter().fold(0.0, |a: f64, &b| a.max(b)) / f64::from(1 << 30));
    let exponent = libm::frexp(step / unit).1.max(-126);
    if exponent > 98 {
        return Err(bad_data!(
            "the model's values can add up to more than an f32 holds; scale the target down"
        ));
    }
    let integer = |score: f64| libm::ldexp(score / unit, -exponent).round() as i32;

    (program.link, program.exponent) = (link, exponent as i8);
    program.leaves =
        if ensemble.output == Output::Logits { Leaves::Sparse } else { Leaves::Scalar };
    let leaf = |leaf: &Scores<f64>| {
        let mut scores: Scores<i32> = leaf
            .iter()
            .map(|&(class, score)| (class, integer(score - centre)))
            .filter(|score| score.1 != 0)
            .collect();
        scores.sort_unstable();
        if scores.is_empty() { vec![(0, 0)] } else { scores }
    };
    program.trees = ensemble.trees.iter().map(|tree| tree.map(leaf)).collect();
    program.bias = bias.into_iter().map(integer).collect();
    if program.bias.iter().all(|&bias| bias == 0) {
        program.bias.clear();
    }
    if link == Link::Softmax {
        program.swing = swing(program, rounds);
    }
    Ok(())
}

/// The most that a round can move a lead, or 0 if all the rounds together overflow.
fn swing(program: &Program, rounds: usize) -> u32 {
    let range = |scores: &mut dyn Iterator<Item = &(u16, i32)>| {
        let (least, most) =
            scores.fold((0, 0), |range, score| (score.1.min(range.0), score.1.max(range.1)));
        most.abs_diff(least)
    };
    let widest = match program.round() {
        1 => program.trees.iter().flat_map(Tree::leaves).map(|leaf| range(&mut leaf.iter())).max(),
        round => program
            .trees
            .chunks(round)
            .map(|trees| range(&mut trees.iter().flat_map(Tree::leaves).flatten()))
            .max(),
    };
    widest
        .map(|swing| swing.max(1))
        .filter(|swing| swing.checked_mul(rounds as u32).is_some())
        .unwrap_or(0)
}
