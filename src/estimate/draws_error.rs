//! What can go wrong with kept draws.

use alloc::string::String;
use core::fmt;

/// Why draws could not be stored or summarised. Chains and draws count from 0.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub enum DrawsError {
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
    /// The values do not fill one draw, or a whole number of draws.
    WrongLength {
        /// The number of columns.
        columns: usize,
        /// The number of values given.
        values: usize,
    },
    /// There is no such chain.
    UnknownChain {
        /// The chain asked for.
        chain: usize,
        /// The number of chains.
        chains: usize,
    },
    /// This column has fewer than two draws.
    TooFewDraws(String),
    /// A draw is NaN or infinite.
    NotFinite {
        /// The column's name.
        column: String,
        /// The chain.
        chain: usize,
        /// The position in that chain.
        draw: usize,
        /// The value.
        value: f64,
    },
    /// All draws of a column are equal.
    Constant {
        /// The column's name.
        column: String,
        /// Their value.
        value: f64,
    },
    /// This column varies between chains, or their halves, but within none.
    Stuck(String),
    /// A chain is too short to be split and compared.
    ShortChain {
        /// The chain.
        chain: usize,
        /// Its length.
        draws: usize,
    },
    /// This probability is not in [0, 1].
    InvalidProbability(f64),
    /// A histogram has no bins, too many, or a range that cannot be divided into them.
    InvalidBins {
        /// The number of bins.
        bins: usize,
        /// The lower end.
        low: f64,
        /// The upper end.
        high: f64,
    },
    /// The system refused memory.
    OutOfMemory {
        /// The size of the request.
        bytes: usize,
    },
}

impl fmt::Display for DrawsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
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
            Self::InvalidBins { bins, low, high } => write!(
                f,
                "cannot divide {low:?} to {high:?} into {bins} bins: give 1 to {} bins and a \
                 range of finite, positive width",
                super::Histogram::MAX_BINS
            ),
            Self::OutOfMemory { bytes } => write!(
                f,
                "the draws do not fit in memory (a request for {bytes} bytes was refused): thin more, keep \
                 fewer quantities, or stream them"
            ),
        }
    }
}

crate::error::error!(DrawsError);
