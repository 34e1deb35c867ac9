//! A gradient against differences of the log-density.

use super::Failure;
use crate::density::require_finite;
use crate::kernel::Site;
use crate::{Error, Gradient, Scalar, Vector};

/// Checks the gradient at `x`, and the log-density that comes with it, against central differences.
///
/// Each coordinate gets the step that suits its scale. A relative fault of 10⁻⁴ shows in `f64`, and
/// of a few per cent in `f32`, unless the log-density is huge. Choose a point with no symmetry: at a
/// mode, any multiple of the gradient is right.
///
/// ```
/// use regenmc::{check, density::WithGradient};
///
/// let target = |x: &f64| -x.powi(4);
/// check::gradient(&WithGradient::new(target, |x: &f64, g| *g = -4.0 * x.powi(3)), &0.7)?;
/// assert!(check::gradient(&WithGradient::new(target, |x: &f64, g| *g = -x.powi(3)), &0.7).is_err());
/// # Ok::<(), check::Failure<f64>>(())
/// ```
pub fn gradient<X: Vector<F>, F: Scalar>(
    target: &impl Gradient<X, F>,
    x: &X,
) -> Result<(), Failure<X>> {
    require_finite("the point", x.coordinates())?;
    let mut site = Site::<X, F>::nowhere(target, x.clone())?;
    site.start(target)?;
    // An entry that the target does not write stays NaN.
    let mut gradient = X::build(x.coordinates().len(), |_| F::lit(f64::NAN));
    let (given, fresh) = (target.gradient::<F>(x.as_plain(), &mut gradient), site.log_density);
    if !crate::kernel::agree(given, fresh, fresh.abs()) {
        let (given, fresh) = (given.as_f64(), fresh.as_f64());
        return Err(Failure::GradientValue { state: x.clone(), given, fresh });
    }

    let mut moved = x.clone();
    for (index, (&centre, &given)) in x.coordinates().iter().zip(X::slice(&gradient)).enumerate() {
        let along = |coordinate: F| {
            moved.coordinates_mut()[index] = coordinate;
            target.log_density::<F>(moved.as_plain())
        };
        let requirement = "away from the edge of the support";
        let edge = Error::Parameter { name: "the point", index: Some(index), requirement };
        let (difference, fits) = compare(along, centre, given).ok_or(edge)?;
        moved.coordinates_mut()[index] = centre;
        if !fits {
            let (given, difference) = (given.as_f64(), difference.as_f64());
            return Err(Failure::Gradient { state: x.clone(), index, given, difference });
        }
    }
    Ok(())
}

/// The best central difference of `f` at `x`, and whether the slope `given` fits it. The step grows
/// until curvature outweighs rounding, since beyond that it could span a narrow feature.
fn compare<F: Scalar>(mut f: impl FnMut(F) -> F, x: F, given: F) -> Option<(F, bool)> {
    let close = F::epsilon().powf(F::lit(1.0 / 3.0)) * given.abs();
    let mut step = x.abs().max(F::epsilon().sqrt()) * F::epsilon() * F::lit(4.0);
    let (mut previous, mut best) = (None, None::<(F, F)>);
    while step < x.abs().max(F::lit(1.0)) {
        let (up, down) = (x + step, x - step);
        let (high, low) = (f(up), f(down));
        if !(high.is_finite() && low.is_finite()) {
            break;
        }
        let slope = (high - low) / (up - down);
        let rounding = (high.abs() + low.abs() + F::lit(16.0)) * F::epsilon() / step;
        // Agreement settles it, also where sums that cancel are noisier than `rounding` allows.
        if (slope - given).abs().max(rounding) < close {
            return Some((slope, true));
        }
        if let Some(shorter) = previous.replace(slope) {
            let error = rounding + (slope - shorter).abs();
            if best.is_none_or(|(_, least)| error < least) {
                best = Some((shorter, error));
            } else if best.is_some_and(|(_, least)| error > least * F::lit(1024.0)) {
                break;
            }
        }
        step *= F::lit(2.0);
    }
    best.map(|(slope, error)| (slope, (slope - given).abs() <= error * F::lit(4.0)))
}
