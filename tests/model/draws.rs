//! Each law's draws against its density, normaliser included.

use std::sync::Mutex;

use regenmc::check::{Failure, Trials};
use regenmc::density::{cholesky, draw, log_pdf};
use regenmc::model::*;
use regenmc::{Density, Noise, Real, Reference, StudentT};

use crate::{Outcome, rng};

/// Four in each of the 4,000 draws of a prior.
const COUNT: usize = 16_000;

/// A density, with draws that were made beforehand.
struct Pair<'a> {
    density: &'a dyn Fn(&[f64]) -> f64,
    draws: Mutex<Vec<Vec<f64>>>,
    dimension: usize,
}

impl Density<Vec<f64>> for Pair<'_> {
    fn log_density<R: Real<Scalar = f64>>(&self, x: &Vec<R>) -> R {
        R::from_fn(|lane| (self.density)(&x.iter().map(|x| x.lane(lane)).collect::<Vec<_>>()))
    }
}

impl Reference<Vec<f64>> for Pair<'_> {
    fn draw<R: Real<Scalar = f64>>(&self, x: &mut Vec<R>, _: &mut impl Noise<R>) {
        *x = self.draws.lock().unwrap().pop().unwrap().into_iter().map(R::lit).collect();
    }

    fn point(&self) -> Option<Vec<f64>> {
        Some(vec![0.0; self.dimension])
    }
}

fn check(density: &dyn Fn(&[f64]) -> f64, draws: Vec<Vec<f64>>) -> Result<(), Failure<Vec<f64>>> {
    let mut first: Vec<_> = draws.iter().map(|x| x[0]).collect();
    first.sort_by(f64::total_cmp);
    let (centre, width) =
        (draws[0].iter().map(|_| first[COUNT / 2]), first[COUNT * 3 / 4] - first[COUNT / 4]);
    let trusted = StudentT::new(centre.collect::<Vec<_>>(), width, 4.0)?;
    let pair = Pair { density, dimension: draws[0].len(), draws: Mutex::new(draws) };
    // The check takes a few more draws, to place its thresholds.
    let trials = Trials::new(1).count(COUNT as u64 * 3 / 4);
    trials.reference(&pair, &trusted, |x| [x[0], x[x.len() - 1]])
}

/// Checks the draws of one law against the density of another. A count is spread over its unit.
fn check_law(drawn: &Law, law: &Law, is_count: bool) -> Outcome {
    let table = prior_predictive(|m| m.observe_all("x", [0; 4], drawn.clone()), 1)?;
    let rng = &mut rng(2);
    let spread = |&x: &f64| vec![if is_count { x + draw::uniform(rng, 0.0, 1.0) } else { x }];
    let draws = table.chains().flatten().flatten().map(spread).collect();
    let density = |x: &[f64]| law.log_density(if is_count { x[0].floor() } else { x[0] }).lane(0);
    Ok(check(&density, draws).map_err(|failure| format!("{law:?}: {failure}"))?)
}

#[test]
fn laws_of_real_numbers() -> Outcome {
    let two = || mixture([0.3, 0.7], [normal(-2.0, 0.5).at_most(-2.0), laplace(1.0, 1.0)]);
    let laws = [
        normal(1.0, 2.0),
        student_t(0.7, 1.0, 2.0),
        cauchy(1.0, 2.0),
        laplace(1.0, 2.0),
        half_normal(2.0),
        half_cauchy(2.0),
        half_student_t(3.0, 2.0),
        exponential(2.0),
        log_normal(1.0, 0.5),
        gamma(0.6, 2.0),
        inverse_gamma(3.0, 2.0),
        weibull(1.5, 2.0),
        beta(0.6, 3.0),
        uniform(-1.0, 3.0),
        two(),
        normal(0.0, 1.0).at_least(50.0),
        gamma(3.0, 2.0).truncated(0.5, 2.0),
        student_t(4.0, 0.0, 1.0).at_most(0.5),
        two().truncated(-2.5, 0.0),
    ];
    laws.iter().try_for_each(|law| check_law(law, law, false))
}

#[test]
fn laws_of_counts() -> Outcome {
    let laws = [
        bernoulli(0.3),
        bernoulli_logit(1.0),
        binomial(1000, 0.3),
        binomial_logit(9, -1.0),
        poisson(3.5),
        poisson_log(9.0),
        negative_binomial(6.0, 1.5),
        categorical([0.2, 0.0, 0.8]),
        categorical_logit([0.0, 1.0, -1.0]),
        mixture([0.4, 0.6], [poisson(0.0), poisson(4.0)]),
        poisson(0.5).at_least(1),
        poisson(3.0).truncated(5, 9),
        negative_binomial(6.0, 1.5).at_most(4),
        binomial_logit(9, -1.0).at_least(2.5),
        categorical([0.2, 0.3, 0.5]).at_least(1),
    ];
    laws.iter().try_for_each(|law| check_law(law, law, true))
}

#[test]
fn a_wrong_density_fails() {
    assert!(check_law(&gamma(3.0, 2.0), &gamma(3.0, 2.3), false).is_err());
    assert!(check_law(&normal(0.0, 1.0).at_least(-1.0), &normal(0.0, 1.0), false).is_err());
}

#[test]
fn angles_vectors_and_matrices() -> Outcome {
    let rng = &mut rng(3);
    let many = |draw: &mut dyn FnMut() -> Vec<f64>| (0..COUNT).map(|_| draw()).collect();
    for kappa in [0.3, 0.6, 50.0] {
        let density = |x: &[f64]| match (x[0] - 1.0).abs() <= std::f64::consts::PI {
            true => log_pdf::von_mises(x[0], 1.0, kappa),
            false => f64::NEG_INFINITY,
        };
        check(&density, many(&mut || vec![draw::von_mises(rng, 1.0, kappa)]))?;
    }

    let alphas = [2.0, 0.7, 3.0];
    let mut weights = || {
        let mut x = alphas;
        draw::dirichlet(rng, &mut x);
        x[..2].to_vec()
    };
    check(&|x| log_pdf::dirichlet(&[x[0], x[1], 1.0 - x[0] - x[1]], &alphas), many(&mut weights))?;

    let (factor, mut x) = ([2.0, -1.0, 1.5], [0.0; 2]);
    let mut correlated = || {
        draw::multivariate_normal(rng, &factor, &mut x);
        x.to_vec()
    };
    check(&|x| log_pdf::multivariate_normal(&mut x.to_vec(), &factor), many(&mut correlated))?;

    let mut sorted = || {
        draw::ordered(&mut x, || draw::normal(rng, 0.0, 1.0));
        x.to_vec()
    };
    check(&|x| log_pdf::ordered(x, |x| log_pdf::normal(x, 0.0, 1.0)), many(&mut sorted))?;

    let mut correlations = || {
        let mut l = [0.0; 6];
        draw::lkj(rng, 1.7, &mut l);
        vec![l[1], l[3], l[1] * l[3] + l[2] * l[4]]
    };
    let density = |x: &[f64]| {
        let mut matrix = [1.0, x[0], 1.0, x[1], x[2], 1.0];
        cholesky::factor_in_place(&mut matrix);
        if matrix[5].is_nan() { f64::NEG_INFINITY } else { log_pdf::lkj(&matrix, 1.7) }
    };
    Ok(check(&density, many(&mut correlations))?)
}
