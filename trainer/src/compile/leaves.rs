//! Finds the narrowest way to store a model's leaves and the links between its nodes.

use foldhash::HashMap;
use infer::tools::{self, Leaves};

use super::nodes::{Child, Stored};
use super::{Leaf, Program, put, width_of};
use crate::model::tree::Scores;

#[derive(Default)]
pub(super) struct LeafTables {
    pub child_width: u8,
    pub score_width: u8,
    pub span: u32,
    pub zero: u32,
    /// Each node's two links, in the order of the nodes.
    pub links: Vec<u32>,
    pub table: Vec<u8>,
    pub roots: Vec<u8>,
}

struct Planner<'a> {
    program: &'a Program,
    trees: &'a [Vec<Stored<'a>>],
    span: usize,
    /// The least and greatest score to be stored.
    range: (i32, i32),
    /// Leaf numbers that stand for a whole vote.
    pure: usize,
}

fn links<'a>(nodes: &'a [Stored<'a>]) -> impl Iterator<Item = Child<'a>> {
    nodes.iter().flat_map(|node| node.links)
}

fn leaves<'a>(nodes: &'a [Stored<'a>]) -> impl Iterator<Item = &'a Scores<i32>> {
    links(nodes).filter_map(|link| {
        if let Child::Leaf(Leaf::Constant(scores)) = link { Some(scores) } else { None }
    })
}

/// `None` if no link is wide enough.
pub(super) fn lay_out(program: &Program, trees: &[Vec<Stored>]) -> Option<LeafTables> {
    let skips = trees
        .iter()
        .flat_map(|nodes| links(nodes))
        .map(|link| if let Child::Skip(skip) = link { skip + 1 } else { 0 });
    let scores = trees.iter().flat_map(|nodes| leaves(nodes)).flatten();
    let range = scores.fold((0, 0), |range, score| (score.1.min(range.0), score.1.max(range.1)));
    let votes = program.scoring.link() == tools::Link::Vote && program.leaves == Leaves::Sparse;
    let planner = Planner {
        program,
        trees,
        span: skips.max().unwrap_or(0),
        range,
        pure: if votes { program.schema.classes().len() } else { 0 },
    };
    let plans =
        (1..=4).flat_map(|width| [planner.plan(width, false), planner.plan(width, true)]).flatten();
    plans.min_by_key(|plan| {
        plan.links.len() * usize::from(plan.child_width) + plan.table.len() + plan.roots.len()
    })
}

impl<'a> Planner<'a> {
    fn is_pure(&self, leaf: &Scores<i32>) -> bool {
        self.pure > 0 && leaf.len() == 1
    }

    /// The plan with links of this width, and with scores in a table or in the links themselves.
    fn plan(&self, child_width: u8, tabled: bool) -> Option<LeafTables> {
        let most = (1u64 << (8 * child_width)) - 1;
        let fits = |number: usize| number as u64 <= most;
        let zero = self.range.0.unsigned_abs();
        let levels = self.range.1.abs_diff(self.range.0) as usize;
        let counts_fit = self.trees.iter().rev().skip(1).all(|nodes| fits(nodes.len()));
        let needs_table = match self.program.leaves {
            Leaves::Scalar => !fits(self.span + levels),
            Leaves::Sparse => true,
        };
        let sloped = self.program.slopes.as_ref().map_or(0, |slopes| slopes.leaves.len() - 1);
        if !counts_fit || !fits(self.span + sloped) || needs_table && !tabled {
            return None;
        }
        let score_width = if tabled { width_of(levels) } else { 0 };
        let mut plan = LeafTables {
            child_width,
            score_width,
            span: self.span as u32,
            zero,
            ..LeafTables::default()
        };
        // Neighbouring trees share a segment of the leaf table, for as long as a link can reach all
        // of it. `segment` gives each of its leaves' entry, and `advances` where each tree's starts.
        let mut segment = HashMap::<&Scores<i32>, usize>::default();
        let mut entries = 0;
        let mut advances = Vec::new();
        for nodes in self.trees {
            let own: indexmap::IndexSet<_, foldhash::fast::RandomState> =
                leaves(nodes).filter(|leaf| tabled && !self.is_pure(leaf)).collect();
            let reaches = |entries: usize| {
                fits(entries) && fits((self.span + self.pure + entries).saturating_sub(1))
            };
            let added: usize = own
                .iter()
                .filter(|leaf| !segment.contains_key(**leaf))
                .map(|leaf| leaf.len())
                .sum();
            advances.push(if reaches(entries + added) { 0 } else { std::mem::take(&mut entries) });
            if entries == 0 {
                segment.clear();
            }
            for leaf in own {
                segment.entry(leaf).or_insert_with(|| {
                    self.store(leaf, &mut plan);
                    entries += leaf.len();
                    entries - leaf.len()
                });
            }
            if !reaches(entries) {
                return None;
            }
            plan.links.extend(links(nodes).map(|link| match link {
                Child::Skip(skip) => skip as u32,
                Child::Leaf(Leaf::Sloped(leaf)) => (self.span + leaf) as u32,
                Child::Leaf(Leaf::Constant(leaf)) if !tabled => {
                    self.span as u32 + leaf[0].1.abs_diff(self.range.0)
                }
                Child::Leaf(Leaf::Constant(leaf)) if self.is_pure(leaf) => {
                    self.span as u32 + u32::from(leaf[0].0)
                }
                Child::Leaf(Leaf::Constant(leaf)) => (self.span + self.pure + segment[leaf]) as u32,
            }));
        }
        self.store_roots(&advances[1..], &mut plan);
        Some(plan)
    }

    /// For each tree but the last: its node count, and how far on the next tree's leaves start.
    fn store_roots(&self, advances: &[usize], plan: &mut LeafTables) {
        let advance_width = if plan.table.is_empty() { 0 } else { plan.child_width };
        for (nodes, &advance) in self.trees.iter().zip(advances) {
            put(&mut plan.roots, nodes.len() as u32, plan.child_width);
            put(&mut plan.roots, advance as u32, advance_width);
        }
    }

    fn store(&self, leaf: &Scores<i32>, plan: &mut LeafTables) {
        let class_width = match self.program.leaves {
            Leaves::Scalar => 0,
            Leaves::Sparse => width_of(2 * self.program.schema.classes().len() - 1),
        };
        for (index, &(class, score)) in leaf.iter().enumerate() {
            put(
                &mut plan.table,
                u32::from(class) << 1 | u32::from(index + 1 == leaf.len()),
                class_width,
            );
            put(&mut plan.table, score.abs_diff(self.range.0), plan.score_width);
        }
    }
}
