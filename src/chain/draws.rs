//! Draws from a chain, kept or streamed.

use core::fmt::{self, Debug, Display};

use rand_core::Rng;

use super::Chain;
#[cfg(feature = "alloc")]
use crate::{AnyError, estimate::Draws};
use crate::{ChainError, Density, Error, Kernel, Scalar, State};

/// The most values that one call keeps.
#[cfg(feature = "alloc")]
pub(crate) const MAX_KEPT: u64 = 1 << 30;

#[cfg(feature = "alloc")]
pub(crate) fn require_room(draws: u64, columns: usize) -> Result<(), Error> {
    let fits = draws.saturating_mul(columns as u64) <= MAX_KEPT;
    Error::require(fits, "the kept draws", None, "at most 2^30 values: thin more, or stream them")
}

pub(crate) fn require_thinning(every: u64) -> Result<(), Error> {
    Error::require(every > 0, "the thinning interval", None, "at least 1, which keeps every step")
}

/// Why draws of states `X` stopped coming.
#[derive(Clone, Copy, PartialEq)]
pub enum StreamError<X, E> {
    /// The chain or the run failed.
    Chain(ChainError<X>),
    /// What takes the draws failed.
    Sink(E),
}

impl<X, E> From<ChainError<X>> for StreamError<X, E> {
    fn from(error: ChainError<X>) -> Self {
        Self::Chain(error)
    }
}

impl<X, E> From<Error> for StreamError<X, E> {
    fn from(error: Error) -> Self {
        Self::Chain(error.into())
    }
}

impl<X: Debug, E: Display> Display for StreamError<X, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Chain(error) => Display::fmt(error, f),
            Self::Sink(error) => Display::fmt(error, f),
        }
    }
}

// By hand, since a sink's error need not have a `Display`.
impl<X: Debug, E: Debug> Debug for StreamError<X, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Chain(error) => Debug::fmt(error, f),
            Self::Sink(error) => Debug::fmt(error, f),
        }
    }
}

impl<X: Debug, E: Debug + Display> core::error::Error for StreamError<X, E> {}

#[cfg(feature = "alloc")]
impl<X: Debug, E: Into<Self>> From<StreamError<X, E>> for AnyError {
    fn from(error: StreamError<X, E>) -> Self {
        match error {
            StreamError::Chain(error) => error.into(),
            StreamError::Sink(error) => error.into(),
        }
    }
}

impl<T: Density<X, F>, K: Kernel<T, X, F>, X: State<F>, G: Rng, F: Scalar> Chain<T, K, X, G, F> {
    /// Hands `sink` that many states, each after `every` more steps. An error from it stops that.
    ///
    /// ```
    /// # use regenmc::{*, rand_core::SeedableRng};
    /// # let kernel = MetropolisHastings::new(RandomWalk::new(2.3)?);
    /// # let mut chain = Chain::new(|x: &f64| -0.5 * x * x, kernel, 0.0, Generator::seed_from_u64(1))?;
    /// use std::io::Write;
    ///
    /// let mut text = Vec::new();
    /// chain.stream(100, 10, |x| writeln!(text, "{x}"))?;
    /// assert_eq!(chain.counts().proposed, 1000);
    ///
    /// let draws = chain.draws(1000, 10, ["x", "x^2"], |x| [*x, x * x])?;
    /// assert!(draws.column("x")?.quantile(0.5)?.value.abs() < 0.2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn stream<E>(
        &mut self,
        count: u64,
        every: u64,
        mut sink: impl FnMut(&X) -> Result<(), E>,
    ) -> Result<(), StreamError<X, E>> {
        require_thinning(every)?;
        for _ in 0..count {
            for _ in 0..every {
                self.step()?;
            }
            sink(self.state()).map_err(StreamError::Sink)?;
        }
        Ok(())
    }

    /// Keeps the named `quantities` of the states that [`stream`](Self::stream) gives, up to 2³⁰
    /// values in all. [`Draws::append`] puts the draws of several chains together.
    #[cfg(feature = "alloc")]
    pub fn draws<V: crate::Vector<F>>(
        &mut self,
        count: u64,
        every: u64,
        names: impl IntoIterator<Item: AsRef<str>>,
        quantities: impl Fn(&X) -> V,
    ) -> Result<Draws<F>, StreamError<X, AnyError>> {
        let mut draws = Draws::new(names).map_err(StreamError::Sink)?;
        require_room(count, draws.names().len())?;
        self.stream(count, every, |x| draws.push(quantities(x).coordinates()))?;
        Ok(draws)
    }
}
