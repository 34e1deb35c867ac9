//! Every branch of a random computation, with its probability, found by scripting its noise.
//!
//! Each draw is made a monotone function of one word. A computation that compares draws with
//! thresholds is then constant on boxes of words, whose edges bisection finds.

use alloc::vec;
use alloc::vec::Vec;

use rand_core::{Rng, SeedableRng};

use super::bytes::Words;
use crate::{Generator, Noise, Scalar};

const MAX_DRAWS: usize = 64;
const MAX_BRANCHES: usize = 1 << 16;
/// A word is first tried at this many even steps, since one outcome may own several intervals.
const GRID: u64 = 16;
/// Random scripts that the branches must predict, lest an interval was missed.
const PROBES: usize = 1024;
/// How often a script that they do not predict may guide a new search.
const MAX_WITNESSES: usize = 8;
/// The number of words.
const RANGE: f64 = (1_u128 << 64) as f64;

/// Noise that takes one word for each draw.
pub(super) struct Script<'a>(Words<&'a mut dyn FnMut() -> u64>);

impl<F: Scalar> Noise<F> for Script<'_> {
    fn uniform(&mut self) -> F {
        self.0.uniform()
    }

    fn normal(&mut self) -> F {
        let u: f64 = self.0.uniform();
        let (tail, mut z) = (2.0 * u.min(1.0 - u), 0.0);
        for bit in -3..53 {
            let next = z + libm::ldexp(1.0, -bit);
            if libm::erfc(next * core::f64::consts::FRAC_1_SQRT_2) > tail {
                z = next;
            }
        }
        F::lit(z.copysign(u - 0.5))
    }

    fn exponential(&mut self) -> F {
        F::lit(-libm::log(self.0.uniform()))
    }

    fn gapped(&mut self) -> F {
        self.0.gapped()
    }

    fn shrinkage(&mut self) -> F {
        self.0.shrinkage()
    }

    fn rng(&mut self) -> &mut impl Rng {
        &mut self.0
    }
}

/// A box of scripts that all give one outcome.
pub(super) struct Branch<O> {
    /// The least and the greatest word of each draw.
    corners: [Vec<u64>; 2],
    pub(super) outcome: O,
}

impl<O> Branch<O> {
    fn sides(&self) -> impl Iterator<Item = (&u64, &u64)> {
        self.corners[0].iter().zip(&self.corners[1])
    }

    pub(super) fn probability(&self) -> f64 {
        self.sides().map(|(low, high)| ((high - low) as f64 + 1.0) / RANGE).product()
    }
}

/// The branches of `compute`, or `None` if they are too many or are not boxes.
pub(super) fn branches<O: PartialEq>(
    compute: &mut dyn FnMut(&mut Script) -> O,
) -> Option<Vec<Branch<O>>> {
    let spare = Generator::seed_from_u64(0);
    let mut search = Search { compute, found: 0, witnesses: Vec::new(), spare };
    while search.witnesses.len() <= MAX_WITNESSES {
        let branches = search.below(&mut Vec::new())?;
        match search.surprise(&branches) {
            Some(witness) => search.witnesses.push(witness),
            None => return Some(branches),
        }
    }
    None
}

struct Search<'a, O> {
    compute: &'a mut dyn FnMut(&mut Script) -> O,
    /// The branches of all searches so far.
    found: usize,
    witnesses: Vec<Vec<u64>>,
    /// Continues a script that ran out, so that any rejection loop ends.
    spare: Generator,
}

impl<O: PartialEq> Search<'_, O> {
    /// The outcome of a script, and the number of draws taken.
    fn run(&mut self, mut words: impl Iterator<Item = u64>) -> (O, usize) {
        let mut draws = 0;
        let mut next = || {
            draws += 1;
            words.next().unwrap_or_else(|| self.spare.next_u64())
        };
        let outcome = (self.compute)(&mut Script(Words(&mut next)));
        (outcome, draws)
    }

    /// The branches that follow the words of `prefix`, with corners for the later draws alone.
    fn below(&mut self, prefix: &mut Vec<u64>) -> Option<Vec<Branch<O>>> {
        let (outcome, draws) = self.run(prefix.iter().copied());
        if draws <= prefix.len() {
            self.found += 1;
            let leaf = Branch { corners: [Vec::new(), Vec::new()], outcome };
            return (self.found <= MAX_BRANCHES).then(|| vec![leaf]);
        }
        if prefix.len() == MAX_DRAWS {
            return None;
        }
        let (mut all, mut start) = (Vec::new(), Some(0));
        while let Some(low) = start {
            prefix.push(low);
            let branches = self.below(prefix)?;
            prefix.pop();
            let high = self.last_alike(prefix, low, &branches);
            all.extend(branches.into_iter().map(|mut branch| {
                branch.corners[0].insert(0, low);
                branch.corners[1].insert(0, high);
                branch
            }));
            start = high.checked_add(1);
        }
        Some(all)
    }

    /// A random script whose outcome is not that of its branch.
    fn surprise(&mut self, branches: &[Branch<O>]) -> Option<Vec<u64>> {
        (0..2 * PROBES).find_map(|probe| {
            // Every other script has extreme words too, which reach moves that are seldom accepted.
            let words = [(); MAX_DRAWS].map(|()| match self.spare.next_u64() {
                word if probe % 2 == 0 || word & 2 == 0 => word,
                word => (word & 1) * u64::MAX,
            });
            // Branches are in the order of their words, so those before the right one end too soon.
            let before = |branch: &Branch<O>| {
                let mut sides = branch.sides().zip(&words);
                let outside = sides.find(|((low, high), word)| !(*low..=*high).contains(word));
                outside.is_some_and(|((_, high), word)| high < word)
            };
            let predicted = &branches.get(branches.partition_point(before))?.outcome;
            (*predicted != self.run(words.into_iter()).0).then(|| words.to_vec())
        })
    }

    /// Runs the script of `prefix`, `word` and `rest`.
    fn run_with(&mut self, prefix: &[u64], word: u64, rest: &[u64]) -> (O, usize) {
        self.run(prefix.iter().chain([&word]).chain(rest).copied())
    }

    /// The end of the run of words from `low` that lead to the same `branches`.
    fn last_alike(&mut self, prefix: &[u64], low: u64, branches: &[Branch<O>]) -> u64 {
        let (depth, witnesses) = (prefix.len(), self.witnesses.clone());
        let corners = branches.iter().flat_map(|branch| &branch.corners).map(Vec::as_slice);
        let rests = corners.chain(witnesses.iter().map(|witness| &witness[depth + 1..]));
        let tests: Vec<_> = rests.map(|rest| (rest, self.run_with(prefix, low, rest))).collect();

        let (mut alike, mut limit) = (low, u64::MAX);
        while alike < limit {
            let hints = witnesses.iter().map(|witness| witness[depth]).filter(|&word| word > alike);
            let mut word = hints.fold(alike.saturating_add(u64::MAX / GRID).min(limit), u64::min);
            let changed =
                tests.iter().find(|(rest, run)| self.run_with(prefix, word, rest) != *run);
            let Some((rest, run)) = changed else {
                alike = word;
                continue;
            };
            // Bisect on the one test that changed; the next pass tries the others there.
            limit = alike;
            while word - limit > 1 {
                let middle = limit.midpoint(word);
                match self.run_with(prefix, middle, rest) == *run {
                    true => limit = middle,
                    false => word = middle,
                }
            }
        }
        alike
    }
}
