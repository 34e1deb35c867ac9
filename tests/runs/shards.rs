use regenmc::Error::{ForeignRun, MissingShard, RepeatedShard, UnfinishedShard};
use regenmc::Scalar;

use crate::model::*;

fn any_cut_merges_to_the_whole<F: Scalar>() {
    for run in &fixed_budgets::<F>() {
        let whole = start(run).finish().unwrap();
        // The last is more than there are blocks.
        for count in [1, 2, 3, 11] {
            let shards = (0..count).rev().map(|index| start(run).shard(index, count).unwrap());
            assert_eq!(start(run).merge(shards).unwrap(), whole);
        }
    }
}

#[test]
fn merged_shards_have_the_bits_of_one_run() {
    any_cut_merges_to_the_whole::<f32>();
    any_cut_merges_to_the_whole::<f64>();
}

#[test]
fn missing_repeated_and_foreign_shards_are_errors() {
    let run = by_tours::<f64>(normal);
    let shard = |run: &TestRun, index, count| start(run).shard(index, count).unwrap();
    let [a, b, c] = [0, 1, 2].map(|index| shard(&run, index, 3));
    let with = |third| start(&run).merge([a.clone(), c.clone(), third]);
    assert!(with(b).is_ok());
    assert_eq!(start(&run).merge([]), Err(MissingShard(0)));
    assert_eq!(start(&run).merge([a.clone(), c.clone()]), Err(MissingShard(1)));
    assert_eq!(with(c.clone()), Err(RepeatedShard(2)));
    assert_eq!(with(shard(&run, 1, 4)), Err(ForeignRun("number of shards")));
    assert_eq!(with(history(&run).remove(7)), Err(ForeignRun("number of shards")));
    assert_eq!(with(shard(&run.clone().seed(6), 1, 3)), Err(ForeignRun("seed")));
    assert!(matches!(with(shard(&by_tours(|x| -x.abs()), 1, 3)), Err(ForeignRun(_))));
}

#[test]
fn a_cancelled_shard_resumes_as_itself_only() {
    let run = by_tours::<f64>(normal);
    let half = start(&run).on_progress(cancel_after(2)).shard(1, 2).unwrap();
    assert_eq!((half.done(), half.total()), (2, 4));
    assert_eq!(start(&run).merge([half.clone()]), Err(UnfinishedShard(1)));
    let resumed = || start(&run).resume(half.clone()).unwrap();
    assert_eq!(resumed().shard(1, 2).unwrap(), start(&run).shard(1, 2).unwrap());
    assert!(resumed().shard(0, 2).is_err() && resumed().finish().is_err());
    assert!(resumed().draws(1).is_err());
}

#[test]
fn a_shard_needs_a_valid_index_and_a_fixed_budget() {
    let run = by_tours::<f64>(normal);
    assert!(start(&run).shard(2, 2).is_err() && start(&run).shard(0, 0).is_err());
    assert_eq!(start(&run).shard(u64::MAX - 1, u64::MAX).unwrap().total(), 0);
    let error = start(&run.precision(0.1, 2)).shard(0, 2).unwrap_err();
    assert!(error.to_string().contains("no precision"));
}
