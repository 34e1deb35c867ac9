//! How many past states the next one depends on, by information criteria.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::vec::Vec;
use core::fmt;

use libm::log;

use super::values::columns;
use super::{Label, Observations, Result};
use crate::AnyError;
use crate::discrete::Error;
use crate::discrete::error::{ensure, parameter};

/// The fit of a chain whose next state depends on the last `order` states.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Order {
    /// 0 for independent states, and 1 for a Markov chain.
    pub order: usize,
    /// The largest log-likelihood, ℓ.
    pub log_likelihood: f64,
    /// The free probabilities, k: for each history that was seen, one fewer than the states that
    /// were seen to follow its last state.
    pub parameters: usize,
    /// 2k − 2ℓ. Less is better.
    pub aic: f64,
    /// k·ln n − 2ℓ, for n predicted states. Less is better.
    pub bic: f64,
}

/// Fits of each order to the same states. It prints as a table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Orders {
    /// By order, from 0.
    pub fits: Vec<Order>,
    /// The order with the least AIC, which tends to predict best.
    pub by_aic: usize,
    /// The order with the least BIC, which on long paths is the true one.
    pub by_bic: usize,
}

impl<L: Label> Observations<L> {
    /// Compares the orders from 0 to `highest`, on single steps and with no prior or reversibility.
    ///
    /// So that they predict the same states, all leave out the first `highest` of each path.
    ///
    /// # Errors
    /// If `highest` is not from 1 to 32, no path is longer, or only counts were given.
    pub fn orders(&self, highest: usize) -> Result<Orders> {
        parameter((1..=32).contains(&highest), "`highest`", "from 1 to 32")?;
        let paths = self.paths.as_ref().ok_or(AnyError::NoPaths)?;
        let (unit, mut words) = (paths.unit(), BTreeMap::<&[u32], f64>::new());
        for path in paths.paths.iter() {
            for word in path.steps.windows(highest + 1) {
                *words.entry(word).or_default() += path.weight / unit;
            }
        }
        let state = |x: &u32| paths.state[*x as usize];
        words.retain(|word, _| {
            let ended = state(&word[highest - 1]).is_some_and(|x| self.structure.absorbing[x]);
            !ended && word.iter().all(|x| state(x).is_some())
        });
        ensure(!words.is_empty(), Error::PathTooShort { needed: highest + 1 })?;
        Ok(compare(&words, highest))
    }
}

fn compare(words: &BTreeMap<&[u32], f64>, highest: usize) -> Orders {
    let tally = |range: core::ops::Range<usize>| {
        let mut sums = BTreeMap::<&[u32], f64>::new();
        words
            .iter()
            .for_each(|(word, count)| *sums.entry(&word[range.clone()]).or_default() += count);
        sums
    };
    // By last state, and under `None` after any.
    let mut successors = BTreeMap::from([(None, tally(highest..highest + 1).len())]);
    for step in tally(highest - 1..highest + 1).keys() {
        *successors.entry(Some(step[0])).or_default() += 1;
    }
    let entropy = |sums: &BTreeMap<_, f64>| sums.values().map(|&n| n * log(n)).sum::<f64>();
    let fit = |order| {
        let histories = tally(highest - order..highest);
        let log_likelihood = entropy(&tally(highest - order..highest + 1)) - entropy(&histories);
        let parameters = histories.keys().map(|past| successors[&past.last().copied()] - 1).sum();
        let criterion = |price: f64| price * parameters as f64 - 2.0 * log_likelihood;
        let (aic, bic) = (criterion(2.0), criterion(log(words.values().sum())));
        Order { order, log_likelihood, parameters, aic, bic }
    };
    let fits: Vec<_> = (0..=highest).map(fit).collect();
    let best = |score: fn(&Order) -> f64| {
        fits.iter().min_by(|a, b| score(a).total_cmp(&score(b))).map_or(0, |fit| fit.order)
    };
    Orders { by_aic: best(|fit| fit.aic), by_bic: best(|fit| fit.bic), fits }
}

impl fmt::Display for Orders {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |fit: &Order| {
            let [likelihood, aic, bic] =
                [fit.log_likelihood, fit.aic, fit.bic].map(|x| format!("{x:.2}"));
            [format!("{}", fit.order), likelihood, format!("{}", fit.parameters), aic, bic].into()
        };
        let headings = ["order", "log-likelihood", "parameters", "AIC", "BIC"];
        columns(f, &headings, self.fits.iter().map(line).collect())?;
        write!(f, "\nAIC chooses order {}, and BIC order {}.", self.by_aic, self.by_bic)
    }
}
