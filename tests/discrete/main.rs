//! The discrete module against exact matrices, closed forms and nominal rates.
#![cfg(feature = "alloc")]

/// Runs each test, a function generic over the float, in `f32` and in `f64`.
macro_rules! in_both_floats {
    ($($test:ident),* $(,)?) => {
        mod single { $(#[test] fn $test() { super::$test::<f32>().unwrap() })* }
        mod double { $(#[test] fn $test() { super::$test::<f64>().unwrap() })* }
    };
}

mod analysis;
mod build;
mod counts;
mod inference;
mod kernels;
mod large;
mod properties;
mod simulation;
#[cfg(feature = "faer")]
mod spectrum;
mod support;
