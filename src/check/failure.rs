//! What a check found.

use core::fmt::{self, Debug, Display};

use crate::{ChainError, Error};

/// What broke in a check on states `X`, and where.
#[derive(Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Failure<X> {
    /// The check could not run, or a step returned an error.
    Chain(ChainError<X>),
    /// The acceptance rule is not a balanced probability.
    Unbalanced {
        /// log u.
        log_ratio: f64,
        /// log γ(u).
        forth: f64,
        /// log γ(1/u).
        back: f64,
    },
    /// A step from π does not end in π.
    NotInvariant {
        /// The state whose mass changes most.
        state: X,
        /// Its mass under π.
        before: f64,
        /// Its mass under πP.
        after: f64,
    },
    /// Detailed balance fails between two states x and y.
    NotReversible {
        /// x.
        from: X,
        /// y.
        to: X,
        /// π(x)P(x, y).
        forth: f64,
        /// π(y)P(y, x).
        back: f64,
    },
    /// The kernel moved to a state that was not listed.
    Unlisted {
        /// Where it stood.
        from: X,
        /// Where it went.
        to: X,
    },
    /// A step from this state does not choose by a few thresholds on each draw.
    Unresolved(X),
    /// A range of a statistic holds more of one sample than of another with the same law: the
    /// states after and before a step, or the draws of the two references.
    Mass {
        /// The statistic's index.
        statistic: usize,
        /// The range, which is closed above.
        range: (f64, f64),
        /// Trials in which only the state after the step, or the checked reference's draw, lay in it.
        gained: u64,
        /// Trials in which only the other did.
        lost: u64,
    },
    /// More steps go from one range of a statistic to another than come back.
    Flow {
        /// The statistic's index.
        statistic: usize,
        /// The lower range.
        from: (f64, f64),
        /// The upper range.
        to: (f64, f64),
        /// The steps up.
        forth: u64,
        /// The steps down.
        back: u64,
    },
    /// A statistic moves further one way than the other.
    Drift {
        /// The statistic's index.
        statistic: usize,
        /// About how far that moves its mean, in standard deviations.
        shift: f64,
    },
    /// The statistics changed too seldom for any fault to show.
    Uninformative,
    /// The cached log-density is not that of the state, or the state is not valid.
    Stale {
        /// The state.
        state: X,
        /// The log-density that the chain holds.
        cached: f64,
        /// The log-density computed again.
        fresh: f64,
    },
    /// A step from this state depends on what earlier steps left in the kernel's workspace.
    Memory(X),
    /// Given the same noise, a lane and a plain float step to different places.
    LanesDiffer {
        /// Where both stood.
        from: X,
        /// Where the plain float went; `from` if the lane was not active.
        plain: X,
        /// Where the lane went.
        lane: X,
    },
    /// From these lanes' first state, lanes and plain floats count different moves or defects.
    CountsDiffer(X),
    /// A partial derivative is not the slope of the log-density.
    Gradient {
        /// Where it was taken.
        state: X,
        /// The coordinate's index.
        index: usize,
        /// The derivative that the target gave.
        given: f64,
        /// The central difference.
        difference: f64,
    },
    /// The gradient comes with another log-density than the target's.
    GradientValue {
        /// Where it was taken.
        state: X,
        /// The log-density that came with the gradient.
        given: f64,
        /// The target's.
        fresh: f64,
    },
}

impl<X> From<ChainError<X>> for Failure<X> {
    fn from(error: ChainError<X>) -> Self {
        Self::Chain(error)
    }
}

impl<X> From<Error> for Failure<X> {
    fn from(error: Error) -> Self {
        Self::Chain(error.into())
    }
}

impl<X: Debug> Display for Failure<X> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Chain(error) => Display::fmt(error, f),
            Self::Unbalanced { log_ratio, forth, back } => write!(
                f,
                "at log u = {log_ratio:?}, log γ(u) = {forth:?} and log γ(1/u) = {back:?}: neither \
                 may be above 0, and they must differ by log u"
            ),
            Self::NotInvariant { state, before, after } => write!(
                f,
                "the target is not invariant: one step takes the mass of {state:?} from {before:?} \
                 to {after:?}"
            ),
            Self::NotReversible { from, to, forth, back } => write!(
                f,
                "detailed balance fails: the flow from {from:?} to {to:?} is {forth:?}, and the \
                 flow back is {back:?}"
            ),
            Self::Unlisted { from, to } => {
                write!(f, "the kernel moves from {from:?} to {to:?}: list that state too")
            }
            Self::Unresolved(x) => write!(
                f,
                "a step from {x:?} has too many branches, or does not choose by thresholds: compare \
                 each draw with a threshold instead of using its low bits, or check with `Trials`"
            ),
            Self::Mass { statistic, range: (low, high), gained, lost } => write!(
                f,
                "the law is wrong where statistic {statistic} is in ({low:?}, {high:?}]: that range \
                 gained {gained} trials and lost {lost}"
            ),
            Self::Flow { statistic, from, to, forth, back } => write!(
                f,
                "detailed balance fails: statistic {statistic} went from {from:?} to {to:?} in \
                 {forth} trials, and back in {back}"
            ),
            Self::Drift { statistic, shift } => write!(
                f,
                "detailed balance fails: statistic {statistic} drifts, as if its mean were off by \
                 {shift:+.3} standard deviations; check the Hastings correction"
            ),
            Self::Uninformative => f.write_str(
                "the statistics changed too seldom to show a fault: take more trials, or choose a \
                 target, a reference or statistics with which things move",
            ),
            Self::Stale { state, cached, fresh } => write!(
                f,
                "the chain stands at {state:?} with the log-density {cached:?}, but there it is \
                 {fresh:?}: the target must be a function of the state alone, and a local move must \
                 state its change exactly"
            ),
            Self::Memory(x) => write!(
                f,
                "a step from {x:?} ends elsewhere with a new workspace: carry nothing from step to \
                 step that the state does not determine"
            ),
            Self::LanesDiffer { from, plain, lane } => write!(
                f,
                "from {from:?} a lane went to {lane:?} and not to {plain:?}: move only the active \
                 lanes, each by its own state and noise"
            ),
            Self::Gradient { state, index, given, difference } => write!(
                f,
                "at {state:?} the gradient at index {index} is {given:?}, but differences of the \
                 log-density give {difference:?}"
            ),
            Self::GradientValue { state, given, fresh } => write!(
                f,
                "at {state:?} the gradient comes with the log-density {given:?}, but there it is \
                 {fresh:?}: return the same value, constant included"
            ),
            Self::CountsDiffer(x) => write!(
                f,
                "in lanes of which the first stood at {x:?}, the moves or defects counted are not \
                 those of plain floats: pass on the mask of active lanes"
            ),
        }
    }
}

crate::error::error!([X: Debug] Failure<X>);

#[cfg(feature = "alloc")]
impl<X: Debug> From<Failure<X>> for crate::AnyError {
    fn from(error: Failure<X>) -> Self {
        Self::Other(alloc::format!("{error}"))
    }
}
