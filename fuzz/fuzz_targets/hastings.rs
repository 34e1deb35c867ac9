//! The Metropolis–Hastings matrix is stochastic, irreducible and reversible, has the period that
//! theory gives, and is the matrix of the kernel.
#![no_main]

use arbitrary::Arbitrary;
use regenmc::check::{self, Bytes};
use regenmc::discrete::{Error, Matrix, Weights};
use regenmc::kernel::{Acceptance, Barker, Metropolis};
use regenmc::{MetropolisHastings, Scalar};
use regenmc_fuzz::{LogWeights, Selection, assert_near, in_both_floats};

const MOST: usize = 5;

/// Small whole numbers, so that whether Q is reversible can be decided exactly.
#[derive(Arbitrary, Debug)]
struct Case {
    states: u8,
    barker: bool,
    /// Makes Q reversible for the target.
    balanced: bool,
    /// Keeps only the steps between odd and even states.
    bipartite: bool,
    counts: [[u8; MOST]; MOST],
    /// A mantissa and a power of two.
    weights: [(u8, i8); MOST],
}

in_both_floats!(Case, run);

fn run<F: Scalar>(case: &Case, _: Bytes) {
    match case.barker {
        true => with_rule::<F>(case, Barker),
        false => with_rule::<F>(case, Metropolis),
    }
}

fn with_rule<F: Scalar>(case: &Case, rule: impl Acceptance + Copy) {
    let n = 1 + usize::from(case.states) % MOST;
    let count = |x: usize, y: usize| match case.counts[x.min(y)][x.max(y)] % 8 {
        _ if case.bipartite && (x + y).is_multiple_of(2) => 0,
        shared if shared == 0 || case.balanced || x <= y => shared,
        _ => 1 + case.counts[x][y] % 7,
    };
    let counts: Vec<Vec<u8>> = (0..n).map(|x| (0..n).map(|y| count(x, y)).collect()).collect();
    let total = |x: usize| f64::from(counts[x].iter().sum::<u8>().max(1));
    let weight = |x: usize| match case.weights[x] {
        _ if case.balanced => total(x),
        (mantissa, power) => f64::from(1 + mantissa % 64) * 2_f64.powi(i32::from(power / 2)),
    };
    let weights: Vec<F> = (0..n).map(|x| F::lit(weight(x))).collect();
    let selection = Selection::new(&counts);
    let rows: Vec<Vec<F>> =
        selection.0.iter().map(|row| row.iter().copied().map(F::lit).collect()).collect();
    let q = Matrix::dense(&rows).unwrap();

    let p = match q.metropolis_hastings(Weights::Linear(&weights), rule) {
        Ok(p) => p,
        Err(Error::Underflow { from, to }) => return assert!(weight(to) / weight(from) < 1e-30),
        Err(_) => return assert!(q.classes().count() > 1),
    };
    assert_eq!(p.classes().count(), 1);
    let pairs = || (0..n).flat_map(|x| (0..n).map(move |y| (x, y)));
    let entry = |x, y| p.get(x, y).as_f64();
    for (x, y) in pairs() {
        let (forth, back) = (weight(x) * entry(x, y), weight(y) * entry(y, x));
        assert_near(forth, back, 256.0 * F::epsilon().as_f64() * forth);
        assert_near((0..n).map(|y| entry(x, y)).sum(), 1.0, 8.0 * F::epsilon().as_f64());
    }

    let flow = |x: usize, y: usize| weight(x) * f64::from(counts[x][y]) * total(y);
    let always_accepts = !case.barker && pairs().all(|(x, y)| flow(x, y) == flow(y, x));
    let period = if always_accepts { q.into_irreducible().unwrap().period() } else { 1 };
    assert_eq!(p.period(), period);

    let target = LogWeights(weights.iter().map(|weight| weight.ln()).collect());
    let kernel = MetropolisHastings::new(selection).with_rule(rule);
    let stepped = check::transitions(&target, &kernel, &target.support()).unwrap();
    stepped.reversibility().unwrap();
    pairs().for_each(|(x, y)| assert_near(stepped.rows()[x][y], entry(x, y), stepped.tolerance()));
}
