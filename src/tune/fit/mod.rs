//! From the peaks that a search found to a reference φ.
//!
//! In a few dimensions, `mixture` fits as many components as the target needs. In many, `modes` fits
//! one to each mode. Both begin with the bells of the peaks, and `warm_up` chains where those fail.

pub(super) mod em;
mod fisher;
pub(super) mod growth;
pub(super) mod metric;
pub(super) mod mixture;
pub(super) mod modes;
mod seeds;
mod sketch;
mod tails;
pub(super) mod warm_up;

use alloc::vec::Vec;

pub(super) use seeds::MAX_LEARNT;

use super::Gait;
use super::chains::{Chains, Controller, Trial};
use super::probe::{Failure, Probe};
use crate::density::{Component, Metric};
use crate::kernel::fitted::moves::{Chart, Moves, walk_size};
use crate::{ChainError, Mixture, StudentT, Teleport};

/// The angle of a Hamiltonian move on a normal law: near π/2, its end is independent of its start.
const ANGLE: f64 = 1.6;
/// The most steps in such a move. Where several charts share the target, or an edge is met, a longer
/// move would be rejected at any step size.
const MAX_STEPS: u32 = 64;
const FEW_STEPS: u32 = 4;
/// The acceptance rates to aim at, with a gradient and without.
const ACCEPTANCE: [f64; 2] = [0.75, 0.33];

/// The moves of P₀ where there is no gradient.
fn plain_gait(dimension: usize) -> Gait {
    /// In fewer dimensions a walk leaves a tail soon enough, and follows a curve better.
    const MANY: usize = 6;
    if dimension < MANY { Gait::Walk } else { Gait::Axis }
}

/// One component of a reference.
#[derive(Clone, Debug)]
pub(super) struct Part {
    pub(super) weight: f64,
    pub(super) centre: Vec<f64>,
    pub(super) metric: Metric,
}

/// A reference with its moves, and chains that are typical of the target.
pub(super) struct Fitted {
    pub(super) kernel: Trial,
    pub(super) members: Chains,
    /// The components that follow the target, with its weights.
    pub(super) parts: Vec<Part>,
    /// As the draws of the reference predict it; infinite if they have not been weighed.
    pub(super) mean_tour: f64,
    pub(super) refits: u32,
    /// Whether scouts have found that no tours are long.
    pub(super) covered: bool,
    /// The share of them that last came to places where the reference is thin; 1 if none has looked.
    pub(super) thin: f64,
    /// Where they last found long ones, with the mass in those that they found before.
    pub(super) front: Option<(Chains, f64)>,
    pub(super) doubt: Option<crate::Withheld>,
}

/// Student t laws of the `parts`, which share that much of the mass.
fn components(parts: &[Part], dof: f64, share: f64) -> Result<Vec<Chart<f64>>, Failure> {
    let total: f64 = parts.iter().map(|part| part.weight).sum();
    let one = |Part { weight, centre, metric }: &Part| {
        let law = StudentT::with_scale(centre.clone(), metric.clone(), dof).ok()?;
        Some(Component::new(law, share * weight / total)).filter(|it| it.coefficient().is_finite())
    };
    parts.iter().map(one).collect::<Option<_>>().ok_or(ChainError::NoScale)
}

/// A walk with the `parts` as its charts, and no teleport.
pub(super) fn local(parts: &[Part], dof: f64) -> Result<Trial, Failure> {
    let size = walk_size(parts[0].centre.len());
    let moves = Moves { charts: components(parts, dof, 1.0)?, gait: Gait::Walk, size };
    Ok(Trial { moves, repeats: 1, jump: None, advice: None })
}

/// The same, and a teleport to them and to some `wide` parts, whose weights are their shares.
fn with_teleport(
    (parts, dof): (&[Part], f64),
    (wide, wide_dof): (&[Part], f64),
    log_c: f64,
) -> Result<Trial, Failure> {
    let (mut kernel, share) =
        (local(parts, dof)?, wide.iter().map(|part| part.weight).sum::<f64>());
    let mut all = components(parts, dof, 1.0 - share)?;
    all.extend(components(wide, wide_dof, share)?);
    let teleport = Teleport::new(Mixture::from_components(all), log_c)?.tuned();
    kernel.jump = Some(teleport.annealed(Moves::none(), Vec::new())?);
    Ok(kernel)
}

impl Trial {
    /// Its local moves alone, of another kind and size.
    pub(super) fn with_moves(&self, gait: Gait, size: f64) -> Self {
        let moves = Moves { charts: self.moves.charts.clone(), gait, size };
        Self { moves, repeats: 1, jump: None, advice: None }
    }

    pub(super) fn log_c(&self) -> f64 {
        self.jump.as_ref().map_or(0.0, |jump| jump.teleport.log_c())
    }

    pub(super) fn set_log_c(&mut self, log_c: f64) {
        self.jump.iter_mut().for_each(|jump| jump.teleport.log_c = log_c);
    }

    /// Sizes moves on its charts, Hamiltonian ones if there is a gradient and else of the `plain`
    /// gait, from a first `guess`. The `members` take the steps.
    pub(super) fn sized(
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

/// P₂ with one round component of this `width` at 0, and chains that have made some moves.
#[cfg(test)]
pub(super) fn round(width: f64, probe: &mut Probe) -> (Trial, Chains) {
    let (d, dof) = (probe.dimension, 100.0);
    let metric = Metric::Diagonal(crate::density::Diagonal::new(alloc::vec![width; d]).unwrap());
    let part = Part { weight: 1.0, centre: alloc::vec![0.0; d], metric };
    let mut members = Chains::at(part.centre.clone(), probe).unwrap().resized(64);
    let mut kernel = with_teleport((&[part], dof), (&[], dof), 0.0).unwrap();
    kernel.moves = kernel.sized(Gait::Walk, 1.0, &mut members, probe).unwrap();
    members
        .advance(
            &kernel.with_moves(kernel.moves.gait, kernel.moves.size),
            super::chains::Task::Steps(50),
            probe,
        )
        .unwrap();
    (kernel, members)
}
