//! Eleven real posteriors, each in a few lines.
//!
//!     cargo run --release --example posteriors -- NAME FILE [--seed N]
//!
//! The models are those of posteriordb (stan-dev), but for `volatility`, and FILE holds the data as
//! JSON with its keys. `schools` takes no file. Every hierarchy is written centred.

mod common;

use std::error::Error;
use std::process::ExitCode;

use regenmc::model::*;
use serde::de::DeserializeOwned;

const NAMES: &str =
    "schools, kidiq, garch, mixture, ark, lynx, gp, diamonds, radon, irt or volatility";

fn schools(m: &Model) {
    let y = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
    let sd = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];
    let mu = m.parameter("mu", normal(0.0, 5.0));
    let tau = m.parameter("tau", half_cauchy(5.0));
    let theta = m.parameters("theta", 8, normal(mu, tau));
    m.observe_all("y", y, (0..8).map(|j| normal(theta[j], sd[j])));
}

fn kidiq(m: &Model, score: &[f64], iq: &[f64]) {
    let b = m.parameters("b", 2, flat());
    let sigma = m.parameter("sigma", half_cauchy(2.5));
    m.observe_all("kid_score", score, iq.iter().map(|iq| normal(b[0] + b[1] * iq, sigma)));
}

fn garch(m: &Model, y: &[f64], sigma1: f64) {
    let mu = m.parameter("mu", flat());
    let alpha0 = m.parameter("alpha0", flat().at_least(0.0));
    let alpha1 = m.parameter("alpha1", flat().truncated(0.0, 1.0));
    let beta1 = m.parameter("beta1", flat().truncated(0.0, 1.0 - alpha1));
    let mut variance = Value::from(sigma1 * sigma1);
    for y in y {
        m.observe("y", y, normal(mu, variance.sqrt()));
        variance = alpha0 + alpha1 * (y - mu).square() + beta1 * variance;
    }
}

fn two_normals(m: &Model, y: &[f64]) {
    let mu = m.vector("mu", ordered(2, normal(0.0, 2.0)));
    let sigma = m.parameters("sigma", 2, half_normal(2.0));
    let theta = m.parameter("theta", beta(5.0, 5.0));
    let components = [normal(mu[0], sigma[0]), normal(mu[1], sigma[1])];
    m.observe_all("y", y, mixture([theta, 1.0 - theta], components));
}

fn ark(m: &Model, y: &[f64], lags: usize) {
    let alpha = m.parameter("alpha", normal(0.0, 10.0));
    let beta = m.parameters("beta", lags, normal(0.0, 10.0));
    let sigma = m.parameter("sigma", half_cauchy(2.5));
    for t in lags..y.len() {
        m.observe("y", y[t], normal(alpha + dot(&beta, y[t - lags..t].iter().rev()), sigma));
    }
}

/// Lotka and Volterra's equations, by Runge–Kutta steps of at most a tenth of a year.
fn lynx(m: &Model, counts: &[(f64, [f64; 2])]) {
    let sizes = [(1.0, 0.5), (0.05, 0.05)];
    let theta =
        m.parameters_with("theta", 4, |i, _| normal(sizes[i % 2].0, sizes[i % 2].1).at_least(0.0));
    let z = m.parameters("z", 2, log_normal(10.0_f64.ln(), 1.0));
    let sigma = m.parameters("sigma", 2, log_normal(-1.0, 1.0));
    let slopes =
        |[u, v]: [Value; 2]| [(theta[0] - theta[1] * v) * u, (theta[3] * u - theta[2]) * v];
    let (mut z, mut now) = ([z[0], z[1]], 0.0);
    for &(time, y) in counts {
        let steps = ((time - now) / 0.1 - 1e-9).ceil();
        let h = (time - now) / steps;
        for _ in 0..steps as usize {
            let from =
                |k: [Value; 2], share: f64| slopes([0, 1].map(|i| z[i] + k[i] * (share * h)));
            let k1 = slopes(z);
            let k2 = from(k1, 0.5);
            let k3 = from(k2, 0.5);
            let k4 = from(k3, 1.0);
            z = [0, 1].map(|i| z[i] + (k1[i] + 2.0 * (k2[i] + k3[i]) + k4[i]) * (h / 6.0));
        }
        m.observe_all("y", y, [0, 1].map(|i| log_normal(z[i].ln(), sigma[i])));
        now = time;
    }
}

fn gp(m: &Model, x: &[f64], counts: &[f64]) {
    let rho = m.parameter("rho", gamma(25.0, 4.0));
    let alpha = m.parameter("alpha", half_normal(2.0));
    let eta = m.parameters("eta", x.len(), normal(0.0, 1.0));
    let decay = -0.5 / rho.square();
    let factor = Cholesky::new(x.len(), |i, j| {
        alpha.square() * (decay * (x[i] - x[j]).powi(2)).exp() + if i == j { 1e-10 } else { 0.0 }
    });
    let f = m.derive_all("f", factor.times(eta));
    m.observe_all("k", counts, f.iter().map(poisson_log));
}

fn diamonds(m: &Model, y: &[f64], x: &[Vec<f64>]) {
    let b = m.parameters("b", x.first().map_or(0, Vec::len), normal(0.0, 1.0));
    let intercept = m.parameter("intercept", student_t(3.0, 8.0, 10.0));
    let sigma = m.parameter("sigma", half_student_t(3.0, 10.0));
    m.observe_all("Y", y, x.iter().map(|row| normal(intercept + dot(&b, row), sigma)));
}

/// The columns but the first, each less its mean.
fn centred(x: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    let mean = |j| x.iter().filter_map(|row| row.get(j)).sum::<f64>() / x.len() as f64;
    let means: Vec<f64> = (0..x.iter().map(Vec::len).max().unwrap_or(0)).map(mean).collect();
    x.iter().map(|row| row.iter().zip(&means).skip(1).map(|(x, mean)| x - mean).collect()).collect()
}

fn radon(m: &Model, y: &[f64], counties: usize, houses: &[(usize, [f64; 2])]) {
    let mu = m.parameter("mu", normal(0.0, 10.0));
    let b = m.parameters("b", 2, normal(0.0, 10.0));
    let sigma_a = m.parameter("sigma_a", half_normal(1.0));
    let sigma_y = m.parameter("sigma_y", half_normal(1.0));
    let a = m.parameters("a", counties, normal(mu, sigma_a));
    let laws = houses.iter().map(|(county, x)| normal(a[county - 1] + dot(&b, x), sigma_y));
    m.observe_all("log_radon", y, laws);
}

fn irt(m: &Model, y: &[Vec<f64>]) {
    let sigma_theta = m.parameter("sigma_theta", half_cauchy(2.0));
    let sigma_a = m.parameter("sigma_a", half_cauchy(2.0));
    let mu_b = m.parameter("mu_b", normal(0.0, 5.0));
    let sigma_b = m.parameter("sigma_b", half_cauchy(2.0));
    let theta = m.parameters("theta", y.first().map_or(0, Vec::len), normal(0.0, sigma_theta));
    let a = m.parameters("a", y.len(), log_normal(0.0, sigma_a));
    let b = m.parameters("b", y.len(), normal(mu_b, sigma_b));
    for (i, answers) in y.iter().enumerate() {
        m.observe_all(
            "y",
            answers,
            theta.iter().map(|theta| bernoulli_logit(a[i] * (theta - b[i]))),
        );
    }
}

fn volatility(m: &Model, y: &[f64]) {
    let mu = m.parameter("mu", normal(0.0, 5.0));
    let phi = m.parameter("phi", uniform(-1.0, 1.0));
    let sigma = m.parameter("sigma", half_normal(1.0));
    let h = m.parameters_with("h", y.len(), |t, h| match t {
        0 => normal(0.0, sigma / (1.0 - phi.square()).sqrt()),
        _ => normal(phi * h[t - 1], sigma),
    });
    m.observe_all("y", y, h.iter().map(|h| normal(0.0, ((mu + h) / 2.0).exp())));
}

type Fallible<T> = Result<T, Box<dyn Error>>;
type Closure = Box<dyn Fn(&Model) + Send + Sync>;

/// The contents of a data file.
pub struct Data(pub serde_json::Value);

impl Data {
    fn get<T: DeserializeOwned>(&self, key: &str) -> Fallible<T> {
        let value = self.0.get(key).ok_or(format!("the data have no {key:?}"))?;
        Ok(T::deserialize(value).map_err(|cause| format!("{key:?} in the data: {cause}"))?)
    }

    fn column(&self, key: &str) -> Fallible<Vec<f64>> {
        self.get(key)
    }

    /// Two lists, side by side.
    fn pairs<A: DeserializeOwned, B: DeserializeOwned>(
        &self,
        a: &str,
        b: &str,
    ) -> Fallible<Vec<(A, B)>> {
        let (left, right): (Vec<A>, Vec<B>) = (self.get(a)?, self.get(b)?);
        if left.len() != right.len() {
            return Err(format!("{a:?} and {b:?} in the data differ in length").into());
        }
        Ok(left.into_iter().zip(right).collect())
    }
}

/// The model with this name, on its data. `benches/peers` times these.
pub fn model(name: &str, data: &Data) -> Fallible<Closure> {
    macro_rules! on {
        ($model:ident($($name:ident = $value:expr => $argument:expr),*)) => {{
            $(let $name = $value;)*
            Box::new(move |m: &Model| $model(m, $($argument),*))
        }};
    }
    Ok(match name {
        "schools" => Box::new(schools),
        "kidiq" => {
            on!(kidiq(y = data.column("kid_score")? => &y, x = data.column("mom_iq")? => &x))
        }
        "garch" => on!(garch(y = data.column("y")? => &y, first = data.get("sigma1")? => first)),
        "mixture" => on!(two_normals(y = data.column("y")? => &y)),
        "ark" => on!(ark(y = data.column("y")? => &y, lags = data.get("K")? => lags)),
        "lynx" => {
            let all = [vec![(0.0, data.get("y_init")?)], data.pairs("ts", "y")?].concat();
            if !all.is_sorted_by(|a: &(f64, [f64; 2]), b| a.0 <= b.0) {
                return Err("\"ts\" in the data must rise from 0".into());
            }
            on!(lynx(counts = all => &counts))
        }
        "gp" => on!(gp(x = data.column("x")? => &x, k = data.column("k")? => &k)),
        "diamonds" => on!(diamonds(y = data.column("Y")? => &y, x = centred(data.get("X")?) => &x)),
        "radon" => {
            let uranium: Vec<(usize, f64)> = data.pairs("county_idx", "log_uppm")?;
            let floors: Vec<(usize, f64)> = data.pairs("county_idx", "floor_measure")?;
            let houses: Vec<_> =
                uranium.iter().zip(floors).map(|(a, b)| (a.0, [a.1, b.1])).collect();
            let counties = data.get("J")?;
            if let Some(house) = houses.iter().find(|house| !(1..=counties).contains(&house.0)) {
                return Err(format!("the county {} is not from 1 to J", house.0).into());
            }
            on!(radon(y = data.column("log_radon")? => &y, j = counties => j, x = houses => &x))
        }
        "irt" => on!(irt(y = data.get::<Vec<Vec<f64>>>("y")? => &y)),
        "volatility" => on!(volatility(y = data.column("y")? => &y)),
        _ => return Err(format!("no model is named {name:?}: take {NAMES}").into()),
    })
}

fn main() -> ExitCode {
    common::main(|seed, arguments| {
        let (name, data) = match arguments {
            [name] if name == "schools" => (name, serde_json::Value::Null),
            [name, file] if name != "schools" => {
                let text =
                    std::fs::read(file).map_err(|cause| format!("cannot read {file}: {cause}"))?;
                (name, serde_json::from_slice(&text).map_err(|cause| format!("{file}: {cause}"))?)
            }
            _ => {
                let usage = "usage: posteriors NAME FILE [--seed N], with no FILE for schools";
                return Err(format!("{usage}; NAME is {NAMES}").into());
            }
        };
        let posterior = Sampler::new(model(name, &Data(data))?).seed(seed).sample()?;
        println!("{posterior:#}");
        Ok(())
    })
}
