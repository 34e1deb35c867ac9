//! Times five regressions of very different sizes through each interface, and what follows a fit.
//!
//! `cargo bench --features csv --bench wide -- [NAME...]` prints seconds. A fit asks for 10,000
//! effective draws, and its log evidence must agree with the model's.

use std::hint::black_box;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rand::SeedableRng;
use regenmc::density::{draw, log_pdf};
use regenmc::model::*;
use regenmc::{Density, Estimate, Generator, Real, Tuner};

const DRAWS: u64 = 10_000;
/// A closure that takes longer is given up.
const LIMIT: Duration = Duration::from_secs(300);

#[derive(Clone, Copy)]
enum Family {
    Poisson,
    Logistic,
    /// Student's t, with 4 degrees of freedom and a scale of 1.
    Robust,
}

/// The name, the family, and the numbers of coefficients, of groups and of rows.
const PROBLEMS: [(&str, Family, [usize; 3]); 5] = [
    ("counts", Family::Poisson, [2, 0, 10]),
    ("robust", Family::Robust, [20, 0, 1000]),
    ("clinics", Family::Poisson, [4, 195, 5000]),
    ("pupils", Family::Logistic, [3, 1996, 20_000]),
    ("clicks", Family::Logistic, [5, 0, 1_000_000]),
];

/// Coefficients are standard normal. With groups, each has an effect, whose scale is log-normal.
struct Regression {
    family: Family,
    coefficients: usize,
    groups: usize,
    x: Vec<f64>,
    y: Vec<f64>,
}

impl Regression {
    fn simulated(family: Family, [coefficients, groups, rows]: [usize; 3]) -> Self {
        let rng = &mut Generator::seed_from_u64(1);
        let mut normals = |count, sd| (0..count).map(|_| draw::normal(rng, 0.0, sd)).collect();
        let (b, effects, x): (Vec<f64>, Vec<f64>, Vec<f64>) =
            (normals(coefficients, 0.4), normals(groups, 0.7), normals(rows * coefficients, 1.0));
        let observe = |(row, x): (usize, &[f64])| {
            let effect = effects.get(row % groups.max(1)).unwrap_or(&0.0);
            let eta = effect + b.iter().zip(x).map(|(b, x)| b * x).sum::<f64>();
            match family {
                Family::Poisson => draw::poisson(rng, eta.exp()) as f64,
                Family::Logistic => f64::from(draw::uniform(rng, 0.0, 1.0 + (-eta).exp()) < 1.0),
                Family::Robust => draw::student_t(rng, 4.0, eta, 1.0),
            }
        };
        let y = x.chunks(coefficients).enumerate().map(observe).collect();
        Self { family, coefficients, groups, x, y }
    }

    fn dimension(&self) -> usize {
        self.coefficients + self.groups + self.groups.min(1)
    }

    fn model(&self, m: &Model) {
        let b = m.parameters("b", self.coefficients, normal(0.0, 1.0));
        let effects = (self.groups > 0).then(|| {
            let tau = m.parameter("tau", log_normal(0.0, 1.0));
            m.parameters("effect", self.groups, normal(0.0, tau))
        });
        let law = |(row, x): (usize, &[f64])| {
            let eta = dot(&b, x);
            let eta = effects.as_ref().map_or(eta, |effects| eta + effects[row % self.groups]);
            match self.family {
                Family::Poisson => poisson_log(eta),
                Family::Logistic => bernoulli_logit(eta),
                Family::Robust => student_t(4.0, eta, 1.0),
            }
        };
        m.observe_all("y", &self.y, self.x.chunks(self.coefficients).enumerate().map(law));
    }
}

/// The same, not centred, with every coordinate standard normal under the prior.
impl Density<Vec<f64>> for &Regression {
    fn log_density<R: Real<Scalar = f64>>(&self, point: &Vec<R>) -> R {
        let (zero, one, (b, rest)) = (R::lit(0.0), R::lit(1.0), point.split_at(self.coefficients));
        let mut sum = point.iter().fold(zero, |sum, &x| sum + log_pdf::normal(x, zero, one));
        let effects: Vec<R> = rest.split_first().map_or(Vec::new(), |(log_tau, z)| {
            let tau = log_tau.exp();
            z.iter().map(|&z| z * tau).collect()
        });
        for (row, (x, &y)) in self.x.chunks(b.len()).zip(&self.y).enumerate() {
            let effect = effects.get(row % self.groups.max(1)).copied().unwrap_or(zero);
            let eta = b.iter().zip(x).fold(effect, |eta, (&b, &x)| eta + b * x);
            sum += match self.family {
                Family::Poisson => log_pdf::poisson_log(y as u64, eta),
                Family::Logistic => log_pdf::bernoulli_logit(y == 1.0, eta),
                Family::Robust => log_pdf::student_t(R::lit(y), R::lit(4.0), eta, one),
            };
        }
        sum
    }
}

fn fit(
    target: impl Density<Vec<f64>> + Send + Sync,
    dimension: usize,
) -> Result<Estimate, AnyError> {
    let tuner = Tuner::in_box(target, vec![-2.0; dimension], vec![2.0; dimension])?;
    let report = tuner.effective_draws(DRAWS).tune()?.run().means()?;
    Ok(report.log_evidence.expect("these runs have tours"))
}

fn timed<T>(name: &str, job: &str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = black_box(work());
    println!("{name}\t{job}\t{:.3}", start.elapsed().as_secs_f64());
    result
}

/// A flag that is set once the [`LIMIT`] has passed.
fn alarm() -> Arc<AtomicBool> {
    let flag = Arc::new(AtomicBool::new(false));
    let own = flag.clone();
    std::thread::spawn(move || {
        std::thread::sleep(LIMIT);
        own.store(true, Relaxed);
    });
    flag
}

fn main() -> Result<(), AnyError> {
    let names: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    for (name, family, sizes) in PROBLEMS {
        if !names.is_empty() && !names.iter().any(|own| own == name) {
            continue;
        }
        let data = &Regression::simulated(family, sizes);
        let sampler = Sampler::new(|m| data.model(m)).effective_draws(DRAWS);
        let posterior = timed(name, "model", || sampler.sample())?;
        timed(name, "summary", || format!("{posterior:#}"));
        timed(name, "csv", || posterior.draws().write_csv(std::io::sink()))?;
        timed(name, "predictive", || posterior.predictive())?;
        timed(name, "loo", || posterior.loo())?;

        let evidence = posterior.log_evidence()?;
        let check = |other: Estimate| {
            let error = evidence.error?.hypot(other.error?);
            assert!((other.value - evidence.value).abs() < 5.0 * error, "{other:?} {evidence:?}");
            Ok::<_, AnyError>(())
        };
        check(timed(name, "density", || fit(data, data.dimension()))?)?;
        // +∞ ends a fit with an error.
        let late = alarm();
        let closure = |x: &Vec<f64>| {
            if late.load(Relaxed) { f64::INFINITY } else { data.log_density::<f64>(x) }
        };
        match timed(name, "closure", || fit(closure, data.dimension())) {
            Err(_) if late.load(Relaxed) => println!("{name}\tclosure\tgiven up"),
            result => check(result?)?,
        }
    }
    Ok(())
}
