//! Eleven real posteriors, in free coordinates and written as a user would write them.
//!
//! The models are those of posteriordb (stan-dev), but for `volatility`. Their data are read from
//! the folder that `POSTERIORS` names. `schools`, `radon` and `volatility` are not centred.

use std::f64::consts::LN_2;

use regenmc::density::bounded::{Interval, ordered, positive};
use regenmc::density::log_pdf::{bernoulli_logit, beta, cauchy, gamma, normal, poisson, student_t};
use regenmc::{Density, Real};
use serde_json::Value;

/// Each model's name, and the file of its data.
pub const MODELS: [(&str, &str); 11] = [
    ("schools", ""),
    ("kidiq", "kidiq"),
    ("garch", "garch"),
    ("mixture", "low_dim_gauss_mix"),
    ("ark", "arK"),
    ("lynx", "hudson_lynx_hare"),
    ("gp", "gp_pois_regr"),
    ("diamonds", "diamonds"),
    ("radon", "radon_mn"),
    ("irt", "irt_2pl"),
    ("volatility", "volatility"),
];

/// The contents of a model's file.
pub fn data(name: &str) -> Result<Value, Box<dyn std::error::Error>> {
    let (_, file) = MODELS.iter().find(|model| model.0 == name).ok_or("no such model")?;
    if file.is_empty() {
        return Ok(Value::Null);
    }
    let folder = std::env::var("POSTERIORS").map_err(|_| "POSTERIORS names no folder")?;
    Ok(serde_json::from_slice(&std::fs::read(format!("{folder}/{file}.json"))?)?)
}

type Column = Vec<f64>;
type Rows = Vec<Column>;

#[derive(Clone)]
pub enum Posterior {
    Schools,
    Kidiq { score: Column, iq: Column },
    Garch { y: Column, sigma1: f64 },
    Mixture { y: Column },
    Ark { y: Column, lags: usize },
    Lynx { times: Column, first: Column, y: Rows },
    Gp { x: Column, counts: Column },
    Diamonds { y: Column, x: Rows },
    Radon { y: Column, county: Vec<usize>, uranium: Column, floor: Column },
    Irt { y: Rows },
    Volatility { y: Column },
}

impl Posterior {
    /// The model, and a point where its density is not far below the largest.
    pub fn load(name: &str) -> Result<(Self, Vec<f64>), Box<dyn std::error::Error>> {
        let data = data(name)?;
        let column = |key: &str| serde_json::from_value::<Column>(data[key].clone());
        let rows = |key: &str| serde_json::from_value::<Rows>(data[key].clone());
        let number = |key: &str| serde_json::from_value::<f64>(data[key].clone());
        let after = |head: &[f64], more: usize| [head, &vec![0.1; more]].concat();
        Ok(match name {
            "schools" => (Self::Schools, after(&[4.0, 1.0], 8)),
            "kidiq" => {
                let model = Self::Kidiq { score: column("kid_score")?, iq: column("mom_iq")? };
                (model, vec![26.0, 0.6, 2.9])
            }
            "garch" => {
                let model = Self::Garch { y: column("y")?, sigma1: number("sigma1")? };
                (model, vec![5.0, 0.4, 0.3, 0.7])
            }
            "mixture" => (Self::Mixture { y: column("y")? }, vec![-2.7, 1.7, 0.03, 0.02, 0.5]),
            "ark" => {
                let lags = number("K")? as usize;
                (Self::Ark { y: column("y")?, lags }, after(&[-1.9], lags + 1))
            }
            "lynx" => (
                Self::Lynx { times: column("ts")?, first: column("y_init")?, y: rows("y")? },
                vec![-0.6, -3.6, -0.2, -3.7, 3.5, 1.8, -1.4, -1.4],
            ),
            "gp" => {
                let (x, counts) = (column("x")?, column("k")?);
                let start = after(&[1.7, 1.0], x.len());
                (Self::Gp { x, counts }, start)
            }
            "diamonds" => {
                let mut x = rows("X")?;
                let means: Column = (0..x[0].len())
                    .map(|j| x.iter().map(|row| row[j]).sum::<f64>() / x.len() as f64)
                    .collect();
                for row in &mut x {
                    *row = row.iter().zip(&means).skip(1).map(|(x, mean)| x - mean).collect();
                }
                (Self::Diamonds { y: column("Y")?, x }, after(&[-0.5, 7.8], means.len() - 1))
            }
            "radon" => {
                let county = column("county_idx")?.iter().map(|&c| c as usize - 1).collect();
                let (uranium, floor) = (column("log_uppm")?, column("floor_measure")?);
                let model = Self::Radon { y: column("log_radon")?, county, uranium, floor };
                (model, after(&[1.4, 0.8, -0.6, -1.9, -0.3], number("J")? as usize))
            }
            "irt" => {
                let y = rows("y")?;
                let start = after(&[0.0, -0.7, 0.8, -0.9], 2 * y.len() + y[0].len());
                (Self::Irt { y }, start)
            }
            _ => {
                let y = column("y")?;
                let start = after(&[-1.2, 2.5, -1.1], y.len());
                (Self::Volatility { y }, start)
            }
        })
    }
}

/// A running log-density, to which each parameter adds its Jacobian.
struct Sum<R>(R);

impl<R: Real<Scalar = f64>> Sum<R> {
    #[inline(always)]
    fn take<T>(&mut self, (parameter, log_jacobian): (T, R)) -> T {
        self.0 += log_jacobian;
        parameter
    }

    #[inline(always)]
    fn prior(&mut self, x: R, mean: f64, sd: f64) -> R {
        self.0 += normal(x, R::lit(mean), R::lit(sd));
        x
    }

    #[inline(always)]
    fn half_normal(&mut self, x: R, sd: f64) -> R {
        let scale = self.take(positive(x));
        self.0 += LN_2;
        self.prior(scale, 0.0, sd)
    }

    #[inline(always)]
    fn half_cauchy(&mut self, x: R, width: f64) -> R {
        let scale = self.take(positive(x));
        self.0 += cauchy(scale, R::lit(0.0), R::lit(width)) + LN_2;
        scale
    }

    #[inline(always)]
    fn observe(&mut self, y: f64, mean: R, sd: R) {
        self.0 += normal(R::lit(y), mean, sd);
    }
}

impl Density<Vec<f64>> for Posterior {
    #[inline(always)]
    fn log_density<R: Real<Scalar = f64>>(&self, p: &Vec<R>) -> R {
        let (mut sum, one) = (Sum(R::lit(0.0)), R::lit(1.0));
        match self {
            Self::Schools => {
                let y = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
                let sd = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];
                let (mu, tau) = (sum.prior(p[0], 0.0, 5.0), sum.half_cauchy(p[1], 5.0));
                for j in 0..8 {
                    let eta = sum.prior(p[2 + j], 0.0, 1.0);
                    sum.observe(y[j], mu + tau * eta, R::lit(sd[j]));
                }
            }
            Self::Kidiq { score, iq } => {
                let sigma = sum.half_cauchy(p[2], 2.5);
                for (&y, &x) in score.iter().zip(iq) {
                    sum.observe(y, p[0] + p[1] * x, sigma);
                }
            }
            Self::Garch { y, sigma1 } => {
                let (mu, alpha0) = (p[0], sum.take(positive(p[1])));
                let alpha1 = sum.take(Interval::unit().map(p[2]));
                let beta1 = sum.take(Interval::unit().map(p[3])) * (one - alpha1);
                sum.0 += (one - alpha1).ln();
                let mut variance = R::lit(sigma1 * sigma1);
                for &y in y {
                    sum.observe(y, mu, variance.sqrt());
                    variance = alpha0 + alpha1 * (mu - y).square() + beta1 * variance;
                }
            }
            Self::Mixture { y } => {
                let mu = sum.take(ordered([p[0], p[1]]));
                let mu = [sum.prior(mu[0], 0.0, 2.0), sum.prior(mu[1], 0.0, 2.0)];
                let sigma = [sum.half_normal(p[2], 2.0), sum.half_normal(p[3], 2.0)];
                let theta = sum.take(Interval::unit().map(p[4]));
                sum.0 += beta(theta, R::lit(5.0), R::lit(5.0));
                let weights = [theta.ln(), (-theta).ln_1p()];
                for &y in y {
                    let first = weights[0] + normal(R::lit(y), mu[0], sigma[0]);
                    sum.0 += first.log_add_exp(weights[1] + normal(R::lit(y), mu[1], sigma[1]));
                }
            }
            Self::Ark { y, lags } => {
                let sigma = sum.half_cauchy(p[0], 2.5);
                for &coefficient in &p[1..] {
                    sum.prior(coefficient, 0.0, 10.0);
                }
                for t in *lags..y.len() {
                    let mut mean = p[1];
                    for k in 0..*lags {
                        mean += p[2 + k] * y[t - 1 - k];
                    }
                    sum.observe(y[t], mean, sigma);
                }
            }
            Self::Lynx { times, first, y } => lynx(&mut sum, p, times, first, y),
            Self::Gp { x, counts } => gaussian_process(&mut sum, p, x, counts),
            Self::Diamonds { y, x } => {
                let (sigma, three) = (sum.take(positive(p[0])), R::lit(3.0));
                sum.0 += student_t(sigma, three, R::lit(0.0), R::lit(10.0)) + LN_2;
                sum.0 += student_t(p[1], three, R::lit(8.0), R::lit(10.0));
                for &b in &p[2..] {
                    sum.prior(b, 0.0, 1.0);
                }
                for (&y, row) in y.iter().zip(x) {
                    let mut mean = p[1];
                    for (&b, &x) in p[2..].iter().zip(row) {
                        mean += b * x;
                    }
                    sum.observe(y, mean, sigma);
                }
            }
            Self::Radon { y, county, uranium, floor } => {
                for &coefficient in &p[..3] {
                    sum.prior(coefficient, 0.0, 10.0);
                }
                let (sigma_a, sigma_y) = (sum.half_normal(p[3], 1.0), sum.half_normal(p[4], 1.0));
                let mut a = p[5..].to_vec();
                for a in &mut a {
                    *a = p[0] + sigma_a * sum.prior(*a, 0.0, 1.0);
                }
                for i in 0..y.len() {
                    sum.observe(y[i], a[county[i]] + p[1] * uranium[i] + p[2] * floor[i], sigma_y);
                }
            }
            Self::Irt { y } => {
                let (sigma_theta, sigma_a) =
                    (sum.half_cauchy(p[0], 2.0), sum.half_cauchy(p[1], 2.0));
                let (sigma_b, mu_b) = (sum.half_cauchy(p[2], 2.0), sum.prior(p[3], 0.0, 5.0));
                let (items, theta) = p[4..].split_at(2 * y.len());
                for &theta in theta {
                    sum.0 += normal(theta, R::lit(0.0), sigma_theta);
                }
                for (answers, item) in y.iter().zip(items.chunks(2)) {
                    sum.0 += normal(item[0], R::lit(0.0), sigma_a) + normal(item[1], mu_b, sigma_b);
                    let a = item[0].exp();
                    for (&y, &theta) in answers.iter().zip(theta) {
                        sum.0 += bernoulli_logit(y == 1.0, a * (theta - item[1]));
                    }
                }
            }
            Self::Volatility { y } => {
                let mu = sum.prior(p[0], 0.0, 5.0);
                let phi = sum.take(Interval::unit().map(p[1])) * 2.0 - 1.0;
                let sigma = sum.half_normal(p[2], 1.0);
                let mut h = R::lit(0.0);
                for (t, (&y, &z)) in y.iter().zip(&p[3..]).enumerate() {
                    let step = sum.prior(z, 0.0, 1.0) * sigma;
                    h = if t == 0 { step / (one - phi.square()).sqrt() } else { phi * h + step };
                    sum.observe(y, R::lit(0.0), ((mu + h) * 0.5).exp());
                }
            }
        }
        sum.0
    }
}

/// Lotka and Volterra's equations, by Runge–Kutta steps of a tenth of a year.
#[inline(always)]
fn lynx<R: Real<Scalar = f64>>(sum: &mut Sum<R>, p: &[R], times: &[f64], first: &[f64], y: &Rows) {
    const STEP: f64 = 0.1;
    let mut theta = [p[0]; 4];
    for (i, (mean, sd)) in [(1.0, 0.5), (0.05, 0.05)].into_iter().cycle().take(4).enumerate() {
        theta[i] = sum.take(positive(p[i]));
        sum.prior(theta[i], mean, sd);
    }
    let (mut z, mut sigma) = ([p[0]; 2], [p[0]; 2]);
    for k in 0..2 {
        z[k] = sum.prior(p[4 + k], 10.0_f64.ln(), 1.0).exp();
        sigma[k] = sum.prior(p[6 + k], -1.0, 1.0).exp();
        sum.observe(first[k].ln(), p[4 + k], sigma[k]);
    }
    let mut now = 0.0;
    for (&time, y) in times.iter().zip(y) {
        for _ in 0..((time - now) / STEP).round() as usize {
            let k1 = slopes(&theta, z);
            let k2 = slopes(&theta, [z[0] + k1[0] * (STEP / 2.0), z[1] + k1[1] * (STEP / 2.0)]);
            let k3 = slopes(&theta, [z[0] + k2[0] * (STEP / 2.0), z[1] + k2[1] * (STEP / 2.0)]);
            let k4 = slopes(&theta, [z[0] + k3[0] * STEP, z[1] + k3[1] * STEP]);
            for k in 0..2 {
                z[k] += (k1[k] + (k2[k] + k3[k]) * 2.0 + k4[k]) * (STEP / 6.0);
            }
        }
        now = time;
        for k in 0..2 {
            sum.observe(y[k].ln(), z[k].ln(), sigma[k]);
        }
    }
}

#[inline(always)]
fn slopes<R: Real>(theta: &[R; 4], [u, v]: [R; 2]) -> [R; 2] {
    [(theta[0] - theta[1] * v) * u, (theta[3] * u - theta[2]) * v]
}

#[inline(always)]
fn gaussian_process<R: Real<Scalar = f64>>(sum: &mut Sum<R>, p: &[R], x: &[f64], counts: &[f64]) {
    let (rho, alpha) = (sum.take(positive(p[0])), sum.half_normal(p[1], 2.0));
    sum.0 += gamma(rho, R::lit(25.0), R::lit(4.0));
    let (n, decay) = (x.len(), rho.square().recip() * -0.5);
    let mut factor = vec![R::lit(0.0); n * n];
    for i in 0..n {
        let mut f = R::lit(0.0);
        for j in 0..=i {
            let mut rest = alpha.square() * (decay * (x[i] - x[j]).powi(2)).exp();
            for k in 0..j {
                rest -= factor[i * n + k] * factor[j * n + k];
            }
            factor[i * n + j] =
                if j == i { (rest + 1e-10).sqrt() } else { rest / factor[j * n + j] };
            f += factor[i * n + j] * p[2 + j];
        }
        sum.prior(p[2 + i], 0.0, 1.0);
        sum.0 += poisson(counts[i] as u64, f.exp());
    }
}
