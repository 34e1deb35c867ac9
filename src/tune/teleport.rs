//! The best teleport to a user's own reference.

use alloc::vec::Vec;
use core::ops::Range;

use crate::fit::constant::Constant;
use crate::probe::{Streams, in_shares};
use crate::real::{InstructionSet, Mask};
use crate::run::parallel::{Job, in_lanes};
use crate::{ChainError, Defect, Density, Error, Noise, Real, Reference, Scalar, State, Teleport};

/// Draws in one job of [`teleport`].
const DRAWS: usize = 128;

/// log w at draws of a reference.
struct Weights<'a, T, L, X>(&'a T, &'a L, &'a X);

impl<T: Density<X, F>, L: Reference<X, F>, X: State<F>, F: Scalar> Job<F> for Weights<'_, T, L, X> {
    type Output = Result<Vec<f64>, ChainError<X>>;

    fn run<R: Real<Scalar = F>>(self, mut noise: impl Noise<R>) -> Self::Output {
        let Self(target, reference, shape) = self;
        let (mut x, mut buffer, mut log_weights) = (shape.splat::<R>(), shape.clone(), Vec::new());
        for _ in 0..DRAWS / R::WIDTH {
            reference.draw(&mut x, &mut noise);
            let log_target: R = target.evaluate(&x, Mask::ALL, &mut buffer);
            let log_reference: R = reference.evaluate(&x, Mask::ALL, &mut buffer);
            for lane in 0..R::WIDTH {
                let (p, q) = (log_target.lane(lane).as_f64(), log_reference.lane(lane).as_f64());
                if !(p.is_finite() && q.is_finite()) && p != f64::NEG_INFINITY {
                    let defect = if p.is_finite() { Defect::Reference } else { Defect::Density };
                    return Err(ChainError::Defect { defect, point: X::to_lane(&x, lane) });
                }
                log_weights.push(p - q);
            }
        }
        Ok(log_weights)
    }
}

/// The teleport to a `reference` of your own whose c gives the shortest tours, from that many `draws`
/// of it. 100,000 are plenty unless tours are very long.
///
/// ```
/// use regenmc::{StudentT, tune};
///
/// let target = |x: &f64| -0.5 * x * x;
/// let teleport = tune::teleport(&target, StudentT::new(0.0, 1.0, 4.0)?, 100_000, 1)?;
/// assert!((teleport.log_c() - 0.92).abs() < 0.2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn teleport<L: Reference<X, F> + Sync, X: State<F>, F: Scalar>(
    target: &(impl Density<X, F> + Sync),
    reference: L,
    draws: usize,
    seed: u64,
) -> Result<Teleport<L, F>, ChainError<X>> {
    let valid = (DRAWS..=1 << 27).contains(&draws);
    Error::require(valid, "the number of draws", None, "from 128 to 2^27")?;
    let empty = Error::Parameter { name: "the reference", index: None, requirement: "not empty" };
    let shape = reference.point().ok_or(empty)?;
    target.validate(&shape)?;
    reference.validate(&shape)?;
    let generators = Streams::new(seed).split(draws / DRAWS);
    let parts = in_shares(draws / DRAWS, 1, &|task: Range<usize>| {
        let job = Weights(target, &reference, &shape);
        in_lanes::<X, F, _>(InstructionSet::detect(), generators(task.start), job)
    });
    let log_weights = parts.into_iter().collect::<Result<Vec<_>, _>>()?.concat();
    let tried = log_weights.len() as u64;
    let constant = Constant::of(&log_weights).ok_or(ChainError::NoSupport { tried })?;
    Ok(Teleport::new(reference, F::lit(constant.log_c))?)
}
