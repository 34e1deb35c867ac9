//! The parts of a search for modes that need no allocator, for any float.
//!
//! None calls a target. Each says where it wants a value and is then shown it, so a caller can run
//! thousands side by side in batches, or one at a time between the ticks of a control loop.

pub(crate) mod climb;
pub(crate) mod count;
pub(crate) mod memory;
pub(crate) mod side;

use crate::Scalar;

/// Heights that differ by fewer nats are equal, and a dip of fewer is no valley.
pub(crate) const LEVEL: f64 = 0.02;
/// Where a valley is sought, in 256ths of the way from the lower end. A true peak has one close by.
pub(crate) const STOPS: [u8; 6] = [64, 16, 128, 4, 192, 1];
/// A floor that is this many nats below the peak stands for zero, as −10¹⁰ often does.
pub(crate) const FLOOR: f64 = 600.0;
/// Sums that are kept side by side, since one is bound by the latency of addition.
const SUMS: usize = 16;

/// A point that lies above a bell by a smaller share of its depth than this is one of the bell's own.
pub(crate) const STRANGE: f64 = 0.01;

/// By what share of its `depth` below a bell's top a point lies higher than the bell says, given that
/// `excess`. A bell's errors grow with the depth, from about ten nats at its top.
pub(crate) fn strangeness<F: Scalar>(excess: F, depth: F) -> F {
    excess / (depth + F::lit(10.0))
}

/// The rounding to expect in a log-density of this `value`, in a float with that `epsilon`.
pub(crate) fn noise<F: Scalar>(epsilon: F, value: F) -> F {
    F::lit(4.0) * epsilon * (value.abs() + F::lit(1.0))
}

#[inline(always)]
pub(crate) fn dot<F: Scalar>(a: &[F], b: &[F]) -> F {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<SUMS>(), b.as_chunks::<SUMS>());
    let mut total = F::lit(0.0);
    if !a.is_empty() {
        let mut sums = [F::lit(0.0); SUMS];
        for (a, b) in a.iter().zip(b) {
            for k in 0..SUMS {
                sums[k] += a[k] * b[k];
            }
        }
        for k in 0..SUMS / 4 {
            total += (sums[k] + sums[k + 8]) + (sums[k + 4] + sums[k + 12]);
        }
    }
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        total += a * b;
    }
    total
}

#[inline(always)]
pub(crate) fn add_multiple<F: Scalar>(sum: &mut [F], factor: F, term: &[F]) {
    for (sum, &term) in sum.iter_mut().zip(term) {
        *sum += factor * term;
    }
}
