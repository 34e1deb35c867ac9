//! Targets with many modes or many dimensions, each of a kind on which a tuner can go wrong.
//!
//! Each comes with its box and its right answers, which are computed here.

use std::f64::consts::{PI, SQRT_2, TAU};

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use regenmc::density::log_pdf::normal;
use regenmc::{Density, Generator, Real};

#[derive(Clone)]
pub enum Hard {
    /// Times and readings, of a wave whose frequency is uniform on (0, 2).
    Sinusoid(Vec<(f64, f64)>),
    /// Values and their counts, from an equal mixture of unit normal laws with unknown means.
    Labels(Vec<(f64, f64)>),
    /// On a square with this side.
    Eggbox(f64),
    /// Squares with this side and these centres on the diagonal.
    Islands(f64, Vec<f64>),
    /// With that many rows.
    Regression(f64),
    LogGamma,
    Floor,
    /// The means of groups, which are normal about a common mean, each with an error of 1.
    Hierarchy {
        y: Vec<f64>,
        centred: bool,
    },
    /// Two thin spherical shells.
    Shells,
    /// Neal's funnel.
    Funnel,
    /// Improper: an angle that is left free.
    Angle,
    /// Improper: eight schools with small errors, and flat priors on μ and ln τ.
    Plateau,
}

/// A target, its box, and the known means of its first coordinates and then log Z. NaN is unknown.
pub struct Case {
    pub target: Hard,
    pub low: Vec<f64>,
    pub high: Vec<f64>,
    pub means: Vec<f64>,
    pub log_z: f64,
}

fn sum<R: Real>(terms: impl IntoIterator<Item = R>) -> R {
    terms.into_iter().fold(R::lit(0.0), |sum, term| sum + term)
}

fn within<R: Real>(x: &[R], (low, high): (f64, f64), value: R) -> R {
    let cut = |value, x: &R| {
        R::select(x.is_gt(R::lit(low)) & x.is_lt(R::lit(high)), value, R::lit(f64::NEG_INFINITY))
    };
    x.iter().fold(value, cut)
}

impl Density<Vec<f64>> for Hard {
    fn log_density<R: Real<Scalar = f64>>(&self, x: &Vec<R>) -> R {
        let prior = |x: R, sd: f64| normal(x, R::lit(0.0), R::lit(sd));
        let squares = |x: &[R]| sum(x.iter().map(|x| x.square()));
        match self {
            Self::Sinusoid(data) => {
                let error = |&(t, y): &(f64, f64)| {
                    let phase = x[0] * (TAU * t);
                    prior(x[1] * phase.sin() + x[2] * phase.cos() - y, 1.0)
                };
                let all = sum(data.iter().map(error)) + prior(x[1], 10.0) + prior(x[2], 10.0);
                within(&x[..1], (0.0, 2.0), all - 2_f64.ln())
            }
            Self::Labels(data) => {
                let row = |&(y, count): &(f64, f64)| {
                    let terms = x.iter().map(|&mean| prior(mean - y, 1.0));
                    (terms.reduce(R::log_add_exp).unwrap() - (x.len() as f64).ln()) * count
                };
                sum(data.iter().map(row)) + sum(x.iter().map(|&mean| prior(mean, 100.0)))
            }
            Self::Eggbox(side) => {
                let height = ((x[0] * 0.5).cos() * (x[1] * 0.5).cos() + 2.0).powi(5);
                within(x, (0.0, *side), height - 2.0 * side.ln())
            }
            Self::Islands(side, centres) => {
                let island = |at: &f64| within(x, (at - side / 2.0, at + side / 2.0), R::lit(0.0));
                centres.iter().map(island).reduce(R::max).unwrap()
            }
            Self::Regression(rows) => {
                let (s, b) = (x[0], squares(&x[1..]));
                s - ((s * 2.0).exp() + b) * 0.5 - (s + (b + 0.01) * (s * -2.0).exp() * 0.5) * *rows
            }
            Self::LogGamma => {
                let g = |x: R, m: f64| (x - m) * 30.0 - ((x - m) * 30.0).exp() + 30_f64.ln();
                let n = |x: R, m: f64| prior(x - m, 1.0 / 30.0);
                let both =
                    |law: &dyn Fn(R, f64) -> R, x| law(x, 1.0 / 3.0).log_add_exp(law(x, 2.0 / 3.0));
                let (skewed, rest) = x[2..].split_at(x.len() / 2 - 1);
                let all = sum(skewed
                    .iter()
                    .map(|&x| g(x, 2.0 / 3.0))
                    .chain(rest.iter().map(|&x| n(x, 2.0 / 3.0))));
                within(x, (0.0, 1.0), both(&g, x[0]) + both(&n, x[1]) + all - 4_f64.ln())
            }
            Self::Floor => {
                let total = sum(x.iter().copied());
                within(
                    x,
                    (0.0, 1.0),
                    R::select(total.is_lt(R::lit(1.0)), R::lit(0.0), total * -1e10),
                )
            }
            Self::Hierarchy { y, centred } => {
                let (mu, tau) = (x[0], x[1].exp());
                let group = |(&x, &y): (&R, &f64)| match centred {
                    true => normal(x, mu, tau) + prior(x - y, 1.0),
                    false => prior(x, 1.0) + prior(mu + tau * x - y, 1.0),
                };
                prior(mu, 5.0)
                    + prior(tau, 5.0)
                    + 2_f64.ln()
                    + x[1]
                    + sum(x[2..].iter().zip(y).map(group))
            }
            Self::Shells => {
                let shell =
                    |at: f64| prior(((x[0] - at).square() + squares(&x[1..])).sqrt() - 2.0, 0.1);
                shell(-3.5).log_add_exp(shell(3.5))
            }
            Self::Funnel => {
                let width = (x[0] * 0.5).exp();
                prior(x[0], 3.0) + sum(x[1..].iter().map(|&x| normal(x, R::lit(0.0), width)))
            }
            Self::Angle => x[1].square() * -0.5 - (x[0] * PI).cos() * 10.0,
            Self::Plateau => {
                let y = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
                let errors = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];
                let school = |(y, error): (f64, f64)| {
                    normal(R::lit(y), x[0], ((x[1] * 2.0).exp() + error * error / 16.0).sqrt())
                };
                sum(y.into_iter().zip(errors).map(school))
            }
        }
    }
}

/// By the midpoint rule: the logarithm of the integral of exp(f), and the means of what else f gives.
fn integral<const N: usize>(
    (low, high): (f64, f64),
    count: u32,
    f: impl Fn(f64) -> (f64, [f64; N]),
) -> (f64, [f64; N]) {
    let step = (high - low) / f64::from(count);
    let values: Vec<_> = (0..count).map(|k| f(low + (f64::from(k) + 0.5) * step)).collect();
    let top = values.iter().fold(f64::MIN, |top, value| top.max(value.0));
    let mean = |g: &dyn Fn(&[f64; N]) -> f64| {
        values.iter().map(|(f, x)| (f - top).exp() * g(x)).sum::<f64>()
    };
    let total = mean(&|_| 1.0);
    (top + (total * step).ln(), std::array::from_fn(|i| mean(&|x| x[i]) / total))
}

impl Case {
    fn in_cube(target: Hard, d: usize, (low, high): (f64, f64), means: &[f64], log_z: f64) -> Self {
        Self { target, low: vec![low; d], high: vec![high; d], means: means.to_vec(), log_z }
    }

    /// With that many `readings` over this `span` of time. Its aliases are nearly as good as `frequency`.
    pub fn sinusoid(readings: u32, span: f64, frequency: f64) -> Self {
        let reading = |i: f64| {
            let t = (span * (i * i * SQRT_2).fract()).floor() + 0.02 * SQRT_2 * (i * i * i).sin();
            (t, 5.0 * (TAU * frequency * t + 1.0).sin() + SQRT_2 * (i * i).sin())
        };
        let data: Vec<_> = (1..=readings).map(f64::from).map(reading).collect();
        // The amplitudes are normal given the frequency.
        let (log_z, means) = integral((0.0, 2.0), (200.0 * span) as u32, |f| {
            let [mut ss, mut sc, mut cc, mut sy, mut cy, mut yy] = [0.01, 0.0, 0.01, 0.0, 0.0, 0.0];
            for &(t, y) in &data {
                let (s, c) = (TAU * f * t).sin_cos();
                [ss, sc, cc, sy, cy, yy] =
                    [ss + s * s, sc + s * c, cc + c * c, sy + s * y, cy + c * y, yy + y * y];
            }
            let determinant = ss * cc - sc * sc;
            let explained = (cc * sy * sy - 2.0 * sc * sy * cy + ss * cy * cy) / determinant;
            (
                0.5 * (explained - yy - determinant.ln() - f64::from(readings) * TAU.ln())
                    - 200_f64.ln(),
                [f],
            )
        });
        let (low, high) = (vec![0.0, -30.0, -30.0], vec![2.0, 30.0, 30.0]);
        Self { target: Hard::Sinusoid(data), low, high, means: means.into(), log_z }
    }

    /// With that many components, 5 apart. Its box is where the prior has its mass.
    pub fn labels(count: usize) -> Self {
        let centres: Vec<f64> =
            (0..count).map(|k| 5.0 * k as f64 - 2.5 * (count - 1) as f64).collect();
        let row = |y: f64| {
            (y, (250.0 * centres.iter().map(|&c| normal(y, c, 1.0).exp()).sum::<f64>()).round())
        };
        let data = (-80..=80).map(|k| row(0.25 * f64::from(k))).filter(|row| row.1 > 0.0).collect();
        let log_z = if count == 4 { -11163.9326 } else { f64::NAN };
        Self::in_cube(Hard::Labels(data), count, (-200.0, 200.0), &vec![0.0; count], log_z)
    }

    pub fn eggbox(side: f64) -> Self {
        let (target, count) = (Hard::Eggbox(side), (25.0 * side) as u32);
        let line =
            |x: f64| integral((0.0, side), count, |y| (target.log_density(&vec![x, y]), [])).0;
        let (log_z, [mean]) = integral((0.0, side), count, |x| (line(x), [x]));
        Self::in_cube(target, 2, (0.0, side), &[mean; 2], log_z)
    }

    pub fn islands(side: f64, centres: &[f64]) -> Self {
        let (count, target) = (centres.len() as f64, Hard::Islands(side, centres.to_vec()));
        let mean = centres.iter().sum::<f64>() / count;
        Self::in_cube(target, 2, (0.0, 1.0), &[mean; 2], (count * side * side).ln())
    }

    pub fn regression(d: usize, rows: f64) -> Self {
        let (log_z, [s]) = integral((-4.0, 0.0), 4000, |s| {
            let precision = 1.0 + rows * (-2.0 * s).exp();
            let at_zero = s - 0.5 * (2.0 * s).exp() - rows * (s + 0.005 * (-2.0 * s).exp());
            (at_zero + 0.5 * (d - 1) as f64 * (TAU / precision).ln(), [s])
        });
        Self::in_cube(Hard::Regression(rows), d, (-10.0, 10.0), &[s, 0.0], log_z)
    }

    /// The cube cuts off under 10⁻⁴ of its mass.
    pub fn log_gamma(d: usize) -> Self {
        const EULER: f64 = 0.577_215_664_9;
        Self::in_cube(
            Hard::LogGamma,
            d,
            (0.0, 1.0),
            &[0.5 - EULER / 30.0, 0.5, 2.0 / 3.0 - EULER / 30.0],
            0.0,
        )
    }

    pub fn floor(d: usize) -> Self {
        let log_z = -(1..=d).map(|k| (k as f64).ln()).sum::<f64>();
        Self::in_cube(Hard::Floor, d, (0.0, 1.0), &[1.0 / (d + 1) as f64; 2], log_z)
    }

    /// With data whose groups differ by this `spread`. The coordinates are μ, ln τ and the groups.
    pub fn hierarchy(groups: usize, spread: f64, centred: bool, seed: u64) -> Self {
        let mut rng = Generator::seed_from_u64(seed);
        let y: Vec<f64> = (0..groups)
            .map(|_| 2.0 + spread.hypot(1.0) * rng.sample::<f64, _>(StandardNormal))
            .collect();
        let (n, mean) = (groups as f64, y.iter().sum::<f64>() / groups as f64);
        let scatter: f64 = y.iter().map(|y| (y - mean).powi(2)).sum();
        let (log_z, means) = integral((-20.0, 4.0), 12_000, |log_tau| {
            let variance = 1.0 + (2.0 * log_tau).exp();
            let within = -0.5 * (scatter / variance + (n - 1.0) * (TAU * variance).ln() + n.ln());
            let prior = normal(log_tau.exp(), 0.0, 5.0) + 2_f64.ln() + log_tau;
            let all = within + prior + normal(mean, 0.0, (25.0 + variance / n).sqrt());
            (all, [mean * 25.0 / (25.0 + variance / n), log_tau])
        });
        Self::in_cube(Hard::Hierarchy { y, centred }, groups + 2, (-3.0, 3.0), &means, log_z)
    }

    pub fn shells(d: usize) -> Self {
        let power = (d - 1) as f64;
        let (radial, []) =
            integral((1.0, 3.0), 2000, |r| (normal(r, 2.0, 0.1) + power * r.ln(), []));
        let sphere = 2_f64.ln() + 0.5 * d as f64 * PI.ln() - libm::lgamma(0.5 * d as f64);
        Self::in_cube(Hard::Shells, d, (-6.0, 6.0), &[0.0; 2], 2_f64.ln() + sphere + radial)
    }

    pub fn funnel(d: usize) -> Self {
        Self::in_cube(Hard::Funnel, d, (-10.0, 10.0), &[0.0], 0.0)
    }

    pub fn improper(target: Hard, reach: f64) -> Self {
        Self::in_cube(target, 2, (-reach, reach), &[], f64::NAN)
    }
}
