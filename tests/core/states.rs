//! Runs on vectors, on a user's own state with a proposal and reference of their own, and on a
//! third-party float.

use regenmc::run::Coordinates;
use regenmc::*;

use crate::Outcome;
use crate::models::*;

/// A normal law with unit variances, means 1 and −2, and correlation 0.6, times 2π·0.8.
#[derive(Clone, Copy)]
pub struct Tilted;

impl<X: Vector> Density<X> for Tilted {
    fn log_density<R: Real<Scalar = f64>>(&self, x: &X::In<R>) -> R {
        let (a, b) = (X::slice(x)[0] - 1.0, X::slice(x)[1] + 2.0);
        (a.square() + b.square() - a * b * 1.2) / -1.28
    }
}

/// Every combinator, with full and diagonal scales, on vectors made by `vector`.
pub fn composite<X: Vector + Sync>(
    vector: fn([f64; 2]) -> X,
) -> impl Kernel<Tilted, X> + kernel::Regenerating + Clone + Sync {
    let walk = RandomWalk::with_covariance([[2.0, 1.2], [1.2, 2.0]].map(vector)).unwrap();
    let reference = StudentT::diagonal(vector([1.0, -2.0]), vector([1.0, 1.2]), 4.0).unwrap();
    let (p0, p1) = (MetropolisHastings::new(walk), Teleport::new(reference, 1.5).unwrap());
    p0.clone().repeat(2).unwrap().then(p0.mix(0.7, p1).unwrap())
}

#[test]
fn a_vec_runs_as_an_array_does() -> Outcome {
    let names = ["a", "b", "a^2", "b^2"];
    let array = Run::new(Tilted, composite(|x| x)).tours(20_000).estimate(names, Coordinates)?;
    let exact = [1.0, -2.0, 2.0, 5.0, libm::log(1.6 * std::f64::consts::PI)];
    rows(&array).into_iter().zip(exact).for_each(|(row, exact)| assert_covers(row, exact));
    let vec = Run::new(Tilted, composite(Vec::from)).tours(20_000).estimate(names, Coordinates)?;
    assert_eq!(vec, array);
    Ok(())
}

#[test]
fn lengths_must_agree() {
    let error = Chain::new(Tilted, composite(Vec::from), vec![0.0; 3], rng(1)).unwrap_err();
    assert!(matches!(error, ChainError::Invalid(Error::Dimension { expected: 3, found: 2, .. })));
    let teleport = Teleport::new(Normal::new(vec![0.0; 3], 1.0).unwrap(), 0.0).unwrap();
    let error = Chain::new(Tilted, teleport, vec![0.0; 2], rng(1)).unwrap_err();
    assert_eq!(error.to_string(), "the reference has length 3: give it length 2");
    assert!(Normal::diagonal(vec![0.0; 2], vec![1.0; 3]).is_err());
    assert!(Normal::with_covariance(vec![0.0; 2], vec![vec![1.0, 0.0], vec![1.0]]).is_err());
    assert!(Uniform::new(vec![0.0; 2], vec![1.0]).is_err());
    assert!(Normal::new(Vec::new(), 1.0).is_err());
    let laws = [1, 2].map(|length| (1.0, Normal::new(vec![0.0; length], 1.0).unwrap()));
    assert!(Mixture::new(laws).is_err());
}

/// The geometric law with ratio 3/4.
struct Geometric;

impl<F: Scalar> Density<Node, F> for Geometric {
    fn log_density<R: Real<Scalar = F>>(&self, x: &Node) -> R {
        R::lit(libm::log(0.25) + x.0 as f64 * libm::log(0.75))
    }
}

impl<F: Scalar> Reference<Node, F> for Geometric {
    fn draw<R: Real<Scalar = F>>(&self, x: &mut Node, noise: &mut impl Noise<R>) {
        *x = Node((noise.exponential().lane(0).as_f64() / -libm::log(0.75)) as usize);
    }

    fn point(&self) -> Option<Node> {
        Some(Node(0))
    }
}

fn a_users_state_runs_at_width_one<F: Scalar>() -> Outcome {
    let p0 = MetropolisHastings::new(SKEWED).with_rule(kernel::Barker);
    let run = Run::new(Weights(&[1.0, 2.0, 7.0]), p0.then(Teleport::new(Geometric, F::lit(2.0))?));
    let position = |x: &Node| F::from_count(x.0 as u64);
    let report = run.estimate(["x"], position)?;
    assert_covers(report.get("x").unwrap(), 1.6);
    assert_covers(report.get("log_evidence").unwrap(), libm::log(10.0));
    let error = run.estimate(["x", "y"], position).unwrap_err();
    assert!(matches!(error, ChainError::Invalid(Error::Dimension { expected: 1, found: 2, .. })));
    Ok(())
}

in_both_floats!(a_users_state_runs_at_width_one);

#[test]
fn a_third_party_float_runs_in_lanes() -> Outcome {
    let lit = twofloat::TwoFloat::from;
    let teleport = Teleport::new(Uniform::new(lit(-0.5), lit(1.0))?, lit(-3.0))?;
    let report = Run::new(Line::Beta, teleport).tours(5000).estimate(["x", "x^2"], Coordinates)?;
    assert_all_cover(&rows(&report), Line::Beta);
    Ok(())
}
