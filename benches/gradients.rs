//! Traced values and gradients beside inlined lanes, and the cost of tracing many rows.
//!
//! `POSTERIORS=FOLDER cargo bench --bench gradients -- [MODEL... | rows]`

#[path = "common/posteriors.rs"]
mod posteriors;

use std::hint::black_box;
use std::time::Instant;

use posteriors::{MODELS, Posterior};
use regenmc::batch::Evaluation;
use regenmc::kernel::Walker;
use regenmc::rand_core::SeedableRng;
use regenmc::run::Coordinates;
use regenmc::{Batched, Density, Error, Generator, Gradient, Kernel, Noise, Real, Run};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Evaluates the target where the chain stands, and stays there.
struct Value;

impl<T: Density<Vec<f64>>> Kernel<T, Vec<f64>> for Value {
    type Workspace<R: Real<Scalar = f64>> = Vec<R>;

    fn workspace<R: Real<Scalar = f64>>(
        &self,
        _: &T,
        x: &Vec<f64>,
    ) -> std::result::Result<Vec<R>, Error> {
        Ok(x.iter().map(|&x| R::splat(x)).collect())
    }

    fn step<R: Real<Scalar = f64>>(
        &self,
        walker: &mut Walker<T, Vec<f64>, R>,
        x: &mut Vec<R>,
        _: &mut impl Noise<R>,
        active: R::Mask,
    ) {
        black_box(walker.evaluate(x, active).log_density());
    }
}

/// The same with the gradient.
struct Slope(Batched<'static, Vec<f64>>);

impl<T: Gradient<Vec<f64>>> Kernel<T, Vec<f64>> for Slope {
    type Workspace<R: Real<Scalar = f64>> = [Vec<R>; 2];

    fn workspace<R: Real<Scalar = f64>>(
        &self,
        target: &T,
        x: &Vec<f64>,
    ) -> std::result::Result<[Vec<R>; 2], Error> {
        Value.workspace(target, x).map(|x| [x.clone(), x])
    }

    fn step<R: Real<Scalar = f64>>(
        &self,
        _walker: &mut Walker<T, Vec<f64>, R>,
        [x, gradient]: &mut [Vec<R>; 2],
        _: &mut impl Noise<R>,
        _active: R::Mask,
    ) {
        black_box(Gradient::<Vec<f64>>::gradient::<R>(&self.0, x, gradient));
    }
}

/// The least µs for one point in five runs of a tenth of a second, on this thread.
fn time<T, K>(target: T, kernel: K, start: &[f64]) -> Result<f64>
where
    T: Density<Vec<f64>> + Sync,
    K: Kernel<T, Vec<f64>> + Sync,
{
    let mut run = Run::batch_means(target, kernel, start.to_vec()).warm_up(0);
    let (mut steps, mut times) = (1 << 9, Vec::new());
    while times.len() < 5 {
        run = run.steps(steps);
        let clock = Instant::now();
        // Each of the 256 chains evaluates its start too.
        let points = run.estimate(["x"], Coordinates)?.steps + 256;
        match clock.elapsed().as_secs_f64() {
            ..0.1 if times.is_empty() => steps *= 2,
            seconds => times.push(seconds * 1e6 / points as f64),
        }
    }
    Ok(times.into_iter().fold(f64::INFINITY, f64::min))
}

fn posterior(name: &str) -> Result {
    let (model, start) = Posterior::load(name)?;
    let clock = Instant::now();
    let traced = Batched::traced(model.clone(), &start)?;
    let ms = clock.elapsed().as_secs_f64() * 1e3;
    let Evaluation::Traced { operations } = traced.evaluation() else {
        return Err(traced.evaluation().to_string().into());
    };
    let inlined = time(model, Value, &start)?;
    let value = time(traced.clone(), Value, &start)?;
    let gradient = time(traced.clone(), Slope(traced), &start)?;
    println!(
        "{name:<11}{operations:>11}{ms:>10.1}{inlined:>10.3}{value:>10.3}{gradient:>10.3}{:>15.2}{:>16.2}",
        value / inlined,
        gradient / value
    );
    Ok(())
}

/// A logistic regression, with its matrix by rows.
struct Logistic {
    x: Vec<f64>,
    y: Vec<bool>,
}

impl Density<Vec<f64>> for Logistic {
    fn log_density<R: Real<Scalar = f64>>(&self, b: &Vec<R>) -> R {
        let mut sum = R::lit(0.0);
        for (row, &y) in self.x.chunks(b.len()).zip(&self.y) {
            let logit = b.iter().zip(row).fold(R::lit(0.0), |sum, (&b, &x)| sum + b * x);
            sum += regenmc::density::log_pdf::bernoulli_logit(y, logit);
        }
        sum
    }
}

/// The most memory that the process has held, in MB, where Linux tells.
fn peak_memory() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kb = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(kb.parse::<f64>().ok()? * 1024e-6)
}

fn rows() -> Result {
    const COEFFICIENTS: usize = 20;
    println!("rows     trace s  data MB  peak MB  gradient µs");
    let (mut rng, start) = (Generator::seed_from_u64(1), vec![0.1; COEFFICIENTS]);
    let before = peak_memory().unwrap_or(f64::NAN);
    for rows in [10_000, 100_000, 1_000_000] {
        let x: Vec<f64> = (0..rows * COEFFICIENTS).map(|_| rng.normal()).collect();
        let y = x.iter().step_by(COEFFICIENTS).map(|&x| x > rng.normal()).collect();
        let (data, clock) = (size_of_val(&x[..]) as f64 * 1e-6, Instant::now());
        let traced = Batched::traced(Logistic { x, y }, &start)?;
        let seconds = clock.elapsed().as_secs_f64();
        let peak = peak_memory().unwrap_or(f64::NAN) - before;
        let gradient = time(traced.clone(), Slope(traced), &start)?;
        println!("{rows:<7}{seconds:>9.3}{data:>9.1}{peak:>9.1}{gradient:>13.1}");
    }
    Ok(())
}

fn main() -> Result {
    let mut names: Vec<_> = std::env::args().skip(1).filter(|name| name != "--bench").collect();
    if names.is_empty() {
        names = MODELS.iter().map(|model| model.0.into()).collect();
    }
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global()?;
    if names == ["rows"] {
        return rows();
    }
    println!(
        "model       operations  trace ms  inlined µs   value  gradient  value/inlined  gradient/value"
    );
    names.iter().try_for_each(|name| posterior(name))
}
