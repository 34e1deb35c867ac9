//! Spreads the points of a batch over the threads, where one point takes long enough to repay that.
//!
//! This is the one choice that a clock makes, and it changes no result.

use super::points::Batch;
use crate::Scalar;

/// The same `code`, which takes one point at a time, in threads if it is slow.
#[cfg(feature = "rayon")]
pub(super) fn spread<F: Scalar>(
    code: impl Fn(Batch<F>) + Send + Sync,
) -> impl Fn(Batch<F>) + Send + Sync {
    let slow = core::sync::atomic::AtomicBool::new(true);
    move |batch| in_threads(batch, &code, &slow)
}

#[cfg(feature = "rayon")]
fn in_threads<F: Scalar>(
    batch: Batch<F>,
    code: &(dyn Fn(Batch<F>) + Sync),
    slow: &core::sync::atomic::AtomicBool,
) {
    use core::sync::atomic::Ordering::Relaxed;
    use std::time::{Duration, Instant};

    /// Several times what it takes to hand a point to another thread.
    const SLOW: Duration = Duration::from_micros(30);

    if batch.len() < 2 || rayon::current_num_threads() == 1 {
        return code(batch);
    }
    let timed = |batch: Batch<F>| {
        let (start, count) = (Instant::now(), batch.len());
        code(batch);
        let is_slow = start.elapsed().as_nanos() > SLOW.as_nanos() * count as u128;
        // A store would take the flag's cache line from the other threads.
        if is_slow != slow.load(Relaxed) {
            slow.store(is_slow, Relaxed);
        }
    };
    if !slow.load(Relaxed) {
        return timed(batch);
    }
    let (mut points, timed) = (batch.into_points(), &timed);
    for_each(&mut || points.next().map(|point| alloc::boxed::Box::new(move || timed(point)) as _));
}

/// Does each task that `next` gives, in threads. It has no type parameter, so it is compiled once.
#[cfg(feature = "rayon")]
fn for_each<'a>(next: &mut dyn FnMut() -> Option<alloc::boxed::Box<dyn FnOnce() + Send + 'a>>) {
    use rayon::prelude::*;
    let tasks: alloc::vec::Vec<_> = core::iter::from_fn(next).collect();
    tasks.into_par_iter().with_max_len(1).for_each(|task| task());
}

#[cfg(not(feature = "rayon"))]
pub(super) fn spread<F: Scalar, C: Fn(Batch<F>)>(code: C) -> C {
    code
}
