//! The log-density of each observation at draws of a posterior, as a table or for LOO.

use alloc::string::String;
use alloc::vec::Vec;

use super::Posterior;
use super::formulas::{Block, Formulas};
use super::pass::Treatment;
use super::replay::{MAX_VALUES, MIN_DRAWS};
use crate::AnyError;
use crate::estimate::{Column, Draws, Loo, memory};
use crate::real::LANES;
use crate::run::parallel::in_threads;

/// LOO holds only some of the observations at a time, and so can keep more draws than a table.
const MIN_LOO_DRAWS: usize = 1000;
/// The most observations in one program.
const MAX_TRACED: usize = 1 << 17;

impl Posterior<'_> {
    /// Draws of the log-density of each observation.
    pub fn log_likelihood(&self) -> Result<Draws<f64>, AnyError> {
        let (mut names, mut rows) = (Vec::new(), Vec::new());
        self.pointwise(MIN_DRAWS, &mut |more, count, blocks| {
            names.extend(more);
            rows.resize(count, Vec::new());
            for (k, row) in rows.iter_mut().enumerate() {
                memory::reserve(row, blocks[k / LANES].len())?;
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
        self.pointwise(MIN_LOO_DRAWS, &mut |names, count, blocks| {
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
                    let blocks = in_threads(0..parts.len(), |k| formulas.at(parts[k]));
                    let blocks = blocks.into_iter().collect::<Result<_, _>>()?;
                    take(pass.layout.names(), draws.len(), blocks)?;
                    skipped += most;
                }
            }
        }
        Ok(())
    }
}

type Taker<'a> = dyn FnMut(Vec<String>, usize, Vec<Block>) -> Result<(), AnyError> + 'a;
