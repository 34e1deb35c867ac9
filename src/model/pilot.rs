//! One short Hamiltonian chain that finds typical points, and the curvatures there.
//!
//! Nothing here enters an estimate, and rough answers serve. So it takes a few thousand gradients,
//! where a warm-up takes some hundred thousand.

use alloc::vec;
use alloc::vec::Vec;

use super::target::Traced;
use crate::batch::BatchTarget;
use crate::{Chain, Generator, Hmc};

/// The leapfrog steps in a trajectory, which cross about a standard deviation or two.
const LEAPFROGS: u32 = 10;
/// What an accepted and a rejected trajectory do to the step size. They balance at a rate of 0.78.
const GROWTH: f64 = 1.15;
const SHRINKAGE: f64 = 0.6;
/// The step of a difference, in standard deviations: long enough to cross a kink now and then.
const STEP: f64 = 0.5;
/// The most that a scale grows at a time, since at an inflection the curvature says nothing.
const MAX_WIDENING: f64 = 4.0;
/// The points in a batch of differences, which fill the lanes.
const BATCH: usize = 32;

pub(super) struct Pilot {
    pub(super) point: Vec<f64>,
    /// About the standard deviation of each coordinate, given the others.
    pub(super) scales: Vec<f64>,
    step_size: f64,
    rng: Generator,
}

/// One coordinate's slope at a point, and a `step` along it.
#[derive(Clone, Copy)]
pub(super) struct Difference {
    pub(super) step: f64,
    pub(super) slopes: [f64; 2],
}

impl Pilot {
    /// A pilot at the best of some `starts`, unless none has a finite log-density.
    pub(super) fn new(density: &Traced, starts: Vec<Vec<f64>>, rng: Generator) -> Option<Self> {
        let mut values = vec![0.0; starts.len()];
        density.log_densities(&starts.concat(), &mut values).ok()?;
        let finite = starts.into_iter().zip(values).filter(|start| start.1.is_finite());
        let (point, _) = finite.max_by(|a, b| a.1.total_cmp(&b.1))?;
        Some(Self { scales: vec![1.0; point.len()], point, step_size: 0.25, rng })
    }

    /// Fits the scales to the curvatures where it stands.
    pub(super) fn rescale(&mut self, density: &Traced) {
        let differences = self.differences(density, &self.point, 1.0);
        for (scale, Difference { step, slopes }) in self.scales.iter_mut().zip(differences) {
            let width = libm::sqrt((step / (slopes[0] - slopes[1])).abs());
            // A step that left the support, or overflowed, was too long.
            *scale =
                if width > 0.0 { width.min(*scale * MAX_WIDENING) } else { *scale / MAX_WIDENING };
        }
    }

    /// Takes that many steps, and gives the rise in the log-density.
    pub(super) fn advance(&mut self, density: &Traced, steps: usize) -> Option<f64> {
        let mut rise = 0.0;
        for _ in 0..steps {
            let kernel =
                Hmc::new(self.step_size, LEAPFROGS).ok()?.with_scales(self.scales.clone()).ok()?;
            let mut chain =
                Chain::new(density.clone(), kernel, self.point.clone(), &mut self.rng).ok()?;
            let before = chain.log_density();
            // Whether a NaN matters is for the tuner to judge.
            let accepted = chain.step().is_ok_and(|step| step.accepted);
            if accepted {
                rise += chain.log_density() - before;
                self.point.clone_from(chain.state());
            }
            self.step_size *= if accepted { GROWTH } else { SHRINKAGE };
        }
        Some(rise)
    }

    /// The difference along each coordinate at `point`, to the side that `sign` gives. Its slopes are
    /// NaN outside the support.
    pub(super) fn differences(
        &self,
        density: &Traced,
        point: &[f64],
        sign: f64,
    ) -> Vec<Difference> {
        let (dimension, mut differences) = (point.len(), Vec::new());
        for scales in self.scales.chunks(BATCH - 1) {
            // The first row stays, and each other moves one coordinate.
            let (first, mut points) = (differences.len(), point.repeat(scales.len() + 1));
            let steps = || (1..).zip(first..).zip(scales.iter().map(|scale| sign * STEP * scale));
            steps().for_each(|((row, i), step)| points[row * dimension + i] += step);
            let (mut values, mut slopes) = (vec![0.0; scales.len() + 1], vec![0.0; points.len()]);
            let sound = density.gradients(&points, &mut values, &mut slopes).is_ok();
            let slope = |row: usize, i: usize| match sound && values[row].is_finite() {
                true => slopes[row * dimension + i],
                false => f64::NAN,
            };
            differences.extend(
                steps().map(|((row, i), step)| Difference {
                    step,
                    slopes: [slope(0, i), slope(row, i)],
                }),
            );
        }
        differences
    }
}
