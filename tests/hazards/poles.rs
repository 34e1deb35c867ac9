//! Densities that are infinite at a bound, with no map.

use regenmc::density::log_pdf::{beta, gamma, normal};
use regenmc::{Run, Uniform};

use super::*;

fn corner<F: Scalar>(x: &[F]) -> F {
    beta(x[0], F::lit(0.75), F::lit(1.25)) + beta(x[1], F::lit(0.11), F::lit(0.75))
}

#[test]
fn mass_in_a_pole_is_an_error() {
    assert!(stopped_by(tuned_run(&|x| corner(x), &[[0.0, 1.0]; 2], 1), Defect::Pole)[1] < 1e-9);
    stopped_by(adapted_walk(&|x| gamma(x[0] - 3.0, 0.2, 1.0), &[4.0]), Defect::Pole);
}

#[test]
fn a_pole_that_no_tour_would_meet_is_found() {
    // A hundredth of the mass, of which half lies below 10⁻³⁰.
    let target: Target =
        &|x| (0.99 + 0.01 * beta(x[0], 0.01, 1.0).exp()).ln() + beta(x[0], 1.0, 1.0);
    let walk = MetropolisHastings::new(RandomWalk::new(0.3).unwrap());
    let teleport = Teleport::new(Uniform::new(vec![0.0], vec![1.0]).unwrap(), 0.0).unwrap();
    stopped_by(Run::new(target, walk.then(teleport)).means(), Defect::Pole);
    stopped_by(chain_evidence(target, &[0.5], 0.5), Defect::Pole);
}

#[test]
fn a_weak_or_empty_pole_passes() {
    assert_right(
        tuned_run(&|x| beta(x[0], 0.75, 1.25), &[[0.0, 1.0]], 1),
        &[("x1", 0.375), ("log_evidence", 0.0)],
    );
    assert!(adapted_walk(&|x| gamma(x[0], 0.5, 0.5), &[1.0]).is_ok());
    let far_from_zero: Target = &|x| normal(x[0], 7.0, 1.0) + gamma(x[0], 0.1, 1e-9);
    assert!(
        tuned_run(far_from_zero, &[[0.0, 10.0]], 1).unwrap().log_evidence.unwrap().error.is_ok()
    );
}
