use std::num::NonZeroUsize;

use regenmc::estimate::{Column, Draws, Histogram};
use regenmc::{AnyError, Estimate, Scalar, Withheld};

use crate::close;
use crate::series::Uniforms;

fn values<F: Scalar>(draws: &Draws<F>) -> Vec<Vec<F>> {
    draws.chains().map(|chain| chain.flatten().copied().collect()).collect()
}

#[test]
fn chains_grow_apart_and_refusals_change_nothing() {
    let mut draws = Draws::<f32>::new(["a", "b"]).unwrap();
    assert!(draws.push(&[1.0]).is_err() && draws.chains().len() == 0 && draws.is_empty());
    draws.push(&[1.0, 2.0]).unwrap();
    draws.push_chain(vec![3.0, 4.0, 5.0, 6.0]).unwrap();
    draws.push_to(0, &[7.0, 8.0]).unwrap();
    let before = draws.clone();
    assert_eq!(draws.push_to(2, &[0.0; 2]), Err(AnyError::UnknownChain { chain: 2, chains: 2 }));
    assert!(draws.push_chain(vec![0.0; 3]).is_err() && draws.rename(["c"]).is_err());
    assert_eq!(draws.append(&mut Draws::numbered(2).unwrap()), Err(AnyError::DifferentColumns));
    assert_eq!(draws.column("c"), Err(AnyError::UnknownColumn("c".into())));
    assert_eq!((&draws, draws.len()), (&before, 4));

    draws.append(&mut before.clone()).unwrap();
    draws.rename(["c", "d"]).unwrap();
    let mut thinned = draws.select(["d"]).unwrap().thinned(NonZeroUsize::new(3).unwrap());
    assert_eq!(values(&thinned), [vec![2.0], vec![6.0], vec![], vec![4.0]]);
    thinned.join_chains().unwrap();
    assert_eq!(values(&thinned), [[2.0, 6.0, 4.0]]);
}

#[test]
fn bad_names_are_refused() {
    assert_eq!(Draws::<f64>::numbered(0), Err(AnyError::NoColumns));
    assert_eq!(Draws::<f64>::new(["a", "a"]), Err(AnyError::RepeatedName("a".into())));
    for name in ["", "chain", "draw", "a\nb"] {
        assert_eq!(Draws::<f64>::new([name]), Err(AnyError::InvalidName(name.into())));
    }
}

#[test]
fn bad_draws_give_errors_that_name_the_cause() {
    let nan = Column::new("tau", [vec![1.0], vec![2.0, 3.0, f64::NAN]]).unwrap_err();
    assert!(nan.to_string().starts_with("\"tau\" is NaN at draw 2 of chain 1"), "{nan}");
    assert_eq!(Column::new("tau", [[1.0]]), Err(AnyError::TooFewDraws("tau".into())));
    let flat = Column::new("tau", [[0.1; 9]]).unwrap();
    for error in [flat.mean().err(), flat.quantile(0.5).err(), flat.histogram(5).err()] {
        assert_eq!(error, Some(AnyError::Constant { column: "tau".into(), value: 0.1 }));
    }
    for p in [-0.1, 50.0, f64::NAN] {
        assert!(matches!(flat.quantile(p), Err(AnyError::InvalidProbability(_))));
    }
}

const REPEATS: usize = 400;

/// Whether 95% intervals from 200 chains of 15 tours cover as often as they should.
///
/// The count of misses is binomial; the bounds are 3.5 of its standard deviations, so the four
/// checks raise a false alarm about once in 200 seeds.
fn covers(truth: f64, estimate: impl Fn(Vec<Vec<f64>>) -> Estimate) -> bool {
    let mut noise = Uniforms(1);
    let misses = (0..REPEATS).filter(|_| {
        let statistic = estimate((0..200).map(|_| noise.tours(15)).collect());
        (statistic.value - truth).abs() > 1.96 * statistic.error.unwrap()
    });
    let (misses, expected) = (misses.count() as f64, 0.05 * REPEATS as f64);
    println!("{misses} misses in {REPEATS}");
    (misses - expected).abs() < 3.5 * (0.95 * expected).sqrt()
}

#[test]
fn error_bars_cover_on_chains_of_whole_tours_and_not_on_trimmed_ones() {
    let column = |chains: Vec<Vec<f64>>| Column::new("x", chains).unwrap();
    for p in [0.05, 0.5, 0.9] {
        let truth = (1.0 - 0.05_f64.powf(p)) / 0.95;
        assert!(covers(truth, |chains| column(chains).quantile(p).unwrap()), "at {p}");
    }
    let mean = 1.0 / 0.95 + 1.0 / 0.05_f64.ln();
    assert!(covers(mean, |chains| column(chains).mean().unwrap()));
    assert!(!covers(mean, |mut chains| {
        let shortest = chains.iter().map(Vec::len).min().unwrap();
        chains.iter_mut().for_each(|chain| chain.truncate(shortest));
        column(chains).mean().unwrap()
    }));
}

#[test]
fn the_error_of_a_slow_chain_matches_its_closed_form() {
    let (memory, length) = (0.998, 2_000_000);
    let column = Column::new("x", [Uniforms(1).series(memory, length)]).unwrap();
    let exact = (1.0 / 12.0 / length as f64).sqrt() / (1.0 - memory);
    // Some 12 lags of 4,096 batches enter, so the error is known to √(12/4096) = 5%.
    assert!(close(column.mean().unwrap().error.unwrap() / exact, 1.0, 0.2));
}

#[test]
fn error_bars_are_withheld_without_enough_effective_draws() {
    let mut noise = Uniforms(1);
    let apart = [0.0, 2.0].map(|at| (0..5000).map(|_| at + noise.draw()).collect::<Vec<_>>());
    let (alone, apart) = (Column::new("x", &apart[..1]).unwrap(), Column::new("x", apart).unwrap());
    assert_eq!(apart.mean().unwrap().error, Err(Withheld::FewDraws));
    assert_eq!(apart.quantile(0.25).unwrap().error, Err(Withheld::FewDraws));
    let stated = [0.0, 0.0005, 0.01, 1.0].map(|p| alone.quantile(p).unwrap().error.ok());
    assert_eq!(stated.map(|error| error.is_some()), [false, false, true, false]);
}

#[test]
fn quantiles_are_those_of_the_sorted_draws() {
    // Ties, heavy tails, and a range that has no reciprocal.
    let shapes: [fn(f64) -> f64; 4] =
        [|x| x, |x| (8.0 * x).round(), |x| x.powi(-3), |x| (8.0 * x).round() * 2e-323];
    for shape in shapes {
        let mut draws: Vec<_> = Uniforms(1).series(0.5, 2049).into_iter().map(shape).collect();
        let column = Column::new("x", [&draws]).unwrap();
        draws.sort_by(f64::total_cmp);
        for rank in (0..=2048).step_by(64) {
            assert_eq!(column.quantile(rank as f64 / 2048.0).unwrap().value, draws[rank]);
        }
    }
}

#[test]
fn summaries_scale_with_the_draws() {
    let series = Uniforms(1).series(0.5, 2000);
    let figures = |scale: f64| {
        let scaled: Vec<_> = series.iter().map(|x| x * scale).collect();
        let column = Column::new("x", [scaled]).unwrap();
        let [a, b] = [column.mean(), column.quantile(0.3)].map(Result::unwrap);
        let errors = [a, b].map(|statistic| statistic.error.unwrap());
        [a.value, b.value, errors[0], errors[1], column.standard_deviation()].map(|x| x / scale)
    };
    for scale in [1e-300, 1.5e308] {
        assert!(figures(scale).iter().zip(figures(1.0)).all(|(&a, b)| close(a, b, 1e-12)));
    }
}

#[test]
fn covariance_survives_a_large_offset() {
    let mut draws = Draws::numbered(3).unwrap();
    for (x, y) in [(1.0, 2.0), (2.0, 0.0), (3.0, -8.0)] {
        draws.push_chain(vec![1e12 + x, y, 0.1]).unwrap();
    }
    assert_eq!(draws.covariance().unwrap(), [[1.0, -5.0, 0.0], [-5.0, 28.0, 0.0], [0.0; 3]]);
}

#[test]
fn a_histogram_bins_by_its_stated_edges() {
    let mut histogram = Histogram::new(97, -0.3..=1.1).unwrap();
    for edge in histogram.edges().to_vec() {
        histogram.add(edge);
        histogram.add(edge.next_down());
    }
    histogram.add(f32::NAN);
    assert_eq!((histogram.counts(), histogram.outside()), (&[&[2; 96][..], &[3]].concat()[..], 2));
    let bad = [(0, 1.0), (usize::MAX, 1.0), (1, 0.0), (1, f64::INFINITY), (1, f64::NAN)];
    assert!(bad.into_iter().all(|(bins, high)| Histogram::new(bins, 0.0..=high).is_err()));
}
