//! Whatever the density returns, the state stays finite and its cache fresh, and lanes decide as
//! plain floats do.
#![no_main]

use arbitrary::Arbitrary;
use regenmc::check::{self, Bytes};
use regenmc::density::Either::{Left, Right};
use regenmc::kernel::Barker;
use regenmc::*;
use regenmc_fuzz::{Number, in_both_floats};

#[derive(Arbitrary, Debug)]
enum Law {
    Normal,
    Student(Number),
    Uniform,
}

#[derive(Arbitrary, Clone, Copy, Debug)]
enum Patch {
    Absent,
    Outside,
    Infinite,
    Nan,
    Flat(Number),
}

#[derive(Arbitrary, Debug)]
struct Case {
    /// The log-density where x > 1, where x < −2 and where y > 1. Elsewhere it is normal.
    patches: [Patch; 3],
    steps: [Number; 2],
    law: Law,
    width: Number,
    log_c: Number,
}

in_both_floats!(Case, run);

fn run<F: Scalar>(case: &Case, rng: Bytes) {
    // A parameter that is refused is no finding.
    let _: Result<(), Error> = step::<F>(case, rng);
}

fn step<F: Scalar>(case: &Case, rng: Bytes) -> Result<(), Error> {
    let patches = case.patches.map(|patch| match patch {
        Patch::Absent => None,
        Patch::Outside => Some(F::lit(f64::NEG_INFINITY)),
        Patch::Infinite => Some(F::lit(f64::INFINITY)),
        Patch::Nan => Some(F::lit(f64::NAN)),
        Patch::Flat(level) => Some(level.get()),
    });
    let target = |&[x, y]: &[F; 2]| {
        let within = [x > F::lit(1.0), x < F::lit(-2.0), y > F::lit(1.0)];
        let patch = patches.iter().zip(within).find_map(|(patch, within)| patch.filter(|_| within));
        patch.unwrap_or(-(x * x + y * y))
    };
    let (origin, width) = ([F::lit(0.0); 2], case.width.get::<F>().abs());
    let steps = case.steps.map(|step| step.get::<F>().abs());
    let reference = match case.law {
        Law::Normal => Left(Normal::new(origin, width)?),
        Law::Student(dof) => Right(Left(StudentT::new(origin, width, dof.get())?)),
        Law::Uniform => Right(Right(Uniform::new([-width; 2], [width; 2])?)),
    };
    let gapped = MetropolisHastings::new(RandomWalk::new(steps[0])?);
    let gaussian = MetropolisHastings::new(RandomWalk::new(steps[1])?.gaussian());
    let kernel = gapped
        .mix(F::lit(0.5), gaussian.with_rule(Barker))?
        .then(Teleport::new(reference, case.log_c.get::<F>())?);

    check::cache(&target, &kernel, origin, rng.clone(), 32).unwrap();
    check::lanes(&target, &kernel, origin, rng, 3).unwrap();
    Ok(())
}
