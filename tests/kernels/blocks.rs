//! Gibbs steps, and kernels on part of the state.

use rand::RngExt;
use regenmc::check::{self, Trials};
use regenmc::density::WithGradient;
use regenmc::kernel::{AnyRng, Block, ConditionalDraw, Gibbs};
use regenmc::{
    Chain, ChainError, Compose, Defect, Generator, Hmc, Independent, Kernel, Mala,
    MetropolisHastings, Noise, Normal, RandomWalk, Real, Run, Scalar, StudentT, Teleport,
    UniformSet,
};

use crate::models::{Model, banana_draw, banana_waves, waves};
use crate::{assert_covers, rng};

const WEIGHTS: [[f64; 3]; 2] = [[1.0, 2.0, 3.0], [8.0, 1.0, 5.0]];

#[test]
fn a_gibbs_step_and_blocks_have_their_exact_matrices() {
    let target = |&(i, j): &(usize, usize)| WEIGHTS[i][j].ln();
    let states: Vec<_> = (0..6).map(|n| (n / 3, n % 3)).collect();
    let gibbs = |bias: f64| {
        Gibbs(move |(i, j): &mut (usize, usize), rng: &mut AnyRng| {
            *i = usize::from(
                rng.random_bool(bias * WEIGHTS[1][*j] / (WEIGHTS[0][*j] + WEIGHTS[1][*j])),
            );
        })
    };
    let matrix = check::transitions(&target, &gibbs(1.0), &states).unwrap();
    matrix.reversibility().unwrap();
    assert!((matrix.rows()[0][3] - 8.0 / 9.0).abs() < 1e-12);
    assert!(check::transitions(&target, &gibbs(0.99), &states).unwrap().invariance().is_err());

    let uniform = UniformSet::new(0..3).unwrap();
    let block = Block::field(|(_, j)| j, MetropolisHastings::new(Independent(uniform.clone())));
    let matrix = check::transitions(&target, &block, &states).unwrap();
    matrix.reversibility().unwrap();
    assert!((matrix.rows()[3][5] - 5.0 / 24.0).abs() < 1e-12);

    let teleport = Block::field(|(_, j)| j, Teleport::new(uniform, 2.0).unwrap());
    let scan = check::transitions(&target, &gibbs(1.0).then(teleport), &states).unwrap();
    scan.invariance().unwrap();
    assert!(scan.reversibility().is_err());
}

/// Draws the banana's y given its x, in all lanes at once.
struct Vertical;

impl<F: Scalar> ConditionalDraw<Vec<F>, F> for Vertical {
    fn draw<R: Real<Scalar = F>>(&self, x: &mut Vec<R>, noise: &mut impl Noise<R>) {
        x[1] = noise.normal() + x[0].square() * F::lit(0.5);
    }
}

fn keeps_the_banana<F: Scalar>(kernel: &impl Kernel<Model, Vec<F>, F>) {
    let trials = Trials::new(1).count(30_000);
    trials.invariance(&Model::Banana, kernel, banana_draw, |x| [x[0], x[1]]).unwrap();
    // This fails if a gradient outlives a move of the other coordinate.
    check::cache(&Model::Banana, kernel, vec![F::lit(1.0); 2], rng(1), 300).unwrap();
}

#[test]
fn kernels_on_coordinates_keep_the_target() {
    let walk = MetropolisHastings::new(RandomWalk::new(2.0_f32).unwrap());
    let nested = Block::coordinates([1, 0], Block::coordinates(0..1, walk));
    keeps_the_banana(&Block::coordinates(vec![0], Mala::new(1.0_f32).unwrap()).then(nested));

    let kernel = Block::coordinates(0, Hmc::new(0.5, 3).unwrap()).then(Gibbs(Vertical));
    keeps_the_banana(&kernel);
    check::lanes(&Model::Banana, &kernel, vec![1.0; 2], rng(2), 30).unwrap();
    let teleport = Teleport::new(StudentT::new(vec![0.0; 2], 2.0, 4.0).unwrap(), 0.0).unwrap();
    let run = Run::new(Model::Banana, kernel.then(teleport)).tours(20_000);
    let report = run.estimate(["a", "b", "c", "d"], |x: &Vec<f64>| waves(x)).unwrap();
    let truths = [&banana_waves()[..], &[std::f64::consts::TAU.ln()]].concat();
    assert_covers(&report.rows().map(|row| row.1).collect::<Vec<_>>(), &truths);
}

#[test]
fn closures_and_fields_work_lane_by_lane() {
    let vertical = Gibbs(|x: &mut Vec<f64>, rng: &mut AnyRng| {
        x[1] = x[0] * x[0] / 2.0 + rng.sample::<f64, _>(rand_distr::StandardNormal);
    });
    let walk = MetropolisHastings::new(RandomWalk::new(2.0).unwrap());
    let kernel = Block::field(|x: &mut Vec<f64>| &mut x[0], walk).then(vertical);
    keeps_the_banana(&kernel);
    check::lanes(&Model::Banana, &kernel, vec![1.0; 2], rng(3), 30).unwrap();
}

#[test]
fn a_state_mixes_an_integer_with_reals_moved_by_hmc() {
    type Mixed = (bool, Vec<f64>);
    // The label is true with probability ¼, and shifts both coordinates by 1. The closures borrow.
    let odds = &Box::new(1.0_f64 / 3.0);
    let density = |(label, x): &Mixed| {
        let shift = f64::from(*label);
        shift * odds.ln() - x.iter().map(|x| 0.5 * (x - shift).powi(2)).sum::<f64>()
    };
    let target = WithGradient::new(density, |(label, x): &Mixed, (_, gradient)| {
        gradient.iter_mut().zip(x).for_each(|(g, x)| *g += f64::from(*label) - x);
    });
    let label = Gibbs(|(label, x): &mut Mixed, rng: &mut AnyRng| {
        *label = rng.random_bool(1.0 / (1.0 + (1.0 - x[0] - x[1]).exp() / **odds));
    });
    let kernel = label.then(Block::field(|(_, x): &mut Mixed| x, Hmc::new(0.4, 4).unwrap()));
    let draw = |rng: &mut Generator| {
        let label = rng.random_bool(0.25);
        (label, (0..2).map(|_| f64::from(label) + Noise::<f64>::normal(rng)).collect())
    };
    let values = |(label, x): &Mixed| [f64::from(*label), x[0], x[0] * x[1]];
    Trials::new(4).count(30_000).invariance(&target, &kernel, draw, values).unwrap();
    let mut chain = Chain::new(target, kernel, (false, vec![0.0; 2]), rng(4)).unwrap();
    assert_covers(&chain.batch_means(50_000, values).unwrap(), &[0.25; 3]);
    // Only the right gradient conserves the energy so well.
    assert!(chain.counts().accepted as f64 > 0.97 * chain.counts().proposed as f64);
}

#[test]
fn a_draw_of_the_uncut_law_suits_a_cut_target() {
    let target = |x: &f64| if *x > 0.0 { -0.5 * x * x } else { f64::NEG_INFINITY };
    let kernel = Gibbs(|x: &mut f64, rng: &mut AnyRng| *x = rng.normal());
    let mut chain = Chain::new(target, kernel, 1.0, rng(5)).unwrap();
    let mean = std::f64::consts::FRAC_2_PI.sqrt();
    assert_covers(&chain.batch_means(100_000, |x| [*x]).unwrap(), &[mean]);
}

#[test]
fn a_block_that_does_not_fit_is_refused() {
    let message = |indices: &[usize]| {
        let walk = MetropolisHastings::new(RandomWalk::diagonal(vec![1.0; 2]).unwrap());
        let kernel = Block::coordinates(indices.to_vec(), walk);
        Chain::new(Model::Cauchy, kernel, vec![0.0; 3], rng(6)).unwrap_err().to_string()
    };
    assert!(message(&[]).contains("one coordinate or more"));
    assert!(message(&[0, 3]).contains("index 1 must be below the state's dimension"));
    assert!(message(&[2, 2]).contains("unlike the others"));
    assert!(message(&[0]).contains("the scale has length 2"));
}

#[test]
fn a_defect_in_a_block_names_the_whole_point() {
    type Mixed = (u8, Vec<f64>);
    let target = |(_, x): &Mixed| if x[0] > 5.0 { f64::NAN } else { 0.0 };
    let far = MetropolisHastings::new(Independent(Normal::new(vec![100.0], 1.0).unwrap()));
    let block = Block::field(|(_, x): &mut Mixed| x, far);
    let mut chain = Chain::new(target, block.clone(), (7, vec![0.0]), rng(7)).unwrap();
    let Err(ChainError::Defect { defect: Defect::Density, point }) = chain.step() else { panic!() };
    assert!(point.0 == 7 && point.1[0] > 90.0);
    assert_eq!(chain.state(), &(7, vec![0.0]));

    let grow = Gibbs(|(_, x): &mut Mixed, _: &mut AnyRng| x.push(0.0));
    let mut chain = Chain::new(target, grow.then(block), (7, vec![0.0]), rng(7)).unwrap();
    assert!(matches!(chain.step(), Err(ChainError::Defect { defect: Defect::Block, .. })));
}

/// Evaluates its target on a plain float while it makes its workspace, and then stays put.
struct Curious;

impl<T: regenmc::Density<f64>> Kernel<T, f64> for Curious {
    type Workspace<R: Real<Scalar = f64>> = f64;

    fn workspace<R: Real<Scalar = f64>>(&self, target: &T, x: &f64) -> Result<f64, regenmc::Error> {
        Ok(target.log_density::<f64>(x))
    }

    fn step<R: Real<Scalar = f64>>(
        &self,
        walker: &mut regenmc::kernel::Walker<T, f64, R>,
        seen: &mut f64,
        _: &mut impl Noise<R>,
        _: R::Mask,
    ) {
        assert_eq!(*seen, walker.log_density().lane(0));
    }
}

#[test]
fn a_kernel_that_calls_its_block_outside_the_lanes_is_refused() {
    let target = |&[x, y]: &[f64; 2]| -x * x - y * y;
    let mut chain = Chain::new(target, Block::coordinates(1, Curious), [1.0, 2.0], rng(1)).unwrap();
    chain.step().unwrap();

    let run = Run::batch_means(target, Block::coordinates(1, Curious), [1.0, 2.0]);
    assert!(run.means().unwrap_err().to_string().starts_with("a block's kernel must be"));
}

#[test]
fn trials_see_a_gibbs_step_that_misses_a_rare_first_label() {
    let target = |&k: &usize| [0.02_f64, 0.48, 0.5][k].ln();
    let label = |u: f64| usize::from(u > 0.02) + usize::from(u > 0.5);
    let verdict = |least: usize| {
        let gibbs = Gibbs(|k: &mut usize, rng: &mut AnyRng| *k = label(rng.random()).max(least));
        Trials::new(1).invariance(&target, &gibbs, |rng| label(rng.random()), |&k| [k as f64])
    };
    verdict(0).unwrap();
    assert!(matches!(verdict(1), Err(check::Failure::Mass { .. })));
}
