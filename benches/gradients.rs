//! Traced values and gradients beside inlined lanes, and the cost of tracing many rows.
//!
//! `POSTERIORS=FOLDER cargo bench --bench gradients -- [MODEL... | rows]`

#[path = "common/posteriors.rs"]
mod posteriors;

use std::hint::black_box;
use std::sync::Mutex;
use std::time::Instant;

use posteriors::{MODELS, Posterior};
use regenmc::batch::Evaluation;
use regenmc::kernel::Walker;
use regenmc::rand_core::SeedableRng;
use regenmc::real::vectorized;
use regenmc::run::Coordinates;
use regenmc::{Batched, Density, Error, Generator, Gradient, Kernel, Noise, Real, Run, State};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Seconds for 32 points.
static TIMES: Mutex<Vec<f64>> = Mutex::new(Vec::new());

/// A kernel that only times its target where the chains stand, with or without the gradient.
struct Clock<const GRADIENT: bool>;

macro_rules! clock {
    ($gradient:literal, $bound:ident, |$walker:ident, $x:ident, $slope:pat_param, $active:ident| $call:expr) => {
        impl<T: $bound<Vec<f64>>> Kernel<T, Vec<f64>> for Clock<$gradient> {
            type Workspace<R: Real<Scalar = f64>> = [Vec<R>; 2];

            fn workspace<R: Real<Scalar = f64>>(
                &self,
                _: &T,
                x: &Vec<f64>,
            ) -> std::result::Result<[Vec<R>; 2], Error> {
                Ok([x.splat::<R>(), x.splat::<R>()])
            }

            fn step<R: Real<Scalar = f64>>(
                &self,
                $walker: &mut Walker<T, Vec<f64>, R>,
                [$x, $slope]: &mut [Vec<R>; 2],
                _: &mut impl Noise<R>,
                $active: R::Mask,
            ) {
                let clock = Instant::now();
                black_box(vectorized::<R, _, _>(
                    self,
                    #[inline(always)]
                    || $call.log_density(),
                ));
                let seconds = clock.elapsed().as_secs_f64();
                TIMES.lock().unwrap().push(seconds);
            }
        }
    };
}
clock!(false, Density, |walker, x, _, active| walker.evaluate(x, active));
clock!(true, Gradient, |walker, x, slope, active| walker.evaluate_gradient(x, slope, active));

/// The median µs for one point, over a third of a second.
fn time<T, K>(target: T, kernel: K, start: &[f64]) -> Result<f64>
where
    T: Density<Vec<f64>> + Sync,
    K: Kernel<T, Vec<f64>> + Sync,
{
    let mut run = Run::batch_means(target, kernel, start.to_vec()).warm_up(0);
    let mut steps = 1 << 9;
    loop {
        run = run.steps(steps);
        run.estimate(["x"], Coordinates)?;
        let mut times = std::mem::take(&mut *TIMES.lock().unwrap());
        if times.iter().sum::<f64>() > 0.3 {
            times.sort_by(f64::total_cmp);
            return Ok(times[times.len() / 2] * 1e6 / 32.0);
        }
        steps *= 4;
    }
}

fn posterior(name: &str) -> Result {
    let (model, start) = Posterior::load(name)?;
    let clock = Instant::now();
    let traced = Batched::traced(model.clone(), &start)?;
    let ms = clock.elapsed().as_secs_f64() * 1e3;
    let Evaluation::Traced { operations } = traced.evaluation() else {
        return Err(traced.evaluation().to_string().into());
    };
    let inlined = time(model, Clock::<false>, &start)?;
    let value = time(traced.clone(), Clock::<false>, &start)?;
    let gradient = time(traced, Clock::<true>, &start)?;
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
        let gradient = time(traced, Clock::<true>, &start)?;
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
