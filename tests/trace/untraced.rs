//! What cannot be traced is evaluated directly, and leaves nothing behind.

use std::any::Any;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Barrier, Mutex};

use regenmc::batch::{BatchTarget, Evaluation, Untraced};
use regenmc::density::log_pdf;
use regenmc::real::Mask;
use regenmc::{Batched, Density, Error, Real};

use crate::{agrees_with_duals, assert_close, density, results, results_in_lanes};

#[track_caller]
fn untraced(
    density: impl Density<Vec<f64>> + Send + Sync + 'static,
    reason: Untraced,
) -> Batched<'static, Vec<f64>> {
    let target = Batched::traced(density, &vec![2.0]).unwrap();
    assert_eq!(target.evaluation(), Evaluation::Untraced(reason));
    target
}

#[test]
fn a_branch_on_a_mask_falls_back_to_dual_numbers() {
    let kinked = density!(|x| if x[0].is_lt(R::lit(-50.0)).any() { x[0] } else { x[0].square() });
    assert_eq!(results_in_lanes(&untraced(kinked, Untraced::Branch), &[-60.0]), [-60.0, 1.0]);

    // Either fixed answer to a mask would make one of these loops endless.
    let newton = density!(|x| {
        let mut root = x[0];
        while (root.square() - x[0]).abs().is_gt(R::lit(1e-14)).any() {
            root = (root + x[0] / root) * R::lit(0.5);
        }
        while !root.is_gt(R::lit(5.0)).all() {
            root *= R::lit(2.0);
        }
        root
    });
    assert_close(&results(&untraced(newton, Untraced::Branch), &[9.0]), &[6.0, 1.0 / 3.0], 1e-12);
}

#[test]
fn plain_floats_have_a_value_and_no_gradient() {
    let closure = untraced(|x: &Vec<f64>| -x[0].powi(2), Untraced::PlainFloats);
    let by_lane = density!(|x| R::from_fn(|lane| -x[0].lane(lane).square()));
    // Dual numbers would take this for a constant.
    let smuggled = density!(|x| -x[0] * x[0].lane(0));
    for target in [
        closure,
        untraced(by_lane, Untraced::PlainFloats),
        untraced(smuggled, Untraced::PlainFloats),
    ] {
        let mut values = [0.0; 2];
        target.log_densities(&[1.0, 3.0], &mut values).unwrap();
        assert_eq!(values, [-1.0, -9.0]);
        let error = target.gradients(&[1.0, 3.0], &mut values, &mut [0.0; 2]).unwrap_err();
        assert!(!target.has_gradient() && error.to_string().contains("with a gradient"), "{error}");
    }
}

#[test]
fn a_symbol_outside_its_trace_spoils_it() {
    let threaded = density!(|x| std::thread::scope(|s| s.spawn(|| x[0].square()).join().unwrap()));
    assert_eq!(results(&untraced(threaded, Untraced::Escaped), &[3.0]), [9.0, 6.0]);

    // Nothing that this thread records shows the branch, and no point near the start takes it.
    let hidden = density!(|x| {
        let far = x[0].is_gt(R::lit(50.0));
        if std::thread::scope(|s| s.spawn(|| far.any()).join().unwrap()) { -x[0] } else { x[0] }
    });
    assert_eq!(results(&untraced(hidden, Untraced::Branch), &[60.0]), [-60.0, -1.0]);

    static KEPT: Mutex<Vec<Box<dyn Any + Send>>> = Mutex::new(Vec::new());
    let hoarder = density!(|x| {
        let mut kept = KEPT.lock().unwrap();
        kept.push(Box::new(x[0] * R::lit(0.0)));
        x[0] + *kept.iter().find_map(|old| old.downcast_ref::<R>()).unwrap()
    });
    agrees_with_duals(hoarder, &[2.0], 0.0);
    assert_eq!(results(&untraced(hoarder, Untraced::Escaped), &[3.0]), [3.0, 1.0]);
}

#[test]
fn code_that_changes_between_calls_is_not_frozen() {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    untraced(density!(|x| x[0] + R::lit(CALLS.fetch_add(1, Relaxed).into())), Untraced::Mismatch);
}

#[test]
fn overflow_near_the_start_or_a_long_sum_is_no_mismatch() {
    let years = density!(|b| log_pdf::poisson(3, (b[0] * R::lit(2020.0)).exp()));
    crate::operations(&Batched::traced(years, &vec![0.0_f32]).unwrap());
    let long = density!(|b| (0..1_000_000).fold(R::lit(0.0), |sum, i| {
        sum + log_pdf::normal(R::lit(f64::from(i % 1009) / 500.0), b[0], R::lit(1.0))
    }));
    crate::operations(&Batched::traced(long, &vec![0.0_f32]).unwrap());
}

#[test]
fn another_float_is_evaluated_directly() {
    let x = [twofloat::TwoFloat::from(3.0)];
    let target = Batched::traced(density!(|x| x[0].square()), &x.to_vec()).unwrap();
    assert_eq!(target.evaluation(), Evaluation::Untraced(Untraced::Float));
    assert_eq!(results(&target, &x), [9.0, 6.0]);
}

#[test]
fn an_endless_loop_is_an_error() {
    let endless = density!(|x| {
        let mut y = x[0];
        loop {
            y = -y;
        }
    });
    let error = Batched::traced(endless, &vec![2.0]).unwrap_err();
    assert!(error.to_string().contains("end its loops"), "{error}");
    agrees_with_duals(density!(|x| x[0].square()), &[2.0], 0.0);
}

#[test]
fn a_bad_point_is_an_error() {
    for point in [vec![], vec![1.0, f64::NAN]] {
        let error = Batched::traced(density!(|x| x[0]), &point).unwrap_err();
        assert!(matches!(error, Error::Parameter { name: "the point", .. }), "{error}");
    }
}

#[test]
fn a_panic_leaves_nothing_behind() {
    let trace = || Batched::traced(density!(|x| x[0].exp() + x[7]), &vec![2.0]).is_ok();
    let panic = std::panic::catch_unwind(trace).unwrap_err();
    assert!(panic.downcast_ref::<String>().unwrap().contains("out of bounds"));

    // The trace around one that panics goes on, with its own nodes.
    let outer = density!(|x| {
        let before = x[0].square();
        let inner = || Batched::traced(density!(|x| x[0].exp() + x[7]), &vec![2.0]).is_ok();
        assert!(std::panic::catch_unwind(inner).is_err());
        before * x[0]
    });
    agrees_with_duals(outer, &[2.0], 0.0);
}

#[test]
fn threads_trace_at_once() {
    /// xⁿ, by steps that all threads take together.
    struct Power<'a>(i32, &'a Barrier);

    impl Density<Vec<f64>> for Power<'_> {
        fn log_density<R: Real<Scalar = f64>>(&self, x: &Vec<R>) -> R {
            (0..4).fold(R::lit(1.0), |power, step| {
                self.1.wait();
                if step < self.0 { power * x[0] } else { power }
            })
        }
    }

    let barrier = &Barrier::new(4);
    std::thread::scope(|scope| {
        for n in 1..=4 {
            scope.spawn(move || {
                let traced = Batched::traced(Power(n, barrier), &vec![1.0]).unwrap();
                crate::operations(&traced);
                assert_eq!(results(&traced, &[2.0]), [2_f64.powi(n), f64::from(n << (n - 1))]);
            });
        }
    });
}
