//! A long run on the twenty modes that can be killed at any moment, and resumes when started again.
//!
//!     cargo run --release --features json --example checkpoint -- FILE [TOURS]

mod common;

use std::ops::ControlFlow::Break;
use std::path::Path;
use std::process::ExitCode;

use common::twenty_modes::{self, NAMES, TwentyModes};
use regenmc::run::{Coordinates, Progress};
use regenmc::{Run, checkpoint};

fn main() -> ExitCode {
    common::main(|seed, arguments| {
        let (path, tours) = match arguments {
            [path] => (Path::new(path), 5_000_000),
            [path, tours] => (Path::new(path), common::count("TOURS", tours)?),
            _ => return Err("give a FILE for the checkpoint, and perhaps a number of TOURS".into()),
        };
        let run = Run::new(TwentyModes, twenty_modes::p2()?).seed(seed).tours(tours);
        let mut estimation = run.start(NAMES, Coordinates)?;
        if path.exists() {
            let saved: Progress = checkpoint::load(path)?;
            let (done, total) = (saved.done(), saved.total());
            estimation = estimation.resume(saved)?;
            eprintln!("resuming after {done} of {total} blocks");
        }

        let (mut bar, mut saving) = (common::progress::bar(), Ok(()));
        let estimation = estimation.on_progress(|progress| {
            saving = checkpoint::save(path, progress);
            if saving.is_ok() { bar(progress) } else { Break(()) }
        });
        let report = estimation.finish()?;
        saving?;
        println!("{report}");
        Ok(())
    })
}
