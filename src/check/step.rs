//! Checks of single steps, which have no false alarms.

use rand_core::Rng;

use super::Failure;
use crate::chain::engine::Engine;
use crate::kernel::{Acceptance, imbalance};
use crate::{Density, Kernel, Scalar, State};

/// Checks that γ(u) and γ(1/u) are probabilities with γ(u) = u·γ(1/u), to rounding, at any log u
/// but NaN.
///
/// ```
/// use regenmc::{check, kernel::Barker};
///
/// for log_ratio in [0.0, 0.3, -1000.0, f32::INFINITY] {
///     check::balance(&Barker, log_ratio)?;
/// }
/// # Ok::<(), check::Failure<()>>(())
/// ```
pub fn balance<F: Scalar>(rule: &impl Acceptance, log_ratio: F) -> Result<(), Failure<()>> {
    crate::Error::require(!log_ratio.is_nan(), "the log-ratio", None, "a number")?;
    let size = log_ratio.abs();
    let (up, down) = (rule.log_probability(size), rule.log_probability(-size));
    let balanced = match size.is_finite() {
        true => imbalance(rule, size) <= F::lit(1.0),
        false => down == F::lit(f64::NEG_INFINITY),
    };
    if balanced && up.is_finite() && up.max(down) <= F::epsilon() {
        return Ok(());
    }
    Err(Failure::Unbalanced { log_ratio: size.as_f64(), forth: up.as_f64(), back: down.as_f64() })
}

/// Takes `steps` steps from `start`, and checks after each that the state is inside the support,
/// that the cached log-density is fresh, and that a new workspace would have given the same step.
///
/// A step that reports a NaN or +∞ is no failure, so the target may be hostile.
///
/// ```
/// use regenmc::{MetropolisHastings, RandomWalk, check};
///
/// let hostile = |x: &f64| if *x > 2.0 { f64::NAN } else { -0.5 * x * x };
/// let kernel = MetropolisHastings::new(RandomWalk::new(2.0)?);
/// check::cache(&hostile, &kernel, 0.0, check::Bytes::new(&[0xff; 16], 1), 1000)?;
/// # Ok::<(), check::Failure<f64>>(())
/// ```
pub fn cache<T: Density<X, F>, X: State<F> + PartialEq, F: Scalar>(
    target: &T,
    kernel: &impl Kernel<T, X, F>,
    start: X,
    rng: impl Rng + Clone,
    steps: u32,
) -> Result<(), Failure<X>> {
    let mut engine = Engine::<X, F, _, _>::new(target, kernel, start, rng)?;
    engine.site.start(target)?;
    let mut size = F::lit(1.0);
    for step in 1..=steps {
        let from = X::from_plain(&engine.site.position).clone();
        size = size.max(engine.site.log_density.abs());
        let mut twin = engine.clone();
        twin.workspace = kernel.workspace(target, &from)?;
        twin.step(target, kernel, true);
        engine.step(target, kernel, true);

        let (position, cached) = (&engine.site.position, engine.site.log_density);
        let (state, fresh) = (X::from_plain(position), target.log_density::<F>(position));
        // A local move adds its change to the cache, and a rounding error with it.
        let rounding = F::epsilon() * F::from_count(16 * u64::from(step)) * size.max(fresh.abs());
        if !(X::all_finite::<F>(position)
            && fresh.is_finite()
            && (cached - fresh).abs() <= rounding)
        {
            let (cached, fresh) = (cached.as_f64(), fresh.as_f64());
            return Err(Failure::Stale { state: state.clone(), cached, fresh });
        }
        if state != X::from_plain(&twin.site.position) {
            return Err(Failure::Memory(from));
        }
    }
    Ok(())
}
