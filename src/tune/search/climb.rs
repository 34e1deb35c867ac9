//! Many climbs side by side, so that their calls come in batches.

use alloc::vec::Vec;

use super::bell::Bell;
use crate::batch::Evaluation;
pub(in crate::tune) use crate::search::climb::Ending;
use crate::search::climb::runaway;
use crate::search::memory::{Limited, Memory, Whole};
use crate::tune::algebra::wide;
use crate::tune::chains::Chains;
use crate::tune::probe::{Failure, Probe};

/// Where a gradient takes fewer operations than this, a climb's own work counts, and only that many
/// go at once so that they stay in the cache.
const CHEAP: u64 = 4000;
const AT_ONCE: usize = 128;

type Climb<M> = crate::search::climb::Climb<Vec<f64>, f64, M>;

/// Where a climb ended.
#[derive(Clone, Debug)]
pub(in crate::tune) struct End {
    pub(in crate::tune) point: Vec<f64>,
    pub(in crate::tune) value: f64,
    /// A rough standard deviation of each coordinate there.
    pub(in crate::tune) widths: Vec<f64>,
    /// Where it began, with the log-density there.
    pub(in crate::tune) start: (Vec<f64>, f64),
    /// Whether that was a draw from beyond the region, as the start's mark says.
    pub(super) beyond: bool,
    pub(in crate::tune) ending: Ending,
}

impl End {
    /// The coordinate in which it has run away from a region with these `scales`, if any.
    pub(super) fn runaway(&self, scales: &[f64]) -> Option<usize> {
        runaway(&self.start.0, &self.point, scales)
    }

    pub(in crate::tune) fn is_stalled(&self) -> bool {
        self.ending == Ending::Stalled
    }
}

impl Chains {
    /// Chains at some `ends`.
    pub(in crate::tune) fn of<'a>(ends: impl IntoIterator<Item = &'a End>) -> Self {
        let (points, values): (Vec<_>, _) =
            ends.into_iter().map(|end| (&end.point[..], end.value)).unzip();
        Self { points: points.concat(), values, ..Self::default() }
    }
}

/// The gradients at the points of some `climbs`, by forward differences.
fn differences(
    climbs: &[&mut Climb<impl Memory<Vec<f64>, f64>>],
    scales: &Vec<f64>,
    probe: &mut Probe,
) -> Result<Vec<f64>, Failure> {
    let (d, count) = (probe.dimension, climbs.len() * probe.dimension);
    let steps: Vec<f64> =
        (0..count).map(|k| climbs[k / d].difference(k % d, scales, probe.epsilon)).collect();
    let values = probe.values_at(count, &|k, row| {
        row.copy_from_slice(&climbs[k / d].point);
        row[k % d] += steps[k];
    })?;
    Ok((0..count).map(|k| (values[k] - climbs[k / d].value) / steps[k]).collect())
}

/// Climbs from each of the `starts`, in a region with these `scales`. Any that are still on their
/// way after `most_calls` end there, and it says whether none were.
pub(in crate::tune) fn climb(
    starts: &Chains,
    (scales, known): (&[f64], &[(&End, &Bell)]),
    most_calls: f64,
    probe: &mut Probe,
) -> Result<(Vec<End>, bool), Failure> {
    match probe.dimension {
        ..=Whole::MOST => climb_with::<Whole>(starts, (scales, known), most_calls, probe),
        _ => climb_with::<Limited<_, _>>(starts, (scales, known), most_calls, probe),
    }
}

fn climb_with<M: Memory<Vec<f64>, f64>>(
    starts: &Chains,
    (scales, known): (&[f64], &[(&End, &Bell)]),
    most_calls: f64,
    probe: &mut Probe,
) -> Result<(Vec<End>, bool), Failure> {
    let (d, exact, limit) = (probe.dimension, probe.has_gradient, probe.calls as f64 + most_calls);
    let scales = &scales.to_vec();
    let at_once = match probe.target.evaluation() {
        Evaluation::Traced { operations: ..CHEAP } if exact => AT_ONCE,
        _ => usize::MAX,
    };
    let begin = |k: usize| (k, Climb::new(starts.row(k).to_vec(), starts.values[k], scales, exact));
    let end = |(k, climb): (usize, Climb<M>)| {
        let widths = (0..d).map(|i| climb.width(i, scales)).collect();
        let known = known.iter().find(|known| known.1.holds(&climb.point, climb.value));
        let beyond = starts.marks.get(k).is_some_and(|&reach| reach > 1.0);
        let Climb { point, value, start, ending, .. } = climb;
        let (start, ending) = ((start, starts.values[k]), ending.unwrap_or(Ending::Endless));
        match known.filter(|_| ending == Ending::Converged) {
            Some(&(top, _)) => (k, End { start, beyond, ..top.clone() }),
            None => (k, End { point, value, widths, start, beyond, ending }),
        }
    };
    let (mut waiting, mut open, mut ends) = ((0..starts.len()).map(begin), Vec::new(), Vec::new());
    let (mut points, mut first) = (Vec::new(), true);
    loop {
        ends.extend(open.extract_if(.., |own: &mut (_, Climb<M>)| own.1.ending.is_some()).map(end));
        open.extend(waiting.by_ref().take(at_once - open.len()));
        let calls = open.len() * if exact { 1 } else { d + 1 };
        if open.is_empty() || (probe.calls + calls as u64) as f64 > limit {
            break;
        }
        points.clear();
        open.iter().for_each(|(_, climb)| points.extend((0..d).map(|i| climb.trial(i))));
        let (values, gradients) = match core::mem::take(&mut first) && !exact {
            true => (starts.values.clone(), Vec::new()),
            false => probe.evaluate(&points, exact)?,
        };
        let mut moved = Vec::new();
        wide(
            #[inline(always)]
            || {
                for (k, ((_, climb), value)) in open.iter_mut().zip(values).enumerate() {
                    if !climb.see(value, probe.noise(climb.value), scales) {
                        continue;
                    } else if known.iter().any(|known| known.1.holds(&climb.point, value)) {
                        climb.ending = Some(Ending::Converged);
                    } else if exact {
                        climb.learn(&gradients[k * d..][..d], probe.noise(value), scales);
                    } else {
                        moved.push(climb);
                    }
                }
            },
        );
        let gradients = differences(&moved, scales, probe)?;
        for (climb, gradient) in moved.into_iter().zip(gradients.chunks(d)) {
            climb.learn(gradient, probe.noise(climb.value), scales);
        }
    }
    let whole = open.is_empty();
    ends.extend(open.into_iter().chain(waiting).map(end));
    ends.sort_unstable_by_key(|end| end.0);
    Ok((ends.into_iter().map(|end| end.1).collect(), whole))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tune::testing::{Target, cube, probe, starts};

    fn ends(target: Target, d: usize, exact: bool) -> Vec<End> {
        let (mut region, mut probe) = (cube(d, 5.0), probe(target, d, exact, 1));
        climb(&starts(40, &mut region, &mut probe), (&region.scales, &[]), f64::INFINITY, &mut probe)
            .unwrap()
            .0
    }

    #[test]
    fn climbs_converge_along_a_curved_valley_and_beside_a_stiff_coordinate() {
        let banana: Target = &|x| -100.0 * (x[1] - x[0] * x[0]).powi(2) - (1.0 - x[0]).powi(2);
        let stiff: Target = &|x| -1e6 * x[0] * x[0] - 0.01 * x[1] * x[1];
        for (target, exact) in [(banana, true), (banana, false), (stiff, true), (stiff, false)] {
            assert!(ends(target, 2, exact).iter().all(|end| end.value > -1e-3));
        }
    }

    #[test]
    fn steps_and_edges_do_not_stop_a_climb() {
        let stairs: Target = &|x| -x.iter().map(|x| x.abs().floor()).sum::<f64>();
        let corner: Target = &|x| {
            if x.iter().all(|&x| x > -4.9) {
                -x.iter().sum::<f64>() - 14.7
            } else {
                f64::NEG_INFINITY
            }
        };
        assert!(ends(corner, 3, false).iter().all(|end| end.is_stalled() && end.value > -0.01));
        // The first step of the compass is shorter than a stair.
        let ends = ends(&|x| stairs(&x.iter().map(|x| 4.0 * x).collect()), 3, false);
        assert!(ends.iter().all(|end| end.is_stalled() && end.value == 0.0));
    }
}
