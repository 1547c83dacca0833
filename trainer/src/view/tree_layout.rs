//! Places a tree's boxes from left to right: each subtree as close to its neighbour as their
//! outlines allow, and each parent midway over its children.

use std::collections::VecDeque;

/// A subtree's left and right edge at each level, relative to `shift`.
#[derive(Default)]
struct Contour {
    levels: VecDeque<(f64, f64)>,
    shift: f64,
}

/// The centre of each box, with the leftmost edge at 0. Boxes come in preorder.
pub(super) fn centres(parents: &[Option<usize>], widths: &[f64], gap: f64) -> Vec<f64> {
    let mut children = vec![Vec::new(); parents.len()];
    parents
        .iter()
        .enumerate()
        .for_each(|(child, parent)| parent.iter().for_each(|&parent| children[parent].push(child)));
    let mut contours: Vec<Contour> = parents.iter().map(|_| Contour::default()).collect();
    let mut centres = vec![0.0; parents.len()];
    for node in (0..parents.len()).rev() {
        let mut row = Contour::default();
        for &child in &children[node] {
            let mut next = std::mem::take(&mut contours[child]);
            let overlaps = row
                .levels
                .iter()
                .zip(&next.levels)
                .map(|(left, right)| left.1 + row.shift + gap - right.0 - next.shift);
            centres[child] = overlaps.reduce(f64::max).unwrap_or(0.0);
            next.shift += centres[child];
            // The deeper outline takes in the other, so that a long chain costs no more than its length.
            if next.levels.len() > row.levels.len() {
                std::mem::swap(&mut row, &mut next);
            }
            let by = next.shift - row.shift;
            row.levels
                .iter_mut()
                .zip(next.levels)
                .for_each(|(own, other)| *own = (own.0.min(other.0 + by), own.1.max(other.1 + by)));
        }
        let middle = children[node].last().map_or(0.0, |&last| centres[last] / 2.0);
        children[node].iter().for_each(|&child| centres[child] -= middle);
        row.shift -= middle;
        row.levels.push_front((-widths[node] / 2.0 - row.shift, widths[node] / 2.0 - row.shift));
        contours[node] = row;
    }
    centres[0] =
        contours[0].levels.iter().map(|level| -level.0 - contours[0].shift).fold(0.0, f64::max);
    for (node, parent) in parents.iter().enumerate() {
        centres[node] += parent.map_or(0.0, |parent| centres[parent]);
    }
    centres
}
