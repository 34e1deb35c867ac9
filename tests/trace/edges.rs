//! Kinks, ties and values that are not finite; and every function that the library offers.

use regenmc::batch::BatchTarget;
use regenmc::density::{Either, bounded, log_pdf, special};
use regenmc::{Batched, Density, Gradient, Mixture, Normal, Real, Scalar, StudentT, Uniform};

use crate::{agrees_with_duals, assert_close, density, results, results_in_lanes};

/// The program has this value and gradient at `x`, in both floats, alone and as each of many rows.
macro_rules! gives {
    ($x:expr, $expected:expr, |$name:ident| $body:expr) => {{
        const ROWS: usize = 40;
        fn formula<R: Real>($name: &[R]) -> R {
            $body
        }
        fn check<F: Scalar>() {
            let (x, expected) = ($x.map(F::lit), $expected.map(F::lit));
            let one = Batched::traced(density!(|x| formula(x)), &x.to_vec()).unwrap();
            let rows = density!(|x| {
                x.chunks(x.len() / ROWS).fold(R::lit(0.0), |sum, row| sum + formula(row))
            });
            let many = Batched::traced(rows, &x.repeat(ROWS)).unwrap();
            compare(&one, &x, &expected);
            let total = [vec![expected[0] * F::lit(ROWS as f64)], expected[1..].repeat(ROWS)];
            compare(&many, &x.repeat(ROWS), &total.concat());
        }
        check::<f32>();
        check::<f64>();
    }};
}

#[track_caller]
fn compare<F: Scalar>(traced: &Batched<Vec<F>, F>, x: &[F], expected: &[F]) {
    crate::operations(traced);
    assert_close(&results(traced, x), expected, 16.0 * F::epsilon().as_f64());
    assert_close(&results_in_lanes(traced, x), expected, 16.0 * F::epsilon().as_f64());
}

const INFINITY: f64 = f64::INFINITY;

#[test]
fn a_discarded_branch_does_not_reach_the_gradient() {
    gives!([-2.0, 3.0], [-6.0, 3.0, -2.0], |x| {
        R::select(x[0].is_gt(R::lit(0.0)), x[0].sqrt().ln() * x[1], x[0] * x[1])
    });
    gives!([0.0, 3.0], [3.0, 0.0, 1.0], |x| {
        R::select(x[0].is_eq(R::lit(0.0)), x[1], (x[1] / x[0]).square() * x[1])
    });
    gives!([1000.0, 2.0], [2.0, 0.0, 1.0], |x| (x[0].exp().exp() * x[1]).min(x[1]));
}

#[test]
fn ties_follow_the_first_operand_or_share_evenly() {
    gives!([1.0, 1.0], [1.0, 1.0, 0.0], |x| x[0].min(x[1]));
    gives!([1.0, 1.0], [1.0, 0.0, 1.0], |x| x[1].max(x[0]));
    gives!([0.0], [0.0, 1.0], |x| x[0].abs());
    gives!([0.0], [2_f64.ln(), 0.5], |x| x[0].softplus());
    gives!([1.0, 1.0], [1.0 + 2_f64.ln(), 0.5, 0.5], |x| x[0].log_add_exp(x[1]));
    gives!([1.0, 1.0], [1.0 + 2_f64.ln(), 0.5, 0.5], |x| special::log_sum_exp(x));
}

#[test]
fn an_infinite_slope_meets_a_zero() {
    gives!([0.0], [0.0, INFINITY], |x| x[0].sqrt());
    gives!([0.0, 0.0], [0.0, 0.0, 0.0], |x| (x[0].square() + x[1].square()).sqrt());
    gives!([0.0, 2.0], [2.0, 0.0, 1.0], |x| x[0].sqrt() * R::lit(0.0) + x[1]);
    gives!([3.0, 2.0], [2.0, 0.0, 1.0], |x| (x[0] * R::lit(0.0)).sqrt() + x[1]);
    // The diagonal of a matrix of distances.
    gives!([3.0, 2.0], [2.0, 0.0, 1.0], |x| {
        let distances = x.iter().zip(x).map(|(&a, &b)| (a - b).abs().sqrt());
        distances.fold(x[1], |sum, distance| sum + distance)
    });
    // A component of weight 0 in a mixture.
    gives!([3.0, 2.0], [2.0, 0.0, 1.0], |x| (x[0] + R::lit(0.0).ln()).log_add_exp(x[1]));
}

#[test]
fn rounding_does_not_carry_a_zero_out_of_a_domain() {
    // x/x and 10·0.1 are 1, but not by a reciprocal or in a fused product.
    let share = density!(|x| {
        let (weight, total) = (x[0].exp(), x[0].exp() + x[1].exp());
        x[1] / total + (R::lit(1.0) - weight / total).ln()
    });
    let clamped = density!(|x| (R::lit(1.0) - x[0].min(R::lit(10.0)) * R::lit(0.1)).ln());
    let underflow = density!(|x| x[0].exp().ln() - (x[0].exp() + x[1].exp()).ln());
    let start = vec![0.0; 2];
    for traced in
        [Batched::traced(share, &start).unwrap(), Batched::traced(clamped, &start).unwrap()]
    {
        crate::operations(&traced);
        for far in 40..60 {
            assert_eq!(results_in_lanes(&traced, &[far.into(), 0.0])[0], -INFINITY);
        }
    }
    // Not +∞, which would stop a tuned kernel.
    assert!(
        results_in_lanes(&Batched::traced(underflow, &start).unwrap(), &[-800.0; 2])[0].is_nan()
    );
}

/// Sums of 40 rows that take one logarithm for many, where some rows have extreme values.
fn joined_logarithms<F: Scalar>(huge: f64) {
    fn check<F: Scalar>(
        density: impl Gradient<Vec<F>, F> + Copy + Send + Sync + 'static,
        odd: &[f64],
    ) {
        let usual: Vec<_> = (0..41).map(|i| F::lit(1.5 + f64::from(i).sin())).collect();
        let traced = agrees_with_duals(density, &usual, 64.0);
        for (&a, &b) in odd.iter().flat_map(|a| odd.iter().map(move |b| (a, b))) {
            let mut x = usual.clone();
            x[20..24].copy_from_slice(&[a, a, b, b].map(F::lit));
            let expected = results(&density, &x);
            let compared = if expected[0].is_finite() { x.len() + 1 } else { 1 };
            for found in [results(&traced, &x), results_in_lanes(&traced, &x)] {
                assert_close(
                    &found[..compared],
                    &expected[..compared],
                    64.0 * F::epsilon().as_f64(),
                );
            }
            // Neither the gradient nor a neighbour's fall-back changes a bit of a value.
            let mut values = [F::lit(0.0); 2];
            traced.log_densities(&[&x[..], &usual].concat(), &mut values).unwrap();
            assert_close(&values, &[&x, &usual].map(|x| results_in_lanes(&traced, x)[0]), 0.0);
        }
    }
    // Two faint factors leave a product few digits, and two huge ones bring it back into range.
    let faint = F::min_positive().as_f64().sqrt() * F::epsilon().as_f64().powf(0.45);
    let odd = [0.7, 0.0, -2.0, huge, 1.0 / huge, faint, INFINITY, -INFINITY, f64::NAN];
    check::<F>(density!(|x| x.iter().fold(R::lit(0.0), |sum, x| sum + x.ln())), &odd);
    check::<F>(density!(|x| x.iter().fold(R::lit(0.0), |sum, x| sum - x.softplus())), &odd);
    let pairs = density!(|x| x.windows(2).fold(R::lit(0.0), |sum, x| sum + x[0].log_add_exp(x[1])));
    check::<F>(pairs, &odd);

    // Terms far below epsilon keep their digits.
    let tails = density!(|x| x.iter().fold(R::lit(0.0), |sum, x| sum + x.softplus()));
    let x = vec![F::lit(-60.0); 40];
    let found = results_in_lanes(&Batched::traced(tails, &x).unwrap(), &x);
    let ratios = [found[0].as_f64() / 40.0, found[1].as_f64()].map(|x| x * 60_f64.exp());
    assert_close(&ratios, &[1.0; 2], 16.0 * F::epsilon().as_f64());
}

#[test]
fn a_sum_of_logarithms_holds_where_its_product_does_not() {
    joined_logarithms::<f32>(1e25);
    joined_logarithms::<f64>(1e200);
}

#[test]
fn a_product_that_the_gradient_needs_too_is_still_fused() {
    // The slope by x[1] is x[0]·0.1, which the value has only as a part of a sum.
    let density = density!(|x| (x[0] * R::lit(0.1) - x[2]).abs() + x[0] * x[1] * R::lit(0.1));
    let (x, mut value) = (vec![10.0, 0.0, 1.0], [0.0]);
    let traced = Batched::traced(density, &x).unwrap();
    traced.log_densities(&x, &mut value).unwrap();
    assert_eq!([value[0], results_in_lanes(&traced, &x)[0]], [10_f64.mul_add(0.1, -1.0); 2]);
}

#[test]
fn a_parameter_that_is_never_used_has_slope_zero() {
    gives!([5.0, 2.0, 7.0], [4.0, 0.0, 4.0, 0.0], |x| x[1].square());
    gives!([5.0], [1.5, 0.0], |_x| R::lit(1.5));
}

#[test]
fn a_power_has_its_slopes_at_a_base_of_zero() {
    for (y, value, slope) in
        [(2.0, 0.0, 0.0), (1.0, 0.0, 1.0), (0.5, 0.0, INFINITY), (0.0, 1.0, 0.0)]
    {
        let traced = agrees_with_duals(density!(|x| x[0].powf(x[1])), &[0.0, y], 0.0);
        assert_eq!(results(&traced, &[0.0, y]), [value, slope, 0.0]);
    }
    let curve = density!(|p| {
        let (zero, one, power) = (R::lit(0.0), R::lit(1.0), special::logistic(p[1]));
        let mut sum = log_pdf::normal(p[0], zero, one) + log_pdf::normal(p[1], zero, one);
        for [x, y] in [[0.0, 0.0], [1.0, 1.0], [4.0, 2.0]].map(|row| row.map(R::lit)) {
            sum += log_pdf::normal(y, (p[0].exp() * x).powf(power), R::lit(0.5));
        }
        sum
    });
    agrees_with_duals(curve, &[0.3, 0.2], 64.0);
    assert_close(&results(&curve, &[0.3, 0.2])[1..], &[-3.6966, -2.4881], 2e-5);
}

/// One of the library's functions, of three free coordinates.
struct Part(usize);

impl<F: Scalar> Density<Vec<F>, F> for Part {
    fn log_density<R: Real<Scalar = F>>(&self, x: &Vec<R>) -> R {
        let ((a, first), (b, second)) = (bounded::positive(x[0]), bounded::positive(x[1]));
        let (p, third) = bounded::Interval::unit().map(x[2]);
        let (origin, two) = (vec![F::lit(0.5); 3], F::lit(2.0));
        let normal = |sd| Normal::new(origin.clone(), F::lit(sd)).unwrap();
        let student = |dof| StudentT::new(origin.clone(), two, F::lit(dof)).unwrap();
        match self.0 {
            0 => log_pdf::normal(x[2], x[0], b) + first + second + third,
            1 => log_pdf::student_t(x[2], a, x[1], b),
            2 => log_pdf::cauchy(x[2], x[0], b),
            3 => log_pdf::exponential(a, b),
            4 => log_pdf::gamma(p, a, b),
            5 => log_pdf::beta(p, a, b),
            6 => log_pdf::bernoulli_logit(true, x[0]) + log_pdf::bernoulli_logit(false, x[1]),
            7 => [0, 3, 20, 40].iter().fold(third, |sum, &k| sum + log_pdf::binomial(k, 40, p)),
            8 => [0, 3, 20].iter().fold(first, |sum, &k| sum + log_pdf::poisson(k, a)),
            9 => special::ln_gamma(a) + special::ln_beta(a, b) + special::logit(p),
            10 => special::log_sum_exp(x) + special::logistic(x[0]) * special::ln_logistic(x[1]),
            11 => {
                let (ordered, jacobian) = bounded::ordered([x[0], x[1], x[2]]);
                ordered[2].tanh() + jacobian
            }
            12 => {
                let ([w, _, _, last], jacobian) = bounded::simplex([x[0], x[1], x[2]]);
                w.powi(-2) * last.recip().ln() + jacobian
            }
            13 => Mixture::new([(two, normal(1.0)), (two, normal(3.0))]).unwrap().log_density(x),
            14 => {
                let laws = [3.0, 3.0, 4.5].map(|dof| (two, student(dof)));
                Mixture::new(laws).unwrap().log_density(x)
            }
            15 => {
                let laws = [(two, Either::Left(normal(1.0))), (two, Either::Right(student(3.0)))];
                Mixture::new(laws).unwrap().log_density(x)
            }
            _ => Uniform::new(vec![F::lit(-9.0); 3], vec![F::lit(9.0); 3]).unwrap().log_density(x),
        }
    }
}

impl<F: Scalar> Gradient<Vec<F>, F> for Part {}

fn every_part<F: Scalar>() {
    // Small and large shapes take different branches, and one trace must hold them all.
    let points = [[0.3, -0.4, 0.9], [3.5, 3.0, -0.2], [-1.0, 4.0, 0.0]].map(|x| x.map(F::lit));
    for part in 0..17 {
        let traced = agrees_with_duals(Part(part), &points[0], 2000.0);
        for x in &points[1..] {
            let tolerance = 2000.0 * F::epsilon().as_f64();
            assert_close(&results_in_lanes(&traced, x), &results(&Part(part), x), tolerance);
        }
    }
}

#[test]
fn every_function_of_the_library_is_traced() {
    every_part::<f32>();
    every_part::<f64>();
}
