//! A mixture of round normal laws in any dimension, whose weights need not sum to one.

use std::f64::consts::TAU;

use regenmc::{Density, Real};

#[derive(Clone, Debug)]
pub struct Component {
    pub weight: f64,
    pub sd: f64,
    pub mean: Vec<f64>,
}

#[derive(Clone, Debug)]
pub struct NormalMixture {
    pub components: Vec<Component>,
    log_peaks: Vec<f64>,
}

impl NormalMixture {
    pub fn new(components: Vec<Component>) -> Self {
        let log_peak =
            |c: &Component| c.weight.ln() - c.mean.len() as f64 * (c.sd * TAU.sqrt()).ln();
        Self { log_peaks: components.iter().map(log_peak).collect(), components }
    }

    pub fn twenty_modes() -> Self {
        let component = |mean: [f64; 2]| Component { weight: 0.05, sd: 0.1, mean: mean.into() };
        Self::new(super::twenty_modes::MEANS.map(component).into())
    }

    pub fn dimension(&self) -> usize {
        self.components[0].mean.len()
    }

    /// `x1` … `xd`, and then their squares.
    pub fn names(&self) -> Vec<String> {
        let names = |suffix| (1..=self.dimension()).map(move |i| format!("x{i}{suffix}"));
        names("").chain(names("^2")).collect()
    }
}

// The fast form: a generic method, which computes 32 points at once.
impl Density<Vec<f64>> for NormalMixture {
    fn log_density<R: Real<Scalar = f64>>(&self, x: &Vec<R>) -> R {
        // The sum is kept relative to the highest term so far, so that it cannot underflow.
        let (mut highest, mut sum) = (R::lit(f64::MIN), R::lit(0.0));
        for (Component { sd, mean, .. }, &log_peak) in self.components.iter().zip(&self.log_peaks) {
            let squares =
                x.iter().zip(mean).fold(R::lit(0.0), |sum, (&x, &mean)| sum + (x - mean).square());
            let term = squares * (-0.5 / (sd * sd)) + log_peak;
            let ratio = (-(term - highest).abs()).exp();
            sum = R::select(term.is_gt(highest), sum * ratio + 1.0, sum + ratio);
            highest = highest.max(term);
        }
        highest + sum.ln()
    }
}
