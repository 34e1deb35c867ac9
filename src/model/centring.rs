//! Chooses a [`Frame`] for each parameter in a hierarchy.
//!
//! At a few typical points, a difference of two gradients gives the slope and the curvature that the
//! rest of the model adds to a parameter's prior. The pilot that finds those points goes on in the
//! frames so far, and in a time series each frame depends on those of the later terms. So they are
//! measured again until they settle.

use alloc::vec;
use alloc::vec::Vec;

use super::chart::{Frame, Input, Site};
use super::pilot::{Difference, Pilot};
use super::target::{Target, Traced, compile};
use super::value::list;
use super::warp::{self, Warp};
use crate::trace::Function;
use crate::{AnyError, Tuner, noise};

/// The draws of the prior of which the best starts the pilot.
const STARTS: u64 = 32;
/// The points that a round adds, and the pilot's steps between them.
const POINTS: usize = 4;
const SPACING: usize = 6;
/// Frames are fitted to the later half of the points, but to no more than this many.
const MAX_POINTS: usize = 16;
/// The fewest rounds, which give that half some spread, and the most.
const ROUNDS: (usize, usize) = (6, 24);
/// Frames have settled when the scales of the coordinates change by less than this logarithm.
const SETTLED: f64 = 0.1;
/// Data that add less than this share to the prior's precision are not worth a frame's operations.
const NEGLIGIBLE: f64 = 0.002;
/// The first random stream, which keeps these apart from the tuner's and the run's.
const STREAM: u64 = 1 << 62;

/// Sets the frames and the warps of the `target`, whose density is so far the `function`, and gives its
/// density in them. If the pilot fails, they stay as they are: the tuner will then say why.
pub(super) fn choose(
    target: &mut Target,
    function: Function,
    seed: u64,
) -> Result<Traced, AnyError> {
    let (mut density, dimension) = (compile(function, target.dimension())?, target.dimension());
    if target.frames.iter().all(Option::is_none) {
        return Ok(density);
    }
    // The pilot's work grows with the square of a dimension that the tuner may refuse.
    drop(Tuner::from_guess(density.clone(), vec![0.0; dimension])?);
    let drawn = (1..=STARTS).map(|start| target.start(noise::stream(seed, STREAM + start)));
    let starts = drawn.chain([vec![0.0; dimension]]).collect();
    let Some(mut pilot) = Pilot::new(&density, starts, noise::stream(seed, STREAM)) else {
        return Ok(density);
    };
    let (mut points, mut calm) = (Vec::<Point>::new(), 0);
    for round in 1..=ROUNDS.1 {
        pilot.rescale(&density);
        let mut rise = 0.0;
        for _ in 0..POINTS {
            let Some(more) = pilot.advance(&density, SPACING) else { return Ok(density) };
            points.push(Point { standard: to_standard(target, &pilot.point), readings: None });
            rise += more;
        }
        // Between typical points the log-density differs by about √d.
        calm = if rise < 3.0 * libm::sqrt(dimension as f64) { calm + 1 } else { 0 };
        points.drain(..points.len() - (round * POINTS / 2).min(MAX_POINTS));
        for (point, sign) in points.iter_mut().zip([1.0, -1.0].into_iter().cycle()) {
            point.read(target, (&pilot, &density), sign);
        }
        let (frames, change) = refit(&target.frames, &points);
        let done = change < SETTLED && round >= ROUNDS.0 && calm >= ROUNDS.0 / 2;
        // A slight change can wait until the end, which spares a trace and keeps the readings.
        if done || change >= SETTLED / 2.0 {
            target.frames = frames;
            density = target.density()?;
            pilot.point = points[points.len() - 1].in_frames(target).0;
            points.iter_mut().for_each(|point| point.readings = None);
        }
        if done {
            break;
        }
    }

    let typical: Vec<_> = points.iter().map(|point| point.in_frames(target).0).collect();
    let all = warp::is_affordable(&density, dimension);
    let asked = (0..dimension).filter(|&i| all || target.frames[i].is_none());
    let warp = |i: usize| Some((i, Warp::fit(&density, &typical, i, pilot.scales[i])?));
    target.warps = asked.filter_map(warp).collect();
    if target.warps.is_empty() { Ok(density) } else { target.density() }
}

/// A typical point, with what it has shown of each coordinate in the present frames.
struct Point {
    standard: Vec<f64>,
    readings: Option<Vec<Option<Reading>>>,
}

impl Point {
    fn in_frames(&self, target: &Target) -> (Vec<f64>, Vec<Site>) {
        target.visit(Input::Standard(self.standard.clone()))
    }

    /// Takes the readings if it has none, by differences to the side that `sign` gives.
    fn read(&mut self, target: &Target, (pilot, density): (&Pilot, &Traced), sign: f64) {
        if self.readings.is_none() {
            let (point, sites) = self.in_frames(target);
            let differences = pilot.differences(density, &point, sign);
            let readings = self.readings.insert(vec![None; point.len()]);
            for site @ &Site { coordinate: i, .. } in &sites {
                let frame = target.frames[i].unwrap_or(Frame::NON_CENTRED);
                readings[i] = Reading::new(site, frame, differences[i]);
            }
        }
    }
}

/// The frames that suit the `points`, and the root mean square change in the log-scales from the `old`.
fn refit(old: &[Option<Frame>], points: &[Point]) -> (Vec<Option<Frame>>, f64) {
    let (mut frames, mut squares) = (old.to_vec(), 0.0);
    for (i, frame) in frames.iter_mut().enumerate() {
        let readings: Vec<_> =
            points.iter().filter_map(|point| point.readings.as_ref()?[i]).collect();
        if let Some(frame) = frame.as_mut().filter(|_| !readings.is_empty()) {
            let new = fit(&readings);
            let change =
                mean(&readings, |at| libm::log(at.precision(new) / at.precision(*frame))) / 2.0;
            (*frame, squares) = (new, squares + change * change);
        }
    }
    (frames, libm::sqrt(squares / old.iter().flatten().count() as f64))
}

/// The point with z in the place of each coordinate that has a frame, and so the same in all frames.
fn to_standard(target: &Target, point: &[f64]) -> Vec<f64> {
    let (mut standard, sites) = target.visit(Input::Point(list(point)));
    sites.iter().for_each(|site| standard[site.coordinate] = site.z);
    standard
}

/// What one point shows of one parameter. Derivatives are by z.
#[derive(Clone, Copy)]
struct Reading {
    z: f64,
    location: f64,
    scale: f64,
    /// Those of the rest of the model.
    slope: f64,
    curvature: f64,
    prior_curvature: f64,
}

impl Reading {
    /// From a difference along the coordinate of a `site` in its `frame`, if that is finite.
    fn new(site: &Site, frame: Frame, Difference { step, slopes }: Difference) -> Option<Self> {
        let (z, location, scale) =
            (site.z, site.standard.location.here(), site.standard.scale.here());
        let sd = frame.moments(&site.standard).1.here();
        let (step, slopes) = (step * sd, slopes.map(|slope| slope / sd));
        let priors = [z, z + step].map(|z| prior_slope(site, z));
        let prior_curvature = (priors[0] - priors[1]) / step;
        let (slope, curvature) =
            (slopes[0] - priors[0], (slopes[0] - slopes[1]) / step - prior_curvature);
        let reading = Self { z, location, scale, slope, curvature, prior_curvature };
        (curvature + location + scale).is_finite().then_some(reading)
    }

    /// What a frame takes the precision of z to be.
    fn precision(&self, frame: Frame) -> f64 {
        frame.precision + frame.curvature * self.scale * self.scale
    }
}

fn prior_slope(site: &Site, z: f64) -> f64 {
    const HALF: f64 = 1e-5;
    let at = |z: f64| site.standard.log_density(z.into()).here();
    (at(z + HALF) - at(z - HALF)) / (2.0 * HALF)
}

fn mean(readings: &[Reading], of: impl Fn(&Reading) -> f64) -> f64 {
    readings.iter().map(of).sum::<f64>() / readings.len() as f64
}

/// The nearest power of √2. Frames then share their widths, and a trace computes each only once.
fn rounded(x: f64) -> f64 {
    libm::exp2(libm::round(2.0 * libm::log2(x.max(0.0))) / 2.0)
}

/// The frame that suits some readings.
fn fit(readings: &[Reading]) -> Frame {
    let squares = mean(readings, |at| at.scale * at.scale);
    let curvature = rounded(mean(readings, |at| at.curvature) / squares);
    let slope = mean(readings, |at| {
        (at.slope + curvature * (at.location + at.scale * at.z) * at.scale) * at.scale
    }) / squares;
    // In a heavy tail the prior has no curvature, and holds z only to within its size.
    let least = mean(readings, |at| at.z * at.z).max(1.0).recip();
    let precision = rounded(mean(readings, |at| at.prior_curvature).max(least));
    let variance = (precision + curvature * squares).recip();
    let centre =
        (slope - curvature * mean(readings, |at| at.location)) * libm::sqrt(squares) * variance;
    let frame = Frame { slope, curvature, precision, typical: (centre, libm::sqrt(variance)) };

    // Where the curvature does not follow the scale, as in a Gaussian process, a frame makes a funnel.
    let unevenness = |frame: Frame| {
        let error =
            |at: &Reading| libm::log((precision + at.curvature.max(0.0)) / at.precision(frame));
        let centre = mean(readings, error);
        mean(readings, |at| (error(at) - centre) * (error(at) - centre))
    };
    let helps = curvature * squares > NEGLIGIBLE * precision
        && unevenness(frame) <= 2.0 * unevenness(Frame::NON_CENTRED) + SETTLED;
    if helps && slope.is_finite() { frame } else { Frame::NON_CENTRED }
}
