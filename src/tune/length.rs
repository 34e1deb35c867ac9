//! The length of a default run, from a pilot run that gives no estimate.

use libm::sqrt;

use super::Gait;
use super::chains::{Chains, Task, Trial, most_calls};
use super::fit::Fitted;
use super::probe::{Failure, Probe};
use super::scouts::FEW_CHARTS;
use crate::density::Metric;
use crate::kernel::fitted::moves::walk_size;
use crate::kernel::{Goal, StepCounts};
use crate::run::DEFAULT_TOURS;

/// The effective draws of each coordinate in a default run.
const EFFECTIVE_DRAWS: u64 = 10_000;
/// The checks on an error bar need some thousands of tours.
pub(super) const FEWEST_TOURS: f64 = 2048.0;
/// A default run goes on to that many tours while it takes fewer operations than this. No one long
/// tour may weigh too much, so it takes more where the reference is thin in places, and more again
/// where the fit had to follow the tails.
const FREE: [(u64, f64); 3] =
    [(DEFAULT_TOURS, 1e8), (DEFAULT_TOURS, 1e9), (4 * DEFAULT_TOURS, 6e9)];
/// The pilot's chains and their first steps, which double until they are long beside their memory.
const PILOT: (usize, u32) = (64, 16);
const MAX_STEPS: u32 = 1024;
/// A long memory of this many mean tours shows that a few are very long: with a gradient, and without.
const STICKY: [f64; 2] = [4.0, 12.0];
/// The pilot's measure of that memory is rough. So a run by batch means is this many times as long as
/// it says, and one by tours may be that many.
const MARGIN: f64 = 2.0;
const LONGEST: f64 = 6.0;
/// The tours that the lanes of a block could make while they wait for the last one.
const IDLE_TOURS: f64 = 128.0;
/// A target with shorter tours than this is nearly normal. Up to the second number the teleport can do
/// without P₀.
const NEARLY_NORMAL: f64 = 1.6;
const ALONE: f64 = 2.5;
/// Long trajectories are this many times as long as short ones, up to that angle. Their steps are a share
/// of the size that suits the bulk, and at most the second number, since that would stick in a tail.
const LONGER: f64 = 2.5;
const LONG_ANGLE: f64 = 3.0;
const GENTLE: (f64, f64) = (0.6, 0.7);
/// With longer tours than this, a tail is likely to widen as it goes. They are then twice as long again,
/// up to that many steps.
const FAR_FROM_NORMAL: (f64, u32) = (4.0, 13);
/// They are needed if more of the scouts than this came to places where the reference is thin.
const THIN: f64 = 0.1;
/// So they are if short ones take this many tours for an effective draw.
const POOR: f64 = 4.0;
/// Among several charts they may gain nothing, and an effective draw may then cost this much more.
const DEARER: f64 = 2.0;
/// A run's 512 batches need this many effective draws in all.
const BATCH_DRAWS: f64 = 512.0 * 30.0;
/// The share of what a budget has left that a run is sized for, since tours differ in length.
const SHARE: f64 = 0.85;

/// The operations in a step of `kernel`, for one lane.
pub(super) fn step_cost(kernel: &Trial, probe: &Probe) -> f64 {
    let operations = |metric: &Metric| (metric.operations() + 30) as f64;
    let charts: f64 =
        kernel.moves.charts.iter().map(|chart| operations(chart.law().parts().1)).sum();
    let laws = kernel.jump.iter().flat_map(|jump| jump.teleport.reference().components());
    let reference: f64 = laws.map(|component| operations(component.law().parts().1)).sum();
    let call = probe.cost() + 20.0 * probe.dimension as f64 + charts;
    most_calls(kernel, Task::Steps(1)) as f64 * call + 2.0 * reference
}

/// The calls with which a run looks for poles and coarse floats, and makes its first landings.
pub(super) fn overhead(dimension: usize) -> f64 {
    600.0 + 100.0 * dimension as f64
}

/// What a pilot run showed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pilot {
    /// Infinite with no teleport.
    pub(super) mean_tour: f64,
    /// The steps for an effective draw of the slowest coordinate.
    memory: f64,
    calls_per_step: f64,
    /// Whether some chains stayed in one place for many times the mean tour.
    pub(super) sticks: bool,
}

/// Chains that are being watched.
struct Watch {
    chains: Chains,
    /// The steps in a stretch.
    steps: u32,
}

impl Watch {
    fn affords(&self, kernel: &Trial, stretches: u32, probe: &Probe) -> bool {
        let calls = most_calls(kernel, Task::Steps(stretches * self.steps));
        (self.chains.len() as u64 * calls) as f64 <= 0.1 * probe.left_of(1.0)
    }

    /// What that many more `stretches` show: the variance between their means, against that within them.
    fn measure(
        &mut self,
        kernel: &Trial,
        stretches: u32,
        probe: &mut Probe,
    ) -> Result<Pilot, Failure> {
        let (steps, d, mut all, mut counts) =
            (self.steps, probe.dimension, Chains::default(), StepCounts::default());
        for _ in 0..stretches {
            counts += self.chains.advance(kernel, Task::Watch(steps), probe)?;
            all.append(self.chains.clone());
        }
        let count = all.len() as f64;
        let memory = |i: usize| {
            let mean = |rows: &[f64]| rows.iter().skip(i).step_by(d).sum::<f64>() / count;
            let (centre, within) = (mean(&all.means), mean(&all.variances));
            let squares = all.means.iter().skip(i).step_by(d).map(|x| (x - centre) * (x - centre));
            f64::from(steps - 1) * squares.sum::<f64>() / (count - 1.0) / within
        };
        let made = count * f64::from(steps);
        let mean_tour = match kernel.jump {
            Some(_) => made / (counts.landings as f64).max(1.0),
            None => f64::INFINITY,
        };
        let memory = (0..d).map(memory).fold(0.5, f64::max).min(f64::from(MAX_STEPS));
        Ok(Pilot {
            mean_tour,
            memory,
            calls_per_step: counts.density_calls as f64 / made,
            sticks: steps >= MAX_STEPS / 4
                && memory > STICKY[usize::from(!probe.has_gradient)] * mean_tour,
        })
    }
}

/// Watches chains that begin at the `members`, in ever longer stretches.
fn pilot(kernel: &Trial, members: &Chains, probe: &mut Probe) -> Result<Pilot, Failure> {
    let mut watch = Watch { chains: members.resized(PILOT.0), steps: PILOT.1 };
    if !watch.affords(kernel, 1, probe) {
        watch = Watch { chains: members.resized(PILOT.0 / 2), steps: PILOT.1 / 4 };
    }
    loop {
        let (pilot, steps) = (watch.measure(kernel, 1, probe)?, watch.steps);
        if 2.0 * pilot.memory <= f64::from(steps)
            || steps == MAX_STEPS
            || !watch.affords(kernel, 8, probe)
        {
            return Ok(Pilot { memory: pilot.memory.min(STICKY[1] * pilot.mean_tour), ..pilot });
        }
        watch.steps = (3.0 * pilot.memory).min(f64::from(8 * steps)).min(MAX_STEPS.into()) as u32;
    }
}

/// `kernel` with longer and gentler trajectories, if it has any.
pub(super) fn longer(kernel: &Trial) -> Option<Trial> {
    let Gait::Split(steps) = kernel.moves.gait else { return None };
    let mut longer = Trial { repeats: kernel.repeats.div_ceil(2), ..kernel.clone() };
    longer.moves.size = (GENTLE.0 * kernel.moves.size).min(GENTLE.1);
    // Where the steps had to be few, they stay so.
    let angle = (LONGER * f64::from(steps) * kernel.moves.size).min(LONG_ANGLE);
    longer.moves.gait = Gait::Split(libm::round(angle / longer.moves.size) as u32);
    Some(longer)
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

/// How long a run should be.
pub(super) struct Length {
    pub(super) steps: u64,
    /// The fewest tours, or with batch means steps.
    pub(super) tours: u64,
    pub(super) goal: Option<Goal>,
}

impl Length {
    /// It aims at the `wanted` effective draws, and takes more tours the greater the target's
    /// `roughness`, an index into [`FREE`].
    pub(super) fn of(
        (kernel, pilot): (&Trial, Pilot),
        wanted: Option<u64>,
        roughness: usize,
        probe: &Probe,
    ) -> Self {
        let (by_tours, draws) = (pilot.mean_tour.is_finite(), wanted.unwrap_or(EFFECTIVE_DRAWS));
        // Batch means cannot stop when they have enough, and warm up for half as long again.
        let (unit, fewest, margin, warm_up) = match (by_tours, &kernel.jump) {
            (true, _) => (pilot.mean_tour, FEWEST_TOURS * pilot.mean_tour, 1.0, 1.0),
            (false, Some(_)) => (1.0, BATCH_DRAWS * 4.0, MARGIN, 1.5),
            (false, None) => (1.0, BATCH_DRAWS * pilot.memory, MARGIN, 1.5),
        };
        let (tours, operations) = FREE[roughness];
        let free = (operations / step_cost(kernel, probe)).min(tours as f64 * unit);
        let left = SHARE * (probe.left_of(1.0) - overhead(probe.dimension));
        let affordable = left / (pilot.calls_per_step * warm_up);
        let fewest = fewest.max(if wanted.is_none() { free } else { 0.0 }).min(0.8 * affordable);
        let steps = (margin * pilot.memory * draws as f64).max(fewest).min(affordable);

        // This balances the lanes that wait at the end of each block against passing the goal.
        let (block, most) = (sqrt(IDLE_TOURS * unit * steps), (LONGEST * steps).min(affordable));
        let goal = Goal { draws, blocks: (most / block) as u64, most_steps: most as u64 };
        Self { steps: steps as u64, tours: (fewest / unit) as u64, goal: by_tours.then_some(goal) }
    }
}

#[test]
fn a_run_is_sized_for_its_draws_and_its_budget() {
    let target = |x: &alloc::vec::Vec<f64>| super::testing::bells(x, &[[1.0, 1.0, 0.0]]);
    let mut probe = super::testing::probe(&target, 2, false, 1);
    let (kernel, members) = super::fit::round(1.0, &mut probe);
    let pilot = pilot(&kernel, &members, &mut probe).unwrap();
    assert!(pilot.mean_tour < 1.1 && (0.6..1.6).contains(&pilot.memory), "{pilot:?}");
    assert!(Length::of((&kernel, pilot), None, 1, &probe).tours.abs_diff(DEFAULT_TOURS) <= 1);
    let steps = Length::of((&kernel, pilot), Some(20_000), 1, &probe).steps;
    assert_eq!(steps, (20_000.0 * pilot.memory) as u64);
    probe.budget = Some(probe.calls + 10_000);
    let goal = Length::of((&kernel, pilot), None, 1, &probe).goal.unwrap();
    assert!((3000..4500).contains(&goal.most_steps));
}
