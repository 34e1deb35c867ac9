//! A hierarchical model of ten parameters, tuned from its prior. The model and its known answers are
//! in `common/eight_schools.rs`.

mod common;

use std::process::ExitCode;

use common::eight_schools::{NAMES, Posterior, Prior, quantities};
use regenmc::Tuner;

fn main() -> ExitCode {
    common::main(|seed, arguments| {
        if !arguments.is_empty() {
            return Err("usage: eight_schools [--seed N]".into());
        }
        let frozen = Tuner::from_prior(Posterior, Prior)?.seed(seed).tune()?;
        let (findings, run) = (frozen.findings.clone(), frozen.run());
        let report = run.start(NAMES, quantities)?.on_progress(common::progress::bar()).finish()?;
        println!("{report}\n{findings}");
        Ok(())
    })
}
