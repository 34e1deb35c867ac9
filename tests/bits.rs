//! Same seed, same bits. The pinned values hold under every set of features and on every machine;
//! changing one is a breaking change. This is a test of its own so that it builds quickly for each.
//!
//! `tests/targets` calls the same checks on other processors, where there is no `std`.

extern crate alloc;

use alloc::{format, string::String};

use regenmc::embedded::{Search, Tracker};
use regenmc::kernel::Regenerating;
use regenmc::rand_core::SeedableRng;
use regenmc::*;

#[derive(Clone, Copy)]
struct TwoModes;

impl<F: Scalar> Density<[F; 2], F> for TwoModes {
    fn log_density<R: Real<Scalar = F>>(&self, &[x, y]: &[R; 2]) -> R {
        let (left, right) = ((x + R::lit(2.0)).square(), (x - R::lit(2.0)).square());
        (-left).log_add_exp(-right) - (y - x).square()
    }
}

/// Both kinds of increment, and a teleport to a mixture with full scales.
fn kernel<F: Scalar>() -> impl Kernel<TwoModes, [F; 2], F> + Regenerating + Clone + Sync {
    let mode = |at: f64| {
        let matrix = [[0.5, 0.5], [0.5, 1.0]].map(|row| row.map(F::lit));
        (F::lit(1.0), StudentT::with_scale_matrix([F::lit(at); 2], matrix, F::lit(4.0)).unwrap())
    };
    let reference = Mixture::new([mode(-2.0), mode(2.0)]).unwrap();
    let walk = RandomWalk::new(F::lit(1.0)).unwrap();
    let walks = MetropolisHastings::new(walk).then(MetropolisHastings::new(walk.gaussian()));
    walks.then(Teleport::new(reference, F::lit(1.5)).unwrap())
}

/// The last decimal digits of these depend on every step of a run.
fn digits<F: Scalar>(mean: Estimate<F>, other: Estimate<F>) -> String {
    format!("{:?} {:?} {:?}", mean.value, mean.error.unwrap(), other.value)
}

fn chain<F: Scalar>() -> String {
    let rng = Generator::seed_from_u64(1);
    let chain = Chain::new(TwoModes, kernel::<F>(), [F::lit(0.0); 2], rng).unwrap();
    let mut tours = chain.tours(|x| [x[0]]).unwrap();
    let sums = tours.run(5000).unwrap();
    digits(sums.means()[0], sums.log_evidence().unwrap())
}

#[cfg_attr(test, test)]
pub(crate) fn chains_are_pinned() {
    let pinned = [
        "-0.037480485 0.03471425 1.8324912",
        "-0.04232419168288821 0.035032935617778004 1.8348028312593039",
    ];
    assert_eq!([chain::<f32>(), chain::<f64>()], pinned);
}

fn tracker<F: Scalar>() -> String {
    let search = Search::in_box([F::lit(-5.0); 2], [F::lit(5.0); 2]).unwrap();
    let mut tracker = Tracker::new(TwoModes, search, Generator::seed_from_u64(1), |x| [x[0]]);
    while !tracker.advance(100, 2000).unwrap() {}
    digits(tracker.means()[0], tracker.log_evidence().unwrap())
}

#[cfg_attr(test, test)]
pub(crate) fn trackers_are_pinned() {
    let pinned = [
        "-0.0062930314 0.050445035 1.8414426",
        "-0.03916245765926937 0.05101073410583854 1.8448711089385033",
    ];
    assert_eq!([tracker::<f32>(), tracker::<f64>()], pinned);
}

#[cfg(feature = "alloc")]
pub(crate) mod runs {
    use regenmc::real::InstructionSet::{Avx2, Avx512, Baseline};

    use super::*;

    fn with_threads<T: Send>(_count: usize, work: impl FnOnce() -> T + Send) -> T {
        #[cfg(feature = "rayon")]
        let work =
            || rayon::ThreadPoolBuilder::new().num_threads(_count).build().unwrap().install(work);
        work()
    }

    /// A run by tours and one by batches, each the same for any threads and instruction set.
    fn runs<F: Scalar>() -> [String; 2] {
        let tours = Run::new(TwoModes, kernel()).tours(4000).precision(F::lit(0.03), 8);
        let batches = Run::batch_means(TwoModes, kernel(), [F::lit(0.0); 2]).steps(1 << 16);
        [tours, batches].map(|run| {
            let means = |threads, set| {
                with_threads(threads, || run.clone().seed(1).instruction_set(set).means().unwrap())
            };
            let first = means(1, Baseline);
            // Other processors have neither these sets nor threads.
            if cfg!(test) {
                assert!(means(2, Avx2) == first && means(5, Avx512) == first);
                assert_ne!(run.seed(2).means().unwrap(), first);
            }
            digits(first.means[0].1, first.log_evidence.unwrap_or(first.means[1].1))
        })
    }

    #[cfg_attr(test, test)]
    pub(crate) fn are_pinned() {
        let pinned = [
            "0.029979873 0.02765577 1.8352767",
            "-0.0014230675 0.012375683 -0.0026443738",
            "-0.03250073781534669 0.02804666410945066 1.8382703549172776",
            "0.012178060125681192 0.012777682121887455 0.014212092384810675",
        ];
        assert_eq!([runs::<f32>(), runs::<f64>()].concat(), pinned);
    }
}
