//! Kernels, chains, estimates and runs against exact matrices and closed forms.
//!
//! The long studies are ignored: `cargo test --release --test core -- --ignored --nocapture`.

/// Makes tests of functions that are generic over the float, in `f32` and in `f64`.
macro_rules! in_both_floats {
    ($($test:ident),+ $(,)?) => {
        mod single {
            $(#[test] fn $test() { super::$test::<f32>().unwrap() })+
        }
        mod double {
            $(#[test] fn $test() { super::$test::<f64>().unwrap() })+
        }
    };
}

#[cfg_attr(not(feature = "alloc"), allow(dead_code))]
mod models;

mod bad_input;

mod calibration;
mod chains;
mod embedded;
mod estimates;
mod layout;
mod verdicts;

#[cfg(feature = "alloc")]
mod checks;
#[cfg(feature = "alloc")]
mod exact;
#[cfg(feature = "std")]
mod large;
#[cfg(feature = "alloc")]
mod memory;
#[cfg(feature = "alloc")]
mod runs;
#[cfg(feature = "alloc")]
mod states;
#[cfg(feature = "alloc")]
mod studies;

type Outcome = Result<(), Box<dyn std::error::Error>>;
