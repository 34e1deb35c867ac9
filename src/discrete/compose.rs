//! Products and mixtures of transition matrices.

use super::error::{parameter, same_size};
use super::linear::multiply;
use super::{Error, Matrix, Storage, Table};
use crate::Scalar;

impl<F: Scalar, S: Storage, C, B> Matrix<F, S, C, B> {
    /// The product: a step of this matrix, and then one of `next`.
    ///
    /// # Errors
    /// If the sizes differ, or a sparse product passes [`MAX_SPARSE_SIZE`](super::MAX_SPARSE_SIZE)
    /// entries.
    pub fn then<D, E>(&self, next: &Matrix<F, S, D, E>) -> Result<Matrix<F, S>, Error> {
        let (a, b) = (&self.table, &next.table);
        same_size(a.states(), b.states())?;
        #[cfg(feature = "alloc")]
        if S::SPARSE {
            return Matrix::normalized(sparse_product(a, b)?);
        }
        let values = multiply::<F, S>(a.states(), a.flat(), b.flat());
        Matrix::normalized(Table { storage: a.storage.clone(), values })
    }

    /// The mixture: a step of `other` with the given `probability`, and else one of this matrix.
    ///
    /// # Errors
    /// If the sizes differ, or `probability` is not in [0, 1].
    pub fn mix<D, E>(
        &self,
        probability: F,
        other: &Matrix<F, S, D, E>,
    ) -> Result<Matrix<F, S>, Error> {
        same_size(self.states(), other.states())?;
        let rest = F::lit(1.0) - probability;
        parameter(probability >= F::lit(0.0) && rest >= F::lit(0.0), "`probability`", "in [0, 1]")?;
        let first = self.table.entries().map(|(x, y, p)| (x, y, p * rest));
        let second = other.table.entries().map(|(x, y, p)| (x, y, p * probability));
        Matrix::normalized(Table::collect(self.states(), first.chain(second)))
    }
}

/// Gustavson's product, row by row. A first pass counts, so that a refusal takes no memory.
#[cfg(feature = "alloc")]
fn sparse_product<F: Scalar, S: Storage>(
    a: &Table<F, S>,
    b: &Table<F, S>,
) -> Result<Table<F, S>, Error> {
    use alloc::{vec, vec::Vec};
    use core::mem::replace;

    let states = a.states();
    let terms = |x| a.row(x).flat_map(|(k, p)| b.row(k).map(move |(y, q)| (y, p * q)));
    let (mut last_row, mut size) = (vec![usize::MAX; states], 0);
    for x in 0..states {
        size += terms(x).filter(|&(y, _)| replace(&mut last_row[y], x) != x).count();
        super::error::within("entries of a sparse product", size, super::MAX_SPARSE_SIZE)?;
    }
    let mut sums = vec![None; states];
    let entries = (0..states).flat_map(|x| {
        let mut columns = Vec::new();
        terms(x).for_each(|(y, term)| {
            let sum = sums[y].get_or_insert_with(|| {
                columns.push(y);
                (F::lit(0.0), F::lit(0.0))
            });
            *sum = super::table::add_compensated(*sum, term);
        });
        columns.sort_unstable();
        columns.iter().filter_map(|&y| Some((x, y, sums[y].take()?.0))).collect::<Vec<_>>()
    });
    Ok(Table::collect(states, entries))
}
