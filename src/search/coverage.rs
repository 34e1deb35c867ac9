//! How thorough a search was.

use core::fmt::{self, Display};

/// How thorough the search for modes was.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Coverage {
    /// The climbs, each from an independent start.
    pub starts: u64,
    /// How many of those that began in the region itself ended where no other did.
    pub lone: u64,
    /// How many found no top, as in a funnel. Chains went on from those.
    pub topless: u64,
    /// How often the rarest mode with 0.1% of the mass was reached: 0 if only the hunt found it.
    pub rarest: u64,
    /// The single points that the hunt for narrow modes screened.
    pub screened: u64,
    /// Whether the count showed that little can be missing. If not, a run has no error bars.
    pub finished: bool,
}

impl Coverage {
    /// The share of the region below which a basin can have gone unseen, whatever its mass. All
    /// starts miss a larger one less than once in 100.
    pub fn unseen_basin(&self) -> f64 {
        // Only three starts in four are draws of the region itself.
        (6.2 / self.starts as f64).min(1.0)
    }
}

impl Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { starts, lone, topless, rarest, finished, .. } = self;
        let verdict = if *finished { "finished" } else { "did NOT finish" };
        write!(
            f,
            "the search {verdict} after {starts} starts: the rarest mode was reached {rarest} times"
        )?;
        if *lone > 0 {
            write!(f, ", {lone} starts ended alone")?;
        }
        if *topless > 0 {
            write!(f, ", {topless} found no top")?;
        }
        write!(f, ", and a basin under {:.1e} of the region can go unseen", self.unseen_basin())
    }
}
