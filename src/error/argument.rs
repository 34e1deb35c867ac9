//! Arguments that are refused.

use core::fmt::{self, Display};

use super::error;

/// An argument that is not valid, or a matrix or counts that do not allow what was asked.
///
/// The message names the cause and the cure. Positions, states and shards count from 0.
#[derive(Clone, Copy, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Error {
    /// The parameter `name`, at `index` if it is one of several, does not meet this `requirement`.
    Parameter { name: &'static str, index: Option<usize>, requirement: &'static str },
    /// `name` has the length `found` where `expected` was needed.
    Dimension { name: &'static str, expected: usize, found: usize },

    /// Saved progress comes from another run, which differs in this.
    #[cfg(feature = "alloc")]
    ForeignRun(&'static str),
    /// This shard is not there.
    #[cfg(feature = "alloc")]
    MissingShard(u64),
    /// This shard is there twice.
    #[cfg(feature = "alloc")]
    RepeatedShard(u64),
    /// This shard was cancelled before its end.
    #[cfg(feature = "alloc")]
    UnfinishedShard(u64),

    /// A matrix has no states.
    Empty,
    /// `row` has `length` entries in a matrix of `states` rows.
    Ragged { row: usize, length: usize, states: usize },
    /// An argument has `found` states where `expected` were needed.
    SizeMismatch { expected: usize, found: usize },
    /// The number of `what` is `size`, above `limit`.
    TooLarge { what: &'static str, size: usize, limit: usize },
    /// The entry at `row` and `column` is negative, infinite or NaN.
    BadEntry { row: usize, column: usize },
    /// `row` sums to 1 + `excess`.
    RowSum { row: usize, excess: f32 },
    /// `row` holds only zeros: in an estimate, the path never left that state.
    ZeroRow { row: usize },
    /// A step was counted `from` a state that was declared absorbing `to` another.
    LeftAbsorbing { from: usize, to: usize },
    /// The weight of `state` is not positive and finite.
    BadWeight { state: usize },
    /// The value given for `state` is infinite or NaN, or is a negative probability.
    BadValue { state: usize },
    /// A law sums to 1 + `excess`.
    LawSum { excess: f32 },
    /// The state at `position` of the input is not below `states`.
    StateOutOfRange { position: usize, states: usize },
    /// The label at `position` appears earlier too.
    DuplicateLabel { position: usize },
    /// A step `from` one state `to` another is possible, but not the step back.
    OneWay { from: usize, to: usize },
    /// The probability of accepting the step `from` one state `to` another is not in (0, 1].
    BadAcceptance { from: usize, to: usize },
    /// The flows `from` one state `to` another and back differ.
    Unbalanced { from: usize, to: usize },
    /// The probability of the step `from` one state `to` another is too small for the float.
    Underflow { from: usize, to: usize },
    /// The result for `state` is too large for the float.
    Overflow { state: usize },
    /// The float cannot hold `what` to its own precision.
    NarrowFloat { what: &'static str },
    /// No path leads `from` one state `to` another.
    Reducible { from: usize, to: usize },
    /// The chain has this `period`, above 1.
    Periodic { period: usize },
    /// An iteration stopped at this relative `residual`.
    NotConverged { residual: f32 },
    /// The quantity `what` is beyond the resolution of the arithmetic.
    Unresolved { what: &'static str },
    /// The `count` slowest eigenvalues of a large chain cannot be told from the next.
    Crowded { count: usize },
    /// No path has the `needed` number of states in a row.
    PathTooShort { needed: usize },
    /// The counts would pass `u64::MAX` transitions.
    CountOverflow,
    /// Counts at lag `found` were given where lag `expected` was needed.
    LagMismatch { expected: usize, found: usize },
    /// A new lag was set on transitions that were `counted` at another.
    LateLag { counted: usize },
    /// The data leave a test no degree of freedom.
    NothingToTest,
}

impl Error {
    #[inline]
    pub(crate) fn require(
        holds: bool,
        name: &'static str,
        index: Option<usize>,
        requirement: &'static str,
    ) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::Parameter { name, index, requirement }) }
    }

    #[inline]
    pub(crate) fn require_length(
        name: &'static str,
        expected: usize,
        found: usize,
    ) -> Result<(), Self> {
        if expected == found { Ok(()) } else { Err(Self::Dimension { name, expected, found }) }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Parameter { name, index: None, requirement } => {
                write!(f, "{name} must be {requirement}")
            }
            Self::Parameter { name, index: Some(index), requirement } => {
                write!(f, "{name} at index {index} must be {requirement}")
            }
            Self::Dimension { name, expected, found } => {
                write!(f, "{name} has length {found}: give it length {expected}")
            }
            #[cfg(feature = "alloc")]
            Self::ForeignRun(what) => write!(
                f,
                "the saved work comes from a run with another {what}: use the program and \
                 settings that made it, or do that work again"
            ),
            #[cfg(feature = "alloc")]
            Self::MissingShard(k) => write!(f, "shard {k} is missing: run it, and merge them all"),
            #[cfg(feature = "alloc")]
            Self::RepeatedShard(k) => write!(f, "shard {k} is given twice: give each shard once"),
            #[cfg(feature = "alloc")]
            Self::UnfinishedShard(k) => write!(f, "shard {k} was cancelled: resume it to its end"),
            Self::Empty => write!(f, "the matrix is empty; give at least one state"),
            Self::Ragged { row, length, states } => write!(
                f,
                "row {row} has {length} entries, but there are {states} rows; give a square matrix"
            ),
            Self::SizeMismatch { expected, found } => {
                write!(f, "an argument has {found} states; give one with {expected}")
            }
            Self::TooLarge { what, size, limit } => write!(
                f,
                "{size} {what} are more than the limit of {limit}; use fewer, or another storage"
            ),
            Self::BadEntry { row, column } => write!(
                f,
                "the entry in row {row}, column {column} is negative, infinite or NaN; \
                 give a finite number that is at least 0"
            ),
            Self::RowSum { row, excess } => write!(
                f,
                "row {row} misses a sum of 1 by {excess:+.1e}; correct it, or rescale every row \
                 with `Matrix::normalized`"
            ),
            Self::ZeroRow { row } => write!(
                f,
                "row {row} holds only zeros, so no step leaves that state. Does it absorb? Then give \
                 it a step to itself, or for counts use `to_matrix_with_absorbing`. If the data \
                 merely end there, use `largest_connected_set`"
            ),
            Self::LeftAbsorbing { from, to } => write!(
                f,
                "state {from} is declared absorbing, but a step to {to} was counted; correct the \
                 data or the declaration"
            ),
            Self::BadWeight { state } => write!(
                f,
                "the weight of state {state} is not positive and finite; leave out impossible \
                 states, and give extreme weights as `Weights::Log`"
            ),
            Self::BadValue { state } => write!(
                f,
                "the value for state {state} is infinite, NaN or a negative probability; correct it"
            ),
            Self::LawSum { excess } => {
                write!(f, "the law misses a sum of 1 by {excess:+.1e}; divide it by its sum")
            }
            Self::StateOutOfRange { position, states } => write!(
                f,
                "the state at position {position} is out of range; number the {states} states \
                 from 0"
            ),
            Self::DuplicateLabel { position } => {
                write!(f, "the label at position {position} is a repeat; give each label once")
            }
            Self::OneWay { from, to } => write!(
                f,
                "a step leads from state {from} to {to} but none leads back, so the flows cannot \
                 balance; make both entries positive, or both zero"
            ),
            Self::BadAcceptance { from, to } => {
                write!(f, "the probability of accepting {from} → {to} must lie in (0, 1]")
            }
            Self::Unbalanced { from, to } => write!(
                f,
                "the flows {from} → {to} and back differ; reversibility needs \
                 π(x)P(x,y) = π(y)P(y,x)"
            ),
            Self::Underflow { from, to } => write!(
                f,
                "the probability of {from} → {to} underflows; use a wider float, or states \
                 of intermediate weight"
            ),
            Self::Overflow { state } => {
                write!(f, "the result for state {state} overflows; use a wider float")
            }
            Self::NarrowFloat { what } => {
                write!(f, "the float is too narrow for the {what}; use a wider one, such as `f64`")
            }
            Self::Reducible { from, to } => write!(
                f,
                "the chain is reducible: no path leads from state {from} to {to}; use \
                 `stationary_laws` on a matrix, or `largest_connected_set` on counts"
            ),
            Self::Periodic { period } => write!(
                f,
                "the chain has period {period}, so its law never settles; `mix` it with the \
                 identity"
            ),
            Self::NotConverged { residual } => write!(
                f,
                "the iteration stalled at a residual of {residual:.1e}: the chain mixes too \
                 slowly for its size; merge states, or for the law of a reversible chain call \
                 `into_reversible` first"
            ),
            Self::Unresolved { what: what @ ("spectrum" | "spectral gap") } => write!(
                f,
                "rounding could move the {what} by more than 1%, as happens when the matrix is far \
                 from normal or the gap is tiny; ask for `mixing_time` or passage times"
            ),
            Self::Unresolved { what } => write!(
                f,
                "the {what} is beyond the resolution of the arithmetic; use a wider float or a \
                 looser tolerance, or ask for passage times"
            ),
            Self::Crowded { count } => write!(
                f,
                "the {count} slowest eigenvalues do not stand apart from the rest; ask for fewer, \
                 or merge states until there are at most 4,000"
            ),
            Self::PathTooShort { needed } => {
                write!(f, "the path is too short; give at least {needed} states with no gap")
            }
            Self::CountOverflow => {
                write!(f, "the counts would pass 2⁶⁴ − 1 transitions; start new counts")
            }
            Self::LagMismatch { expected, found } => {
                write!(f, "these counts have lag {found}; count at lag {expected}")
            }
            Self::LateLag { counted } => write!(
                f,
                "these transitions were counted at lag {counted}, and the paths are not kept; call \
                 `with_lag` on new counts, and then add the paths"
            ),
            Self::NothingToTest => write!(
                f,
                "the test has no degree of freedom, since the steps seen leave no choice; give \
                 a longer or more varied path"
            ),
        }
    }
}

error!(Error);

// Firmware returns these by value.
const _: () = assert!(size_of::<Error>() <= 6 * size_of::<usize>() || size_of::<usize>() < 4);
