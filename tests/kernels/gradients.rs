//! Dual numbers against derivatives in closed form.

use regenmc::check::{self, Failure};
use regenmc::density::{Component, WithGradient, log_pdf, special};
use regenmc::{Density, Gradient, Mixture, Noise, Normal, Real, Scalar};

use crate::models::Model;
use crate::rng;

/// The function of x and y with this index.
struct Function(usize);

impl<F: Scalar> Density<[F; 2], F> for Function {
    fn log_density<R: Real<Scalar = F>>(&self, &[x, y]: &[R; 2]) -> R {
        let two = F::lit(2.0);
        match self.0 {
            0 => x * y - x / y + (-y),
            1 => (x * two + two) / two - (y - two),
            2 => x.sqrt() + y.exp(),
            3 => x.ln() + y.exp_m1(),
            4 => x.ln_1p() + y.abs(),
            5 => x.sin() + y.cos(),
            6 => y.atan2(x),
            7 => x.powf(y),
            8 => x.tanh() + y.powi(-3),
            9 => x.log_add_exp(y),
            10 => x.max(y) + y.softplus(),
            11 => log_pdf::normal(R::lit(0.0), y, x),
            12 => special::log_sum_exp(&[x, R::lit(0.0).ln(), y]) + R::lit(0.0).sqrt(),
            13 => special::ln_gamma(x) + special::ln_logistic(y),
            14 => x.tanh() + y.softplus(),
            _ => x + R::from_fn(|lane| y.lane(lane)),
        }
    }
}

impl<F: Scalar> Gradient<[F; 2], F> for Function {}

fn assert_gradient<F: Scalar>(index: usize, x: [f64; 2], expected: [f64; 2]) {
    let (x, mut gradient) = (x.map(F::lit), [F::lit(9.0); 2]);
    let value: F = Function(index).gradient(&x, &mut gradient);
    assert_eq!(value, Function(index).log_density::<F>(&x), "the value of function {index}");
    for (found, expected) in gradient.into_iter().zip(expected) {
        let margin = 32.0 * F::epsilon().as_f64() * (1.0 + expected.abs());
        assert!((found.as_f64() - expected).abs() < margin, "{index}: {found:?} for {expected}");
    }
}

fn closed_forms<F: Scalar>() {
    let (x, y) = (0.75_f64, -1.25_f64);
    let logistic = |t: f64| 1.0 / (1.0 + (-t).exp());
    let radius = x * x + y * y;
    let expected = [
        [y - 1.0 / y, x + x / (y * y) - 1.0],
        [1.0, -1.0],
        [0.5 / x.sqrt(), y.exp()],
        [1.0 / x, y.exp()],
        [1.0 / (1.0 + x), -1.0],
        [x.cos(), -y.sin()],
        [-y / radius, x / radius],
        [y * x.powf(y - 1.0), x.powf(y) * x.ln()],
        [x.cosh().powi(-2), -3.0 * y.powi(-4)],
        [logistic(x - y), logistic(y - x)],
        [1.0, logistic(y)],
        [y * y / x.powi(3) - 1.0 / x, -y / (x * x)],
        [logistic(x - y), logistic(y - x)],
    ];
    for (index, expected) in expected.into_iter().enumerate() {
        assert_gradient::<F>(index, [x, y], expected);
    }
    // Smooth functions that are computed by cases are right where the cases meet.
    assert_gradient::<F>(9, [1.0, 1.0], [0.5, 0.5]);
    assert_gradient::<F>(12, [1.0, 1.0], [0.5, 0.5]);
    assert_gradient::<F>(13, [1.0, 0.0], [-0.577_215_664_901_532_9, 0.5]);
    assert_gradient::<F>(14, [0.0, 0.0], [1.0, 0.5]);
}

#[test]
fn duals_give_the_derivative_of_every_operation() {
    closed_forms::<f32>();
    closed_forms::<f64>();
}

#[test]
fn a_value_that_went_through_plain_floats_has_no_derivative() {
    let mut gradient = [0.0_f64; 2];
    assert_eq!(Function(15).gradient(&[1.0, 2.0], &mut gradient), 3.0);
    assert!(gradient[1].is_nan());
}

#[test]
fn passes_cover_any_dimension() {
    for dimension in 1..=13 {
        let x: Vec<f64> = (0..dimension).map(f64::from).collect();
        let mut gradient = vec![f64::NAN; x.len()];
        let _: f64 = Model::correlated(0.0).gradient(&x, &mut gradient);
        assert_eq!(gradient, x.iter().map(|x| 3.0 - x).collect::<Vec<_>>());
    }
}

/// At random points and on scales from 10⁻⁴ to 10⁴, the true gradient passes, and one whose last
/// entry is off by the factor `fault` does not.
fn differences<F: Scalar>(fault: f64) {
    let mut rng = rng(1);
    for (first, ratio) in [(1.0_f64, 1.0_f64), (1e-4, 1e4), (1e4, 1e-4)] {
        let target = Model::Normal { first, ratio, rho: 0.5 };
        let faulty = WithGradient::new(target, |x: &Vec<F>, gradient| {
            let _: F = target.gradient(x, gradient);
            gradient[2] *= F::lit(fault);
        });
        for _ in 0..100 {
            let mut near = |centre: f64| centre + Noise::<f64>::uniform(&mut rng);
            let x = vec![
                near(0.0) * first,
                near(0.0) * first * ratio,
                near(5.0) * first * ratio.powi(2),
            ];
            let x: Vec<F> = x.into_iter().map(F::lit).collect();
            for target in [target, Model::Cauchy] {
                check::gradient(&target, &x).unwrap();
            }
            let failure = check::gradient(&faulty, &x);
            assert!(matches!(failure, Err(Failure::Gradient { index: 2, .. })), "{x:?}");
        }
    }
    check::gradient(&Model::correlated(0.5), &vec![F::lit(3.0); 3]).unwrap();
    for index in 0..15 {
        check::gradient(&Function(index), &[0.75, -1.25].map(F::lit)).unwrap();
    }
    assert!(check::gradient(&Function(15), &[F::lit(1.0); 2]).is_err());
}

#[test]
fn differences_pass_a_true_gradient_and_fail_a_false_one() {
    differences::<f32>(1.03);
    differences::<f64>(1.0001);
}

#[test]
fn the_check_of_a_gradient_needs_room() {
    let message = |x: f64| check::gradient(&Model::Exponential, &vec![x]).unwrap_err().to_string();
    assert!(message(-1.0).contains("inside the support"));
    assert!(message(1e-300).contains("edge of the support"));
    assert!(message(f64::NAN).contains("finite"));
    check::gradient(&Model::Exponential, &vec![1e-6]).unwrap();
}

#[test]
fn a_mixture_has_its_gradient_where_two_components_tie() -> Result<(), Box<dyn std::error::Error>> {
    struct Twins(Mixture<[Component<Normal<f64>>; 2], Normal<f64>>);
    impl Density<f64> for Twins {
        fn log_density<R: Real<Scalar = f64>>(&self, x: &R) -> R {
            self.0.log_density(x)
        }
    }
    impl Gradient<f64> for Twins {}

    let mixture = Mixture::new([(1.0, Normal::new(-2.0, 1.0)?), (1.0, Normal::new(2.0, 1.0)?)])?;
    Ok(check::gradient(&Twins(mixture), &0.0)?)
}
