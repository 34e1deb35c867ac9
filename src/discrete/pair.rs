//! The pair chain Zₙ = (Xₙ₋₁, Xₙ).

#[cfg(feature = "alloc")]
pub use exact::PairChain;

/// The path Z₁, Z₂, … of the pair chain, from any path X₀, X₁, ….
///
/// ```
/// assert!(regenmc::discrete::pairs("abc".chars()).eq([('a', 'b'), ('b', 'c')]));
/// ```
pub fn pairs<X: Clone>(path: impl IntoIterator<Item = X>) -> impl Iterator<Item = (X, X)> {
    let mut previous = None;
    path.into_iter().filter_map(move |x| Some((previous.replace(x.clone())?, x)))
}

#[cfg(feature = "alloc")]
mod exact {
    use alloc::vec::Vec;

    use crate::Scalar;
    use crate::discrete::error::within;
    use crate::discrete::{
        Error, Irreducible, IsIrreducible, MAX_SPARSE_SIZE, Matrix, Sparse, Storage, Table,
    };

    /// The pair chain on E₂ = {(x, y) : P(x, y) > 0}.
    #[derive(Clone, Debug, PartialEq)]
    #[non_exhaustive]
    pub struct PairChain<F: Scalar> {
        /// The pair that each state stands for, in increasing order.
        pub pairs: Vec<(usize, usize)>,
        /// From (x, y) to (y, z) with probability P(y, z).
        pub matrix: Matrix<F, Sparse, Irreducible>,
        /// The invariant law π(x)P(x, y).
        pub law: Vec<F>,
    }

    impl<F: Scalar, S: Storage, C, B: 'static> Matrix<F, S, C, B> {
        /// The pair chain of this one.
        ///
        /// # Errors
        /// If it would have more than [`MAX_SPARSE_SIZE`] entries, or as
        /// [`stationary_law`](Self::stationary_law).
        pub fn pair_chain(&self) -> Result<PairChain<F>, Error>
        where
            C: IsIrreducible,
        {
            let table = &self.table;
            let mut first = Vec::from([0]);
            (0..self.states()).for_each(|x| first.push(first[x] + table.row(x).count()));
            let lengths = table.entries().map(|(_, y, _)| first[y + 1] - first[y]);
            let size = lengths.fold(0, usize::saturating_add);
            within("entries of a pair chain", size, MAX_SPARSE_SIZE)?;

            let law = self.stationary_law()?;
            let entries = table.entries().enumerate().flat_map(|(from, (_, y, _))| {
                (first[y]..).zip(table.row(y)).map(move |(to, (_, p))| (from, to, p))
            });
            Ok(PairChain {
                pairs: table.entries().map(|(x, y, _)| (x, y)).collect(),
                matrix: Matrix::trusted(Table::collect(first[self.states()], entries)),
                law: table.entries().map(|(x, _, p)| law[x] * p).collect(),
            })
        }
    }
}
