//! From a model to its posterior, through the tuner and a run.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::cell::RefCell;
use core::fmt::{self, Debug};
use core::ops::ControlFlow;

use super::pass::Closure;
use super::progress::extend;
use super::target::{Facts, Target};
use super::{Model, Posterior, SamplerProgress, centring};
use crate::run::Estimation;
use crate::tune::{Findings, Journal};
use crate::{AnyError, Error, Report, StreamError, Tuner};

/// Draws are thinned to about this many at most, or to what [`MAX_VALUES`] allow.
const MAX_DRAWS: u64 = 1 << 16;
const MAX_VALUES: u64 = 1 << 23;
/// But a quantile needs some.
const MIN_DRAWS: u64 = 1 << 12;

type Callback<'a, T> = Box<dyn FnMut(&T) -> ControlFlow<()> + 'a>;

/// The posterior of a `model`, with the default settings of a [`Sampler`].
///
/// # Errors
/// If a statement of the model is not valid, which shows before any sampling, or if the posterior is
/// improper or cannot be sampled.
pub fn sample<'a>(model: impl Fn(&Model) + Send + Sync + 'a) -> Result<Posterior<'a>, AnyError> {
    Sampler::new(model).sample()
}

/// The sampling of a model, with settings. Watching it, resuming it or cutting it into shards changes
/// no bit of the [`Posterior`].
#[must_use = "a sampler does nothing until `sample`, `shard` or `merge` is called"]
pub struct Sampler<'a, 'c> {
    model: Arc<Closure<'a>>,
    seed: u64,
    budget: Option<u64>,
    effective_draws: Option<u64>,
    saved: Option<SamplerProgress>,
    callback: Option<Callback<'c, SamplerProgress>>,
    tuning_callback: Option<Callback<'c, Journal>>,
}

/// A run that is ready, with one draw to be kept in `every` steps.
struct Ready<'r> {
    estimation: Estimation<'r, Vec<f64>>,
    every: u64,
}

impl<'a, 'c> Sampler<'a, 'c> {
    /// The default settings for a `model`.
    pub fn new(model: impl Fn(&Model) + Send + Sync + 'a) -> Self {
        Self {
            model: Arc::new(model),
            seed: 0,
            budget: None,
            effective_draws: None,
            saved: None,
            callback: None,
            tuning_callback: None,
        }
    }

    /// Sets the seed, which is 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Runs until every row has that many [effective draws](Tuner::effective_draws).
    pub fn effective_draws(self, draws: u64) -> Self {
        Self { effective_draws: Some(draws), ..self }
    }

    /// Sets the [budget](Tuner::budget) of density calls.
    pub fn budget(self, calls: u64) -> Self {
        Self { budget: Some(calls), ..self }
    }

    /// Calls `callback` after each block of the run. `Break` cancels it, and the posterior then holds
    /// the blocks so far, and says so.
    pub fn on_progress(
        self,
        callback: impl FnMut(&SamplerProgress) -> ControlFlow<()> + 'c,
    ) -> Self {
        Self { callback: Some(Box::new(callback)), ..self }
    }

    /// Calls `callback` now and then before that, while tuning. `Break` cancels with an error.
    pub fn on_tuning(self, callback: impl FnMut(&Journal) -> ControlFlow<()> + 'c) -> Self {
        Self { tuning_callback: Some(Box::new(callback)), ..self }
    }

    /// Goes on from `saved`, which must come from the same model, data and settings.
    pub fn resume(self, saved: SamplerProgress) -> Self {
        Self { saved: Some(saved), ..self }
    }

    /// Checks the model, tunes and runs.
    ///
    /// # Errors
    /// As [`sample`], or if the progress to resume comes from another run.
    pub fn sample(self) -> Result<Posterior<'a>, AnyError> {
        self.posterior(&mut |sampler, ready| {
            let SamplerProgress { run, chains } = sampler.run(ready, None)?;
            Ok((run.report().ok_or(Error::UnfinishedShard(0))?, chains))
        })
    }

    /// Runs shard `index` of `count`, from 0, for [`merge`](Self::merge).
    pub fn shard(mut self, index: u64, count: u64) -> Result<SamplerProgress, AnyError> {
        let (progress, ..) =
            self.tuned(&mut |sampler, ready| sampler.run(ready, Some((index, count))))?;
        Ok(progress)
    }

    /// The posterior from all the shards, in any order.
    ///
    /// # Errors
    /// If a shard is missing, repeated or unfinished, or comes from another run.
    pub fn merge(
        self,
        shards: impl IntoIterator<Item = SamplerProgress>,
    ) -> Result<Posterior<'a>, AnyError> {
        self.merged(shards.into_iter().collect())
    }

    fn merged(self, mut shards: Vec<SamplerProgress>) -> Result<Posterior<'a>, AnyError> {
        self.posterior(&mut |_, ready| {
            let parts = shards.drain(..).map(|shard| (shard.run, shard.chains)).collect();
            let mut chains = Vec::new();
            let report =
                ready.estimation.merge_parts(parts, ready.every, &mut |chain, draws: &[f64]| {
                    extend(&mut chains, chain, draws).map_err(Stopped::Sink)
                })?;
            Ok((report, chains))
        })
    }

    #[allow(clippy::type_complexity, reason = "it is the work of `tuned`")]
    fn posterior(
        mut self,
        work: &mut dyn FnMut(&mut Self, Ready) -> Result<(Report, Vec<Vec<f64>>), Stopped>,
    ) -> Result<Posterior<'a>, AnyError> {
        let ((report, chains), facts, findings) = self.tuned(work)?;
        Posterior::new(self.model, facts, findings, report, chains, self.seed)
    }

    /// Checks and tunes, and hands the run to `work`.
    fn tuned<T>(
        &mut self,
        work: &mut dyn FnMut(&mut Self, Ready) -> Result<T, Stopped>,
    ) -> Result<(T, Facts, Findings), AnyError> {
        let model = self.model.clone();
        let (mut target, function) = Target::new(&*model)?;
        let density = centring::choose(&mut target, function, self.seed)?;
        let rows = target.rows()?;
        let mut attempt = || {
            let mut tuner = Tuner::from_prior(density.clone(), target.starts())?.seed(self.seed);
            if let Some(calls) = self.budget {
                tuner = tuner.budget(calls);
            }
            if let Some(draws) = self.effective_draws {
                tuner = tuner.effective_draws(draws);
            }
            let watch = |journal: &Journal| {
                self.tuning_callback
                    .as_mut()
                    .map_or(ControlFlow::Continue(()), |tell| tell(journal))
            };
            let frozen = tuner.on_progress(watch).tune()?;
            let findings = frozen.findings.clone();
            let run = frozen.run();
            let estimation = run.start(&target.facts.names, &rows)?;
            let steps = findings.choice.map_or(0, |choice| choice.steps);
            let kept = (MAX_VALUES / target.facts.names.len() as u64).clamp(MIN_DRAWS, MAX_DRAWS);
            let every = steps.div_ceil(kept).max(1);
            Ok((work(self, Ready { estimation, every })?, findings))
        };
        let (result, findings) = attempt().map_err(|error| match error {
            Stopped::Chain(error) => target.explain(error),
            Stopped::Sink(error) => error,
        })?;
        Ok((result, target.facts, findings))
    }

    fn run(&mut self, ready: Ready, shard: Option<(u64, u64)>) -> Result<SamplerProgress, Stopped> {
        let (chains, mut estimation) = (RefCell::new(Vec::new()), ready.estimation);
        if let Some(saved) = self.saved.take() {
            estimation = estimation.resume(saved.run)?;
            chains.replace(saved.chains);
        }
        if let Some(callback) = &mut self.callback {
            estimation = estimation.on_progress(|run| {
                let progress = SamplerProgress { run: run.clone(), chains: chains.take() };
                let flow = callback(&progress);
                chains.replace(progress.chains);
                flow
            });
        }
        let run = estimation.stream_part(shard, ready.every, &mut |chain, draw: &[f64]| {
            extend(&mut chains.borrow_mut(), chain, draw).map_err(Stopped::Sink)
        })?;
        Ok(SamplerProgress { run, chains: chains.take() })
    }
}

/// Why sampling stopped, with any point still as numbers, so that a statement can be blamed.
type Stopped = StreamError<Vec<f64>, AnyError>;

impl Debug for Sampler<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sampler").field("seed", &self.seed).finish_non_exhaustive()
    }
}
