//! Sound estimates keep their error bars, and a report says clearly why others have none.

use regenmc::*;

use crate::Outcome;
use crate::calibration::{Coverage, SEEDS};
use crate::models::*;

in_both_floats!(
    log_z_is_shown_with_a_good_reference,
    one_long_tour_is_no_heavy_tail,
    a_slow_state_withholds_a_fast_quantity,
    a_withheld_value_keeps_its_digits,
);

/// N(0, 1) but for a wide component of this weight, as a tuned reference has.
pub fn padded<F: Scalar>(wide: f64) -> Law<F> {
    let parts = [(1.0 - wide, 1.0), (wide, 3.0)]
        .map(|(weight, sd)| (F::lit(weight), Normal::new(F::lit(0.0), F::lit(sd)).unwrap()));
    density::Either::Right(density::Either::Right(Mixture::new(parts).unwrap()))
}

fn log_z_is_shown_with_a_good_reference<F: Scalar>() -> Outcome {
    for reference in [padded::<F>(0.05), padded(0.01), student(0.0, 1.0)] {
        let run = |seed| by_tours(GAUSS, p2(2.0, reference, 0.0), 1000, seed).unwrap().into();
        let [.., log_z] = Coverage::of(GAUSS, run);
        assert!(log_z.shown >= SEEDS * 95 / 100 && log_z.excess(log_z.shown) <= 1.0, "{log_z:?}");
    }
    Ok(())
}

fn one_long_tour_is_no_heavy_tail<F: Scalar>() -> Outcome {
    // Tours of ±1, whose squares sum to 10,000, and some that are larger, in two estimators.
    let verdict = |large: &[f64], length: usize| -> Result<_, Error> {
        let mut halves = [Estimator::<1, F>::new(), Estimator::new()];
        for tour in 0..10_000 {
            let half = &mut halves[tour / 5000];
            half.observe([F::lit(if tour % 2 == 0 { 101.0 } else { 99.0 })])?;
            half.end_tour();
            if let Some(size) = tour.checked_sub(7000).and_then(|index| large.get(index)) {
                (0..length)
                    .try_for_each(|_| half.observe([F::lit(100.0 + size / length as f64)]))?;
                half.end_tour();
            }
        }
        let [mut all, other] = halves;
        all.merge(&other)?;
        Ok(all.means()[0].error.map(drop))
    };
    assert_eq!(verdict(&[100.0], 10)?, Ok(()));
    assert_eq!(verdict(&[-150.0], 20)?, Ok(()));
    // Two of them, a huge one, an extreme value, and tours that are uneven.
    for (large, length) in [(&[100.0, 90.0][..], 10), (&[400.0], 25), (&[100.0], 1), (&[100.0], 50)]
    {
        assert_eq!(verdict(large, length)?, Err(Withheld::HeavyTails), "{large:?} {length}");
    }
    Ok(())
}

fn a_slow_state_withholds_a_fast_quantity<F: Scalar>() -> Outcome {
    let ripple = |&x: &F| [(x * F::lit(200.0)).sin()];
    let estimate =
        |step| Chain::new(GAUSS, p0::<F>(step), F::lit(0.0), rng(1))?.batch_means(100_000, ripple);
    assert_eq!(estimate(0.05)?[0].error, Err(Withheld::Unmixed));
    assert_covers(estimate(2.0)?[0], 0.0);
    Ok(())
}

fn a_withheld_value_keeps_its_digits<F: Scalar>() -> Outcome {
    #[cfg(feature = "alloc")]
    {
        let (target, kernel) =
            (Line::Gauss(-11_163.93), p2::<F>(2.0, student(0.0, 1.0), -11_164.0));
        let table = report(Run::new(target, kernel).tours(50))?.to_string();
        let row = table.lines().find(|line| line.starts_with("log_evidence")).unwrap();
        let cells: Vec<_> = row.split_whitespace().collect();
        // 50 tours give log Z to about 0.04.
        assert!((cells[1].parse::<f64>()? + 11_163.93).abs() < 0.2 && cells[2] == "NA", "{row}");
        assert!(table.contains("\n# x, x^2, log_evidence have no error bar: there are too few"));
        assert_eq!(table.matches("no error bar").count(), 1);
    }
    Ok(())
}

#[cfg(feature = "alloc")]
#[test]
fn no_name_passes_for_a_row_of_the_report() -> Outcome {
    let kernel = p2::<f64>(2.0, student(0.0, 1.0), 0.0);
    let runs = [Run::new(GAUSS, kernel).tours(50), Run::batch_means(GAUSS, kernel, 0.0).steps(50)];
    let tables = [report(runs[0].clone())?.to_string(), report(runs[1].clone())?.to_string()];
    let words = tables.iter().flat_map(|table| table.lines()).filter_map(|x| x.split(' ').next());
    for name in words.filter(|&word| word != "x^2").chain(["a\u{1b}[2J", "a\0", "a\u{7f}"]) {
        let error = runs[0].estimate(["x", name], run::Coordinates).unwrap_err();
        assert!(error.to_string().contains("the name at index 1"), "{name}: {error}");
    }
    Ok(())
}
