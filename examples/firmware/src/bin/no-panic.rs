//! Calls the library with parameters that the compiler cannot see. It links only if no value of
//! them can reach a panic.
#![no_std]
#![no_main]

use core::hint::black_box;

use jobs::{beacons::Posterior, generator, tuned};
use regenmc::density::Either;
use regenmc::discrete::{Counts, FadingCounts, Matrix};
use regenmc::embedded::{Search, Tracker};
use regenmc::kernel::{Barker, Regenerating};
use regenmc::*;

board::forbid_panics!();

type Point = [f32; 2];
type Failure = ChainError<Point>;

/// A normal law with a precision for each coordinate.
#[derive(Clone)]
struct Target(Point);

impl Density<Point, f32> for Target {
    fn log_density<R: Real<Scalar = f32>>(&self, &[x, y]: &[R; 2]) -> R {
        (x.square() * self.0[0] + y.square() * self.0[1]) * -0.5
    }
}

impl Gradient<Point, f32> for Target {}

#[board::entry]
fn main() -> ! {
    let succeeded = continuous().is_ok()
        && fitted().is_ok()
        && finite().is_ok()
        && black_box(jobs::Results::in_one_go(black_box(100))).is_ok();
    board::exit(if succeeded { 0 } else { 1 })
}

fn continuous() -> Result<(), Failure> {
    let (centre, scale, weight) = black_box(([0.5_f32, 0.0], 3.0_f32, 0.5_f32));
    let (scales, matrix) = black_box(([3.0_f32, 3.0], [[9.0_f32, 1.0], [1.0, 9.0]]));
    let dof = black_box(3.0);

    let normal = Normal::with_covariance(centre, matrix)?;
    let student = StudentT::with_scale_matrix(centre, matrix, dof)?;
    let students = Mixture::new([(weight, student); 2])?;
    let normals = Mixture::new([(weight, Normal::diagonal(centre, scales)?); 2])?;
    let flat = Uniform::new(black_box([-9.0; 2]), black_box([9.0; 2]))?;
    let either = Mixture::new([(weight, Either::Left(normal)), (weight, Either::Right(flat))])?;

    let round = MetropolisHastings::new(RandomWalk::new(scale)?);
    let stretched = MetropolisHastings::new(RandomWalk::diagonal(scales)?.gaussian());
    let tilted = MetropolisHastings::new(RandomWalk::with_covariance(matrix)?).with_rule(Barker);
    let jump = MetropolisHastings::new(Independent(normals));

    let log_c = black_box(0.0);
    let local = round.mix(weight, stretched)?.repeat(black_box(2))?;
    let gradient =
        Mala::new(weight)?.then(Hmc::new(weight, black_box(3))?.with_covariance(matrix)?);
    let teleports = Teleport::new(either, log_c)?.mix(weight, Teleport::new(students, log_c)?)?;
    sample(local.then(tilted).then(jump).then(gradient).then(teleports))
}

fn sample(kernel: impl Kernel<Target, Point, f32> + Regenerating + Clone) -> Result<(), Failure> {
    let target = Target(black_box([0.2, 0.3]));
    let mut chain = Chain::new(target, kernel, black_box([0.0; 2]), generator(black_box(1)))?;
    black_box((chain.step()?, chain.next(), chain.batch_means(black_box(200), |x| *x)?));

    chain.retarget(Target(black_box([0.3, 0.2])))?;
    black_box(&chain.clone().tours(|x| *x)?);

    let mut tours = chain.tours_by_ticks(black_box(100_000), |x| *x)?;
    tours.retarget(Target(black_box([0.2, 0.3])))?;
    black_box((tours.advance(black_box(9), black_box(9))?, tours.next_tour()?));
    let mut estimator = tours.run(black_box(20))?.clone();
    estimator.observe(black_box([0.0; 2]))?;
    estimator.end_tour();
    estimator.merge(black_box(tours.estimator()))?;
    black_box(&(estimator.means().map(|mean| mean.interval()), estimator.log_evidence()));
    Ok(())
}

fn fitted() -> Result<(), Failure> {
    let search = Search::in_box(black_box([-9.0; 2]), black_box([9.0; 2]))?.room::<3>();
    let search = search.starts(black_box(64)).budget(black_box(10_000));
    let target = Target(black_box([0.2, 0.3]));
    let mut tracker = Tracker::new(target.clone(), search, generator(black_box(1)), |x| *x);
    black_box(&mut tracker).retarget_in(target, search);
    while !tracker.advance(black_box(9), black_box(20))? {}
    black_box((tracker.means(), tracker.log_evidence(), tracker.modes().last()));
    black_box(tracker.kernel().is_ok());
    black_box(Chain::new(Posterior::SURVEYED, tuned::kernel()?, [0.0; 2], generator(1))?.step()?);
    Ok(())
}

fn finite() -> Result<(), discrete::Error> {
    let mut counts = Counts::fixed::<3>().with_lag(black_box(1))?;
    counts.push(black_box(1))?;
    counts.extend(black_box(&[0_u8, 1, 2, 2, 0][..]))?;
    counts.merge(black_box(&counts.clone()))?;
    black_box((counts.state_frequencies::<f32>()?, counts.transition_frequencies::<f32>()?));

    let mut fading = FadingCounts::<3, u8>::new(black_box(100))?;
    fading.set_prior(black_box(0.5))?;
    black_box((black_box(&mut fading).push(black_box(1))?, fading.to_matrix()?));

    let fitted = counts.to_matrix_with_prior(black_box(0.5_f32))?;
    let matrix = Matrix::new(black_box(*fitted.table().as_array()))?.into_irreducible()?;
    black_box((matrix.stationary_law()?, matrix.period()));
    // Its tables are built in f64, which the program for the Cortex-M4F must not link.
    #[cfg(not(target_abi = "eabihf"))]
    black_box(matrix.simulator().step(black_box(0), &mut generator(black_box(1)))?);
    Ok(())
}
