//! Readings that change, with exact answers, and a tracker's score on them.

use std::f64::consts::TAU;

use regenmc::embedded::{Search, Tracker};
use regenmc::rand_core::SeedableRng;
use regenmc::{Density, Generator, Noise, Real};

pub type Point = [f32; 2];
pub const TOURS: u64 = 10_000;

/// A posterior for one set of readings.
pub trait Readings: Density<Point, f32> + Sized {
    const BOX: [Point; 2];

    fn random(rng: &mut Generator) -> Self;
    fn quantities(point: &Point) -> [f32; 2];
    /// The means of the quantities, and log Z.
    fn exact(&self) -> [f64; 3];
}

fn between(low: f64, high: f64, rng: &mut Generator) -> f64 {
    low + (high - low) * Noise::<f64>::uniform(rng)
}

/// y ~ N(gain·x + offset, 0.1) at x = 0, 0.25, …, with gain ~ N(1, 1) and offset ~ N(0, 2).
#[derive(Clone, Debug)]
pub struct Calibration(Vec<(f32, f32)>);

impl Density<Point, f32> for Calibration {
    fn log_density<R: Real<Scalar = f32>>(&self, &[gain, offset]: &[R; 2]) -> R {
        let prior = (gain - 1.0).square() * -0.5 - offset.square() * 0.125;
        self.0.iter().fold(prior, |sum, &(x, y)| sum - (gain * x + offset - y).square() * 50.0)
    }
}

impl Readings for Calibration {
    const BOX: [Point; 2] = [[-2.0, -6.0], [4.0, 6.0]];

    /// 8 to 64 readings, with an offset up to 1.
    fn random(rng: &mut Generator) -> Self {
        let count = between(8.0, 65.0, rng) as u8;
        let (gain, offset) = (between(0.5, 1.5, rng), between(-1.0, 1.0, rng));
        let reading = |i| {
            let x = 0.25 * f64::from(i);
            (x as f32, (gain * x + offset + 0.1 * Noise::<f64>::normal(rng)) as f32)
        };
        Self((0..count).map(reading).collect())
    }

    fn quantities(point: &Point) -> [f32; 2] {
        *point
    }

    /// The log-density is −½(θᵀAθ − 2bᵀθ + c).
    fn exact(&self) -> [f64; 3] {
        let sum = |term: fn(f64, f64) -> f64| {
            100.0 * self.0.iter().map(|&(x, y)| term(x.into(), y.into())).sum::<f64>()
        };
        let [a00, a01, a11] = [1.0 + sum(|x, _| x * x), sum(|x, _| x), 0.25 + sum(|_, _| 1.0)];
        let [b0, b1, c] = [1.0 + sum(|x, y| x * y), sum(|_, y| y), 1.0 + sum(|_, y| y * y)];
        let det = a00 * a11 - a01 * a01;
        let (gain, offset) = ((a11 * b0 - a01 * b1) / det, (a00 * b1 - a01 * b0) / det);
        [gain, offset, 0.5 * (b0 * gain + b1 * offset - c) + (TAU / det.sqrt()).ln()]
    }
}

/// Ranges with errors of 0.25 to beacons at (±3, 0), and a prior of width 4 about (0, 1.5).
#[derive(Clone, Copy, Debug)]
pub struct Beacons(pub [f32; 2]);

impl Density<Point, f32> for Beacons {
    fn log_density<R: Real<Scalar = f32>>(&self, &[x, y]: &[R; 2]) -> R {
        let miss = |beacon: f32, range: f32| {
            (((x - beacon).square() + y.square()).sqrt() - range).square()
        };
        (x.square() + (y - 1.5).square()) / -32.0
            - (miss(-3.0, self.0[0]) + miss(3.0, self.0[1])) * 8.0
    }
}

impl Readings for Beacons {
    const BOX: [Point; 2] = [[-10.0; 2], [10.0; 2]];

    /// From anywhere in the square ±8.
    fn random(rng: &mut Generator) -> Self {
        let (x, y) = (between(-8.0, 8.0, rng), between(-8.0, 8.0, rng));
        Self([-3.0, 3.0].map(|at| ((x - at).hypot(y) + 0.25 * Noise::<f64>::normal(rng)) as f32))
    }

    fn quantities(&[x, y]: &Point) -> [f32; 2] {
        [f32::from(y > 0.0), x]
    }

    /// By the midpoint rule, on cells of a fifth of the posterior's least width.
    fn exact(&self) -> [f64; 3] {
        const CELL: f64 = 1.0 / 32.0;
        let axis = || (-512..512).map(|i| (f64::from(i) + 0.5) * CELL);
        let (mut mass, mut north, mut moment) = (0.0, 0.0, 0.0);
        for (x, y) in axis().flat_map(|x| axis().map(move |y| (x, y))) {
            let log_density = f64::from(self.log_density::<f32>(&[x as f32, y as f32]));
            if log_density > -60.0 {
                let density = log_density.exp();
                (mass, moment) = (mass + density, moment + x * density);
                north += if y > 0.0 { density } else { 0.0 };
            }
        }
        [north / mass, moment / mass, (mass * CELL * CELL).ln()]
    }
}

/// How one tracker did on a series of sets of readings.
#[derive(Debug, Default)]
pub struct Score {
    /// For each estimate, its distances from the exact value in standard errors, where it had one.
    pub distances: [Vec<f64>; 3],
    /// The density calls of each fit, and of each fit with its run.
    pub calls: [Vec<u64>; 2],
}

/// Gives one tracker that many `sets` in turn, or a new one each if it is to start `cold`.
pub fn score<T: Readings + Clone>(sets: u64, cold: bool, seed: u64) -> Score {
    let (mut rng, mut score) = (Generator::seed_from_u64(seed), Score::default());
    let search = Search::in_box(T::BOX[0], T::BOX[1]).unwrap();
    let new = |rng: &mut Generator| {
        Tracker::new(T::random(rng), search, Generator::from_rng(rng), T::quantities)
    };
    let mut tracker = new(&mut rng);
    for _ in 0..sets {
        if cold {
            tracker = new(&mut rng);
        }
        let readings = T::random(&mut rng);
        tracker.retarget(readings.clone());
        for (calls, tours) in score.calls.iter_mut().zip([0, TOURS]) {
            while !tracker.advance(100, tours).unwrap() {}
            calls.push(tracker.counts().density_calls);
        }
        let ([a, b], log_z) = (tracker.means(), tracker.log_evidence().unwrap());
        for (k, (estimate, exact)) in [a, b, log_z].into_iter().zip(readings.exact()).enumerate() {
            let distance = |error| (f64::from(estimate.value) - exact) / f64::from(error);
            score.distances[k].extend(estimate.error.map(distance));
        }
    }
    score
}
