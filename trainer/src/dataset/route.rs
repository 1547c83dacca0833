//! Sends a data set's rows through trees that are still being learned.

use infer::{Input, InputType};

use super::Dataset;
use crate::model::key::{MISSING, float_of};
use crate::model::tree::{Node, Split, Test, Tree};

impl Dataset {
    /// A numeric input as a weighted sum sees it.
    pub(crate) fn fixed(&self, input: usize, row: u32, exponent: i8) -> Option<i32> {
        match self.columns[input][row as usize] {
            MISSING => None,
            key if self.schema.key_type() == InputType::F32 => float_of(key).fixed(exponent),
            key => key.fixed(exponent),
        }
    }

    /// Whether a row takes the right branch of a split on one input. Only the oblique learner
    /// makes weighted sums, and it works them out itself.
    #[inline]
    pub(crate) fn goes_right(&self, split: &Split, row: u32) -> bool {
        let input = split.test.inputs().next().unwrap_or(0);
        key_goes_right(split, self.columns[input][row as usize])
    }

    /// [`goes_right`](Self::goes_right) for many rows, without a branch where that can be done.
    pub(crate) fn sides(&self, split: &Split, rows: &[u32]) -> Vec<bool> {
        let missing_right = split.missing_right;
        let keys = |input: usize| {
            let column = &self.columns[input][..];
            rows.iter().map(move |&row| column[row as usize])
        };
        match &split.test {
            &Test::Number { input, threshold, .. } => keys(input)
                .map(|key| (key > threshold) | (key == MISSING) & missing_right)
                .collect(),
            Test::Set { input, members } if members.last() < Some(&64) => {
                let set = members.iter().fold(0u64, |set, member| set | 1 << member);
                keys(*input)
                    .map(|code| (set.unbounded_shr(code as u32) & 1 == 1) != missing_right)
                    .collect()
            }
            Test::Set { .. } | Test::Sum { .. } => {
                rows.iter().map(|&row| self.goes_right(split, row)).collect()
            }
        }
    }

    /// Sends `rows` down a tree, and calls `visit` with each node that some of them reach.
    pub(crate) fn route<L>(
        &self,
        tree: &Tree<L>,
        rows: &[u32],
        mut visit: impl FnMut(usize, &[u32]),
    ) {
        let mut rows = rows.to_vec();
        let mut stack = vec![(0, &mut rows[..])];
        while let Some((node, rows)) = stack.pop() {
            if rows.is_empty() {
                continue;
            }
            visit(node, rows);
            if let Node::Branch(split, [left, right]) = &tree.nodes[node] {
                let sides = self.sides(split, rows);
                let count = partition(rows, |place, _| sides[place]);
                let (left_rows, right_rows) = rows.split_at_mut(count);
                stack.extend([(*right, right_rows), (*left, left_rows)]);
            }
        }
    }
}

/// Whether a split on one input sends this key of that input to the right.
#[inline]
pub(crate) fn key_goes_right(split: &Split, key: i32) -> bool {
    match &split.test {
        Test::Number { threshold, .. } => key > *threshold || key == MISSING && split.missing_right,
        Test::Set { members, .. } => {
            let is_member =
                u16::try_from(key).is_ok_and(|code| members.binary_search(&code).is_ok());
            is_member != split.missing_right
        }
        Test::Sum { .. } => unreachable!("a weighted sum has several inputs"),
    }
}

/// Moves the rows that go left to the front, in order, and gives their number.
/// `goes_right` gets a row's place and the row.
pub(crate) fn partition(rows: &mut [u32], mut goes_right: impl FnMut(usize, u32) -> bool) -> usize {
    let mut right_rows = vec![0; rows.len() + 1];
    let mut left = 0;
    let mut right = 0;
    for index in 0..rows.len() {
        // Each row is written to both sides, and only one side moves on. That avoids a branch.
        let row = rows[index];
        let side = usize::from(goes_right(index, row));
        rows[left] = row;
        right_rows[right] = row;
        left += 1 - side;
        right += side;
    }
    rows[left..].copy_from_slice(&right_rows[..right]);
    left
}
