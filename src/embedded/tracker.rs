//! The stages from a target to its estimates, by ticks.

use rand_core::Rng;

use super::kernel::{FittedWalk, PILOT, blank, fit, learn};
use super::survey::Survey;
use super::{Peak, Search};
use crate::chain::engine::{Engine, TOUR_LIMIT};
use crate::kernel::{Site, StepCounts, usable};
use crate::{Chain, ChainError, Defect, Density, Estimate, Reference, Scalar, Tours, Withheld};

/// Estimates `Q` quantities `H` under a target `T` in `D` dimensions, with a kernel that it fits
/// itself and a generator `G`. It has room for `M` modes, and never allocates.
///
/// It climbs from at least 64 points of the box, until the count of their ends shows that little
/// can be missing. From three dimensions on, it also screens the box for narrow modes. φ is a Student
/// t law with the curvature of each mode, a wider copy of each, and one for the whole box. 512 draws
/// of φ choose c, and give the copies more weight if the target is no bell. Then it lands and runs P₂
/// by tours.
///
/// If the search does not finish, or finds more than `M` modes, it still gives values, but
/// [withholds](Self::withheld) their error bars. See the [module](super) for an example.
#[derive(Clone)]
pub struct Tracker<T, G, H, const D: usize, const Q: usize, F: Scalar = f64, const M: usize = 4>
where
    T: Density<[F; D], F>,
{
    survey: Survey<D, F, M>,
    /// The draws of the pilot so far, once φ is fitted.
    pilot: Option<u32>,
    tours: Tours<Fitted<T, G, D, F, M>, H, Q, F>,
}

type Fitted<T, G, const D: usize, F, const M: usize> = Chain<T, FittedWalk<D, F, M>, [F; D], G, F>;

impl<T, G, H, const D: usize, const Q: usize, F, const M: usize> Tracker<T, G, H, D, Q, F, M>
where
    T: Density<[F; D], F>,
    G: Rng,
    H: Fn(&[F; D]) -> [F; Q],
    F: Scalar,
{
    /// A tracker that has done nothing yet. It calls the density only in [`advance`](Self::advance).
    // Inlined, its copies would stay on the stack for as long as the tracker does.
    #[inline(never)]
    pub fn new(target: T, search: Search<D, F, M>, rng: G, quantities: H) -> Self {
        let (site, x) = (Self::site(&search), search.centre);
        let engine = Engine { site, workspace: (x, x), noise: rng };
        let chain = Chain { target, kernel: blank(), engine };
        let tours = Tours::unlanded(chain, quantities, TOUR_LIMIT);
        Self { survey: Survey::new(search), pilot: None, tours }
    }

    #[inline(always)]
    fn site(search: &Search<D, F, M>) -> Site<[F; D], F> {
        let mut site = Site::shaped(search.centre);
        site.watch.tolerant = true;
        site
    }

    /// Takes a new target, at any time, and forgets the estimates. The search begins at the modes of
    /// the last one that finished, so it keeps track of those that become hard to find.
    #[inline(never)]
    pub fn retarget(&mut self, target: T) {
        self.tours.chain.target = target;
        self.tours.chain.engine.site = Self::site(&self.survey.search);
        self.survey.restart();
        self.tours.restart();
        self.pilot = None;
    }

    /// As [`retarget`](Self::retarget), with another box or budget.
    pub fn retarget_in(&mut self, target: T, search: Search<D, F, M>) {
        self.survey.search = search;
        self.retarget(target);
    }

    /// Works towards that many `tours` with at most that many density `calls`, and says whether it
    /// got there. However the work is divided, the result has the same bits. With 0 tours it only
    /// fits the kernel.
    ///
    /// A step of the run may take two calls, even if `calls` is 1. One that meets a NaN or the end
    /// of a bounded map may take up to 200 + `D` more for each, to see whether mass lies there.
    ///
    /// # Errors
    /// If the log-density is +∞ anywhere, NaN beside its mass, nowhere finite or flat in some
    /// direction, and as [`Tours::advance`]. The tracker can still take a new target.
    pub fn advance(&mut self, calls: u32, tours: u64) -> Result<bool, ChainError<[F; D]>> {
        let mut left = calls;
        while left > 0 && !(self.is_fitted() && self.tours.estimator.tours() >= tours) {
            if !self.is_fitted() {
                self.tune()?;
            } else if self.tours.has_landed() && left == 1 && calls > 1 {
                break;
            } else {
                let before = self.tours.chain.counts().density_calls;
                self.tours.advance(1, tours)?;
                let more = (self.tours.chain.counts().density_calls - before).saturating_sub(1);
                left = left.saturating_sub(more as u32);
            }
            left = left.saturating_sub(1);
        }
        Ok(self.is_fitted() && self.tours.estimator.tours() >= tours)
    }

    fn is_fitted(&self) -> bool {
        self.pilot == Some(PILOT)
    }

    /// Does the work of at most one density call.
    #[inline(never)]
    fn tune(&mut self) -> Result<(), ChainError<[F; D]>> {
        let Chain { target, kernel, engine } = &mut self.tours.chain;
        let mut point = self.survey.search.centre;
        if self.pilot.is_some() {
            kernel.second.reference().draw::<F>(&mut point, &mut engine.noise);
        } else if let Some(trial) = self.survey.trial(&mut engine.noise) {
            if self.survey.calls == 0 {
                target.validate(&trial)?;
            }
            point = trial;
        } else {
            fit(kernel, &mut self.survey)?;
            self.pilot = Some(0);
            return Ok(());
        }

        let finite = point.iter().all(|x| x.is_finite());
        let value = if finite { engine.site.look(target, &point, true) } else { F::lit(f64::NAN) };
        if value == F::lit(f64::INFINITY) {
            return Err(ChainError::Defect { defect: Defect::Density, point });
        }
        // The run judges whether a NaN lies beside the mass.
        let value = usable(value);
        let Some(draws) = &mut self.pilot else {
            self.survey.see(point, value);
            return Ok(());
        };
        if value.is_finite() {
            learn(kernel, *draws, &point, value);
        }
        *draws += 1;
        Ok(())
    }

    /// The mean of each quantity. Look once, when [`advance`](Self::advance) has returned true.
    pub fn means(&self) -> [Estimate<F>; Q] {
        self.tours.estimator.means().map(|mean| self.judged(mean))
    }

    /// log Z, once the chain has landed.
    pub fn log_evidence(&self) -> Option<Estimate<F>> {
        self.tours.estimator.log_evidence().map(|log_z| self.judged(log_z))
    }

    fn judged(&self, estimate: Estimate<F>) -> Estimate<F> {
        match self.withheld() {
            Some(doubt) => Estimate { error: Err(doubt), effective_size: None, ..estimate },
            None => estimate,
        }
    }

    /// The reason, if the search gives one, why every error bar is withheld. While it goes on, that
    /// is [`Withheld::UnfinishedSearch`].
    pub fn withheld(&self) -> Option<Withheld> {
        self.survey.doubt
    }

    /// The modes found so far.
    pub fn modes(&self) -> impl Iterator<Item = Peak<D, F>> {
        self.survey.modes().map(|mode| Peak {
            point: mode.bell.top,
            share: mode.share,
            hits: mode.hits,
        })
    }

    /// The fitted kernel, for a [`Chain`] of your own on the same target.
    ///
    /// # Errors
    /// Until it is fitted, and if error bars are [withheld](Self::withheld).
    pub fn kernel(&self) -> Result<&FittedWalk<D, F, M>, Withheld> {
        let unfitted = (!self.is_fitted()).then_some(Withheld::UnfinishedSearch);
        self.withheld().or(unfitted).map_or(Ok(&self.tours.chain.kernel), Err)
    }

    /// What it has done for this target. The density calls include those of the fit.
    pub fn counts(&self) -> StepCounts {
        self.tours.chain.counts()
    }
}

impl<T, G, H, const D: usize, const Q: usize, F: Scalar, const M: usize> core::fmt::Debug
    for Tracker<T, G, H, D, Q, F, M>
where
    T: Density<[F; D], F>,
{
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let mut tracker = f.debug_struct("Tracker");
        tracker.field("withheld", &self.survey.doubt).field("chain", &self.tours.chain);
        tracker.finish_non_exhaustive()
    }
}
