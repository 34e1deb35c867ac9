//! The rule by which a search has finished.
//!
//! Climbs begin at independent points, and their ends are counted. The share that ended where no
//! other did estimates the share of the region whose basins have not been seen (Good, 1953). That
//! alone would miss a heavy mode with a small basin, so the heavy modes must be reached often too.

use crate::Scalar;

/// The starts that are always made.
pub(crate) const FEWEST_STARTS: u64 = 64;
/// For each start that ended where no other did, there must be this many in all.
const STARTS_PER_LONE: u64 = 100;
/// The modes that were reached fewer times than this may hold that much of the mass.
pub(crate) const OFTEN: u64 = 8;
pub(crate) const RARE_MASS: f64 = 1e-3;

/// Whether little can be missing after that many `starts`, of which `lone` ended where no other did.
/// Each of the `modes` is the number of starts that reached it, and its share of the mass.
pub(crate) fn has_finished<F: Scalar>(
    starts: u64,
    lone: u64,
    modes: impl Iterator<Item = (u64, F)>,
) -> bool {
    let rare = modes.filter(|mode| mode.0 < OFTEN).fold(F::lit(0.0), |sum, mode| sum + mode.1);
    starts >= FEWEST_STARTS && lone * STARTS_PER_LONE <= starts && rare < F::lit(RARE_MASS)
}

/// By what factor the start with this `index` is moved away from the region's centre: a quarter of
/// them look beyond it.
pub(crate) fn reach<F: Scalar>(index: usize) -> F {
    if index % 4 == 3 { F::lit(3.0) } else { F::lit(1.0) }
}
