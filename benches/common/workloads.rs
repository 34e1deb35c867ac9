//! Four targets, each as a type for lanes and as the plain function that a user would write.

use num_traits::Float;
use rand::{RngExt, SeedableRng};
use rand_distr::{Distribution, StandardNormal, StandardUniform};
use regenmc::{Density, Generator, Real, Scalar};

/// A target on `D` coordinates.
pub trait Workload<const D: usize>:
    Clone + Sync + Density<[f64; D]> + Density<[f32; D], f32>
{
    const NAME: &str;
    /// The standard deviation of a Gaussian step.
    const STEP: f64;
    fn plain<F: Float>(&self, x: &[F; D]) -> F;
}

/// A constant in either float.
#[inline]
pub fn lit<F: Float>(x: f64) -> F {
    F::from(x).unwrap()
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
    fn plain<F: Float>(&self, &[x]: &[F; 1]) -> F {
        let left = lit::<F>(LN_WEIGHTS[0]) - (x + lit(4.0)).powi(2) * lit(2.0);
        let right = lit::<F>(LN_WEIGHTS[1]) - (x - lit(4.0)).powi(2) * lit(0.5);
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
    fn plain<F: Float>(&self, x: &[F; 10]) -> F {
        x.iter().fold(F::neg_zero(), |sum, &x| sum + x * x) * lit(-0.5)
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
    fn plain<F: Float>(&self, &[x, y]: &[F; 2]) -> F {
        ((y - x * x).powi(2) * lit(100.0) + (F::one() - x).powi(2)) * lit(-0.05)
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
    fn plain<F: Float>(&self, b: &[F; 5]) -> F {
        let mut sum = b.iter().fold(F::neg_zero(), |sum, &b| sum + b * b) * lit(-0.02);
        for row in &self.rows {
            let logit = b.iter().zip(row).fold(F::neg_zero(), |sum, (&b, &x)| sum + b * lit(x));
            sum = sum - (logit.max(F::zero()) + (-logit.abs()).exp().ln_1p());
        }
        sum
    }
}

/// The loop that a user would write with no library. Returns the mean square of the first coordinate.
pub fn hand_loop_from<F: Float, const D: usize>(
    mut x: [F; D],
    seed: u64,
    target: impl Fn(&[F; D]) -> F,
    step: F,
    steps: u64,
) -> f64
where
    StandardNormal: Distribution<F>,
    StandardUniform: Distribution<F>,
{
    let mut rng = Generator::seed_from_u64(seed);
    let (mut log_density, mut sum) = (target(&x), 0.0);
    for _ in 0..steps {
        let mut y = x;
        for y in &mut y {
            *y = *y + step * rng.sample(StandardNormal);
        }
        let proposed = target(&y);
        if rng.random::<F>().ln() < proposed - log_density {
            (x, log_density) = (y, proposed);
        }
        sum += x[0].powi(2).to_f64().unwrap();
    }
    sum / steps as f64
}

/// The same from the origin.
#[allow(dead_code, reason = "not every benchmark calls it")]
pub fn hand_loop<const D: usize>(target: impl Fn(&[f64; D]) -> f64, step: f64, steps: u64) -> f64 {
    hand_loop_from([0.0; D], 1, target, step, steps)
}
