//! From free coordinates to parameters, and their prior's log-density in those coordinates.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::f64::consts::LN_2;

use super::joint::{CorrelationLaw, Joint};
use super::standard::Standard;
use super::starts::{LEAST_SHAPE, Recipe, follow};
use super::support::Support;
use super::value::list;
use super::{Cholesky, Condition, Law, Value, beta};
use crate::Generator;
use crate::density::special::{ln_gamma, ln_logistic};
use crate::density::{cholesky, draw, log_pdf};
use crate::real::Mask;

/// An angle is that of a point in the plane, whose radius is χ with twice these degrees of freedom:
/// 3.1 ± 0.7. That keeps the point away from the origin, where the angle would have a funnel.
const RING: f64 = 5.0;

/// How a parameter in a hierarchy is written, where its free coordinate is location + scale·z.
///
/// The rest of the model is taken to add slope·u − curvature·u²/2 to the log-density of that
/// coordinate u. The chain moves in the x that would then be standard normal, whatever the location
/// and the scale. With no curvature, x is z: the parameter is not centred. With much, x is u but for
/// a constant factor and shift: it is centred. Any frame is an exact change of variables.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Frame {
    pub(super) slope: f64,
    pub(super) curvature: f64,
    /// That of z under its prior.
    pub(super) precision: f64,
    /// Its [`moments`](Self::moments) at a typical point. A search spreads the parameter as its prior
    /// does there: with a scale from the tail of a vague prior, no climb would get back.
    pub(super) typical: (f64, f64),
}

impl Frame {
    pub(super) const NON_CENTRED: Self =
        Self { slope: 0.0, curvature: 0.0, precision: 1.0, typical: (0.0, 1.0) };

    /// The mean and the standard deviation that it expects of z.
    pub(super) fn moments(self, &Standard { location, scale, .. }: &Standard) -> (Value, Value) {
        let variance = (scale.square() * self.curvature + self.precision).recip();
        // In this order, frames with one scale and curvature share the most.
        let gain = scale * variance;
        (-(location * (gain * self.curvature)) + gain * self.slope, variance.sqrt())
    }
}

/// Where the coordinates come from.
pub(super) enum Input {
    /// With 0 for any that are missing.
    Point(Vec<Value>),
    /// The same, but with z in the place of x where there is a frame.
    Standard(Vec<f64>),
    /// Draws from which to search.
    Start(Generator),
}

/// A parameter that has a frame, as one run of the model met it.
pub(super) struct Site {
    pub(super) coordinate: usize,
    pub(super) z: f64,
    pub(super) standard: Standard,
}

pub(super) struct Chart<'a> {
    input: Input,
    /// One for each coordinate. With none, a parameter is not centred if its prior is being traced.
    frames: &'a [Option<Frame>],
    /// The coordinates so far.
    pub(super) point: Vec<f64>,
    pub(super) sites: Vec<Site>,
    pub(super) recipes: Vec<Recipe>,
    /// Whether a scale in a hierarchy is infinite. The density is then 0, but the parameters are NaN.
    pub(super) overflow: Condition,
}

impl<'a> Chart<'a> {
    pub(super) fn new(input: Input, frames: &'a [Option<Frame>]) -> Self {
        Self {
            input,
            frames,
            point: Vec::new(),
            sites: Vec::new(),
            recipes: Vec::new(),
            overflow: Mask::NONE,
        }
    }

    /// The next coordinate. If a start is being drawn, `recipe` says how.
    fn next(&mut self, recipe: impl FnOnce(&mut Generator) -> Recipe) -> Value {
        let index = self.point.len();
        let x = match &mut self.input {
            Input::Point(point) => point.get(index).copied().unwrap_or(0.0.into()),
            Input::Standard(point) => point.get(index).copied().unwrap_or(0.0).into(),
            Input::Start(rng) => {
                self.recipes.push(recipe(rng));
                follow(&self.recipes[index], rng).into()
            }
        };
        self.point.push(x.here());
        x
    }

    /// A parameter, and the log-density of its coordinates.
    pub(super) fn scalar(&mut self, law: &Law) -> (Value, Value) {
        if law.is_angle() {
            return self.angle(law);
        }
        let (u, log_density) = self.free(law);
        (law.support().map(u).x, log_density)
    }

    /// The free coordinate of a `law`, and the log-density of the chain's coordinate.
    fn free(&mut self, law: &Law) -> (Value, Value) {
        let known = self.frames.get(self.point.len()).copied();
        let standard = if known == Some(None) { None } else { Standard::of(law) };
        let Some(standard) = standard.filter(|standard| known.is_some() || standard.varies())
        else {
            let u = self.next(|rng| law.recipe(rng));
            return (u, law.through(law.support(), u).1);
        };
        let (_, u, log_density) = self.framed(standard);
        (u, log_density)
    }

    /// The z of a parameter in a hierarchy, and then what [`free`](Self::free) gives.
    fn framed(&mut self, standard: Standard) -> (Value, Value, Value) {
        let coordinate = self.point.len();
        let frame = self.frames.get(coordinate).copied().flatten().unwrap_or(Frame::NON_CENTRED);
        let moments = (frame != Frame::NON_CENTRED).then(|| frame.moments(&standard));
        let mut z = self.next(|rng| standard.recipe(frame.typical, rng));
        match (moments, &self.input) {
            (Some((mean, sd)), Input::Standard(_)) => {
                self.point[coordinate] = ((z - mean) / sd).here()
            }
            (Some((mean, sd)), _) => z = mean + sd * z,
            (None, _) => {}
        }
        let (u, prior) = (standard.coordinate(z), standard.log_density(z));
        self.overflow = self.overflow | standard.scale.is_ge(f64::INFINITY);
        self.sites.push(Site { coordinate, z: z.here(), standard });
        (z, u, moments.map_or(prior, |(_, sd)| prior + sd.ln()))
    }

    /// An angle, as the direction of a point in the plane. So it has no ends, and one mode stays one.
    fn angle(&mut self, law: &Law) -> (Value, Value) {
        let is_von_mises = law.components.is_empty() && !law.arguments.is_empty();
        let centre = if is_von_mises { law.arguments[0] } else { 0.0.into() };
        // The coordinates 0 are on the ring.
        let offset = libm::sqrt(2.0 * RING);
        let mut axis = |project: fn(f64) -> f64, shift: f64| {
            self.next(|_| {
                let (law, centre) = (law.clone(), centre.here());
                Box::new(move |rng| {
                    libm::sqrt(draw::gamma(rng, RING, 0.5)) * project(law.draw(rng) - centre)
                        - shift
                })
            })
        };
        let (x, y) = (axis(libm::cos, offset) + offset, axis(libm::sin, 0.0));
        let (angle, square) = (centre + y.atan2(x), x.square() + y.square());
        let radial = (square.ln() - LN_2) * (RING - 1.0) - square * 0.5 - ln_gamma(RING);
        (angle, law.at(angle) + radial)
    }

    pub(super) fn vector(&mut self, law: &Joint) -> (Vec<Value>, Value) {
        match law {
            Joint::Dirichlet(alphas) => self.simplex(alphas),
            Joint::Normal(mean, factor) => self.correlated(mean, factor),
            Joint::Ordered(length, law) => self.ordered(*length, law),
        }
    }

    /// Weights by stick-breaking, in logarithms. The breaks are independent, and each is beta.
    fn simplex(&mut self, alphas: &[Value]) -> (Vec<Value>, Value) {
        let mut later = list(
            alphas
                .iter()
                .rev()
                .scan(Value::from(0.0), |sum, alpha| Some(core::mem::replace(sum, *sum + alpha))),
        );
        later.reverse();
        let (mut weights, mut ln_stick, mut terms) = (Vec::new(), Value::from(0.0), Vec::new());
        for (&a, &b) in alphas.iter().zip(&later).take(alphas.len().saturating_sub(1)) {
            let (x, term) = self.free(&beta(a, b));
            weights.push((ln_stick + ln_logistic(x)).exp());
            terms.push(term);
            ln_stick += ln_logistic(-x);
        }
        weights.extend(alphas.last().map(|_| ln_stick.exp()));
        (weights, terms.into_iter().sum())
    }

    /// A normal vector, with each entry normal given those before it.
    fn correlated(&mut self, mean: &[Value], factor: &Cholesky) -> (Vec<Value>, Value) {
        let (mut values, mut standard, mut terms) = (Vec::new(), Vec::new(), Vec::new());
        for (i, &mean) in mean.iter().enumerate() {
            let row = factor.row(i);
            let location = mean + cholesky::dot(row, &standard);
            let scale = row.last().copied().unwrap_or(f64::NAN.into());
            let (z, value, term) = self.framed(Standard::normal(location, scale));
            values.push(value);
            standard.push(z);
            terms.push(term);
        }
        (values, terms.into_iter().sum())
    }

    /// Sorted values, with each bounded by the one before it.
    fn ordered(&mut self, length: usize, law: &Law) -> (Vec<Value>, Value) {
        let (mut values, mut support) = (Vec::new(), law.support());
        let mut log_density = Value::from(ln_gamma(length as f64 + 1.0));
        for i in 0..length {
            let u = self.next(|_| {
                let (sorted, whole) = (Joint::Ordered(length, law.tamed()), law.support());
                Box::new(move |rng| {
                    let x = sorted.draw(rng);
                    let before = i.checked_sub(1).map(|before| x[before].into());
                    Support { low: before.or(whole.low), ..whole }.coordinate(x[i])
                })
            });
            let (x, term) = law.through(support, u);
            support = Support { low: Some(x), ..support };
            log_density += term;
            values.push(x);
        }
        (values, log_density)
    }

    pub(super) fn correlation(&mut self, law: CorrelationLaw) -> (Cholesky, Value) {
        let CorrelationLaw { size, eta } = law;
        let mut factor = Cholesky::from_entries(size, &mut |i, j| match i == j {
            true => 0.0.into(),
            false => {
                let shape = log_pdf::lkj_shape(eta.here(), size, j).max(LEAST_SHAPE);
                self.next(|_| Box::new(move |rng| draw::logit_beta(rng, shape, shape)))
            }
        });
        let log_jacobian = cholesky::correlation_in_place(&mut factor.entries);
        let log_density = log_pdf::lkj(&factor.entries, eta) + log_jacobian;
        (factor, log_density)
    }
}
