//! Laws of vectors, and of correlation matrices.

use alloc::format;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use super::family::{Role, check_sum};
use super::law::Rigour;
use super::value::{floats, list};
use super::{Cholesky, Law, Value};
use crate::Generator;
use crate::density::{cholesky, draw, log_pdf};

/// The law of a vector, for [`Model::vector`](super::Model::vector) and
/// [`Model::observe_vector`](super::Model::observe_vector).
#[derive(Clone, Debug)]
#[must_use = "a law does nothing until it is given to the model"]
pub struct VectorLaw(pub(super) Joint);

#[derive(Clone, Debug)]
pub(super) enum Joint {
    Dirichlet(Vec<Value>),
    Normal(Vec<Value>, Cholesky),
    Ordered(usize, Law),
}

/// The law of a correlation matrix, for [`Model::correlation`](super::Model::correlation).
#[derive(Clone, Copy, Debug)]
#[must_use = "a law does nothing until it is given to the model"]
pub struct CorrelationLaw {
    pub(super) size: usize,
    pub(super) eta: Value,
}

/// Positive weights that sum to one, with means in proportion to the `concentrations`.
pub fn dirichlet(concentrations: impl IntoIterator<Item: Into<Value>>) -> VectorLaw {
    VectorLaw(Joint::Dirichlet(list(concentrations)))
}

/// The normal law with this `mean`, whose covariance has this `factor`.
pub fn multivariate_normal(
    mean: impl IntoIterator<Item: Into<Value>>,
    factor: &Cholesky,
) -> VectorLaw {
    VectorLaw(Joint::Normal(list(mean), factor.clone()))
}

/// `length` independent values of a `law` on the line, sorted upwards.
pub fn ordered(length: usize, law: Law) -> VectorLaw {
    VectorLaw(Joint::Ordered(length, law))
}

/// The LKJ law of a correlation matrix with `size` rows. An `eta` of 1 makes all matrices equally
/// likely, and a larger one favours weak correlations.
pub fn lkj(size: usize, eta: impl Into<Value>) -> CorrelationLaw {
    CorrelationLaw { size, eta: eta.into() }
}

impl Joint {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Dirichlet(entries) | Self::Normal(entries, _) => entries.len(),
            Self::Ordered(length, _) => *length,
        }
    }

    pub(super) fn is_flat(&self) -> bool {
        matches!(self, Self::Ordered(_, law) if law.is_flat())
    }

    pub(super) fn check(&self, rigour: Rigour) -> Result<(), String> {
        let all = |values: &[Value], role: Role, law, what| {
            values.iter().try_for_each(|&x| role.check(law, what, x, rigour))
        };
        match self {
            _ if self.len() == 0 => Err("its law has no entries: give it at least one".into()),
            Self::Dirichlet(alphas) => all(alphas, Role::Shape, "dirichlet", "concentration"),
            Self::Normal(mean, factor) if mean.len() != factor.size() => Err(format!(
                "its `multivariate_normal` has {} means for {} rows: give one for each",
                mean.len(),
                factor.size()
            )),
            Self::Normal(_, factor)
                if factor.entries.iter().filter_map(|x| x.known()).any(|x| !x.is_finite()) =>
            {
                Err("the covariance of its `multivariate_normal` has no Cholesky factor: make it \
                     finite and positive definite"
                    .into())
            }
            Self::Normal(mean, _) => all(mean, Role::Location, "multivariate_normal", "mean"),
            Self::Ordered(_, law) if law.is_discrete() || law.is_angle() => {
                Err("counts and angles cannot be `ordered`: take a law on the line".into())
            }
            Self::Ordered(_, law) => law.check(rigour),
        }
    }

    /// Checks that `x`, which has the right length, may be data of this law.
    pub(super) fn check_data(&self, x: &[Value]) -> Result<(), String> {
        let (mut previous, known) = (f64::NEG_INFINITY, x.iter().map(|x| x.known()));
        for (index, x) in known.enumerate().filter_map(|(index, x)| Some((index, x?))) {
            let (holds, requirement) = match self {
                Self::Dirichlet(_) => (x > 0.0, "positive"),
                Self::Normal(..) => (x.is_finite(), "finite"),
                Self::Ordered(_, law) => {
                    (x >= previous && law.admits(x), "in order and in the support")
                }
            };
            if !holds {
                return Err(format!(
                    "its entry at index {index} is {x}: all must be {requirement}"
                ));
            }
            previous = x;
        }
        if let Self::Dirichlet(_) = self { check_sum("dirichlet", x) } else { Ok(()) }
    }

    pub(super) fn log_density(&self, x: &[Value]) -> Value {
        match self {
            Self::Dirichlet(alphas) => {
                // Data that were rounded sum to one only nearly.
                let sum: Value = x.iter().sum();
                log_pdf::dirichlet(&list(x.iter().map(|x| x / sum)), alphas)
            }
            Self::Normal(mean, factor) => {
                let mut residuals = list(x.iter().zip(mean).map(|(x, mean)| x - mean));
                log_pdf::multivariate_normal(&mut residuals, &factor.entries)
            }
            Self::Ordered(_, law) => log_pdf::ordered(x, |x| law.at(x)),
        }
    }

    pub(super) fn draw(&self, rng: &mut Generator) -> Vec<f64> {
        let mut x = vec![0.0; self.len()];
        match self {
            Self::Dirichlet(alphas) => {
                x = floats(alphas);
                draw::dirichlet(rng, &mut x);
            }
            Self::Normal(mean, factor) => {
                draw::multivariate_normal(rng, &floats(&factor.entries), &mut x);
                x.iter_mut().zip(mean).for_each(|(x, mean)| *x += mean.here());
            }
            Self::Ordered(_, law) => draw::ordered(&mut x, || law.draw(rng)),
        }
        x
    }
}

impl CorrelationLaw {
    pub(super) fn check(&self, rigour: Rigour) -> Result<(), String> {
        if self.size < 2 {
            return Err(format!("its `lkj` has the size {}: make it 2 or more", self.size));
        }
        Role::Shape.check("lkj", "eta", self.eta, rigour)
    }

    pub(super) fn draw(&self, rng: &mut Generator) -> Cholesky {
        let mut entries = vec![0.0; cholesky::entries(self.size)];
        draw::lkj(rng, self.eta.here(), &mut entries);
        Cholesky::from_entries(self.size, &mut |i, j| entries[cholesky::entries(i) + j].into())
    }
}
