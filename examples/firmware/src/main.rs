//! Runs the jobs a few steps at a time, and fails unless the results have the host's bits.
#![no_std]
#![no_main]

use board::println;
use jobs::beacons::{self, Fix};
use jobs::machine::{self, Model};
use jobs::{Failure, Results};
use regenmc::{Estimate, discrete::Counts};

board::report_panics!();

const HOST_BITS: &[u32] = &include!(concat!(env!("OUT_DIR"), "/host_bits.rs"));
const STEPS_PER_TICK: u32 = 16;

#[board::entry]
fn main() -> ! {
    match control_loop() {
        Ok(results) if results.bits().eq(HOST_BITS.iter().copied()) => {
            println!("all {} words have the host's bits", HOST_BITS.len());
            board::exit(0)
        }
        Ok(_) => println!("error: the results differ from the host's"),
        Err(error) => println!("error: {error}"),
    }
    board::exit(1)
}

fn control_loop() -> Result<Results, Failure> {
    let mut tours = beacons::start(jobs::generator(1))?;
    let (mut ticks, mut longest, mut done) = (0, 0, false);
    while !done {
        // A real loop would wait for its timer here, and do its other work.
        let (progress, instructions) =
            board::count(|| tours.advance(STEPS_PER_TICK, beacons::TOURS));
        (ticks, longest, done) = (ticks + 1, longest.max(instructions), progress?);
    }
    println!("{ticks} ticks of {STEPS_PER_TICK} steps, the longest {longest} instructions");

    let fix = Fix::new(tours.estimator());
    show("P(north)", fix.north, |p| p);
    show("P(south)", fix.north, |p| 1.0 - p);
    show("x", fix.x, |x| x);

    let mut counts = Counts::fixed();
    for state in machine::readings(jobs::generator(2)) {
        counts.push(state)?;
    }
    let model = Model::new(&counts)?;
    for ((name, row), share) in machine::NAMES.iter().zip(model.transitions).zip(model.shares) {
        println!("{name:<9}{row:.3?}, {share:.3} of the time");
    }
    Ok(Results { fix, model })
}

fn show(name: &str, estimate: Estimate<f32>, map: fn(f32) -> f32) {
    let value = map(estimate.value);
    match estimate.error {
        Ok(error) => println!("{name:<9}{value:.4} ± {error:.4}"),
        Err(reason) => println!("{name:<9}{value:.4}, no error bar: {reason}"),
    }
}
