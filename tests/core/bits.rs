//! Same seed, same bits. The pinned values hold under every set of features and on every machine;
//! changing one is a breaking change.

use regenmc::*;

use crate::Outcome;
use crate::calibration::problems;
use crate::models::*;

/// The last decimal digits of these depend on every step of a run.
fn digits<F: Scalar>(estimates: &[Estimate<F>]) -> String {
    let (mean, log_z) = (estimates[0], estimates[estimates.len() - 1]);
    format!("{:?} {:?} {:?}", mean.value, mean.error.unwrap(), log_z.value)
}

fn chain<F: Scalar>() -> Result<[String; 2], ChainError<F>> {
    let (target, kernel) = problems::<F>(1.0)[1];
    let gapped =
        MetropolisHastings::new(RandomWalk::new(F::lit(2.0))?).then(p1(two_modes(0.5), 0.0));
    Ok([digits(&by_tours(target, kernel, 5000, 1)?), digits(&by_tours(target, gapped, 5000, 1)?)])
}

#[test]
fn chains_are_pinned() -> Outcome {
    let pinned = [
        "1.5748836 0.07349801 0.014806264",
        "1.6610329 0.05661928 0.006853289",
        "1.5198971786443656 0.07442856692831036 -0.0038052696406626774",
        "1.693481972798714 0.05599212301871362 0.010576599344490248",
    ];
    assert_eq!([chain::<f32>()?, chain::<f64>()?].concat(), pinned);
    Ok(())
}

#[cfg(feature = "alloc")]
mod runs {
    use regenmc::real::InstructionSet::{Avx2, Avx512, Baseline};

    use super::*;

    /// A run by tours and one by batches, each the same for any threads and instruction set.
    fn runs<F: Scalar>() -> [String; 2] {
        let (target, kernel) = problems::<F>(1.0)[1];
        let tours = Run::new(target, kernel).tours(4000).precision(F::lit(0.1), 8);
        let batches = Run::batch_means(GAUSS, walk(2.0), F::lit(0.0)).steps(1 << 16);
        [tours, batches].map(|run| {
            let [first, rest @ ..] =
                [(1, Baseline), (2, Avx2), (5, Avx512)].map(|(threads, set)| {
                    with_threads(threads, || {
                        report(run.clone().seed(1).instruction_set(set)).unwrap()
                    })
                });
            assert!(rest.iter().all(|other| *other == first));
            assert_ne!(report(run.seed(2)).unwrap(), first);
            digits(&rows(&first))
        })
    }

    #[test]
    fn are_pinned() {
        let pinned = [
            "1.6138706 0.08048629 -0.0049637165",
            "-0.00076147576 0.00838072 1.0030439",
            "1.5257478162744025 0.08319520543112092 0.036748155969431005",
            "-0.005684611655676438 0.008912595332594123 1.016396026238623",
        ];
        assert_eq!([runs::<f32>(), runs::<f64>()].concat(), pinned);
    }
}
