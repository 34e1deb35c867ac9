//! Rays far out along the axes that the data leave loose.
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

/// The first stop on a ray, in the region's scales, and the most stops.
const FIRST: f64 = 3.0;
const STOPS: usize = 160;
/// A step is sized to fall that many nats, but is at most this share of the way so far.
const FALL: f64 = 2.0;
const STRIDE: f64 = 0.25;
/// A ray ends that many nats below the top, or once it has given that many starts.
const DEPTH: f64 = 60.0;
const STARTS: u8 = 4;
/// An axis is loose if the bell is this wide in it, in the region's scales. The top of a Cauchy prior has
/// about 0.3. Up to that many such axes get rays.
const LOOSE: f64 = 0.1;
const AXES: usize = 16;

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

/// The places worth a climb on the rays from the top of a `bell` in a region with these
/// `scales`, as far as `most_calls` go.
pub(super) fn starts(
    bell: &Bell,
    scales: &[f64],
    most_calls: f64,
    probe: &mut Probe,
) -> Result<Chains, Failure> {
    let is_loose = |&i: &usize| bell.widths[i] >= LOOSE * scales[i];
    let mut axes: Vec<_> = (0..scales.len()).filter(is_loose).collect();
    // A hierarchy's scale comes before its many effects, or after them.
    let count = axes.len().min(AXES).min((most_calls * FALL / (2.0 * DEPTH)) as usize);
    axes.drain(count.div_ceil(2)..axes.len() - count / 2);
    let ray = |axis, offset| Ray { axis, offset, step: offset / 16.0, last: None, starts: 0 };
    let both = |&axis: &usize| [FIRST, -FIRST].map(|far| ray(axis, far * scales[axis]));
    let mut rays: Vec<_> = axes.iter().flat_map(both).collect();
    let (d, floor, mut found) = (probe.dimension, bell.top - DEPTH, Chains::default());
    probe.on_peaks = true;
    for _ in 0..STOPS {
        if rays.is_empty() {
            break;
        }
        let mut points = bell.centre.repeat(rays.len());
        points.chunks_mut(d).zip(&rays).for_each(|(row, ray)| row[ray.axis] += ray.offset);
        let (values, gradients) = probe.evaluate(&points, probe.has_gradient)?;
        for (k, (ray, &value)) in rays.iter_mut().zip(&values).enumerate() {
            // Newton's step in each other coordinate would gain this much.
            let slopes = gradients.iter().skip(k * d).zip(&bell.widths).enumerate();
            let gains = slopes.filter(|(i, _)| *i != ray.axis).map(|(_, (g, w))| (g * w).square());
            let rises = ray.advance(value, value + 0.5 * gains.sum::<f64>());
            if (rises || value <= floor) && value.is_finite() {
                found.points.extend(&points[k * d..][..d]);
                found.values.push(value);
            }
        }
        rays.retain(|ray| ray.starts < STARTS && ray.last.is_some_and(|last| last.0 > floor));
    }
    probe.on_peaks = false;
    Ok(found)
}
