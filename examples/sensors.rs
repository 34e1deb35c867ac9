//! Locates four sensors from noisy distances: a posterior with several curved modes in eight
//! dimensions, solved from a box. The model and its known answers are in `common/sensors.rs`.

mod common;

use std::process::ExitCode;

use common::sensors::{HIGH, LOW, NAMES, Sensors};
use regenmc::Tuner;
use regenmc::run::Coordinates;

fn main() -> ExitCode {
    common::main(|seed, arguments| {
        if !arguments.is_empty() {
            return Err("usage: sensors [--seed N]".into());
        }
        let frozen = Tuner::in_box(Sensors, LOW, HIGH)?.seed(seed).tune()?;
        let (findings, run) = (frozen.findings.clone(), frozen.run());
        let report =
            run.start(NAMES, Coordinates)?.on_progress(common::progress::bar()).finish()?;
        println!("{report}\n{findings}");
        Ok(())
    })
}
