//! Sign tests on a table of paired draws.
//!
//! If two disjoint events are equally likely, then given that they happened n times in all, their
//! counts differ by more than √(2n·ln(2/α)) with probability at most α. That is Hoeffding's
//! inequality, and holds for every n and every law.

use core::ops::Range;

use super::Failure;

/// The ranges into which a statistic is cut.
const CELLS: usize = 16;
/// The draws from which the cuts are chosen.
pub(super) const PILOT: usize = 256;
/// The number of intervals of cells, which is more than the number of pairs plus one for the drift.
pub(super) const TESTS: usize = CELLS * (CELLS + 1) / 2;

/// How often one statistic of a pair fell in each two cells. An extra cell holds absent values.
pub(super) struct Flows {
    cuts: [f64; CELLS - 1],
    counts: [[u64; CELLS + 1]; CELLS + 1],
}

impl Flows {
    /// Cuts at the quantiles of sorted draws that take no part in the tests.
    pub(super) fn new(pilot: &[f64; PILOT]) -> Self {
        let mut cuts: [f64; CELLS - 1] =
            core::array::from_fn(|cut| pilot[(cut + 1) * PILOT / CELLS]);
        // A value that takes several cuts gets a cell to itself, or it would hide a rare one below.
        for cut in 1..cuts.len() {
            if cuts[cut - 1] == cuts[cut] {
                cuts[cut - 1] = cuts[cut].next_down();
            }
        }
        Self { cuts, counts: [[0; CELLS + 1]; CELLS + 1] }
    }

    pub(super) fn add(&mut self, pair: [Option<f64>; 2]) {
        let cell = |value| self.cuts.partition_point(|&cut| cut < value);
        let [from, to] = pair.map(|value| value.map_or(CELLS, cell));
        self.counts[from][to] += 1;
    }

    /// The pairs that left `cells`, and those that entered.
    fn crossings(&self, cells: &Range<usize>) -> (u64, u64) {
        let (mut lost, mut gained) = (0, 0);
        for inside in cells.clone() {
            for outside in (0..=CELLS).filter(|cell| !cells.contains(cell)) {
                lost += self.counts[inside][outside];
                gained += self.counts[outside][inside];
            }
        }
        (lost, gained)
    }

    fn range(&self, cells: Range<usize>) -> (f64, f64) {
        let low = cells.start.checked_sub(1).map_or(f64::NEG_INFINITY, |cut| self.cuts[cut]);
        (low, self.cuts.get(cells.end - 1).copied().unwrap_or(f64::INFINITY))
    }

    /// Whether the pairs could have failed a test of the margins, had all gone one way.
    pub(super) fn informative(&self, limit: f64) -> bool {
        intervals()
            .map(|cells| self.crossings(&cells))
            .any(|(lost, gained)| excess(lost + gained, 0) > limit)
    }

    /// Tests that both members of a pair have the same law. `limit` is 2·ln(2/α) for one test.
    pub(super) fn margins<X>(&self, statistic: usize, limit: f64) -> Result<(), Failure<X>> {
        let tests = intervals().map(|cells| (self.crossings(&cells), cells));
        worst(tests, limit).map_or(Ok(()), |((lost, gained), cells)| {
            Err(Failure::Mass { statistic, range: self.range(cells), gained, lost })
        })
    }

    /// Tests that a pair is as likely as its reverse.
    pub(super) fn symmetry<X>(&self, statistic: usize, limit: f64) -> Result<(), Failure<X>> {
        let pairs = (0..CELLS).flat_map(|to| (0..to).map(move |from| (from, to)));
        let tests = pairs.map(|(x, y)| ((self.counts[x][y], self.counts[y][x]), (x, y)));
        worst(tests, limit).map_or(Ok(()), |((forth, back), (x, y))| {
            let (from, to) = (self.range(x..x + 1), self.range(y..y + 1));
            Err(Failure::Flow { statistic, from, to, forth, back })
        })
    }
}

fn intervals() -> impl Iterator<Item = Range<usize>> {
    (1..=CELLS).flat_map(|end| (0..end).map(move |start| start..end))
}

fn excess(a: u64, b: u64) -> f64 {
    let difference = a.abs_diff(b) as f64;
    difference * difference / (a + b).max(1) as f64
}

/// The test whose two counts differ most, if that is by more than chance allows.
fn worst<T>(tests: impl Iterator<Item = ((u64, u64), T)>, limit: f64) -> Option<((u64, u64), T)> {
    let score = |&((a, b), _): &((u64, u64), T)| excess(a, b);
    tests.max_by(|a, b| score(a).total_cmp(&score(b))).filter(|test| score(test) > limit)
}
