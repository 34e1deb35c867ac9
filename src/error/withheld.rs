//! Why an estimate comes with no error bar.

use core::fmt::{self, Display};

use super::error;

/// Why an error bar cannot be trusted. Its `Display` gives the cure.
#[derive(Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Withheld {
    /// There are too few tours, or a few long ones hold most of the steps.
    FewTours,
    /// A few tours or batches give most of the variance, which may be infinite.
    HeavyTails,
    /// The quantity never changed.
    NoVariation,
    /// The last tour has not ended.
    UnfinishedTour,
    /// The quantity's fourth power does not fit the float.
    OutOfRange,
    /// The batches are too short to be nearly independent.
    ShortBatches,
    /// The first and second halves of the chains disagree.
    Drift,
    /// The chains have not mixed in some other respect, on which this quantity may depend.
    Unmixed,
    /// Trajectories diverge and chains stick, as at the edge of a region too narrow to enter.
    Divergences,
    /// The tuning ended while the scales or the log-densities were still changing, or with its chains
    /// in separate modes.
    Unsettled,
    /// The tuner's search for modes ended before its count showed that little can be missing.
    UnfinishedSearch,
    /// The tuner found mass that its kernel would reach too seldom for a run to show it.
    Neglected,
    /// The search found more modes than it has room for.
    TooManyModes,
    /// Too few of the kept draws are effectively independent, in all or beyond a quantile.
    FewDraws,
}

impl Display for Withheld {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::FewTours => {
                "there are too few tours, or a few long ones hold most steps; run more tours, or \
                 give the reference heavier tails and more weight where tours are long"
            }
            Self::HeavyTails => {
                "a few tours or batches give most of the variance, which may be infinite; run \
                 longer, give the reference heavier tails, or estimate a bounded quantity"
            }
            Self::NoVariation => {
                "the quantity never changed; run longer if it is a rare event, and shorten the \
                 step if the chain is stuck"
            }
            Self::UnfinishedTour => "the last tour has not ended; finish it first",
            Self::OutOfRange => "the quantity is too large or too small for the float; rescale it",
            Self::ShortBatches => {
                "the chain mixes too slowly for batches this short; run more steps, or tune the \
                 proposal"
            }
            Self::Drift => "the chains have not forgotten their start; warm up for longer",
            Self::Unmixed => {
                "the chains have not mixed in some coordinate, on which any quantity may depend; \
                 run more steps, move every coordinate, or non-centre a hierarchy"
            }
            Self::Divergences => {
                "trajectories diverge and chains stick, so a narrow region may be missing; \
                 non-centre a hierarchy, map bounded parameters, or raise the acceptance rate"
            }
            Self::Unsettled => {
                "the tuning did not settle, so its chains stand in separate modes or are still on \
                 their way; use `Tuner` for several modes, and else tune again from the start that \
                 it gave, or reparametrise"
            }
            Self::UnfinishedSearch => {
                "the search for modes did not finish, so a heavy one may be missing; raise the \
                 tuner's budget, search a smaller box, or remove a symmetry"
            }
            Self::FewDraws => {
                "too few of the kept draws are effectively independent; run longer, or ask for a \
                 quantile nearer the middle"
            }
            Self::Neglected => {
                "the tuner found mass that its kernel seldom reaches, as in the neck of a funnel; \
                 non-centre a hierarchy, take logarithms of scales, widen the search, or raise the \
                 tuner's budget"
            }
            Self::TooManyModes => {
                "the search found more modes than it has room for; raise `Search::room`, search a \
                 smaller box, or remove a symmetry"
            }
        })
    }
}

error!(Withheld);
