//! What the programs need from a board: an entry point, a console and a count of instructions.
#![no_std]

#[cfg(target_arch = "arm")]
pub use cortex_m_rt::entry;
#[cfg(target_arch = "riscv32")]
pub use riscv_rt::entry;
pub use semihosting::{println, process::exit};

/// Runs `work`, and counts its instructions under QEMU: up to 600 million, to within 63.
#[cfg(target_arch = "arm")]
pub fn count<T>(work: impl FnOnce() -> T) -> (T, u32) {
    use cortex_m::peripheral::{SYST, syst::SystClkSource};
    const TOP: u32 = 0xff_ffff;
    const MEGAHERTZ: u64 = if cfg!(target_abi = "eabihf") { 25 } else { 16 };

    // SAFETY: nothing else uses SysTick.
    let mut timer = unsafe { cortex_m::Peripherals::steal() }.SYST;
    timer.set_clock_source(SystClkSource::Core);
    timer.set_reload(TOP);
    timer.enable_counter();
    let start = SYST::get_current();
    let result = opaque(work);
    let ticks = start.wrapping_sub(SYST::get_current()) & TOP;
    (result, (u64::from(ticks) * 1000 / MEGAHERTZ) as u32)
}

/// Runs `work`, and counts its instructions.
#[cfg(target_arch = "riscv32")]
pub fn count<T>(work: impl FnOnce() -> T) -> (T, u32) {
    let start = riscv::register::minstret::read();
    let result = opaque(work);
    (result, riscv::register::minstret::read().wrapping_sub(start) as u32)
}

/// Keeps the compiler from moving `work` past a reading of the counter.
#[inline(never)]
fn opaque<T>(work: impl FnOnce() -> T) -> T {
    core::hint::black_box(core::hint::black_box(work)())
}

/// Defines a panic handler that prints the message and exits with a failure.
#[macro_export]
macro_rules! report_panics {
    () => {
        #[panic_handler]
        fn panic(info: &core::panic::PanicInfo) -> ! {
            $crate::println!("{info}");
            $crate::exit(101)
        }
    };
}

/// Defines a panic handler that cannot be linked. So a program that links cannot panic.
#[macro_export]
macro_rules! forbid_panics {
    () => {
        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo) -> ! {
            unsafe extern "C" {
                safe fn a_panic_is_reachable() -> !;
            }
            a_panic_is_reachable()
        }
    };
}
