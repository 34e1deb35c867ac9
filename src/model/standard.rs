//! A prior's free coordinate as location + scale·z, where the law of z hardly depends on either.

use alloc::boxed::Box;

use super::family::{Domain, Role};
use super::starts::Recipe;
use super::{Law, Value};
use crate::Generator;

pub(super) struct Standard {
    pub(super) location: Value,
    pub(super) scale: Value,
    /// The law whose free coordinate is z if it is `exact`, and else the prior itself.
    law: Law,
    exact: bool,
}

impl Standard {
    /// The standard form of a `law`, if it has one.
    pub(super) fn of(law: &Law) -> Option<Self> {
        let near = |(location, scale)| Self { location, scale, law: law.clone(), exact: false };
        if let Some(bulk) = law.family.bulk {
            return law.cut.is_whole().then(|| near(bulk(&law.arguments)));
        }
        let (mut standard, mut location, mut scale) = (law.clone(), None, None);
        for (argument, (_, role)) in standard.arguments.iter_mut().zip(law.family.roles()) {
            match role {
                Role::Location => location = Some(core::mem::replace(argument, 0.0.into())),
                Role::Scale => scale = Some(core::mem::replace(argument, 1.0.into())),
                Role::Rate => scale = Some(core::mem::replace(argument, 1.0.into()).recip()),
                _ => {}
            }
        }
        let exact = |location, scale| Self { location, scale, law: standard, exact: true };
        match (location, scale?, law.cut.low, law.cut.high) {
            (Some(location), scale, None, None) => Some(exact(location, scale)),
            // A law with a scale alone is positive, and its scale shifts the logarithm.
            (None, scale, None, None) => Some(exact(scale.ln(), 1.0.into())),
            (Some(location), scale, Some(low), None)
                if matches!(law.family.domain, Domain::Line) =>
            {
                Some(near(above_bound(location - low, scale)))
            }
            _ => None,
        }
    }

    pub(super) fn normal(location: Value, scale: Value) -> Self {
        Self { location, scale, law: super::normal(0.0, 1.0), exact: true }
    }

    pub(super) fn varies(&self) -> bool {
        self.location.known().is_none() || self.scale.known().is_none()
    }

    pub(super) fn coordinate(&self, z: Value) -> Value {
        self.location + self.scale * z
    }

    pub(super) fn log_density(&self, z: Value) -> Value {
        let at = |u| self.law.through(self.law.support(), u).1;
        if !self.exact {
            return at(self.coordinate(z)) + self.scale.ln();
        }
        // A negative scale would pass for its absolute value.
        at(z) + Value::select(self.scale.is_ge(0.0), 0.0, f64::NAN)
    }

    /// Draws of (z − `mean`)/`sd`, from which to search.
    pub(super) fn recipe(&self, (mean, sd): (f64, f64), rng: &mut Generator) -> Recipe {
        let free = self.law.recipe(rng);
        let (shift, scale) =
            if self.exact { (0.0, 1.0) } else { (self.location.here(), self.scale.here()) };
        Box::new(move |rng| ((free(rng) - shift) / scale - mean) / sd)
    }
}

/// The mode and the width of the logarithm of a normal variable that is cut to positive values.
fn above_bound(mean: Value, sd: Value) -> (Value, Value) {
    // The mode over `sd` is the positive root of x² − (mean/sd)·x − 1, and the two roots' product is −1.
    let half = mean / sd * 0.5;
    let is_far = half.is_lt(0.0);
    let ln_larger = ((half.square() + 1.0).sqrt() + half.abs()).ln();
    let ln_root = Value::select(is_far, -ln_larger, ln_larger);
    (sd.ln() + ln_root, ((ln_root * 2.0).softplus() * -0.5).exp())
}

/// About the variance of the logarithm of a gamma variable, for any `shape`.
pub(super) fn log_gamma_variance(shape: Value) -> Value {
    shape.recip() * (shape.recip() * 0.5 + 1.0)
}
