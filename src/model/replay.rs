//! Runs a model again at draws of its prior or posterior, to predict and to check.

use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use super::formulas::{Block, Formulas};
use super::law::Rigour;
use super::pass::{Pass, Source, Treatment};
use super::value::{floats, list};
use super::{Model, Posterior};
use crate::AnyError;
use crate::batch::Untraced;
use crate::estimate::{Column, Draws, Loo};
use crate::noise;
use crate::real::LANES;
use crate::run::parallel::in_threads;

/// A replay takes this many draws, or fewer if they pass [`MAX_VALUES`]: down to the first number for a
/// table, and to the second for LOO, which holds only some of the observations at a time.
const DRAWS: usize = 4000;
const MIN_DRAWS: [usize; 2] = [128, 1000];
const MAX_VALUES: usize = 1 << 26;
/// The most observations in one program for their log-densities.
const MAX_TRACED: usize = 1 << 17;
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
    replay(&model, None, seed)
}

impl Posterior<'_> {
    /// Draws of new data in the place of the observed ones, beside the parameters that gave them.
    /// Censored data are drawn uncensored.
    pub fn predictive(&self) -> Result<Draws<f64>, AnyError> {
        replay(&*self.model, Some(self), self.seed)
    }

    /// The same for another `model`, such as this one at new covariates.
    ///
    /// A parameter whose name and index this posterior has gets its draws. Any other, such as the
    /// effect of a new group, is drawn from its prior. The values of observed data are ignored. The
    /// closure may also use [`fitted`](Model::fitted) and [`draw`](Model::draw). Take random numbers
    /// from `draw` alone: a closure that seems to do the same each time is recorded once.
    pub fn predict(&self, model: impl Fn(&Model) + Sync) -> Result<Draws<f64>, AnyError> {
        replay(&model, Some(self), self.seed)
    }

    /// Draws of the log-density of each observation.
    pub fn log_likelihood(&self) -> Result<Draws<f64>, AnyError> {
        let (mut names, mut rows) = (Vec::new(), Vec::new());
        self.pointwise(MIN_DRAWS[0], &mut |more, count, blocks| {
            names.extend(more);
            rows.resize(count, Vec::new());
            for (k, row) in rows.iter_mut().enumerate() {
                row.extend(blocks[k / LANES].iter().map(|output| output[k % LANES]));
            }
            Ok(())
        })?;
        let mut draws = Draws::new(names)?;
        rows.into_iter().try_for_each(|row| draws.push(&row))?;
        Ok(draws)
    }

    /// How well the model predicts each observation from all the others.
    pub fn loo(&self) -> Result<Loo, AnyError> {
        let sizes = self.summaries.iter().filter_map(|summary| summary.mean.effective_size);
        let (least, mut points, mut draws) = (sizes.fold(f64::INFINITY, f64::min), Vec::new(), 0);
        self.pointwise(MIN_DRAWS[1], &mut |names, count, blocks| {
            let point = |i: usize| {
                let values = (0..count).map(|k| blocks[k / LANES][i][k % LANES]);
                let column = Column::gather(&names[i], [values].into_iter())?;
                Loo::point(&column, (least / count as f64).min(1.0))
            };
            draws = count;
            let found = in_threads(0..names.len(), point);
            found.into_iter().try_for_each(|point| point.map(|point| points.push(point)))
        })?;
        Ok(Loo::of(points, draws, self.facts.data))
    }

    /// Draws at even intervals: as many as suit that many `rows`, and at least the `fewest`.
    fn spaced(&self, rows: usize, fewest: usize) -> Vec<&[f64]> {
        let kept: Vec<&[f64]> = self.draws().chains().flatten().collect();
        let count = count(rows, fewest).min(kept.len());
        (0..count).map(|k| kept[(k as u64 * kept.len() as u64 / count as u64) as usize]).collect()
    }

    /// Hands `take` the observations, some at a time: their names, the number of draws, and their
    /// log-densities at those.
    fn pointwise(&self, fewest: usize, take: &mut Taker) -> Result<(), AnyError> {
        let formulas = |skipped, most| {
            Formulas::new(&*self.model, &self.facts.layout, Treatment::Pointwise { skipped, most })
        };
        let observed = formulas(0, 0)?.1.observed;
        if observed == 0 {
            return Err(AnyError::NoObservations);
        }
        let draws = self.spaced(observed, fewest);
        let (mut skipped, mut most) = (0, (MAX_VALUES / draws.len()).min(MAX_TRACED));
        while skipped < observed {
            match formulas(skipped, most) {
                // Long rows fit the limits of a trace only in a loop, or a few at a time.
                Err(_) if most > 1 => most = most.div_ceil(16),
                Err(error) => return Err(error),
                Ok((formulas, pass)) => {
                    let parts: Vec<_> = draws.chunks(LANES).collect();
                    let block = |k: usize| Ok::<_, AnyError>(formulas.at(parts[k]));
                    let blocks = in_threads(0..parts.len(), block).into_iter().flatten().collect();
                    take(pass.layout.names(), draws.len(), blocks)?;
                    skipped += most;
                }
            }
        }
        Ok(())
    }
}

type Taker<'a> = dyn FnMut(Vec<String>, usize, Vec<Block>) -> Result<(), AnyError> + 'a;

fn count(rows: usize, fewest: usize) -> usize {
    (MAX_VALUES / rows).clamp(fewest, DRAWS)
}

/// Draws new data, and all else that the `posterior` lacks.
fn replay(
    model: &(dyn Fn(&Model) + Sync),
    posterior: Option<&Posterior>,
    seed: u64,
) -> Result<Draws<f64>, AnyError> {
    let (layout, rng) =
        (posterior.map(|it| &it.facts.layout), |k: usize| noise::stream(seed, STREAM + k as u64));
    let run = |k: usize, draw: Option<&[f64]>, treatment| {
        let source = Source::Replay { fitted: layout.zip(draw.map(list)), rng: rng(k) };
        Pass::run(model, source, treatment, Some(Rigour::Draws)).checked()
    };
    let any = posterior.and_then(|it| it.draws().chains().flatten().next());
    let first = run(0, any, Treatment::Drawn)?;
    let (mut table, rows) = (Draws::new(first.layout.names())?, first.rows.len());
    let draws = posterior.map(|it| it.spaced(rows, MIN_DRAWS[0]));
    let count = draws.as_ref().map_or(count(rows, MIN_DRAWS[0]), Vec::len);

    // A program serves unless the closure goes on from what it draws, or has a generator of its own.
    let traced = layout.and_then(|layout| {
        let (formulas, pass) = Formulas::new(model, layout, Treatment::Deferred).ok()?;
        let bits = |pass: &Pass| pass.rows.iter().map(|x| x.here().to_bits()).collect::<Vec<_>>();
        let (expected, trials) = (bits(&first), 0..count.div_ceil(DRAWS_PER_TRIAL));
        // One more run would not do: a coin falls the same way twice in half of all cases.
        let repeats = |_| run(0, any, Treatment::Drawn).map(|again| bits(&again) == expected);
        let serves = !pass.has_drawn
            && pass.layout == first.layout
            && in_threads(trials, repeats).iter().all(|same| same == &Ok(true));
        serves.then_some((formulas, pass.deferred))
    });
    let in_lanes = |range: Range<usize>| {
        let (formulas, laws) = traced.as_ref()?;
        let block = formulas.at(&draws.as_ref()?[range.clone()]);
        let (open, mut numbers) = block.split_at(rows);
        let mut values: Vec<f64> =
            (0..range.len()).flat_map(|lane| open.iter().map(move |row| row[lane])).collect();
        let mut rngs: Vec<_> = range.map(rng).collect();
        for (row, law) in laws {
            let (mut law, own) = (law.clone(), numbers);
            for (lane, rng) in rngs.iter_mut().enumerate() {
                numbers = own;
                law.visit(&mut |value| {
                    (*value, numbers) = (numbers[0][lane].into(), &numbers[1..])
                });
                // The closure itself will say what is wrong.
                law.check(Rigour::Draws).ok()?;
                values[lane * rows + row] = law.draw(rng);
            }
        }
        Some(values)
    };
    let one_by_one = |mut range: Range<usize>| {
        range.try_fold(Vec::new(), |mut values, k| {
            let pass = run(k, draws.as_ref().map(|draws| draws[k]), Treatment::Drawn)?;
            values.extend(floats(&pass.rows));
            let same = pass.layout.rows == first.layout.rows;
            if same { Ok(values) } else { Err(AnyError::from(Untraced::Mismatch)) }
        })
    };
    let (blocks, batch) = (count.div_ceil(LANES), (BATCH / LANES / rows).max(2));
    for start in (0..blocks).step_by(batch) {
        let made = in_threads(start..blocks.min(start + batch), |block| {
            let range = block * LANES..count.min((block + 1) * LANES);
            in_lanes(range.clone()).map_or_else(|| one_by_one(range), Ok)
        });
        for values in made {
            values?.chunks(rows).try_for_each(|draw| table.push(draw))?;
        }
    }
    Ok(table)
}
