//! Under `ulimit -v`, where a request for too much memory fails.

use std::fmt::Display;
use std::num::NonZeroUsize;
use std::path::Path;

use regenmc::estimate::{Column, Draws};
use regenmc::output::Plot;

use super::{child, task};
use crate::checkpoints::chain;
use crate::model::*;

const MEBIBYTE: usize = 1 << 20;

/// Whether this is the limited process. If it is not, that has passed.
fn limited(threads: &[&str]) -> bool {
    if task().is_some() {
        return true;
    }
    for threads in threads {
        let mut command = child(Path::new("."), "ulimit -v 1000000; exec \"$@\"", "");
        // With one arena, glibc keeps no reserve for each thread.
        command.env("RAYON_NUM_THREADS", threads).env("MALLOC_ARENA_MAX", "1");
        assert!(command.status().unwrap().success());
    }
    false
}

/// Takes all the memory but about that many mebibytes.
fn leave(mebibytes: usize) -> Vec<Vec<u8>> {
    let mut taken = Vec::with_capacity(1000);
    taken.extend(std::iter::from_fn(|| {
        let mut piece = Vec::new();
        piece.try_reserve_exact(MEBIBYTE).ok().map(|()| piece)
    }));
    taken.truncate(taken.len() - mebibytes);
    taken
}

#[track_caller]
fn refused<T>(result: Result<T, impl Display>) {
    assert!(result.err().unwrap().to_string().contains("do not fit in memory"));
}

#[test]
fn keeping_too_many_draws_is_an_error() {
    if limited(&["1", "3"]) {
        let (small, large) = (by_tours::<f64>(normal), by_tours::<f64>(normal).steps(1 << 25));
        let expected = start(&small).draws(10).unwrap();
        let _taken = leave(8);
        refused(start(&large).draws(1));
        refused(chain::<f64>(normal, 1).draws(1 << 25, 1, ["x", "x^2"], moments));
        assert!(start(&small).draws(10).unwrap() == expected);
    }
}

#[test]
fn a_copy_that_does_not_fit_is_an_error() {
    if limited(&["1"]) {
        let mut draws = Draws::new(["x"]).unwrap();
        // Beside an outlier, a quantile has to select among all other draws.
        let draw = |i| if i == 1 { 1e30 } else { f64::from(i) };
        for _ in 0..2 {
            draws.push_chain((0..1 << 20).map(draw).collect()).unwrap();
        }
        let (column, mut wide) = (draws.column("x").unwrap(), Draws::numbered(2000).unwrap());
        wide.push_chain((0..4000).map(f64::from).collect()).unwrap();

        let taken = leave(24);
        refused(Plot::histograms(&draws));
        drop(taken);

        let _taken = leave(6);
        refused(draws.column("x"));
        refused(draws.select(["x"]));
        refused(draws.join_chains());
        refused(wide.covariance());
        refused(column.quantile(0.5));
        refused(column.diagnostics());
        refused(column.autocorrelation(1));
        refused(column.histogram(1 << 20));
        assert!(draws.chains().map(|chain| chain.len()).eq([1 << 20; 2]));

        draws.thin(NonZeroUsize::new(1000).unwrap());
        let kept = (0..1 << 21).step_by(1000).map(|i| f64::from(i % (1 << 20)));
        assert!(kept.eq(draws.column("x").unwrap().values().iter().copied()));
    }
}

#[test]
fn log_densities_that_do_not_fit_are_an_error() {
    use regenmc::model::{Sampler, normal};

    if limited(&["1"]) {
        let sampler = Sampler::new(|m| {
            let mean = m.parameter("mean", normal(0.0, 1.0));
            m.observe_all("y", (0..500).map(|i| f64::from(i).sin()), normal(mean, 1.0));
        });
        let posterior = sampler.effective_draws(4000).sample().unwrap();
        // They take 16 MB in lanes, and as much again by rows.
        for mebibytes in [8, 24] {
            let _taken = leave(mebibytes);
            refused(posterior.log_likelihood());
        }
        assert_eq!(posterior.log_likelihood().unwrap().len(), 4000);
    }
}

/// The transforms take most of the memory here. Whatever is left, they must not abort.
#[test]
fn diagnostics_are_refused_until_they_fit() {
    if limited(&["1"]) {
        let column = Column::new("x", [(0..1 << 17).map(f64::from).collect::<Vec<_>>()]).unwrap();
        let fits = |mebibytes: &usize| {
            let _taken = leave(*mebibytes);
            column.autocorrelation(usize::MAX).is_ok()
        };
        assert!((1..64).find(fits).unwrap() > 8);
    }
}
