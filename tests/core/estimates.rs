//! Error bars: accurate in any float, and withheld when they cannot be trusted.

use regenmc::*;

use crate::Outcome;
use crate::models::*;

in_both_floats!(
    no_certainty_is_false,
    a_perfect_reference_leaves_only_rounding,
    the_floor_covers_a_huge_log_z,
    a_large_offset_costs_no_accuracy,
    a_bad_reference_gets_no_error_bar,
    an_infinite_variance_gets_no_error_bar,
    merged_chains_share_their_tours,
);

fn no_certainty_is_false<F: Scalar>() -> Outcome {
    let mut stuck = Chain::new(GAUSS, p0(1e30), F::lit(0.1), rng(1))?;
    assert_eq!(
        stuck.batch_means(10_000, moments)?.map(|x| x.error),
        [Err(Withheld::NoVariation); 2]
    );

    let kernel = p2::<F>(2.0, student(0.0, 1.0), -2.0);
    assert_eq!(by_tours(GAUSS, kernel, 1, 1)?.map(|x| x.error), [Err(Withheld::FewTours); 3]);

    let never = |&x: &F| [F::lit(f64::from(x > F::lit(10.0))), F::lit(0.1)];
    let mut tours = Chain::new(GAUSS, kernel, F::lit(0.0), rng(1))?.tours(never)?;
    assert_eq!(tours.run(10_000)?.means().map(|x| x.error), [Err(Withheld::NoVariation); 2]);
    while tours.estimator().log_evidence().unwrap().error.is_ok() {
        assert!(!tours.advance(1, 10_010)?, "every tour had one step");
    }
    assert_eq!(tours.estimator().means()[0].interval(), Err(Withheld::UnfinishedTour));

    let [nothing] = Estimator::<1, F>::new().means();
    assert!(nothing.value.is_nan() && nothing.error == Err(Withheld::FewTours));
    Ok(())
}

fn a_perfect_reference_leaves_only_rounding<F: Scalar>() -> Outcome {
    const TOURS: f64 = 20_000.0;
    for epsilon in [1.0, 0.3] {
        let kernel = Teleport::with_epsilon(normal::<F>(0.0, 1.0), F::lit(epsilon))?;
        let mut tours = Chain::new(GAUSS, kernel, F::lit(0.0), rng(1))?.tours(moments)?;
        let estimator = tours.run(TOURS as u64)?;
        // Lengths are geometric.
        let error = libm::sqrt((1.0 - epsilon) / TOURS) / epsilon;
        assert!((estimator.steps() as f64 / TOURS - 1.0 / epsilon).abs() <= 4.5 * error);

        let log_z = estimator.log_evidence().unwrap();
        let floor = F::epsilon() * kernel.log_c().abs().max(F::lit(1.0));
        assert!(floor <= log_z.error? && log_z.error? <= floor * F::lit(1.5), "{log_z:?}");
        assert_covers(log_z, 0.0);
        assert!(!tours.chain().counts().a1_violated);
    }
    Ok(())
}

fn the_floor_covers_a_huge_log_z<F: Scalar>() -> Outcome {
    let exact = -1_000_000.03;
    let [.., log_z] =
        by_tours::<F>(Line::Gauss(exact), p2(2.0, student(0.0, 1.0), -1e6), 20_000, 1)?;
    assert_covers(log_z, exact);
    Ok(())
}

fn a_large_offset_costs_no_accuracy<F: Scalar>() -> Outcome {
    let mut estimator = Estimator::<1, F>::new();
    for tour in 0..1000 {
        estimator.observe([F::lit(if tour % 2 == 0 { 10_001.0 } else { 9999.0 })])?;
        estimator.end_tour();
    }
    let [mean] = estimator.means();
    assert_eq!(mean.value, F::lit(10_000.0));
    assert!((mean.error?.as_f64() - libm::sqrt(0.001)).abs() < 1e-6);
    assert!((mean.effective_size.unwrap().as_f64() - 1000.0).abs() < 0.01);
    Ok(())
}

#[test]
fn single_precision_sums_do_not_stall() -> Outcome {
    const COUNT: u32 = 1 << 25;
    let mut estimator = Estimator::<2, f32>::new();
    for step in 0..COUNT {
        estimator.observe([1.0, (step % 2) as f32])?;
        estimator.end_tour();
    }
    let [ones, halves] = estimator.means();
    assert_eq!((ones.value, halves.value, estimator.steps()), (1.0, 0.5, COUNT.into()));
    assert!((halves.error? * 2.0 * (COUNT as f32).sqrt() - 1.0).abs() < 1e-5);
    Ok(())
}

/// 0.1% of the reference on a mode that holds 30% of the target.
fn a_bad_reference_gets_no_error_bar<F: Scalar>() -> Outcome {
    for seed in 0..50 {
        let [mean, _, log_z] =
            by_tours::<F>(Line::Bimodal, p2(1.0, two_modes(0.001), 0.0), 10_000, seed)?;
        assert!(mean.error.is_err() && log_z.error.is_err(), "seed {seed}");
    }
    Ok(())
}

/// (A1) holds, and yet E[τ²] = ∞.
fn an_infinite_variance_gets_no_error_bar<F: Scalar>() -> Outcome {
    let kernel = Teleport::with_epsilon(normal::<F>(0.0, 0.5), F::lit(0.45))?;
    let runs: Vec<_> =
        (0..20).filter_map(|seed| by_tours(GAUSS, kernel, 100_000, seed).ok()).collect();
    // A tour passes its limit about once in 100 runs. If 3% of runs show an error bar, more than 4
    // of 20 do so once in 4,000.
    assert!(runs.len() >= 16);
    for row in 0..3 {
        assert!(runs.iter().filter(|run| run[row].error.is_ok()).count() <= 4, "row {row}");
    }
    Ok(())
}

fn merged_chains_share_their_tours<F: Scalar>() -> Outcome {
    let estimator = |log_c, seed| {
        let kernel = p2::<F>(1.0, student(0.0, 4.0), log_c);
        let mut tours =
            Chain::new(Line::Bimodal, kernel, F::lit(0.0), rng(seed))?.tours(moments)?;
        tours.run(2000).cloned()
    };
    let mut all = Estimator::new();
    for seed in 0..16 {
        all.merge(&estimator(0.0, seed)?)?;
    }
    let ([mean, square], log_z) = (all.means(), all.log_evidence().unwrap());
    assert_all_cover(&[mean, square, log_z], Line::Bimodal);
    let gain = (estimator(0.0, 0)?.log_evidence().unwrap().error? / log_z.error?).as_f64();
    assert!(all.tours() == 32_000 && (3.0..5.0).contains(&gain), "{gain}");

    let before = all.clone();
    assert!(all.merge(&estimator(1.0, 0)?).unwrap_err().to_string().contains("log c"));
    assert_eq!(all, before);
    all.merge(&Estimator::new())?;
    assert_eq!(all.log_evidence(), before.log_evidence());
    Ok(())
}

#[test]
fn a_log_density_that_the_float_cannot_resolve_is_refused() -> Outcome {
    let (target, kernel) = (Line::Gauss(-1e7), p2::<f32>(2.0, student(0.0, 1.0), -1e7));
    let mut chain = Chain::new(target, kernel, 0.0, rng(1))?;
    let mut errors = vec![chain.batch_means(1000, moments).err(), chain.tours(moments).err()];
    #[cfg(feature = "alloc")]
    errors.extend(
        [Run::new(target, kernel), Run::batch_means(target, kernel, 0.0)]
            .map(|run| report(run).err()),
    );
    assert!(errors.iter_mut().all(|error| error.take().unwrap().to_string().contains("use f64")));
    Ok(())
}
