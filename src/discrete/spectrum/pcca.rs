//! PCCA+ (Deuflhard and Weber 2005; Röblitz and Weber 2013): the crispest memberships χ = XA that
//! combine the constant and the slow eigenvectors, the columns of X.

use alloc::vec;
use alloc::vec::Vec;

use faer::Mat;
use faer::linalg::solvers::DenseSolveCore;

use super::leading::Eigenpair;
use crate::discrete::linear::{add_multiple, dot};

pub(crate) struct Clusters {
    /// By set, then by state.
    pub memberships: Vec<Vec<f64>>,
    /// The stationary mass of each set.
    pub weights: Vec<f64>,
    /// A⁻¹ΛA, which moves the memberships as the chain does. Where sets are no neighbours, an entry
    /// can be a little below 0.
    pub projection: Vec<Vec<f64>>,
}

/// One set more than there are `modes`, which are those of a reversible chain.
pub(crate) fn clusters(modes: &[Eigenpair]) -> Clusters {
    let sets = modes.len() + 1;
    let corners = corners(modes);
    let at_corners =
        Mat::from_fn(sets, sets, |i, j| if j == 0 { 1.0 } else { modes[j - 1].right[corners[i]] });
    let start = at_corners.partial_piv_lu().inverse();
    let free = (1..sets).flat_map(|j| (1..sets).map(move |i| (i, j))).map(|at| start[at]).collect();
    let blur = |free: &[f64]| {
        let crisp = |a: &Vec<f64>| dot(a, a) / a[0];
        -feasible(modes, free).iter().map(crisp).sum::<f64>()
    };
    // With two sets the corners leave no freedom.
    let columns = feasible(modes, &if sets == 2 { free } else { nelder_mead(blur, free) });
    let membership = |a: &Vec<f64>| {
        combination(modes, &a[1..]).into_iter().map(|slow| (a[0] + slow).clamp(0.0, 1.0)).collect()
    };
    let weights: Vec<_> = columns.iter().map(|a| a[0]).collect();
    let inverse = Mat::from_fn(sets, sets, |i, j| columns[j][i]).partial_piv_lu().inverse();
    let entry = |i: usize, j: usize| {
        let decays = (1..sets).map(|m| inverse[(i, m)] * modes[m - 1].gap * columns[j][m]);
        f64::from(i == j) - decays.sum::<f64>()
    };
    let projection = (0..sets).map(|i| (0..sets).map(|j| entry(i, j)).collect()).collect();
    Clusters { memberships: columns.iter().map(membership).collect(), weights, projection }
}

/// States that span a large simplex: each lies farthest from the plane of those before.
fn corners(modes: &[Eigenpair]) -> Vec<usize> {
    let point = |x| Vec::from_iter(modes.iter().map(|mode| mode.right[x]));
    let mut points: Vec<Vec<f64>> = (0..modes[0].right.len()).map(point).collect();
    let corner = |found| {
        let far =
            (0..points.len()).max_by_key(|&x| dot(&points[x], &points[x]).to_bits()).unwrap_or(0);
        let axis = points[far].clone();
        for point in &mut points {
            let along = if found == 0 { 1.0 } else { dot(point, &axis) / dot(&axis, &axis) };
            add_multiple(point, -along, &axis);
        }
        far
    };
    (0..=modes.len()).map(corner).collect()
}

fn combination(modes: &[Eigenpair], weights: &[f64]) -> Vec<f64> {
    let mut sum = vec![0.0; modes[0].right.len()];
    modes
        .iter()
        .zip(weights)
        .for_each(|(mode, &weight)| add_multiple(&mut sum, weight, &mode.right));
    sum
}

/// The columns of A, given all but its first row and column: memberships sum to 1, and touch 0.
fn feasible(modes: &[Eigenpair], free: &[f64]) -> Vec<Vec<f64>> {
    let mut first = vec![0.0; modes.len()];
    free.chunks(modes.len()).for_each(|column| add_multiple(&mut first, -1.0, column));
    let complete = |column: &[f64]| {
        let lowest = combination(modes, column).into_iter().fold(0.0, f64::min);
        [&[-lowest], column].concat()
    };
    let mut columns: Vec<_> =
        [&first[..]].into_iter().chain(free.chunks(modes.len())).map(complete).collect();
    let total: f64 = columns.iter().map(|column| column[0]).sum();
    columns.iter_mut().flatten().for_each(|entry| *entry /= total);
    columns
}

/// A local minimum of a function with kinks (Nelder and Mead 1965). It is no worse than `start`.
fn nelder_mead(f: impl Fn(&[f64]) -> f64, start: Vec<f64>) -> Vec<f64> {
    let n = start.len();
    let vertex =
        |point: Vec<f64>| (Some(f(&point)).filter(|y| !y.is_nan()).unwrap_or(f64::MAX), point);
    let towards = |from: &[f64], to: &[f64], share: f64| {
        vertex(from.iter().zip(to).map(|(a, b)| a + share * (b - a)).collect())
    };
    let nudged = |i| vertex((0..n).map(|j| start[j] * if i == j { 1.05 } else { 1.0 }).collect());
    let mut simplex: Vec<_> = (0..=n).map(nudged).collect();
    for _ in 0..(200 * n).min(20_000) {
        simplex.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (best, worst) = (simplex[0].clone(), simplex[n].clone());
        if worst.0 - best.0 < 1e-7 {
            break;
        }
        let mut centre = vec![0.0; n];
        simplex[..n].iter().for_each(|vertex| add_multiple(&mut centre, 1.0 / n as f64, &vertex.1));
        let mirrored = towards(&centre, &worst.1, -1.0);
        if mirrored.0 < simplex[n - 1].0 {
            let further = (mirrored.0 < best.0).then(|| towards(&centre, &worst.1, -2.0));
            simplex[n] = further.filter(|further| further.0 < mirrored.0).unwrap_or(mirrored);
            continue;
        }
        match towards(&centre, &worst.1, if mirrored.0 < worst.0 { -0.5 } else { 0.5 }) {
            nearer if nearer.0 < worst.0.min(mirrored.0) => simplex[n] = nearer,
            _ => simplex[1..]
                .iter_mut()
                .for_each(|vertex| *vertex = towards(&best.1, &vertex.1, 0.5)),
        }
    }
    simplex.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map_or(start, |best| best.1)
}
