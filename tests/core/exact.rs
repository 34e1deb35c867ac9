//! The kernels' own transition probabilities on small spaces.

use regenmc::check::{Failure, Transitions, transitions};
use regenmc::kernel::{Acceptance, Barker};
use regenmc::*;

use crate::Outcome;
use crate::models::*;

in_both_floats!(
    teleport_under_a1,
    teleport_beyond_a1,
    swap_is_periodic_unless_barker,
    moves_off_the_support_are_rejected,
    p0_is_reversible_under_any_rule,
    then_is_the_product_and_the_closed_form,
    mix_is_the_average_and_repeat_the_power,
    teleport_with_unequal_supports,
);

const TARGET: Weights = Weights(&[1.0, 2.0, 7.0]);
type Matrix = [[f64; 3]; 3];

#[track_caller]
fn assert_rows<const N: usize>(matrix: &Transitions<Node>, expected: [[f64; N]; N]) {
    assert_eq!(matrix.rows().len(), N);
    for (found, exact) in matrix.rows().iter().flatten().zip(expected.iter().flatten()) {
        let slack = if *exact == 0.0 { 0.0 } else { matrix.tolerance() };
        assert!((found - exact).abs() <= slack, "{:?} is not {expected:?}", matrix.rows());
    }
}

fn of<F: Scalar>(kernel: &impl Kernel<Weights, Node, F>) -> Transitions<Node> {
    transitions(&TARGET, kernel, &NODES).unwrap()
}

fn entries(entry: impl Fn(usize, usize) -> f64) -> Matrix {
    std::array::from_fn(|x| std::array::from_fn(|y| entry(x, y)))
}

fn product(a: &Transitions<Node>, b: &Transitions<Node>) -> Matrix {
    entries(|x, y| (0..3).map(|z| a.rows()[x][z] * b.rows()[z][y]).sum())
}

fn over(rows: Matrix, denominators: [f64; 3]) -> Matrix {
    entries(|x, y| rows[x][y] / denominators[x])
}

fn teleport_under_a1<F: Scalar>() -> Outcome {
    let matrix = of(&jump::<F>(2.4));
    assert_rows(&matrix, over([[7., 4., 4.], [2., 11., 2.], [4., 4., 97.]], [15., 15., 105.]));
    Ok(matrix.reversibility()?)
}

fn teleport_beyond_a1<F: Scalar>() -> Outcome {
    let matrix = of(&jump::<F>(6.0));
    assert_rows(&matrix, over([[1., 1., 1.], [1., 3., 2.], [1., 2., 18.]], [3., 6., 21.]));
    for c in [1e-6, 3.0, 21.0, 1e6] {
        of(&jump::<F>(c)).reversibility()?;
    }
    Ok(matrix.reversibility()?)
}

fn swap_is_periodic_unless_barker<F: Scalar>() -> Outcome {
    let (flat, swap) = (Weights(&[1.0, 1.0]), Selection(&[&[0.0, 1.0], &[1.0, 0.0]]));
    let kernel = MetropolisHastings::new(swap);
    assert_rows(&transitions::<_, _, F>(&flat, &kernel, &NODES[..2])?, [[0.0, 1.0], [1.0, 0.0]]);
    let barker = kernel.with_rule(Barker);
    assert_rows(&transitions::<_, _, F>(&flat, &barker, &NODES[..2])?, [[0.5; 2]; 2]);
    Ok(())
}

fn moves_off_the_support_are_rejected<F: Scalar>() -> Outcome {
    let target = Weights(&[1.0, 2.0, 3.0]);
    let steps = Selection(&[&[0.0, 0.5, 0.0], &[0.5, 0.0, 0.5], &[0.0, 0.5, 0.0]]);
    let kernel = MetropolisHastings::new(steps);
    let metropolis = over([[1., 1., 0.], [1., 1., 2.], [0., 1., 2.]], [2., 4., 3.]);
    assert_rows(&transitions::<_, _, F>(&target, &kernel, &NODES)?, metropolis);
    let barker = over([[2., 1., 0.], [5., 16., 9.], [0., 1., 4.]], [3., 30., 5.]);
    assert_rows(&transitions::<_, _, F>(&target, &kernel.with_rule(Barker), &NODES)?, barker);
    Ok(())
}

/// γ(u) = u/√(1 + u²).
struct Smooth;

impl Acceptance for Smooth {
    fn log_probability<R: Real>(&self, log_ratio: R) -> R {
        (log_ratio * R::lit(-2.0)).softplus() * R::lit(-0.5)
    }
}

fn p0_is_reversible_under_any_rule<F: Scalar>() -> Outcome {
    let kernel = MetropolisHastings::new(SKEWED);
    of::<F>(&kernel).reversibility()?;
    of::<F>(&kernel.with_rule(Barker)).reversibility()?;
    of::<F>(&MetropolisHastings::new(Independent(UniformSet::new([0, 1, 1, 2].map(Node))?)))
        .reversibility()?;
    let smooth = of::<F>(&kernel.with_rule(Smooth));
    let u: f64 = 2.0 * 0.25 / 0.625;
    assert!((smooth.rows()[0][1] - 0.625 * u / u.hypot(1.0)).abs() <= smooth.tolerance());
    Ok(smooth.reversibility()?)
}

fn then_is_the_product_and_the_closed_form<F: Scalar>() -> Outcome {
    let (p0, p1) = (MetropolisHastings::new(SKEWED), jump::<F>(2.4));
    let (first, p2) = (of::<F>(&p0), of(&p0.then(p1)));
    assert_rows(&p2, product(&first, &of(&p1)));

    let (p0, beta) = (first.rows(), |x: usize| 2.4 / 3.0 / TARGET.0[x]);
    let landing = |x: usize| (0..3).map(|z| p0[x][z] * beta(z)).sum::<f64>();
    assert_rows(&p2, entries(|x, y| p0[x][y] * (1.0 - beta(y)) + landing(x) / 3.0));

    assert!(matches!(p2.reversibility(), Err(Failure::NotReversible { .. })));
    Ok(p2.invariance()?)
}

fn mix_is_the_average_and_repeat_the_power<F: Scalar>() -> Outcome {
    let (p0, p1) = (MetropolisHastings::new(SKEWED), jump::<F>(6.0));
    let (a, b, mix) = (of::<F>(&p0), of(&p1), of(&p0.mix(F::lit(0.25), p1)?));
    assert_rows(&mix, entries(|x, y| 0.75 * a.rows()[x][y] + 0.25 * b.rows()[x][y]));
    assert_rows(&of(&p1.repeat(2)?), product(&b, &b));
    Ok(mix.reversibility()?)
}

/// The reference misses node 0, and draws node 3 from outside the support.
fn teleport_with_unequal_supports<F: Scalar>() -> Outcome {
    let matrix = of(&Teleport::new(UniformSet::new([1, 2, 3].map(Node))?, F::lit(3.0).ln())?);
    assert_rows(&matrix, over([[1., 0., 0.], [0., 5., 1.], [0., 1., 20.]], [1., 6., 21.]));
    Ok(matrix.reversibility()?)
}
