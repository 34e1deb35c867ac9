//! Rays far out along the axes that the data leave to the prior.
//!
//! Where data conflict with a heavy-tailed prior, their mode lies far down its tail, where no draw of
//! the region goes. The density on the axis need not rise there, since other coordinates may have to
//! move too. So a ray gives a start wherever the height that their gradients promise rises, and one at
//! its end.

use alloc::vec::Vec;

use super::bell::Bell;
use crate::Real;
use crate::probe::chains::Chains;
use crate::probe::{Failure, Probe};

/// Only an axis on which the bell is this wide, in the region's scales, is left to the prior. The top of a
/// Cauchy law has about 0.3.
const WIDE: f64 = 0.1;
/// A ray ends that many nats below the top, or once it has given that many starts.
const DEPTH: f64 = 60.0;
const STARTS: u8 = 4;
/// A tail is heavy if it is above that depth at this many scales or widths, as a normal one is not.
const HEAVY: f64 = 16.0;
/// One whose depth there is within this share of the bell's hides nothing. Other light ones can, since a
/// model may map a heavy prior to a normal law. They get that share of the calls.
const NORMAL: f64 = 0.1;
const LIGHT: f64 = 0.1;
/// The most rays, and stops on each. The first is at this many scales or widths.
const RAYS: usize = 32;
const STOPS: usize = 96;
const FIRST: f64 = 3.0;
/// A step is sized to fall that many nats, but is at most this share of the way so far.
const FALL: f64 = 2.0;
const STRIDE: f64 = 0.5;
/// The density is rough if it jumps by this many nats within this share of a step.
const ROUGH: f64 = 1e-3;
const NUDGE: f64 = 1e-6;

/// A ray along an axis, with its next stop and the step that leads there.
struct Ray {
    axis: usize,
    offset: f64,
    step: f64,
    /// The log-density at the last stop, and the height that was promised there.
    last: Option<(f64, f64)>,
    starts: u8,
}

impl Ray {
    /// Takes in a stop and goes on to the next. Says whether the `promise` has risen.
    fn advance(&mut self, value: f64, promise: f64) -> bool {
        let (before, promised) = self.last.replace((value, promise)).unwrap_or((value, promise));
        self.step *= (FALL / (before - value).abs()).clamp(0.5, 2.0);
        self.step /= (self.step / (STRIDE * self.offset)).max(1.0);
        self.offset += self.step;
        self.starts += u8::from(promise > promised);
        promise > promised
    }
}

/// Keeps `count` of the `rays`, from both ends: a hierarchy's scale comes before its many effects, or after.
fn thin(rays: &mut Vec<Ray>, count: usize) {
    let count = count.min(rays.len());
    rays.drain(count.div_ceil(2)..rays.len() - count / 2);
}

/// The log-density on each ray, at the `offset` that it gives.
fn values(
    (bell, rays): (&Bell, &[Ray]),
    offset: impl Fn(&Ray) -> f64,
    probe: &mut Probe,
) -> Result<Vec<f64>, Failure> {
    probe.values_at(rays.len(), &|k, row| {
        row.copy_from_slice(&bell.centre);
        row[rays[k].axis] += offset(&rays[k]);
    })
}

/// The rays down the tails of a `bell`, heavy ones first, as far as `most_calls` go.
fn rays(
    bell: &Bell,
    scales: &[f64],
    most_calls: f64,
    probe: &mut Probe,
) -> Result<Vec<Ray>, Failure> {
    let ray = |axis, offset| Ray { axis, offset, step: offset / 16.0, last: None, starts: 0 };
    let both = |i: usize| [FIRST, -FIRST].map(|far| ray(i, far * scales[i].max(bell.widths[i])));
    let wide = (0..scales.len()).filter(|&i| bell.widths[i] >= WIDE * scales[i]);
    let mut rays: Vec<_> = wide.flat_map(both).collect();
    thin(&mut rays, (0.25 * most_calls) as usize);
    let far = |ray: &Ray| ray.offset * HEAVY / FIRST;
    let (mut heavy, mut light) = (Vec::new(), Vec::new());
    for (value, ray) in values((bell, &rays), far, probe)?.into_iter().zip(rays) {
        let (depth, normal) =
            (bell.top - value, 0.5 * (far(&ray) / bell.widths[ray.axis]).square());
        if depth < DEPTH {
            heavy.push(ray);
        } else if (depth - normal).abs() > NORMAL * normal {
            light.push(ray);
        }
    }
    // A stop takes two calls, and few rays need half of the stops.
    let affordable = |share: f64| (share * most_calls) as usize / STOPS;
    thin(&mut heavy, affordable(1.0).min(RAYS));
    thin(&mut light, affordable(LIGHT).min(RAYS - heavy.len()));
    heavy.append(&mut light);
    Ok(heavy)
}

/// The places worth a climb on the rays from the top of a `bell`, in a region with these `scales`, for
/// about `most_calls` at most.
pub(super) fn starts(
    bell: &Bell,
    scales: &[f64],
    most_calls: f64,
    probe: &mut Probe,
) -> Result<Chains, Failure> {
    probe.on_peaks = true;
    let mut rays = rays(bell, scales, most_calls, probe)?;
    let (d, floor, mut found) = (probe.dimension, bell.top - DEPTH, Chains::default());
    for _ in 0..STOPS {
        if rays.is_empty() {
            break;
        }
        let mut points = bell.centre.repeat(rays.len());
        points.chunks_mut(d).zip(&rays).for_each(|(row, ray)| row[ray.axis] += ray.offset);
        let (heights, gradients) = probe.evaluate(&points, probe.has_gradient)?;
        let nudge = NUDGE.max(256.0 * probe.epsilon);
        let beside = values((bell, &rays), |ray| ray.offset + nudge * ray.step, probe)?;
        let mut k = 0;
        rays.retain_mut(|ray| {
            let (value, row) = (heights[k], k * d..(k + 1) * d);
            // Far out, a difference of large terms can be mere rounding, whose spikes would pass for modes.
            let fall = ray.last.map_or(DEPTH, |last| (last.0 - value).abs());
            let smooth =
                (beside[k] - value).abs() < ROUGH + probe.noise(value) + 8.0 * nudge * fall;
            k += 1;
            // Newton's step in each other coordinate would gain this much.
            let slopes = gradients.iter().skip(row.start).zip(&bell.widths).enumerate();
            let gains = slopes.filter(|(i, _)| *i != ray.axis).map(|(_, (g, w))| (g * w).square());
            let rises = ray.advance(value, value + 0.5 * gains.sum::<f64>());
            if smooth && (rises || value <= floor) {
                found.points.extend(&points[row]);
                found.values.push(value);
            }
            smooth && value > floor && ray.starts < STARTS
        });
    }
    probe.on_peaks = false;
    Ok(found)
}
