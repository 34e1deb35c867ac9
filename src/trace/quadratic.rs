//! Sufficient statistics, found from the shape of a row.
//!
//! If a row's value is a polynomial of degree two in its m numbers, as in a normal regression, the
//! sum over all rows depends only on their mean and covariance. Then 2m rows with those moments
//! give the same sum: the sigma points of Julier and Uhlmann (1997). They come from a QR
//! factorisation, since the normal equations would square the condition number.

use alloc::vec;
use alloc::vec::Vec;

use super::data::Numbers;
use super::graph::{Id, Node, Op};
use super::record::Vector;
use super::rows::Group;

/// Replaces the rows by their sigma points, if those give the same sum and are at most half as many.
pub(super) fn compress(group: &mut Group, numbers: &mut Numbers, vectors: &[Vector]) {
    let varying = |leaf: &&Node| match leaf.op {
        Op::Column | Op::Gather => !group.is_fixed(**leaf),
        op => op == Op::Dot,
    };
    let leaves: Vec<Node> = group.shape.iter().filter(varying).copied().collect();
    let len = |leaf: &Node| if leaf.op == Op::Dot { vectors[leaf.args[1] as usize].len } else { 1 };
    let m = leaves.iter().map(len).sum::<u32>() as usize;
    if m == 0 || 4 * m > group.rows || degree(&group.shape, &leaves) > 2 {
        return;
    }

    let read = |cells: &[u64], row: &mut Vec<f64>| {
        row.clear();
        for leaf in &leaves {
            let cell = cells[leaf.args[0] as usize];
            match leaf.op {
                Op::Dot => row.extend(
                    (cell as u32..).take(len(leaf) as usize).flat_map(|at| numbers.get(at)),
                ),
                _ => row.push(f64::from_bits(cell)),
            }
        }
    };
    let width = group.cells.len() / group.rows;
    let Some(points) = sigma_points(group.cells.chunks(width), m, read) else { return };

    let mut cells = group.cells[..width].repeat(2 * m);
    for (cells, mut point) in cells.chunks_mut(width).zip(points.chunks(m)) {
        for leaf in &leaves {
            let own;
            (own, point) = point.split_at(len(leaf) as usize);
            cells[leaf.args[0] as usize] = match leaf.op {
                Op::Dot => numbers.extend(own.iter().copied()).into(),
                _ => own[0].to_bits(),
            };
        }
    }
    let (value, weight) = (group.shape.len() as Id - 1, group.rows as f64 / (2 * m) as f64);
    group.shape.extend([Node::constant(weight), Node::new(Op::Mul, &[value, value + 1])]);
    (group.rows, group.cells) = (2 * m, cells);
}

/// The degree of the shape's last node in the `varying` leaves: above 2 if it is no polynomial.
fn degree(shape: &[Node], varying: &[Node]) -> u8 {
    const NONE: u8 = u8::MAX;
    let (mut degrees, mut varying) = (Vec::<u8>::new(), varying.iter().peekable());
    for node in shape {
        let of =
            |operand: usize| node.operands().get(operand).map_or(0, |&id| degrees[id as usize]);
        degrees.push(match (node.op, [of(0), of(1), of(2)]) {
            (Op::Column | Op::Dot, _) if varying.next_if_eq(&node).is_some() => 1,
            (Op::Gather, _) if varying.next_if_eq(&node).is_some() => NONE,
            (_, [0, 0, 0]) => 0,
            (Op::Add | Op::Sub | Op::Neg, [a, b, _]) | (Op::Select, [0, a, b]) => a.max(b),
            (Op::Mul, [a, b, _]) => a.saturating_add(b),
            (Op::Div, [a, 0, _]) => a,
            _ => NONE,
        });
    }
    degrees.last().copied().unwrap_or(NONE)
}

/// 2m points with the mean and the covariance of the rows, unless one would not be finite.
fn sigma_points<'a>(
    rows: impl ExactSizeIterator<Item = &'a [u64]>,
    m: usize,
    read: impl Fn(&[u64], &mut Vec<f64>),
) -> Option<Vec<f64>> {
    let count = rows.len() as f64;
    let (mut mean, mut factor, mut row) = (vec![0.0; m], vec![0.0; m * m], Vec::new());
    let mut origin = Vec::new();
    for (seen, cells) in rows.enumerate() {
        read(cells, &mut row);
        if seen == 0 {
            origin.clone_from(&row);
        }
        // Welford's update, about the first row so that a large offset costs no digits.
        let (share, weight) =
            (1.0 / (seen + 1) as f64, libm::sqrt(seen as f64 / (seen + 1) as f64));
        for ((x, mean), origin) in row.iter_mut().zip(&mut mean).zip(&origin) {
            let gap = (*x - origin) - *mean;
            *mean += gap * share;
            *x = gap * weight;
        }
        absorb(&mut factor, &mut row);
    }
    let reach = libm::sqrt(m as f64 / count);
    let mut points = Vec::new();
    for (direction, sign) in factor.chunks(m).flat_map(|row| [(row, reach), (row, -reach)]) {
        points.extend((0..m).map(|j| origin[j] + (mean[j] + sign * direction[j])));
    }
    points.iter().all(|x| x.is_finite()).then_some(points)
}

/// Adds `row`ᵀ`row` to RᵀR, where R is the upper triangular `factor`, by Givens rotations.
fn absorb(factor: &mut [f64], row: &mut [f64]) {
    for (j, upper) in factor.chunks_mut(row.len()).enumerate() {
        if row[j] != 0.0 {
            let length = libm::sqrt(upper[j] * upper[j] + row[j] * row[j]);
            let (cos, sin) = (upper[j] / length, row[j] / length);
            for (r, x) in upper[j..].iter_mut().zip(&mut row[j..]) {
                (*r, *x) = (cos * *r + sin * *x, cos * *x - sin * *r);
            }
            // A square that overflowed must not pass for a rotation by 0.
            upper[j] = length;
        }
    }
}
