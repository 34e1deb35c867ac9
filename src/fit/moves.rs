//! The kind, the size and the cost of a kernel's local moves.

use crate::density::Metric;
use crate::kernel::fitted::moves::{Gait, Moves};
use crate::probe::chains::{Chains, Controller, Task, Trial, most_calls};
use crate::probe::{Failure, Probe};

/// The angle of a Hamiltonian move on a normal law: near π/2, its end is independent of its start.
const ANGLE: f64 = 1.6;
/// The most steps in such a move. Where several charts share the target, or an edge is met, a longer
/// move would be rejected at any step size.
const MAX_STEPS: u32 = 64;
const FEW_STEPS: u32 = 4;
/// The acceptance rates to aim at, with a gradient and without.
const ACCEPTANCE: [f64; 2] = [0.75, 0.33];
/// Long trajectories are this many times as long as short ones, up to that angle. Their steps are a share
/// of the size that suits the bulk, and at most the second number, since that would stick in a tail.
const LONGER: f64 = 2.5;
const LONG_ANGLE: f64 = 3.0;
const GENTLE: (f64, f64) = (0.6, 0.7);

/// The moves of P₀ where there is no gradient.
pub(super) fn plain_gait(dimension: usize) -> Gait {
    /// In fewer dimensions a walk leaves a tail soon enough, and follows a curve better.
    const MANY: usize = 6;
    if dimension < MANY { Gait::Walk } else { Gait::Axis }
}

impl Trial {
    /// Its local moves alone, of another kind and size.
    pub(crate) fn with_moves(&self, gait: Gait, size: f64) -> Self {
        let moves = Moves { charts: self.moves.charts.clone(), gait, size };
        Self { moves, repeats: 1, jump: None, advice: None }
    }

    pub(crate) fn log_c(&self) -> f64 {
        self.jump.as_ref().map_or(0.0, |jump| jump.teleport.log_c())
    }

    pub(crate) fn set_log_c(&mut self, log_c: f64) {
        self.jump.iter_mut().for_each(|jump| jump.teleport.log_c = log_c);
    }

    /// Sizes moves on its charts, Hamiltonian ones if there is a gradient and else of the `plain`
    /// gait, from a first `guess`. The `members` take the steps.
    pub(crate) fn sized(
        &self,
        plain: Gait,
        guess: f64,
        members: &mut Chains,
        probe: &mut Probe,
    ) -> Result<Moves<f64>, Failure> {
        let exact = probe.has_gradient;
        let mut most = if self.moves.charts.len() > 1 { FEW_STEPS } else { 4 * FEW_STEPS };
        let (mut size, goal) = (guess, ACCEPTANCE[usize::from(!exact)]);
        let largest = if exact || plain == Gait::CrankNicolson { ANGLE } else { 10.0 };
        loop {
            let gait = |size: f64| match exact {
                true => Gait::Split((libm::round(ANGLE / size) as u32).clamp(1, most)),
                false => plain,
            };
            let kernel = |size| self.with_moves(gait(size), size);
            let controller = Controller { kernel: &kernel, goal, largest, steps: 1 };
            size = size.min(largest);
            controller.search(&mut size, 3, members, probe)?;
            let counts = controller.round(&mut size, 0.4, members, probe)?.1;
            let blocked = 2 * counts.divergences > counts.proposed - counts.accepted;
            if gait(size).gradients() < most || most != 4 * FEW_STEPS {
                return Ok(kernel(size).moves);
            }
            most = if blocked { FEW_STEPS } else { MAX_STEPS };
        }
    }
}

/// The operations in a step of `kernel`, for one lane.
pub(crate) fn step_cost(kernel: &Trial, probe: &Probe) -> f64 {
    let operations = |metric: &Metric| (metric.operations() + 30) as f64;
    let charts: f64 =
        kernel.moves.charts.iter().map(|chart| operations(chart.law().parts().1)).sum();
    let laws = kernel.jump.iter().flat_map(|jump| jump.teleport.reference().components());
    let reference: f64 = laws.map(|component| operations(component.law().parts().1)).sum();
    let call = probe.cost() + 20.0 * probe.dimension as f64 + charts;
    most_calls(kernel, Task::Steps(1)) as f64 * call + 2.0 * reference
}

/// `kernel` with longer and gentler trajectories, if it has any.
pub(crate) fn longer(kernel: &Trial) -> Option<Trial> {
    let Gait::Split(steps) = kernel.moves.gait else { return None };
    let mut longer = Trial { repeats: kernel.repeats.div_ceil(2), ..kernel.clone() };
    longer.moves.size = (GENTLE.0 * kernel.moves.size).min(GENTLE.1);
    // Where the steps had to be few, they stay so.
    let angle = (LONGER * f64::from(steps) * kernel.moves.size).min(LONG_ANGLE);
    longer.moves.gait = Gait::Split(libm::round(angle / longer.moves.size) as u32);
    Some(longer)
}

#[cfg(test)]
mod tests {
    use alloc::vec;
    use alloc::vec::Vec;

    use super::*;
    use crate::density::LowRank;
    use crate::density::scale::squared_distance;
    use crate::fit::{Part, local};
    use crate::probe::testing::probe;

    /// It is narrowed by this `factor` in one direction, and three times as wide in another.
    fn metric(factor: f64) -> Metric {
        let directions = [(factor, vec![0.5; 4]), (3.0, vec![0.5, -0.5, 0.5, -0.5])];
        Metric::LowRank(LowRank::new(vec![1.0, 2.0, 0.1, 5.0], &directions).unwrap())
    }

    /// The acceptance rate of moves on one metric, on the normal law of another, and their mean squared
    /// distance in the end.
    fn follow(gait: Gait, chart: Metric, exact: &Metric) -> (f64, f64) {
        let centre = vec![1.0; 4];
        let target = |x: &Vec<f64>| -0.5 * squared_distance(exact, x, &centre);
        let mut probe = probe(&target, 4, true, 1);
        let part = Part { weight: 1.0, centre: centre.clone(), metric: chart };
        let kernel = local(&[part], 10.0).unwrap().with_moves(gait, 0.4);
        let mut chains = Chains::at(centre.clone(), &mut probe).unwrap().resized(2048);
        let counts = chains.advance(&kernel, Task::Steps(30), &mut probe).unwrap();
        let rate = counts.accepted as f64 / counts.proposed as f64;
        (rate, -2.0 * chains.values.iter().sum::<f64>() / 2048.0)
    }

    #[test]
    fn trajectories_on_a_low_rank_metric_keep_the_target() {
        // The squared distance is χ² with 4 degrees of freedom.
        let error = (8.0_f64 / 2048.0).sqrt();
        for gait in [Gait::Split(4), Gait::Leapfrog(4)] {
            let (rate, squares) = follow(gait, metric(0.2), &metric(0.1));
            assert!(rate > 0.7 && (squares - 4.0).abs() < 4.0 * error, "{rate} {squares}");
        }
    }

    #[test]
    fn split_trajectories_follow_their_own_normal_law_however_thin() {
        for factor in [0.1, 1e-5] {
            assert!(follow(Gait::Split(4), metric(factor), &metric(factor)).0 > 0.99, "{factor}");
        }
    }
}
