//! Laplace's approximation: the normal law with the curvature of a peak, from values alone.

use alloc::vec::Vec;
use core::f64::consts::TAU;

use libm::{log, sqrt};

use super::climb::End;
use crate::ChainError;
use crate::density::scale::log_determinant;
use crate::density::{Diagonal, Metric};
use crate::tune::algebra::{Rows, eigen, identity, root};
use crate::tune::fit::metric::dense;
use crate::tune::probe::{Failure, Probe};
use crate::tune::region::Region;

/// The whole Hessian takes d² calls. Beyond this dimension a bell is diagonal, and chains learn the
/// rest.
const MAX_HESSIAN: usize = 128;
/// The most tries to find the width on one side.
const MAX_TRIES: usize = 24;
/// Central differences cannot tell a smaller curvature from 0, in units of that along the axes.
const FLAT: f64 = 1e-6;
/// No width exceeds the region's scale by more.
const WIDEST: f64 = 1e3;

#[derive(Clone, Debug)]
pub(in crate::tune) struct Bell {
    pub(in crate::tune) centre: Vec<f64>,
    pub(in crate::tune) metric: Metric,
    /// Each coordinate's standard deviation, given the others.
    pub(in crate::tune) widths: Vec<f64>,
    /// The log-density at the peak.
    pub(in crate::tune) top: f64,
    pub(in crate::tune) log_mass: f64,
    /// Whether the Hessian, if it was taken, is that of a maximum.
    pub(super) definite: Option<bool>,
}

impl Bell {
    /// Whether some width is less than this `share` of the region's.
    pub(in crate::tune) fn is_narrower(&self, share: f64, region: &Region) -> bool {
        self.widths.iter().zip(&region.scales).any(|(width, scale)| *width < share * scale)
    }
}

/// The search along one side of one axis for the place where the log-density has fallen by ½.
struct Side {
    end: usize,
    axis: usize,
    sign: f64,
    width: f64,
    /// It has fallen too little at the first, and too much at the second.
    bracket: [f64; 2],
    open: bool,
}

impl Side {
    fn see(&mut self, fall: f64, scale: f64) {
        let parabola = self.width * sqrt(0.5 / fall);
        if (0.15..2.0).contains(&fall) {
            return (self.width, self.open) = (parabola, false);
        }
        self.bracket[usize::from(fall >= 2.0)] = self.width;
        let [low, high] = self.bracket;
        let guess = match fall {
            f64::INFINITY => self.width / 16.0,
            ..=0.0 => self.width * 16.0,
            _ => parabola.clamp(self.width / 64.0, self.width * 64.0),
        };
        self.width = if low > 0.0 && high.is_finite() { sqrt(low * high) } else { guess };
        self.open = high > 1.3 * low && low < WIDEST * scale && high > 1e-15 * scale;
    }
}

/// The bell at each of the `ends`, in a region with these `scales`.
pub(super) fn bells(
    ends: &[&End],
    scales: &[f64],
    probe: &mut Probe,
) -> Result<Vec<Bell>, Failure> {
    let d = probe.dimension;
    let side = |k: usize| {
        let (end, axis, sign) = (k / (2 * d), k / 2 % d, [-1.0, 1.0][k % 2]);
        let width = ends[end].widths[axis].max(1e-14 * scales[axis]);
        Side { end, axis, sign, width, bracket: [0.0, f64::INFINITY], open: true }
    };
    let mut sides: Vec<Side> = (0..2 * d * ends.len()).map(side).collect();
    for _ in 0..MAX_TRIES {
        let open: Vec<&mut Side> = sides.iter_mut().filter(|side| side.open).collect();
        let values = probe.values_at(open.len(), &|k, row| {
            row.copy_from_slice(&ends[open[k].end].point);
            row[open[k].axis] += open[k].sign * open[k].width;
        })?;
        for (side, value) in open.into_iter().zip(values) {
            side.see(ends[side.end].value - value, scales[side.axis]);
        }
    }
    let widths: Vec<f64> =
        sides.chunks(2).map(|pair| 0.5 * (pair[0].width + pair[1].width)).collect();
    let affordable = ((d * (d + 1) * ends.len()) as f64) < 0.25 * probe.left_of(1.0);
    let whole = (2..=MAX_HESSIAN).contains(&d) && affordable;
    let mut hessians =
        if whole { precisions(ends, &widths, probe)? } else { Vec::new() }.into_iter();

    let bell = |((end, sides), widths): ((&&End, &[Side]), &[f64])| {
        // At an edge, the mass lies to one side.
        let shift = |pair: &[Side]| match pair[0].width / pair[1].width {
            0.3..3.3 => 0.0,
            _ => 0.5 * (pair[1].width - pair[0].width),
        };
        let centre =
            end.point.iter().zip(sides.chunks(2)).map(|(x, pair)| x + shift(pair)).collect();
        let pairs = hessians.next().and_then(root).map(eigen).unwrap_or_default();
        let definite = (whole || d == 1)
            .then(|| d == 1 || pairs.iter().filter(|pair| pair.0 > FLAT).count() == d);
        let directions: Vec<_> =
            pairs.into_iter().map(|(value, u)| (sqrt(value).recip(), u)).collect();
        let metric = match dense(widths, &directions).filter(|_| !directions.is_empty()) {
            Some(full) => Metric::Dense(full),
            None => {
                Metric::Diagonal(Diagonal::new(widths.to_vec()).map_err(|_| ChainError::NoScale)?)
            }
        };
        let log_mass = end.value + 0.5 * d as f64 * log(TAU) + log_determinant(&metric, d);
        Ok(Bell { centre, metric, widths: widths.to_vec(), top: end.value, log_mass, definite })
    };
    ends.iter().zip(sides.chunks(2 * d)).zip(widths.chunks(d)).map(bell).collect()
}

/// Minus the Hessian at each of the `ends` in units of its `widths`, by central differences. A
/// coordinate with a kink, a step or an edge counts as independent of the others.
fn precisions(ends: &[&End], widths: &[f64], probe: &mut Probe) -> Result<Vec<Rows>, Failure> {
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
        let (regular, mut rows) = (|i: usize| (0.3..3.3).contains(&bend(i, i)), identity(d));
        for &(i, j) in pairs.iter().filter(|&&(i, j)| regular(i) && regular(j)) {
            rows[i][j] =
                if i == j { bend(i, i) } else { 0.5 * (bend(i, j) - bend(i, i) - bend(j, j)) };
            rows[j][i] = rows[i][j];
        }
        rows
    };
    Ok(ends.iter().zip(steps).zip(values.chunks(2 * pairs.len())).map(precision).collect())
}

#[test]
fn a_bell_has_the_mass_of_a_correlated_normal_law() {
    use crate::tune::testing::{Target, cube, probe, starts};
    let target: Target = &|x| -0.5 * ((x[0] / 3.0).powi(2) + ((x[1] - 2.0 * x[0]) / 0.01).powi(2));
    let (mut region, mut probe) = (cube(2, 5.0), probe(target, 2, false, 1));
    let start = starts(1, &mut region, &mut probe);
    let (ends, _) = super::climb::climb(&start, &region.scales, f64::INFINITY, &mut probe).unwrap();
    let bell = &bells(&[&ends[0]], &region.scales, &mut probe).unwrap()[0];
    assert!((bell.log_mass - log(TAU * 0.03)).abs() < 1e-3 && bell.definite == Some(true));
}
