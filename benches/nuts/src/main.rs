//! Tuned HMC beside `nuts-rs`, on one core with the same gradient: do they agree, and how many
//! effective draws does each give in a second, tuning included?
//!
//!     cargo run --release --manifest-path benches/nuts/Cargo.toml [-- SEED [MODEL...]]

#[path = "../../common/regressions.rs"]
mod regressions;

use std::collections::HashMap;
use std::error::Error;
use std::time::Instant;

use nuts_rs::{
    Chain, CpuLogpFunc, CpuMath, CpuMathError, DiagNutsSettings, HasDims, LogpError, Settings,
};
use rand::SeedableRng;
use regenmc::estimate::Draws;
use regenmc::run::Coordinates;
use regenmc::tune::adapt::Tuning;
use regenmc::{Generator, check};
use regressions::{Hierarchical, Logistic, Posterior};

type Outcome<T> = Result<T, Box<dyn Error>>;

/// Among 200 standard normal scores, one exceeds this in about one run of 700.
const MAX_SCORE: f64 = 4.5;

/// A sampler's draws, and the seconds that it took to tune and in all.
struct Sample {
    draws: Draws<f64>,
    tuning: f64,
    total: f64,
}

struct Peer<P>(P);

#[derive(Debug, thiserror::Error)]
enum Never {}

impl LogpError for Never {
    fn is_recoverable(&self) -> bool {
        false
    }
}

impl<P: Posterior> HasDims for Peer<P> {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        HashMap::from([("unconstrained_parameter".into(), self.0.dimension() as u64)])
    }
}

impl<P: Posterior> CpuLogpFunc for Peer<P> {
    type LogpError = Never;
    type ExpandedVector = Vec<f64>;
    type FlowParameters = ();

    fn dim(&self) -> usize {
        self.0.dimension()
    }

    fn logp(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64, Never> {
        Ok(self.0.plain(x, gradient))
    }

    fn expand_vector<G: rand::Rng + ?Sized>(
        &mut self,
        _: &mut G,
        x: &[f64],
    ) -> Result<Vec<f64>, CpuMathError> {
        Ok(x.to_vec())
    }
}

/// One chain with the default settings, which is the least tuning that `nuts-rs` can do with.
fn theirs(model: &impl Posterior, start: &[f64], count: u64, seed: u64) -> Outcome<Sample> {
    let (settings, clock) = (DiagNutsSettings::default(), Instant::now());
    let math = CpuMath::new(Peer(model.clone()));
    let mut chain = settings.new_chain(0, math, &mut Generator::seed_from_u64(seed))?;
    chain.set_position(start)?;
    for _ in 0..settings.num_tune {
        chain.draw()?;
    }
    let (tuning, mut draws) = (clock.elapsed().as_secs_f64(), Draws::numbered(start.len())?);
    for _ in 0..count {
        draws.push(&chain.draw()?.0)?;
    }
    Ok(Sample { draws, tuning, total: clock.elapsed().as_secs_f64() })
}

fn ours(model: &impl Posterior, start: &[f64], count: u64, seed: u64) -> Outcome<Sample> {
    let clock = Instant::now();
    let frozen = Tuning::hmc(model.clone(), start.to_vec()).seed(seed).freeze()?;
    let tuning = clock.elapsed().as_secs_f64();
    println!("# {} leapfrog steps of {:.2}", frozen.kernel.steps(), frozen.kernel.step_size());
    let run = frozen.run().seed(seed).steps(count);
    let names = (0..start.len()).map(|i| format!("x{i}"));
    let (_, draws) = run.start(names, Coordinates)?.draws(1)?;
    Ok(Sample { draws, tuning, total: clock.elapsed().as_secs_f64() })
}

/// The least bulk and tail effective sizes over the coordinates.
fn effective_sizes(draws: &Draws<f64>) -> Outcome<[f64; 2]> {
    draws.columns().try_fold([f64::INFINITY; 2], |[bulk, tail], column| {
        let found = column?.diagnostics()?;
        Ok([bulk.min(found.bulk_ess), tail.min(found.tail_ess)])
    })
}

/// The differences of every mean and 90% quantile, in their standard errors.
fn scores(ours: &Draws<f64>, theirs: &Draws<f64>) -> Outcome<Vec<f64>> {
    let mut scores = Vec::new();
    for (a, b) in ours.columns().zip(theirs.columns()) {
        let (a, b) = (a?, b?);
        for (a, b) in [(a.mean()?, b.mean()?), (a.quantile(0.9)?, b.quantile(0.9)?)] {
            let errors = a.error.ok().zip(b.error.ok()).ok_or("an error is withheld")?;
            scores.push((a.value - b.value).abs() / errors.0.hypot(errors.1));
        }
    }
    Ok(scores)
}

fn compare(name: &str, model: &impl Posterior, count: u64, seed: u64) -> Outcome<()> {
    let start = vec![0.1; model.dimension()];
    check::gradient(model, &start)?;
    let samples = [ours(model, &start, count, seed)?, theirs(model, &start, count, seed)?];
    let mut rates = Vec::new();
    for (sampler, Sample { draws, tuning, total }) in ["regenmc", "nuts-rs"].iter().zip(&samples) {
        let [bulk, tail] = effective_sizes(draws)?;
        println!(
            "# {sampler}: {total:.2} s, {tuning:.3} s of it tuning; bulk ESS {bulk:.0}, tail {tail:.0}"
        );
        rates.push([bulk / total, tail / total]);
    }
    for (index, kind) in ["bulk", "tail"].iter().enumerate() {
        let (ours, theirs) = (rates[0][index], rates[1][index]);
        println!("{name}-{kind}\t{ours:.0}\tnuts-rs\t{theirs:.0}\t{:.2}", ours / theirs);
    }
    let scores = scores(&samples[0].draws, &samples[1].draws)?;
    let worst = scores.iter().copied().fold(0.0, f64::max);
    let typical = (scores.iter().map(|z| z * z).sum::<f64>() / scores.len() as f64).sqrt();
    println!(
        "# {} differences in standard errors: rms {typical:.2}, largest {worst:.2}",
        scores.len()
    );
    if worst < MAX_SCORE { Ok(()) } else { Err(format!("the samplers disagree on {name}").into()) }
}

fn main() -> Outcome<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let seed = arguments.first().map_or(Ok(1), |word| word.parse())?;
    let all = ["logistic".into(), "hierarchical".into()];
    for name in arguments.get(1..).filter(|names| !names.is_empty()).unwrap_or(&all) {
        match name.as_str() {
            "logistic" => compare(name, &Logistic::new(500, 100), 1 << 15, seed)?,
            "hierarchical" => compare(name, &Hierarchical::new(100), 1 << 16, seed)?,
            _ => return Err(format!("the model is logistic or hierarchical, not {name:?}").into()),
        }
    }
    Ok(())
}
