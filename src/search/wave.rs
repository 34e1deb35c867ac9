//! Many climbs side by side, so that their calls come in batches.

use alloc::vec::Vec;
use core::f64::consts::TAU;
use core::mem::replace;

use libm::{log, sqrt};

use super::bell::Bell;
use crate::batch::Evaluation;
pub(crate) use crate::peak::climb::Ending;
use crate::peak::climb::runaway;
use crate::peak::memory::{Limited, Memory, Whole};
use crate::probe::algebra::wide;
use crate::probe::chains::Chains;
use crate::probe::{Failure, Probe};

/// Where a gradient takes fewer operations than this, a climb's own work counts, and only that many
/// go at once so that they stay in the cache.
const CHEAP: u64 = 4000;
const AT_ONCE: usize = 128;
/// The last few climbs of a wave hold up the lanes: that many, or one in that many. One is left out if
/// in that many rounds it has made less than this share of the way to a height that matters.
const STRAGGLERS: (usize, usize) = (4, 40);
const PATIENCE: u32 = 32;
const HEADWAY: f64 = 0.1;
/// A start of a hunt that lies more than this many scales from the best peak climbs on larger ones.
const FAR: f64 = 64.0;

type Climb<M> = crate::peak::climb::Climb<Vec<f64>, f64, M>;

/// Where a climb ended.
#[derive(Clone, Debug)]
pub(crate) struct End {
    pub(crate) point: Vec<f64>,
    pub(crate) value: f64,
    /// A rough standard deviation of each coordinate there.
    pub(crate) widths: Vec<f64>,
    /// Where it began, with the log-density there.
    pub(crate) start: (Vec<f64>, f64),
    /// Whether that was a draw from beyond the region, as the start's mark says.
    pub(super) beyond: bool,
    pub(crate) ending: Ending,
}

impl End {
    /// The coordinate in which it has run away from a region with these `scales`, if any.
    pub(super) fn runaway(&self, scales: &[f64]) -> Option<usize> {
        runaway(&self.start.0, &self.point, scales)
    }

    pub(crate) fn is_stalled(&self) -> bool {
        self.ending == Ending::Stalled
    }
}

impl Chains {
    /// Chains at some `ends`.
    pub(crate) fn of<'a>(ends: impl IntoIterator<Item = &'a End>) -> Self {
        let (points, values): (Vec<_>, _) =
            ends.into_iter().map(|end| (&end.point[..], end.value)).unzip();
        Self { points: points.concat(), values, ..Self::default() }
    }
}

/// The gradients at the points of some `climbs`, by forward differences.
fn differences(
    climbs: &[&mut Open<impl Memory<Vec<f64>, f64>>],
    probe: &mut Probe,
) -> Result<Vec<f64>, Failure> {
    let (d, count) = (probe.dimension, climbs.len() * probe.dimension);
    let step = |own: &Open<_>, i| own.climb.difference(i, &own.scales, probe.epsilon);
    let steps: Vec<f64> = (0..count).map(|k| step(climbs[k / d], k % d)).collect();
    let values = probe.values_at(count, &|k, row| {
        row.copy_from_slice(&climbs[k / d].climb.point);
        row[k % d] += steps[k];
    })?;
    Ok((0..count).map(|k| (values[k] - climbs[k / d].climb.value) / steps[k]).collect())
}

/// A smooth peak that has been found already.
pub(super) type Known<'a> = (&'a End, &'a Bell);

/// Climbs from each of the `starts`, in a region with these `scales`. Any that are still on their
/// way after `most_calls` end there, and it says whether none were.
///
/// A search gives the peaks that are `known`. A climb then stops as soon as it is on one, and the last
/// few are left out if they make no headway at a depth that cannot matter.
pub(crate) fn climb(
    starts: &Chains,
    (scales, known): (&[f64], Option<&[Known]>),
    most_calls: f64,
    probe: &mut Probe,
) -> Result<(Vec<End>, bool), Failure> {
    let wave = Wave { starts, scales, known, limit: probe.calls as f64 + most_calls };
    match probe.dimension {
        ..=Whole::MOST => wave.climb::<Whole>(probe),
        _ => wave.climb::<Limited<_, _>>(probe),
    }
}

struct Wave<'a> {
    starts: &'a Chains,
    scales: &'a [f64],
    known: Option<&'a [Known<'a>]>,
    limit: f64,
}

/// A climb that is on its way.
struct Open<M> {
    climb: Climb<M>,
    scales: Vec<f64>,
    /// The index of its start, and its height when last looked at.
    index: usize,
    before: f64,
}

impl Wave<'_> {
    fn open<M: Memory<Vec<f64>, f64>>(&self, index: usize, exact: bool) -> Open<M> {
        let (start, mut scales) = (self.starts.row(index), self.scales.to_vec());
        // Only the draws of the region have marks.
        if let Some([(top, _), ..]) = self.known.filter(|_| self.starts.marks.is_empty()) {
            for (scale, (x, top)) in scales.iter_mut().zip(start.iter().zip(&top.point)) {
                *scale = scale.max((x - top).abs() / FAR);
            }
        }
        let climb = Climb::new(start.to_vec(), self.starts.values[index], &scales, exact);
        Open { climb, scales, index, before: f64::NEG_INFINITY }
    }

    fn top_under<M>(&self, climb: &Climb<M>) -> Option<&End> {
        let mut known = self.known.into_iter().flatten();
        known.find(|known| known.1.holds(&climb.point, climb.value)).map(|known| known.0)
    }

    fn end(&self, open: Open<impl Memory<Vec<f64>, f64>>) -> (usize, End) {
        let Open { climb, scales, index: k, .. } = open;
        let (point, value, widths, ending) = match self.top_under(&climb) {
            Some(top) => (top.point.clone(), top.value, top.widths.clone(), top.ending),
            None => {
                let widths = (0..scales.len()).map(|i| climb.width(i, &scales)).collect();
                (climb.point, climb.value, widths, climb.ending.unwrap_or(Ending::Endless))
            }
        };
        let beyond = self.starts.marks.get(k).is_some_and(|&reach| reach > 1.0);
        (
            k,
            End {
                point,
                value,
                widths,
                start: (climb.start, self.starts.values[k]),
                beyond,
                ending,
            },
        )
    }

    /// The [floor](super::floor) beside the best of some `ends`.
    fn floor<'e>(&self, ends: impl Iterator<Item = &'e End>) -> f64 {
        let best = ends
            .filter(|end| end.ending != Ending::Endless)
            .max_by(|a, b| a.value.total_cmp(&b.value));
        best.map_or(f64::NEG_INFINITY, |End { value, widths, .. }| {
            let log_volume: f64 = widths.iter().map(|width| log(sqrt(TAU) * width)).sum();
            super::floor(value + log_volume, self.scales)
        })
    }

    fn climb<M: Memory<Vec<f64>, f64>>(
        &self,
        probe: &mut Probe,
    ) -> Result<(Vec<End>, bool), Failure> {
        let (starts, d, exact) = (self.starts, probe.dimension, probe.has_gradient);
        let at_once = match probe.target.evaluation() {
            Evaluation::Traced { operations: ..CHEAP } if exact => AT_ONCE,
            _ => usize::MAX,
        };
        let mut waiting = (0..starts.len()).map(|k| self.open(k, exact));
        let (mut open, mut ends, mut points) = (Vec::<Open<M>>::new(), Vec::new(), Vec::new());
        for round in 0.. {
            ends.extend(
                open.extract_if(.., |own| own.climb.ending.is_some()).map(|own| self.end(own)),
            );
            open.extend(waiting.by_ref().take(at_once - open.len()));
            if let Some(known) = self.known.filter(|_| round % PATIENCE == 0) {
                let few =
                    open.len() + waiting.len() <= STRAGGLERS.0.max(starts.len() / STRAGGLERS.1);
                let all = ends.iter().map(|end| &end.1).chain(known.iter().map(|known| known.0));
                let floor = if few { self.floor(all) } else { f64::NEG_INFINITY };
                open.retain_mut(|Open { climb, before, .. }| {
                    climb.value - replace(before, climb.value) >= HEADWAY * (floor - climb.value)
                });
            }
            let calls = open.len() * if exact { 1 } else { d + 1 };
            if open.is_empty() || (probe.calls + calls as u64) as f64 > self.limit {
                break;
            }
            points.clear();
            open.iter().for_each(|own| points.extend((0..d).map(|i| own.climb.trial(i))));
            let (values, gradients) = match round == 0 && !exact {
                true => (starts.values.clone(), Vec::new()),
                false => probe.evaluate(&points, exact)?,
            };
            let mut moved = Vec::new();
            wide(
                #[inline(always)]
                || {
                    for (k, (own, value)) in open.iter_mut().zip(values).enumerate() {
                        let Open { climb, scales, .. } = own;
                        let rose = climb.see(value, probe.noise(climb.value), scales);
                        if self.top_under(climb).is_some() {
                            climb.ending = Some(Ending::Converged);
                        } else if rose && exact {
                            climb.learn(&gradients[k * d..][..d], probe.noise(value), scales);
                        } else if rose {
                            moved.push(own);
                        }
                    }
                },
            );
            let gradients = differences(&moved, probe)?;
            for (Open { climb, scales, .. }, gradient) in moved.into_iter().zip(gradients.chunks(d))
            {
                climb.learn(gradient, probe.noise(climb.value), scales);
            }
        }
        let whole = open.is_empty();
        ends.extend(open.into_iter().chain(waiting).map(|own| self.end(own)));
        ends.sort_unstable_by_key(|end| end.0);
        Ok((ends.into_iter().map(|end| end.1).collect(), whole))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::probe::testing::{Target, bells, cube, probe, squares, starts};

    fn ends(target: Target, d: usize, exact: bool) -> Vec<End> {
        let (mut region, mut probe) = (cube(d, 5.0), probe(target, d, exact, 1));
        climb(
            &starts(40, &mut region, &mut probe),
            (&region.scales, None),
            f64::INFINITY,
            &mut probe,
        )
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
    fn both_memories_reach_the_top_of_a_correlated_bell() {
        let walk: Target =
            &|x| -x.windows(2).map(|x| 50.0 * (x[1] - x[0]).powi(2)).sum::<f64>() - squares(x);
        for d in [Whole::MOST, Whole::MOST + 1] {
            for End { value, ending, .. } in ends(walk, d, true) {
                // Ends within that height of each other count as one peak.
                assert!(
                    value > -crate::peak::LEVEL && ending == Ending::Converged,
                    "{d}: {value} {ending:?}"
                );
            }
        }
    }

    #[test]
    fn a_climb_stops_early_on_a_known_peak_but_not_on_its_neighbour() {
        let target: Target = &|x| bells(x, &[[1.0, 1.0, 0.0], [0.1, 0.3, 1.5]]);
        let (mut region, mut probe) = (cube(2, 3.0), probe(target, 2, true, 1));
        let (starts, scales) = (starts(200, &mut region, &mut probe), &region.scales[..]);
        let mut run = |known| {
            let before = probe.calls;
            let ends = climb(&starts, (scales, known), f64::INFINITY, &mut probe).unwrap().0;
            (probe.calls - before, ends.iter().filter(|end| end.point[0] > 1.0).count(), ends)
        };
        let (calls, neighbours, ends) = run(None);
        let top = ends.iter().find(|end| end.point[0] < 1.0).unwrap();
        let bell = crate::search::bell::bells(&[top], scales, &mut self::probe(target, 2, true, 1))
            .unwrap();
        let known = [(top, &bell[0])];
        let (fewer, still, _) = run(Some(&known));
        assert!(
            3 * fewer < 2 * calls && neighbours > 10 && 10 * still >= 9 * neighbours,
            "{fewer} {calls} {still} {neighbours}"
        );
    }

    #[test]
    fn a_slow_climb_is_left_out_only_where_it_is_too_low_to_matter() {
        for (depth, kept) in [(1000.0, 1), (5.0, 2)] {
            // Beyond 10 lies a narrow valley that winds on and on, and rises very little.
            let valley = |x: &[f64]| -1e3 * (x[1] - x[0].sin()).powi(2) + 1e-3 * x[0] - depth;
            let target: Target = &|x| if x[0] < 10.0 { -squares(x) } else { valley(x) };
            let mut probe = probe(target, 2, true, 1);
            let starts = Chains::at(alloc::vec![1.0, 1.0, 20.0, 0.0], &mut probe).unwrap();
            let ends = climb(&starts, (&[1.0; 2], Some(&[])), f64::INFINITY, &mut probe).unwrap().0;
            assert_eq!(ends.len(), kept);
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
