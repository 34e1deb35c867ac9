//! The teleport is reversible for every c, plain or annealed, and is P₁ under (A1).
#![no_main]

use arbitrary::Arbitrary;
use regenmc::check::{self, Bytes};
use regenmc::{MetropolisHastings, Noise, Proposal, Real, Scalar, Teleport, UniformSet};
use regenmc_fuzz::{LogWeights, Node, Number, Selection, assert_near, in_both_floats};

#[derive(Arbitrary, Debug)]
struct Case {
    states: u8,
    log_weights: [i8; 4],
    /// Added to the log-weights and to log c.
    offset: i8,
    log_c: Number,
    /// The mass of φ at each node, which may lie outside the target's support.
    reference: [u8; 5],
    annealing: Option<Annealing>,
}

#[derive(Arbitrary, Debug)]
struct Annealing {
    levels: u8,
    /// In 256ths.
    powers: [u8; 2],
    /// The odds that the bridge steps up and down from each node, on a ring.
    odds: [[u8; 2]; 5],
}

impl Annealing {
    fn ladder<F: Scalar>(&self) -> Vec<F> {
        // Each level multiplies the branches by ten, so two are rare.
        let levels = usize::from(self.levels > 0) + usize::from(self.levels >= 240);
        self.powers[..levels].iter().map(|&power| F::lit(f64::from(power) / 256.0)).collect()
    }

    fn bridge(&self) -> MetropolisHastings<Marked> {
        let mut counts = [[0; 5]; 5];
        for (x, [up, down]) in self.odds.into_iter().enumerate() {
            (counts[x][(x + 1) % 5], counts[x][(x + 4) % 5]) = (up % 4, down % 4);
        }
        MetropolisHastings::new(Marked(Selection::new(&counts)))
    }
}

/// Wastes a number of draws that tells its moves apart. A path leaves no other trace than its end
/// and its weight, so `check::transitions` could take two paths for one.
struct Marked(Selection);

impl<F: Scalar> Proposal<Node, F> for Marked {
    fn propose<R: Real<Scalar = F>>(&self, x: &Node, y: &mut Node, noise: &mut impl Noise<R>) -> R {
        let log_correction = Proposal::<Node, F>::propose(&self.0, x, y, noise);
        for _ in 0..x.0 + usize::from(y.0 == x.0 + 1) {
            noise.uniform();
        }
        log_correction
    }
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
    check::cache(&target, &kernel, Node(0), rng.clone(), 8).unwrap();

    let beta = |x: usize| phi[x] * (log_c.as_f64() - target.0[x].as_f64()).exp();
    if (0..n).all(|x| beta(x) <= 1.0) && phi[n..].iter().all(|&mass| mass == 0.0) {
        for (x, row) in matrix.rows().iter().enumerate() {
            for (y, &entry) in row.iter().enumerate() {
                let exact = (1.0 - beta(x)) * f64::from(x == y) + beta(x) * phi[y];
                assert_near(entry, exact, matrix.tolerance());
            }
        }
    }

    let Some(annealing) = &case.annealing else { return };
    let ladder = annealing.ladder::<F>();
    let rises = ladder.is_sorted_by(|a, b| a < b) && !ladder.contains(&F::lit(0.0));
    let annealed = kernel.annealed(annealing.bridge(), ladder);
    assert_eq!(annealed.is_ok(), rises);
    let Ok(annealed) = annealed else { return };
    let paths = check::transitions(&target, &annealed, &target.support()).unwrap();
    paths.reversibility().unwrap();
    paths.invariance().unwrap();
    check::cache(&target, &annealed, Node(0), rng, 8).unwrap();
    assert!(!annealed.ladder().is_empty() || paths == matrix);
}
