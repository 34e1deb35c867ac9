//! Log-densities and tails against SciPy and mpmath.

use regenmc::density::log_cdf::{self, Tails};
use regenmc::density::{cholesky, log_pdf};
use regenmc::{Batched, Density, Gradient, Real, Scalar};

use crate::Outcome;
use crate::table::{close, table};

/// The log-density and the tails.
#[inline(never)]
fn law<R: Real>(name: &str, x: &[R]) -> (R, Tails<R>) {
    let count = |i: usize| x[i].lane(0).as_f64() as u64;
    macro_rules! both {
        ($($name:ident($($argument:expr),*))*) => {
            match name {
                $(stringify!($name) => (log_pdf::$name($($argument),*), log_cdf::$name($($argument),*)),)*
                _ => panic!("no law is named {name}"),
            }
        };
    }
    both! {
        normal(x[0], x[1], x[2]) student_t(x[0], x[1], x[2], x[3]) cauchy(x[0], x[1], x[2])
        laplace(x[0], x[1], x[2]) half_normal(x[0], x[1]) half_cauchy(x[0], x[1])
        half_student_t(x[0], x[1], x[2]) exponential(x[0], x[1]) log_normal(x[0], x[1], x[2])
        gamma(x[0], x[1], x[2]) inverse_gamma(x[0], x[1], x[2]) weibull(x[0], x[1], x[2])
        beta(x[0], x[1], x[2]) uniform(x[0], x[1], x[2]) poisson(count(0), x[1])
        binomial(count(0), count(1), x[2]) negative_binomial(count(0), x[1], x[2])
    }
}

fn density<F: Scalar>(name: &str, x: &mut [F]) -> F {
    let count = |x: F| x.as_f64() as u64;
    match name {
        "von_mises" => log_pdf::von_mises(x[0], x[1], x[2]),
        "poisson_log" => log_pdf::poisson_log(count(x[0]), x[1]),
        "binomial_logit" => log_pdf::binomial_logit(count(x[0]), count(x[1]), x[2]),
        "categorical" => log_pdf::categorical(count(x[0]) as usize, &x[1..]),
        "categorical_logit" => log_pdf::categorical_logit(count(x[0]) as usize, &x[1..]),
        "dirichlet" => log_pdf::dirichlet(&x[..3], &x[3..]),
        "multivariate_normal" => {
            let (residuals, matrix) = x.split_at_mut(3);
            cholesky::factor_in_place(matrix);
            log_pdf::multivariate_normal(residuals, matrix)
        }
        _ => {
            cholesky::factor_in_place(&mut x[1..]);
            log_pdf::lkj(&x[1..], x[0])
        }
    }
}

/// Compares each row's last `count` numbers with what `found` makes of the others.
fn compare<F: Scalar>(
    text: &str,
    count: usize,
    roundings: f64,
    found: fn(&str, &mut [F]) -> Vec<F>,
) {
    for (name, numbers) in table(text) {
        let (x, expected) = numbers.split_at(numbers.len() - count);
        let found = found(name, &mut x.iter().map(|&x| F::lit(x)).collect::<Vec<_>>());
        for (found, &expected) in found.iter().rev().zip(expected.iter().rev()) {
            let near = close(found.as_f64(), expected, roundings * F::epsilon().as_f64());
            assert!(near, "{name}{x:?} gives {found:?}, not {expected}");
        }
    }
}

fn values_match<F: Scalar>() {
    let all = |name: &str, x: &mut [F]| {
        let (density, Tails { lower, upper }) = law(name, x);
        vec![density, lower, upper]
    };
    // SciPy's own lower tail of a folded law cancels near 0.
    compare(include_str!("laws.txt"), 3, 1000.0, all);
    compare::<F>(include_str!("densities.txt"), 1, 200.0, |name, x| vec![density(name, x)]);
    // A shape of 2,000, or a complement of 1/1,000, costs that many roundings.
    compare(include_str!("far_tails.txt"), 2, 4000.0, all);
}

#[test]
fn values_match_the_reference() {
    values_match::<f64>();
    values_match::<f32>();
}

#[test]
fn invalid_parameters_give_nan() {
    for (name, numbers) in table(include_str!("laws.txt")).filter(|row| row.1.last() < Some(&0.0)) {
        let mut x = numbers[..numbers.len() - 3].to_vec();
        for bad in [f64::NAN, if name == "uniform" { f64::NAN } else { -1.0 }] {
            *x.last_mut().unwrap() = bad;
            let (density, tails) = law(name, &x);
            assert!(density.is_nan(), "{name}{x:?}");
            assert!(tails.upper.is_nan() || name == "binomial" && x[0] >= x[1], "{name}{x:?}");
        }
    }
}

#[test]
fn an_interval_keeps_its_digits_in_either_tail() {
    let at = |x: f64| log_cdf::normal(x, 0.0, 1.0);
    // Between 40 and 41 lies all but e⁻⁴⁰ of what lies beyond 40.
    assert!(close(at(40.0).until(at(41.0)), at(40.0).upper, 1e-15));
    assert!(close(at(-41.0).until(at(-40.0)), at(40.0).upper, 1e-15));
    assert!(close(at(-1.0).until(at(1.0)), libm::erf(0.5_f64.sqrt()).ln(), 1e-15));
    assert_eq!(at(f64::NEG_INFINITY).until(at(f64::INFINITY)), 0.0);
    assert_eq!(at(2.0).until(at(2.0)), f64::NEG_INFINITY);
}

/// The sum of a law's three figures, in the arguments after its `counts`.
struct Figures(&'static str, Vec<f64>);

impl Density<Vec<f64>> for Figures {
    fn log_density<R: Real<Scalar = f64>>(&self, x: &Vec<R>) -> R {
        let all: Vec<_> = self.1.iter().map(|&k| R::lit(k)).chain(x.iter().copied()).collect();
        let (density, tails) = law(self.0, &all);
        density + tails.lower + tails.upper * 2.0
    }
}

#[test]
fn traced_slopes_match_differences() -> Outcome {
    let rows = table(include_str!("laws.txt")).map(|row| (row, 3));
    let rows = rows.chain(table(include_str!("far_tails.txt")).map(|row| (row, 2)));
    for ((name, numbers), figures) in rows.filter(|row| row.0.1.iter().all(|x| x.is_finite())) {
        let counts =
            ["poisson", "negative_binomial", "binomial"].iter().position(|&law| law == name);
        let (counts, x) =
            numbers[..numbers.len() - figures].split_at(counts.map_or(0, |i| i.max(1)));
        let (law, x) = (Figures(name, counts.to_vec()), x.to_vec());
        if name == "laplace" && x[0] == x[1] || name == "beta" && x[0] > 0.99 {
            // A kink, or a difference that would cross the bound.
            continue;
        }
        let mut slopes = x.clone();
        let traced = Batched::traced(Figures(name, counts.to_vec()), &x)?;
        assert!(matches!(traced.evaluation(), regenmc::batch::Evaluation::Traced { .. }), "{name}");
        let value: f64 = traced.gradient(&x, &mut slopes);
        for (i, slope) in slopes.into_iter().enumerate() {
            let step = if x[i] == 0.0 { 1e-6 } else { 1e-6 * x[i].abs() };
            let at = |shift: f64| {
                law.log_density::<f64>(&[&x[..i], &[x[i] + shift], &x[i + 1..]].concat())
            };
            let expected = (at(step) - at(-step)) / (2.0 * step);
            let rounding = 4000.0 * f64::EPSILON * value.abs().max(1.0) / step;
            assert!(close(slope, expected, 1e-6 + rounding), "{name}{numbers:?} by {i}: {slope}");
        }
    }
    Ok(())
}
