//! What is declared about a chain: its absorbing states and impossible transitions.

use alloc::vec;
use alloc::vec::Vec;

use super::label::{States, restricted};
use super::{AsLabel, Label, Pairs, Result};
use crate::AnyError;
use crate::discrete::linear::power;

#[derive(Clone, Debug)]
pub(super) struct Structure {
    pub absorbing: Vec<bool>,
    /// Positive where a step is impossible.
    impossible: Pairs,
}

impl Structure {
    pub fn free(states: usize) -> Self {
        Self { absorbing: vec![false; states], impossible: Pairs::collect(states, [].into_iter()) }
    }

    pub fn absorb<L: Label>(
        &mut self,
        states: &States<L>,
        labels: impl IntoIterator<Item: AsLabel<L>>,
    ) -> Result<()> {
        labels.into_iter().try_for_each(|x| states.find(x).map(|x| self.absorbing[x] = true))
    }

    pub fn forbid<L: Label>(
        &mut self,
        states: &States<L>,
        steps: impl IntoIterator<Item = (impl AsLabel<L>, impl AsLabel<L>)>,
    ) -> Result<()> {
        let steps = steps.into_iter().map(|(x, y)| Ok((states.find(x)?, states.find(y)?, 1.0)));
        let steps = steps.collect::<Result<Vec<_>>>()?;
        self.impossible = Pairs::collect(states.len(), self.impossible.entries().chain(steps));
        Ok(())
    }

    pub fn subset(&self, kept: &[usize]) -> Self {
        let absorbing = kept.iter().map(|&x| self.absorbing[x]).collect();
        Self { absorbing, impossible: restricted(&self.impossible, kept) }
    }

    /// Whether one step may lead from x to y.
    pub fn allows(&self, x: usize, y: usize) -> bool {
        if self.absorbing[x] { x == y } else { self.impossible.get(x, y) == 0.0 }
    }

    /// Whether exactly `steps` steps may lead from x to y.
    pub fn allows_in(&self, steps: usize) -> impl Fn(usize, usize) -> bool {
        let n = self.absorbing.len();
        let power = (steps > 1 && !self.impossible.flat().is_empty()).then(|| {
            let one: Vec<_> = (0..n * n).map(|i| f64::from(self.allows(i / n, i % n))).collect();
            power(n, &one, steps as u64, |row| {
                row.iter_mut().for_each(|ways| *ways = ways.min(1.0))
            })
        });
        move |x, y| power.as_ref().map_or_else(|| self.allows(x, y), |ways| ways[x * n + y] > 0.0)
    }

    /// The error for data that lead from x to y against the declarations.
    pub fn breach<L: Label>(&self, states: &States<L>, x: usize, y: usize) -> AnyError {
        let (from, to) = (states.name(x), states.name(y));
        match self.absorbing[x] {
            true => AnyError::LeftAbsorbing { from, to },
            false => AnyError::Impossible { from, to },
        }
    }
}
