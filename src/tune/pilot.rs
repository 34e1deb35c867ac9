//! A pilot run, which gives no estimate, and the choice of moves that rests on it.

use super::length::SHARE;
use crate::fit::Fitted;
use crate::fit::moves::{longer, step_cost};
use crate::fit::scouts::FEW_CHARTS;
use crate::kernel::fitted::moves::{Gait, walk_size};
use crate::probe::chains::{Chains, Task, Trial, most_calls};
use crate::probe::{Failure, Probe};

/// The pilot's chains and their first steps, which double until they are long beside their memory.
const PILOT: (usize, u32) = (64, 16);
const MAX_STEPS: u32 = 1024;
/// A long memory of this many mean tours shows that a few are very long: with a gradient, and without.
const STICKY: [f64; 2] = [4.0, 12.0];
/// A target with shorter tours than this is nearly normal. Up to the second number the teleport can do
/// without P₀.
const NEARLY_NORMAL: f64 = 1.6;
const ALONE: f64 = 2.5;
/// With longer tours than this, a tail is likely to widen as it goes. They are then twice as long again,
/// up to that many steps.
const FAR_FROM_NORMAL: (f64, u32) = (4.0, 13);
/// They are needed if more of the scouts than this came to places where the reference is thin.
const THIN: f64 = 0.1;
/// So they are if short ones take this many tours for an effective draw.
const POOR: f64 = 4.0;
/// Among several charts they may gain nothing, and an effective draw may then cost this much more.
const DEARER: f64 = 2.0;

/// What a pilot run showed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pilot {
    /// Infinite with no teleport.
    pub(super) mean_tour: f64,
    /// The steps for an effective draw of the slowest coordinate.
    pub(super) memory: f64,
    pub(super) calls_per_step: f64,
    /// Whether some chains stayed in one place for many times the mean tour.
    pub(super) sticks: bool,
}

impl Pilot {
    /// What that many `steps` of the `chains` show: the variance between their means, against that within them.
    fn measure(
        chains: &mut Chains,
        (kernel, steps): (&Trial, u32),
        probe: &mut Probe,
    ) -> Result<Self, Failure> {
        let counts = chains.advance(kernel, Task::Watch(steps), probe)?;
        let (d, count) = (probe.dimension, chains.len() as f64);
        let memory = |i: usize| {
            let mean = |rows: &[f64]| rows.iter().skip(i).step_by(d).sum::<f64>() / count;
            let (centre, within) = (mean(&chains.means), mean(&chains.variances));
            let squares =
                chains.means.iter().skip(i).step_by(d).map(|x| (x - centre) * (x - centre));
            f64::from(steps - 1) * squares.sum::<f64>() / (count - 1.0) / within
        };
        let made = count * f64::from(steps);
        let mean_tour = match kernel.jump {
            Some(_) => made / (counts.landings as f64).max(1.0),
            None => f64::INFINITY,
        };
        let memory = (0..d).map(memory).fold(0.5, f64::max).min(f64::from(MAX_STEPS));
        Ok(Self {
            mean_tour,
            memory,
            calls_per_step: counts.density_calls as f64 / made,
            sticks: steps >= MAX_STEPS / 4
                && memory > STICKY[usize::from(!probe.has_gradient)] * mean_tour,
        })
    }
}

/// Watches chains that begin at the `members`, in ever longer stretches.
pub(super) fn pilot(kernel: &Trial, members: &Chains, probe: &mut Probe) -> Result<Pilot, Failure> {
    let affords = |count: usize, steps, probe: &Probe| {
        (count as u64 * most_calls(kernel, Task::Steps(steps))) as f64 <= 0.1 * probe.left_of(1.0)
    };
    let (count, mut steps) =
        if affords(PILOT.0, PILOT.1, probe) { PILOT } else { (PILOT.0 / 2, PILOT.1 / 4) };
    let mut chains = members.resized(count);
    loop {
        let pilot = Pilot::measure(&mut chains, (kernel, steps), probe)?;
        if 2.0 * pilot.memory <= f64::from(steps)
            || steps == MAX_STEPS
            || !affords(count, 8 * steps, probe)
        {
            return Ok(Pilot { memory: pilot.memory.min(STICKY[1] * pilot.mean_tour), ..pilot });
        }
        steps = (3.0 * pilot.memory).min(f64::from(8 * steps)).min(MAX_STEPS.into()) as u32;
    }
}

/// A pilot run, after choosing how much P₀ the `fitted` kernel gets. Where the reference has the heavier
/// tails it needs little or none. Where not, long trajectories leave a tail far sooner than short
/// ones, which would wander in it. With `hamiltonian`, it keeps its moves in any case.
pub(super) fn choose_moves(
    Fitted { kernel, members, mean_tour, thin, .. }: &mut Fitted,
    hamiltonian: bool,
    probe: &mut Probe,
) -> Result<Pilot, Failure> {
    if *thin == 0.0 && *mean_tour < ALONE && !hamiltonian {
        let moves = kernel.with_moves(Gait::Walk, walk_size(probe.dimension)).moves;
        (kernel.moves, kernel.repeats) = (moves, 0);
    }
    let calls = |kernel: &Trial| 1e5 * most_calls(kernel, Task::Steps(1)) as f64;
    let Some(trial) = longer(kernel).filter(|_| calls(kernel) < probe.left_of(SHARE)) else {
        return pilot(kernel, members, probe);
    };
    // Scouts have tried the short ones on an intricate shape.
    let charts = kernel.moves.charts.len();
    let needed = *thin > THIN && charts <= FEW_CHARTS;
    if needed && charts == 1 && *mean_tour >= NEARLY_NORMAL {
        *kernel = trial;
        if let Gait::Split(steps) = &mut kernel.moves.gait
            && *mean_tour > FAR_FROM_NORMAL.0
        {
            *steps = (2 * *steps).min(FAR_FROM_NORMAL.1).max(*steps);
        }
        return pilot(kernel, members, probe);
    }
    let short = pilot(kernel, members, probe)?;
    let most = if !needed { POOR } else { f64::from(short.mean_tour < NEARLY_NORMAL) };
    if short.memory < most * short.mean_tour {
        return Ok(short);
    }
    let long = pilot(&trial, members, probe)?;
    let price = |kernel: &Trial, pilot: Pilot| pilot.memory * step_cost(kernel, probe);
    if charts > 1 && price(&trial, long) > DEARER * price(kernel, short) {
        return Ok(Pilot { sticks: long.sticks, ..short });
    }
    *kernel = trial;
    Ok(long)
}
