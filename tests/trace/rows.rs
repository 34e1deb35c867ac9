//! Sums over rows and products with a design matrix, however they are written.

use regenmc::density::log_pdf;
use regenmc::rand_core::SeedableRng;
use regenmc::{Batched, Density, Generator, Gradient, Noise, Real, Scalar};

use crate::{agrees_with_duals, assert_close, density, results, results_in_lanes};

const COLUMNS: usize = 20;

#[derive(Clone, Copy, Debug)]
enum Style {
    Logit,
    TwoAddends,
    Bracketed,
    DataFirst,
    Weighted,
    Normal,
    SumOfSquares,
    Softmax,
    Groups,
    NormalGroups,
    Scaled,
    ManyAddends,
    TwoSums,
    Lagged,
}
use Style::*;

#[derive(Clone)]
struct Regression<F> {
    style: Style,
    x: Vec<F>,
}

impl<F: Scalar> Regression<F> {
    /// With an intercept, a dummy, and columns rounded as a file has them.
    fn new(style: Style, rows: usize) -> Self {
        let mut rng = Generator::seed_from_u64(1);
        let mut cell = |index: usize| match (index % COLUMNS, Noise::<f64>::normal(&mut rng)) {
            (0, _) => 1.0,
            (1, z) => f64::from(z > 0.0),
            (_, z) => (z * 1000.0).round() / 1000.0,
        };
        Self { style, x: (0..rows * COLUMNS).map(|index| F::lit(cell(index))).collect() }
    }
}

impl<F: Scalar> Density<Vec<F>, F> for Regression<F> {
    fn log_density<R: Real<Scalar = F>>(&self, p: &Vec<R>) -> R {
        let dot =
            |b: &[R], row: &[F]| b.iter().zip(row).fold(R::lit(0.0), |sum, (&b, &x)| sum + b * x);
        let (mut sum, mut other, sd) = (R::lit(0.0), R::lit(0.0), p[COLUMNS].exp());
        let scaled: Vec<_> =
            p.iter().zip(1..).map(|(&b, j)| b * F::lit(1.0 / f64::from(j))).collect();
        for (i, row) in self.x.chunks(COLUMNS).enumerate() {
            let (eta, hit, y) = (dot(p, row), row[2] > row[3], R::splat(row[2] * row[3]));
            match self.style {
                Logit => sum += log_pdf::bernoulli_logit(hit, eta),
                TwoAddends => sum = sum + eta * F::lit(hit.into()) - eta.softplus(),
                Bracketed => sum += y * eta - eta.exp(),
                DataFirst => {
                    let terms = row.iter().zip(p).map(|(&x, &b)| R::splat(x) * b);
                    sum = terms.fold(p[COLUMNS], |eta, term| term + eta).softplus() + sum;
                }
                Weighted => sum -= eta.softplus() * row[4].abs(),
                Normal => sum += log_pdf::normal(y, eta, sd),
                SumOfSquares => other += (y - eta).square(),
                Softmax => sum += eta - eta.log_add_exp(dot(&p[COLUMNS..], row)),
                Groups => sum += log_pdf::student_t(y, R::lit(4.0), eta + p[COLUMNS + i % 7], sd),
                NormalGroups => sum += log_pdf::normal(y, eta + p[COLUMNS + i * i % 5], sd),
                Scaled => sum += log_pdf::bernoulli_logit(hit, dot(&scaled, row)),
                ManyAddends => {
                    for term in [
                        eta.sin(),
                        eta.cos(),
                        -eta.exp(),
                        eta.softplus(),
                        eta.tanh(),
                        (eta * y).sin(),
                    ] {
                        sum += term;
                    }
                }
                TwoSums => (sum, other) = (sum + eta.sin(), other + eta.exp()),
                Lagged => (sum, other) = (sum - (eta - other * p[COLUMNS]).square(), eta),
            }
        }
        sum - other / sd.square()
    }
}

impl<F: Scalar> Gradient<Vec<F>, F> for Regression<F> {}

fn point<F: Scalar>() -> Vec<F> {
    (0..2 * COLUMNS).map(|i| F::lit(0.2 * (i as f64).sin())).collect()
}

const IN_ONE_LOOP: [Style; 12] = [
    Logit,
    TwoAddends,
    Bracketed,
    DataFirst,
    Weighted,
    Normal,
    SumOfSquares,
    Softmax,
    Groups,
    NormalGroups,
    Scaled,
    ManyAddends,
];

#[test]
fn every_way_to_write_a_regression_has_its_gradient() {
    for style in IN_ONE_LOOP.into_iter().chain([TwoSums, Lagged]) {
        for rows in [3, 17, 301] {
            // Each of the sums may round once for each row.
            let epsilons = 64.0 * rows as f64;
            agrees_with_duals(Regression::<f32>::new(style, rows), &point(), epsilons);
            agrees_with_duals(Regression::<f64>::new(style, rows), &point(), epsilons);
        }
    }
}

/// The most bytes that tracing takes and the bytes that it keeps, over those of the data.
fn memory<F: Scalar>(style: Style, rows: usize) -> [f64; 2] {
    let (model, mut traced) = (Regression::<F>::new(style, rows), None);
    let size = size_of_val(&model.x[..]) as f64;
    let counted =
        allocation_counter::measure(|| traced = Batched::traced(model.clone(), &point()).ok());
    crate::operations(&traced.unwrap());
    [counted.bytes_max as f64 / size - 1.0, counted.bytes_current as f64 / size]
}

#[test]
fn a_program_holds_its_data_once() {
    for style in IN_ONE_LOOP {
        for [_, kept] in [memory::<f32>(style, 20_000), memory::<f64>(style, 20_000)] {
            assert!(kept < 1.4, "{style:?} keeps {kept} times its data");
        }
    }
    // What two sums share stays outside their loops, but the matrix still does not unroll.
    for style in [TwoSums, Lagged] {
        let [_, kept] = memory::<f64>(style, 20_000);
        assert!(kept < 3.0, "{style:?} keeps {kept} times its data");
    }
}

#[test]
fn the_memory_of_tracing_grows_as_the_data_do() {
    let [small, large] = [12_500, 100_000].map(|rows| memory::<f64>(Logit, rows)[0]);
    assert!(large < 1.05 * small && large < 3.5, "{small} and {large} times the data");
}

#[test]
fn a_zero_in_the_matrix_stops_an_infinite_slope() {
    let roots = density!(|b| (0..40).fold(R::lit(0.0), |sum, i| {
        let row = [f64::from(i % 2), f64::from(i % 2 * i), 0.0, f64::from(i % 2 * 3)];
        sum + b.iter().zip(row).fold(R::lit(0.0), |dot, (&b, x)| dot + b * R::lit(x)).sqrt()
    }));
    let traced = agrees_with_duals(roots, &[1.0, 2.0, 3.0, 4.0], 64.0);
    assert!(results(&traced, &[1.0, 2.0, 3.0, 4.0]).iter().all(|x| x.is_finite()));
}

#[test]
fn a_normal_regression_costs_the_same_for_any_number_of_rows() {
    for style in [Normal, SumOfSquares, NormalGroups] {
        let [few, many] = [2_000, 20_000].map(|rows| {
            crate::operations(&agrees_with_duals(
                Regression::<f64>::new(style, rows),
                &point(),
                1e5,
            ))
        });
        assert!(many < few + few / 4, "{style:?}: {few} and {many} operations");
    }
}

#[test]
fn a_large_offset_costs_a_normal_regression_no_more_digits_than_its_data_lose() {
    // Years against a quantity near 10⁹, with residuals of ±1 that sum to 0 in each year.
    let line = density!(|p| (0..4000).fold(R::lit(0.0), |sum, i| {
        let year = f64::from(1000 + i / 2);
        let y = R::lit(1e9 + 3.0 * year + f64::from(i % 2 * 2 - 1));
        sum - (y - (p[0] + p[1] * R::lit(year))).square()
    }));
    let traced = Batched::traced(line, &vec![1e9, 3.0]).unwrap();
    assert!(crate::operations(&traced) < 200, "{traced:?}");
    // A residual is good to half the spacing of the floats at 10⁹. The normal equations would be
    // good to 4000·10¹⁸·epsilon, which is more than the sum.
    assert_close(&results(&traced, &[1e9, 3.0])[..1], &[-4000.0], 4.0 * 1e9 * f64::EPSILON);
}

#[test]
fn sigma_points_take_columns_that_vanish_or_repeat_and_leave_weights_alone() {
    let basis = density!(|b| (0..300).fold(R::lit(0.0), |sum, i| {
        let bump = |j: i32| R::lit((-f64::from(i / 10 - j / 2 * 2).powi(2)).exp());
        let fit = b.iter().zip(0..).fold(R::lit(0.0), |fit, (&b, j)| fit + b * bump(j));
        sum - (fit - R::lit(f64::from(i).sin())).square()
    }));
    assert!(crate::operations(&agrees_with_duals(basis, &point::<f64>()[..30], 3000.0)) < 4000);

    let missing = density!(|b| (0..300).fold(R::lit(0.0), |sum, i| {
        let [weight, y] = if i % 9 == 0 { [0.0, 1e9] } else { [1.0, 2.0 + f64::from(i).sin()] };
        sum + R::lit(weight) * (b[0] - b[0].exp() * R::lit(y))
    }));
    agrees_with_duals(missing, &[0.3], 300.0);
}

#[test]
fn a_cumulative_sum_is_traced_in_linear_time() {
    let walk = density!(|z| {
        let levels = z.iter().scan(R::lit(0.0), |level, &z| {
            Some(*level + z * R::lit(0.1)).inspect(|new| *level = *new)
        });
        levels.collect::<Vec<_>>().iter().fold(R::lit(0.0), |sum, level| sum + level.cos())
    });
    agrees_with_duals(walk, &point::<f64>(), 1000.0);
    // Each prefix by itself would be 5·10⁹ terms, and this test would not end.
    assert!(crate::operations(&Batched::traced(walk, &vec![0.01; 100_000]).unwrap()) < 1_500_000);
}

#[test]
fn a_matrix_by_columns_with_repeated_values_stays_a_loop() {
    const ROWS: usize = 3000;
    let model = density!(|b| {
        let mut eta = [R::lit(0.0); ROWS];
        for (j, &b) in b.iter().enumerate() {
            for (i, eta) in eta.iter_mut().enumerate() {
                *eta += b * R::lit((((i * (j + 3)) as f64).sin() * 100.0).round() / 100.0);
            }
        }
        eta.iter().fold(R::lit(0.0), |sum, eta| sum - eta.softplus())
    });
    let x = &point::<f64>()[..10];
    agrees_with_duals(model, x, 1e5);
    let mut traced = None;
    let kept = allocation_counter::measure(|| traced = Batched::traced(model, &x.to_vec()).ok());
    assert!(kept.bytes_current < 3 * 8 * 10 * ROWS as i64, "{kept:?}");
}

#[test]
fn equal_rows_are_computed_once() {
    let tosses = density!(|x| (0..100_000)
        .fold(R::lit(0.0), |sum, i| { sum + log_pdf::bernoulli_logit(i % 4 == 0, x[0]) }));
    let traced = Batched::traced(tosses, &vec![0.0]).unwrap();
    assert!(crate::operations(&traced) < 30, "{traced:?}");
    assert_close(&results_in_lanes(&traced, &[0.0]), &[-1e5 * 2_f64.ln(), -25_000.0], 1e-14);
}

#[test]
fn evaluation_allocates_nothing() {
    let (x, mut gradient) = (point::<f64>(), point::<f64>());
    let traced = Batched::traced(Regression::new(Groups, 300), &x).unwrap();
    let counted = allocation_counter::measure(|| {
        traced.log_density::<f64>(&x);
        traced.gradient::<f64>(&x, &mut gradient);
    });
    assert_eq!(counted.count_total, 0);
}
