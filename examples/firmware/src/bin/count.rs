//! Counts instructions per step, against the loop that one would write with no library.
#![no_std]
#![no_main]

use core::hint::black_box;

use board::println;
use jobs::{beacons, generator};
use rand::RngExt;
use rand_distr::StandardNormal;
use regenmc::{Chain, MetropolisHastings, RandomWalk};

board::report_panics!();

const STEPS: u32 = 10_000;

/// 0.3·N(−4, 0.5²) + 0.7·N(4, 1).
fn bimodal(&[x]: &[f32; 1]) -> f32 {
    let left = -0.510_825_6 - 2.0 * (x + 4.0) * (x + 4.0);
    let right = -0.356_674_94 - 0.5 * (x - 4.0) * (x - 4.0);
    left.max(right) + libm::log1pf(libm::expf(-(left - right).abs()))
}

/// Rosenbrock's valley.
fn rosenbrock(&[x, y]: &[f32; 2]) -> f32 {
    -0.05 * (100.0 * (y - x * x) * (y - x * x) + (1.0 - x) * (1.0 - x))
}

fn hand_loop<const D: usize>(target: impl Fn(&[f32; D]) -> f32, scale: f32) -> f32 {
    let (mut rng, mut x) = (generator(1), [0.0; D]);
    let (mut log_density, mut sum) = (target(&x), 0.0);
    for _ in 0..STEPS {
        let y = x.map(|x| x + scale * rng.sample::<f32, _>(StandardNormal));
        let proposed = target(&y);
        if libm::logf(rng.random()) < proposed - log_density {
            (x, log_density) = (y, proposed);
        }
        sum += x[0];
    }
    sum
}

fn library<const D: usize>(target: impl Fn(&[f32; D]) -> f32, scale: f32) -> f32 {
    let kernel = MetropolisHastings::new(RandomWalk::new(scale).unwrap());
    let mut chain = Chain::new(target, kernel, [0.0; D], generator(1)).unwrap();
    let mut sum = 0.0;
    for _ in 0..STEPS {
        chain.step().unwrap();
        sum += chain.state()[0];
    }
    sum
}

/// Prints the instructions per step of one loop, in all and outside the density. The density's
/// share is what a second call at each point adds.
macro_rules! measure {
    ($sampler:ident, $target:ident, $scale:expr) => {{
        let twice = |x: &_| {
            black_box($target(&black_box(*x)));
            $target(x)
        };
        let copy = |x: &_| {
            black_box(black_box(*x));
            $target(x)
        };
        let all = board::count(|| $sampler($target, black_box($scale))).1;
        let density = board::count(|| $sampler(twice, black_box($scale))).1
            - board::count(|| $sampler(copy, black_box($scale))).1;
        let (target, sampler) = (stringify!($target), stringify!($sampler));
        println!("{target} {sampler} {} {}", all / STEPS, (all - density) / STEPS);
    }};
}

#[board::entry]
fn main() -> ! {
    measure!(hand_loop, bimodal, 1.0);
    measure!(library, bimodal, 1.0);
    measure!(hand_loop, rosenbrock, 0.5);
    measure!(library, rosenbrock, 0.5);

    let mut locator = beacons::locator(beacons::search().unwrap(), generator(1));
    let fit = board::count(|| locator.advance(u32::MAX, 0).unwrap()).1;
    let (mut all, mut longest) = (0, 0);
    for _ in 0..STEPS / 10 {
        let (progress, instructions) = board::count(|| locator.advance(1, u64::MAX));
        progress.unwrap();
        (all, longest) = (all + instructions, longest.max(instructions));
    }
    println!("beacons {fit} {} {longest}", all / (STEPS / 10));

    #[cfg(target_abi = "eabihf")]
    fixes(&mut locator);
    board::exit(0)
}

/// Prints the instructions from new ranges to the probability of a side, and its standard error,
/// at each point of the route.
#[cfg(target_abi = "eabihf")]
fn fixes(locator: &mut beacons::Locator<jobs::Generator>) {
    let mut radio = generator(3);
    for [x, y] in beacons::ROUTE {
        let posterior = beacons::Posterior::measured_at([x, y], &mut radio);
        let (fix, instructions) = board::count(|| {
            locator.retarget(posterior);
            while !locator.advance(32, beacons::TOURS).unwrap() {}
            beacons::Fix::new(locator)
        });
        println!("fix {x} {y} {instructions} {:.4}", fix.north.error.unwrap());
    }
}
