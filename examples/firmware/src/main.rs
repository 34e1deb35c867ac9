//! Runs the jobs a few density calls at a time, and fails unless the results have the host's bits.
#![no_std]
#![no_main]

use board::println;
use jobs::beacons::{self, Fix, Point, Posterior, ROUTE};
use jobs::{Results, generator, machine};
use regenmc::{ChainError, Estimate};

board::report_panics!();

// The number of tours for this board, and the bits that the host gets with it.
include!(concat!(env!("OUT_DIR"), "/host.rs"));
const CALLS_PER_TICK: u32 = 32;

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

fn control_loop() -> Result<Results, ChainError<Point>> {
    let (mut radio, mut fixes) = (generator(3), [None; ROUTE.len()]);
    let mut locator = beacons::locator(beacons::search()?, generator(1));
    for (fix, position) in fixes.iter_mut().zip(ROUTE) {
        locator.retarget(Posterior::measured_at(position, &mut radio));
        let (mut ticks, mut longest, mut done) = (0, 0, false);
        while !done {
            // A real loop would wait for its timer here, and do its other work.
            let (progress, instructions) = board::count(|| locator.advance(CALLS_PER_TICK, TOURS));
            (ticks, longest, done) = (ticks + 1, longest.max(instructions), progress?);
        }
        let Fix { north, x, .. } = *fix.insert(Fix::new(&locator));
        println!("at {position:?}: {ticks} ticks, the longest {longest} instructions");
        show("P(north)", north);
        show("x", x);
    }

    let mut watcher = machine::Watcher::new()?;
    for state in machine::readings(generator(2)) {
        watcher.push(state)?;
    }
    let model = watcher.model()?;
    if let Some(time) = model.alarm {
        println!("the machine had changed by reading {time}, and is now:");
    }
    for ((name, row), share) in machine::NAMES.iter().zip(model.transitions).zip(model.shares) {
        println!("  {name:<9}{row:.3?}, {share:.3} of the time");
    }
    Ok(Results { fixes, model })
}

fn show(name: &str, Estimate { value, error, .. }: Estimate<f32>) {
    match error {
        Ok(error) => println!("  {name:<9}{value:.4} ± {error:.4}"),
        Err(reason) => println!("  {name:<9}{value:.4}, no error bar: {reason}"),
    }
}
