use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use regenmc::density::bounded::{self, Interval};
use regenmc::density::log_pdf;
use regenmc::rand_core::SeedableRng;
use regenmc::{
    Chain, Compose, Error, Generator, MetropolisHastings, RandomWalk, Real, Scalar, StudentT,
    Teleport,
};

use crate::close;
use crate::tangent::{along, difference};

const MAPS: [&str; 4] = ["positive", "interval", "ordered", "simplex"];

fn interval() -> Interval<f64> {
    Interval::new(-2.0, 5.0).unwrap()
}

/// The parameters at three free coordinates, followed by the log-Jacobian.
fn map<R: Real<Scalar = f64>>(name: &str, x: &[R]) -> Vec<R> {
    let x = [x[0], x[1], x[2]];
    let each = |[a, b, c]: [(R, R); 3]| vec![a.0, b.0, c.0, a.1 + b.1 + c.1];
    let whole = |values: &[R], log_jacobian| [values, &[log_jacobian]].concat();
    match name {
        "positive" => each(x.map(bounded::positive)),
        "interval" => each(x.map(|x| interval().map(x))),
        "ordered" => whole(&bounded::ordered(x).0, bounded::ordered(x).1),
        _ => {
            let (weights, log_jacobian) = bounded::simplex::<R, 3, 4>(x);
            whole(&weights, log_jacobian)
        }
    }
}

fn check(name: &str, x: [f64; 3]) {
    let mapped = map(name, &x);
    let (log_jacobian, values) = mapped.split_last().unwrap();
    let slope = |i: usize, j: usize| difference(|x| map(name, x)[i], &x, j, 1e-5);
    let minor = |j: usize, k: usize| slope(1, j % 3) * slope(2, k % 3);
    let cofactor = |j| minor(j + 1, j + 2) - minor(j + 2, j + 1);
    let determinant: f64 = (0..3).map(|j| slope(0, j) * cofactor(j)).sum();
    assert!(close(determinant.ln(), *log_jacobian, 1e-7), "{name} at {x:?}");
    for j in 0..3 {
        for (i, tangent) in map(name, &along(&x, j)).iter().enumerate() {
            assert!(close(tangent.1, slope(i, j), 1e-7), "{name} at {x:?}, {i} by {j}");
        }
    }
    let back: Vec<f64> = match name {
        "positive" => values.iter().map(|&v| bounded::positive_inverse(v).unwrap()).collect(),
        "interval" => values.iter().map(|&v| interval().inverse(v).unwrap()).collect(),
        "ordered" => bounded::ordered_inverse(values.to_vec()).unwrap(),
        _ => bounded::simplex_inverse(values.to_vec()).unwrap(),
    };
    assert!(back.iter().zip(x).all(|(&back, x)| close(back, x, 1e-12)), "{name} at {x:?}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn jacobians_derivatives_and_inverses_agree(x in [-3.0..3.0, -3.0..3.0, -3.0..3.0]) {
        MAPS.iter().for_each(|name| check(name, x));
    }
}

#[test]
fn derivatives_are_right_where_the_branches_meet() {
    MAPS.iter().for_each(|name| check(name, [0.0; 3]));
}

#[test]
fn far_coordinates_stay_in_bounds_with_finite_jacobians() {
    let interval = Interval::new(0.1_f32, 0.7).unwrap();
    for (x, end) in [(-1e4, 0.1), (1e4, 0.7)] {
        let (value, log_jacobian) = interval.map(x);
        assert!(interval.inverse(value).is_ok() && (value - end).abs() <= f32::EPSILON * end);
        assert!(log_jacobian.is_finite() && log_jacobian.exp() == 0.0);
    }
    let ([first, second, third], log_jacobian) = bounded::simplex([60.0_f32, 0.0]);
    assert!(first == 1.0 && second == third && close(f64::from(third).ln(), -60.0, 1e-6));
    assert!(log_jacobian.is_finite());
    assert_eq!(Ok(Interval::unit()), Interval::new(0.0, 1.0));
}

/// Through each map, a normalised law whose density is NaN or +∞ at a bound.
fn singular_laws<F: Scalar>(x: F) -> [F; 4] {
    let (half, one) = (F::lit(0.5), F::lit(1.0));
    let (scale, positive) = bounded::positive(x);
    let (p, interval) = Interval::unit().map(x);
    let ([_, upper], ordered) = bounded::ordered([F::lit(0.0), x]);
    let ([a, b], simplex) = bounded::simplex([x]);
    [
        positive + log_pdf::gamma(scale, half, half),
        interval + log_pdf::beta(p, half, half),
        // The integral over the rate of this product is 1/4.
        ordered
            + log_pdf::exponential(upper, one)
            + log_pdf::exponential(one, upper)
            + F::lit(4.0).ln(),
        simplex - (a.ln() + b.ln()) * half - F::lit(core::f64::consts::PI).ln(),
    ]
}

#[test]
fn a_reference_with_heavy_tails_meets_no_bound() {
    fn run<F: Scalar>() {
        for law in 0..4 {
            let target = |x: &F| singular_laws(*x)[law];
            let (zero, one) = (F::lit(0.0), F::lit(1.0));
            let walk = MetropolisHastings::new(RandomWalk::new(F::lit(3.0)).unwrap());
            let cauchy = StudentT::new(zero, F::lit(2.0), one).unwrap();
            let kernel = walk.then(Teleport::new(cauchy, zero).unwrap());
            let chain = Chain::new(target, kernel, zero, Generator::seed_from_u64(1)).unwrap();
            let mut tours = chain.tours(|_| [one]).unwrap();
            let log_z = tours.run(20_000).unwrap().log_evidence().unwrap();
            assert!(log_z.value.abs() < log_z.error.unwrap() * F::lit(4.5), "{law}: {log_z:?}");
        }
    }
    run::<f32>();
    run::<f64>();
}

#[test]
fn bad_bounds_and_starts_are_refused() {
    for (low, high) in [(1.0, 1.0), (2.0, 1.0), (0.0, f32::NAN), (-3e38, 3e38)] {
        assert!(matches!(
            Interval::new(low, high),
            Err(Error::Parameter { name: "an interval", .. })
        ));
    }
    for value in [0.0, -1.0, f64::INFINITY, f64::NAN] {
        assert!(bounded::positive_inverse(value).is_err());
        assert!(Interval::unit().inverse(value).is_err());
    }
    let tied = bounded::ordered_inverse([1.0, 2.0, 2.0]);
    assert!(matches!(tied, Err(Error::Parameter { index: Some(2), .. })));
    let zero = bounded::simplex_inverse([0.5, 0.0, 0.5]);
    assert!(matches!(zero, Err(Error::Parameter { index: Some(1), .. })));
    let heavy = bounded::simplex_inverse([1.0, 2.0]);
    assert!(matches!(heavy, Err(Error::Parameter { name: "the sum of the weights", .. })));
}
