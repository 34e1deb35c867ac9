//! Stepping allocates nothing, and memory does not grow with the length of a run.

use allocation_counter::{AllocationInfo, measure};
use regenmc::run::Coordinates;
use regenmc::*;

use crate::Outcome;
use crate::models::*;
use crate::states::{Tilted, composite};

#[test]
fn a_chain_of_vecs_steps_without_allocating() -> Outcome {
    let mut chain = Chain::new(Tilted, composite(Vec::from), vec![0.0; 2], rng(1))?;
    assert_eq!(measure(|| (0..1000).for_each(|_| _ = chain.step().unwrap())).count_total, 0);
    // The iterator copies each state, which shows that the counter counts.
    assert_eq!(measure(|| drop(std::hint::black_box(chain.next()))).count_total, 1);
    let mut tours = chain.tours(|x| [x[0]])?;
    assert_eq!(measure(|| _ = tours.run(1000).unwrap().means()).count_total, 0);
    Ok(())
}

/// The counter sees one thread.
fn of_run(steps: u64) -> AllocationInfo {
    let run = Run::new(Tilted, composite(Vec::from)).steps(steps);
    with_threads(1, || {
        measure(|| drop(run.estimate(["a", "b", "a^2", "b^2"], Coordinates).unwrap()))
    })
}

#[test]
fn lanes_step_without_allocating() {
    // Both budgets make one block.
    assert_eq!(of_run(100).count_total, of_run(30_000).count_total);
}

#[test]
fn memory_is_flat_in_the_length_of_a_run() {
    assert_eq!(of_run(1 << 17).bytes_max, of_run(1 << 21).bytes_max);
}

#[cfg(feature = "alloc")]
#[test]
fn a_refused_path_allocates_nothing() {
    let mut counts = regenmc::discrete::Counts::dense(100).unwrap();
    let used = measure(|| assert!(counts.add_path(&[0, 1, 999]).is_err()));
    assert_eq!(used.bytes_total, 0);
}
