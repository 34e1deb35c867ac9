//! The eight schools of Rubin (1981), in posteriordb's form: yⱼ ~ N(μ + τηⱼ, σⱼ²), ηⱼ ~ N(0, 1),
//! μ ~ N(0, 5²) and τ ~ half-Cauchy(0, 5). The state is (μ, log τ, η₁, …, η₈).
//!
//! By quadrature, E[μ] = 4.396821, E[τ] = 3.597705 and log Z = −31.311347.

use std::f64::consts::{FRAC_PI_2, LN_2, TAU};

use regenmc::density::{bounded, log_pdf};
use regenmc::{Density, Noise, Real, Reference};

const EFFECTS: [f64; 8] = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
const ERRORS: [f64; 8] = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];

pub struct Prior;

impl Density<[f64; 10]> for Prior {
    fn log_density<R: Real<Scalar = f64>>(&self, [mu, log_tau, etas @ ..]: &[R; 10]) -> R {
        let (tau, log_jacobian) = bounded::positive(*log_tau);
        let (zero, five) = (R::lit(0.0), R::lit(5.0));
        let top = log_pdf::normal(*mu, zero, five)
            + log_pdf::cauchy(tau, zero, five)
            + LN_2
            + log_jacobian;
        etas.iter().fold(top, |sum, eta| sum - (eta.square() + TAU.ln()) * 0.5)
    }
}

impl Reference<[f64; 10]> for Prior {
    fn draw<R: Real<Scalar = f64>>(&self, x: &mut [R; 10], noise: &mut impl Noise<R>) {
        x.fill_with(|| noise.normal());
        let angle = noise.uniform() * FRAC_PI_2;
        (x[0], x[1]) = (x[0] * 5.0, (angle.sin() / angle.cos() * 5.0).ln());
    }

    fn point(&self) -> Option<[f64; 10]> {
        Some([0.0; 10])
    }
}

pub struct Posterior;

// The fast form: a generic method, which computes 32 points at once.
impl Density<[f64; 10]> for Posterior {
    fn log_density<R: Real<Scalar = f64>>(&self, x @ [mu, log_tau, etas @ ..]: &[R; 10]) -> R {
        let (mut sum, tau) = (Prior.log_density(x), log_tau.exp());
        for ((&eta, y), sigma) in etas.iter().zip(EFFECTS).zip(ERRORS) {
            sum -= ((*mu + tau * eta - y) / sigma).square() * 0.5 + (sigma * TAU.sqrt()).ln();
        }
        sum
    }
}

pub const NAMES: [&str; 2] = ["mu", "tau"];

pub fn quantities(x: &[f64; 10]) -> [f64; 2] {
    [x[0], x[1].exp()]
}
