//! Draws the twenty modes as P₀ alone sees them, and as P₂ does in as many steps.
//!
//!     cargo run --release --features plot --example pictures -- docs/twenty_modes.svg

mod common;

use std::process::ExitCode;

use common::twenty_modes::{self, MEANS, TwentyModes};
use regenmc::estimate::Draws;
use regenmc::output::Plot;
use regenmc::rand_core::SeedableRng;
use regenmc::{Chain, Generator};

const DRAWS: u64 = 20_000;
const EVERY: u64 = 10;

/// The number of modes with a draw within one standard deviation of their centre.
fn modes_seen(draws: &Draws<f64>) -> usize {
    let near = |[a, b]: [f64; 2], x: &[f64]| (x[0] - a).hypot(x[1] - b) < 0.1;
    MEANS.into_iter().filter(|&mean| draws.chains().flatten().any(|x| near(mean, x))).count()
}

fn main() -> ExitCode {
    common::main(|seed, arguments| {
        let path = match arguments {
            [] => "twenty_modes.svg",
            [path] => path,
            _ => return Err("give one file to draw in, or none".into()),
        };
        let (start, rng, names) = (MEANS[7], Generator::seed_from_u64(seed), ["x1", "x2"]);
        let mut p0 = Chain::new(TwentyModes, twenty_modes::p0()?, start, rng.clone())?;
        let mut p2 = Chain::new(TwentyModes, twenty_modes::p2()?, start, rng)?;
        let alone = p0.draws(DRAWS, EVERY, names, |x| *x)?;
        let teleported = p2.draws(DRAWS, EVERY, names, |x| *x)?;

        let left = format!("Random walk (P₀): {} of 20 modes", modes_seen(&alone));
        let right = format!("With the teleport (P₂): {} of 20", modes_seen(&teleported));
        Plot::side_by_side(&[(&left, &alone), (&right, &teleported)], "x1", "x2")?.save(path)?;
        println!("{left}\n{right}\nsaved {path}");
        Ok(())
    })
}
