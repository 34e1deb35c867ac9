//! The law of one number: a family with its arguments, perhaps truncated.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::Value;
use super::family::{Domain, Family, Role};
use super::starts::{LEAST_SHAPE, Recipe, SPREAD};
use super::support::Support;
use super::value::floats;
use crate::density::log_cdf::Tails;
use crate::density::{draw, log_pdf};
use crate::{Generator, Noise};

/// A truncated law is drawn by rejection this often, and then by inversion.
const REJECTIONS: usize = 16;

/// The law of one number, for a prior or for data. Each function such as [`normal`](super::normal)
/// gives one, and its arguments may depend on parameters.
#[derive(Clone, Debug)]
#[must_use = "a law does nothing until it is given to the model"]
pub struct Law {
    pub(super) family: &'static Family,
    pub(super) arguments: Vec<Value>,
    /// Those of a mixture, whose weights are the arguments.
    pub(super) components: Vec<Law>,
    pub(super) cut: Support,
}

/// How hard a law's arguments are judged.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rigour {
    /// What is known is a constant.
    Constants,
    /// What is known may be a draw that has overflowed or underflowed.
    Draws,
}

impl Law {
    pub(super) fn new(family: &'static Family, arguments: Vec<Value>) -> Self {
        Self { family, arguments, components: Vec::new(), cut: Support::default() }
    }

    /// This law, cut to the values from `low` to `high` and normalised again. The bounds are included,
    /// and may be infinite. They may be parameters, unless it is a law of counts.
    pub fn truncated(self, low: impl Into<Value>, high: impl Into<Value>) -> Self {
        Self { cut: self.cut.meet(Support::new(low, high)), ..self }
    }

    /// This law, [truncated](Self::truncated) below.
    pub fn at_least(self, low: impl Into<Value>) -> Self {
        self.truncated(low, f64::INFINITY)
    }

    /// This law, [truncated](Self::truncated) above.
    pub fn at_most(self, high: impl Into<Value>) -> Self {
        self.truncated(f64::NEG_INFINITY, high)
    }

    /// The log-density at `x`, for a term that you [`add`](super::Model::add) yourself. It is −∞
    /// outside the support. A count must be data, and is NaN if it depends on a parameter.
    pub fn log_density(&self, x: impl Into<Value>) -> Value {
        self.at(x.into())
    }

    pub(super) fn at(&self, x: Value) -> Value {
        self.cut.confine(x, self.normalised(self.untruncated(x)))
    }

    fn untruncated(&self, x: Value) -> Value {
        match (self.family.domain, x.known()) {
            (Domain::Mixed, _) => self.mixed(|law| law.at(x)),
            (Domain::Counts(_), Some(k)) if k < 0.0 || k > libm::floor(k) => {
                f64::NEG_INFINITY.into()
            }
            (Domain::Counts(_), known) if known.is_none_or(f64::is_nan) => f64::NAN.into(),
            _ => (self.family.log_density)(x, &self.arguments),
        }
    }

    /// The parameter at the free coordinate `u` of `support`, and that coordinate's log-density.
    pub(super) fn through(&self, support: Support, u: Value) -> (Value, Value) {
        let point = support.map(u);
        let log_density = match self.family.inside {
            Some(inside) => inside(&point, &self.arguments),
            None => self.untruncated(point.x) + point.log_jacobian,
        };
        (point.x, support.unless_empty(self.normalised(log_density)))
    }

    fn mixed(&self, term: impl Fn(&Law) -> Value) -> Value {
        log_pdf::mixture(self.arguments.iter().copied().zip(self.components.iter().map(term)))
    }

    fn normalised(&self, log_density: Value) -> Value {
        if self.cut.is_whole() || self.is_flat() {
            return log_density;
        }
        let ln_mass = self.ln_untruncated_mass(self.cut);
        Value::select(ln_mass.is_le(f64::NEG_INFINITY), f64::NEG_INFINITY, log_density - ln_mass)
    }

    /// The logarithm of the probability of an interval, bounds included.
    pub(super) fn ln_mass(&self, interval: Support) -> Value {
        self.normalised(self.ln_untruncated_mass(self.cut.meet(interval)))
    }

    fn ln_untruncated_mass(&self, interval: Support) -> Value {
        if !self.components.is_empty() {
            return self.mixed(|law| law.ln_mass(interval));
        }
        let Some(tails) = self.family.tails else { return f64::NAN.into() };
        let tails = |x: Value| match self.is_discrete() && x.here() < 0.0 {
            true => Tails { lower: f64::NEG_INFINITY.into(), upper: 0.0.into() },
            false => tails(x, &self.arguments),
        };
        let before = |low: Value| match self.is_discrete() {
            true => (libm::ceil(low.here()) - 1.0).into(),
            false => low,
        };
        match (interval.low.map(before).map(tails), interval.high.map(tails)) {
            (None, None) => 0.0.into(),
            (Some(low), None) => low.upper,
            (None, Some(high)) => high.lower,
            (Some(low), Some(high)) => low.until(high),
        }
    }

    /// Shows `each` all the numbers that make up this law, always in one order.
    pub(super) fn visit(&mut self, each: &mut impl FnMut(&mut Value)) {
        let Self { arguments, components, cut, .. } = self;
        arguments.iter_mut().chain(&mut cut.low).chain(&mut cut.high).for_each(&mut *each);
        components.iter_mut().for_each(|law| law.visit(each));
    }

    pub(super) fn is_flat(&self) -> bool {
        matches!(self.family.domain, Domain::Flat)
    }

    pub(super) fn is_angle(&self) -> bool {
        matches!(self.family.domain, Domain::Angle) || self.components.iter().any(Law::is_angle)
    }

    pub(super) fn is_discrete(&self) -> bool {
        matches!(self.family.domain, Domain::Counts(_))
            || self.components.iter().any(Law::is_discrete)
    }

    pub(super) fn support(&self) -> Support {
        let own = match self.family.domain {
            Domain::Line | Domain::Flat | Domain::Angle => Support::default(),
            Domain::Positive | Domain::NonNegative => Support::new(0.0, f64::INFINITY),
            Domain::Unit => Support::new(0.0, 1.0),
            Domain::Between => Support::new(self.arguments[0], self.arguments[1]),
            Domain::Counts(most) => Support::new(0.0, most(&self.arguments)),
            Domain::Mixed => {
                self.components.iter().map(Law::support).reduce(Support::hull).unwrap_or_default()
            }
        };
        own.meet(self.cut)
    }

    /// Whether some values of the parameters may give the datum `x` a finite log-density.
    pub(super) fn admits(&self, x: f64) -> bool {
        let (low, high) = self.support().ends(Value::known);
        let own = match self.family.domain {
            Domain::Positive => x > 0.0,
            Domain::Unit => x > 0.0 && x < 1.0,
            Domain::Counts(_) => x == libm::floor(x),
            Domain::Mixed => self.components.iter().any(|law| law.admits(x)),
            _ => true,
        };
        own && x.is_finite() && low <= x && x <= high
    }

    /// What data must be.
    pub(super) fn describe_support(&self) -> String {
        let (low, high) = self.support().ends(Value::known);
        let kind = match self.family.domain {
            Domain::Positive => "positive numbers",
            Domain::Unit => "numbers other than 0 and 1",
            _ if self.is_discrete() => "whole numbers",
            _ => "finite numbers",
        };
        format!("`{}` takes {kind} from {low} to {high}", self.family.name)
    }

    /// What is wrong with the arguments, and the cure.
    pub(super) fn check(&self, rigour: Rigour) -> Result<(), String> {
        let name = self.family.name;
        self.family.check(&self.arguments, rigour)?;
        if matches!(self.family.domain, Domain::Mixed) {
            self.check_components(rigour)?;
        }
        self.check_interval(self.cut)?;
        let (low, high) = self.support().ends(Value::known);
        let between = matches!(self.family.domain, Domain::Between);
        match low < high || low == high && (self.is_discrete() || rigour == Rigour::Draws) {
            false if between || !self.cut.is_whole() => Err(format!(
                "its `{name}` is left with the values from {low} to {high}: give bounds in order, \
                 within the law's support"
            )),
            _ => Ok(()),
        }
    }

    fn check_components(&self, rigour: Rigour) -> Result<(), String> {
        let (weights, laws) = (self.arguments.len(), self.components.len());
        if weights != laws {
            return Err(format!(
                "its `mixture` has {weights} weights for {laws} laws: give one each"
            ));
        }
        let kind = |law: &Law| (law.is_discrete(), law.is_angle());
        if self.components.iter().any(|law| law.is_flat() || kind(law) != kind(self)) {
            return Err(
                "its `mixture` joins unlike laws: take all of counts, all of angles or all \
                        of real numbers, and none that is flat"
                    .into(),
            );
        }
        self.components.iter().try_for_each(|law| law.check(rigour))
    }

    /// Checks that this law can be truncated or censored to an interval.
    pub(super) fn check_interval(&self, interval: Support) -> Result<(), String> {
        let mut bounds = [interval.low, interval.high].into_iter().flatten().map(Value::known);
        let problem = match bounds.find(|bound| bound.map_or(self.is_discrete(), f64::is_nan)) {
            Some(Some(_)) => "a bound is NaN: give a number, or an infinity for no bound",
            Some(None) => "a bound of a count depends on a parameter: make it a constant",
            None if self.is_angle() && !interval.is_whole() => {
                "an angle cannot be truncated or censored: take a law on the line"
            }
            None => return Ok(()),
        };
        Err(problem.into())
    }

    /// A draw, at the point where the model is being run.
    pub(super) fn draw(&self, rng: &mut Generator) -> f64 {
        self.draw_by_rejection(&floats(&self.arguments), rng).unwrap_or_else(|| {
            let (low, high) = self.support().ends(|end| Some(end.here()));
            let level = self.ln_untruncated_mass(self.cut).here() - Noise::<f64>::exponential(rng);
            let ln_mass =
                |x: f64| self.ln_untruncated_mass(Support { high: Some(x.into()), ..self.cut });
            let below = |x: f64| ln_mass(x).here() < level;
            match self.is_discrete() {
                true => first_count(libm::ceil(low), high, below),
                false => first_float(low, high, below),
            }
        })
    }

    fn draw_by_rejection(&self, arguments: &[f64], rng: &mut Generator) -> Option<f64> {
        let (low, high) = self.cut.ends(|end| Some(end.here()));
        let draw = |_| match self.components.is_empty() {
            true => (self.family.draw)(rng, arguments),
            false => (self.components.get(draw::categorical(rng, arguments)))
                .map_or(f64::NAN, |law| law.draw(rng)),
        };
        (0..REJECTIONS).map(draw).find(|&x| !(x < low || x > high))
    }

    /// Draws of the free coordinate of [`support`](Self::support), from which to search.
    pub(super) fn recipe(&self, rng: &mut Generator) -> Recipe {
        let (law, support) = (self.tamed(), self.support());
        // Inversion is slow, so a law that is cut far out gets one exact draw, and others around it.
        let (arguments, exact) = (floats(&law.arguments), support.coordinate(law.draw(rng)));
        Box::new(move |rng| match law.draw_by_rejection(&arguments, rng) {
            Some(x) => support.coordinate(x),
            None => draw::normal(rng, exact, SPREAD),
        })
    }

    pub(super) fn tamed(&self) -> Self {
        let mut law = self.clone();
        for (argument, (_, role)) in law.arguments.iter_mut().zip(self.family.roles()) {
            if role == Role::Shape {
                *argument = argument.max(LEAST_SHAPE);
            }
        }
        law
    }
}

/// The least count between the ends that is not `below`, by steps that double and then halve.
fn first_count(mut low: f64, high: f64, below: impl Fn(f64) -> bool) -> f64 {
    let (mut step, below) = (1.0, |k: f64| k + 1.0 <= high && k + 1.0 > k && below(k));
    while below(low + step - 1.0) {
        (low, step) = (low + step, step * 2.0);
    }
    while step > 1.0 {
        step /= 2.0;
        if below(low + step - 1.0) {
            low += step;
        }
    }
    low
}

/// The least float between the ends that is not `below`, by bisection on the order of their bits.
fn first_float(low: f64, high: f64, below: impl Fn(f64) -> bool) -> f64 {
    let flip = |bits: i64| if bits < 0 { bits ^ i64::MAX } else { bits };
    let float = |rank: i128| f64::from_bits(flip(rank as i64) as u64);
    let [mut low, mut high] =
        [low.max(f64::MIN), high.min(f64::MAX)].map(|x| i128::from(flip(x.to_bits() as i64)));
    while low < high {
        let middle = (low + high) >> 1;
        if below(float(middle)) { low = middle + 1 } else { high = middle }
    }
    float(low) + 0.0
}

/// One [`Law`] for all the data, or an iterator with one for each datum.
#[diagnostic::on_unimplemented(
    message = "`{Self}` gives no laws",
    note = "pass one law, or an iterator of them such as `x.iter().map(|x| normal(a + b * x, sigma))`"
)]
pub trait Laws {
    /// The laws for `count` data.
    fn laws(self, count: usize) -> impl Iterator<Item = Law>;
}

impl Laws for Law {
    fn laws(self, count: usize) -> impl Iterator<Item = Law> {
        core::iter::repeat_n(self, count)
    }
}

impl<I: IntoIterator<Item = Law>> Laws for I {
    fn laws(self, _: usize) -> impl Iterator<Item = Law> {
        self.into_iter()
    }
}
