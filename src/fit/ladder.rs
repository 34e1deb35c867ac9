//! The ladder of the annealed teleport: as many levels as make a tour cheapest.

use alloc::vec::Vec;

use super::constant::Constant;
use super::moves::step_cost;
use crate::kernel::fitted::moves::Gait;
use crate::probe::chains::{Chains, Task, Trial, most_calls};
use crate::probe::{Failure, Probe};

/// The checks on an error bar need some thousands of tours.
pub(crate) const FEWEST_TOURS: f64 = 2048.0;
/// The forward paths that choose c, and the steps of each chain that measure the tours.
const PATHS: usize = 256;
const STEPS: u32 = 8;
/// Tours this short cost little beside the steps that a run needs anyway.
pub(crate) const SHORT_TOUR: f64 = 5.0;
/// The same where P₀ is Hamiltonian: it then does the mixing, and shorter tours would hardly help it.
const SHORT_TOUR_OF_TRAJECTORIES: f64 = 16.0;
/// With longer tours than this, the measure of them is too poor to compare, and a run of no use.
const LONGEST_TOUR: f64 = 100.0;
/// But where this many levels do not halve tours of up to that length, as on a flat target, those must do.
const MANY_LEVELS: u32 = 16;
pub(super) const STUBBORN_TOUR: f64 = 400.0;
/// The most operations, and the most of a budget, for trying one ladder.
const MOST: f64 = 1e11;
const SHARE: f64 = 0.8;

/// What a kernel's teleport does.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Landing {
    pub(crate) mean_tour: f64,
    pub(crate) log_z: f64,
    /// Whether a run can go by such tours.
    pub(crate) serves: bool,
}

/// Gives `kernel` the best c for its ladder, which is about Z.
///
/// Forward paths alone miss the large weights, which the members have. So this takes the run's own
/// estimate, Z = c·φ(a)/π(β), and then takes it again with that as c.
fn try_out(
    kernel: &mut Trial,
    members: &mut Chains,
    probe: &mut Probe,
) -> Result<Landing, Failure> {
    let (origin, weights) = (kernel.log_c(), Chains::drawn(PATHS, kernel, probe)?.marks);
    let mut landing = Landing { mean_tour: f64::INFINITY, log_z: origin, serves: false };
    let Some(constant) = Constant::of(&weights) else { return Ok(landing) };
    landing.log_z += constant.log_z;
    for _ in 0..2 {
        kernel.set_log_c(landing.log_z);
        members.advance(kernel, Task::Steps(STEPS / 2), probe)?;
        let lands = |weight: &f64| libm::exp((origin + weight - landing.log_z).min(0.0));
        let a = weights.iter().map(lands).sum::<f64>() / PATHS as f64;
        let beta = members.marks.iter().sum::<f64>() / members.len() as f64;
        landing = Landing {
            mean_tour: 1.0 / (a * beta),
            log_z: landing.log_z + libm::log(a / beta).clamp(-5.0, 5.0),
            serves: a * beta * LONGEST_TOUR >= 1.0,
        };
    }
    kernel.set_log_c(landing.log_z);
    Ok(landing)
}

/// Gives `kernel` the best ladder, which may be empty. The `members` must be typical of the target.
pub(crate) fn anneal(
    kernel: &mut Trial,
    members: &mut Chains,
    probe: &mut Probe,
) -> Result<Landing, Failure> {
    let short = if probe.has_gradient { SHORT_TOUR_OF_TRAJECTORIES } else { SHORT_TOUR };
    let price = |kernel: &Trial, landing: Landing, probe: &Probe| {
        landing.mean_tour.max(short) * FEWEST_TOURS * step_cost(kernel, probe)
    };
    let mut best = try_out(kernel, members, probe)?;
    let (mut trial, mut last, mut levels) = (kernel.clone(), best, 0);
    while last.mean_tour > short {
        if levels == 0 {
            let bridge = match probe.has_gradient {
                true => kernel.moves.clone(),
                false => kernel.sized(Gait::CrankNicolson, 0.5, members, probe)?,
            };
            trial.jump.iter_mut().for_each(|jump| jump.bridge = bridge.clone());
        }
        // If log W is normal with the variance v, tours take about exp(0.75 + 0.37v) steps. They are
        // cheapest near v = 2, and v falls as one over the levels.
        let variance = (libm::log(last.mean_tour) - 0.75) / 0.37;
        levels = (f64::from(levels + 1) * (variance / 2.0).clamp(2.0, 8.0)) as u32 - 1;
        let ladder: Vec<f64> = (1..=levels).map(|k| f64::from(k) / f64::from(levels + 1)).collect();
        trial.jump.iter_mut().for_each(|jump| jump.ladder.clone_from(&ladder));
        // P₀ then takes a fifth of a step.
        trial.repeats = levels.div_ceil(2);
        let steps = (PATHS + members.len() * STEPS as usize) as f64;
        let calls = steps * most_calls(&trial, Task::Steps(1)) as f64;
        if steps * step_cost(&trial, probe) > MOST || calls > probe.left_of(SHARE) {
            break;
        }
        last = try_out(&mut trial, members, probe)?;
        best.serves |= levels >= MANY_LEVELS
            && probe.budget.is_none()
            && best.mean_tour < STUBBORN_TOUR.min(2.0 * last.mean_tour);
        if !best.serves || price(&trial, last, probe) < price(kernel, best, probe) {
            (*kernel, best) = (trial.clone(), last);
        } else {
            break;
        }
    }
    Ok(best)
}

#[test]
fn a_ladder_is_built_only_for_a_poor_reference() {
    use crate::probe::testing::{bells, probe};
    for (width, exact) in [(1.0, true), (2.0, true), (2.0, false)] {
        let target = |x: &Vec<f64>| bells(x, &[[1.0, 1.0, 0.0]]);
        let mut probe = probe(&target, 16, exact, 1);
        let (mut kernel, mut members) = super::round(width, &mut probe);
        let landing = anneal(&mut kernel, &mut members, &mut probe).unwrap();
        assert_eq!(kernel.jump.unwrap().ladder.is_empty(), width == 1.0);
        assert!(landing.mean_tour < 30.0 && landing.log_z.abs() < 0.6, "{landing:?}");
    }
}
