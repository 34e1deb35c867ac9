//! Random expressions, against dual numbers and central differences.

use regenmc::rand_core::{Rng, SeedableRng};
use regenmc::{Batched, Density, Generator};

use crate::expression::Expression;
use crate::results;

fn expressions(count: u64) -> impl Iterator<Item = Expression> {
    (0..count).map(|seed| {
        let mut bytes = [0; 128];
        Generator::seed_from_u64(seed).fill_bytes(&mut bytes);
        Expression::new(&bytes)
    })
}

#[test]
fn programs_agree_with_dual_numbers() {
    const COUNT: u64 = 4000;
    let doubles = expressions(COUNT).filter(Expression::check::<f64>).count();
    let singles = expressions(COUNT).filter(Expression::check::<f32>).count();
    assert!(doubles.min(singles) > COUNT as usize / 2, "only {doubles} and {singles} were finite");
}

#[test]
fn gradients_agree_with_central_differences() {
    let mut compared = 0;
    for expression in expressions(1000) {
        let x = expression.point::<f64>();
        let found = results(&Batched::traced(expression.clone(), &x).unwrap(), &x);
        let Some(expected) = expression.expected::<f64>() else { continue };
        for i in 0..x.len() {
            let at = |step: f64| {
                let mut moved = x.clone();
                moved[i] += step;
                expression.log_density(&moved)
            };
            let slope = |from: f64, to: f64| (at(to) - at(from)) / (to - from);
            // The two sides differ by more than the error of their mean, and most at a kink.
            let (central, sides) =
                (slope(-1e-6, 1e-6), (slope(0.0, 1e-6) - slope(-1e-6, 0.0)).abs());
            let tolerance = sides + expected[0].1 * 1e6 + expected[1 + i].1 + 1e-6 * central.abs();
            if tolerance < 0.01 * central.abs() && expected[1 + i].0.is_finite() {
                assert!(
                    (found[1 + i] - central).abs() <= tolerance,
                    "{i}: {found:?} {expression:?}"
                );
                compared += 1;
            }
        }
    }
    assert!(compared > 1500, "only {compared} slopes were compared");
}
