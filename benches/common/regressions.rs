//! Two posteriors with gradients by hand, each written once for lanes and for plain `f64`.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use regenmc::{Density, Generator, Gradient, Real};

/// A posterior that an outside sampler can take too.
pub trait Posterior: Gradient<Vec<f64>> + Clone + Sync {
    fn dimension(&self) -> usize;
    /// The code of [`Gradient::gradient`] on `f64`, with the standard library's `exp` and `ln`.
    fn plain(&self, x: &[f64], gradient: &mut [f64]) -> f64;
}

macro_rules! posterior {
    ($model:ident, |$own:ident, $x:ident, $gradient:ident| $dimension:expr, $body:block) => {
        impl Posterior for $model {
            fn dimension(&self) -> usize {
                let $own = self;
                $dimension
            }

            fn plain(&self, $x: &[f64], $gradient: &mut [f64]) -> f64 {
                type R = f64;
                let $own = self;
                $body
            }
        }

        impl Gradient<Vec<f64>> for $model {
            fn gradient<R: Real<Scalar = f64>>(&self, $x: &Vec<R>, $gradient: &mut Vec<R>) -> R {
                let $own = self;
                $body
            }
        }
    };
}

/// Four sums side by side, so that plain `f64` is vectorised too.
#[inline(always)]
fn dot<R: Real<Scalar = f64>>(x: &[R], row: &[f64]) -> R {
    let mut sums = [R::lit(0.0); 4];
    for (x, row) in x.as_chunks::<4>().0.iter().zip(row.as_chunks::<4>().0) {
        for k in 0..4 {
            sums[k] += x[k] * row[k];
        }
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}

/// Logistic regression with standard normal priors. Each row is multiplied by 1 − 2y.
#[derive(Clone, Debug)]
pub struct Logistic {
    rows: Vec<Vec<f64>>,
}

impl Logistic {
    /// Simulated data, with a multiple of four coefficients.
    pub fn new(rows: usize, coefficients: usize) -> Self {
        assert!(coefficients.is_multiple_of(4));
        let mut rng = Generator::seed_from_u64(1);
        let normals = |rng: &mut Generator| -> Vec<f64> {
            (0..coefficients).map(|_| rng.sample(StandardNormal)).collect()
        };
        let truth = normals(&mut rng);
        let row = |_| {
            let row = normals(&mut rng);
            let logit = dot(&truth, &row) / (coefficients as f64).sqrt();
            let sign = if rng.random_bool(1.0 / (1.0 + (-logit).exp())) { -1.0 } else { 1.0 };
            row.into_iter().map(|x| sign * x).collect()
        };
        Self { rows: (0..rows).map(row).collect() }
    }
}

impl Density<Vec<f64>> for Logistic {
    fn log_density<R: Real<Scalar = f64>>(&self, x: &Vec<R>) -> R {
        let prior = x.iter().fold(R::lit(0.0), |sum, x| sum - x.square() * 0.5);
        self.rows.iter().fold(prior, |sum, row| sum - dot(x, row).softplus())
    }
}

posterior!(Logistic, |model, x, gradient| model.rows[0].len(), {
    let (zero, one) = (R::lit(0.0), R::lit(1.0));
    let mut sum = zero;
    for (slope, &x) in gradient.iter_mut().zip(x.iter()) {
        sum -= x.square() * 0.5;
        *slope = -x;
    }
    for row in &model.rows {
        let logit = dot(x, row);
        let small = (-logit.abs()).exp();
        sum -= logit.max(zero) + small.ln_1p();
        let probability = R::select(logit.is_gt(zero), one, small) / (one + small);
        for (slope, &entry) in gradient.iter_mut().zip(row) {
            *slope -= probability * entry;
        }
    }
    sum
});

/// Groups with effects μ + τzⱼ, each seen once with a known error. The state is μ ~ N(0, 5²),
/// log τ with τ half-normal of scale 5, and the standard normal zⱼ.
#[derive(Clone, Debug)]
pub struct Hierarchical {
    /// Each group's observation and its precision.
    groups: Vec<(f64, f64)>,
}

impl Hierarchical {
    /// Simulated data with μ = 2, τ = 1 and errors from 0.5 to 2.
    pub fn new(parameters: usize) -> Self {
        let mut rng = Generator::seed_from_u64(2);
        let group = |_| {
            let error: f64 = rng.random_range(0.5..2.0);
            (2.0 + error.hypot(1.0) * rng.sample::<f64, _>(StandardNormal), error.powi(-2))
        };
        Self { groups: (2..parameters).map(group).collect() }
    }
}

impl Density<Vec<f64>> for Hierarchical {
    fn log_density<R: Real<Scalar = f64>>(&self, x: &Vec<R>) -> R {
        let (mean, spread) = (x[0], x[1].exp());
        let mut sum = x[1] - (mean.square() + spread.square()) * 0.02;
        for (&z, &(seen, precision)) in x[2..].iter().zip(&self.groups) {
            sum -= (z.square() + (mean + spread * z - seen).square() * precision) * 0.5;
        }
        sum
    }
}

posterior!(Hierarchical, |model, x, gradient| model.groups.len() + 2, {
    let (mean, spread) = (x[0], x[1].exp());
    let (mut squares, mut pulls, mut stretch) = (R::lit(0.0), R::lit(0.0), R::lit(0.0));
    for ((slope, &z), &(seen, precision)) in
        gradient[2..].iter_mut().zip(&x[2..]).zip(&model.groups)
    {
        let residual = mean + spread * z - seen;
        let pull = residual * precision;
        squares += z.square() + residual * pull;
        pulls += pull;
        stretch += pull * z;
        *slope = -(z + pull * spread);
    }
    gradient[0] = -(pulls + mean * 0.04);
    gradient[1] = R::lit(1.0) - (stretch + spread * 0.04) * spread;
    x[1] - (mean.square() + spread.square()) * 0.02 - squares * 0.5
});
