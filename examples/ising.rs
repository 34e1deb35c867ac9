//! The Ising model by single flips, each of which costs the same on a lattice of any size.
//!
//!     cargo run --release --example ising [SIDE [BETA]]
//!
//! It samples a 64 × 64 lattice at β = 0.3 by default, and then a 4 × 4 one, whose exact means come
//! from enumeration. Near the critical β = 0.4407, single flips mix slowly on a large lattice.

mod common;
#[path = "common/lattice.rs"]
mod lattice;

use std::process::ExitCode;
use std::time::Instant;

use lattice::{Flip, Ising, Lattice};
use regenmc::kernel::Local;
use regenmc::{ChainError, Report, Run};

const MAX_SIDE: u32 = 256;

/// Takes that many sweeps of one flip for each spin, and says how long a flip took.
fn sample(
    ising: Ising,
    side: u32,
    sweeps: u64,
    names: [&str; 2],
    seed: u64,
) -> Result<Report, ChainError<Lattice>> {
    let kernel = Local::new(Flip).sweep(side * side)?;
    let run = Run::batch_means(ising, kernel, Lattice::new(side as usize, |_| true));
    let clock = Instant::now();
    let report = run.seed(seed).steps(sweeps).estimate(names, Lattice::observe)?;
    let time = clock.elapsed().as_secs_f64() * 1e9 / report.counts.proposed as f64;
    eprintln!("# {side} x {side}: {time:.1} ns per flip");
    Ok(report)
}

fn main() -> ExitCode {
    common::main(|seed, arguments| {
        if arguments.len() > 2 {
            return Err("usage: ising [SIDE [BETA]] [--seed N]".into());
        }
        let word = |index: usize, default| arguments.get(index).map_or(default, String::as_str);
        let (side, beta) = (word(0, "64"), word(1, "0.3"));
        let side = (side.parse().ok().filter(|side| (2..=MAX_SIDE).contains(side)))
            .ok_or(format!("the side must be a whole number from 2 to {MAX_SIDE}, not {side:?}"))?;
        let beta = (beta.parse().ok().filter(|beta| (0.0..=10.0).contains(beta)))
            .ok_or(format!("beta must be a number from 0 to 10, not {beta:?}"))?;

        let ising = Ising { beta };
        println!("{}\n", sample(ising, side, 1 << 16, ["energy", "magnetisation"], seed)?);
        let names = ["energy_4x4", "magnetisation_4x4"];
        println!("{}", sample(ising, 4, 1 << 19, names, seed)?);
        for (name, exact) in names.into_iter().zip(ising.enumerate()) {
            println!("# {name} is exactly {exact:.5}");
        }
        Ok(())
    })
}
