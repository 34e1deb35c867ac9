//! The ways from one set of states to another (Metzner, Schütte and Vanden-Eijnden 2009).

use alloc::vec::Vec;

use super::{AsLabel, ByPair, ByState, Label, MarkovChain, Pairs, Result};
use crate::discrete::{Irreducible, Matrix, Sparse};

/// The flow of the *reactive* paths, which lead from one set to another without turning back.
/// Flows and the rate are per step of the data.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ReactiveFlux<L> {
    /// The probability of reaching the second set before the first.
    pub forward_committor: ByState<L>,
    /// The probability of having been in the first set later than in the second.
    pub backward_committor: ByState<L>,
    /// The reactive flow from each state to each other.
    pub gross: ByPair<L>,
    /// That flow less the one back, where it is the larger.
    pub net: ByPair<L>,
    /// The mean number of reactive paths.
    pub total: f64,
    /// The total, over the share of time for which the first set was the last visited.
    pub rate: f64,
}

impl<L: Label> MarkovChain<L> {
    /// From each state, the mean steps until the chain is in `to`: infinite where it may never be.
    pub fn passage_times(&self, to: impl IntoIterator<Item: AsLabel<L>>) -> Result<ByState<L>> {
        self.times_to(&self.states.set("`to`", to)?)
    }

    /// The mean steps from the set `from` to the set `to`. Several starts are weighted by the
    /// stationary law.
    ///
    /// # Errors
    /// If the sets overlap, or there are several starts in a chain that is not irreducible.
    pub fn passage_time(
        &self,
        from: impl IntoIterator<Item: AsLabel<L>>,
        to: impl IntoIterator<Item: AsLabel<L>>,
    ) -> Result<f64> {
        let [from, to] = self.ends(from, to)?;
        let times = self.times_to(&to)?.values;
        if let [start] = from[..] {
            return Ok(times[start]);
        }
        let law = self.recurrent_law()?;
        let mass: f64 = from.iter().map(|&x| law[x]).sum();
        Ok(from.iter().map(|&x| law[x] / mass * times[x]).sum())
    }

    /// From each state, the probability of reaching the set `to` before the set `from`.
    ///
    /// # Errors
    /// If the sets overlap.
    pub fn committor(
        &self,
        from: impl IntoIterator<Item: AsLabel<L>>,
        to: impl IntoIterator<Item: AsLabel<L>>,
    ) -> Result<ByState<L>> {
        let [from, to] = self.ends(from, to)?;
        self.race(&self.matrix.table, &from, &to)
    }

    /// The stationary flow of the paths from the set `from` to the set `to`.
    ///
    /// # Errors
    /// If the sets overlap, or not every state leads to every other.
    pub fn reactive_flux(
        &self,
        from: impl IntoIterator<Item: AsLabel<L>>,
        to: impl IntoIterator<Item: AsLabel<L>>,
    ) -> Result<ReactiveFlux<L>> {
        let ([from, to], law, table) =
            (self.ends(from, to)?, self.recurrent_law()?, &self.matrix.table);
        let reversal = Matrix::<f64, Sparse, Irreducible>::trusted(table.clone()).time_reversal();
        let backward = self.race(&self.states.explain(reversal)?.table, &to, &from)?;
        let forward = self.race(table, &from, &to)?;
        let leaving = |x: usize| law[x] * backward.values[x];
        let steps = table.entries().filter(|(x, y, _)| x != y);
        let flows =
            steps.map(|(x, y, p)| (x, y, leaving(x) * p * forward.values[y] / self.lag as f64));
        let gross = Pairs::collect(law.len(), flows);
        let excess = gross.entries().map(|(x, y, flow)| (x, y, (flow - gross.get(y, x)).max(0.0)));
        let net = Pairs::collect(law.len(), excess);
        let total: f64 = from.iter().flat_map(|&x| gross.row(x)).map(|flow| flow.1).sum();
        let rate = total / (0..law.len()).map(leaving).sum::<f64>();
        let [gross, net] = [gross, net].map(|table| ByPair { states: self.states.clone(), table });
        Ok(ReactiveFlux {
            forward_committor: forward,
            backward_committor: backward,
            gross,
            net,
            total,
            rate,
        })
    }

    fn ends(
        &self,
        from: impl IntoIterator<Item: AsLabel<L>>,
        to: impl IntoIterator<Item: AsLabel<L>>,
    ) -> Result<[Vec<usize>; 2]> {
        let (from, to) = (self.states.set("`from`", from)?, self.states.set("`to`", to)?);
        self.states.partition(&[("`from`", &from), ("`to`", &to)])?;
        Ok([from, to])
    }

    fn times_to(&self, targets: &[usize]) -> Result<ByState<L>> {
        Ok(self.in_steps(self.states.explain(self.matrix.mean_passage_times(targets))?))
    }

    /// The probability under `steps` of reaching `goal` before `trap`, which is in order.
    fn race(&self, steps: &Pairs, trap: &[usize], goal: &[usize]) -> Result<ByState<L>> {
        let held = |(x, y, p)| (x, if trap.binary_search(&x).is_ok() { x } else { y }, p);
        let table = Pairs::collect(steps.states(), steps.entries().map(held));
        let chances = Matrix::<f64, Sparse>::trusted(table).hitting_probabilities(goal);
        Ok(self.by_state(self.states.explain(chances)?))
    }
}
