//! Tunes P₂ for one set of ranges on the host, and writes it to `src/tuned.rs` as `const` items.

use std::{error::Error, fs};

use jobs::beacons::Posterior;
use regenmc::Tuner;

fn source() -> Result<String, Box<dyn Error>> {
    Ok(Tuner::in_box(Posterior::SURVEYED, [-10.0; 2], [10.0; 2])?.seed(1).tune()?.to_rust())
}

fn main() -> Result<(), Box<dyn Error>> {
    Ok(fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/src/tuned.rs"), source()?)?)
}

#[test]
fn the_constants_are_current() {
    let current = include_str!("../src/tuned.rs").lines().eq(source().unwrap().lines());
    assert!(current, "src/tuned.rs is stale: run `cargo run -p jobs --example tune`");
}
