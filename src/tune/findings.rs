//! What the tuner found.

use alloc::vec::Vec;
use core::fmt::{self, Display};

use crate::Withheld;
use crate::batch::Evaluation;
use crate::kernel::fitted::moves::Gait;
use crate::probe::hazards::FarNans;
use crate::search::coverage::Coverage;

/// A separate peak of the target.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mode {
    /// Its share of the mass, roughly: only a run gives estimates with error bars.
    pub weight: f64,
    /// Its top, or the centre of its mass if the climbs found no top.
    pub location: Vec<f64>,
}

/// The kernel and the run that the tuner chose.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Choice {
    /// The kind of P₀'s moves.
    pub gait: Gait,
    /// How many of them it makes before each teleport; 0 if the teleport does better alone.
    pub repeats: u32,
    /// The components of the reference; 0 if no teleport could land.
    pub components: usize,
    /// The levels of the teleport's ladder; 0 if it is not annealed.
    pub levels: usize,
    /// Whether a run goes by tours. If not, it goes by batch means, and has no log Z.
    pub by_tours: bool,
    /// The steps that a default run should take, by a pilot run. One by tours ends when it has its
    /// effective draws.
    pub steps: u64,
}

impl Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { gait, repeats, components, levels, steps, .. } = *self;
        match (repeats, gait.gradients()) {
            (0, _) => f.write_str("kernel: no local moves"),
            (_, 0) => f.write_str("kernel: a random walk"),
            (_, length) => write!(f, "kernel: Hamiltonian moves of length {length}"),
        }?;
        if repeats > 1 {
            write!(f, ", {repeats} at a time")?;
        }
        if components == 0 {
            return write!(f, ", by batch means for {steps} steps, since no teleport landed");
        }
        write!(f, ", and a teleport to {components} components")?;
        if levels > 0 {
            write!(f, " through {levels} levels")?;
        }
        write!(f, ", for about {steps} steps{}", if self.by_tours { "" } else { " by batch means" })
    }
}

/// What tuning found and what it cost. It prints as lines that start with `#`, to stand above a
/// [`Report`](crate::Report).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Findings {
    /// The modes with at least 0.01% of the mass, heaviest first.
    pub modes: Vec<Mode>,
    /// How thorough the search was; `None` for a [`Tuning`](super::adapt::Tuning), which makes none.
    pub search: Option<Coverage>,
    /// What the tuner chose; `None` for a `Tuning`.
    pub choice: Option<Choice>,
    /// The mean length of a tour in the pilot run; infinite with no teleport.
    pub mean_tour: f64,
    /// Evaluations of the target, the pilot's included.
    pub density_calls: u64,
    /// How often the reference was fitted again to places where tours were long.
    pub refits: u32,
    /// Whether the last look for long tours still found some.
    pub long_tours: bool,
    /// Why a run will have no error bars, if the tuner knows a reason.
    pub withheld: Option<Withheld>,
    /// Where the log-density was NaN, if anywhere.
    pub far_nans: Option<FarNans>,
    /// Whether the target was traced, and if not, why.
    pub evaluation: Evaluation,
}

impl Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 8;
        let Self { modes, mean_tour, density_calls, refits, .. } = self;
        write!(f, "# tuning: {density_calls} density calls")?;
        if mean_tour.is_finite() {
            write!(f, ", mean tour {mean_tour:.2}, refits {refits}, modes {}", modes.len())?;
        }
        for Mode { weight, location } in modes.iter().take(SHOWN) {
            write!(f, "\n# mode of weight {weight:.4} at")?;
            for x in location.iter().take(SHOWN) {
                if (0.01..1e5).contains(&x.abs()) {
                    write!(f, " {x:.3}")
                } else {
                    write!(f, " {x:.2e}")
                }?;
            }
            f.write_str(if location.len() > SHOWN { " ..." } else { "" })?;
        }
        if modes.len() > SHOWN {
            write!(f, "\n# and {} lighter modes", modes.len() - SHOWN)?;
        }
        let mut line = |text: &dyn Display| write!(f, "\n# {text}");
        self.search.iter().try_for_each(|search| line(search))?;
        self.choice.iter().try_for_each(|choice| line(choice))?;
        if self.evaluation != Evaluation::Direct {
            line(&self.evaluation)?;
        }
        self.far_nans.iter().try_for_each(|far_nans| line(far_nans))?;
        match self.withheld {
            Some(reason) => line(&format_args!("a run will have no error bars: {reason}")),
            None if self.long_tours => line(&"some tours are long, so error bars may be withheld"),
            None => Ok(()),
        }
    }
}
