//! Four targets, each as a type for lanes and as the plain function that a user would write.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use regenmc::{Density, Generator, Real, Scalar};

/// A target on `D` coordinates.
pub trait Workload<const D: usize>:
    Clone + Sync + Density<[f64; D]> + Density<[f32; D], f32>
{
    const NAME: &str;
    /// The standard deviation of a Gaussian step.
    const STEP: f64;
    fn plain(&self, x: &[f64; D]) -> f64;
}

/// 0.3·N(−4, 0.5²) + 0.7·N(4, 1).
#[derive(Clone)]
pub struct Bimodal;

const LN_WEIGHTS: [f64; 2] = [-0.5108256237659907, -0.35667494393873245];

impl<F: Scalar> Density<[F; 1], F> for Bimodal {
    fn log_density<R: Real<Scalar = F>>(&self, &[x]: &[R; 1]) -> R {
        let left = R::lit(LN_WEIGHTS[0]) - (x + R::lit(4.0)).square() * R::lit(2.0);
        left.log_add_exp(R::lit(LN_WEIGHTS[1]) - (x - R::lit(4.0)).square() * R::lit(0.5))
    }
}

impl Workload<1> for Bimodal {
    const NAME: &str = "W1";
    const STEP: f64 = 1.0;

    #[inline]
    fn plain(&self, &[x]: &[f64; 1]) -> f64 {
        let left = LN_WEIGHTS[0] - 2.0 * (x + 4.0).powi(2);
        let right = LN_WEIGHTS[1] - 0.5 * (x - 4.0).powi(2);
        left.max(right) + (-(left - right).abs()).exp().ln_1p()
    }
}

/// The standard normal in ten dimensions.
#[derive(Clone)]
pub struct Spherical;

impl<F: Scalar> Density<[F; 10], F> for Spherical {
    fn log_density<R: Real<Scalar = F>>(&self, x: &[R; 10]) -> R {
        x.iter().fold(R::lit(0.0), |sum, x| sum + x.square()) * R::lit(-0.5)
    }
}

impl Workload<10> for Spherical {
    const NAME: &str = "W2";
    const STEP: f64 = 0.75;

    #[inline]
    fn plain(&self, x: &[f64; 10]) -> f64 {
        -0.5 * x.iter().map(|x| x * x).sum::<f64>()
    }
}

/// Rosenbrock's valley.
#[derive(Clone)]
pub struct Rosenbrock;

impl<F: Scalar> Density<[F; 2], F> for Rosenbrock {
    fn log_density<R: Real<Scalar = F>>(&self, &[x, y]: &[R; 2]) -> R {
        ((y - x.square()).square() * R::lit(100.0) + (R::lit(1.0) - x).square()) * R::lit(-0.05)
    }
}

impl Workload<2> for Rosenbrock {
    const NAME: &str = "W3";
    const STEP: f64 = 0.5;

    #[inline]
    fn plain(&self, &[x, y]: &[f64; 2]) -> f64 {
        -0.05 * (100.0 * (y - x * x).powi(2) + (1.0 - x).powi(2))
    }
}

/// Logistic regression with 100 rows, each multiplied by 1 − 2y, and 5 coefficients.
#[derive(Clone)]
pub struct Logistic {
    rows: Vec<[f64; 5]>,
}

impl Default for Logistic {
    /// Data from the Park–Miller generator, which is easy to repeat in any language.
    fn default() -> Self {
        let mut state = 12345_u64;
        let row = |_| {
            let u = [(); 5].map(|()| {
                state = state * 16807 % 2147483647;
                state as f64 / 2147483647.0
            });
            let x: [f64; 5] = std::array::from_fn(|i| {
                if i == 0 { 1.0 } else { (2.0 * u[i - 1] - 1.0) * 3_f64.sqrt() }
            });
            let logit: f64 = x.iter().zip([0.5, -1.0, 1.0, 0.25, -0.5]).map(|(x, b)| x * b).sum();
            x.map(|x| if u[4] < 1.0 / (1.0 + (-logit).exp()) { -x } else { x })
        };
        Self { rows: (0..100).map(row).collect() }
    }
}

impl<F: Scalar> Density<[F; 5], F> for Logistic {
    fn log_density<R: Real<Scalar = F>>(&self, b: &[R; 5]) -> R {
        let mut sum = b.iter().fold(R::lit(0.0), |sum, b| sum + b.square()) * R::lit(-0.02);
        for row in &self.rows {
            let logit = b.iter().zip(row).fold(R::lit(-0.0), |sum, (&b, &x)| sum + b * R::lit(x));
            sum -= logit.softplus();
        }
        sum
    }
}

impl Workload<5> for Logistic {
    const NAME: &str = "W4";
    const STEP: f64 = 0.25;

    #[inline]
    fn plain(&self, b: &[f64; 5]) -> f64 {
        let mut sum = -0.02 * b.iter().map(|b| b * b).sum::<f64>();
        for row in &self.rows {
            let logit: f64 = b.iter().zip(row).map(|(b, x)| b * x).sum();
            sum -= logit.max(0.0) + (-logit.abs()).exp().ln_1p();
        }
        sum
    }
}

/// The loop that a user would write with no library. Returns the mean of the first coordinate.
pub fn hand_loop<const D: usize>(target: impl Fn(&[f64; D]) -> f64, step: f64, steps: u64) -> f64 {
    let mut rng = Generator::seed_from_u64(1);
    let mut x = [0.0; D];
    let (mut log_density, mut sum) = (target(&x), 0.0);
    for _ in 0..steps {
        let mut y = x;
        for y in &mut y {
            *y += step * rng.sample::<f64, _>(StandardNormal);
        }
        let proposed = target(&y);
        if rng.random::<f64>().ln() < proposed - log_density {
            (x, log_density) = (y, proposed);
        }
        sum += x[0];
    }
    sum / steps as f64
}
