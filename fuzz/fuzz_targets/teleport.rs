//! The teleport is reversible for every c, and is P₁ under (A1).
#![no_main]

use arbitrary::Arbitrary;
use regenmc::check::{self, Bytes};
use regenmc::{Scalar, Teleport, UniformSet};
use regenmc_fuzz::{LogWeights, Node, Number, assert_near, in_both_floats};

#[derive(Arbitrary, Debug)]
struct Case {
    states: u8,
    log_weights: [i8; 4],
    /// Added to the log-weights and to log c.
    offset: i8,
    log_c: Number,
    /// The mass of φ at each node, which may lie outside the target's support.
    reference: [u8; 5],
}

in_both_floats!(Case, run);

fn run<F: Scalar>(case: &Case, rng: Bytes) {
    let (n, offset) =
        (1 + usize::from(case.states) % 4, F::lit(f64::from(case.offset).powi(3) / 512.0));
    let log_weights = case.log_weights[..n].iter().map(|&w| F::lit(f64::from(w) / 8.0) + offset);
    let (target, log_c) = (LogWeights(log_weights.collect()), case.log_c.get::<F>() + offset);
    let masses = case.reference.map(|mass| usize::from(mass % 4));
    let members: Vec<Node> = (0..5).flat_map(|x| vec![Node(x); masses[x]]).collect();
    let phi = masses.map(|mass| mass as f64 / members.len() as f64);
    let Ok(kernel) = UniformSet::new(members).and_then(|set| Teleport::new(set, log_c)) else {
        return assert!(masses == [0; 5] || !log_c.is_finite());
    };

    let matrix = check::transitions(&target, &kernel, &target.support()).unwrap();
    matrix.reversibility().unwrap();
    matrix.invariance().unwrap();
    check::cache(&target, &kernel, Node(0), rng, 8).unwrap();

    let beta = |x: usize| phi[x] * (log_c.as_f64() - target.0[x].as_f64()).exp();
    if (0..n).all(|x| beta(x) <= 1.0) && phi[n..].iter().all(|&mass| mass == 0.0) {
        for (x, row) in matrix.rows().iter().enumerate() {
            for (y, &entry) in row.iter().enumerate() {
                let exact = (1.0 - beta(x)) * f64::from(x == y) + beta(x) * phi[y];
                assert_near(entry, exact, matrix.tolerance());
            }
        }
    }
}
