//! What a family of laws consists of, and what its arguments must be.

use alloc::format;
use alloc::string::String;

use super::Value;
use super::law::Rigour;
use super::support::Inside;
use crate::Generator;
use crate::density::log_cdf::Tails;

/// How far from one a sum of weights may be: as far as data with six digits are.
const SUM_TOLERANCE: f64 = 1e-6;

type Bulk = fn(&[Value]) -> (Value, Value);
type Formula<X, Y> = fn(X, &[Value]) -> Y;

#[derive(Debug)]
pub(super) struct Family {
    pub(super) name: &'static str,
    /// The name and role of each argument. In a list, all are like the last.
    pub(super) arguments: &'static [(&'static str, Role)],
    pub(super) domain: Domain,
    pub(super) log_density: Formula<Value, Value>,
    /// That of a parameter's free coordinate, if it needs a form which holds where the parameter
    /// rounds to a bound.
    pub(super) inside: Option<fn(&Inside, &[Value]) -> Value>,
    /// Where its free coordinate lies and how widely, if a shape decides that.
    pub(super) bulk: Option<Bulk>,
    pub(super) tails: Option<Formula<Value, Tails<Value>>>,
    pub(super) draw: fn(&mut Generator, &[f64]) -> f64,
}

/// The values that a law gives.
#[derive(Clone, Copy, Debug)]
pub(super) enum Domain {
    Line,
    /// The line, with no normalised density.
    Flat,
    Positive,
    NonNegative,
    Unit,
    /// Between its two arguments.
    Between,
    Angle,
    /// From 0 to what this gives for its arguments.
    Counts(fn(&[Value]) -> f64),
    /// Those of its components.
    Mixed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Location,
    Scale,
    /// The reciprocal of a scale.
    Rate,
    Shape,
    Finite,
    NonNegative,
    Probability,
    /// One of some probabilities that sum to one.
    Weight,
    /// Log-odds, which may be −∞.
    Logit,
    Trials,
}

impl Role {
    /// What an argument must be, if it is not.
    fn unmet(self, x: f64, rigour: Rigour) -> Option<&'static str> {
        let lenient = rigour == Rigour::Draws;
        let finite = x.is_finite() || lenient && !x.is_nan();
        let (holds, requirement) = match self {
            Self::Location | Self::Finite => (finite, "finite"),
            Self::Scale | Self::Rate | Self::Shape => {
                (finite && (x > 0.0 || lenient && x == 0.0), "positive and finite")
            }
            Self::NonNegative => (finite && x >= 0.0, "finite and not negative"),
            Self::Probability | Self::Weight => ((0.0..=1.0).contains(&x), "from 0 to 1"),
            Self::Logit => (finite || x == f64::NEG_INFINITY, "finite or -inf"),
            Self::Trials => (x == (x as u64) as f64, "a whole number that is not negative"),
        };
        (!holds).then_some(requirement)
    }

    /// Checks the argument `what` of the `law`, as far as it is known.
    pub(super) fn check(
        self,
        law: &str,
        what: &str,
        x: Value,
        rigour: Rigour,
    ) -> Result<(), String> {
        match x.known().map(|x| (x, self.unmet(x, rigour))) {
            Some((x, Some(must))) => {
                Err(format!("the {what} of its `{law}` is {x}: make it {must}"))
            }
            None if self == Self::Trials => {
                Err(format!("the {what} of its `{law}` depends on a parameter: make it a constant"))
            }
            _ => Ok(()),
        }
    }
}

/// Checks that the `weights` of a `law` sum to one, at the point where the model is being run.
pub(super) fn check_sum(law: &str, weights: &[Value]) -> Result<(), String> {
    let sum: f64 = weights.iter().map(|weight| weight.here()).sum();
    if (sum - 1.0).abs() > SUM_TOLERANCE {
        return Err(format!("the weights of its `{law}` sum to {sum}: divide them by their sum"));
    }
    Ok(())
}

impl Family {
    pub(super) fn roles(&self) -> impl Iterator<Item = (&'static str, Role)> {
        self.arguments.iter().chain(self.arguments.last().into_iter().cycle()).copied()
    }

    pub(super) fn check(&self, arguments: &[Value], rigour: Rigour) -> Result<(), String> {
        if arguments.len() < self.arguments.len() {
            return Err(format!("its `{}` has an empty list: give it an entry", self.name));
        }
        for (&x, (what, role)) in arguments.iter().zip(self.roles()) {
            role.check(self.name, what, x, rigour)?;
        }
        match self.arguments {
            [(_, Role::Weight)] => check_sum(self.name, arguments),
            _ => Ok(()),
        }
    }
}
