//! One run on the twenty modes as a job array: each job saves a shard, and a last one merges them.
//!
//!     cargo build --release --features json --example shards
//!     for k in 0 1 2; do target/release/examples/shards run $k 3 shard-$k.json; done
//!     target/release/examples/shards merge shard-*.json

mod common;

use std::process::ExitCode;

use common::twenty_modes::{self, NAMES, TwentyModes};
use regenmc::run::Coordinates;
use regenmc::{Run, checkpoint};

fn main() -> ExitCode {
    common::main(|seed, arguments| {
        let run = Run::new(TwentyModes, twenty_modes::p2()?).seed(seed);
        let estimation = run.start(NAMES, Coordinates)?.on_progress(common::progress::bar());
        match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["run", index, count, path] => {
                let (index, count) = (common::count("K", index)?, common::count("N", count)?);
                checkpoint::save(path, &estimation.shard(index, count)?)?;
            }
            ["merge", ref paths @ ..] => {
                let shards = paths.iter().map(checkpoint::load).collect::<Result<Vec<_>, _>>()?;
                println!("{}", estimation.merge(shards)?);
            }
            _ => return Err("give `run K N FILE` for shard K of N, or `merge FILE...`".into()),
        }
        Ok(())
    })
}
