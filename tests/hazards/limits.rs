//! The laws of `log_pdf`, as their parameters overflow and underflow.

use regenmc::Scalar;
use regenmc::density::log_pdf::*;

/// Every law at `x`, with each parameter that must be positive set to `size` in turn.
fn laws<F: Scalar>(x: F, size: F) -> [F; 10] {
    let two = F::lit(2.0);
    [
        normal(x, two, size),
        student_t(x, two, two, size),
        cauchy(x, two, size),
        exponential(x, size),
        gamma(x, size, two),
        gamma(x, two, size),
        gamma(x, size, size),
        beta(x, size, two),
        beta(x, two, size),
        beta(x, size, size),
    ]
}

fn limits<F: Scalar>() {
    let [zero, x, two, infinity, nan] = [0.0, 0.25, 2.0, f64::INFINITY, f64::NAN].map(F::lit);
    for size in [zero, infinity] {
        assert_eq!(laws(x, size), [-infinity; 10]);
        assert!(laws(nan, size).iter().all(|value| value.is_nan()));
        assert_eq!(poisson(3, size), -infinity);
    }
    for size in [-two, -infinity, nan] {
        assert!(laws(x, size).iter().all(|value| value.is_nan()));
        assert!(student_t(x, size, infinity, two).is_nan() && poisson(3, size).is_nan());
    }
    for far in [infinity, -infinity] {
        assert_eq!(
            [normal(x, far, two), student_t(x, two, far, two), cauchy(x, far, two)],
            [-infinity; 3]
        );
    }
    assert_eq!(
        [poisson(0, infinity), poisson(50, infinity), student_t(x, zero, two, two)],
        [-infinity; 3]
    );
    assert!(normal(two, two, zero).is_nan());
    // Both sides are sums of terms up to ln `tiny`, which cancel.
    let (tiny, half) = (F::min_positive(), F::lit(0.5));
    let close = |a: F, b: F| (a - b).abs() <= F::epsilon() * F::lit(4.0) * tiny.ln().abs();
    assert!(close(student_t(x, infinity, two, two), normal(x, two, two)));
    assert!(close(gamma(tiny, half, tiny), -F::lit(std::f64::consts::PI).ln() * half));
}

#[test]
fn a_limit_is_minus_infinity_and_a_mistake_is_nan() {
    limits::<f32>();
    limits::<f64>();
}
