//! Runs in lanes and threads: budgets, precision, batch means and the report.

use regenmc::*;

use crate::Outcome;
use crate::calibration::problems;
use crate::models::*;

in_both_floats!(
    the_default_budget_gives_right_answers,
    budgets_are_met,
    a_precision_is_reached_or_reported,
    batch_means_cover_or_say_why_not,
    unfinished_tours_are_not_dropped,
    a_perfect_reference_shows_its_floor,
    failures_end_a_run_with_their_point,
);

fn the_default_budget_gives_right_answers<F: Scalar>() -> Outcome {
    for (target, kernel) in problems::<F>(1.0) {
        let report = report(Run::new(target, kernel))?;
        assert_eq!(report.tours, 100_000);
        assert_all_cover(&rows(&report), target);
        assert!(!report.to_string().contains('#'), "{report}");
    }
    Ok(())
}

fn usual<F: Scalar>() -> LineRun<F> {
    let (target, kernel) = problems(1.0)[0];
    Run::new(target, kernel)
}

fn budgets_are_met<F: Scalar>() -> Outcome {
    for budget in [1, 31, 33, 5001] {
        let by_tours = report(usual::<F>().tours(budget))?;
        assert_eq!(by_tours.tours, budget);
        assert_eq!(by_tours.counts.proposed, by_tours.steps);
        assert!(by_tours.to_string().contains("# fewer than 100000 tours"));
        let by_steps = report(usual::<F>().steps(budget))?;
        assert!((budget..=budget * by_steps.longest_tour).contains(&by_steps.steps));
    }
    Ok(())
}

fn a_precision_is_reached_or_reported<F: Scalar>() -> Outcome {
    let reached = report(usual::<F>().tours(2000).precision(F::lit(0.005), 100))?;
    let worst = rows(&reached).iter().map(|row| row.error.unwrap().as_f64()).fold(0.0, f64::max);
    assert!((0.004..=0.005).contains(&worst) && !reached.precision_missed, "{reached}");
    assert_all_cover(&rows(&reached), GAUSS);

    let missed = report(usual::<F>().tours(2000).precision(F::lit(1e-6), 3))?;
    assert!(missed.precision_missed && missed.tours == 6000);
    assert!(missed.to_string().contains("# the precision was not reached"));
    assert_eq!(report(usual::<F>().precision(F::lit(10.0), 3))?.tours, 100_000);
    Ok(())
}

fn batch_means_cover_or_say_why_not<F: Scalar>() -> Outcome {
    let from = |start, step| Run::batch_means(GAUSS, walk::<F>(step), F::lit(start)).steps(1 << 17);
    let good = report(from(3.0, 2.0))?;
    assert_all_cover(&rows(&good), GAUSS);
    assert!(good.log_evidence.is_none() && good.tours == 512 && good.steps == 1 << 17);

    let reason = |run| report(run).map(|report| report.means[0].1.error);
    assert_eq!(reason(from(0.1, 1e30))?, Err(Withheld::NoVariation));
    assert_eq!(reason(from(0.0, 0.05))?, Err(Withheld::ShortBatches));
    assert_eq!(reason(from(8.0, 2.0).warm_up(0))?, Err(Withheld::Drift));
    Ok(())
}

/// The distance from E[x] of ΣY/Στ over independent pairs (Y, τ), in standard errors.
fn pooled_score(parts: &[(f64, f64)]) -> f64 {
    let residuals = parts.iter().map(|(sum, steps)| sum - Line::Bimodal.truth()[0] * steps);
    residuals.clone().sum::<f64>() / residuals.map(|r| r * r).sum::<f64>().sqrt()
}

/// With eight steps for each lane, the long tours of the left mode are often cut short.
fn unfinished_tours_are_not_dropped<F: Scalar>() -> Outcome {
    let kernel = p2::<F>(1.0, two_modes(0.05), 0.0);
    let (mut finished, mut dropped) = (Vec::new(), Vec::new());
    for seed in 0..400 {
        let report = report(Run::new(Line::Bimodal, kernel).steps(256).seed(seed))?;
        let steps = report.steps as f64;
        finished.push((report.means[0].1.value.as_f64() * steps, steps));

        let mut tours =
            Chain::new(Line::Bimodal, kernel, F::lit(0.0), rng(seed))?.tours(moments)?;
        let (mut kept, mut tour) = ((0.0, 0.0), tours.next_tour()?);
        while kept.1 + f64::from(tour.length) <= 8.0 {
            kept = (kept.0 + tour.sums[0].as_f64(), kept.1 + f64::from(tour.length));
            tour = tours.next_tour()?;
        }
        dropped.push(kept);
    }
    assert!(pooled_score(&finished).abs() < 4.5);
    assert!(pooled_score(&dropped).abs() > 4.5);
    Ok(())
}

fn a_perfect_reference_shows_its_floor<F: Scalar>() -> Outcome {
    for log_c in [0.0, libm::log(0.3)] {
        let report = report(Run::new(GAUSS, p2::<F>(1.0, normal(0.0, 1.0), log_c)).tours(20_000))?;
        assert_all_cover(&rows(&report), GAUSS);
        assert!(report.log_evidence.unwrap().error? < F::epsilon() * F::lit(2.0));
        assert!(!report.counts.a1_violated && report.landing_rate() == Some(1.0));
    }
    Ok(())
}

fn failures_end_a_run_with_their_point<F: Scalar>() -> Outcome {
    let (kernel, two) = (problems::<F>(1.0)[0].1, F::lit(2.0));
    for beyond in [f64::NAN, f64::INFINITY] {
        let error = report(Run::new(Line::Cliff(beyond), kernel)).unwrap_err();
        assert!(
            matches!(error, ChainError::Defect { defect: Defect::Density, point } if point > two)
        );
        assert_eq!(with_threads(3, || report(Run::new(Line::Cliff(beyond), kernel))), Err(error));
    }
    let outside = Run::batch_means(Line::Exponential, kernel, -two);
    assert_eq!(report(outside), Err(ChainError::OutsideSupport(-two)));
    let elsewhere = Run::new(Line::Beta, walk::<F>(1.0)).tour_limit(100);
    assert_eq!(report(elsewhere), Err(ChainError::NoLanding { limit: 100 }));
    let endless = Run::new(GAUSS, p2::<F>(1.0, student(0.0, 1.0), -50.0)).tour_limit(1000);
    assert!(matches!(report(endless), Err(ChainError::TourTooLong { limit: 1000, .. })));
    Ok(())
}

#[test]
fn settings_and_names_are_checked() {
    let runs = [
        ("budget", usual().tours(0)),
        ("budget", usual().steps(u64::MAX)),
        ("budget", Run::batch_means(GAUSS, walk(1.0), 0.0).tours(100)),
        ("warm-up", Run::batch_means(GAUSS, walk(1.0), 0.0).warm_up(u64::MAX)),
        ("precision", usual().precision(f64::NAN, 2)),
        ("multiple", usual().precision(0.1, 0)),
        ("tour limit", usual().tour_limit(0)),
        ("tour limit", usual().tour_limit(u32::MAX)),
    ];
    for (cause, run) in runs {
        assert!(report(run).unwrap_err().to_string().contains(cause), "{cause}");
    }
    for names in [["a", "a"], ["a", "b c"], ["a", ""], ["a", "#"], ["a", "log_evidence"]] {
        let error = usual::<f64>().estimate(names, run::Coordinates).unwrap_err();
        assert!(error.to_string().contains("the name at index 1"), "{error}");
    }
}

#[test]
fn the_table_reads_back_as_the_data() -> Outcome {
    let report = report(usual::<f64>().tours(5000))?;
    let table = report.to_string();
    let row = |name: &str| -> Vec<f64> {
        let line = table.lines().find(|line| line.split(' ').next() == Some(name)).unwrap();
        line.split_whitespace().skip(1).map_while(|cell| cell.parse().ok()).collect()
    };
    for (name, estimate) in report.rows() {
        let (cells, error) = (row(name), estimate.error?);
        assert!((cells[0] - estimate.value).abs().max((cells[1] - error).abs()) <= error / 20.0);
    }
    assert_eq!((row("tours")[0], row("longest_tour")[0]), (5000.0, report.longest_tour as f64));
    assert!((row("mean_tour")[0] - report.mean_tour()).abs() <= 0.005);
    // A Gaussian step of s on N(0, 1) is accepted with probability (2/π)·atan(2/s).
    assert!((row("acceptance_rate")[0] - 0.5).abs() < 4.5 * 0.5 / (report.steps as f64).sqrt());
    assert!(row("landing_rate")[0] < 1.0 && table.contains("a1_violated      yes"));
    Ok(())
}

/// Many quantities are summed several steps at a time, and a few at each step.
#[test]
fn a_quantity_has_the_same_bits_among_few_and_many() -> Outcome {
    let (target, kernel) = problems::<f64>(1.0)[0];
    // Each lane passes step 1,024 in the one, and ends batches between two catch-ups in the other.
    let by_tours = Run::new(target, kernel).steps(1 << 18);
    let by_batches = Run::batch_means(target, kernel, 0.0).steps(512 * 21);
    for run in [by_tours, by_batches] {
        let estimate = |of: &[u32]| {
            let values = |x: &f64| Vec::from_iter(of.iter().map(|&i| (x - f64::from(i)).abs()));
            run.estimate(of.iter().map(|i| format!("q{i}")), values)
        };
        let (few, many) = (estimate(&[0, 70, 199])?, estimate(&Vec::from_iter(0..200))?);
        for (name, row) in few.rows() {
            assert_eq!(many.get(name), Some(row), "{name}");
        }
    }
    Ok(())
}
