//! The error that every other converts into.

use alloc::format;
use alloc::string::String;
use core::fmt::Debug;
use core::num::{ParseFloatError, ParseIntError};
#[cfg(feature = "std")]
use std::{io, path::PathBuf, string::ToString};

use super::{ChainError, Error, Withheld};

/// Any error of this crate. Return it from `main`, and `?` serves every call.
///
/// Models, draws, files, plots and analyses of labelled states give it, since their messages hold
/// names. Every other error of the crate converts into it, as do those of `std::io` and of
/// parsing a number. With errors of other crates too, return `Box<dyn std::error::Error>`.
///
/// ```
/// use regenmc::discrete::Counts;
/// use regenmc::{rand_core::SeedableRng, *};
///
/// fn main() -> Result<(), AnyError> {
///     let kernel = MetropolisHastings::new(RandomWalk::new(2.3)?);
///     let target = |x: &f64| -0.5 * x * x;
///     let mut chain = Chain::new(target, kernel, 0.0, Generator::seed_from_u64(1))?;
///     let column = chain.draws(10_000, 1, ["x"], |x| [*x])?.column("x")?;
///     assert!(column.mean()?.error? < 0.1);
///
///     let mut signs = Counts::fixed::<2>();
///     column.values().iter().try_for_each(|&x| signs.push(usize::from(x > 0.0)))?;
///     Ok(())
/// }
/// ```
///
/// Labels and points are held as `Debug` prints them. Chains, draws, rows and paths count from 0.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum AnyError {
    /// An argument is not valid.
    Invalid(Error),
    /// A chain, a run or a tuning stopped. A point of a model is in free coordinates.
    Chain(ChainError<String>),
    /// An error bar that was asked for is withheld.
    Withheld(Withheld),
    /// Another error, with this message: a failed check, a bad checkpoint, a text that is no number, or
    /// a model's tour that passed its limit.
    Other(String),

    // Models.
    /// The statement `name`, at the entry `index` if it has several, has this `problem`. A term of
    /// your own has the name `add`.
    Statement { name: String, index: Option<usize>, problem: String },
    /// The model declares no parameter that can vary.
    NoParameters,
    /// The model observes nothing that could be left out.
    NoObservations,
    /// The model's closure cannot be recorded as a program. This is the message.
    Untraced(String),
    /// A posterior has no evidence, for this reason.
    NoEvidence(&'static str),
    /// Two models that are compared have observed different data.
    DifferentData,

    // Draws.
    /// No column was named.
    NoColumns,
    /// A name is empty, holds a control character, or is `chain` or `draw`.
    InvalidName(String),
    /// Two columns have this name.
    RepeatedName(String),
    /// No column has this name.
    UnknownColumn(String),
    /// The draws to be combined have different columns.
    DifferentColumns,
    /// That many `values` do not fill one draw, or a whole number of draws, of that many `columns`.
    WrongLength { columns: usize, values: usize },
    /// There is no such `chain` among that many `chains`.
    UnknownChain { chain: usize, chains: usize },
    /// This column has fewer than two draws.
    TooFewDraws(String),
    /// The `value` of a `column` at this `draw` of a `chain` is NaN or infinite.
    NotFinite { column: String, chain: usize, draw: usize, value: f64 },
    /// All draws of a `column` have this `value`.
    Constant { column: String, value: f64 },
    /// This column varies between chains, or their halves, but within none.
    Stuck(String),
    /// A `chain` has too few `draws` to be split and compared.
    ShortChain { chain: usize, draws: usize },
    /// This probability is not in [0, 1].
    InvalidProbability(f64),
    /// The range from `low` to `high` cannot have that many `bins`. The `limit` is their most.
    InvalidBins { bins: usize, limit: usize, low: f64, high: f64 },
    /// The system refused a request for that many `bytes` of memory.
    OutOfMemory { bytes: usize },

    // Files and plots.
    /// No file could be saved at `path`, for this `cause` of this `kind`. Any earlier one is as it was.
    #[cfg(feature = "std")]
    Save { path: PathBuf, kind: io::ErrorKind, cause: String },
    /// The file of draws at `path` cannot be begun or resumed, for this `reason`. It is as it was.
    #[cfg(feature = "std")]
    Resume { path: PathBuf, reason: &'static str },
    /// Reading or writing failed, with an error of this `kind` and this `message`.
    #[cfg(feature = "std")]
    Io { kind: io::ErrorKind, message: String },
    /// A plot was `given` no columns or tables, or more than its `limit`.
    PlotSize { given: usize, limit: usize },
    /// The plotting library failed, with this message.
    Drawing(String),

    // Analyses of labelled states.
    /// No state has this `label`. The first few that exist are `known`.
    UnknownLabel { label: String, known: String },
    /// No step from the state `label` was seen, and it is not declared absorbing.
    NeverLeft { label: String },
    /// The data lead `from` one state `to` another, which was declared impossible.
    Impossible { from: String, to: String },
    /// The data lead `from` a state that was declared absorbing `to` another.
    LeftAbsorbing { from: String, to: String },
    /// Two `rows` have the same `id` and `time`.
    RepeatedRecord { id: String, time: String, rows: [usize; 2] },
    /// The time in `row` is infinite or NaN.
    BadTime { row: usize },
    /// The weight of `path` is negative, infinite or NaN.
    BadWeight { path: usize },
    /// The number given for the step `from` one state `to` another is negative, infinite or NaN.
    BadEntry { from: String, to: String },
    /// The probabilities of the steps from `label` sum to 1 + `excess`.
    RowSum { label: String, excess: f32 },
    /// No probability was given for a step from `label`.
    EmptyRow { label: String },
    /// The two `labels` lie in different closed classes, each with a stationary law of its own.
    SeveralLaws { labels: [String; 2] },
    /// No visit follows one in the state `label`, and it is not declared absorbing.
    NeverFollowed { label: String },
    /// The row of `label` in a generator does not sum to 0.
    BadDiagonal { label: String },
    /// The `set` holds no state.
    EmptySet { set: String },
    /// The state `label` is in both `sets`.
    Overlap { label: String, sets: [String; 2] },
    /// The `longest` path has too few states for a pair at this `lag`.
    LagTooLong { lag: usize, longest: usize },
    /// The paths hold too few stretches of this `lag` to show their own variation.
    FewStretches { lag: usize },
    /// The `steps` asked for are no multiple of the `lag`.
    NotAMultiple { steps: u64, lag: usize },
    /// The work needs paths, and only counts were given.
    NoPaths,
    /// No path leads `from` one state `to` another.
    Reducible { from: String, to: String },
    /// The work needs a chain that returns to every state, but `label` absorbs.
    Absorbs { label: String },
    /// The chain has no transient state.
    NeverAbsorbed,
    /// The chain can go on from `label`, which was given as an ending.
    NotAnEnding { label: String },
    /// The flows `from` one state `to` another and back differ.
    NotReversible { from: String, to: String },
    /// A result for the state `label` is beyond the range of `f64`.
    OutOfRange { label: String },
    /// The chain does not have this many metastable `sets`.
    NotMetastable { sets: usize },
    /// The data do not determine the rate `from` one state `to` another.
    Undetermined { from: String, to: String },
}

impl From<Error> for AnyError {
    fn from(error: Error) -> Self {
        Self::Invalid(error)
    }
}

impl From<Withheld> for AnyError {
    fn from(reason: Withheld) -> Self {
        Self::Withheld(reason)
    }
}

impl<X: Debug> From<ChainError<X>> for AnyError {
    fn from(error: ChainError<X>) -> Self {
        match error {
            ChainError::Invalid(error) => Self::Invalid(error),
            error => Self::Chain(error.map(|point| format!("{point:?}"))),
        }
    }
}

impl From<ParseFloatError> for AnyError {
    fn from(error: ParseFloatError) -> Self {
        Self::Other(format!("a text is not a number: {error}"))
    }
}

impl From<ParseIntError> for AnyError {
    fn from(error: ParseIntError) -> Self {
        Self::Other(format!("a text is not a whole number of its type: {error}"))
    }
}

#[cfg(feature = "std")]
impl From<io::Error> for AnyError {
    fn from(error: io::Error) -> Self {
        Self::Io { kind: error.kind(), message: error.to_string() }
    }
}
