//! Runs the whole pipeline with default settings over many seeds, against known answers.
//!
//! `cargo bench --bench tuner -- SEEDS [PROBLEM...] [--seed FIRST]` prints one row
//! for each problem whose name starts with one of those given. A random problem is drawn anew from
//! each seed. A name that ends in `-closure` hides the target's gradient. The problems `posterior-…`
//! need their data, in the folder that `POSTERIORS` names.

#[path = "../examples/common/mod.rs"]
mod common;
#[path = "common/hard.rs"]
mod hard;
#[path = "common/posteriors.rs"]
mod posteriors;

use std::f64::consts::{PI, TAU};
use std::process::ExitCode;
use std::time::Instant;

use common::normal_mixture::{Component, NormalMixture};
use common::{eight_schools, sensors};
use hard::{Case, Hard};
use posteriors::Posterior;
use rand::{RngExt, SeedableRng};
use regenmc::run::Coordinates;
use regenmc::tune::Findings;
use regenmc::{Density, Generator, Normal, Report, Tuner};

/// What was found, and each known row with its value and that value's own error.
type Trial = Result<(Findings, Report, Vec<(String, f64, f64)>), Box<dyn std::error::Error>>;

fn exact<const N: usize>(rows: [(&str, f64); N]) -> Vec<(String, f64, f64)> {
    rows.map(|(name, value)| (name.into(), value, 0.0)).into()
}

fn mixture(target: NormalMixture, budget: Option<u64>, seed: u64) -> Trial {
    let (d, names) = (target.dimension(), target.names());
    let total: f64 = target.components.iter().map(|c| c.weight).sum();
    let moment = |k: usize| {
        let own =
            |c: &Component| if k < d { c.mean[k] } else { c.mean[k - d].powi(2) + c.sd * c.sd };
        (names[k].clone(), target.components.iter().map(|c| c.weight * own(c) / total).sum(), 0.0)
    };
    let truth = (0..2 * d).map(moment).chain(exact([("log_evidence", total.ln())])).collect();
    let tuner = Tuner::in_box(target, vec![-1.0; d], vec![11.0; d])?.seed(seed);
    let frozen = if let Some(budget) = budget { tuner.budget(budget) } else { tuner }.tune()?;
    Ok((frozen.findings.clone(), frozen.run().estimate(names, Coordinates)?, truth))
}

/// Widths are log-uniform between the two given, and weights between 1 and 10.
fn random(d: usize, modes: usize, (narrow, wide): (f64, f64), seed: u64) -> Trial {
    let mut rng = Generator::seed_from_u64(seed);
    let component = |_| Component {
        weight: 10_f64.powf(rng.random()),
        sd: narrow * (wide / narrow).powf(rng.random()),
        mean: (0..d).map(|_| rng.random_range(0.0..10.0)).collect(),
    };
    mixture(NormalMixture::new((0..modes).map(component).collect()), None, seed)
}

/// N(3, 1) in each of `d` coordinates, and a second mode.
fn pair(d: usize, weight: f64, sd: f64, at: f64, seed: u64) -> Trial {
    let modes = [(1.0 - weight, 1.0, 3.0), (weight, sd, at)];
    let modes = modes.map(|(weight, sd, at)| Component { weight, sd, mean: vec![at; d] });
    mixture(NormalMixture::new(modes.into()), None, seed)
}

fn schools(seed: u64) -> Trial {
    let frozen =
        Tuner::from_prior(eight_schools::Posterior, eight_schools::Prior)?.seed(seed).tune()?;
    let truth = exact([("mu", 4.396821), ("tau", 3.597705), ("log_evidence", -31.311347)]);
    Ok((
        frozen.findings.clone(),
        frozen.run().estimate(eight_schools::NAMES, eight_schools::quantities)?,
        truth,
    ))
}

fn sensors(seed: u64) -> Trial {
    let frozen = Tuner::in_box(sensors::Sensors, sensors::LOW, sensors::HIGH)?.seed(seed).tune()?;
    let truth = [
        ("x1", 0.279, 0.001),
        ("y1", 0.740, 0.001),
        ("x4", 0.408, 0.003),
        ("log_evidence", -37.930, 0.003),
    ];
    let truth = truth.map(|(name, value, error)| (name.into(), value, error)).into();
    Ok((frozen.findings.clone(), frozen.run().estimate(sensors::NAMES, Coordinates)?, truth))
}

/// A closure in the box [−reach, reach]ᵈ, with the means of two quantities and log Z.
fn hard(
    (d, reach): (usize, f64),
    log_density: fn(&[f64]) -> f64,
    quantities: fn(&[f64]) -> [f64; 2],
    [a, b, log_z]: [f64; 3],
    seed: u64,
) -> Trial {
    let tuner = Tuner::in_box(|x: &Vec<f64>| log_density(x), vec![-reach; d], vec![reach; d])?;
    let frozen = tuner.seed(seed).tune()?;
    let findings = frozen.findings.clone();
    let report = frozen.run().estimate(["a", "b"], |x: &Vec<f64>| quantities(x))?;
    Ok((findings, report, exact([("a", a), ("b", b), ("log_evidence", log_z)])))
}

fn squares(x: &[f64]) -> f64 {
    x.iter().map(|x| x * x).sum()
}

fn normal(d: usize, seed: u64) -> Trial {
    let truth = [0.0, d as f64, 0.5 * d as f64 * TAU.ln()];
    hard((d, 5.0), |x| -0.5 * squares(x), |x| [x[0], squares(x)], truth, seed)
}

/// The mean of |x|^−`power` under a normal law. From a power of ¼ it has no fourth moment, and from ½ no
/// variance. A run that is `fixed` takes its planned steps, and does not wait for an error bar.
fn tail(power: f64, fixed: bool, seed: u64) -> Trial {
    let tuner = Tuner::in_box(|x: &Vec<f64>| -0.5 * x[0] * x[0], vec![-5.0], vec![5.0])?;
    let frozen = tuner.effective_draws(10_000).seed(seed).tune()?;
    let (findings, run) = (frozen.findings.clone(), frozen.run());
    let run = if fixed { run.steps(findings.choice.map_or(1, |choice| choice.steps)) } else { run };
    let report = run.estimate(["a"], |x: &Vec<f64>| x[0].abs().powf(-power))?;
    let mean = libm::tgamma(0.5 - 0.5 * power) / (PI * power.exp2()).sqrt();
    Ok((findings, report, exact([("a", mean)])))
}

fn funnel(d: usize, seed: u64) -> Trial {
    let density = |x: &[f64]| {
        -x[0] * x[0] / 18.0 - 0.5 * (squares(&x[1..]) * (-x[0]).exp() + (x.len() - 1) as f64 * x[0])
    };
    let truth = [0.0, 9.0, 0.5 * d as f64 * TAU.ln() + 3_f64.ln()];
    hard((d, 10.0), density, |x| [x[0], x[0] * x[0]], truth, seed)
}

fn cauchy(d: usize, seed: u64) -> Trial {
    let density = |x: &[f64]| -x.iter().map(|x| (x * x).ln_1p()).sum::<f64>();
    let truth = [0.25, 1.0 - 10_f64.atan() * 2.0 / PI, d as f64 * PI.ln()];
    hard((d, 10.0), density, |x| [f64::from(x[0] > 1.0), f64::from(x[0].abs() > 10.0)], truth, seed)
}

/// A run of a `case`, from its box or for the labels from their prior.
fn solve(case: Case, as_closure: bool, seed: u64) -> Trial {
    fn tune(target: impl Density<Vec<f64>> + Send + Sync, case: &Case, seed: u64) -> Trial {
        let (low, high) = (case.low.clone(), case.high.clone());
        let frozen = match case.target {
            Hard::Labels(_) => {
                Tuner::from_prior(target, Normal::new(vec![0.0; low.len()], 100.0)?)?
                    .seed(seed)
                    .tune()?
            }
            _ => Tuner::in_box(target, low, high)?.seed(seed).tune()?,
        };
        let means = (1..).zip(&case.means).map(|(i, &mean)| (format!("x{i}"), mean, 0.0));
        let truth =
            means.chain(exact([("log_evidence", case.log_z)])).filter(|row| !row.1.is_nan());
        Ok((frozen.findings.clone(), frozen.run().means()?, truth.collect()))
    }
    match as_closure {
        true => tune(|x: &Vec<f64>| case.target.log_density(x), &case, seed),
        false => tune(case.target.clone(), &case, seed),
    }
}

/// Two modes of unequal width and weight in `d` dimensions.
fn unequal(d: usize, as_closure: bool, seed: u64) -> Trial {
    let modes = [(0.7, 1.0, 3.0), (0.3, 0.6, 7.0)];
    let modes = modes.map(|(weight, sd, at)| Component { weight, sd, mean: vec![at; d] });
    let target = NormalMixture::new(modes.into());
    if !as_closure {
        return mixture(target, None, seed);
    }
    let closure = |x: &Vec<f64>| target.log_density(x);
    let frozen = Tuner::in_box(closure, vec![-1.0; d], vec![11.0; d])?.seed(seed).tune()?;
    Ok((
        frozen.findings.clone(),
        frozen.run().means()?,
        exact([("x1", 4.2), ("log_evidence", 0.0)]),
    ))
}

/// A real posterior from the guess 0. Each known row has the index of a coordinate, whether its
/// exponential is meant, its mean and that mean's own error.
fn posterior(
    name: &str,
    rows: &[(usize, bool, f64, f64)],
    log_z: Option<(f64, f64)>,
    seed: u64,
) -> Trial {
    let (model, point) = Posterior::load(name)?;
    let frozen = Tuner::from_guess(model, vec![0.0; point.len()])?.seed(seed).tune()?;
    let names: Vec<String> = (0..rows.len() + point.len()).map(|k| format!("q{k}")).collect();
    let known = |x: &Vec<f64>| -> Vec<f64> {
        let known = rows.iter().map(|&(i, positive, ..)| if positive { x[i].exp() } else { x[i] });
        known.chain(x.iter().copied()).collect()
    };
    let truth = names.iter().zip(rows).map(|(name, row)| (name.clone(), row.2, row.3));
    let truth =
        truth.chain(log_z.map(|(value, error)| ("log_evidence".into(), value, error))).collect();
    Ok((frozen.findings.clone(), frozen.run().estimate(names, known)?, truth))
}

type Kind = (&'static str, fn(u64) -> Case);

/// The first nine are the failing inputs of release 0.1.0, and the others variants of them.
const CASES: &[Kind] = &[
    ("sinusoid", |_| Case::sinusoid(30, 1000.0, 0.2364)),
    ("labels", |_| Case::labels(4)),
    ("eggbox", |_| Case::eggbox(10.0 * PI)),
    ("islands", |_| Case::islands(0.003, &[0.2, 0.7])),
    ("regression", |_| Case::regression(23, 5000.0)),
    ("log-gamma", |_| Case::log_gamma(30)),
    ("floor", |_| Case::floor(11)),
    ("improper-angle", |_| Case::improper(Hard::Angle, 1.0)),
    ("improper-plateau", |_| Case::improper(Hard::Plateau, 10.0)),
    ("groups-1000", |seed| Case::hierarchy(1000, 1.0, false, seed)),
    ("variant-sinusoid", |seed| {
        Case::sinusoid(20 + seed as u32 % 30, 2000.0, (seed as f64 * 0.618).fract())
    }),
    ("variant-labels-3", |_| Case::labels(3)),
    ("variant-labels-5", |_| Case::labels(5)),
    ("variant-eggbox", |_| Case::eggbox(80.0)),
    ("variant-islands", |_| Case::islands(0.004, &[0.1, 0.15, 0.6, 0.95])),
    ("variant-regression-60", |_| Case::regression(60, 800.0)),
    ("variant-log-gamma-10", |_| Case::log_gamma(10)),
    ("variant-log-gamma-50", |_| Case::log_gamma(50)),
    ("variant-floor-6", |_| Case::floor(6)),
    ("variant-floor-16", |_| Case::floor(16)),
    ("variant-groups-100", |seed| Case::hierarchy(100, 0.5, false, seed)),
    ("variant-centred-8", |seed| Case::hierarchy(8, 1.0, true, seed)),
    ("variant-centred-100", |seed| Case::hierarchy(100, 2.0, true, seed)),
    ("variant-centred-weak-100", |seed| Case::hierarchy(100, 0.3, true, seed)),
    ("variant-shells-2", |_| Case::shells(2)),
    ("variant-shells-10", |_| Case::shells(10)),
    ("variant-funnel-10", |_| Case::funnel(10)),
    ("variant-funnel-50", |_| Case::funnel(50)),
];

type Problem = (&'static str, fn(u64) -> Trial);

const PROBLEMS: &[Problem] = &[
    ("published-twenty-modes", |seed| mixture(NormalMixture::twenty_modes(), None, seed)),
    ("published-eight-schools", schools),
    ("published-sensors", sensors),
    ("random-1d", |seed| random(1, 6, (0.02, 0.5), seed)),
    ("random-2d", |seed| random(2, 40, (0.05, 0.25), seed)),
    ("random-5d", |seed| random(5, 5, (0.2, 0.6), seed)),
    ("random-10d", |seed| random(10, 4, (0.4, 0.8), seed)),
    ("random-20d", |seed| random(20, 3, (0.5, 1.0), seed)),
    ("tail-0.25", |seed| tail(0.25, false, seed)),
    ("tail-0.25-fixed", |seed| tail(0.25, true, seed)),
    ("tail-0.5", |seed| tail(0.5, false, seed)),
    ("tail-0.5-fixed", |seed| tail(0.5, true, seed)),
    ("hard-funnel-2d", |seed| funnel(2, seed)),
    ("hard-funnel-3d", |seed| funnel(3, seed)),
    ("hard-funnel-5d", |seed| funnel(5, seed)),
    ("hard-funnel-10d", |seed| funnel(10, seed)),
    ("hard-banana", |seed| {
        let density =
            |x: &[f64]| -(100.0 * (x[1] - x[0] * x[0]).powi(2) + (1.0 - x[0]).powi(2)) / 20.0;
        hard((2, 10.0), density, |x| [x[0], x[1]], [1.0, 11.0, TAU.ln()], seed)
    }),
    ("hard-ring", |seed| {
        let density = |x: &[f64]| -0.5 * ((squares(x).sqrt() - 3.0) / 0.02).powi(2);
        hard(
            (2, 5.0),
            density,
            |x| [x[0], x[0] * x[0]],
            [0.0, 4.5006, (0.06 * TAU.powf(1.5)).ln()],
            seed,
        )
    }),
    ("hard-cauchy-1d", |seed| cauchy(1, seed)),
    ("hard-cauchy-3d", |seed| cauchy(3, seed)),
    ("hard-scales", |seed| {
        let density = |x: &[f64]| -0.5 * squares(&[x[0] * 1e4, x[1], x[2] * 1e-4]);
        hard((3, 5e4), density, |x| [x[0] * x[0], x[2] * x[2]], [1e-8, 1e8, 1.5 * TAU.ln()], seed)
    }),
    ("hard-correlated", |seed| {
        const REST: f64 = 1.0 - 0.999 * 0.999;
        let density = |x: &[f64]| -0.5 * (x[0] * x[0] + (x[1] - 0.999 * x[0]).powi(2) / REST);
        hard(
            (2, 5.0),
            density,
            |x| [x[0], x[0] * x[1]],
            [0.0, 0.999, (TAU * REST.sqrt()).ln()],
            seed,
        )
    }),
    ("hard-edge", |seed| {
        let density = |x: &[f64]| {
            if x.iter().all(|&x| x > 0.0) { -x.iter().sum::<f64>() } else { f64::NEG_INFINITY }
        };
        hard((3, 5.0), density, |x| [x[0], x[0] * x[0]], [1.0, 2.0, 0.0], seed)
    }),
    ("hard-light-mode", |seed| pair(5, 0.01, 0.5, 9.0, seed)),
    ("hard-cut-mode", |seed| pair(2, 0.5, 1.0, 11.5, seed)),
    ("normal-30d", |seed| normal(30, seed)),
    ("normal-50d", |seed| normal(50, seed)),
    ("normal-100d", |seed| normal(100, seed)),
    ("far-half-box", |seed| pair(2, 0.5, 1.0, 17.0, seed)),
    ("far-1-box", |seed| pair(2, 0.5, 1.0, 23.0, seed)),
    ("narrow-2d-0.01", |seed| pair(2, 0.5, 0.01, 8.0, seed)),
    ("narrow-2d-0.001", |seed| pair(2, 0.5, 0.001, 8.0, seed)),
    ("narrow-10d-0.3", |seed| pair(10, 0.5, 0.3, 8.0, seed)),
    ("narrow-10d-0.1", |seed| pair(10, 0.5, 0.1, 8.0, seed)),
    ("unequal-100d", |seed| unequal(100, false, seed)),
    ("unequal-100d-closure", |seed| unequal(100, true, seed)),
    ("posterior-schools", |seed| {
        posterior(
            "schools",
            &[(0, false, 4.396821, 0.0), (1, true, 3.597705, 0.0)],
            Some((-31.311347, 0.0)),
            seed,
        )
    }),
    ("posterior-kidiq", |seed| {
        posterior("kidiq", &[(0, false, 25.92, 0.09), (2, true, 18.276, 0.009)], None, seed)
    }),
    ("posterior-garch", |seed| {
        posterior("garch", &[(0, false, 5.050, 0.002), (1, true, 1.471, 0.009)], None, seed)
    }),
    ("posterior-mixture", |seed| {
        posterior("mixture", &[(0, false, -2.7335, 0.0006), (2, true, 1.0281, 0.0005)], None, seed)
    }),
    ("posterior-ark", |seed| {
        posterior(
            "ark",
            &[(2, false, 0.69153, 3e-6), (0, true, 0.15045, 3e-6)],
            Some((58.5876, 3e-5)),
            seed,
        )
    }),
    ("posterior-lynx", |seed| {
        posterior("lynx", &[(0, true, 0.5469, 0.001), (6, true, 0.2481, 0.0007)], None, seed)
    }),
    ("posterior-gp", |seed| {
        posterior("gp", &[(0, true, 5.667, 0.01), (1, true, 2.921, 0.012)], None, seed)
    }),
    ("posterior-diamonds", |seed| {
        posterior(
            "diamonds",
            &[(2, false, 6.65769, 3e-6), (0, true, 0.12289, 3e-6)],
            Some((3190.5973, 3e-5)),
            seed,
        )
    }),
    ("posterior-radon", |seed| {
        posterior(
            "radon",
            &[(0, false, 1.41521, 3e-6), (3, true, 0.14815, 3e-6)],
            Some((-1045.3175, 3e-5)),
            seed,
        )
    }),
    ("posterior-irt", |seed| {
        posterior(
            "irt",
            &[(0, true, 1.011, 0.003), (1, true, 0.509, 0.003)],
            Some((-943.0, 0.1)),
            seed,
        )
    }),
    ("posterior-volatility", |seed| {
        posterior(
            "volatility",
            &[(0, false, -1.220, 0.002), (2, true, 0.327, 0.002)],
            Some((-442.9, 0.1)),
            seed,
        )
    }),
    ("budget-7000", |seed| mixture(NormalMixture::twenty_modes(), Some(7_000), seed)),
    ("budget-10000", |seed| mixture(NormalMixture::twenty_modes(), Some(10_000), seed)),
    ("budget-15000", |seed| mixture(NormalMixture::twenty_modes(), Some(15_000), seed)),
    ("budget-20000", |seed| mixture(NormalMixture::twenty_modes(), Some(20_000), seed)),
    ("budget-30000", |seed| mixture(NormalMixture::twenty_modes(), Some(30_000), seed)),
    ("budget-50000", |seed| mixture(NormalMixture::twenty_modes(), Some(50_000), seed)),
];

fn study(name: &str, trial: &dyn Fn(u64) -> Trial, seeds: std::ops::Range<u64>) {
    let (mut refused, mut wrong, mut answers, mut withheld, mut covered) = (0, 0, 0.0, 0.0, 0.0);
    let (mut calls, mut tours, mut costs, mut seconds) = (vec![], vec![], vec![], vec![]);
    let (mut rows, mut fewest) = (0.0, f64::INFINITY);
    for seed in seeds.clone() {
        let start = Instant::now();
        let Ok((findings, report, truth)) =
            trial(seed).inspect_err(|error| eprintln!("# {name} {seed}: {error}"))
        else {
            refused += 1;
            continue;
        };
        seconds.push(start.elapsed().as_secs_f64());
        let mut worst = 0.0_f64;
        for (row, value, own_error) in truth {
            if let Some(estimate) = report.get(&row)
                && let Ok(error) = estimate.error
            {
                answers += 1.0;
                let z = (estimate.value - value).abs() / error.hypot(own_error);
                covered += f64::from(z < 1.96);
                worst = worst.max(z);
            }
        }
        wrong += u32::from(worst > 5.0);
        if worst > 5.0 {
            eprintln!("# {name} {seed}: {worst:.1} errors off");
        }
        // With batch means, log Z counts as withheld.
        rows += report.means.len() as f64 + 1.0;
        withheld += report.means.len() as f64 + 1.0
            - report.rows().filter(|row| row.1.error.is_ok()).count() as f64;

        calls.push(findings.density_calls as f64);
        tours.push(report.mean_tour());
        let least = report.means.iter().filter_map(|row| row.1.effective_size).reduce(f64::min);
        fewest = fewest.min(least.unwrap_or(f64::INFINITY));
        costs.extend(least.map(|size| report.counts.density_calls as f64 / size));
    }
    let most_calls = calls.iter().copied().fold(0.0, f64::max);
    let [calls, tour, cost, time] = [calls, tours, costs, seconds].map(|mut values: Vec<f64>| {
        values.sort_by(f64::total_cmp);
        values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
    });
    let (cover, held) = (100.0 * covered / answers, 100.0 * withheld / rows);
    println!(
        "{name:<32} {:>5} {refused:>7} {wrong:>5} {cover:>6.1} {held:>9.1} {calls:>9} {most_calls:>10} {tour:>7.2} {cost:>10.1} {fewest:>9.0} {time:>7.3}",
        seeds.count(),
    );
}

fn main() -> ExitCode {
    common::main(|first, arguments| {
        let (seeds, names) = arguments.split_first().ok_or("give the number of seeds")?;
        let seeds = first..first + seeds.parse::<u64>()?;
        println!(
            "problem                          seeds refused wrong cover% withheld%     calls most_calls    tour calls/draw least_ess seconds"
        );
        // A name that ends in `$` must match whole.
        let chosen = |own: &str| {
            names.is_empty() || names.iter().any(|name| format!("{own}$").starts_with(name))
        };
        for (name, trial) in PROBLEMS.iter().filter(|problem| chosen(problem.0)) {
            study(name, trial, seeds.clone());
        }
        for ((name, case), as_closure) in
            CASES.iter().flat_map(|case| [(case, false), (case, true)])
        {
            let name = format!("{name}{}", if as_closure { "-closure" } else { "" });
            if chosen(&name) {
                study(&name, &|seed| solve(case(seed), as_closure, seed), seeds.clone());
            }
        }
        Ok(())
    })
}
