//! Bad input is an error that names its cause, and leaves the state valid.

use std::cell::Cell;

use regenmc::*;

use crate::Outcome;
use crate::models::*;

in_both_floats!(
    parameters_are_checked,
    weights_are_checked,
    a_start_must_be_in_the_support,
    a_broken_density_never_enters_the_state,
    a_broken_proposal_never_enters_the_state,
    a_point_at_infinity_is_outside_the_support,
    a_broken_quantity_or_reference_is_named,
    tours_and_landings_have_a_limit,
);

#[track_caller]
fn assert_names<T>(result: Result<T, impl std::error::Error>, cause: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(cause), "{message:?} does not name {cause:?}");
}

fn parameters_are_checked<F: Scalar>() -> Outcome {
    let [zero, one] = [0.0, 1.0].map(F::lit);
    let law = normal::<F>(0.0, 1.0);
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -1.0].map(F::lit) {
        assert_names(RandomWalk::new(bad), "the scale");
        assert_names(RandomWalk::diagonal([one, bad]), "the scale at index 1");
        assert_names(RandomWalk::with_covariance([[one, zero], [zero, bad]]), "covariance");
        assert_names(Normal::new(zero, bad), "the scale");
        assert_names(StudentT::new(zero, one, bad), "degrees of freedom");
        assert_names(Uniform::new(zero, bad), "upper corner");
        assert_names(Teleport::with_epsilon(law, bad), "ε");
        assert_names(p0::<F>(1.0).mix(bad, p0::<F>(1.0)), "weight");
        if !bad.is_finite() {
            assert_names(Teleport::new(law, bad), "log c");
            assert_names(Normal::new([zero, bad], one), "the location at index 1");
        }
    }
    assert_names(RandomWalk::with_covariance([[one, one], [one, one]]), "positive definite");
    assert_names(RandomWalk::with_covariance([[one, zero], [F::lit(0.5), one]]), "its column");
    assert_names(Teleport::with_epsilon(law, F::lit(1.5)), "ε");
    assert_names(p0::<F>(1.0).repeat(0), "repeats");
    assert_names(StudentT::new(zero, one, F::min_positive() * F::epsilon()), "degrees of freedom");
    assert_names(UniformSet::new(3..3), "set");
    assert_names(Chain::new(GAUSS, p0(1.0), zero, rng(1))?.batch_means(0, moments), "steps");
    assert_names(Estimator::new().observe([one, F::lit(f64::NAN)]), "the quantity at index 1");
    Ok(())
}

fn weights_are_checked<F: Scalar>() -> Outcome {
    let mixture =
        |weights: [F; 2]| Mixture::new(weights.map(|weight| (weight, normal::<F>(0.0, 1.0))));
    for weights in [[f64::NAN, 1.0], [f64::INFINITY, 1.0], [-1.0, 2.0]] {
        assert_names(mixture(weights.map(F::lit)), "the weight at index 0");
    }
    assert_names(mixture([F::lit(0.0); 2]), "the sum of the weights");
    assert_names(mixture([F::lit(3.9) / F::min_positive(); 2]), "the sum of the weights");
    let [zero, one] = [0.0, 1.0].map(F::lit);
    for scale in [F::min_positive(), F::min_positive().recip()] {
        let law = StudentT::new([zero; 2], scale, one)?;
        assert_names(Mixture::new([(one, law)]), "the law at index 0");
    }
    Ok(())
}

fn a_start_must_be_in_the_support<F: Scalar>() -> Outcome {
    let from = |target, start| Chain::new(target, p0::<F>(1.0), F::lit(start), rng(1));
    assert_eq!(from(Line::Exponential, -1.0).err(), Some(ChainError::OutsideSupport(F::lit(-1.0))));
    assert_names(from(Line::Exponential, -1.0), "start inside the support");
    assert_names(from(Line::Cliff(f64::INFINITY), 3.0), "NaN or +inf at 3.0");
    assert_names(from(GAUSS, f64::NAN), "the start must be free of NaN");
    Ok(())
}

fn a_broken_density_never_enters_the_state<F: Scalar>() -> Outcome {
    for beyond in [f64::NAN, f64::INFINITY] {
        let kernel = p2::<F>(2.0, student(0.0, 2.0), 0.0);
        let mut chain = Chain::new(Line::Cliff(beyond), kernel, F::lit(0.0), rng(1))?;
        let mut errors = 0;
        for _ in 0..1000 {
            if let Err(error) = chain.step() {
                let ChainError::Defect { defect: Defect::Density, point } = error else {
                    return Err(error.into());
                };
                assert!(point > F::lit(2.0) && error.to_string().contains(&format!("{point:?}")));
                errors += 1;
            }
            assert!(*chain.state() <= F::lit(2.0) && chain.log_density().is_finite());
        }
        assert!(errors > 100);
    }
    Ok(())
}

/// Proposes this point with this correction once, and 1 ever after.
struct Once(Cell<[f64; 2]>);

impl<F: Scalar> Proposal<F, F> for Once {
    fn propose<R: Real<Scalar = F>>(&self, _: &R, y: &mut R, _: &mut impl Noise<R>) -> R {
        let [point, correction] = self.0.replace([1.0, 0.0]).map(R::lit);
        *y = point;
        correction
    }
}

fn flat<F: Scalar>(_: &F) -> F {
    F::lit(0.0)
}

fn a_broken_proposal_never_enters_the_state<F: Scalar>() -> Outcome {
    for (first, cause) in [([f64::NAN, 0.0], "proposed point NaN"), ([2.0, f64::NAN], "correction")]
    {
        let kernel = MetropolisHastings::new(Once(Cell::new(first)));
        let mut chain = Chain::new(flat, kernel, F::lit(0.0), rng(1))?;
        assert_names(chain.step(), cause);
        assert_eq!(*chain.state(), F::lit(0.0));
        assert!(chain.step()?.accepted && *chain.state() == F::lit(1.0));
    }
    Ok(())
}

/// A step or a heavy-tailed draw can overflow, and a density can be anything there.
fn a_point_at_infinity_is_outside_the_support<F: Scalar>() -> Outcome {
    for infinity in [f64::INFINITY, f64::NEG_INFINITY] {
        for target in [flat::<F>, |&x: &F| -x * x + x] {
            let kernel = || MetropolisHastings::new(Once(Cell::new([infinity, 0.0])));
            let mut chain = Chain::new(target, kernel(), F::lit(0.0), rng(1))?;
            assert!(!chain.step()?.accepted && *chain.state() == F::lit(0.0));
            assert!(Chain::new(target, kernel(), F::lit(infinity), rng(1)).is_err());
        }
    }
    Ok(())
}

/// Draws 3, where its log-density is that of a cliff.
struct Beyond(f64);

impl<F: Scalar> Density<F, F> for Beyond {
    fn log_density<R: Real<Scalar = F>>(&self, x: &R) -> R {
        Density::<F, F>::log_density(&Line::Cliff(self.0), x)
    }
}

impl<F: Scalar> Reference<F, F> for Beyond {
    fn draw<R: Real<Scalar = F>>(&self, x: &mut R, _: &mut impl Noise<R>) {
        *x = R::lit(3.0);
    }

    fn point(&self) -> Option<F> {
        Some(F::lit(0.0))
    }
}

fn a_broken_quantity_or_reference_is_named<F: Scalar>() -> Outcome {
    for beyond in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let error = by_tours(GAUSS, Teleport::new(Beyond(beyond), F::lit(0.0))?, 10, 1).err();
        assert_eq!(
            error,
            Some(ChainError::Defect { defect: Defect::Reference, point: F::lit(3.0) })
        );
    }
    let chain = Chain::new(GAUSS, p2(1.0, student(0.0, 1.0), 0.0), F::lit(0.0), rng(1))?;
    assert_names(chain.tours(|&x: &F| [x, x.ln()])?.run(100), "quantity at index 1 is not finite");
    Ok(())
}

fn tours_and_landings_have_a_limit<F: Scalar>() -> Outcome {
    assert_names(by_tours(Line::Beta, walk::<F>(1.0), 10, 1), "none of 1000000 draws");
    let chain = Chain::new(GAUSS, p2::<F>(1.0, student(0.0, 1.0), -50.0), F::lit(0.0), rng(1))?;
    assert_names(chain.clone().tours_with_limit(0, moments), "tour limit");
    let mut tours = chain.tours_with_limit(1000, moments)?;
    assert_names(tours.run(10), "a tour passed 1000 steps");
    assert_names(tours.next_tour(), "a tour passed 1000 steps");
    assert_eq!(tours.estimator().means()[0].error, Err(Withheld::UnfinishedTour));
    Ok(())
}
