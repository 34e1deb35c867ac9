//! Chains that step side by side under a fitted kernel, and the step size at which they accept as
//! often as wanted.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::{Failure, Probe, SHARE, in_shares};
use crate::batch::Lent;
use crate::chain::engine::Engine;
use crate::kernel::fitted::{Buffers, FittedKernel};
use crate::kernel::{Bridge, Level, StepCounts, Walker};
use crate::real::{InstructionSet, LANES, Mask};
use crate::run::parallel::{Job, in_lanes};
use crate::{Batched, ChainError, Generator, Noise, Real};

/// The log-odds of acceptance fall by 1 to 3 for each factor of e in the step size.
const GAIN: f64 = 0.3;
/// Enough rounds to cross 30 powers of ten.
const SEARCH_ROUNDS: u32 = 64;

pub(crate) type Trial = FittedKernel<Vec<f64>>;

/// What each chain does, and what it then has as its mark.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Task {
    /// That many steps. The mark is the mean of β.
    Steps(u32),
    /// The same, and the chain's averages.
    Watch(u32),
    /// That many local moves on π·min(w/c, e^cap)^(power − 1). The mark is log(w/c).
    Tilted { moves: u32, power: f64, cap: f64 },
    /// Steps until it lands, but no more than that many. The mark is 1 if it has not.
    Escape(u32),
    /// A move to the end of a forward path, wherever that is. The mark is log(W/c).
    Draw,
}

/// Independent chains, with a row or an entry for each.
#[derive(Clone, Debug, Default)]
pub(crate) struct Chains {
    pub(crate) points: Vec<f64>,
    /// The log-densities.
    pub(crate) values: Vec<f64>,
    pub(crate) marks: Vec<f64>,
    /// The gradients, after Hamiltonian moves with no teleport.
    pub(crate) gradients: Vec<f64>,
    /// After [`Task::Watch`], the mean of each coordinate along the chain, and its variance.
    pub(crate) means: Vec<f64>,
    pub(crate) variances: Vec<f64>,
}

impl Chains {
    /// Chains at those of the `points` that lie inside the support, each marked with its index.
    pub(crate) fn at(points: Vec<f64>, probe: &mut Probe) -> Result<Self, Failure> {
        let all = Self { values: probe.values(&points)?, points, ..Self::default() };
        let inside = (0..all.len()).filter(|&index| all.values[index].is_finite());
        Ok(Self { marks: inside.clone().map(|index| index as f64).collect(), ..all.select(inside) })
    }

    /// The ends of `count` forward paths, with log(W/c) as their marks. Their log-densities are right
    /// only if the ladder is empty.
    pub(crate) fn drawn(count: usize, kernel: &Trial, probe: &mut Probe) -> Result<Self, Failure> {
        let (points, values) = (vec![0.0; count * probe.dimension], vec![f64::NEG_INFINITY; count]);
        let mut draws = Self { points, values, ..Self::default() };
        draws.advance(kernel, Task::Draw, probe)?;
        Ok(draws)
    }

    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }

    pub(crate) fn row(&self, index: usize) -> &[f64] {
        let dimension = self.points.len() / self.len();
        &self.points[index * dimension..][..dimension]
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = &[f64]> {
        (0..self.len()).map(|index| self.row(index))
    }

    pub(crate) fn select(&self, indices: impl IntoIterator<Item = usize>) -> Self {
        let mut selection = Self::default();
        for index in indices {
            selection.points.extend_from_slice(self.row(index));
            selection.values.push(self.values[index]);
        }
        selection
    }

    /// `count` chains at even intervals, some of them twice if there are too few.
    pub(crate) fn resized(&self, count: usize) -> Self {
        self.select((0..count).map(|index| index * self.len() / count))
    }

    /// `count` chains drawn systematically by `weights`, which sum to one.
    pub(crate) fn resampled(&self, weights: &[f64], count: usize, rng: &mut Generator) -> Self {
        let (mut due, mut indices): (f64, _) = (rng.uniform(), Vec::new());
        for (index, weight) in weights.iter().enumerate() {
            due += weight * count as f64;
            while due >= 1.0 {
                indices.push(index);
                due -= 1.0;
            }
        }
        self.select(indices.into_iter().cycle().take(count))
    }

    pub(crate) fn append(&mut self, other: Self) {
        self.points.extend(other.points);
        self.values.extend(other.values);
        self.marks.extend(other.marks);
        self.gradients.extend(other.gradients);
        self.means.extend(other.means);
        self.variances.extend(other.variances);
    }

    /// Has every chain do the `task`, and returns what they did in it.
    pub(crate) fn advance(
        &mut self,
        kernel: &Trial,
        task: Task,
        probe: &mut Probe,
    ) -> Result<StepCounts, Failure> {
        probe.afford(self.len() as u64 * most_calls(kernel, task))?;
        let (generators, target) = (probe.streams.split(self.len()), &probe.target);
        // To set up an engine costs more than a call or two.
        let size = if most_calls(kernel, task) <= 1 { SHARE } else { LANES };
        let blocks = in_shares(self.len(), size, &|lanes: Range<usize>| {
            let rng = generators(lanes.start);
            let job = Block { target, kernel, chains: self, lanes, task };
            in_lanes::<f64, f64, _>(InstructionSet::detect(), rng, job)
        });
        let (mut ends, mut counts) = (Self::default(), StepCounts::default());
        for block in blocks {
            let (own_ends, own_counts, nans) = block?;
            nans.iter().for_each(|row| probe.hazards.note_nan(row));
            ends.append(own_ends);
            counts += own_counts;
        }
        *self = ends;
        probe.spend(counts.density_calls).map(|()| counts)
    }
}

/// The most density calls that one chain makes in a `task`.
pub(crate) fn most_calls(kernel: &Trial, task: Task) -> u64 {
    // A Hamiltonian move needs the gradient at its start too.
    let calls = |gradients: u32, moves: u64| {
        u64::from(gradients.max(1)) * moves + u64::from(gradients.min(1))
    };
    let local = |moves: u32| calls(kernel.moves.gait.gradients(), moves.into());
    let path = kernel.jump.as_ref().map(|jump| match jump.ladder.len() as u64 {
        0 => 0,
        levels => calls(jump.bridge.gait.gradients(), levels),
    });
    match task {
        Task::Draw => 1 + path.unwrap_or(0),
        Task::Tilted { moves, .. } => local(moves),
        Task::Steps(steps) | Task::Watch(steps) | Task::Escape(steps) => {
            u64::from(steps) * (local(kernel.repeats) + path.map_or(0, |path| 1 + 2 * path))
        }
    }
}

/// The chains that share an engine, a set of lanes at a time.
struct Block<'a> {
    target: &'a Batched<'a, Vec<f64>>,
    kernel: &'a Trial,
    chains: &'a Chains,
    lanes: Range<usize>,
    task: Task,
}

impl Job<f64> for Block<'_> {
    /// With the points at which the target was NaN.
    type Output = Result<(Chains, StepCounts, Vec<Vec<f64>>), ChainError<Vec<f64>>>;

    fn run<R: Real<Scalar = f64>>(self, noise: impl Noise<R>) -> Self::Output {
        let (lanes, mut ends) = (self.lanes.clone(), Chains::default());
        let first = self.chains.row(lanes.start).to_vec();
        let mut engine = Engine::new(self.target, self.kernel, first, noise)?;
        // Whether a NaN is far from the mass is judged once that is known.
        (engine.site.watch.settled, engine.site.watch.nans.1) = (false, usize::MAX);
        for first in lanes.clone().step_by(R::WIDTH) {
            ends.append(self.advance::<R>(&mut engine, first..lanes.end.min(first + R::WIDTH))?);
        }
        Ok((ends, engine.site.counts, engine.site.watch.nans.0))
    }
}

impl Block<'_> {
    fn advance<R: Real<Scalar = f64>>(
        &self,
        engine: &mut Engine<Vec<f64>, R, Buffers<Vec<f64>, R>, impl Noise<R>>,
        lanes: Range<usize>,
    ) -> Result<Chains, Failure> {
        let (&Self { target, kernel, chains, task, .. }, count) = (self, lanes.len());
        let site = &mut engine.site;
        for (lane, index) in lanes.enumerate() {
            site.position
                .iter_mut()
                .zip(chains.row(index))
                .for_each(|(x, &at)| x.set_lane(lane, at));
            site.log_density.set_lane(lane, chains.values[index]);
        }
        let mut active = R::from_fn(|lane| lane as f64).is_lt(R::lit(count as f64));
        let rows = |vector: &[R]| -> Vec<f64> {
            let mut rows = vec![0.0; count * vector.len()];
            for (i, x) in vector.iter().enumerate() {
                (0..count).for_each(|lane| rows[lane * vector.len() + i] = x.lane(lane));
            }
            rows
        };

        let (mut ends, mut marks) = (Chains::default(), R::lit(0.0));
        match (task, &kernel.jump) {
            (Task::Steps(steps) | Task::Watch(steps) | Task::Escape(steps), _) => {
                let origin =
                    if matches!(task, Task::Watch(_)) { site.position.clone() } else { vec![] };
                let [mut means, mut squares] = [(); 2].map(|()| vec![R::lit(0.0); origin.len()]);
                for _ in 0..steps {
                    engine.step(target, kernel, active);
                    engine.site.status()?;
                    marks += engine.site.visit.beta / f64::from(steps);
                    for (i, (&x, &origin)) in engine.site.position.iter().zip(&origin).enumerate() {
                        means[i] += (x - origin) / f64::from(steps);
                        squares[i] += (x - origin).square() / f64::from(steps);
                    }
                    if matches!(task, Task::Escape(_)) {
                        active = active & !engine.site.visit.landed;
                    }
                    if !active.any() {
                        break;
                    }
                }
                for ((mean, square), &origin) in means.iter_mut().zip(&mut squares).zip(&origin) {
                    (*mean, *square) = (origin + *mean, *square - mean.square());
                }
                (ends.means, ends.variances) = (rows(&means), rows(&squares));
                if matches!(task, Task::Escape(_)) {
                    marks = R::select(active, R::lit(1.0), R::lit(0.0));
                }
            }
            (Task::Tilted { moves, power, cap }, Some(jump)) => {
                let walker = &mut Walker { target: &Lent { target, program: None }, site };
                let excess = jump.teleport.log_excess(walker, None, walker.log_density(), active).0;
                let mut level = Level { teleport: &jump.teleport, power, cap: R::lit(cap), excess };
                let (work, noise) = (&mut engine.workspace.moves, &mut engine.noise);
                (0..moves).for_each(|_| {
                    kernel.moves.step_tilted(walker, work, &mut level, noise, active)
                });
                marks = level.excess;
            }
            (Task::Draw | Task::Tilted { .. }, _) => {
                let (work, noise) = (&mut engine.workspace, &mut engine.noise);
                let excess = kernel.land(&mut Walker { target, site }, work, noise, active);
                let weighs = excess.is_finite();
                marks = R::select(weighs, excess, R::lit(f64::NEG_INFINITY));
                if let Some((jump, (draw, _))) = kernel.jump.as_ref().zip(work.jump.as_ref()) {
                    site.position.clone_from(draw);
                    let walker = &mut Walker { target, site };
                    let at_zero =
                        jump.teleport.log_excess(walker, None, R::lit(0.0), weighs & active).0;
                    site.log_density = R::select(weighs, marks - at_zero, marks);
                }
            }
        }
        let site = &mut engine.site;
        site.status()?;
        if kernel.jump.is_none() && kernel.moves.gait.gradients() > 0 {
            ends.gradients = rows(&engine.workspace.moves.start.gradient);
        }
        (ends.points, ends.values, ends.marks) =
            (rows(&site.position), rows(&[site.log_density]), rows(&[marks]));
        Ok(ends)
    }
}

/// Steers the step size of a kernel towards a rate of acceptance.
pub(crate) struct Controller<'a> {
    /// The kernel with a step size.
    pub(crate) kernel: &'a dyn Fn(f64) -> Trial,
    pub(crate) goal: f64,
    /// The largest step size of any use.
    pub(crate) largest: f64,
    /// The steps in a round.
    pub(crate) steps: u32,
}

impl Controller<'_> {
    /// Takes a round of steps, and moves `size` by this `share` of the correction. Returns the
    /// logarithm of the whole correction, and what the chains did.
    pub(crate) fn round(
        &self,
        size: &mut f64,
        share: f64,
        chains: &mut Chains,
        probe: &mut Probe,
    ) -> Result<(f64, StepCounts), Failure> {
        let counts = chains.advance(&(self.kernel)(*size), Task::Steps(self.steps), probe)?;
        let rejected = counts.proposed - counts.accepted;
        let odds = (counts.accepted as f64 + 0.5) / (rejected as f64 + 0.5);
        let correction = GAIN * libm::log(odds * (1.0 - self.goal) / self.goal);
        let correction = correction.min(libm::log(self.largest / *size));
        *size *= libm::exp(share * correction);
        Ok((correction, counts))
    }

    /// Roughly the right step size, from any first guess, and then to a few per cent in that many
    /// `more` rounds. A flat target takes any size, and gets the last one tried.
    pub(crate) fn search(
        &self,
        size: &mut f64,
        more: u32,
        chains: &mut Chains,
        probe: &mut Probe,
    ) -> Result<(), Failure> {
        let mut previous = 0.0;
        for round in 1..=SEARCH_ROUNDS {
            let (correction, _) = self.round(size, 1.0, chains, probe)?;
            if correction.abs() < GAIN / 2.0 || correction * previous < 0.0 {
                break;
            } else if round == SEARCH_ROUNDS && correction < 0.0 {
                return Err(ChainError::NoScale);
            }
            previous = correction;
        }
        (0..more)
            .try_for_each(|k| self.round(size, 2.0 / f64::from(k + 2), chains, probe).map(drop))
    }
}
