//! Any tree of combinators keeps π, and its matrix is the product or the average of its parts'.
#![no_main]

use arbitrary::Arbitrary;
use regenmc::check::{self, Bytes};
use regenmc::kernel::{Barker, Mix, Repeat, Then, Walker};
use regenmc::*;
use regenmc_fuzz::{LogWeights, Node, Selection, assert_near, in_both_floats};

/// The most moves in one step, since each multiplies the branches to explore.
const MOST_MOVES: u32 = 3;

#[derive(Arbitrary, Debug)]
enum Plan {
    Metropolis([[u8; 3]; 3]),
    Barker([[u8; 3]; 3]),
    Teleport([u8; 3], i8),
    Then(Box<Plan>, Box<Plan>),
    Mix(Box<Plan>, u8, Box<Plan>),
    Repeat(Box<Plan>, u8),
}

enum Tree<F> {
    Metropolis(MetropolisHastings<Selection>),
    Barker(MetropolisHastings<Selection, Barker>),
    Teleport(Teleport<UniformSet<[Node; 3]>, F>),
    Then(Box<Then<Self, Self>>),
    Mix(Box<Mix<Self, Self, F>>),
    Repeat(Box<Repeat<Self>>),
}

impl<F> Compose for Tree<F> {}

impl<F: Scalar> Kernel<LogWeights<F>, Node, F> for Tree<F> {
    type Workspace<R: Real<Scalar = F>> = ();

    fn workspace<R: Real<Scalar = F>>(&self, _: &LogWeights<F>, _: &Node) -> Result<(), Error> {
        Ok(())
    }

    fn step<R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<LogWeights<F>, Node, R>,
        _: &mut (),
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) {
        match self {
            Self::Metropolis(kernel) => kernel.step(walker, &mut Node(0), noise, active),
            Self::Barker(kernel) => kernel.step(walker, &mut Node(0), noise, active),
            Self::Teleport(kernel) => kernel.step(walker, &mut Node(0), noise, active),
            Self::Then(kernel) => kernel.step(walker, &mut ((), ()), noise, active),
            Self::Mix(kernel) => kernel.step(walker, &mut ((), ()), noise, active),
            Self::Repeat(kernel) => kernel.step(walker, &mut (), noise, active),
        }
    }
}

type Rows = [[f64; 3]; 3];

fn rows(entry: impl Fn(usize, usize) -> f64) -> Rows {
    std::array::from_fn(|x| std::array::from_fn(|y| entry(x, y)))
}

fn product(a: Rows, b: Rows) -> Rows {
    rows(|x, y| (0..3).map(|z| a[x][z] * b[z][y]).sum())
}

fn passes(repeats: u8) -> u32 {
    1 + u32::from(repeats) % MOST_MOVES
}

impl Plan {
    /// The most moves in a step, and the number of nodes.
    fn size(&self) -> (u32, u32) {
        let both = |a: &Self, b: &Self, join: fn(u32, u32) -> u32| {
            let (a, b) = (a.size(), b.size());
            (join(a.0, b.0), a.1 + b.1 + 1)
        };
        match self {
            Self::Then(a, b) => both(a, b, u32::saturating_add),
            Self::Mix(a, _, b) => both(a, b, u32::max),
            Self::Repeat(a, repeats) => {
                let ((moves, nodes), passes) = (a.size(), passes(*repeats));
                (moves.saturating_mul(passes), nodes.saturating_mul(passes).min(99) + 1)
            }
            _ => (1, 1),
        }
    }

    /// The kernel and its matrix, checked against those of its parts.
    fn build<F: Scalar>(&self, target: &LogWeights<F>) -> Result<(Tree<F>, Rows), Error> {
        // Every step has a way back: moves that are always rejected could hide a rare one.
        let select = |counts: &[[u8; 3]; 3]| {
            let count = |x: usize, y: usize| if counts[y][x] > 0 { counts[x][y] } else { 0 };
            MetropolisHastings::new(Selection::new(
                &[0, 1, 2].map(|x| [0, 1, 2].map(|y| count(x, y))),
            ))
        };
        let (tree, expected) = match self {
            Self::Metropolis(counts) => (Tree::Metropolis(select(counts)), None),
            Self::Barker(counts) => (Tree::Barker(select(counts).with_rule(Barker)), None),
            Self::Teleport(members, log_c) => {
                let mut members = members.map(|x| usize::from(x % 4));
                members.sort_unstable();
                let reference = UniformSet::new(members.map(Node))?;
                (Tree::Teleport(Teleport::new(reference, F::lit(f64::from(*log_c) / 16.0))?), None)
            }
            Self::Then(a, b) => {
                let ((a, p), (b, q)) = (a.build(target)?, b.build(target)?);
                (Tree::Then(Box::new(a.then(b))), Some(product(p, q)))
            }
            Self::Mix(a, share, b) => {
                let ((a, p), (b, q)) = (a.build(target)?, b.build(target)?);
                let share = (f64::from(*share) + 1.0) / 256.0;
                let average = rows(|x, y| (1.0 - share) * p[x][y] + share * q[x][y]);
                (Tree::Mix(Box::new(a.mix(F::lit(share), b)?)), Some(average))
            }
            Self::Repeat(a, repeats) => {
                let ((a, p), passes) = (a.build(target)?, passes(*repeats));
                let power = (1..passes).fold(p, |power, _| product(power, p));
                (Tree::Repeat(Box::new(a.repeat(passes)?)), Some(power))
            }
        };
        let matrix = check::transitions(target, &tree, &target.support()).unwrap();
        matrix.invariance().unwrap();
        let found = rows(|x, y| matrix.rows()[x][y]);
        for (found, exact) in found.iter().flatten().zip(expected.iter().flatten().flatten()) {
            assert_near(*found, *exact, matrix.tolerance());
        }
        Ok((tree, found))
    }
}

in_both_floats!(([i8; 3], Plan), run);

fn run<F: Scalar>((log_weights, plan): &([i8; 3], Plan), rng: Bytes) {
    let (moves, nodes) = plan.size();
    if moves <= MOST_MOVES && nodes <= 7 {
        let target = LogWeights(log_weights.map(|w| F::lit(f64::from(w) / 32.0)).to_vec());
        let (tree, _) = plan.build(&target).unwrap();
        check::cache(&target, &tree, Node(0), rng, 8).unwrap();
    }
}
