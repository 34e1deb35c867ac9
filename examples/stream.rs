//! Streams the draws of a long run on the twenty modes to a CSV file. Kill it at any moment and
//! start it again: the file ends byte for byte as that of an unbroken run.
//!
//!     cargo run --release --features csv,json --example stream -- DRAWS CHECKPOINT [TOURS]

mod common;

use std::process::ExitCode;

use common::twenty_modes::{self, NAMES, TwentyModes};
use regenmc::Run;
use regenmc::run::Coordinates;

fn main() -> ExitCode {
    common::main(|seed, arguments| {
        let (draws, checkpoint, tours) = match arguments {
            [draws, checkpoint] => (draws, checkpoint, 5_000_000),
            [draws, checkpoint, tours] => (draws, checkpoint, common::count("TOURS", tours)?),
            _ => return Err("give files for the DRAWS and a CHECKPOINT, and perhaps TOURS".into()),
        };
        let run = Run::new(TwentyModes, twenty_modes::p2()?).seed(seed).tours(tours);
        let estimation = run.start(NAMES, Coordinates)?.on_progress(common::progress::bar());
        println!("{}", estimation.stream_csv(100, draws, checkpoint)?);
        Ok(())
    })
}
