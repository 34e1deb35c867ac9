//! P₂ with its estimates and nothing else, to measure flash and RAM on a Cortex-M. It cannot panic.
#![no_std]
#![no_main]

use core::hint::black_box;

use jobs::beacons::{self, Posterior};
use regenmc::rand_core::SeedableRng;

board::forbid_panics!();

#[board::entry]
fn main() -> ! {
    #[cfg(feature = "planted-panic")]
    black_box([0; 2][black_box(0)]);
    let succeeded = cfg!(feature = "baseline") || estimate().is_some();
    print_ram();
    board::exit(if succeeded { 0 } else { 1 })
}

fn generator() -> jobs::Generator {
    jobs::Generator::from_seed(black_box(*b"any sixteen byte"))
}

/// Two fixes, each with a fit of its own.
#[cfg(not(any(feature = "exported", feature = "plain")))]
#[inline(never)]
fn estimate() -> Option<()> {
    let mut locator = beacons::locator(beacons::search().ok()?, generator());
    for ranges in black_box(&[[6.1, 4.4], [3.5, 4.3]]) {
        locator.retarget(Posterior { ranges: *ranges });
        while !locator.advance(32, beacons::TOURS).ok()? {}
        black_box(&beacons::Fix::new(&locator));
    }
    Some(())
}

#[cfg(any(feature = "exported", feature = "plain"))]
#[inline(never)]
fn estimate() -> Option<()> {
    use regenmc::*;
    #[cfg(feature = "exported")]
    let (kernel, quantities) = (jobs::tuned::kernel().ok()?, beacons::quantities);
    #[cfg(not(feature = "exported"))]
    let (kernel, quantities) = {
        let p0 = MetropolisHastings::new(RandomWalk::new(0.4).ok()?);
        let p1 = Teleport::new(Normal::new([1.5, 0.0], 3.0).ok()?, 1.0).ok()?;
        (p0.then(p1), |&[x, _]: &[f32; 2]| [x])
    };
    let chain = Chain::new(Posterior::SURVEYED, kernel, [0.0; 2], generator()).ok()?;
    let mut started = chain.tours_by_ticks(10_000, quantities);

    // Moving the tours out of their `Result` would put a second copy on the stack.
    let estimator = started.as_mut().ok()?.run(beacons::TOURS).ok()?;
    black_box(&estimator.means());
    black_box(&estimator.log_evidence());
    Some(())
}

/// Prints the bytes of statics, and of stack that no longer hold the paint of `cortex-m-rt`.
#[inline(never)]
fn print_ram() {
    #[cfg(target_arch = "arm")]
    {
        unsafe extern "C" {
            static _ram_start: u32;
            static _stack_end: u32;
            static _stack_start: u32;
        }
        let (bottom, top) = (&raw const _stack_end, &raw const _stack_start);
        let mut word = bottom;
        // SAFETY: all from `bottom` to `top` is RAM, and this call has used some of it.
        while unsafe { word.read_volatile() } == cortex_m_rt::STACK_PAINT_VALUE {
            word = word.wrapping_add(1);
        }
        let statics = bottom.addr() - (&raw const _ram_start).addr();
        let mut bytes = statics + top.addr() - word.addr();
        // By hand, since `core::fmt` can panic.
        let mut digits = *b"0000000\n";
        for digit in digits.iter_mut().rev().skip(1) {
            (*digit, bytes) = (b'0' + (bytes % 10) as u8, bytes / 10);
        }
        if let Ok(mut out) = semihosting::io::stdout() {
            let _ = semihosting::io::Write::write(&mut out, &digits);
        }
    }
}
