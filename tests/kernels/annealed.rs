//! The annealed teleport, against sums over all its paths on a small space.

use regenmc::check::{self, Failure, Transitions};
use regenmc::kernel::{Annealed, Barker};
use regenmc::{
    Chain, Compose, Density, MetropolisHastings, Noise, Proposal, RandomWalk, Real, Run, Scalar,
    StudentT, Teleport, Uniform, UniformSet, state,
};

use crate::models::{Model, banana_waves, waves};
use crate::{SIGMAS, assert_covers, rng};

/// φ misses node 3, and draws node 4 from outside the support.
const WEIGHTS: [f64; 5] = [1.0, 9.0, 4.0, 2.0, 0.0];
const MEMBERS: [usize; 6] = [0, 0, 0, 1, 2, 4];
const SUPPORT: [Node; 4] = [Node(0), Node(1), Node(2), Node(3)];
/// The gaps all differ, so an index that is off by one shows.
const LADDER: [f64; 2] = [0.125, 0.625];
/// How often the bridge proposes the next node on the ring, rather than the one before.
const UP: f64 = 0.625;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Node(usize);
state!([F: Scalar] Node, F);

struct Weights;

impl<F: Scalar> Density<Node, F> for Weights {
    fn log_density<R: Real<Scalar = F>>(&self, x: &Node) -> R {
        R::lit(WEIGHTS[x.0].ln())
    }
}

/// Steps round the ring, and multiplies its Hastings correction by this: 1 is right.
struct Ring(f64);

impl<F: Scalar> Proposal<Node, F> for Ring {
    fn propose<R: Real<Scalar = F>>(&self, x: &Node, y: &mut Node, noise: &mut impl Noise<R>) -> R {
        let up = noise.uniform().lane(0).as_f64() < UP;
        *y = Node((x.0 + if up { 1 } else { 4 }) % 5);
        R::lit((UP / (1.0 - UP)).ln() * if up { -self.0 } else { self.0 })
    }
}

type OnRing<F> = Annealed<UniformSet<[Node; 6]>, MetropolisHastings<Ring>, Vec<F>, F>;

fn on_ring<F: Scalar>(c: f64, ladder: &[f64], ring: Ring) -> OnRing<F> {
    let teleport = Teleport::new(UniformSet::new(MEMBERS.map(Node)).unwrap(), F::lit(c.ln()));
    let ladder = ladder.iter().map(|&power| F::lit(power)).collect();
    teleport.unwrap().annealed(MetropolisHastings::new(ring), ladder).unwrap()
}

fn matrix<F: Scalar>(c: f64, ladder: &[f64], ring: Ring) -> Transitions<Node> {
    check::transitions(&Weights, &on_ring::<F>(c, ladder, ring), &SUPPORT).unwrap()
}

fn phi(x: usize) -> f64 {
    MEMBERS.iter().filter(|&&member| member == x).count() as f64 / MEMBERS.len() as f64
}

/// The bridge's probability of going from x to y at a power.
fn bridge(power: f64, x: usize, y: usize) -> f64 {
    let law = |x: usize| phi(x).powf(1.0 - power) * WEIGHTS[x].powf(power);
    let moves = [((x + 1) % 5, UP), ((x + 4) % 5, 1.0 - UP)];
    let share = |(to, q): (usize, f64)| {
        let moved = q.min((1.0 - q) * law(to) / law(x));
        moved * f64::from(y == to) + (q - moved) * f64::from(y == x)
    };
    moves.into_iter().map(share).sum()
}

/// β at each node of the support, and the probability that an attempt lands there.
fn by_paths(c: f64, ladder: &[f64]) -> [[f64; 4]; 2] {
    let (n, powers) = (ladder.len(), [&[0.0], ladder, &[1.0]].concat());
    let (mut beta, mut landing) = ([0.0; 4], [0.0; 4]);
    // Every level lives on the first three nodes, where both π and φ have mass.
    for code in 0..3_usize.pow(n as u32 + 1) {
        let y: Vec<usize> = (0..=n).map(|k| code / 3_usize.pow(k as u32) % 3).collect();
        let factor = |k: usize| (WEIGHTS[y[k]] / phi(y[k])).powf(powers[k + 1] - powers[k]);
        let weight: f64 = (0..=n).map(factor).product();
        let forward: f64 = (1..=n).map(|k| bridge(powers[k], y[k - 1], y[k])).product();
        let backward: f64 = (1..=n).map(|k| bridge(powers[k], y[k], y[k - 1])).product();
        beta[y[n]] += backward * (c / weight).min(1.0);
        landing[y[n]] += phi(y[0]) * forward * (weight / c).min(1.0);
    }
    [beta, landing]
}

/// A row of the form (1 − β·a)δ + β·landing also says that a landing forgets where it came from.
fn has_the_matrix_of_its_paths<F: Scalar>() {
    for (c, levels) in [(10.0, 0), (0.5, 1), (100.0, 1), (10.0, 2)] {
        let found = matrix::<F>(c, &LADDER[..levels], Ring(1.0));
        found.reversibility().unwrap();
        found.invariance().unwrap();

        let [beta, landing] = by_paths(c, &LADDER[..levels]);
        let lands: f64 = landing.iter().sum();
        for (x, row) in found.rows().iter().enumerate() {
            for (y, entry) in row.iter().enumerate() {
                let exact = (1.0 - beta[x] * lands) * f64::from(x == y) + beta[x] * landing[y];
                assert!((entry - exact).abs() <= found.tolerance(), "{entry} is not {exact}");
            }
        }
        let attempts: f64 = beta.iter().zip(found.law()).map(|(beta, mass)| beta * mass).sum();
        assert!((c * lands / attempts / WEIGHTS.iter().sum::<f64>() - 1.0).abs() < 1e-6);
    }
}

#[test]
fn the_matrix_is_the_sum_over_paths() {
    has_the_matrix_of_its_paths::<f32>();
    has_the_matrix_of_its_paths::<f64>();
}

#[test]
fn a_bridge_that_is_not_reversible_loses_the_target() {
    let broken = matrix::<f64>(10.0, &LADDER[..1], Ring(0.99));
    assert!(matches!(broken.reversibility(), Err(Failure::NotReversible { .. })));
    assert!(matches!(broken.invariance(), Err(Failure::NotInvariant { .. })));
}

#[test]
fn tours_open_by_the_law_of_a_landing_and_give_log_z() {
    const TOURS: usize = 20_000;
    let chain = |ring, seed| {
        let kernel = MetropolisHastings::new(Ring(1.0)).then(on_ring::<f64>(10.0, &LADDER, ring));
        Chain::new(Weights, kernel, Node(0), rng(seed)).unwrap()
    };
    let (mut steps, mut counts) = (chain(Ring(1.0), 1), [0.0; 4]);
    for _ in 0..TOURS {
        while !steps.step().unwrap().landed {}
        counts[steps.state().0] += 1.0;
    }
    let [_, landing] = by_paths(10.0, &LADDER);
    for (count, mass) in counts.into_iter().zip(landing) {
        let p = mass / landing.iter().sum::<f64>();
        let mean = p * TOURS as f64;
        assert!((count - mean).abs() <= SIGMAS * (mean * (1.0 - p)).sqrt(), "{counts:?}");
    }

    let estimates = |ring| {
        let indicators = |x: &Node| SUPPORT.map(|node| f64::from(node == *x));
        let mut tours = chain(ring, 2).tours(indicators).unwrap();
        let estimator = tours.run(TOURS as u64).unwrap();
        (estimator.means(), estimator.log_evidence().unwrap())
    };
    let (z, (means, log_z)) = (WEIGHTS.iter().sum::<f64>(), estimates(Ring(1.0)));
    assert_covers(&means, &SUPPORT.map(|x| WEIGHTS[x.0] / z));
    assert_covers(&[log_z], &[z.ln()]);
    assert!(crate::score(estimates(Ring(-1.0)).1, z.ln()) > SIGMAS);
}

/// Paths leave the support of π, which has a wall, and that of φ, which is a box.
fn lanes_agree<F: Scalar>() {
    let [low, high, one] = [-1.0, 3.0, 1.0].map(|x| vec![F::lit(x); 2]);
    let walk = MetropolisHastings::new(RandomWalk::new(F::lit(1.0)).unwrap());
    let teleport = Teleport::new(Uniform::new(low, high).unwrap(), F::lit(0.0)).unwrap();
    let kernel = walk.then(teleport.annealed(walk.with_rule(Barker), LADDER.map(F::lit)).unwrap());
    for target in [Model::Exponential, Model::Banana] {
        check::lanes(&target, &kernel, one.clone(), rng(3), 50).unwrap();
        check::cache(&target, &kernel, one.clone(), rng(4), 300).unwrap();
    }
}

#[test]
fn lanes_step_as_plain_floats_do() {
    lanes_agree::<f32>();
    lanes_agree::<f64>();
}

#[test]
fn a_run_in_lanes_gives_the_means_and_log_z() {
    let walk = MetropolisHastings::new(RandomWalk::new(1.0).unwrap());
    let teleport = Teleport::new(StudentT::new(vec![-1.0; 2], 4.0, 4.0).unwrap(), 1.0).unwrap();
    let run = Run::new(Model::Banana, walk.then(teleport.annealed(walk, LADDER).unwrap()));
    let report = run.tours(20_000).estimate(["a", "b", "c", "d"], |x: &Vec<f64>| waves(x)).unwrap();
    let truths = [&banana_waves()[..], &[std::f64::consts::TAU.ln()]].concat();
    assert_covers(&report.rows().map(|row| row.1).collect::<Vec<_>>(), &truths);
}

#[test]
fn a_ladder_must_rise_between_0_and_1() {
    let teleport = Teleport::new(Uniform::new(0.0, 1.0).unwrap(), 0.0).unwrap();
    for ladder in [[0.0, 0.5], [0.5, 1.0], [0.5, 0.5], [0.6, 0.4], [0.5, f64::NAN]] {
        assert!(teleport.annealed((), ladder).is_err(), "{ladder:?}");
    }
}
