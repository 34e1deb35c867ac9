//! Kept draws: named columns, in chains of any lengths.

use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::num::NonZeroUsize;
use core::slice::ChunksExact;

use super::{Column, memory};
use crate::AnyError;
use crate::real::Scalar;

/// A table of draws with named columns, in chains that may differ in length.
///
/// Estimates pool every draw of every chain with equal weight. None trims chains to a common
/// length, which would favour short tours. What keeps or copies draws gives
/// [`AnyError::OutOfMemory`] if the system refuses the memory, and leaves the table as it was.
///
/// ```
/// use regenmc::estimate::Draws;
///
/// let mut draws = Draws::new(["mu", "tau"])?;
/// draws.push(&[0.0, 1.0])?;
/// draws.push(&[1.0, 3.0])?;
/// draws.add_chain();
/// draws.push(&[5.0, 2.0])?;
/// assert_eq!(draws.column("mu")?.quantile(0.5)?.value, 1.0);
/// assert_eq!(draws.covariance()?, [[7.0, 0.5], [0.5, 1.0]]);
/// # Ok::<(), regenmc::AnyError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Draws<F> {
    names: Vec<String>,
    /// Each chain's draws, one after another.
    chains: Vec<Vec<F>>,
}

/// The names as strings, if they can head the columns of a file.
pub(crate) fn column_names(
    names: impl IntoIterator<Item: AsRef<str>>,
) -> Result<Vec<String>, AnyError> {
    let names: Vec<String> = names.into_iter().map(|name| name.as_ref().into()).collect();
    let mut seen = BTreeSet::new();
    for name in &names {
        if matches!(name.as_str(), "" | "chain" | "draw") || name.contains(is_unprintable) {
            return Err(AnyError::InvalidName(name.clone()));
        }
        if !seen.insert(name) {
            return Err(AnyError::RepeatedName(name.clone()));
        }
    }
    if names.is_empty() { Err(AnyError::NoColumns) } else { Ok(names) }
}

/// Whether this character has no place in one line of XML.
pub(crate) fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}')
}

/// Says of each value in turn whether it belongs to a draw that is kept.
fn thinning(every: NonZeroUsize, columns: usize) -> impl FnMut() -> bool {
    let mut phases = (0..every.get().saturating_mul(columns)).cycle();
    move || phases.next().is_some_and(|phase| phase < columns)
}

impl<F: Scalar> Draws<F> {
    /// A table with these columns and no chains.
    ///
    /// # Errors
    /// If there is no name, or one is repeated, empty, unprintable, `chain` or `draw`.
    pub fn new(names: impl IntoIterator<Item: AsRef<str>>) -> Result<Self, AnyError> {
        Ok(Self { names: column_names(names)?, chains: Vec::new() })
    }

    /// A table with the columns `x0`, `x1` and so on.
    ///
    /// # Errors
    /// If `columns` is 0.
    pub fn numbered(columns: usize) -> Result<Self, AnyError> {
        Self::new((0..columns).map(|index| format!("x{index}")))
    }

    /// Gives the columns new names.
    ///
    /// # Errors
    /// As [`new`](Self::new), or if the number of names is wrong.
    pub fn rename(&mut self, names: impl IntoIterator<Item: AsRef<str>>) -> Result<(), AnyError> {
        let names = column_names(names)?;
        self.check_draw(names.len())?;
        self.names = names;
        Ok(())
    }

    /// Begins an empty chain, and returns its number.
    pub fn add_chain(&mut self) -> usize {
        self.chains.push(Vec::new());
        self.chains.len() - 1
    }

    /// Adds a draw to the last chain, beginning one if there is none.
    ///
    /// # Errors
    /// Unless there is one value for each column.
    #[inline]
    pub fn push(&mut self, draw: &[F]) -> Result<(), AnyError> {
        self.check_draw(draw.len())?;
        let last = self.chains.len().checked_sub(1).unwrap_or_else(|| self.add_chain());
        self.push_to(last, draw)
    }

    /// Adds a draw to any chain.
    ///
    /// # Errors
    /// Unless the chain exists and there is one value for each column.
    #[inline]
    pub fn push_to(&mut self, chain: usize, draw: &[F]) -> Result<(), AnyError> {
        self.check_draw(draw.len())?;
        let chains = self.chains.len();
        let Some(values) = self.chains.get_mut(chain) else {
            return Err(AnyError::UnknownChain { chain, chains });
        };
        memory::reserve(values, draw.len())?;
        values.extend_from_slice(draw);
        Ok(())
    }

    /// Adds a whole chain, given as one draw after another, without copying it.
    ///
    /// # Errors
    /// Unless the values make a whole number of draws.
    pub fn push_chain(&mut self, values: Vec<F>) -> Result<(), AnyError> {
        let columns = self.names.len();
        if !values.len().is_multiple_of(columns) {
            return Err(AnyError::WrongLength { columns, values: values.len() });
        }
        self.chains.push(values);
        Ok(())
    }

    /// Moves the chains of `other` to the end of this table, without copying them.
    ///
    /// # Errors
    /// If the columns differ.
    pub fn append(&mut self, other: &mut Self) -> Result<(), AnyError> {
        if self.names != other.names {
            return Err(AnyError::DifferentColumns);
        }
        self.chains.append(&mut other.chains);
        Ok(())
    }

    /// Lays the chains end to end as one.
    ///
    /// Tours are independent, so chains of whole tours join into one long chain of the same kernel.
    ///
    /// # Errors
    /// If there is no memory for a copy of all chains but the first.
    pub fn join_chains(&mut self) -> Result<(), AnyError> {
        let Some((first, rest)) = self.chains.split_first_mut() else {
            self.add_chain();
            return Ok(());
        };
        memory::reserve_exact(first, rest.iter().map(Vec::len).sum())?;
        rest.iter_mut().for_each(|chain| first.extend(core::mem::take(chain)));
        self.chains.truncate(1);
        Ok(())
    }

    /// Keeps every `every`-th draw, and frees the memory of the others.
    ///
    /// The count runs on from one chain to the next: starting afresh would keep every chain's first
    /// draw, and so give landings too much weight.
    pub fn thin(&mut self, every: NonZeroUsize) {
        let mut keep = thinning(every, self.names.len());
        for chain in &mut self.chains {
            chain.retain(|_| keep());
            chain.shrink_to_fit();
        }
    }

    /// A copy of what [`thin`](Self::thin) would keep. Like `clone`, and unlike `thin`, it needs
    /// memory and cannot report that there is none.
    pub fn thinned(&self, every: NonZeroUsize) -> Self {
        let mut keep = thinning(every, self.names.len());
        let chains = self.chains.iter().map(|all| all.iter().filter(|_| keep()).copied().collect());
        Self { names: self.names.clone(), chains: chains.collect() }
    }

    /// A copy of some columns, in the order given.
    ///
    /// # Errors
    /// If there is no name, or one is unknown or repeated.
    pub fn select(&self, names: impl IntoIterator<Item: AsRef<str>>) -> Result<Self, AnyError> {
        let names = column_names(names)?;
        let kept = names.iter().map(|name| self.position(name)).collect::<Result<Vec<_>, _>>()?;
        let chains = self.chains().map(|chain| {
            let count = chain.len() * kept.len();
            memory::collect(count, chain.flat_map(|draw| kept.iter().map(|&index| draw[index])))
        });
        Ok(Self { names, chains: chains.collect::<Result<_, _>>()? })
    }

    /// The names of the columns.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The number of draws in all chains together.
    pub fn len(&self) -> usize {
        self.chains().map(|chain| chain.len()).sum()
    }

    /// Whether there is no draw.
    pub fn is_empty(&self) -> bool {
        self.chains.iter().all(Vec::is_empty)
    }

    /// The chains, each an iterator over its draws.
    pub fn chains(&self) -> impl ExactSizeIterator<Item = ChunksExact<'_, F>> {
        self.chains.iter().map(|values| values.chunks_exact(self.names.len()))
    }

    /// A copy of one column, for its mean, quantiles, histogram and diagnostics.
    ///
    /// # Errors
    /// If the name is unknown, there are fewer than two draws, or one is NaN or infinite.
    pub fn column(&self, name: &str) -> Result<Column, AnyError> {
        self.column_at(self.position(name)?)
    }

    /// Each [`column`](Self::column) in turn.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = Result<Column, AnyError>> {
        (0..self.names.len()).map(|index| self.column_at(index))
    }

    /// The rows of the covariance matrix, with divisor n − 1.
    ///
    /// # Errors
    /// If there are fewer than two draws, or one is NaN or infinite.
    pub fn covariance(&self) -> Result<Vec<Vec<f64>>, AnyError> {
        let centres = self.columns().map(|column| Ok(column?.centre()));
        let centres = centres.collect::<Result<Vec<_>, AnyError>>()?;
        let size = centres.len();
        let mut residuals = vec![0.0; size];
        let rows = (0..size).map(|_| memory::zeros::<f64>(size));
        let mut matrix = rows.collect::<Result<Vec<_>, _>>()?;
        for draw in self.chains().flatten() {
            for ((residual, value), centre) in residuals.iter_mut().zip(draw).zip(&centres) {
                *residual = centre.residual(value.as_f64());
            }
            for (i, row) in matrix.iter_mut().enumerate() {
                let factor = residuals[i];
                row[..=i].iter_mut().zip(&residuals).for_each(|(sum, r)| *sum += factor * r);
            }
        }
        let divisor = (self.len() - 1) as f64;
        for (i, j) in (0..size).flat_map(|i| (0..=i).map(move |j| (i, j))) {
            matrix[i][j] = matrix[i][j] / divisor * centres[i].unit * centres[j].unit;
            matrix[j][i] = matrix[i][j];
        }
        Ok(matrix)
    }

    pub(crate) fn column_at(&self, index: usize) -> Result<Column, AnyError> {
        let chains = self.chains().map(|chain| chain.map(|draw| draw[index].as_f64()));
        Column::gather(&self.names[index], chains)
    }

    fn position(&self, name: &str) -> Result<usize, AnyError> {
        let position = self.names.iter().position(|known| known == name);
        position.ok_or_else(|| AnyError::UnknownColumn(name.into()))
    }

    #[inline]
    fn check_draw(&self, values: usize) -> Result<(), AnyError> {
        let columns = self.names.len();
        if values == columns { Ok(()) } else { Err(AnyError::WrongLength { columns, values }) }
    }
}
