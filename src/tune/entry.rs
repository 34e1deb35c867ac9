//! The way in to the stages, which has no type parameter and so is compiled once.

use alloc::vec::Vec;
use core::ops::ControlFlow;

use super::journal::{Journaled, Shared};
use super::pipeline::{Tuned, Wishes};
use super::{Journal, pipeline};
use crate::batch::Evaluation;
use crate::probe::hazards::Hazards;
use crate::probe::region::{Draw, Region};
use crate::probe::{Failure, Probe};
use crate::{Batched, ChainError, Error};

/// With a number of draws to give, a budget is a limit and not a sum to spend.
const FRUGAL: f64 = 0.2;

/// Where the search begins.
pub(super) enum Start<'a> {
    Box([Vec<f64>; 2]),
    Prior(Draw<'a>),
    Guess(Vec<f64>),
}

/// What a tuning met on its way, and the calls that it has left for judging that.
pub(super) struct Trail {
    pub(super) hazards: Hazards,
    pub(super) calls_left: u64,
}

impl Trail {
    pub(super) fn of(probe: Probe) -> Self {
        // Most of what is left is the run's.
        let calls_left = (probe.left_of(1.0) / 16.0) as u64;
        Self { hazards: probe.hazards, calls_left }
    }
}

type Callback<'a> = &'a mut dyn FnMut(&Journal) -> ControlFlow<()>;

fn region<'a>(start: Start<'a>, probe: &mut Probe) -> Result<Region<'a>, Failure> {
    Ok(match start {
        Start::Box([low, high]) => {
            probe.hazards.corners = Some([low.clone(), high.clone()]);
            Region::between(low, high)
        }
        Start::Prior(draw) => Region::of(draw, probe.dimension, &mut probe.streams.generator())?,
        Start::Guess(guess) => match probe.values(&guess)?[0].is_finite() {
            true => Region::around(guess),
            false => return Err(ChainError::OutsideSupport(guess)),
        },
    })
}

/// Tunes a `target` whose own float has the rounding error `epsilon`.
#[inline(never)]
pub(super) fn tune(
    target: Batched<Vec<f64>>,
    epsilon: f64,
    start: Start,
    wishes: Wishes,
    (mut callback, saved): (Option<Callback>, Option<Journal>),
) -> (Result<Tuned, Failure>, Trail) {
    let (evaluation, watched) = (target.evaluation(), callback.is_some() || saved.is_some());
    let shared = Shared::new(saved.unwrap_or_default());
    let mut observer = |calls| {
        let mut open = shared.lock();
        open.journal.calls = calls;
        Error::require(
            !open.foreign,
            "the journal",
            None,
            "from this density, which must give the same value each time",
        )?;
        match callback.as_mut().map(|tell| tell(&open.journal)) {
            Some(ControlFlow::Break(())) => Err(ChainError::Cancelled),
            _ => Ok(()),
        }
    };
    let target = match evaluation {
        Evaluation::Direct | Evaluation::Untraced(_) if watched => {
            Batched::new(Journaled(target, &shared))
        }
        _ => target,
    };
    let mut probe = Probe::new(target, epsilon, wishes.seed);
    // An attempt to trace it has called it once.
    probe.calls = matches!(evaluation, Evaluation::Untraced(_)).into();
    (probe.budget, probe.observer) = (wishes.budget, watched.then_some(&mut observer as _));
    if wishes.effective_draws.is_some() {
        probe.scope = FRUGAL;
    }
    let tuned = pipeline::require_feasible(wishes, &probe)
        .and_then(|()| region(start, &mut probe))
        .and_then(|mut region| pipeline::tune(&mut region, wishes, &mut probe));
    (tuned, Trail::of(probe))
}
