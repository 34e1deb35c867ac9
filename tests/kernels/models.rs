//! Targets with known moments, as one type so that each kernel is compiled once.

use regenmc::{Density, Generator, Gradient, Noise, Real, Scalar};

#[derive(Clone, Copy, Debug)]
pub enum Model {
    /// A normal whose coordinate i has mean 3sᵢ and deviation sᵢ = `first`·`ratio`ⁱ, with correlation
    /// `rho` between neighbours.
    Normal { first: f64, ratio: f64, rho: f64 },
    /// x is standard normal, and so is y − x²/2.
    Banana,
    /// Independent standard exponentials, with a wall at 0.
    Exponential,
    /// Independent standard Cauchy laws.
    Cauchy,
    /// The eight schools in their centred form: ln τ, μ and then each effect.
    Schools,
    /// x is N(0, 3²), and y is N(0, eˣ).
    Funnel,
    /// Normal in the first coordinate and flat in the others.
    Ridge,
    /// No law at all.
    Flat,
}

impl Model {
    pub const fn correlated(rho: f64) -> Self {
        Self::Normal { first: 1.0, ratio: 1.0, rho }
    }
}

impl<F: Scalar> Density<Vec<F>, F> for Model {
    fn log_density<R: Real<Scalar = F>>(&self, x: &Vec<R>) -> R {
        let (zero, half) = (R::lit(0.0), R::lit(-0.5));
        match *self {
            Self::Normal { first, ratio, rho } => {
                let mut previous = x[0] * F::lit(1.0 / first) - F::lit(3.0);
                let (mut sum, mut scale) = (previous.square(), first);
                for &x in &x[1..] {
                    scale *= ratio;
                    let z = x * F::lit(1.0 / scale) - F::lit(3.0);
                    sum += (z - previous * F::lit(rho)).square() * F::lit(1.0 / (1.0 - rho * rho));
                    previous = z;
                }
                sum * half
            }
            Self::Banana => (x[0].square() + (x[1] + x[0].square() * half).square()) * half,
            Self::Exponential => x
                .iter()
                .fold(zero, |sum, &x| R::select(x.is_gt(zero), sum - x, R::lit(f64::NEG_INFINITY))),
            Self::Cauchy => x.iter().fold(zero, |sum, &x| sum - x.square().ln_1p()),
            Self::Schools => {
                let (log_tau, mu, tau) = (x[0], x[1], x[0].exp());
                let data = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0].map(F::lit);
                let errors = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0].map(F::lit);
                let mut sum = log_tau - (tau / F::lit(5.0)).square().ln_1p();
                for ((&theta, y), error) in x[2..].iter().zip(data).zip(errors) {
                    let squares = ((theta - mu) / tau).square() + ((theta - y) / error).square();
                    sum += squares * half - log_tau;
                }
                sum + (mu / F::lit(5.0)).square() * half
            }
            Self::Funnel => {
                ((x[0] / F::lit(3.0)).square() + x[0] + x[1].square() * (-x[0]).exp()) * half
            }
            Self::Ridge => x[0].square() * half,
            Self::Flat => zero,
        }
    }
}

impl<F: Scalar> Gradient<Vec<F>, F> for Model {}

pub fn banana_draw<F: Scalar>(rng: &mut Generator) -> Vec<F> {
    let (x, z): (F, F) = (rng.normal(), rng.normal());
    vec![x, z + x.square() * F::lit(0.5)]
}

/// The means of [`waves`] on the banana, where E exp(iy) = exp(−½)/√(1 − i).
pub fn banana_waves() -> [f64; 4] {
    let (size, angle) = ((-0.5_f64).exp(), std::f64::consts::FRAC_PI_8);
    let reduced = size * 2.0_f64.powf(-0.25);
    [size, 0.0, reduced * angle.cos(), reduced * angle.sin()]
}

/// The characteristic functions of two coordinates at 1. Being bounded, they have error bars even
/// where a kernel lingers in the tails.
pub fn waves<F: Scalar>(x: &[F]) -> [F; 4] {
    [x[0].cos(), x[0].sin(), x[1].cos(), x[1].sin()]
}

pub fn moments<F: Scalar>(x: F, y: F) -> [F; 4] {
    [x, y, x.square(), y.square()]
}
