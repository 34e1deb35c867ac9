//! Continuous time: the exponential of a generator Q, and the likeliest Q for states seen at uneven
//! times (Kalbfleisch and Lawless 1985).
//!
//! Both use exp(tQ) = Σ Poisson(k; μt) Rᵏ, where R = I + Q/μ and μ is the largest rate of leaving.
//! No term is negative, and the powers of R serve all the times at once.

use alloc::vec;
use alloc::vec::Vec;

use libm::{log, sqrt};

use crate::discrete::linear::{add_multiple, dot, multiply};
use crate::discrete::table::normalize;
use crate::discrete::{Dense, Sparse, Table};

/// The most powers of R, and the most entries in all of them.
const MAX_POWERS: usize = 100_000;
const MAX_ENTRIES: usize = 20_000_000;

/// μ and R, for rates that lie off the diagonal.
pub(crate) fn uniformized(rates: &Table<f64, Sparse>) -> (f64, Table<f64, Sparse>) {
    let (n, leaving) = (rates.states(), |x| rates.row(x).map(|step| step.1).sum::<f64>());
    let pace = (0..n).map(leaving).fold(f64::MIN_POSITIVE, f64::max);
    let moves = rates.entries().map(|(x, y, rate)| (x, y, rate / pace));
    (pace, Table::collect(n, moves.chain((0..n).map(|x| (x, x, 1.0 - leaving(x) / pace)))))
}

fn identity(n: usize) -> Vec<f64> {
    (0..n * n).map(|i| f64::from(i / n == i % n)).collect()
}

/// The product of a sparse matrix and a dense one.
fn times(a: &Table<f64, Sparse>, b: &[f64]) -> Vec<f64> {
    let (n, mut product) = (a.states(), vec![0.0; b.len()]);
    a.entries().for_each(|(x, y, p)| add_multiple(&mut product[x * n..][..n], p, &b[y * n..][..n]));
    product
}

/// exp(tQ), row by row: the series for a short time, which is then doubled.
pub(crate) fn exponential(rates: &Table<f64, Sparse>, time: f64) -> Vec<f64> {
    let (n, (pace, r)) = (rates.states(), uniformized(rates));
    let doublings = (libm::log2(pace) + libm::log2(time)).max(0.0) as i32;
    let (jumps, mut power) = (libm::scalbn(time, -doublings) * pace, identity(n));
    for k in (1..=32).rev() {
        power = times(&r, &power).into_iter().map(|term| term * jumps / f64::from(k)).collect();
        power.iter_mut().step_by(n + 1).for_each(|diagonal| *diagonal += 1.0);
    }
    for left in (0..=doublings).rev() {
        power.chunks_mut(n).for_each(|row| _ = normalize(row));
        if left > 0 {
            power = multiply::<f64, Dense>(n, &power, &power);
        }
    }
    power
}

/// A value, and its gradient.
type Objective = (f64, Vec<f64>);

/// So many times, the state was `from` and then, after this `time`, `to`.
#[derive(Clone, Debug)]
pub(crate) struct Passage {
    pub time: f64,
    pub from: usize,
    pub to: usize,
    pub count: f64,
}

/// The rates of the allowed `links`, each as the jumps that it would make in the time for which its
/// state was seen.
#[derive(Clone, Debug)]
pub(crate) struct RateCoordinates {
    states: usize,
    pub links: Vec<(usize, usize)>,
    exposure: Vec<f64>,
}

impl RateCoordinates {
    pub fn rates(&self, jumps: &[f64]) -> Table<f64, Sparse> {
        let rate = |(&(x, y), jumps): (&(usize, usize), &f64)| (x, y, jumps / self.exposure[x]);
        Table::collect(self.states, self.links.iter().zip(jumps).map(rate))
    }

    /// The likeliest jumps, and the objective there if the search converged.
    ///
    /// It runs on θ = 2√jumps. If every jump were seen, each θ would have variance 1. And a rate of
    /// 0 is an ordinary minimum, or else a saddle, from which the search starts again.
    fn search(&self, passages: &[Passage], mut jumps: Vec<f64>) -> (Vec<f64>, Option<Objective>) {
        let squared = |theta: &[f64]| Vec::from_iter(theta.iter().map(|theta| theta * theta / 4.0));
        let in_roots = |theta: &[f64]| {
            let (value, gradient) = self.objective(passages, &squared(theta))?;
            Some((value, gradient.iter().zip(theta).map(|(g, theta)| g * theta / 2.0).collect()))
        };
        for _ in 0..8 {
            let (theta, converged) =
                minimize(in_roots, jumps.iter().map(|&j| 2.0 * sqrt(j)).collect());
            jumps = squared(&theta).into_iter().map(|j| if j < 1e-7 { 0.0 } else { j }).collect();
            let Some(found) = self.objective(passages, &jumps).filter(|_| converged) else { break };
            let Some(i) = (0..jumps.len()).find(|&i| jumps[i] < 1e-3 && found.1[i] < -1e-3) else {
                return (jumps, Some(found));
            };
            jumps[i] = 0.25;
        }
        (jumps, None)
    }

    /// Less the log-likelihood, and its gradient; unless that is infinite or too much work.
    fn objective(&self, passages: &[Passage], jumps: &[f64]) -> Option<Objective> {
        let (n, (pace, r)) = (self.states, uniformized(&self.rates(jumps)));
        let last = |mean: f64| ((mean + 9.0 * sqrt(mean)) as usize).saturating_add(n + 12);
        let most = last(pace * passages.last()?.time);
        (most <= MAX_POWERS.min(MAX_ENTRIES / (n * n))).then_some(())?;
        let next = |power: &Vec<f64>| Some(times(&r, power));
        let powers: Vec<_> =
            core::iter::successors(Some(identity(n)), next).take(most + 1).collect();

        let (mut value, mut slopes) = (0.0, vec![vec![0.0; n * n]; most + 1]);
        for group in passages.chunk_by(|a, b| a.time == b.time) {
            let mean = pace * group[0].time;
            let (first, chances) = poisson(mean, last(mean));
            for &Passage { from, to, count, .. } in group {
                let cell = from * n + to;
                let p: f64 =
                    chances.iter().zip(&powers[first..]).map(|(w, power)| w * power[cell]).sum();
                value -= count * log(p);
                let weight = count / p;
                chances
                    .iter()
                    .zip(&mut slopes[first..])
                    .for_each(|(w, slope)| slope[cell] += weight * w);
            }
        }
        // Back through Rᵏ⁺¹ = R·Rᵏ. The sum holds for any μ, which therefore has no slope.
        let (backwards, mut later, mut gradient) =
            (r.transposed(), vec![0.0; n * n], vec![0.0; jumps.len()]);
        for k in (1..=most).rev() {
            later = times(&backwards, &later);
            add_multiple(&mut later, 1.0, &slopes[k]);
            let by_entry =
                |x: usize, y: usize| dot(&later[x * n..][..n], &powers[k - 1][y * n..][..n]);
            gradient
                .iter_mut()
                .zip(&self.links)
                .for_each(|(g, &(x, y))| *g += by_entry(x, x) - by_entry(x, y));
        }
        gradient.iter_mut().zip(&self.links).for_each(|(g, &(x, _))| *g /= self.exposure[x] * pace);
        (value.is_finite() && gradient.iter().all(|g| g.is_finite())).then_some((value, gradient))
    }
}

/// Poisson's probabilities up to `last`, and where they begin: lower ones are below 10⁻⁶⁰.
fn poisson(mean: f64, last: usize) -> (usize, Vec<f64>) {
    let first = (mean - 17.0 * sqrt(mean)).max(0.0) as usize;
    let mut chances = vec![1.0];
    (first + 1..=last).for_each(|k| chances.push(chances[k - first - 1] * mean / k as f64));
    normalize(&mut chances);
    (first, chances)
}

#[derive(Clone, Debug)]
pub(crate) struct FittedRates {
    pub coordinates: RateCoordinates,
    pub jumps: Vec<f64>,
    /// Their standard errors.
    errors: Vec<f64>,
    pub log_likelihood: f64,
    /// The rows of the lower Cholesky factor of the observed information.
    factor: Vec<Vec<f64>>,
}

impl FittedRates {
    /// The `passages` are in order of time, and start in every state that a link leaves. The error
    /// is a link whose rate they do not determine.
    pub fn new(
        states: usize,
        links: Vec<(usize, usize)>,
        passages: &[Passage],
    ) -> Result<Self, (usize, usize)> {
        let (mut exposure, mut seen) = (vec![0.0; states], vec![0.0; states * states]);
        for passage in passages {
            exposure[passage.from] += passage.count * passage.time;
            seen[passage.from * states + passage.to] += passage.count;
        }
        let start = links.iter().map(|(x, y)| seen[x * states + y] + 0.25).collect();
        let mut coordinates = RateCoordinates { states, links, exposure };
        let (jumps, found) = coordinates.search(passages, start);
        let fastest = coordinates.rates(&jumps).entries().max_by(|a, b| a.2.total_cmp(&b.2));
        let fastest = fastest.map_or((0, 0), |(x, y, _)| (x, y));
        let (value, gradient) = found.ok_or(fastest)?;
        // The rates of 0 go last, since only among the others must the likelihood be concave.
        let mut order: Vec<_> = (0..jumps.len()).collect();
        order.sort_by_key(|&i| jumps[i] == 0.0);
        coordinates.links = order.iter().map(|&i| coordinates.links[i]).collect();
        let [jumps, gradient] =
            [jumps, gradient].map(|v| Vec::from_iter(order.iter().map(|&i| v[i])));

        let mut factor: Vec<Vec<f64>> = Vec::new();
        for i in 0..jumps.len() {
            let (mut moved, step, mut row) = (jumps.clone(), 1e-6 * (1.0 + jumps[i]), Vec::new());
            moved[i] += step;
            let (_, slope) = coordinates.objective(passages, &moved).ok_or(fastest)?;
            let curvature = |j: usize| (slope[j] - gradient[j]) / step;
            for (j, earlier) in factor.iter().enumerate() {
                row.push((curvature(j) - dot(&row, &earlier[..j])) / earlier[j]);
            }
            // At 0 the likelihood falls as an exponential law does, whose error is 1 over the slope.
            let pivot = sqrt((curvature(i) - dot(&row, &row)).max(0.0) + gradient[i] * gradient[i]);
            // The error is then many times the rate: the likelihood has a ridge.
            if pivot * jumps[i].max(100.0) < 0.1 {
                return Err(coordinates.links[i]);
            }
            factor.push([row, vec![pivot]].concat());
        }
        let (n, mut variances) = (jumps.len(), vec![0.0; jumps.len()]);
        for i in 0..n {
            let column = correlated(&factor, (0..n).map(|j| f64::from(i == j)).collect());
            variances.iter_mut().zip(column).for_each(|(variance, part)| *variance += part * part);
        }
        let errors = variances.into_iter().map(sqrt).collect();
        Ok(Self { coordinates, jumps, errors, log_likelihood: -value, factor })
    }

    /// A draw of the rates in which √(rate + its error) is normal, cut off at a rate of 0. That has
    /// the skew of a Poisson count, and for a jump that was never seen gives the rule of three.
    pub fn draw(&self, mut normal: impl FnMut() -> f64) -> Table<f64, Sparse> {
        let mut jumps = correlated(&self.factor, self.jumps.iter().map(|_| normal()).collect());
        for ((draw, estimate), error) in jumps.iter_mut().zip(&self.jumps).zip(&self.errors) {
            let root = (1.0 + *draw / (2.0 * (estimate + error))).max(0.0);
            *draw = ((estimate + error) * root * root - error).max(0.0);
        }
        self.coordinates.rates(&jumps)
    }
}

/// Solves Lᵀx = z, which gives independent normal z the covariance (LLᵀ)⁻¹.
fn correlated(factor: &[Vec<f64>], mut z: Vec<f64>) -> Vec<f64> {
    for (i, row) in factor.iter().enumerate().rev() {
        z[i] /= row[i];
        let own = z[i];
        add_multiple(&mut z[..i], -own, row);
    }
    z
}

/// BFGS, for coordinates of about unit curvature. Gives the last point, and whether it is flat there.
fn minimize(f: impl Fn(&[f64]) -> Option<Objective>, mut x: Vec<f64>) -> (Vec<f64>, bool) {
    let Some((mut value, mut gradient)) = f(&x) else { return (x, false) };
    let (n, mut inverse) = (x.len(), identity(x.len()));
    let is_flat = |gradient: &[f64], tolerance: f64| gradient.iter().all(|g| g.abs() < tolerance);
    for _ in 0..500 + 20 * n {
        if is_flat(&gradient, 1e-7) {
            break;
        }
        let direction: Vec<_> = inverse.chunks(n).map(|row| -dot(row, &gradient)).collect();
        // No rate more than quadruples at once, since the work grows with the rates.
        let reach =
            x.iter().zip(&direction).map(|(x, d)| d.abs() / x.abs().max(2.0)).fold(1.0, f64::max);
        let attempt = |halvings: i32| {
            let step: Vec<_> =
                direction.iter().map(|d| libm::scalbn(d / reach, -halvings)).collect();
            let (next, slope) = f(&Vec::from_iter(x.iter().zip(&step).map(|(x, s)| x + s)))?;
            let enough = value + 1e-4 * dot(&step, &gradient) + 1e-13 * value.abs();
            (next <= enough).then_some((step, next, slope))
        };
        let Some((step, next, slope)) = (0..12).find_map(attempt) else { break };
        let change: Vec<_> = slope.iter().zip(&gradient).map(|(new, old)| new - old).collect();
        let curvature = dot(&step, &change);
        if curvature > 0.0 {
            let pulled: Vec<_> =
                inverse.chunks(n).map(|row| dot(row, &change) / curvature).collect();
            let stretch = (1.0 + dot(&change, &pulled)) / curvature;
            for (i, row) in inverse.chunks_mut(n).enumerate() {
                add_multiple(row, stretch * step[i] - pulled[i], &step);
                add_multiple(row, -step[i], &pulled);
            }
        }
        add_multiple(&mut x, 1.0, &step);
        (value, gradient) = (next, slope);
    }
    (x, is_flat(&gradient, 1e-3))
}
