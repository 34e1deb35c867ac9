//! Nanoseconds for each call of the density, through every interface, on models of many sizes.
//!
//! Nothing in the library was tuned to these models. They run on one thread.

use std::hint::black_box;
use std::time::Instant;

use rand::{RngExt, SeedableRng};
use regenmc::density::log_pdf;
use regenmc::run::Coordinates;
use regenmc::{
    Chain, Compose, Density, Generator, MetropolisHastings, RandomWalk, Real, Run, Tuner, Vector,
};

trait Model: Sync {
    fn at<R: Real<Scalar = f64>>(&self, x: &[R]) -> R;
}

/// The logarithm of a rate, from counts.
struct Rate(Vec<u64>);

impl Model for Rate {
    #[inline(always)]
    fn at<R: Real<Scalar = f64>>(&self, x: &[R]) -> R {
        let rate = x[0].exp();
        self.0.iter().fold(x[0].square() * -0.1, |sum, &n| sum + log_pdf::poisson(n, rate))
    }
}

/// A line with Cauchy noise of unknown scale.
struct Robust(Vec<[f64; 2]>);

impl Model for Robust {
    #[inline(always)]
    fn at<R: Real<Scalar = f64>>(&self, x: &[R]) -> R {
        let mut sum = x[2] * -(self.0.len() as f64) - x[2].square();
        let precision = (-x[2].max(R::lit(-100.0))).exp();
        for &[t, y] in &self.0 {
            sum -= ((x[0] + x[1] * t - y) * precision).square().ln_1p();
        }
        sum
    }
}

/// Poisson regression with a log link.
struct Counts(Vec<([f64; 8], f64)>);

impl Model for Counts {
    #[inline(always)]
    fn at<R: Real<Scalar = f64>>(&self, x: &[R]) -> R {
        let mut sum = R::lit(0.0);
        for (row, count) in &self.0 {
            let log_rate = x.iter().zip(row).fold(R::lit(0.0), |sum, (&b, &t)| sum + b * t);
            sum += log_rate * *count - log_rate.exp();
        }
        sum
    }
}

/// Stochastic volatility: autoregressive log-variances of returns.
struct Volatility(Vec<f64>);

impl Model for Volatility {
    #[inline(always)]
    fn at<R: Real<Scalar = f64>>(&self, x: &[R]) -> R {
        let (mut sum, mut before) = (R::lit(0.0), R::lit(0.0));
        for (&h, &y) in x.iter().zip(&self.0) {
            sum -= (h - before * 0.5).square() * 2.0 + (h + (-h).exp() * (y * y)) * 0.5;
            before = h;
        }
        sum
    }
}

/// A smooth signal under normal noise.
struct Field(Vec<f64>);

impl Model for Field {
    #[inline(always)]
    fn at<R: Real<Scalar = f64>>(&self, x: &[R]) -> R {
        let misfit =
            x.iter().zip(&self.0).fold(R::lit(0.0), |sum, (&x, &y)| sum + (x - y).square());
        x.windows(2).fold(misfit, |sum, pair| sum + (pair[1] - pair[0]).square()) * -0.5
    }
}

struct Fast<'a, M>(&'a M);

impl<M: Model, X: Vector> Density<X> for Fast<'_, M> {
    fn log_density<R: Real<Scalar = f64>>(&self, x: &X::In<R>) -> R {
        self.0.at(X::slice(x))
    }
}

/// What becomes of a model that calls a function which is not inlined.
struct Outlined<'a, M>(&'a M);

impl<M: Model> Model for Outlined<'_, M> {
    #[inline(never)]
    fn at<R: Real<Scalar = f64>>(&self, x: &[R]) -> R {
        self.0.at(x)
    }
}

/// Prints the time for each of the calls that `work` says it made, at best of three.
fn time(mut work: impl FnMut() -> u64) {
    let once = |_| {
        let start = Instant::now();
        let calls = work();
        start.elapsed().as_secs_f64() * 1e9 / calls as f64
    };
    print!(" {:>9.1}", (0..3).map(once).fold(f64::MAX, f64::min));
}

/// `steps` are for the runs, and a single chain takes an eighth of them.
fn measure<const D: usize>(name: &str, model: &impl Model, step: f64, steps: u64) {
    print!("{name:<22}");
    let (array, vector) = (|x: &[f64; D]| model.at(x), |x: &Vec<f64>| model.at(x));
    let shared: &(dyn Fn(&Vec<f64>) -> f64 + Sync) = &vector;
    let p0 = MetropolisHastings::new(RandomWalk::new(step).unwrap());
    let (rng, few, origin) = (Generator::seed_from_u64(1), steps / 8, vec![0.0; D]);

    time(|| (0..few).inspect(|_| _ = black_box(array(black_box(&[0.01; D])))).count() as u64);
    let chain = Chain::new(array, p0, [0.0; D], rng.clone()).unwrap();
    time(|| chain.clone().take(few as usize).map(black_box).count() as u64);
    let chain = Chain::new(vector, p0, origin.clone(), rng.clone()).unwrap();
    time(|| chain.clone().take(few as usize).map(black_box).count() as u64);

    let run = Run::batch_means(shared, p0, origin.clone()).steps(steps / 4).warm_up(0);
    time(|| run.estimate(["x"], Coordinates).unwrap().counts.density_calls);
    let run = Run::batch_means(Fast(model), p0, [0.0; D]).steps(steps).warm_up(0);
    time(|| run.estimate(["x"], Coordinates).unwrap().counts.density_calls);
    let run = Run::batch_means(Fast(model), p0, origin.clone()).steps(steps).warm_up(0);
    time(|| run.estimate(["x"], Coordinates).unwrap().counts.density_calls);
    time(|| run.start(["x"], Coordinates).unwrap().draws(1).unwrap().0.counts.density_calls);
    let outlined = Outlined(model);
    let run = Run::batch_means(Fast(&outlined), p0, origin.clone()).steps(steps).warm_up(0);
    time(|| run.estimate(["x"], Coordinates).unwrap().counts.density_calls);

    // The tuner is too slow on large data to repeat.
    let tuner = Tuner::in_box(Fast(model), vec![-2.0; D], vec![2.0; D]).unwrap();
    let start = Instant::now();
    let frozen = tuner.tune().unwrap();
    let calls = frozen.findings.density_calls;
    print!(" {:>9.1}", start.elapsed().as_secs_f64() * 1e9 / calls as f64);
    let teleport = frozen.kernel.teleport().unwrap();
    let run = frozen.run().steps(steps);
    time(|| run.estimate(["x"], Coordinates).unwrap().counts.density_calls);
    let chain = Chain::new(shared, p0.then(teleport), origin, rng).unwrap();
    time(|| {
        let mut tours = chain.clone().tours(|x| [x[0]]).unwrap();
        tours.run(few / 2).unwrap();
        tours.chain().counts().density_calls
    });
    println!();
}

fn main() {
    let mut rng = Generator::seed_from_u64(1);
    let mut noise = |count| Vec::from_iter((0..count).map(|_| rng.random_range(-1.0..1.0)));
    let rate = Rate(noise(10).iter().map(|u: &f64| (3.0 * (u + 1.0)) as u64).collect());
    let robust = Robust(noise(2000).as_chunks().0.iter().map(|&[t, e]| [t, 0.5 * t + e]).collect());
    let counts = Counts(noise(800_000).as_chunks().0.iter().map(|&row| (row, 1.0)).collect());

    println!(
        "model                    density     array    vector   closure  Real arr  Real vec     draws  outlined     tuner    P2 run     tours"
    );
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().unwrap();
    measure::<1>("rate, 1 x 10", &rate, 0.4, 1 << 19);
    measure::<3>("robust, 3 x 1000", &robust, 0.03, 1 << 15);
    measure::<8>("counts, 8 x 100000", &counts, 0.004, 1 << 9);
    measure::<50>("volatility, 50 x 50", &Volatility(noise(50)), 0.12, 1 << 17);
    measure::<200>("field, 200 x 200", &Field(noise(200)), 0.09, 1 << 17);
}
