//! Runs a model again at draws of its prior or posterior, to predict and to check.

use alloc::vec::Vec;
use core::ops::Range;

use super::formulas::Formulas;
use super::law::Rigour;
use super::layout::Layout;
use super::pass::{Pass, Source, Treatment};
use super::value::{floats, list};
use super::{Law, Model, Posterior};
use crate::batch::Untraced;
use crate::estimate::{Draws, memory};
use crate::real::LANES;
use crate::run::parallel::in_threads;
use crate::{AnyError, Generator, noise};

/// A replay takes this many draws, or fewer if they pass [`MAX_VALUES`], down to [`MIN_DRAWS`].
const DRAWS: usize = 4000;
pub(super) const MIN_DRAWS: usize = 128;
pub(super) const MAX_VALUES: usize = 1 << 26;
/// The values that threads make between two copies into the table.
const BATCH: usize = 1 << 22;
/// A closure is run again for each so many draws, to see that it has no generator of its own.
const DRAWS_PER_TRIAL: usize = 128;
/// The first random stream, which keeps these apart from those of sampling.
const STREAM: u64 = 3 << 61;

/// Draws of everything in a `model` from its prior: parameters, derived quantities, and new data in
/// the place of the observed ones, whose values are ignored.
///
/// # Errors
/// If a statement is not valid, or a prior is flat.
pub fn prior_predictive(model: impl Fn(&Model) + Sync, seed: u64) -> Result<Draws<f64>, AnyError> {
    Replay { model: &model, fitted: None, seed }.table(None)
}

impl Posterior<'_> {
    /// Draws of new data in the place of the observed ones, beside the parameters that gave them.
    /// Censored data are drawn uncensored.
    pub fn predictive(&self) -> Result<Draws<f64>, AnyError> {
        self.replay(&*self.model)
    }

    /// The same for another `model`, such as this one at new covariates.
    ///
    /// A parameter whose name and index this posterior has gets its draws. Any other, such as the
    /// effect of a new group, is drawn from its prior. The values of observed data are ignored. The
    /// closure may also use [`fitted`](Model::fitted) and [`draw`](Model::draw). Take random numbers
    /// from `draw` alone: a closure that seems to do the same each time is recorded once.
    pub fn predict(&self, model: impl Fn(&Model) + Sync) -> Result<Draws<f64>, AnyError> {
        self.replay(&model)
    }

    fn replay(&self, model: &(dyn Fn(&Model) + Sync)) -> Result<Draws<f64>, AnyError> {
        Replay { model, fitted: Some(&self.facts.layout), seed: self.seed }.table(Some(self))
    }

    /// Draws at even intervals: as many as suit that many `rows`, and at least the `fewest`.
    pub(super) fn spaced(&self, rows: usize, fewest: usize) -> Vec<&[f64]> {
        let kept: Vec<&[f64]> = self.draws().chains().flatten().collect();
        let count = count(rows, fewest).min(kept.len());
        (0..count).map(|k| kept[(k as u64 * kept.len() as u64 / count as u64) as usize]).collect()
    }
}

fn count(rows: usize, fewest: usize) -> usize {
    (MAX_VALUES / rows).clamp(fewest, DRAWS)
}

/// A model that draws new data, and all else that a posterior with the `fitted` layout lacks.
struct Replay<'a> {
    model: &'a (dyn Fn(&Model) + Sync),
    fitted: Option<&'a Layout>,
    seed: u64,
}

/// A replay's formulas, and the rows that are left to draw with their laws.
type Deferred = (Formulas, Vec<(usize, Law)>);

impl<'a> Replay<'a> {
    fn rng(&self, k: usize) -> Generator {
        noise::stream(self.seed, STREAM + k as u64)
    }

    /// Runs the closure for the `k`-th time, at a `draw` of the posterior.
    fn pass(&self, k: usize, draw: Option<&[f64]>) -> Result<Pass<'a>, AnyError> {
        let source = Source::Replay { fitted: self.fitted.zip(draw.map(list)), rng: self.rng(k) };
        Pass::run(self.model, source, Treatment::Drawn, Some(Rigour::Draws)).checked()
    }

    /// A program for `count` draws, given the `first` pass and its `draw`. There is none if the closure
    /// goes on from what it draws, or has a generator of its own.
    fn program(&self, first: &Pass, draw: Option<&[f64]>, count: usize) -> Option<Deferred> {
        let (formulas, pass) = Formulas::new(self.model, self.fitted?, Treatment::Deferred).ok()?;
        let bits = |pass: &Pass| pass.rows.iter().map(|x| x.here().to_bits()).collect::<Vec<_>>();
        let (expected, trials) = (bits(first), 0..count.div_ceil(DRAWS_PER_TRIAL));
        // One more run would not do: a coin falls the same way twice in half of all cases.
        let repeats = |_| self.pass(0, draw).map(|again| bits(&again) == expected);
        let serves = !pass.has_drawn
            && pass.layout == first.layout
            && in_threads(trials, repeats).iter().all(|same| same == &Ok(true));
        serves.then_some((formulas, pass.deferred))
    }

    /// The `rows` at up to 32 `draws`, of which the first is the `start`-th. If something is wrong
    /// there are none, and the closure itself will say what.
    fn in_lanes(
        &self,
        (formulas, laws): &Deferred,
        start: usize,
        draws: &[&[f64]],
        rows: usize,
    ) -> Option<Vec<f64>> {
        let block = formulas.at(draws).ok()?;
        let (open, mut numbers) = block.split_at(rows);
        let values = (0..draws.len()).flat_map(|lane| open.iter().map(move |row| row[lane]));
        let mut values = memory::collect(draws.len() * rows, values).ok()?;
        let mut rngs: Vec<_> = (start..start + draws.len()).map(|k| self.rng(k)).collect();
        for (row, law) in laws {
            let (mut law, own) = (law.clone(), numbers);
            for (lane, rng) in rngs.iter_mut().enumerate() {
                numbers = own;
                law.visit(&mut |value| {
                    (*value, numbers) = (numbers[0][lane].into(), &numbers[1..])
                });
                law.check(Rigour::Draws).ok()?;
                values[lane * rows + row] = law.draw(rng);
            }
        }
        Some(values)
    }

    /// The rows of a `range` of passes, which must all have this `layout`.
    fn one_by_one(
        &self,
        range: Range<usize>,
        draws: Option<&[&[f64]]>,
        layout: &Layout,
    ) -> Result<Vec<f64>, AnyError> {
        let mut values = memory::with_capacity(range.len() * layout.rows.len())?;
        for k in range {
            let pass = self.pass(k, draws.map(|draws| draws[k]))?;
            if pass.layout.rows != layout.rows {
                return Err(Untraced::Mismatch.into());
            }
            values.extend(floats(&pass.rows));
        }
        Ok(values)
    }

    fn table(&self, posterior: Option<&Posterior>) -> Result<Draws<f64>, AnyError> {
        let any = posterior.and_then(|it| it.draws().chains().flatten().next());
        let first = self.pass(0, any)?;
        let (mut table, rows) = (Draws::new(first.layout.names())?, first.rows.len());
        let draws = posterior.map(|it| it.spaced(rows, MIN_DRAWS));
        let count = draws.as_ref().map_or(count(rows, MIN_DRAWS), Vec::len);
        let (program, draws) = (self.program(&first, any, count), draws.as_deref());
        let (blocks, batch) = (count.div_ceil(LANES), (BATCH / LANES / rows).max(2));
        for start in (0..blocks).step_by(batch) {
            let made = in_threads(start..blocks.min(start + batch), |block| {
                let range = block * LANES..count.min((block + 1) * LANES);
                let traced = program.as_ref().zip(draws).and_then(|(program, draws)| {
                    self.in_lanes(program, range.start, &draws[range.clone()], rows)
                });
                traced.map_or_else(|| self.one_by_one(range, draws, &first.layout), Ok)
            });
            for values in made {
                values?.chunks(rows).try_for_each(|draw| table.push(draw))?;
            }
        }
        Ok(table)
    }
}
