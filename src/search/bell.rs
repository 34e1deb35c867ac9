//! Laplace's approximation: the normal law with the curvature of a peak, from values alone.

use alloc::vec::Vec;
use core::f64::consts::TAU;

use libm::{log, sqrt};

use super::wave::End;
use crate::ChainError;
use crate::cluster::{Cluster, dense};
use crate::density::scale::{log_determinant, squared_distance};
use crate::density::{Diagonal, Metric, Scale};
use crate::peak::side::{MAX_TRIES, Side, is_regular, shift};
use crate::probe::algebra::{Rows, eigen, identity, root};
use crate::probe::region::Region;
use crate::probe::{Failure, Probe};

/// The whole Hessian takes d² calls. Beyond this dimension a bell is diagonal, and chains learn the
/// rest.
const MAX_HESSIAN: usize = 128;
/// Central differences cannot tell a smaller curvature from 0, in units of that along the axes.
const FLAT: f64 = 1e-6;

/// A climb is on a known peak once it is within this many nats of the top, and the bell gives its
/// depth to that share. Lower down, it might yet turn to a neighbour. At an edge or a kink the bell gives
/// no depths, so the climb must only be as near as such a fall would be.
const CAPTURE: f64 = 1.0;
const AGREEMENT: f64 = 0.25;
/// Mass that lies to one side of its peak spreads this much farther than a bell of the same height.
const LOPSIDED: f64 = 1.4;

#[derive(Clone, Debug)]
pub(crate) struct Bell {
    pub(crate) centre: Vec<f64>,
    pub(crate) metric: Metric,
    /// Each coordinate's standard deviation, given the others.
    pub(crate) widths: Vec<f64>,
    /// The log-density at the peak.
    pub(crate) top: f64,
    pub(crate) log_mass: f64,
    /// Whether the Hessian, if it was taken, is that of a maximum.
    pub(super) definite: Option<bool>,
    /// Whether the peak has no kink, step or edge. A climb stalls at those, but also on rounding.
    pub(crate) smooth: bool,
}

impl Bell {
    /// Whether a `point` with this `value` lies near the top, and as high as the bell says.
    #[inline(always)]
    pub(super) fn holds(&self, point: &[f64], value: f64) -> bool {
        let fall = self.top - value;
        (0.0..CAPTURE).contains(&fall) && {
            let expected = 0.5 * squared_distance(&self.metric, point, &self.centre);
            if self.smooth {
                (expected - fall).abs() < AGREEMENT * fall
            } else {
                expected < CAPTURE
            }
        }
    }

    /// The logarithm of the mass within its widths along the axes. That is too little for a valley or a
    /// funnel, but needs no Hessian.
    pub(crate) fn least_log_mass(&self) -> f64 {
        self.top + self.widths.iter().map(|width| log(sqrt(TAU) * width)).sum::<f64>()
    }

    /// Whether some width is less than this `share` of the region's.
    pub(crate) fn is_narrower(&self, share: f64, region: &Region) -> bool {
        self.widths.iter().zip(&region.scales).any(|(width, scale)| *width < share * scale)
    }
}

/// The bell at each of the `ends`, in a region with these `scales`.
pub(super) fn bells(
    ends: &[&End],
    scales: &[f64],
    probe: &mut Probe,
) -> Result<Vec<Bell>, Failure> {
    let d = probe.dimension;
    // The end, the axis and the sign of each side.
    let line = |k: usize| (ends[k / (2 * d)], k / 2 % d, [-1.0, 1.0][k % 2]);
    let side =
        |(end, axis, _): (&End, usize, f64)| Side::new(end.widths[axis].max(1e-14 * scales[axis]));
    let mut sides: Vec<Side<f64>> = (0..2 * d * ends.len()).map(line).map(side).collect();
    for _ in 0..MAX_TRIES {
        let open: Vec<usize> = (0..sides.len()).filter(|&k| sides[k].open).collect();
        let values = probe.values_at(open.len(), &|k, row| {
            let (end, axis, sign) = line(open[k]);
            row.copy_from_slice(&end.point);
            row[axis] += sign * sides[open[k]].width;
        })?;
        for (k, value) in open.into_iter().zip(values) {
            let (end, axis, _) = line(k);
            sides[k].see(end.value - value, scales[axis]);
        }
    }
    let widths: Vec<f64> =
        sides.chunks(2).map(|pair| 0.5 * (pair[0].width + pair[1].width)).collect();
    let affordable = ((d * (d + 1) * ends.len()) as f64) < 0.25 * probe.left_of(1.0);
    let whole = (2..=MAX_HESSIAN).contains(&d) && affordable;
    let mut hessians =
        if whole { precisions(ends, &widths, probe)? } else { Vec::new() }.into_iter();

    let bell = |((end, sides), widths): ((&&End, &[Side<f64>]), &[f64])| {
        let shifts = sides.chunks(2).map(|pair| shift(pair[0].width, pair[1].width));
        let centre = end.point.iter().zip(shifts.clone()).map(|(x, shift)| x + shift).collect();
        let factors = shifts.map(|shift| if shift == 0.0 { 1.0 } else { LOPSIDED });
        let spreads: Vec<f64> = widths.iter().zip(factors.clone()).map(|(a, b)| a * b).collect();
        let (hessian, regular) = hessians.next().unzip();
        let pairs = hessian.and_then(root).map(eigen).unwrap_or_default();
        let definite = (whole || d == 1)
            .then(|| d == 1 || pairs.iter().filter(|pair| pair.0 > FLAT).count() == d);
        let directions: Vec<_> =
            pairs.into_iter().map(|(value, u)| (sqrt(value).recip(), u)).collect();
        let metric = match (!directions.is_empty()).then(|| dense(&spreads, &directions)).flatten()
        {
            Some(full) => Metric::Dense(full),
            None => Metric::Diagonal(Diagonal::new(spreads).map_err(|_| ChainError::NoScale)?),
        };
        let log_volume = log_determinant(&metric, d) - factors.map(log).sum::<f64>();
        let log_mass = end.value + 0.5 * d as f64 * log(TAU) + log_volume;
        let smooth = !end.is_stalled() || (regular == Some(true) && definite == Some(true));
        Ok(Bell {
            centre,
            metric,
            widths: widths.to_vec(),
            top: end.value,
            log_mass,
            definite,
            smooth,
        })
    };
    ends.iter().zip(sides.chunks(2 * d)).zip(widths.chunks(d)).map(bell).collect()
}

/// Minus the Hessian at each of the `ends` in units of its `widths`, by central differences. A
/// coordinate with a kink, a step or an edge counts as independent of the others, and it says whether there was none.
fn precisions(
    ends: &[&End],
    widths: &[f64],
    probe: &mut Probe,
) -> Result<Vec<(Rows, bool)>, Failure> {
    let d = probe.dimension;
    let pairs: Vec<_> = (0..d).flat_map(|i| (0..=i).map(move |j| (i, j))).collect();
    // It balances rounding against the fourth derivative.
    let steps: Vec<f64> = ends
        .iter()
        .map(|end| (3.0 * sqrt(sqrt(probe.noise(end.value)))).clamp(0.01, 1.0))
        .collect();
    let values = probe.values_at(2 * pairs.len() * ends.len(), &|k, row| {
        let (end, (i, j)) = (k / 2 / pairs.len(), pairs[k / 2 % pairs.len()]);
        row.copy_from_slice(&ends[end].point);
        for axis in [i, j].into_iter().take(1 + usize::from(i != j)) {
            row[axis] += [-steps[end], steps[end]][k % 2] * widths[end * d + axis];
        }
    })?;
    let precision = |((end, step), values): ((&&End, f64), &[f64])| {
        let bend = |i: usize, j: usize| {
            let k = i * (i + 1) + 2 * j;
            ((end.value - values[k]) + (end.value - values[k + 1])) / (step * step)
        };
        let (regular, mut rows) = (|i: usize| is_regular(bend(i, i)), identity(d));
        for &(i, j) in pairs.iter().filter(|&&(i, j)| regular(i) && regular(j)) {
            rows[i][j] =
                if i == j { bend(i, i) } else { 0.5 * (bend(i, j) - bend(i, i) - bend(j, j)) };
            rows[j][i] = rows[i][j];
        }
        (rows, (0..d).all(regular))
    };
    Ok(ends.iter().zip(steps).zip(values.chunks(2 * pairs.len())).map(precision).collect())
}

impl Cluster {
    pub(crate) fn of(weight: f64, bell: &Bell) -> Self {
        let centre = bell.centre.clone();
        let scales: Vec<f64> = (0..centre.len()).map(|i| bell.metric.diagonal(i)).collect();
        match &bell.metric {
            Metric::Dense(shape) => Self { weight, centre, shape: shape.clone() },
            _ => Self { weight, ..Self::diagonal(centre, &scales) },
        }
    }
}

#[test]
fn a_bell_has_the_mass_of_a_correlated_normal_law() {
    use crate::probe::testing::{Target, cube, probe, starts};
    let target: Target = &|x| -0.5 * ((x[0] / 3.0).powi(2) + ((x[1] - 2.0 * x[0]) / 0.01).powi(2));
    let (mut region, mut probe) = (cube(2, 5.0), probe(target, 2, false, 1));
    let start = starts(1, &mut region, &mut probe);
    let (ends, _) =
        super::wave::climb(&start, (&region.scales, None), f64::INFINITY, &mut probe).unwrap();
    let bell = &bells(&[&ends[0]], &region.scales, &mut probe).unwrap()[0];
    assert!((bell.log_mass - log(TAU * 0.03)).abs() < 1e-3 && bell.definite == Some(true));
}

#[test]
fn a_peak_is_smooth_though_rounding_stalls_the_climb_but_a_kink_is_not() {
    use crate::probe::testing::{Target, probe};
    let (round, kinked): (Target, Target) =
        (&|x| -x[0] * x[0] - x[1] * x[1], &|x| -x[0] * x[0] - x[1].abs());
    for (target, smooth) in [(round, true), (kinked, false)] {
        let (mut probe, origin) = (probe(target, 2, true, 1), alloc::vec![0.0; 2]);
        let start = crate::probe::chains::Chains::at(origin, &mut probe).unwrap();
        let (ends, _) =
            super::wave::climb(&start, (&[1.0; 2], None), f64::INFINITY, &mut probe).unwrap();
        assert!(ends[0].is_stalled());
        assert_eq!(bells(&[&ends[0]], &[1.0; 2], &mut probe).unwrap()[0].smooth, smooth);
    }
}

#[test]
fn a_bell_at_an_edge_has_the_mass_there_and_stops_the_climbs_to_it() {
    use super::wave::climb;
    use crate::probe::testing::{Target, cube, probe, squares, starts};
    let target: Target =
        &|x| if x[0] < 0.0 { f64::NEG_INFINITY } else { -0.5 * squares(x) - 0.1 * x[0] };
    let (mut region, mut probe) = (cube(2, 5.0), probe(target, 2, false, 1));
    let (starts, scales) = (starts(100, &mut region, &mut probe), &region.scales[..]);
    let before = probe.calls;
    let ends = climb(&starts, (scales, None), f64::INFINITY, &mut probe).unwrap().0;
    let (calls, top) = (probe.calls - before, ends.iter().find(|end| end.is_stalled()).unwrap());
    let bell = &bells(&[top], scales, &mut probe).unwrap()[0];
    // Half a normal law has the mass π here, and the standard deviation 0.6.
    assert!((bell.log_mass - log(TAU / 2.0)).abs() < 0.2 && bell.metric.diagonal(0) > 0.6);
    let before = probe.calls;
    climb(&starts, (scales, Some(&[(top, bell)])), f64::INFINITY, &mut probe).unwrap();
    assert!(2 * (probe.calls - before) < calls);
}
