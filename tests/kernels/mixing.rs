//! Batch means judge the whole run, whatever is asked of it.

use regenmc::run::Coordinates;
use regenmc::tune::adapt::{Frozen, Metric, Tuning};
use regenmc::{Chain, MetropolisHastings, RandomWalk, Report, Run, Withheld};

use crate::models::{Model, waves};
use crate::{assert_covers, rng};

type Walk = MetropolisHastings<RandomWalk<Metric>>;

fn tuned(target: Model, dimension: usize, seed: u64) -> Frozen<Model, Walk, Vec<f64>> {
    Tuning::random_walk(target, vec![0.5; dimension]).seed(seed).freeze().unwrap()
}

fn walk(scales: &[f64]) -> Walk {
    let scales = RandomWalk::diagonal(scales.to_vec()).unwrap().scale().clone();
    MetropolisHastings::new(RandomWalk::from_scale(Metric::Diagonal(scales)))
}

fn first(run: Run<Model, Walk, Vec<f64>>) -> Report {
    run.steps(1 << 17).estimate(["x".to_owned()], Coordinates).unwrap()
}

const ROUND: Model = Model::correlated(0.0);

#[test]
fn a_coordinate_that_was_not_asked_for_must_mix() {
    for (scale, slow) in [(1.7, false), (0.02, true), (1e-30, true)] {
        let kernel = walk(&[1.7, scale]);
        let report = first(Run::batch_means(ROUND, kernel.clone(), vec![3.0; 2]));
        let mut chain = Chain::new(ROUND, kernel, vec![3.0; 2], rng(1)).unwrap();
        let rows = [report.means[0].1, chain.batch_means(100_000, |x| [x[0]]).unwrap()[0]];
        assert_eq!(report.unmixed_coordinate, slow.then_some(1));
        match slow {
            true => assert_eq!(rows.map(|row| row.error), [Err(Withheld::Unmixed); 2]),
            false => assert_covers(&rows, &[3.0; 2]),
        }
    }
}

#[test]
fn a_coordinate_that_was_not_asked_for_must_forget_its_start() {
    let run = Run::batch_means(ROUND, walk(&[1.7; 2]), vec![3.0, 8.0]);
    assert_eq!(first(run.clone().warm_up(0)).means[0].1.error, Err(Withheld::Drift));
    assert_covers(&[first(run).means[0].1], &[3.0]);
}

/// The square of ln τ has the mean 2.015, and by itself looks like 1.78 ± 0.024.
#[test]
fn the_centred_schools_get_no_error_bar() {
    let names = (0..10).map(|i| format!("x{i}")).chain(["x0^2".into()]);
    for seed in 0..4 {
        let report = tuned(Model::Schools, 10, seed).run().estimate(names.clone(), Coordinates);
        let report = report.unwrap();
        assert!(report.rows().all(|(_, row)| row.error.is_err()), "{report}");
        assert!(report.to_string().matches("no error bar").count() <= 3, "{report}");
    }
}

#[test]
fn a_tuning_that_did_not_settle_gives_no_error_bar() {
    let mut frozen = tuned(ROUND, 2, 1);
    assert_covers(&[first(frozen.clone().run()).means[0].1], &[3.0]);
    frozen.settled = false;
    assert_eq!(first(frozen.run()).means[0].1.error, Err(Withheld::Unsettled));
}

/// The banana and the exponential law diverge as often, and keep their error bars.
#[test]
fn divergences_in_a_funnel_withhold_a_bounded_quantity() {
    let reasons = [0, 1, 2, 3].map(|seed| {
        let frozen = Tuning::hmc(Model::Funnel, vec![0.5_f32; 2]).seed(seed).freeze().unwrap();
        let mut chain = Chain::new(Model::Funnel, frozen.kernel, frozen.start, rng(seed)).unwrap();
        chain.batch_means(200_000, |x| waves(x)).unwrap().map(|row| row.error.unwrap_err())
    });
    assert!(reasons.as_flattened().contains(&Withheld::Divergences), "{reasons:?}");
}

#[test]
fn a_name_past_the_coordinates_is_a_square_or_an_error() {
    let run = Run::batch_means(ROUND, walk(&[1.7; 2]), vec![3.0; 2]).steps(512);
    let start = |names: &str| run.start(names.split(' ').map(String::from), Coordinates).map(drop);
    for names in ["a", "a b", "a b a^2", "a b a2", "a b aa", "a b A_Squared", "a b c d"] {
        assert_eq!(start(names), Ok(()), "{names}");
    }
    for names in ["a b c", "x1 x2 x3", "a b b2"] {
        assert!(start(names).unwrap_err().to_string().contains("the name at index 2"), "{names}");
    }
    assert!(start("a b a^2 b^2 ab").unwrap_err().to_string().contains("no more than"));
}
