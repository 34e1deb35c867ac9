//! Where a search begins: a box, a prior or the surroundings of a guess.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

use rand_core::Rng;

use crate::{Error, Generator, Noise};

/// The draws from which a region's extent is measured.
const SURVEY: usize = 256;
/// How far from a guess the starts reach, in units of its size or of 1, as Stan's do from 0.
const REACH: f64 = 2.0;
/// Half of them lie nearer, by up to this many powers of ten, in case the support is small.
const NEARER: f64 = 4.0;

/// Overwrites a row with a draw.
pub(crate) type Draw<'a> = Box<dyn FnMut(&mut [f64], &mut Generator) + 'a>;

pub(crate) struct Region<'a> {
    draw: Draw<'a>,
    /// Some rows of draws, if those are dear.
    survey: Vec<f64>,
    pub(crate) centre: Vec<f64>,
    /// About a standard deviation of each coordinate.
    pub(crate) scales: Vec<f64>,
}

impl<'a> Region<'a> {
    /// The region of a law, measured by quantiles, which one with no variance also has.
    pub(crate) fn of(
        mut draw: Draw<'a>,
        dimension: usize,
        rng: &mut Generator,
    ) -> Result<Self, Error> {
        let mut rows = vec![0.0; SURVEY * dimension];
        rows.chunks_mut(dimension).for_each(|row| draw(row, rng));
        let axis = |axis: usize| {
            let mut values: Vec<f64> = rows.iter().skip(axis).step_by(dimension).copied().collect();
            let [low, middle, high] = [1, 5, 9]
                .map(|tenth| *values.select_nth_unstable_by(SURVEY * tenth / 10, f64::total_cmp).1);
            (middle, 0.4 * (high - low))
        };
        let (centre, scales): (_, Vec<f64>) = (0..dimension).map(axis).unzip();
        let flawed = scales.iter().position(|scale| !(*scale > 0.0 && scale.is_finite()));
        Error::require(flawed.is_none(), "the prior's spread", flawed, "positive and finite")?;
        Ok(Self { draw, survey: rows, centre, scales })
    }

    pub(crate) fn between(low: Vec<f64>, high: Vec<f64>) -> Self {
        let sides = || low.iter().zip(&high);
        let centre = sides().map(|(low, high)| low + 0.5 * (high - low)).collect();
        let scales = sides().map(|(low, high)| 0.32 * (high - low)).collect();
        let draw = move |row: &mut [f64], rng: &mut Generator| {
            for (x, (low, high)) in row.iter_mut().zip(low.iter().zip(&high)) {
                *x = low + (high - low) * Noise::<f64>::uniform(rng);
            }
        };
        Self { draw: Box::new(draw), survey: Vec::new(), centre, scales }
    }

    pub(crate) fn around(guess: Vec<f64>) -> Self {
        let scales: Vec<f64> = guess.iter().map(|x| x.abs().max(1.0)).collect();
        let (centre, sizes) = (guess.clone(), scales.clone());
        let draw = move |row: &mut [f64], rng: &mut Generator| {
            let mut signed = || 2.0 * Noise::<f64>::uniform(rng) - 1.0;
            let reach = REACH * libm::pow(10.0, NEARER * signed().min(0.0));
            for (x, (guess, size)) in row.iter_mut().zip(guess.iter().zip(&sizes)) {
                *x = guess + reach * size * signed();
            }
        };
        Self { draw: Box::new(draw), survey: Vec::new(), centre, scales }
    }

    /// `count` draws, as rows. Each is moved away from the centre by the factor that `width` gives
    /// for its index.
    pub(crate) fn draws(
        &mut self,
        count: usize,
        width: fn(usize) -> f64,
        rng: &mut Generator,
    ) -> Vec<f64> {
        let mut rows = vec![0.0; count * self.centre.len()];
        for (index, row) in rows.chunks_mut(self.centre.len()).enumerate() {
            (self.draw)(row, rng);
            if width(index) != 1.0 {
                for (x, centre) in row.iter_mut().zip(&self.centre) {
                    *x = centre + (*x - centre) * width(index);
                }
            }
        }
        rows
    }

    /// `count` points that are spread about as draws are, at less cost than those of a prior: each is a
    /// row of the survey, moved by a part of the difference between two others.
    pub(crate) fn scatter(&mut self, count: usize, rng: &mut Generator) -> Vec<f64> {
        if self.survey.is_empty() {
            return self.draws(count, |_| 1.0, rng);
        }
        let d = self.centre.len();
        let mut rows = vec![0.0; count * d];
        for row in rows.chunks_exact_mut(d) {
            let [a, b, c, part, ..] = rng.next_u64().to_le_bytes();
            let [a, b, c] = [a, b, c].map(|k| &self.survey[usize::from(k) % SURVEY * d..][..d]);
            let part = 0.2 + f64::from(part) * (0.3 / 256.0);
            (0..d).for_each(|i| row[i] = a[i] + part * (b[i] - c[i]));
        }
        rows
    }

    /// The squared distance between two points, in units of the scales.
    pub(crate) fn squared_distance(&self, a: &[f64], b: &[f64]) -> f64 {
        super::algebra::squared_distance(a, b, &self.scales)
    }
}
