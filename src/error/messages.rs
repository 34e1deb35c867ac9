//! What each [`AnyError`] says: the cause, and then the cure.

use alloc::string::String;
use core::fmt::{self, Debug, Display};

use super::{AnyError, error};

/// A point that is already printed, and needs no quotation marks.
struct Printed(String);

impl Debug for Printed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Display for AnyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(error) => Display::fmt(error, f),
            Self::Chain(error) => Display::fmt(&error.clone().map(Printed), f),
            Self::Withheld(reason) => write!(f, "the error bar is withheld: {reason}"),
            Self::Other(message) | Self::Untraced(message) => f.write_str(message),

            Self::Statement { name, index: None, problem } => {
                write!(f, "`{}`: {problem}", name.escape_debug())
            }
            Self::Statement { name, index: Some(index), problem } => {
                write!(f, "`{}[{}]`, at index {index}: {problem}", name.escape_debug(), index + 1)
            }
            Self::NoParameters => {
                f.write_str("the model has no parameter to sample: declare one with `parameter`")
            }
            Self::NoObservations => f.write_str(
                "the model observes no data: use `observe`, since a term from `add` cannot be left out",
            ),
            Self::NoEvidence(reason) => write!(f, "there is no evidence, since {reason}"),
            Self::DifferentData => f.write_str(
                "the models observe different data: give both the same numbers, on the same scale",
            ),

            Self::NoColumns => write!(f, "draws need a column: give at least one name"),
            Self::InvalidName(name) => write!(
                f,
                "{name:?} cannot name a column: use printable text other than \"chain\" and \"draw\""
            ),
            Self::RepeatedName(name) => write!(f, "two columns are named {name:?}: rename one"),
            Self::UnknownColumn(name) => {
                write!(f, "no column is named {name:?}: `Draws::names` lists them")
            }
            Self::DifferentColumns => {
                write!(f, "the draws have different columns: `select` the same ones from both")
            }
            Self::WrongLength { columns, values } => write!(
                f,
                "got {values} values for draws of {columns} columns: give one value for each \
                 column of each draw"
            ),
            Self::UnknownChain { chain, chains } => {
                write!(f, "there is no chain {chain} among {chains}: call `add_chain` first")
            }
            Self::TooFewDraws(column) => {
                write!(f, "{column:?} has fewer than two draws: run longer, or thin less")
            }
            Self::NotFinite { column, chain, draw, value } => write!(
                f,
                "{column:?} is {value} at draw {draw} of chain {chain}: fix what computes it"
            ),
            Self::Constant { column, value } => write!(
                f,
                "{column:?} is constant, {value:?} in every draw: if it should vary, the chain is \
                 stuck, so try a smaller step or another start"
            ),
            Self::Stuck(column) => write!(
                f,
                "{column:?} is constant within each half of each chain: the chains are stuck, so \
                 try a smaller step"
            ),
            Self::ShortChain { chain, draws } => write!(
                f,
                "chain {chain} has {draws} draws and diagnostics need 4: run longer, or call \
                 `join_chains` if the chains are made of whole tours"
            ),
            Self::InvalidProbability(p) => {
                write!(f, "{p:?} is not a probability: give a number from 0 to 1")
            }
            Self::InvalidBins { bins, limit, low, high } => write!(
                f,
                "cannot divide {low:?} to {high:?} into {bins} bins: give 1 to {limit} bins and a \
                 range of finite, positive width"
            ),
            Self::OutOfMemory { bytes } => write!(
                f,
                "the draws do not fit in memory (a request for {bytes} bytes was refused): thin more, keep \
                 fewer quantities, or stream them"
            ),

            #[cfg(feature = "std")]
Self::Save { path, cause, .. } => write!(
                f,
                "cannot save {}: {cause}; choose a writable file in a folder that exists, is \
                 writable and has room",
                path.display()
            ),
            #[cfg(feature = "std")]
Self::Io { message, .. } => f.write_str(message),
#[cfg(feature = "std")]
Self::Resume { path, reason } => write!(f, "{} {reason}", path.display()),
            Self::PlotSize { given, limit } => write!(
                f,
                "this plot takes 1 to {limit} columns or tables, not {given}: `Draws::select` \
                 picks columns"
            ),
            Self::Drawing(message) => write!(f, "cannot draw the plot: {message}"),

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
        }
    }
}

error!(AnyError);
