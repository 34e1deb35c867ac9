//! The law of the matrix given the data, and what overlapping or weighted counts are worth.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

use super::paths::{Block, Paths};
use super::{Label, Observations, Pairs};
use crate::discrete::Error;
use crate::discrete::fit::posterior::dirichlet_rows;
use crate::discrete::fit::reversible::Likeliest;
use crate::discrete::fit::reversible_draws::ReversiblePosterior;
use crate::discrete::storage::Layout;
use crate::{AnyError, Generator, Noise};

/// With fewer blocks than this, their spread says too little.
const FEWEST_BLOCKS: usize = 5;
/// The least entry of a draw beside the largest in its row: what is possible stays possible.
const FLOOR: f64 = 1e-100;

/// What counts are worth as evidence.
enum Worth {
    /// What the spread of these blocks shows.
    Shown(Vec<Block>),
    /// A count of this size is worth at least one independent transition.
    Unit(f64),
}

fn worth<L>(data: &Observations<L>, pattern: &Pairs) -> Worth {
    let dependent = data.paths.as_ref().filter(|paths| data.lag > 1 || paths.is_weighted());
    let blocks = dependent.map(|paths| paths.blocks(data.lag, &data.structure.absorbing, pattern));
    match blocks {
        Some(blocks) if blocks.len() >= FEWEST_BLOCKS => Worth::Shown(blocks),
        _ => Worth::Unit(data.lag as f64 * dependent.map_or(1.0, Paths::unit)),
    }
}

pub(super) fn effective_size<L>(data: &Observations<L>) -> f64 {
    let counts = &data.counts.table;
    let unit = match worth(data, counts) {
        Worth::Shown(blocks) => inflation(&blocks, counts),
        Worth::Unit(unit) => unit,
    };
    counts.flat().iter().sum::<f64>() / unit
}

/// The variance of the counts about their rows' totals, from the blocks, over a multinomial's.
fn inflation(blocks: &[Block], counts: &Pairs) -> f64 {
    let (mut found, mut multinomial) = (0.0, 0.0);
    let mut rest: Vec<&[(usize, f64)]> = blocks.iter().map(Vec::as_slice).collect();
    for x in 0..counts.states() {
        let span = counts.storage.span(x);
        let total: f64 = counts.flat()[span.clone()].iter().sum();
        let share = |slot: usize| counts.flat()[slot] / total;
        let squares: f64 = span.clone().map(|slot| share(slot) * share(slot)).sum();
        multinomial += total * (1.0 - squares);
        for block in &mut rest {
            let row;
            (row, *block) = block.split_at(block.partition_point(|cell| cell.0 < span.end));
            let own: f64 = row.iter().map(|cell| cell.1).sum();
            let cross: f64 = row.iter().map(|&(slot, c)| c * (c - 2.0 * own * share(slot))).sum();
            found += cross + own * own * squares;
        }
    }
    if found > 0.0 && multinomial > 0.0 { found / multinomial } else { 1.0 }
}

pub(super) fn sum(a: &Pairs, b: &Pairs) -> Pairs {
    if b.flat().is_empty() {
        return a.clone();
    }
    Pairs::collect(a.states(), a.entries().chain(b.entries()))
}

/// Multiples of the rows of the estimate.
pub(super) fn likeliest(counts: Pairs, reversible: bool) -> Result<Pairs, Error> {
    if reversible { Likeliest::new(&counts)?.rows() } else { Ok(counts) }
}

pub(super) enum Posterior {
    Dirichlet(Pairs),
    Reversible(ReversiblePosterior),
    /// The Bayesian bootstrap (Rubin 1981): the estimate, after each block is given an exponential
    /// weight. With one transition to a block, that is the Dirichlet posterior.
    ///
    /// No one divisor of overlapping counts can do this. A crossing between wells is counted once
    /// for each step of the lag, while a move within a well is nearly new each time.
    Blocks {
        blocks: Vec<Block>,
        pattern: Pairs,
        prior: Pairs,
        reversible: bool,
    },
}

type Sampler<'a> = Box<dyn FnMut(&mut Generator) -> Result<Pairs, Error> + 'a>;

impl Posterior {
    pub fn new<L: Label>(data: &Observations<L>) -> super::Result<Self> {
        let (counts, prior, reversible) =
            (&data.counts.table, data.allowed_prior(), data.reversible);
        let pattern = sum(counts, &prior);
        let unit = match worth(data, &pattern) {
            Worth::Shown(blocks) => return Ok(Self::Blocks { blocks, pattern, prior, reversible }),
            Worth::Unit(unit) if data.lag == 1 => unit,
            // Dividing overlapping counts would leave many far below 1, and the draws in pieces.
            _ if data.paths.is_none() => return Err(AnyError::NoPaths),
            _ => return Err(AnyError::FewStretches { lag: data.lag }),
        };
        let shapes = sum(&counts.try_map(|_, _, count| Ok(count / unit))?, &prior);
        Ok(match reversible {
            true => {
                Self::Reversible(data.counts.states.explain(ReversiblePosterior::new(&shapes))?)
            }
            false => Self::Dirichlet(shapes),
        })
    }

    /// Gives multiples of the rows of one draw after another.
    pub fn sampler(&self, rng: &mut Generator) -> Result<Sampler<'_>, Error> {
        Ok(match self {
            Self::Dirichlet(shapes) => Box::new(move |rng| {
                let mut rows = shapes.clone();
                dirichlet_rows(&mut rows, FLOOR, rng).map(|()| rows)
            }),
            Self::Reversible(posterior) => {
                let mut walk = posterior.walk(rng)?;
                Box::new(move |rng| walk.draw(rng))
            }
            Self::Blocks { blocks, pattern, prior, reversible } => Box::new(move |rng| {
                let mut values = vec![0.0; pattern.flat().len()];
                // A few blocks understate their own spread. This widens it about as Student's t does.
                let shape = (blocks.len() - 3) as f64 / (blocks.len() + 3) as f64;
                for block in blocks {
                    let weight = rng.gamma(shape).max(FLOOR) / shape;
                    block.iter().for_each(|&(slot, count)| values[slot] += weight * count);
                }
                for (x, y, count) in prior.entries() {
                    values[pattern.storage.slot(x, y).unwrap_or(0)] += rng.gamma(count).max(FLOOR);
                }
                likeliest(Pairs { storage: pattern.storage.clone(), values }, *reversible)
            }),
        })
    }
}
