//! The public checks pass what is right, and fail what is deliberately wrong.

use std::cell::Cell;

use rand::RngExt;
use regenmc::check::{self, Bytes, Failure, Trials, transitions};
use regenmc::kernel::{Acceptance, Barker, Metropolis, Walker};
use regenmc::rand_core::Rng;
use regenmc::real::Mask;
use regenmc::*;

use crate::Outcome;
use crate::models::*;

in_both_floats!(
    a_teleport_without_its_guard_fails,
    a_forgotten_correction_fails,
    trials_tell_invariant_from_reversible,
    a_reference_must_match_its_draws,
    rules_must_be_balanced,
    memory_and_stale_caches_show,
    lanes_must_heed_their_mask,
);

/// Kernels with a flaw.
enum Flawed<L> {
    /// Teleports to this reference with c = 6, and always lands.
    Unguarded(L),
    /// Proposes from it on every other step.
    Alternating(L),
    /// Proposes from it in every lane.
    Unmasked(L),
    Motionless,
}

impl<L: Reference<X, F>, T: Density<X, F>, X: State<F>, F: Scalar> Kernel<T, X, F> for Flawed<L> {
    type Workspace<R: Real<Scalar = F>> = (X::In<R>, bool);

    fn workspace<R: Real<Scalar = F>>(&self, _: &T, x: &X) -> Result<Self::Workspace<R>, Error> {
        Ok((x.splat(), false))
    }

    fn step<R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        (y, odd): &mut Self::Workspace<R>,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) {
        *odd = !*odd;
        let (law, moving) = match self {
            Self::Unguarded(law) => {
                let ratio = law.log_density::<R>(walker.position()) - walker.log_density();
                (law, active & noise.uniform().is_lt(ratio.exp() * R::lit(6.0)))
            }
            Self::Alternating(law) if *odd => (law, active),
            Self::Unmasked(law) => (law, Mask::ALL),
            _ => return,
        };
        law.draw(y, noise);
        let candidate = walker.evaluate(y, moving);
        walker.move_to(&candidate, moving);
    }
}

fn gauss<F: Scalar>(rng: &mut Generator) -> F {
    rng.normal()
}

fn identity<F: Scalar>(&x: &F) -> [F; 1] {
    [x]
}

fn a_teleport_without_its_guard_fails<F: Scalar>() -> Outcome {
    let clipped = Flawed::Unguarded(UniformSet::new(NODES)?);
    let matrix = transitions::<_, _, F>(&Weights(&[1.0, 2.0, 7.0]), &clipped, &NODES)?;
    let failure = matrix.invariance().unwrap_err();
    assert!(matches!(failure, Failure::NotInvariant { state: Node(0), .. }), "{failure}");
    assert!(matches!(matrix.reversibility(), Err(Failure::NotReversible { from: Node(0), .. })));
    // What it keeps instead is (2, 2, 7)/11.
    let kept: f64 = [2.0, 2.0, 7.0].iter().zip(matrix.rows()).map(|(w, row)| w * row[0]).sum();
    assert!((kept - 2.0).abs() <= 11.0 * matrix.tolerance());

    let (trials, wide) = (Trials::new(1), normal::<F>(0.0, 1.1));
    let verdict = trials.invariance(&GAUSS, &Flawed::Unguarded(wide), gauss, identity);
    assert!(matches!(verdict, Err(Failure::Mass { statistic: 0, .. })), "{verdict:?}");
    Ok(trials.reversibility(&GAUSS, &p1(wide, libm::log(6.0)), gauss, identity)?)
}

/// A proposal with its correction multiplied by a factor.
struct Corrected<P>(P, f64);

impl<P: Proposal<X, F>, X: State<F>, F: Scalar> Proposal<X, F> for Corrected<P> {
    fn propose<R: Real<Scalar = F>>(
        &self,
        x: &X::In<R>,
        y: &mut X::In<R>,
        noise: &mut impl Noise<R>,
    ) -> R {
        self.0.propose(x, y, noise) * R::lit(self.1)
    }
}

fn a_forgotten_correction_fails<F: Scalar>() -> Outcome {
    for factor in [1.0, 0.0, -1.0] {
        let kernel = MetropolisHastings::new(Corrected(SKEWED, factor));
        let matrix = transitions::<_, _, F>(&Weights(&[1.0, 2.0, 7.0]), &kernel, &NODES)?;
        assert_eq!(matrix.invariance().is_ok(), factor == 1.0);

        let (drift, law) = (Corrected(Drift, factor), normal::<F>(0.0, 1.0));
        assert_eq!(Trials::new(2).proposal(drift, &law, identity).is_ok(), factor == 1.0);
        let fresh = Corrected(Independent(normal::<F>(1.0, 2.0)), factor);
        assert_eq!(Trials::new(3).proposal(fresh, &law, identity).is_ok(), factor == 1.0);
    }
    Ok(())
}

/// Multiplies by a log-normal factor with this deviation.
struct Scaling(f64);

impl Proposal<f64> for Scaling {
    fn propose<R: Real<Scalar = f64>>(&self, x: &R, y: &mut R, noise: &mut impl Noise<R>) -> R {
        let step = noise.normal() * R::lit(self.0);
        *y = *x * step.exp();
        step
    }
}

#[test]
fn a_correction_that_is_a_tenth_short_fails() {
    let check = |trials: Trials, step, factor| {
        trials.proposal_resolution(Corrected(Scaling(step), factor), &uniform(0.0, 1.0), identity)
    };
    for step in [0.3, 1.0] {
        assert!(check(Trials::new(1), step, 0.9).is_err());
        assert!(check(Trials::new(1), step, 1.0).unwrap()[0] <= 0.03);
    }
    // Short steps seldom leave a range, and show only as a drift.
    let verdict = check(Trials::new(1).count(250_000), 0.1, 0.5);
    assert!(matches!(verdict, Err(Failure::Drift { shift: ..0.0, .. })), "{verdict:?}");
    // A pass on few trials admits that it could miss the shift of 0.09.
    assert!(check(Trials::new(1).count(10_000), 0.5, 0.9).unwrap()[0] > 0.09);
}

fn trials_tell_invariant_from_reversible<F: Scalar>() -> Outcome {
    // A step can go from below −0.5 to above 0.5, and never back.
    let kernel = p1::<F>(uniform(-2.0, 0.5), -0.5).then(p1(uniform(-0.5, 2.0), -0.5));
    let trials = Trials::new(4);
    trials.invariance(&GAUSS, &kernel, gauss, moments)?;
    let verdict = trials.reversibility(&GAUSS, &kernel, gauss, moments);
    assert!(matches!(verdict, Err(Failure::Flow { .. })), "{verdict:?}");

    let still = Flawed::<Law<F>>::Motionless;
    assert_eq!(trials.invariance(&GAUSS, &still, gauss, identity), Err(Failure::Uninformative));
    let few = trials.count(10).invariance(&GAUSS, &kernel, gauss, moments);
    assert_eq!(few, Err(Failure::Uninformative));
    let invalid = trials.false_alarm(f64::NAN).invariance(&GAUSS, &kernel, gauss, moments);
    assert!(matches!(invalid, Err(Failure::Chain(ChainError::Invalid(_)))));
    Ok(())
}

/// Draws from one law, and states the density of another plus a constant.
struct Mismatch<F>(Law<F>, Law<F>, f64);

impl<F: Scalar> Density<F, F> for Mismatch<F> {
    fn log_density<R: Real<Scalar = F>>(&self, x: &R) -> R {
        self.1.log_density::<R>(x) + R::lit(self.2)
    }
}

impl<F: Scalar> Reference<F, F> for Mismatch<F> {
    fn draw<R: Real<Scalar = F>>(&self, x: &mut R, noise: &mut impl Noise<R>) {
        self.0.draw(x, noise);
    }

    fn point(&self) -> Option<F> {
        self.0.point()
    }
}

fn a_reference_must_match_its_draws<F: Scalar>() -> Outcome {
    let check = |law| Trials::new(5).reference(&law, &normal::<F>(0.0, 3.0), identity);
    for law in [normal(1.0, 2.0), uniform(-1.0, 2.0), student(0.0, 2.0), two_modes(0.3)] {
        check(Mismatch(law, law, 0.0))?;
        assert!(matches!(check(Mismatch(law, law, 0.1)), Err(Failure::Mass { .. })));
    }
    assert!(check(Mismatch(normal(0.0, 2.0), student(0.0, 2.0), 0.0)).is_err());
    let outside = check(Mismatch(normal(0.0, 1.0), uniform(-1.0, 1.0), 0.0));
    assert!(matches!(outside, Err(Failure::Chain(ChainError::Defect { .. }))));
    Ok(())
}

/// γ(u) = min(1, u) to this power, times e to that.
struct Bent(f64, f64);

impl Acceptance for Bent {
    fn log_probability<R: Real>(&self, log_ratio: R) -> R {
        log_ratio.min(R::lit(0.0)) * R::lit(self.0) + R::lit(self.1)
    }
}

fn rules_must_be_balanced<F: Scalar>() -> Outcome {
    for log_ratio in [0.0, 1e-30, 0.3, -20.0, 1000.0, -3e38, f64::INFINITY].map(F::lit) {
        check::balance(&Metropolis, log_ratio)?;
        check::balance(&Barker, log_ratio)?;
        check::balance(&Bent(1.0, -0.5), log_ratio)?;
        assert!(check::balance(&Bent(1.0, 0.01), log_ratio).is_err());
        assert!(check::balance(&Bent(1.0, f64::NAN), log_ratio).is_err());
    }
    assert!(check::balance(&Bent(1.01, 0.0), F::lit(0.3)).is_err());
    let refused = Chain::new(GAUSS, p0::<F>(1.0).with_rule(Bent(0.5, 0.0)), F::lit(0.0), rng(0));
    assert!(refused.unwrap_err().to_string().contains("acceptance rule"));
    Ok(())
}

fn memory_and_stale_caches_show<F: Scalar>() -> Outcome {
    let (kernel, zero) = (p2::<F>(2.0, student(0.0, 2.0), 0.0), F::lit(0.0));
    for beyond in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        check::cache(&Line::Cliff(beyond), &kernel, zero, Bytes::new(&[0xff; 64], 1), 1000)?;
    }
    let alternating = Flawed::Alternating(normal::<F>(0.0, 1.0));
    let verdict = check::cache(&GAUSS, &alternating, zero, rng(1), 10);
    assert!(matches!(verdict, Err(Failure::Memory(_))), "{verdict:?}");

    let clock = Cell::new(0.0);
    let cooling = |&x: &F| -x * x - F::lit(clock.replace(clock.get() + 0.01));
    let verdict = check::cache(&cooling, &kernel, zero, rng(1), 10);
    assert!(matches!(verdict, Err(Failure::Stale { .. })), "{verdict:?}");
    Ok(())
}

fn lanes_must_heed_their_mask<F: Scalar>() -> Outcome {
    let zero = F::lit(0.0);
    for target in [Line::Bimodal, Line::Cliff(f64::NAN)] {
        check::lanes(&target, &p2::<F>(2.0, student(0.0, 2.0), 0.0), zero, rng(1), 200)?;
    }
    let verdict = check::lanes(&GAUSS, &Flawed::Unmasked(normal::<F>(0.0, 1.0)), zero, rng(1), 10);
    assert!(matches!(verdict, Err(Failure::LanesDiffer { .. })), "{verdict:?}");
    Ok(())
}

/// A symmetric proposal on three states, from a plain generator.
struct Pick(fn(&mut dyn Rng) -> u8);

impl Proposal<u8> for Pick {
    fn propose<R: Real<Scalar = f64>>(&self, _: &u8, y: &mut u8, noise: &mut impl Noise<R>) -> R {
        *y = self.0(noise.rng());
        R::lit(0.0)
    }
}

#[test]
fn exact_matrices_need_thresholds_and_every_state() {
    let of = |pick, states: &[u8]| {
        transitions(&|_: &u8| 0.0, &MetropolisHastings::new(Pick(pick)), states)
    };
    let fair: fn(&mut dyn Rng) -> u8 = |rng| rng.random_range(0..3);
    let matrix = of(fair, &[0, 1, 2]).unwrap();
    assert!(matrix.rows().iter().flatten().all(|p| (p - 1.0 / 3.0).abs() < 1e-14));
    assert_eq!(of(fair, &[0, 1]), Err(Failure::Unlisted { from: 0, to: 2 }));
    assert!(matches!(of(fair, &[0, 1, 2, 1]), Err(Failure::Chain(ChainError::Invalid(_)))));
    assert!(matches!(of(fair, &[]), Err(Failure::Chain(ChainError::Invalid(_)))));
    assert_eq!(of(|rng| (rng.next_u32() % 3) as u8, &[0, 1, 2]), Err(Failure::Unresolved(0)));
    assert_eq!(of(|rng| rng.next_u64() as u8 & 1, &[0, 1]), Err(Failure::Unresolved(0)));
}

#[test]
fn a_move_between_rejected_ones_is_found() -> Outcome {
    let hidden = Selection(&[&[0.0, 0.0, 1.0], &[0.51, 0.02, 0.47], &[1.0, 0.0, 0.0]]);
    let rejected = Selection(&[&[1.0, 0.0, 0.0], &[0.0, 0.0, 1.0], &[0.0, 0.0, 1.0]]);
    let kernel = MetropolisHastings::new(hidden).mix(0.5, MetropolisHastings::new(rejected))?;
    assert!(transitions(&Weights(&[1.0; 3]), &kernel, &NODES)?.rows()[1][1] > 1.0 - 1e-14);

    let narrow: fn(&mut dyn Rng) -> u8 = |rng| if rng.random_range(0..100) == 52 { 1 } else { 2 };
    let target = |&x: &u8| if x < 2 { 0.0 } else { f64::NEG_INFINITY };
    let matrix = transitions(&target, &MetropolisHastings::new(Pick(narrow)), &[0, 1])?;
    assert!((matrix.rows()[0][1] - 0.01).abs() < 1e-14);

    let hidden: fn(&mut dyn Rng) -> u8 = |rng| if rng.random_range(0..40) == 21 { 1 } else { 2 };
    let steep = |&x: &u8| [0.0, libm::log(1e-6), f64::NEG_INFINITY][usize::from(x)];
    let matrix = transitions(&steep, &MetropolisHastings::new(Pick(hidden)), &[0, 1])?;
    assert!((matrix.rows()[0][1] - 1e-6 / 40.0).abs() < 1e-14);
    Ok(())
}

/// Jumps to whether a normal draw exceeds 1.
struct Exceeds;

impl Proposal<bool> for Exceeds {
    fn propose<R: Real<Scalar = f64>>(&self, _: &bool, y: &mut bool, z: &mut impl Noise<R>) -> R {
        *y = z.normal().lane(0) > 1.0;
        R::lit(0.0)
    }
}

#[test]
fn scripted_normal_draws_have_the_normal_law() {
    let matrix = transitions(&|_: &bool| 0.0, &MetropolisHastings::new(Exceeds), &[false, true]);
    assert!((matrix.unwrap().rows()[0][1] - 0.158_655_253_931_457_05).abs() < 1e-14);
}

#[test]
fn false_alarms_are_no_more_common_than_stated() {
    let fails = |&seed: &u64| {
        let trials = Trials::new(seed).count(1000).false_alarm(0.05);
        trials.reversibility(&GAUSS, &p0::<f64>(2.0), gauss, identity).is_err()
    };
    assert!((0..400).filter(fails).count() <= 20);
}
