//! The kernels against their exact matrices.

use regenmc::discrete::{Counts, Dense, Error, Fixed, Matrix, Sparse, Storage, Weights};
use regenmc::kernel::{Barker, Metropolis};
use regenmc::{
    Chain, ChainError, Compose, Kernel, MetropolisHastings, Scalar, State, Teleport, UniformSet,
};

use crate::support::*;

in_both_floats!(transition_frequencies, tour_errors, a_matrix_is_a_kernel_only_for_its_own_laws);

const WEIGHTS: [f64; 4] = [1.0, 2.0, 7.0, 0.5];

fn target<F: Scalar>(x: &usize) -> F {
    F::lit(WEIGHTS[*x]).ln()
}

/// Far from symmetric, so that a forgotten correction would show.
fn selection<F: Scalar, S: Storage>() -> Result<Matrix<F, S>, Error> {
    let rows =
        [[0.1, 0.8, 0.0, 0.1], [0.2, 0.0, 0.8, 0.0], [0.0, 0.3, 0.2, 0.5], [0.6, 0.0, 0.4, 0.0]];
    fixed::<F, 4>(rows)?.to_storage()
}

type Uniform = UniformSet<std::ops::Range<usize>>;

/// The teleport with a uniform reference, and its matrix.
fn teleports<F: Scalar, S: Storage>(c: f64) -> (Teleport<Uniform, F>, Matrix<F, S>) {
    let (log_c, weights) = (F::lit(c.ln()), floats(&WEIGHTS));
    let exact = Matrix::teleport(Weights::Linear(&weights), &floats(&[0.25; 4]), log_c);
    (Teleport::new(UniformSet::new(0..4).unwrap(), log_c).unwrap(), exact.unwrap())
}

fn observed<F: Scalar>(kernel: impl Kernel<fn(&usize) -> F, usize, F>) -> Counts<Fixed<4>>
where
    usize: State<F>,
{
    let chain = Chain::new(target as fn(&usize) -> F, kernel, 0, rng(1)).unwrap();
    counted(4, &Vec::from_iter(chain.take(200_000).map(Result::unwrap))).unwrap()
}

fn transition_frequencies<F: Scalar>() -> Outcome
where
    usize: State<F>,
{
    let (q, weights) = (selection::<F, Sparse>()?, floats(&WEIGHTS));
    let metropolis = q.metropolis_hastings(Weights::Linear(&weights), Metropolis)?;
    let barker = q.metropolis_hastings(Weights::Linear(&weights), Barker)?;
    let p0 = MetropolisHastings::new(q.proposal()?);
    assert!(matches_matrix(&observed(p0.clone()), &metropolis));
    assert!(!matches_matrix(&observed(p0.clone()), &barker));
    let dense = MetropolisHastings::new(q.to_storage::<Dense>()?.proposal()?);
    assert!(matches_matrix(&observed(dense.with_rule(Barker)), &barker));

    // The first c meets (A1), and the second needs the guard.
    for c in [1.5, 10.0] {
        let (p1, exact) = teleports::<F, Sparse>(c);
        assert!(matches_matrix(&observed(p1.clone()), &exact));
        let p2 = observed(p0.clone().then(p1.clone()));
        assert!(matches_matrix(&p2, &metropolis.then(&exact)?));
        assert!(!matches_matrix(&p2, &exact.then(&metropolis)?));
        let mixture = p0.clone().mix(F::lit(0.3), p1.clone()).unwrap();
        assert!(matches_matrix(&observed(mixture), &metropolis.mix(F::lit(0.3), &exact)?));
        assert!(matches_matrix(&observed(barker.kernel()?.then(p1)), &barker.then(&exact)?));
    }
    Ok(())
}

/// n·se² estimates the asymptotic variance; its own error comes from independent repeats.
fn tour_errors<F: Scalar>() -> Outcome
where
    usize: State<F>,
{
    let (q, weights) = (selection::<F, Fixed<4>>()?, floats(&WEIGHTS));
    let p0 = q.metropolis_hastings(Weights::Linear(&weights), Metropolis)?;
    let f = floats::<F>(&[0.0, 1.0, 3.0, -2.0]);
    for c in [1.5, 10.0] {
        let (p1, exact) = teleports::<F, Fixed<4>>(c);
        let variance =
            |p: Matrix<F, _>| p.into_irreducible()?.asymptotic_variance(&f).map(F::as_f64);
        let p2 = MetropolisHastings::new(q.proposal()?).then(p1);
        let estimates = Vec::from_iter((0..40).map(|seed| {
            let chain = Chain::new(target::<F>, p2.clone(), 0, rng(seed)).unwrap();
            let mut tours = chain.tours(|&x| [f[x]]).unwrap();
            let estimator = tours.run(5_000).unwrap();
            estimator.means()[0].error.unwrap().as_f64().powi(2) * estimator.steps() as f64
        }));
        let mean = estimates.iter().sum::<f64>() / 40.0;
        let error =
            (estimates.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / (39.0 * 40.0)).sqrt();
        assert!((mean - variance(p0.then(&exact)?)?).abs() < SIGMAS * error);
        assert!((mean - variance(exact)?).abs() > SIGMAS * error);
    }
    Ok(())
}

fn a_matrix_is_a_kernel_only_for_its_own_laws<F: Scalar>() -> Outcome
where
    usize: State<F>,
{
    let refused_at = |rows: [[f64; 4]; 4], weights: [f64; 4]| {
        let target = move |x: &usize| F::lit(weights[*x].ln() - 50.0);
        match Chain::new(target, fixed::<F, 4>(rows).unwrap().kernel().unwrap(), 0, rng(1)) {
            Err(ChainError::Invalid(regenmc::Error::Parameter { index, .. })) => index,
            chain => chain.map(|_| None).unwrap(),
        }
    };
    let split =
        [[0.5, 0.5, 0.0, 0.0], [0.25, 0.75, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], [0.5, 0.0, 0.5, 0.0]];
    assert_eq!(refused_at(split, [1.0, 2.0, 9.0, 0.0]), None);
    assert_eq!(refused_at(split, [1.0, 2.0, 0.0, 0.0]), None);
    assert_eq!(refused_at(split, [1.0, 2.01, 9.0, 0.0]), Some(1));
    assert_eq!(refused_at(split, [1.0, 0.0, 9.0, 0.0]), Some(1));
    assert_eq!(refused_at(split, [1.0, 2.0, 9.0, 1e-9]), Some(3));
    let linked = [
        [0.5, 0.5, 0.0, 0.0],
        [0.5, 0.5, 1e-20, 0.0],
        [0.0, 2e-20, 0.5, 0.5],
        [0.0, 0.0, 0.5, 0.5],
    ];
    assert_eq!(refused_at(linked, [2.0, 2.0, 1.0, 1.0]), None);
    assert_eq!(refused_at(linked, [1.0; 4]), Some(2));

    assert_eq!(fixed::<F, 4>(split)?.proposal(), Err(Error::OneWay { from: 3, to: 0 }));
    let proposal = MetropolisHastings::new(selection::<F, Dense>()?.proposal()?);
    assert!(Chain::new(|_: &usize| F::lit(0.0), proposal, 4, rng(1)).is_err());
    Ok(())
}
