//! Tracing, and the batch target.
#![cfg(feature = "std")]

mod batches;
mod edges;
mod expression;
mod properties;
mod rows;
mod sampling;
mod untraced;

use regenmc::batch::{BatchTarget, Evaluation};
use regenmc::{Batched, Gradient, Scalar};

/// A density on a `Vec` of any float, with a gradient by dual numbers.
macro_rules! density {
    (|$x:ident| $body:expr) => {{
        #[derive(Clone, Copy)]
        struct Formula;
        impl<F: regenmc::Scalar> regenmc::Density<Vec<F>, F> for Formula {
            fn log_density<R: regenmc::Real<Scalar = F>>(&self, $x: &Vec<R>) -> R {
                $body
            }
        }
        impl<F: regenmc::Scalar> regenmc::Gradient<Vec<F>, F> for Formula {}
        Formula
    }};
}
use density;

/// The value, and then the gradient.
fn results<F: Scalar>(target: &impl Gradient<Vec<F>, F>, x: &[F]) -> Vec<F> {
    let (x, mut gradient) = (x.to_vec(), x.to_vec());
    let value = target.gradient::<F>(&x, &mut gradient);
    [vec![value], gradient].concat()
}

/// The same, computed in lanes.
fn results_in_lanes<F: Scalar>(target: &Batched<Vec<F>, F>, x: &[F]) -> Vec<F> {
    let (mut values, mut gradients) = ([F::lit(0.0); 2], x.repeat(2));
    target.gradients(&x.repeat(2), &mut values, &mut gradients).unwrap();
    [&values[1..], &gradients[x.len()..]].concat()
}

#[track_caller]
fn operations<F: Scalar>(target: &Batched<Vec<F>, F>) -> u64 {
    match target.evaluation() {
        Evaluation::Traced { operations } => operations,
        other => panic!("{other}"),
    }
}

/// Each is within `tolerance` of what is expected, relatively above 1, or equal, or NaN with it.
#[track_caller]
fn assert_close<F: Scalar>(found: &[F], expected: &[F], tolerance: f64) {
    let close = |(a, b): (&F, &F)| {
        let (a, b) = (a.as_f64(), b.as_f64());
        let near = b.is_finite() && (a - b).abs() <= tolerance * b.abs().max(1.0);
        near || a == b || a.is_nan() && b.is_nan()
    };
    let all = found.len() == expected.len() && found.iter().zip(expected).all(close);
    assert!(all, "{found:?}, not {expected:?}");
}

/// Traces the density at `x`, and compares its program there with its dual numbers.
#[track_caller]
fn agrees_with_duals<F: Scalar>(
    density: impl Gradient<Vec<F>, F> + Send + Sync + 'static,
    x: &[F],
    epsilons: f64,
) -> Batched<'static, Vec<F>, F> {
    let (expected, tolerance) = (results(&density, x), epsilons * F::epsilon().as_f64());
    let traced = Batched::traced(density, &x.to_vec()).unwrap();
    operations(&traced);
    assert_close(&results(&traced, x), &expected, tolerance);
    assert_close(&results_in_lanes(&traced, x), &expected, tolerance);
    traced
}
