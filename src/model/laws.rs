//! The laws of one number. Their formulas are those of `density`.

use alloc::vec;
use core::f64::consts::PI;

use super::family::{Domain, Family, Role};
use super::standard::log_gamma_variance;
use super::value::list;
use super::{Law, Value};
use crate::Real;
use crate::density::draw;
use crate::density::log_cdf::{self, Tails};
use crate::density::log_pdf::{self, beta_of_logit, gamma_of_log};
use crate::density::special::{ln_logistic, log_sum_exp};

/// What a family does not have.
const BASE: Family = Family {
    name: "flat",
    arguments: &[],
    domain: Domain::Flat,
    log_density: |_, _| Value::lit(0.0),
    inside: None,
    bulk: None,
    tails: None,
    draw: |_, _| f64::NAN,
};

/// Laws of real numbers that have namesakes in `log_pdf`, `log_cdf` and `draw`.
macro_rules! continuous {
    ($($(#[$doc:meta])* $name:ident($($argument:ident $at:tt: $role:ident),*) on $domain:ident
        $(, $field:ident $formula:expr)*;)*) => {$(
        $(#[$doc])*
        pub fn $name($($argument: impl Into<Value>),*) -> Law {
            #[allow(clippy::needless_update, reason = "only some families give every field")]
            static FAMILY: Family = Family {
                name: stringify!($name),
                arguments: &[$((stringify!($argument), Role::$role)),*],
                domain: Domain::$domain,
                log_density: |x, a| log_pdf::$name(x, $(a[$at]),*),
                tails: Some(|x, a| log_cdf::$name(x, $(a[$at]),*)),
                draw: |rng, a| draw::$name(rng, $(a[$at]),*),
                $($field: Some($formula),)*
                ..BASE
            };
            Law::new(&FAMILY, vec![$($argument.into()),*])
        }
    )*};
}

/// The normal law with this mean and standard deviation.
pub fn normal(mean: impl Into<Value>, sd: impl Into<Value>) -> Law {
    static FAMILY: Family = Family {
        name: "normal",
        arguments: &[("mean", Role::Location), ("sd", Role::Scale)],
        domain: Domain::Line,
        // A scale that is known by its logarithm needs no division, and no guard against 0 or ∞.
        log_density: |x, a| match a[1].is_exponential() {
            true => log_pdf::normal((x - a[0]) * a[1].recip(), 0.0.into(), 1.0.into()) - a[1].ln(),
            false => log_pdf::normal(x, a[0], a[1]),
        },
        tails: Some(|x, a| log_cdf::normal(x, a[0], a[1])),
        draw: |rng, a| draw::normal(rng, a[0], a[1]),
        ..BASE
    };
    Law::new(&FAMILY, vec![mean.into(), sd.into()])
}

continuous! {
    /// Student's t law with these degrees of `freedom`, shifted and scaled.
    student_t(freedom 0: Shape, location 1: Location, scale 2: Scale) on Line;
    /// The Cauchy law.
    cauchy(location 0: Location, scale 1: Scale) on Line;
    /// The Laplace law, or double exponential.
    laplace(location 0: Location, scale 1: Scale) on Line;
    /// The positive half of `normal(0, scale)`.
    half_normal(scale 0: Scale) on NonNegative;
    /// The positive half of `cauchy(0, scale)`.
    half_cauchy(scale 0: Scale) on NonNegative;
    /// The positive half of `student_t(freedom, 0, scale)`.
    half_student_t(freedom 0: Shape, scale 1: Scale) on NonNegative;
    /// The exponential law with the mean 1/`rate`.
    exponential(rate 0: Rate) on NonNegative;
    /// The law whose logarithm is `normal(mean, sd)`.
    log_normal(mean 0: Location, sd 1: Scale) on Positive,
        inside |at, a| log_pdf::normal(at.x.ln(), a[0], a[1]) + at.to_log();
    /// The gamma law with the mean `shape`/`rate`.
    gamma(shape 0: Shape, rate 1: Rate) on Positive,
        inside |at, a| gamma_of_log(at.x.ln(), a[0], a[1]) + at.to_log(),
        bulk |a| (a[0].ln() - a[1].ln(), log_gamma_variance(a[0]).sqrt());
    /// The law whose reciprocal is `gamma(shape, scale)`.
    inverse_gamma(shape 0: Shape, scale 1: Scale) on Positive,
        inside |at, a| gamma_of_log(-at.x.ln(), a[0], a[1]) + at.to_log(),
        bulk |a| (a[1].ln() - a[0].ln(), log_gamma_variance(a[0]).sqrt());
    /// The Weibull law, which exceeds x with probability exp(−(x/`scale`)^`shape`).
    weibull(shape 0: Shape, scale 1: Scale) on Positive;
    /// The beta law with the mean a/(a + b).
    beta(a 0: Shape, b 1: Shape) on Unit,
        inside |at, a| beta_of_logit(at.x.ln(), at.ln_complement, a[0], a[1]) + at.to_logit(),
        bulk |a| {
            (a[0].ln() - a[1].ln(), (log_gamma_variance(a[0]) + log_gamma_variance(a[1])).sqrt())
        };
    /// The uniform law between two finite bounds, which may be parameters.
    uniform(low 0: Finite, high 1: Finite) on Between,
        inside |at, a| at.log_jacobian - (a[1] - a[0]).ln();
}

/// A prior of density 1, on the whole line or as far as it is [truncated](Law::truncated). It is not
/// normalised, so a model that has one has no evidence.
pub fn flat() -> Law {
    Law::new(&BASE, vec![])
}

/// The von Mises law of an angle in radians. As a prior it gives values within π of the `location`,
/// and the chain goes round the circle freely.
pub fn von_mises(location: impl Into<Value>, concentration: impl Into<Value>) -> Law {
    static FAMILY: Family = Family {
        name: "von_mises",
        arguments: &[("location", Role::Finite), ("concentration", Role::NonNegative)],
        domain: Domain::Angle,
        log_density: |x, a| log_pdf::von_mises(x, a[0], a[1]),
        draw: |rng, a| draw::von_mises(rng, a[0], a[1]),
        ..BASE
    };
    Law::new(&FAMILY, vec![location.into(), concentration.into()])
}

/// An angle from −π to π with no preferred direction. Unlike in `uniform`, its ends meet.
pub fn uniform_angle() -> Law {
    static FAMILY: Family = Family {
        name: "uniform_angle",
        domain: Domain::Angle,
        log_density: |_, _| Value::lit(-libm::log(2.0 * PI)),
        draw: |rng, _| draw::uniform(rng, -PI, PI),
        ..BASE
    };
    Law::new(&FAMILY, vec![])
}

/// A count that is known to be one.
fn count(x: Value) -> u64 {
    x.here() as u64
}

const UNBOUNDED: Domain = Domain::Counts(|_| f64::INFINITY);
const TRIALS: Domain = Domain::Counts(|a| a[0].here());
const CATEGORIES: Domain = Domain::Counts(|a| a.len() as f64 - 1.0);

/// One trial, which is `true` or 1 with probability `p`.
pub fn bernoulli(p: impl Into<Value>) -> Law {
    static FAMILY: Family = Family {
        name: "bernoulli",
        arguments: &[("probability", Role::Probability)],
        domain: Domain::Counts(|_| 1.0),
        log_density: |x, a| log_pdf::binomial(count(x), 1, a[0]),
        tails: Some(|x, a| split(x, &[(-a[0]).ln_1p(), a[0].ln()])),
        draw: |rng, a| draw::binomial(rng, 1, a[0]) as f64,
        ..BASE
    };
    Law::new(&FAMILY, vec![p.into()])
}

/// One trial, which is `true` or 1 with the log-odds `logit`.
pub fn bernoulli_logit(logit: impl Into<Value>) -> Law {
    static FAMILY: Family = Family {
        name: "bernoulli_logit",
        arguments: &[("logit", Role::Finite)],
        domain: Domain::Counts(|_| 1.0),
        log_density: |x, a| match count(x) {
            k @ (0 | 1) => log_pdf::bernoulli_logit(k == 1, a[0]),
            _ => Value::lit(f64::NEG_INFINITY),
        },
        tails: Some(|x, a| split(x, &[ln_logistic(-a[0]), ln_logistic(a[0])])),
        draw: |rng, a| draw::bernoulli_logit(rng, a[0]).into(),
        ..BASE
    };
    Law::new(&FAMILY, vec![logit.into()])
}

/// The number of successes in `trials`, each with probability `p`.
pub fn binomial(trials: impl Into<Value>, p: impl Into<Value>) -> Law {
    static FAMILY: Family = Family {
        name: "binomial",
        arguments: &[("number of trials", Role::Trials), ("probability", Role::Probability)],
        domain: TRIALS,
        log_density: |x, a| log_pdf::binomial(count(x), count(a[0]), a[1]),
        tails: Some(|x, a| log_cdf::binomial(count(x), count(a[0]), a[1])),
        draw: |rng, a| draw::binomial(rng, a[0] as u64, a[1]) as f64,
        ..BASE
    };
    Law::new(&FAMILY, vec![trials.into(), p.into()])
}

/// The number of successes in `trials`, each with the log-odds `logit`.
pub fn binomial_logit(trials: impl Into<Value>, logit: impl Into<Value>) -> Law {
    static FAMILY: Family = Family {
        name: "binomial_logit",
        arguments: &[("number of trials", Role::Trials), ("logit", Role::Finite)],
        domain: TRIALS,
        log_density: |x, a| log_pdf::binomial_logit(count(x), count(a[0]), a[1]),
        tails: Some(|x, a| log_cdf::binomial_logit(count(x), count(a[0]), a[1])),
        draw: |rng, a| draw::binomial_logit(rng, a[0] as u64, a[1]) as f64,
        ..BASE
    };
    Law::new(&FAMILY, vec![trials.into(), logit.into()])
}

/// The Poisson law.
pub fn poisson(mean: impl Into<Value>) -> Law {
    static FAMILY: Family = Family {
        name: "poisson",
        arguments: &[("mean", Role::NonNegative)],
        domain: UNBOUNDED,
        log_density: |x, a| log_pdf::poisson(count(x), a[0]),
        tails: Some(|x, a| log_cdf::poisson(count(x), a[0])),
        draw: |rng, a| draw::poisson(rng, a[0]) as f64,
        ..BASE
    };
    Law::new(&FAMILY, vec![mean.into()])
}

/// The Poisson law with the mean exp(`ln_mean`).
pub fn poisson_log(ln_mean: impl Into<Value>) -> Law {
    static FAMILY: Family = Family {
        name: "poisson_log",
        arguments: &[("logarithm of the mean", Role::Logit)],
        domain: UNBOUNDED,
        log_density: |x, a| log_pdf::poisson_log(count(x), a[0]),
        tails: Some(|x, a| log_cdf::poisson(count(x), a[0].exp())),
        draw: |rng, a| draw::poisson_log(rng, a[0]) as f64,
        ..BASE
    };
    Law::new(&FAMILY, vec![ln_mean.into()])
}

/// Counts with this `mean` and the variance mean + mean²/`shape`, as Stan's `neg_binomial_2`.
pub fn negative_binomial(mean: impl Into<Value>, shape: impl Into<Value>) -> Law {
    static FAMILY: Family = Family {
        name: "negative_binomial",
        arguments: &[("mean", Role::NonNegative), ("shape", Role::Shape)],
        domain: UNBOUNDED,
        log_density: |x, a| log_pdf::negative_binomial(count(x), a[0], a[1]),
        tails: Some(|x, a| log_cdf::negative_binomial(count(x), a[0], a[1])),
        draw: |rng, a| draw::negative_binomial(rng, a[0], a[1]) as f64,
        ..BASE
    };
    Law::new(&FAMILY, vec![mean.into(), shape.into()])
}

/// An index from 0, with these `probabilities`, which sum to one.
pub fn categorical(probabilities: impl IntoIterator<Item: Into<Value>>) -> Law {
    static FAMILY: Family = Family {
        name: "categorical",
        arguments: &[("probability", Role::Weight)],
        domain: CATEGORIES,
        log_density: |x, a| log_pdf::categorical(x.here() as usize, a),
        tails: Some(|x, a| split(x, &list(a.iter().map(|p| p.ln())))),
        draw: |rng, a| draw::categorical(rng, a) as f64,
        ..BASE
    };
    Law::new(&FAMILY, list(probabilities))
}

/// An index from 0, with probabilities in proportion to exp(`logits`).
pub fn categorical_logit(logits: impl IntoIterator<Item: Into<Value>>) -> Law {
    static FAMILY: Family = Family {
        name: "categorical_logit",
        arguments: &[("logit", Role::Logit)],
        domain: CATEGORIES,
        log_density: |x, a| log_pdf::categorical_logit(x.here() as usize, a),
        tails: Some(split),
        draw: |rng, a| draw::categorical_logit(rng, a) as f64,
        ..BASE
    };
    Law::new(&FAMILY, list(logits))
}

/// The tails at the index `x` of categories with these `logits`.
fn split(x: Value, logits: &[Value]) -> Tails<Value> {
    let (lower, upper) = logits.split_at((x.here() as usize).saturating_add(1).min(logits.len()));
    let total = log_sum_exp(logits);
    Tails { lower: log_sum_exp(lower) - total, upper: log_sum_exp(upper) - total }
}

/// One of some `laws`, chosen with these `weights`, which sum to one. The choice is summed out.
pub fn mixture(
    weights: impl IntoIterator<Item: Into<Value>>,
    laws: impl IntoIterator<Item = Law>,
) -> Law {
    static FAMILY: Family = Family {
        name: "mixture",
        arguments: &[("weight", Role::Weight)],
        domain: Domain::Mixed,
        ..BASE
    };
    Law { components: laws.into_iter().collect(), ..Law::new(&FAMILY, list(weights)) }
}
