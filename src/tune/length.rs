//! The length of a default run, from a pilot run.

use libm::sqrt;

use super::pilot::Pilot;
use crate::fit::ladder::FEWEST_TOURS;
use crate::fit::moves::step_cost;
use crate::kernel::Goal;
use crate::probe::Probe;
use crate::probe::chains::Trial;
use crate::run::DEFAULT_TOURS;

/// The effective draws of each coordinate in a default run.
const EFFECTIVE_DRAWS: u64 = 10_000;
/// A default run goes on to that many tours while it takes fewer operations than this. No one long
/// tour may weigh too much, so it takes more where the reference is thin in places, and more again
/// where the fit had to follow the tails.
const FREE: [(u64, f64); 3] =
    [(DEFAULT_TOURS, 1e8), (DEFAULT_TOURS, 1e9), (4 * DEFAULT_TOURS, 6e9)];
/// The pilot's measure of that memory is rough. So a run by batch means is this many times as long as
/// it says, and one by tours that waits for an error bar may be that many.
const MARGIN: f64 = 2.0;
const LONGEST: f64 = 1.5;
/// The tours that the lanes of a block could make while they wait for the last one.
const IDLE_TOURS: f64 = 128.0;
/// Mass that holds most of a variance, and has a share p, gives a kurtosis of about 1/p. A run comes to it
/// this many times, unless that takes more operations than the second number.
const VISITS: f64 = 12.0;
const MOST_FOR_VISITS: f64 = 2e10;
/// A run's 512 batches need this many effective draws in all.
const BATCH_DRAWS: f64 = 512.0 * 30.0;
/// The share of what a budget has left that a run is sized for, since tours differ in length.
pub(super) const SHARE: f64 = 0.85;

/// The calls with which a run looks for poles and coarse floats, and makes its first landings.
pub(super) fn overhead(dimension: usize) -> f64 {
    600.0 + 100.0 * dimension as f64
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
    /// `roughness`, an index into [`FREE`], and its `kurtosis`.
    pub(super) fn of(
        (kernel, pilot): (&Trial, Pilot),
        wanted: Option<u64>,
        (roughness, kurtosis): (usize, f64),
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
        // A run that never came to some far, light mass would have a wrong mean and a small error.
        let visits = (VISITS * kurtosis * unit).min(MOST_FOR_VISITS / step_cost(kernel, probe));
        let fewest =
            fewest.max(visits).max(if wanted.is_none() { free } else { 0.0 }).min(0.8 * affordable);
        let steps = (margin * pilot.memory * draws as f64).max(fewest).min(affordable);

        // This balances the lanes that wait at the end of each block against passing the goal.
        let block = sqrt(IDLE_TOURS * unit * steps);
        let mut goal = Goal { draws, blocks: 0, most_steps: 0 };
        let waiting =
            (Goal::PATIENCE as f64 * steps).max(pilot.memory * (goal.patience() * draws) as f64);
        let most = (LONGEST * waiting).min(affordable);
        (goal.blocks, goal.most_steps) = ((most / block) as u64, most as u64);
        Self { steps: steps as u64, tours: (fewest / unit) as u64, goal: by_tours.then_some(goal) }
    }
}

#[test]
fn a_run_is_sized_for_its_draws_and_its_budget() {
    let target = |x: &alloc::vec::Vec<f64>| crate::probe::testing::bells(x, &[[1.0, 1.0, 0.0]]);
    let mut probe = crate::probe::testing::probe(&target, 2, false, 1);
    let (kernel, members) = crate::fit::round(1.0, &mut probe);
    let pilot = super::pilot::pilot(&kernel, &members, &mut probe).unwrap();
    assert!(pilot.mean_tour < 1.1 && (0.6..1.6).contains(&pilot.memory), "{pilot:?}");
    assert!(
        Length::of((&kernel, pilot), None, (1, 3.0), &probe).tours.abs_diff(DEFAULT_TOURS) <= 1
    );
    let steps = Length::of((&kernel, pilot), Some(20_000), (1, 3.0), &probe).steps;
    assert_eq!(steps, (20_000.0 * pilot.memory) as u64);
    probe.budget = Some(probe.calls + 10_000);
    let goal = Length::of((&kernel, pilot), None, (1, 3.0), &probe).goal.unwrap();
    assert!((3000..4500).contains(&goal.most_steps));
}
