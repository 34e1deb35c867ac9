//! One chain at a time, on problems with known answers.

use std::cell::Cell;

use regenmc::check::Bytes;
use regenmc::kernel::{Acceptance, Barker, Regenerating};
use regenmc::*;

use crate::Outcome;
use crate::models::*;

in_both_floats!(
    tours_have_the_exact_mean_length_and_evidence,
    composites_regenerate_through_their_last_teleport,
    averages_converge_from_a_far_start,
    the_scale_of_the_density_moves_only_log_z,
    asymmetric_proposals_are_corrected,
    no_call_of_the_target_is_wasted,
    supports_may_differ,
    nothing_overflows,
    extreme_bits_give_valid_states,
    a_copy_continues_with_the_same_bits,
    tours_add_up_to_the_estimate,
);

/// With a gap in each coordinate there would be no such move, and a narrow valley would not mix.
#[test]
fn the_default_walk_moves_along_an_axis() -> Outcome {
    const MOVES: usize = 100_000;
    let (walk, mut rng, mut step) = (RandomWalk::new(1.0)?, rng(1), [0.0; 2]);
    let along_y = (0..MOVES).filter(|_| {
        Proposal::<[f64; 2]>::propose::<f64>(&walk, &[0.0; 2], &mut step, &mut rng);
        step[0].abs() < 0.1 && step[1] > 1.0
    });
    // No shrunken step is that long, and the others are uniform on ±√3.
    let root = 3.0_f64.sqrt();
    let expected = MOVES as f64 * 7.0 / 8.0 * (0.1 / root) * (root - 1.0) / (2.0 * root);
    assert!((along_y.count() as f64 - expected).abs() < 4.0 * expected.sqrt());
    Ok(())
}

#[test]
fn a_third_party_float_works() -> Outcome {
    type Wide = twofloat::TwoFloat;
    let runs = [(Line::Exponential, student(1.0, 1.0)), (GAUSS, uniform(-1.0, 1.0))];
    for (target, reference) in runs.into_iter().chain([(Line::Bimodal, two_modes(0.5))]) {
        assert_all_cover(&by_tours(target, p2::<Wide>(2.0, reference, 0.0), 20_000, 1)?, target);
    }
    Ok(())
}

/// Checks E[x], Z and the mean tour for the weights 1, 2, 7, and says whether (A1) was violated.
fn on_three_nodes<F: Scalar>(
    kernel: impl Kernel<Weights, Node, F> + Regenerating,
    mean_tour: f64,
) -> Result<bool, ChainError<Node>> {
    let chain = Chain::new(Weights(&[1.0, 2.0, 7.0]), kernel, Node(0), rng(1))?;
    let mut tours = chain.tours(|x| [F::from_count(x.0 as u64)])?;
    let mut lengths = Estimator::<1>::new();
    for _ in 0..50_000 {
        lengths.observe([tours.next_tour()?.length.into()])?;
        lengths.end_tour();
    }
    assert_covers(tours.estimator().means()[0], 1.6);
    assert_covers(tours.estimator().log_evidence().unwrap(), libm::log(10.0));
    assert_covers(lengths.means()[0], mean_tour);
    Ok(tours.chain().counts().a1_violated)
}

fn tours_have_the_exact_mean_length_and_evidence<F: Scalar>() -> Outcome {
    for (c, mean_tour, violates_a1) in [(2.4, 25.0 / 6.0, false), (6.0, 2.4, true)] {
        assert_eq!(on_three_nodes(jump::<F>(c), mean_tour)?, violates_a1);
        on_three_nodes(MetropolisHastings::new(SKEWED).then(jump::<F>(c)), mean_tour)?;
    }
    Ok(())
}

/// An earlier teleport has another c, so the mean tour and Z are wrong if it counts.
fn composites_regenerate_through_their_last_teleport<F: Scalar>() -> Outcome {
    let (earlier, last) = (jump::<F>(2.4), jump::<F>(6.0));
    on_three_nodes(earlier.then(last), 2.4)?;
    on_three_nodes(earlier.mix(F::lit(0.25), last)?, 2.4 * 4.0)?;
    on_three_nodes(last.repeat(3)?, 2.4)?;
    on_three_nodes(earlier.mix(F::lit(0.5), last)?.repeat(2)?, 2.4 * 2.0)?;
    on_three_nodes(last.then(earlier.mix(F::lit(0.5), last)?), 2.4 * 2.0)?;
    Ok(())
}

fn averages_converge_from_a_far_start<F: Scalar>() -> Outcome {
    let (far, reference) = (F::lit(1000.0), student(0.0, 4.0));
    // Bounded, since the few states at the start would rightly cost x² its error bar.
    let (right, share) = (|&x: &F| [F::lit(f64::from(x > F::lit(-1.0)))], 0.7);
    let mut teleport = Chain::new(Line::Bimodal, p1(reference, 0.0), far, rng(1))?;
    assert_covers(teleport.batch_means(200_000, right)?[0], share);
    let mut both = Chain::new(Line::Bimodal, p2(1.0, reference, 0.0), far, rng(2))?;
    assert_covers(both.batch_means(200_000, right)?[0], share);

    // A walk takes a while to arrive, and until then must show no error bar.
    let mut walk = Chain::new(GAUSS, p0(2.0), far, rng(3))?;
    assert!(walk.batch_means(200_000, moments)?.iter().all(|estimate| estimate.error.is_err()));
    assert_all_cover(&walk.batch_means(200_000, moments)?, GAUSS);
    Ok(())
}

fn the_scale_of_the_density_moves_only_log_z<F: Scalar>() -> Outcome {
    let run =
        |log_z| by_tours::<F>(Line::Gauss(log_z), p2(2.0, student(0.0, 1.0), log_z), 20_000, 1);
    let (plain, scaled) = (run(0.0)?, run(-1000.0)?);
    assert_all_cover(&scaled, Line::Gauss(-1000.0));
    // In `f32` the rounding of the log-density turns a few decisions, and the paths part.
    if size_of::<F>() == 8 {
        for ((plain, scaled), fall) in plain.iter().zip(scaled).zip([0.0, 0.0, 1000.0]) {
            assert!((plain.value - scaled.value - F::lit(fall)).abs() < F::lit(1e-10));
        }
    }
    Ok(())
}

fn asymmetric_proposals_are_corrected<F: Scalar>() -> Outcome {
    let fresh = MetropolisHastings::new(Independent(normal::<F>(1.0, 2.0)));
    let mut chain = Chain::new(GAUSS, fresh, F::lit(0.0), rng(1))?;
    assert_all_cover(&chain.batch_means(200_000, moments)?, GAUSS);
    let mut chain = Chain::new(GAUSS, MetropolisHastings::new(Drift), F::lit(0.0), rng(2))?;
    assert_all_cover(&chain.batch_means(200_000, moments)?, GAUSS);
    Ok(())
}

fn no_call_of_the_target_is_wasted<F: Scalar>() -> Outcome {
    let calls = Cell::new(0);
    let target = |&x: &F| {
        calls.set(calls.get() + 1);
        -x * x
    };
    let mut walk = Chain::new(&target, p0(1.0), F::lit(0.0), rng(1))?;
    walk.by_ref().take(100).try_for_each(|state| state.map(drop))?;
    assert_eq!((calls.take(), walk.counts().density_calls), (101, 101));

    let mut teleport = Chain::new(&target, p1(normal(0.0, 2.0), 0.0), F::lit(0.0), rng(1))?;
    teleport.by_ref().take(100).try_for_each(|state| state.map(drop))?;
    let attempts = teleport.counts().attempts;
    assert!(0 < attempts && attempts < 100);
    assert_eq!(calls.get(), 1 + attempts);
    Ok(())
}

fn supports_may_differ<F: Scalar>() -> Outcome {
    // With a normal reference E[x²] of Exp(1) is sometimes withheld, so take E[x] and log Z.
    let [mean, _, log_z] =
        by_tours::<F>(Line::Exponential, p2(1.0, normal(1.0, 2.0), 0.0), 100_000, 1)?;
    assert_covers(mean, 1.0);
    assert_covers(log_z, 0.0);
    assert_all_cover(&by_tours::<F>(GAUSS, p2(1.0, uniform(-1.0, 1.0), 0.0), 100_000, 1)?, GAUSS);
    Ok(())
}

fn nothing_overflows<F: Scalar>() -> Outcome {
    let barker = [1000.0, 0.0, -1000.0].map(|ratio| Barker.log_probability(F::lit(ratio)).exp());
    assert!(barker[0] == F::lit(1.0) && barker[2] == F::lit(0.0));
    assert!((barker[1] - F::lit(0.5)).abs() <= F::epsilon());
    let twins = Mixture::new([(F::lit(1.0), Normal::new(F::lit(0.0), F::lit(1.0))?); 2])?;
    let exact = F::lit(-800.918_938_533_204_7);
    assert!((twins.log_density::<F>(&F::lit(40.0)) / exact - F::lit(1.0)).abs() <= F::epsilon());
    Ok(())
}

fn extreme_bits_give_valid_states<F: Scalar>() -> Outcome {
    for bytes in [[0; 1 << 14], [0xff; 1 << 14]] {
        for weights in [[0.0, 1.0, 0.0], [0.5, 0.499_999_9, 0.0]] {
            let laws = [0, 1, 2].map(|x| (F::lit(weights[x]), UniformSet::new([Node(x)]).unwrap()));
            let mut drawn = Node(3);
            Mixture::new(laws)?.draw::<F>(&mut drawn, &mut Bytes::new(&bytes, 0));
            assert!(weights[drawn.0] > 0.0);
        }
        for reference in [normal(0.0, 1.0), uniform(0.0, 1.0), student(0.0, 1.0), two_modes(0.5)] {
            let (kernel, start) = (p2::<F>(0.1, reference, 0.0), F::lit(0.5));
            for state in Chain::new(Line::Beta, kernel, start, Bytes::new(&bytes, 0))?.take(100) {
                assert!((F::min_positive()..F::lit(1.0)).contains(&state?));
            }
        }
    }
    Ok(())
}

fn a_copy_continues_with_the_same_bits<F: Scalar>() -> Outcome {
    let start = Chain::new(Line::Bimodal, p2(1.0, student(0.0, 4.0), 0.0), F::lit(0.0), rng(1))?;
    let mut first = start.clone();
    first.nth(49).unwrap()?;
    assert!(first.clone().take(50).eq(start.clone().skip(50).take(50)));

    let mut whole = start.tours(moments)?;
    let mut pieces = whole.clone();
    while !pieces.advance(7, 2000)? {}
    assert_eq!(whole.run(2000)?, pieces.estimator());
    Ok(())
}

/// The streaming estimates are the textbook formulas over the tours that the chain yields.
fn tours_add_up_to_the_estimate<F: Scalar>() -> Outcome {
    let chain = Chain::new(Line::Bimodal, p2(1.0, student(0.0, 4.0), 0.0), F::lit(0.0), rng(1))?;
    let mut chain = chain.tours(moments)?;
    let tours = (0..5000).map(|_| chain.next_tour()).collect::<Result<Vec<_>, _>>()?;
    let steps: f64 = tours.iter().map(|tour| f64::from(tour.length)).sum();
    for (i, estimate) in chain.estimator().means().into_iter().enumerate() {
        let mean = tours.iter().map(|tour| tour.sums[i].as_f64()).sum::<f64>() / steps;
        let residual = |tour: &Tour<2, F>| tour.sums[i].as_f64() - mean * f64::from(tour.length);
        let error = tours.iter().map(|tour| residual(tour).powi(2)).sum::<f64>().sqrt() / steps;
        for (found, exact) in [(estimate.value, mean), (estimate.error?, error)] {
            assert!((found.as_f64() / exact - 1.0).abs() < 64.0 * F::epsilon().as_f64());
        }
    }
    Ok(())
}
