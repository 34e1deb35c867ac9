//! Kept paths, and the pairs that they give at any lag.

use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

use super::label::places;
use super::{Pairs, Result};
use crate::AnyError;
use crate::discrete::storage::Layout;

/// The most blocks. A prime, so that no regular order of the paths fills one block with one kind.
const BLOCKS: usize = 509;

pub(super) struct Path {
    pub steps: Vec<u32>,
    pub weight: f64,
}

#[derive(Clone)]
pub(super) struct Paths {
    pub paths: Arc<[Path]>,
    /// The state for each number in a path, unless it has been left out.
    pub state: Vec<Option<usize>>,
}

/// Counts by their slot in a table, for one block of the data.
pub(super) type Block = Vec<(usize, f64)>;

impl core::fmt::Debug for Paths {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "{} paths", self.paths.len())
    }
}

impl Paths {
    pub fn subset(&self, states: usize, kept: &[usize]) -> Self {
        let place = places(states, kept);
        Self { paths: self.paths.clone(), state: self.state.iter().map(|&x| place[x?]).collect() }
    }

    fn longest(&self) -> usize {
        self.paths.iter().map(|path| path.steps.len()).max().unwrap_or(0)
    }

    pub fn require_lag(&self, lag: usize) -> Result<()> {
        let longest = self.longest();
        if lag < longest { Ok(()) } else { Err(AnyError::LagTooLong { lag, longest }) }
    }

    pub fn is_weighted(&self) -> bool {
        self.paths.iter().any(|path| path.weight != 1.0)
    }

    /// The weight that is worth one independent step: Σw²/Σw over the steps (Kish 1965).
    pub fn unit(&self) -> f64 {
        let largest = self.paths.iter().map(|path| path.weight).fold(0.0, f64::max);
        let sum = |power| -> f64 {
            let term = |p: &Path| libm::pow(p.weight / largest, power) * (p.steps.len() - 1) as f64;
            self.paths.iter().map(term).sum()
        };
        largest * sum(2.0) / sum(1.0)
    }

    /// Visits each pair at `lag` as (path, position, from, to, weight).
    ///
    /// A path that ends in an absorbing state stays there, or absorption would be undercounted. It
    /// does so for as long as it would have been watched, or absorption would be overcounted.
    fn pairs(
        &self,
        lag: usize,
        absorbing: &[bool],
        mut visit: impl FnMut(usize, usize, usize, usize, f64),
    ) {
        let continued = lag > 1 && absorbing.contains(&true);
        // Some data repeat the absorbing state and some do not, so all are cut where it is reached.
        let ending = |path: &Path| {
            let absorbed = |(position, &x): (usize, &u32)| {
                Some((position, self.state[x as usize].filter(|&x| absorbing[x])?))
            };
            continued.then(|| path.steps.iter().enumerate().find_map(absorbed)).flatten()
        };
        let watched = continued.then(|| self.watched(lag, |path| Some(ending(path)?.0)));
        for (index, path) in self.paths.iter().enumerate() {
            let ending = ending(path);
            let last = ending.map_or(path.steps.len() - 1, |ending| ending.0);
            let (steps, state) = (&path.steps[..=last], |x: u32| self.state[x as usize]);
            for (position, (&x, &y)) in steps.iter().zip(steps.iter().skip(lag)).enumerate() {
                if let (Some(x), Some(y)) = (state(x), state(y)) {
                    visit(index, position, x, y, path.weight);
                }
            }
            let (Some(watched), Some((_, end))) = (&watched, ending) else { continue };
            for position in steps.len().saturating_sub(lag)..last {
                let share = watched[position + lag] / watched[last];
                if let Some(x) = state(steps[position]).filter(|_| share > 0.0) {
                    visit(index, position, x, end, path.weight * share);
                }
            }
        }
    }

    /// The chance that a path is still watched at each position (Kaplan and Meier 1958).
    fn watched(&self, lag: usize, absorbed_at: impl Fn(&Path) -> Option<usize>) -> Vec<f64> {
        // By last position: the weight of the paths that are cut off there, and of all that end.
        let mut ends = vec![[0.0; 2]; self.longest() + lag];
        for path in self.paths.iter() {
            let absorbed = absorbed_at(path);
            let [cut, all] = &mut ends[absorbed.unwrap_or(path.steps.len() - 1)];
            (*cut, *all) = (*cut + path.weight * f64::from(absorbed.is_none()), *all + path.weight);
        }
        // Backwards, so that the weight of the paths that go on is found with no subtraction.
        let (mut longer, mut chances) = (0.0, vec![1.0; ends.len() + 1]);
        for (position, [cut, all]) in ends.into_iter().enumerate().rev() {
            if cut > 0.0 {
                chances[position + 1] = longer / (longer + cut);
            }
            longer += all;
        }
        (1..chances.len()).for_each(|position| chances[position] *= chances[position - 1]);
        chances
    }

    pub fn count(&self, lag: usize, absorbing: &[bool]) -> Pairs {
        let n = absorbing.len();
        let steps: usize = self.paths.iter().map(|path| path.steps.len()).sum();
        if n.saturating_mul(n) <= steps.saturating_mul(4).min(1 << 24) {
            let mut cells = vec![0.0; n * n];
            self.pairs(lag, absorbing, |_, _, x, y, weight| cells[x * n + y] += weight);
            let rows = cells.chunks(n).enumerate();
            let cells = rows.flat_map(|(x, row)| (0..n).map(move |y| (x, y, row[y])));
            return Pairs::collect(n, cells);
        }
        let mut rows = vec![BTreeMap::<usize, f64>::new(); n];
        self.pairs(lag, absorbing, |_, _, x, y, weight| *rows[x].entry(y).or_default() += weight);
        let cells =
            |(x, row): (usize, BTreeMap<_, _>)| row.into_iter().map(move |(y, c)| (x, y, c));
        Pairs::collect(n, rows.into_iter().enumerate().flat_map(cells))
    }

    /// The counts in nearly independent blocks, by their slots in `pattern`.
    ///
    /// The surprises in two pairs are uncorrelated unless the pairs overlap. So stretches of k lags
    /// lose only 1/3k of any variance. They are dealt out to the blocks in turn.
    pub fn blocks(&self, lag: usize, absorbing: &[bool], pattern: &Pairs) -> Vec<Block> {
        let pairs: usize = self.paths.iter().map(|p| p.steps.len().saturating_sub(lag)).sum();
        let stretch = if lag == 1 { 1 } else { lag * ((pairs / lag).isqrt() / 4).clamp(2, 20) };
        let (mut blocks, mut dealt, mut current) = (vec![Block::new(); BLOCKS], 0, None);
        self.pairs(lag, absorbing, |path, position, x, y, weight| {
            let place = Some((path, position / stretch));
            dealt += usize::from(core::mem::replace(&mut current, place) != place);
            let slot = pattern.storage.slot(x, y).filter(|_| !absorbing[x]);
            blocks[dealt % BLOCKS].extend(slot.map(|slot| (slot, weight)));
        });
        blocks.retain(|block| !block.is_empty());
        for block in &mut blocks {
            block.sort_by_key(|cell| cell.0);
            block.dedup_by(|next, kept| (next.0 == kept.0).then(|| kept.1 += next.1).is_some());
            block.shrink_to_fit();
        }
        blocks
    }
}
