//! Where a tracker looks for modes, and for how long.

use crate::peak::count::{FEWEST_STARTS, reach};
use crate::{Error, Noise, Scalar};

/// The box in which a [`Tracker`](super::Tracker) seeks modes in `D` dimensions, with room for `M`.
///
/// The box does not cut the target, and a quarter of the starts lie in one three times as wide.
///
/// ```
/// use regenmc::embedded::Search;
///
/// let usual = Search::in_box([-10.0_f32; 2], [10.0; 2])?;
/// let thorough = usual.room::<8>().starts(256).budget(200_000);
/// # Ok::<(), regenmc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Search<const D: usize, F = f64, const M: usize = 4> {
    pub(super) centre: [F; D],
    /// About a standard deviation of each coordinate in the box.
    pub(super) scales: [F; D],
    pub(super) starts: u32,
    pub(super) budget: u32,
}

/// A scale, as a share of the box's side.
const SCALE: f64 = 0.32;
/// The default budget, in gradients: enough for about a thousand climbs.
const GRADIENTS: u32 = 30_000;

impl<const D: usize, F: Scalar> Search<D, F> {
    /// The box with these corners, and room for four modes.
    pub fn in_box(low: [F; D], high: [F; D]) -> Result<Self, Error> {
        const { assert!(D > 0, "a search needs at least one dimension") };
        let (mut centre, mut scales) = (low, high);
        for (i, (centre, scale)) in centre.iter_mut().zip(&mut scales).enumerate() {
            let side = *scale - *centre;
            // Climbs square it.
            let valid = side > F::min_positive().sqrt() && side.square().is_finite();
            Error::require(valid, "the box", Some(i), "finite, with low below high")?;
            (*centre, *scale) = (*centre + side * F::lit(0.5), side * F::lit(SCALE));
        }
        let budget = GRADIENTS.saturating_mul(D as u32 + 1);
        Ok(Self { centre, scales, starts: FEWEST_STARTS as u32, budget })
    }
}

impl<const D: usize, F: Scalar, const M: usize> Search<D, F, M> {
    /// Makes room for `N` modes. Every local maximum takes a place, however little mass it has.
    #[must_use]
    pub fn room<const N: usize>(self) -> Search<D, F, N> {
        const { assert!(N > 0, "a search needs room for at least one mode") };
        let Self { centre, scales, starts, budget } = self;
        Search { centre, scales, starts, budget }
    }

    /// Makes at least this many climbs, and never fewer than the default of 64. A mode that draws
    /// under 5 in that many of them can go unseen, whatever its mass. From three dimensions on, each
    /// also brings a hunt among 64·`D` points. For hundreds, raise the [`budget`](Self::budget) too.
    #[must_use]
    pub fn starts(self, starts: u32) -> Self {
        Self { starts: starts.max(FEWEST_STARTS as u32), ..self }
    }

    /// Ends an unfinished search after this many density calls; by default 30,000·(`D` + 1).
    #[must_use]
    pub fn budget(self, calls: u32) -> Self {
        Self { budget: calls, ..self }
    }

    /// The start with this `index`.
    pub(super) fn draw(&self, index: u32, noise: &mut impl Noise<F>) -> [F; D] {
        let (mut x, side) = (self.centre, reach::<F>(index as usize) * F::lit(1.0 / SCALE));
        for (x, &scale) in x.iter_mut().zip(&self.scales) {
            *x += (noise.uniform() - F::lit(0.5)) * side * scale;
        }
        x
    }
}
