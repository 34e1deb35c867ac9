//! What can go wrong with an analysis, told in labels.

use alloc::string::String;
use core::fmt;

use crate::discrete::Error;

/// A refusal in an analysis of labelled states. The message names the cause and the cure.
///
/// Labels are held as `Debug` prints them. Rows and paths count from 0.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum AnalysisError {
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
    /// A refusal that names no state.
    Other(Error),
}

impl fmt::Display for AnalysisError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownLabel { label, known } => {
                write!(f, "there is no state {label}; choose among {known}")
            }
            Self::NeverLeft { label } => write!(
                f,
                "no step leaves {label}. Does it absorb? Then declare it `absorbing`. If the data \
                 merely end there, take the `largest_connected_set`, or give its steps `with_prior`"
            ),
            Self::Impossible { from, to } => write!(
                f,
                "the data lead from {from} to {to}, which is declared impossible; correct the data \
                 or the declaration"
            ),
            Self::LeftAbsorbing { from, to } => write!(
                f,
                "{from} is declared absorbing, but the data lead from it to {to}; correct the data \
                 or the declaration"
            ),
            Self::RepeatedRecord { id, time, rows: [first, second] } => write!(
                f,
                "rows {first} and {second}, counting from 0, both have the id {id} and the time \
                 {time}; keep one"
            ),
            Self::BadTime { row } => {
                write!(f, "the time in row {row}, counting from 0, is infinite or NaN; correct it")
            }
            Self::BadWeight { path } => write!(
                f,
                "the weight of path {path}, counting from 0, is negative, infinite or NaN; correct it"
            ),
            Self::BadEntry { from, to } => write!(
                f,
                "the number for {from} → {to} is negative, infinite or NaN; give a finite number \
                 that is at least 0"
            ),
            Self::RowSum { label, excess } => write!(
                f,
                "the probabilities from {label} miss a sum of 1 by {excess:+.1e}; correct them, or \
                 rescale every row with `MarkovChain::normalized`"
            ),
            Self::EmptyRow { label } => write!(
                f,
                "no step leaves {label}. Does it absorb? Then give it a step to itself, with \
                 probability 1"
            ),
            Self::SeveralLaws { labels: [first, second] } => write!(
                f,
                "neither of {first} and {second} leads to the other, so the long run depends on \
                 the start; ask for `hitting_probabilities` or a `forecast`"
            ),
            Self::NeverFollowed { label } => write!(
                f,
                "no visit follows one in {label}. Does it absorb? Then declare it `absorbing`. If \
                 the data merely end there, merge it with another state"
            ),
            Self::BadDiagonal { label } => write!(
                f,
                "the rates from {label} do not sum to 0 with its diagonal entry; correct them, or \
                 give that entry as 0 to have it filled in"
            ),
            Self::EmptySet { set } => write!(f, "the set {set} is empty; give it a state"),
            Self::Overlap { label, sets: [first, second] } => {
                write!(f, "{label} is in both the sets {first} and {second}; keep it in one")
            }
            Self::LagTooLong { lag, longest } => write!(
                f,
                "lag {lag} needs a path of more than {lag} states with no gap, but the longest has \
                 {longest}; use a shorter lag or longer paths"
            ),
            Self::FewStretches { lag } => write!(
                f,
                "an interval at lag {lag} needs paths of about ten times as many steps; use a \
                 shorter lag or more data"
            ),
            Self::NotAMultiple { steps, lag } => write!(
                f,
                "this chain moves {lag} steps of the data at a time; ask for a multiple of {lag}, \
                 not {steps}"
            ),
            Self::NoPaths => write!(
                f,
                "this needs the paths, and only counts were given; use `Observations::from_paths`, \
                 and `at_lag` for a lag"
            ),
            Self::Reducible { from, to } => write!(
                f,
                "no path leads from {from} to {to}, and this needs every state to lead to every \
                 other; take the `largest_connected_set` of the observations"
            ),
            Self::Absorbs { label } => write!(
                f,
                "{label} absorbs, and this needs every state to lead to every other; ask for a \
                 `forecast`, `hitting_probabilities` or `absorption_times`"
            ),
            Self::NeverAbsorbed => write!(
                f,
                "the chain returns to every state, so nothing absorbs; declare a state `absorbing`, \
                 or ask for `passage_times`"
            ),
            Self::NotAnEnding { label } => write!(
                f,
                "the chain can go on from {label}, so that is no ending; give absorbing states, or \
                 a whole closed class"
            ),
            Self::NotReversible { from, to } => write!(
                f,
                "the flows {from} → {to} and back differ, and this needs a reversible chain; \
                 declare the observations `reversible`"
            ),
            Self::OutOfRange { label } => write!(
                f,
                "a result for {label} is beyond the range of `f64`; merge that state with another"
            ),
            Self::NotMetastable { sets } => write!(
                f,
                "the slow processes do not split the chain into {sets} sets; ask for fewer: one \
                 more than there are timescales before a gap. A longer lag can help too"
            ),
            Self::Undetermined { from, to } => write!(
                f,
                "the data do not determine the rate of {from} → {to}, as happens when the states \
                 change much faster than they are seen; merge states, declare transitions \
                 `impossible`, or observe more often"
            ),
            Self::Other(error) => error.fmt(f),
        }
    }
}

crate::error::error!(AnalysisError);

impl From<Error> for AnalysisError {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}
