//! Sufficient statistics, found from the shape of a row.
//!
//! If a row's value is a polynomial of degree two in its m numbers, as in a normal regression, the
//! sum over all rows depends only on their mean and covariance. Then m + 1 rows with those moments
//! give the same sum: sigma points at the corners of a simplex. They come from a QR
//! factorisation, since the normal equations would square the condition number. In a hierarchy
//! each group of rows gets its own.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;

use super::data::Numbers;
use super::graph::{Id, Node, Op};
use super::rows::Group;

/// Takes out of the `group` each set of rows that have the same operands and are more than their
/// sigma points, and returns those points, each with its weight.
pub(super) fn compress(
    group: &mut Group,
    numbers: &mut Numbers,
    vectors: &[Vec<Id>],
) -> Option<Group> {
    let varying = |ops: &[Op]| -> Vec<Node> {
        let leaves = group.shape.iter().copied().filter(|node| ops.contains(&node.op));
        leaves.filter(|&leaf| !group.is_fixed(leaf)).collect()
    };
    let leaves = varying(&[Op::Column, Op::Dot]);
    let len =
        |leaf: &Node| if leaf.op == Op::Dot { vectors[leaf.args[1] as usize].len() } else { 1 };
    let m = leaves.iter().map(len).sum::<usize>();
    if m == 0 || degree(&group.shape, &leaves) > 2 {
        return None;
    }
    let gathered = varying(&[Op::Gather]);
    let operands = |row: &[u64]| -> Vec<u64> {
        gathered.iter().map(|leaf| row[leaf.args[0] as usize]).collect()
    };
    let mut sets = BTreeMap::<_, Vec<_>>::new();
    for row in group.cells.chunks(group.cells.len() / group.rows) {
        sets.entry(operands(row)).or_default().push(row);
    }

    let (mut kept, mut cells, mut count) = (Vec::<&[u64]>::new(), Vec::new(), 0);
    for rows in sets.values() {
        let read = |row: &[u64], values: &mut Vec<f64>| {
            for leaf in &leaves {
                let cell = row[leaf.args[0] as usize];
                match leaf.op {
                    Op::Dot => values
                        .extend((cell as u32..).take(len(leaf)).flat_map(|at| numbers.get(at))),
                    _ => values.push(f64::from_bits(cell)),
                }
            }
        };
        // Some of a few numbers are often fixed within a set. A weight costs an operation or two, so
        // a few more rows than points are no gain.
        let points = (rows.len() > m || m <= 8).then(|| sigma_points(rows, m, read)).flatten();
        let Some(points) = points.filter(|points| 3 * points.len() <= 2 * m * rows.len()) else {
            kept.extend(rows);
            continue;
        };
        let weight = rows.len() as f64 / (points.len() / m) as f64;
        for mut point in points.chunks(m) {
            let start = cells.len();
            cells.extend(rows[0].iter().copied().chain([weight.to_bits()]));
            for leaf in &leaves {
                let own;
                (own, point) = point.split_at(len(leaf));
                cells[start + leaf.args[0] as usize] = match leaf.op {
                    Op::Dot => numbers.extend(own.iter().copied()).into(),
                    _ => own[0].to_bits(),
                };
            }
            count += 1;
        }
    }
    if count == 0 {
        return None;
    }
    let (value, weight) = (group.shape.len() as Id - 1, (cells.len() / count - 1) as u32);
    let weighted = [Node::new(Op::Column, &[weight]), Node::new(Op::Mul, &[value, value + 1])];
    (group.rows, group.cells) = (kept.len(), kept.concat());
    Some(Group { shape: [&group.shape[..], &weighted].concat(), rows: count, cells })
}

/// The degree of the shape's last node in the `varying` leaves: above 2 if it is no polynomial.
///
/// Nor does a product of different numbers count as one. A weight of 0 on a huge value is nothing in
/// its own row, but would be a difference of huge terms at the sigma points.
fn degree(shape: &[Node], varying: &[Node]) -> u8 {
    const NONE: u8 = u8::MAX;
    // With each degree, a bit for each leaf that the node depends on.
    let (mut known, mut varying) = (Vec::<(u8, u64)>::new(), varying.iter().enumerate().peekable());
    for node in shape {
        let of =
            |operand: usize| node.operands().get(operand).map_or((0, 0), |&id| known[id as usize]);
        if let Some((index, _)) = varying.next_if(|(_, leaf)| *leaf == node) {
            known.push((1, 1 << (index % 64)));
            continue;
        }
        let degree = match (node.op, [of(0).0, of(1).0, of(2).0]) {
            (_, [0, 0, 0]) => 0,
            (Op::Add | Op::Sub | Op::Neg, [a, b, _]) | (Op::Select, [0, a, b]) => a.max(b),
            (Op::Mul, [a, 0, _] | [0, a, _]) | (Op::Div, [a, 0, _]) => a,
            (Op::Mul, [1, 1, _]) if of(0).1 == of(1).1 => 2,
            _ => NONE,
        };
        known.push((degree, of(0).1 | of(1).1 | of(2).1));
    }
    known.last().map_or(NONE, |last| last.0)
}

/// Points with the mean and the covariance of the rows, one more than there are directions in which
/// those vary, unless one would not be finite.
fn sigma_points(
    rows: &[&[u64]],
    m: usize,
    read: impl Fn(&[u64], &mut Vec<f64>),
) -> Option<Vec<f64>> {
    let count = rows.len() as f64;
    let (mut mean, mut factor, mut row) = (vec![0.0; m], vec![0.0; m * m], Vec::new());
    let (mut origin, mut noise) = (Vec::new(), vec![f64::MIN_POSITIVE; m]);
    for (seen, cells) in rows.iter().enumerate() {
        row.clear();
        read(cells, &mut row);
        if seen == 0 {
            origin.clone_from(&row);
        }
        // Welford's update, about the first row so that a large offset costs no digits.
        let (share, weight) =
            (1.0 / (seen + 1) as f64, libm::sqrt(seen as f64 / (seen + 1) as f64));
        for (((x, mean), origin), noise) in
            row.iter_mut().zip(&mut mean).zip(&origin).zip(&mut noise)
        {
            let gap = (*x - origin) - *mean;
            *mean += gap * share;
            (*x, *noise) = (gap * weight, noise.max(gap.abs() * f64::EPSILON));
        }
        absorb(&mut factor, &mut row, &noise);
    }
    // Helmert's contrasts: direction k puts the first k points against the next one.
    let directions: Vec<_> = factor.chunks(m).filter(|row| row.iter().any(|&r| r != 0.0)).collect();
    let size = directions.len() + 1;
    let (mut points, mut shared) = (vec![0.0; m * size], mean);
    for (k, direction) in (1..size).zip(directions).rev() {
        let step = libm::sqrt(size as f64 / count / (k * (k + 1)) as f64);
        for ((point, shared), r) in points[k * m..].iter_mut().zip(&mut shared).zip(direction) {
            *point = *shared - k as f64 * step * r;
            *shared += step * r;
        }
    }
    points[..m].copy_from_slice(&shared);
    points.iter_mut().zip(origin.iter().cycle()).for_each(|(x, origin)| *x += origin);
    points.iter().all(|x| x.is_finite()).then_some(points)
}

/// Adds `row`ᵀ`row` to RᵀR, where R is the upper triangular `factor`, by Givens rotations. What is
/// left of an entry within its column's `noise` counts as 0.
fn absorb(factor: &mut [f64], row: &mut [f64], noise: &[f64]) {
    for (j, upper) in factor.chunks_mut(row.len()).enumerate() {
        if row[j].abs() > noise[j] {
            let squares = upper[j] * upper[j] + row[j] * row[j];
            // `hypot` is slow, and needed only where the squares leave the normal floats.
            let length = if squares.is_normal() {
                libm::sqrt(squares)
            } else {
                libm::hypot(upper[j], row[j])
            };
            let (cos, sin) = (upper[j] / length, row[j] / length);
            for (r, x) in upper[j..].iter_mut().zip(&mut row[j..]) {
                (*r, *x) = (cos * *r + sin * *x, cos * *x - sin * *r);
            }
        }
    }
}
