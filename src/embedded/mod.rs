//! Sampling on a device whose data change: it fits its own kernel, with no allocator and by ticks.
//!
//! A [`Tracker`] finds the modes of a target in a few dimensions, fits P₂ to them, and runs it. Each
//! call of [`advance`](Tracker::advance) does as much of that as you allow.
//!
//! ```
//! use regenmc::embedded::{Search, Tracker};
//! use regenmc::{Generator, rand_core::SeedableRng};
//!
//! // A sensor reads x² with an error of 0.1, so the sign of x is unknown.
//! let posterior = |reading: f32| move |&[x]: &[f32; 1]| -50.0 * (x * x - reading).powi(2);
//! let (search, rng) = (Search::in_box([-5.0], [5.0])?, Generator::seed_from_u64(1));
//! let mut tracker = Tracker::new(posterior(4.0), search, rng, |&[x]| [x * x]);
//!
//! for reading in [4.0, 9.0] {
//!     tracker.retarget(posterior(reading));
//!     while !tracker.advance(32, 10_000)? {
//!         // The rest of the control loop.
//!     }
//!     let [square] = tracker.means();
//!     assert!((square.value - reading).abs() < 0.01 && square.error? < 0.002);
//!     assert_eq!(tracker.modes().count(), 2);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// `survey` drives the shared climb and counts its ends, `hunt` gives it starts in small basins,
// `gauge` measures the bell at each new mode, `kernel` makes P₂ of the bells and their `reference`,
// and `tracker` takes these stages in turn.

mod gauge;
mod hunt;
mod kernel;
mod reference;
mod search;
mod survey;
mod tracker;

pub use kernel::FittedWalk;
pub use search::Search;
pub use survey::Peak;
pub use tracker::Tracker;

use crate::Scalar;

/// x + t·direction.
fn along<F: Scalar, const D: usize>(mut x: [F; D], t: F, direction: &[F; D]) -> [F; D] {
    crate::peak::add_multiple(&mut x, t, direction);
    x
}

/// The vector with this `length` along one `axis`.
fn on_axis<F: Scalar, const D: usize>(axis: usize, length: F) -> [F; D] {
    let mut vector = [F::lit(0.0); D];
    if let Some(x) = vector.get_mut(axis) {
        *x = length;
    }
    vector
}
