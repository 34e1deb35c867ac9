//! Runs a model again at draws of its prior or posterior, to predict and to check.

use alloc::vec::Vec;

use super::law::Rigour;
use super::layout::Layout;
use super::pass::{Pass, Source, Treatment};
use super::value::floats;
use super::{Model, Posterior};
use crate::AnyError;
use crate::batch::Untraced;
use crate::estimate::{Draws, Loo};
use crate::noise;
use crate::run::parallel::in_threads;

/// A replay takes this many draws, or fewer down to [`MIN_DRAWS`] if they pass [`MAX_VALUES`].
const DRAWS: usize = 4000;
const MIN_DRAWS: usize = 1000;
const MAX_VALUES: usize = 1 << 26;
/// The draws that threads make between two copies into the table.
const BATCH: usize = 64;
/// The first random stream, which keeps these apart from those of sampling.
const STREAM: u64 = 3 << 61;

/// Draws of everything in a `model` from its prior: parameters, derived quantities, and new data in
/// the place of the observed ones, whose values are ignored.
///
/// # Errors
/// If a statement is not valid, or a prior is flat.
pub fn prior_predictive(model: impl Fn(&Model) + Sync, seed: u64) -> Result<Draws<f64>, AnyError> {
    replay(&model, None, Treatment::Drawn, seed)
}

impl Posterior<'_> {
    /// Draws of new data in the place of the observed ones, beside the parameters that gave them.
    /// Censored data are drawn uncensored.
    pub fn predictive(&self) -> Result<Draws<f64>, AnyError> {
        replay(&*self.model, Some(self), Treatment::Drawn, self.seed)
    }

    /// The same for another `model`, such as this one at new covariates.
    ///
    /// A parameter whose name and index this posterior has gets its draws. Any other, such as the
    /// effect of a new group, is drawn from its prior. The values of observed data are ignored. The
    /// closure may also use [`fitted`](Model::fitted) and [`draw`](Model::draw).
    pub fn predict(&self, model: impl Fn(&Model) + Sync) -> Result<Draws<f64>, AnyError> {
        replay(&model, Some(self), Treatment::Drawn, self.seed)
    }

    /// Draws of the log-density of each observation.
    pub fn log_likelihood(&self) -> Result<Draws<f64>, AnyError> {
        replay(&*self.model, Some(self), Treatment::Pointwise, self.seed)
    }

    /// How well the model predicts each observation from all the others.
    pub fn loo(&self) -> Result<Loo, AnyError> {
        let table = self.log_likelihood()?;
        let sizes = self.summaries.iter().filter_map(|summary| summary.mean.effective_size);
        let efficiency = sizes.fold(1.0_f64, |least, size| least.min(size / table.len() as f64));
        Ok(Loo::new(&table, efficiency)?)
    }
}

fn replay(
    model: &(dyn Fn(&Model) + Sync),
    posterior: Option<&Posterior>,
    treatment: Treatment,
    seed: u64,
) -> Result<Draws<f64>, AnyError> {
    let kept: Vec<&[f64]> = posterior.iter().flat_map(|it| it.draws().chains().flatten()).collect();
    let layout: Option<&Layout> = posterior.map(|posterior| &posterior.facts.layout);
    let run = |index: usize, count: usize| {
        let draw = kept.get((index as u64 * kept.len() as u64 / count as u64) as usize).copied();
        let rng = noise::stream(seed, STREAM + index as u64);
        let source = Source::Replay { fitted: layout.zip(draw), rng };
        Pass::run(model, source, treatment, Some(Rigour::Draws)).checked()
    };
    let first = run(0, 1)?.layout;
    if first.rows.is_empty() && treatment == Treatment::Pointwise {
        return Err(AnyError::NoObservations);
    }
    let mut draws = Draws::new(first.names())?;
    let count = (MAX_VALUES / first.rows.len()).clamp(MIN_DRAWS, DRAWS);
    let count = if posterior.is_some() { count.min(kept.len()) } else { count };
    for start in (0..count).step_by(BATCH) {
        let batch = in_threads(start..count.min(start + BATCH), |index| {
            let pass = run(index, count)?;
            let same = pass.layout.rows == first.rows;
            if same { Ok(floats(&pass.rows)) } else { Err(AnyError::from(Untraced::Mismatch)) }
        });
        batch.into_iter().try_for_each(|draw| Ok::<_, AnyError>(draws.push(&draw?)?))?;
    }
    Ok(draws)
}
