//! Elimination by halves, which turns nearly all the work into products of non-negative blocks.

use core::ops::Range;

use super::gth;
use crate::Scalar;
use crate::product::{DEPTH, Left, WIDTH, vectorized};

/// Does the work of [`gth::eliminate`]. A pivot is the sum of a whole row, so the split is by rows.
pub(super) fn eliminate<F: Scalar>(a: &mut [F], size: usize, rows: Range<usize>) {
    if rows.len() <= WIDTH {
        return vectorized(
            #[inline(always)]
            |_| gth::eliminate::<F, F>(a, size, rows),
        );
    }
    let (top, bottom) = halves(&rows);
    eliminate(a, size, top.clone());
    let (above, below) = a[..rows.end * size].split_at_mut(bottom.start * size);
    forward(above, below, size, top.clone());
    redirect(above, below, size, top, bottom.start..size);
    eliminate(a, size, bottom);
}

/// The first half is a whole number of tiles.
fn halves(range: &Range<usize>) -> (Range<usize>, Range<usize>) {
    let middle = range.start + (range.len() / 2).next_multiple_of(WIDTH);
    (range.start..middle, middle..range.end)
}

/// In the rows `below`, passes the flow into each `removed` state on to the later removed ones.
fn forward<F: Scalar>(above: &[F], below: &mut [F], size: usize, removed: Range<usize>) {
    if removed.len() > WIDTH {
        let (first, second) = halves(&removed);
        forward(above, below, size, first.clone());
        redirect(above, below, size, first, second.clone());
        return forward(above, below, size, second);
    }
    // visits[k][j] is the probability of passing through j after k, which makes this a product too.
    let mut visits = [[F::lit(0.0); WIDTH]; WIDTH];
    for k in (0..WIDTH).rev() {
        let (own, later) = visits[k..].split_at_mut(1);
        for (j, onward) in (k + 1..).zip(later) {
            let step = above[(removed.start + k) * size + removed.start + j];
            own[0][j] += step;
            super::add_multiple(&mut own[0], step, onward);
        }
    }
    let left = Left::copy(&below[removed.start..], size, below.len() / size, WIDTH);
    left.multiply_into(&mut below[removed.start..], visits.as_flattened(), WIDTH, WIDTH);
}

/// In the rows `below`, passes the flow into the `removed` states on to `columns`.
fn redirect<F: Scalar>(
    above: &[F],
    below: &mut [F],
    size: usize,
    removed: Range<usize>,
    columns: Range<usize>,
) {
    // In slices, whose copies are small enough to stay in a cache.
    for first in removed.clone().step_by(DEPTH) {
        let depth = DEPTH.min(removed.end - first);
        let left = Left::copy(&below[first..], size, below.len() / size, depth);
        let right = &above[first * size + columns.start..];
        left.multiply_into(&mut below[columns.start..], right, size, columns.len());
    }
}
