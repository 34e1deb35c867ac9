//! Our side of a row `C-problem`: a closure, with the settings for an expensive density.

#[expect(dead_code, reason = "this side reads and times nothing")]
#[path = "../exchange.rs"]
mod exchange;
#[path = "../../../common/posteriors.rs"]
mod posteriors;
#[expect(dead_code, reason = "the tuner makes the kernel")]
#[path = "../../../../examples/common/twenty_modes.rs"]
mod twenty_modes;

use std::f64::consts::PI;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use exchange::{Exchange, OURS};
use posteriors::Posterior;
use regenmc::{Density, Tuner};
use twenty_modes::{HIGH, LOW, MEANS, TwentyModes};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;
type Target = Box<dyn Fn(&Vec<f64>) -> f64 + Send + Sync>;

const SEEDS: u64 = 5;
const EFFECTIVE_DRAWS: u64 = 10_000;
/// The same for every problem, since a user does not know beforehand what one needs.
const BUDGET: u64 = 200_000;

fn eggbox(x: &[f64]) -> f64 {
    if !x.iter().all(|x| (0.0..10.0 * PI).contains(x)) {
        return f64::NEG_INFINITY;
    }
    (2.0 + (x[0] / 2.0).cos() * (x[1] / 2.0).cos()).powi(5) - 2.0 * (10.0 * PI).ln()
}

/// The log-density, and the range to search in each coordinate: all of a uniform prior, and the
/// middle 95% of any other.
fn problem(name: &str) -> Result<(Target, Vec<(f64, f64)>)> {
    let posterior = || -> Result<Target> {
        let (model, _) = Posterior::load(name)?;
        Ok(Box::new(move |x| model.log_density(x)))
    };
    Ok(match name {
        "twenty-modes" => (
            Box::new(|x| TwentyModes.log_density(&[x[0], x[1]])),
            LOW.into_iter().zip(HIGH).collect(),
        ),
        "eggbox" => (Box::new(|x| eggbox(x)), vec![(0.0, 10.0 * PI); 2]),
        "ark" => (posterior()?, [&[(-2.3, 4.2)][..], &[(-19.6, 19.6); 6]].concat()),
        "lynx" => {
            let theta = [(-1.7, 0.7), (-5.5, -1.9)].repeat(2);
            (posterior()?, [theta, vec![(0.3, 4.3); 2], vec![(-3.0, 1.0); 2]].concat())
        }
        _ => return Err(format!("there is no row C-{name}").into()),
    })
}

fn main() -> Result {
    let (row, exchange) = Exchange::from_arguments()?;
    exchange.write("means", MEANS.into_iter().flatten())?;
    let (target, ranges) = problem(row.trim_start_matches("C-"))?;
    let (mut costs, mut answers) = (Vec::new(), Vec::new());
    for seed in 0..SEEDS {
        let calls = AtomicU64::new(0);
        let counted = |x: &Vec<f64>| {
            calls.fetch_add(1, Relaxed);
            target(x)
        };
        let (low, high): (Vec<f64>, Vec<f64>) = ranges.iter().copied().unzip();
        let tuner = Tuner::in_box(counted, low, high)?.seed(seed);
        let frozen = tuner.effective_draws(EFFECTIVE_DRAWS).budget(BUDGET).tune()?;
        let tuning = calls.swap(0, Relaxed);
        let report = frozen.run().means()?;

        let means = report.means.iter().map(|(_, mean)| *mean);
        let sizes = means.clone().map(|mean| mean.effective_size.unwrap_or(0.0));
        let least = sizes.fold(f64::INFINITY, f64::min);
        costs.extend([tuning as f64, calls.load(Relaxed) as f64, least]);
        let estimates = means.chain([report.log_evidence.ok_or("the run has no log Z")?]);
        answers.extend(estimates.clone().map(|estimate| estimate.value));
        answers.extend(estimates.map(|estimate| estimate.error.unwrap_or(f64::NAN)));
    }
    exchange.write("calls", costs)?;
    exchange.write(OURS, answers)
}
