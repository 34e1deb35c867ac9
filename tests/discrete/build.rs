//! Constructors, and the exact matrices of the kernels.

use regenmc::discrete::{Dense, Error, Fixed, MAX_DENSE_STATES, Matrix, Sparse, Table, Weights};
use regenmc::kernel::{Acceptance, Barker, Metropolis};
use regenmc::{Real, Scalar};

use crate::support::*;

in_both_floats! {
    bad_matrices_are_named, a_complement_may_round_below_zero, rounded_rows, edge_of_the_support, periodicity, no_false_diagonal,
    bad_weights, bad_selection_and_acceptance, explicit_acceptance, teleports, products_and_mixtures,
    entries_rebuild_a_matrix,
}

const WALK: [[f64; 3]; 3] = [[0.5, 0.5, 0.0], [0.5, 0.0, 0.5], [0.0, 0.5, 0.5]];
const SWAP: [[f64; 2]; 2] = [[0.0, 1.0], [1.0, 0.0]];

fn bad_matrices_are_named<F: Scalar>() -> Outcome {
    for bad in [-0.5, f64::NAN, f64::INFINITY] {
        let error = Error::BadEntry { row: 1, column: 0 };
        assert_eq!(fixed::<F, 2>([[0.5, 0.5], [bad, 1.5]]), Err(error));
        assert_eq!(Matrix::sparse(2, [(1, 0, F::lit(bad)), (1, 0, F::lit(1.5))]), Err(error));
    }
    assert_eq!(
        fixed::<F, 2>([[0.5, 0.5], [0.5, 0.75]]),
        Err(Error::RowSum { row: 1, excess: 0.25 })
    );
    assert_eq!(fixed::<F, 2>([[0.5, 0.5], [0.0, 0.0]]), Err(Error::ZeroRow { row: 1 }));
    assert_eq!(fixed::<F, 0>([]), Err(Error::Empty));
    assert_eq!(Matrix::<F, _>::sparse(0, []), Err(Error::Empty));
    let ragged = [floats::<F>(&[0.5, 0.5]), floats(&[1.0])];
    assert_eq!(Matrix::dense(&ragged), Err(Error::Ragged { row: 1, length: 1, states: 2 }));
    let outside = Matrix::sparse(2, [(0, 0, F::lit(1.0)), (1, 2, F::lit(1.0))]);
    assert_eq!(outside, Err(Error::StateOutOfRange { position: 1, states: 2 }));
    for size in [MAX_DENSE_STATES + 1, usize::MAX] {
        assert!(matches!(Matrix::<F, Dense>::identity(size), Err(Error::TooLarge { .. })));
    }
    assert!(matches!(Matrix::<F, Sparse>::identity(usize::MAX), Err(Error::TooLarge { .. })));
    assert_eq!(
        Matrix::<F, Fixed<2>>::identity(3),
        Err(Error::SizeMismatch { expected: 2, found: 3 })
    );
    Ok(())
}

fn a_complement_may_round_below_zero<F: Scalar>() -> Outcome {
    let [zero, one, most, rest] = [0.0, 1.0, 0.9, 0.1].map(F::lit);
    let row = [(one - most - rest).min(-F::epsilon()), most, rest];
    let clean = Matrix::new([[zero, most, rest]; 3])?;
    assert_eq!(Matrix::new([row; 3])?, clean);
    assert_eq!(Matrix::dense(&[row; 3])?, clean.to_storage()?);
    assert_eq!(Matrix::sparse(3, (0..9).map(|i| (i / 3, i % 3, row[i % 3])))?, clean.to_storage()?);
    let percent = Table::new([row.map(|p| p * F::lit(100.0)); 3])?;
    assert_rows(Matrix::normalized(percent)?.table(), [[0.0, 0.9, 0.1]; 3]);
    assert_eq!(clean.law_after(&row, 0)?, [zero, most, rest]);
    let teleport = |law| Matrix::<F, Fixed<3>>::teleport(Weights::Linear(&[one; 3]), law, zero);
    let law = [zero, most, rest];
    assert_eq!(teleport(&row)?, teleport(&law)?);

    // Beside entries of its own size, it is no rounding error.
    let (tiny, error) = (F::lit(1e-20), Some(Error::BadEntry { row: 0, column: 0 }));
    assert_eq!(Table::new([[-tiny, tiny]; 2]).err(), error);
    assert_eq!(Table::<F, Sparse>::from_entries(2, [(0, 0, -tiny), (0, 1, tiny)]).err(), error);
    Ok(())
}

fn rounded_rows<F: Scalar>() -> Outcome {
    fixed::<F, 10>([[0.1; 10]; 10])?;
    let message = fixed::<F, 3>([[0.333; 3]; 3]).unwrap_err().to_string();
    assert!(message.contains("row 0") && message.contains("normalized"), "{message}");
    assert_rows(
        Matrix::normalized(Table::new([[F::lit(0.333); 3]; 3])?)?.table(),
        [[1.0 / 3.0; 3]; 3],
    );
    let huge = F::lit(3.0) / F::min_positive();
    assert_rows(Matrix::normalized(Table::new([[huge; 2]; 2])?)?.table(), [[0.5; 2]; 2]);
    Ok(())
}

fn edge_of_the_support<F: Scalar>() -> Outcome {
    let (q, weights) = (fixed::<F, 3>(WALK)?, floats(&[1.0, 2.0, 3.0]));
    let logs: Vec<F> = weights.iter().map(|&w| F::ln(w)).collect();
    for target in [Weights::Linear(&weights), Weights::Log(&logs)] {
        let rows = [[0.5, 0.5, 0.0], [0.25, 0.25, 0.5], [0.0, 1.0 / 3.0, 2.0 / 3.0]];
        assert_rows(q.metropolis_hastings(target, Metropolis)?.table(), rows);
        let rows = [[2.0 / 3.0, 1.0 / 3.0, 0.0], [1.0 / 6.0, 8.0 / 15.0, 0.3], [0.0, 0.2, 0.8]];
        assert_rows(q.metropolis_hastings(target, Barker)?.table(), rows);
    }
    Ok(())
}

fn periodicity<F: Scalar>() -> Outcome {
    let (q, weights) = (fixed::<F, 2>(SWAP)?, floats(&[1.0, 1.0]));
    let p = q.metropolis_hastings(Weights::Linear(&weights), Metropolis)?;
    assert_eq!(p.into_aperiodic(), Err(Error::Periodic { period: 2 }));
    assert_rows(q.metropolis_hastings(Weights::Linear(&weights), Barker)?.table(), [[0.5; 2]; 2]);
    Ok(())
}

/// A walk on a weighted bipartite graph is already reversible for the degrees.
fn no_false_diagonal<F: Scalar>() -> Outcome {
    for seed in 0..200 {
        let links = random_chain::<f64, Dense>(6, 1.0, seed)?;
        let across = links.table().entries().filter(|(x, y, _)| x % 2 < y % 2);
        let flows: Vec<_> = across.flat_map(|(x, y, w)| [(x, y, w), (y, x, w)]).collect();
        let degree = |x| flows.iter().filter(|flow| flow.0 == x).map(|flow| flow.2).sum::<f64>();
        let weights = Vec::from_iter((0..6).map(|x| F::lit(degree(x))));
        let logs = Vec::from_iter((0..6).map(|x| F::lit(degree(x).ln() - 100.0)));
        let q = scaled::<F, Sparse>(6, flows)?;
        for target in [Weights::Linear(&weights), Weights::Log(&logs)] {
            assert_eq!(q.metropolis_hastings(target, Metropolis)?.period(), 2);
            assert_eq!(q.metropolis_hastings(target, Barker)?.period(), 1);
        }
    }
    Ok(())
}

fn bad_weights<F: Scalar>() -> Outcome {
    let q = fixed::<F, 2>(SWAP)?;
    for bad in [[f64::NAN, 1.0], [f64::INFINITY, 1.0], [0.0, 0.0], [-1.0, 2.0]] {
        let p = q.metropolis_hastings(Weights::Linear(&floats(&bad)), Barker);
        assert_eq!(p, Err(Error::BadWeight { state: 0 }));
    }
    let huge = [F::lit(3.9) / F::min_positive(); 2];
    assert_rows(q.metropolis_hastings(Weights::Linear(&huge), Barker)?.table(), [[0.5; 2]; 2]);
    let steep = q.metropolis_hastings(Weights::Log(&floats(&[0.0, -1000.0])), Metropolis);
    assert_eq!(steep, Err(Error::Underflow { from: 0, to: 1 }));
    let short = q.metropolis_hastings(Weights::Log(&floats(&[0.0])), Metropolis);
    assert_eq!(short, Err(Error::SizeMismatch { expected: 2, found: 1 }));
    Ok(())
}

fn bad_selection_and_acceptance<F: Scalar>() -> Outcome {
    struct Squared;
    impl Acceptance for Squared {
        fn log_probability<R: Real>(&self, log_ratio: R) -> R {
            (log_ratio + log_ratio).min(R::lit(0.0))
        }
    }
    let weights = floats::<F>(&[1.0, 2.0]);
    let target = Weights::Linear(&weights);
    let one_way = fixed([[1.0, 0.0], [0.5, 0.5]])?.metropolis_hastings(target, Metropolis);
    assert_eq!(one_way, Err(Error::OneWay { from: 1, to: 0 }));
    let split = fixed([[1.0, 0.0], [0.0, 1.0]])?.metropolis_hastings(target, Metropolis);
    assert_eq!(split, Err(Error::Reducible { from: 0, to: 1 }));
    assert_eq!(
        fixed(SWAP)?.metropolis_hastings(target, Squared),
        Err(Error::Unbalanced { from: 0, to: 1 })
    );
    Ok(())
}

fn explicit_acceptance<F: Scalar>() -> Outcome {
    let (q, weights) = (fixed::<F, 2>(SWAP)?, floats(&[1.0, 2.0]));
    let with = |rho: [f64; 2]| {
        q.metropolis_hastings_with(Weights::Linear(&weights), |x, _| F::lit(rho[x]))
    };
    assert_rows(with([0.5, 0.25])?.table(), [[0.5, 0.5], [0.25, 0.75]]);
    assert_eq!(with([0.5, 0.5]), Err(Error::Unbalanced { from: 0, to: 1 }));
    for bad in [2.0, -1.0, f64::NAN] {
        assert_eq!(with([bad, 1.0]), Err(Error::BadAcceptance { from: 0, to: 1 }));
    }
    assert_eq!(with([0.0, 0.0]), Err(Error::Underflow { from: 0, to: 1 }));
    Ok(())
}

fn teleports<F: Scalar>() -> Outcome {
    let (weights, uniform) = (floats::<F>(&[1.0, 2.0, 7.0]), floats(&[1.0 / 3.0; 3]));
    let teleport = |reference: &[F], c: f64| {
        Matrix::<F, Fixed<3>>::teleport(Weights::Linear(&weights), reference, F::lit(c.ln()))
    };
    let over = |row: [f64; 3]| row.map(|count| count / row.iter().sum::<f64>());
    let under = [[7.0, 4.0, 4.0], [2.0, 11.0, 2.0], [4.0, 4.0, 97.0]].map(over);
    assert_rows(teleport(&uniform, 2.4)?.table(), under);
    let beyond = [[1.0, 1.0, 1.0], [1.0, 3.0, 2.0], [1.0, 2.0, 18.0]].map(over);
    assert_rows(teleport(&uniform, 6.0)?.table(), beyond);
    let partial = [[0.5, 0.5, 0.0], [0.25, 0.75, 0.0], [0.0, 0.0, 1.0]];
    assert_rows(teleport(&floats(&[0.5, 0.5, 0.0]), 2.0)?.table(), partial);

    let shifted: Vec<_> = weights.iter().map(|&w| w.ln() - F::lit(1000.0)).collect();
    let far = Matrix::<F, Sparse>::teleport(
        Weights::Log(&shifted),
        &uniform,
        F::lit(6_f64.ln() - 1000.0),
    )?;
    assert_close(Vec::from_iter(far.table().entries().map(|e| e.2)), beyond.as_flattened(), 2000.0);

    assert!(matches!(teleport(&weights, 1.0), Err(Error::LawSum { .. })));
    assert!(matches!(teleport(&uniform, 0.0), Err(Error::Parameter { name: "`log_c`", .. })));
    Ok(())
}

fn products_and_mixtures<F: Scalar>() -> Outcome {
    let (a, b) = (fixed::<F, 2>([[0.5, 0.5], [0.25, 0.75]])?, fixed(SWAP)?);
    assert_rows(a.then(&b)?.table(), [[0.5, 0.5], [0.75, 0.25]]);
    assert_rows(a.mix(F::lit(0.25), &b)?.table(), [[0.375, 0.625], [0.4375, 0.5625]]);
    assert!(a.mix(F::lit(1.5), &b).is_err() && a.mix(F::lit(f64::NAN), &b).is_err());

    // These sizes cross the edges of the tiles and blocks of a dense product.
    for n in [17, 48, 275] {
        let (a, b) = (random_chain::<F, Dense>(n, 0.2, 1)?, random_chain::<F, Dense>(n, 0.2, 2)?);
        let (dense, sparse) = (a.then(&b)?, a.to_storage::<Sparse>()?.then(&b.to_storage()?)?);
        for x in 0..n {
            let entry = |y| a.table().row(x).map(|(k, p)| p.as_f64() * b.get(k, y).as_f64()).sum();
            let expected = Vec::from_iter((0..n).map(entry));
            assert_close(Vec::from_iter((0..n).map(|y| dense.get(x, y))), &expected, 16.0);
            assert_close(Vec::from_iter((0..n).map(|y| sparse.get(x, y))), &expected, 16.0);
        }
    }
    Ok(())
}

fn entries_rebuild_a_matrix<F: Scalar>() -> Outcome {
    let (q, logs) = (random_chain::<F, Sparse>(9, 1.0, 3)?, floats(&[0.0, 5.0, -30.0].repeat(3)));
    let p = q.metropolis_hastings(Weights::Log(&logs), Barker)?;
    let copy = Matrix::from_table(Table::from_entries(p.states(), p.table().entries())?)?;
    assert_eq!(copy.into_irreducible()?.into_reversible()?, p);
    Ok(())
}

#[test]
fn a_negative_entry_out_of_range_is_an_error() {
    let table = Table::<f64, Dense>::from_entries(2, [(5, 0, -1.0)]);
    assert_eq!(table, Err(Error::StateOutOfRange { position: 0, states: 2 }));
}
