//! Metropolis moves that cost only what they change.

use core::any::Any;

use super::in_place::{LaneOf, plain_mut};
use super::{Compose, Kernel, Metropolis, ReversibleKernel, Site, Walker, agree};
use crate::proposal::LocalProposal;
use crate::real::Mask;
use crate::{Defect, Density, Error, Noise, Real, Scalar, State};

/// The most accepted moves between two evaluations of the whole target.
const REFRESH: u64 = 1 << 20;

/// A [`Density`] that knows what a move `M` does to it, for [`Local`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not know its change under a move `{M}`",
    note = "a local move needs a target type that implements `regenmc::kernel::LocalDensity`",
    note = "a local move cannot run in a `Block`: write it on the whole state"
)]
pub trait LocalDensity<X: State<F>, M, F: Scalar = f64>: Density<X, F> {
    /// The log-density after making `proposed` from `x`, minus that at `x`; −∞ outside the support.
    fn change(&self, x: &X, proposed: &M) -> F;
}

/// Metropolis–Hastings that neither copies the state nor evaluates the whole target: a
/// [`LocalProposal`] describes a move, and the target, a [`LocalDensity`], gives its change in
/// log-density. It is π-reversible.
///
/// In `f32` the changes are added up with compensation for rounding. The whole target is evaluated whenever
/// the count of accepted moves is a power of two or a multiple of 2²⁰, and a sum that disagrees with
/// it is an error.
///
/// ```
/// use regenmc::kernel::{Local, LocalDensity};
/// use regenmc::proposal::LocalProposal;
/// use regenmc::{Chain, Density, Generator, Real, rand_core::{Rng, SeedableRng}};
/// use rand::RngExt;
///
/// /// Coins that show heads with log-odds −1.
/// struct Coins;
///
/// impl Density<Vec<bool>> for Coins {
///     fn log_density<R: Real<Scalar = f64>>(&self, heads: &Vec<bool>) -> R {
///         -R::lit(heads.iter().filter(|&&head| head).count() as f64)
///     }
/// }
///
/// impl LocalDensity<Vec<bool>, usize> for Coins {
///     fn change(&self, heads: &Vec<bool>, &coin: &usize) -> f64 {
///         if heads[coin] { 1.0 } else { -1.0 }
///     }
/// }
///
/// struct Turn;
///
/// impl LocalProposal<Vec<bool>> for Turn {
///     type Move = usize;
///
///     fn propose(&self, heads: &Vec<bool>, rng: &mut impl Rng) -> (usize, f64) {
///         (rng.random_range(0..heads.len()), 0.0)
///     }
///
///     fn apply(&self, heads: &mut Vec<bool>, coin: usize) {
///         heads[coin] = !heads[coin];
///     }
/// }
///
/// let kernel = Local::new(Turn).sweep(10_000)?;
/// let mut chain = Chain::new(Coins, kernel, vec![false; 1000], Generator::seed_from_u64(1))?;
/// chain.step()?;
/// assert!((chain.log_density() + 269.0).abs() < 60.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Local<P> {
    proposal: P,
    moves: u32,
}

impl<P> Local<P> {
    /// With one move in a step.
    pub const fn new(proposal: P) -> Self {
        Self { proposal, moves: 1 }
    }

    /// With that many moves in a step.
    ///
    /// A real vector in lanes needs about as many as it has coordinates, since each step there
    /// copies the state and evaluates the whole target once.
    pub fn sweep(self, moves: u32) -> Result<Self, Error> {
        Error::require(moves > 0, "the number of moves in a sweep", None, "at least 1")?;
        Ok(Self { moves, ..self })
    }

    /// Makes a step's moves on a plain state.
    #[inline(always)]
    fn advance<T: LocalDensity<X, P::Move, F>, X: State<F>, F: Scalar>(
        &self,
        walker: &mut Walker<T, X, F>,
        size: &mut F,
        noise: &mut impl Noise<F>,
    ) where
        P: LocalProposal<X, F>,
    {
        for _ in 0..self.moves {
            let x = X::from_plain(walker.position());
            let (proposed, log_correction) = self.proposal.propose(x, noise.rng());
            let change = walker.target.change(x, &proposed);
            let inside = walker.site.inside(change, true, Defect::Change, None);
            // Some floats turn any arithmetic on an infinity into NaN.
            let infinite = log_correction.abs() == F::lit(f64::INFINITY);
            let log_ratio = if infinite { log_correction } else { change + log_correction };
            if !walker.accept(&Metropolis, log_ratio, inside, noise, true) {
                continue;
            }
            let site = &mut *walker.site;
            if let Some(x) = plain_mut::<X, F>(&mut site.position) {
                self.proposal.apply(x, proposed);
            }
            *size = size.max(site.log_density.abs());
            site.add_change(change);
            if site.counts.accepted.is_power_of_two()
                || site.counts.accepted.is_multiple_of(REFRESH)
            {
                refresh(walker, core::mem::replace(size, F::lit(0.0)), true);
            }
        }
    }
}

impl<X: State<F>, F: Scalar> Site<X, F> {
    /// What the cached log-density lacks of the sum of the changes; 0 after any other move.
    #[inline(always)]
    fn residual(&self) -> F {
        if self.carry.0 == self.log_density { self.carry.1 } else { F::lit(0.0) }
    }

    /// Adds to the cached log-density. Below `f64`, which has digits to spare, Knuth's two-sum keeps
    /// what is rounded off.
    #[inline(always)]
    fn add_change(&mut self, change: F) {
        if F::epsilon() <= F::lit(f64::EPSILON) {
            self.log_density += change;
            return;
        }
        let (old, term) = (self.log_density, change + self.residual());
        let total = old + term;
        let taken = total - old;
        (self.log_density, self.carry) = (total, (total, (old - (total - taken)) + (term - taken)));
    }
}

/// Replaces the sum of the changes by the target's value in the `active` lanes. The two must agree,
/// but for rounding in proportion to `size`, the largest that the sum has been.
fn refresh<T: Density<X, R::Scalar>, X: State<R::Scalar>, R: Real>(
    Walker { target, site }: &mut Walker<T, X, R>,
    size: R,
    active: R::Mask,
) {
    let fresh: R = target.evaluate(&site.position, active, &mut site.buffer);
    site.counts.density_calls += u64::from(active.count());
    let close = agree(fresh, site.log_density, size.max(site.log_density.abs()));
    site.flag(active & !close, Defect::Change, None);
    site.log_density = R::select(active & fresh.is_finite(), fresh, site.log_density);
    site.carry.1 = Real::lit(0.0);
}

/// The workspace of [`Local`].
#[derive(Clone, Debug)]
pub struct Sweep<X: State<R::Scalar>, R: Real> {
    /// The largest size of the log-density since it was fresh.
    size: R::Scalar,
    /// In lanes, a site for one lane at a time.
    lane: Option<Site<X, R::Scalar>>,
}

impl<P, T, X, F> Kernel<T, X, F> for Local<P>
where
    P: LocalProposal<X, F>,
    T: LocalDensity<X, P::Move, F>,
    X: State<F>,
    F: Scalar,
{
    type Workspace<R: Real<Scalar = F>> = Sweep<X, R>;

    fn workspace<R: Real<Scalar = F>>(&self, _: &T, x: &X) -> Result<Sweep<X, R>, Error> {
        self.proposal.validate(x)?;
        let lane = (R::WIDTH > 1).then(|| Site::shaped(x.clone()));
        Ok(Sweep { size: F::lit(0.0), lane })
    }

    #[inline(always)]
    fn step<R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        sweep: &mut Sweep<X, R>,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) {
        let (target, whole) = (walker.target, &mut *walker.site);
        if let Some(site) = (whole as &mut dyn Any).downcast_mut() {
            if active.any() {
                self.advance(
                    &mut Walker { target, site },
                    &mut sweep.size,
                    &mut LaneOf::new(noise, 0),
                );
            }
            return;
        }
        let Some(site) = &mut sweep.lane else { return };
        let mut sizes = R::lit(0.0);
        for lane in (0..R::WIDTH).filter(|&lane| active.lane(lane)) {
            site.position.clone_from(X::lane(&whole.position, lane, &mut whole.buffer).as_plain());
            (site.log_density, site.counts) = (whole.log_density.lane(lane), whole.counts);
            let mut size = F::lit(0.0);
            self.advance(&mut Walker { target, site }, &mut size, &mut LaneOf::new(noise, lane));
            X::set_lane(&mut whole.position, lane, X::from_plain(&site.position));
            whole.log_density.set_lane(lane, site.log_density);
            whole.counts = site.counts;
            whole.defect = whole.defect.take().or(site.defect.take().map(|(d, x, _)| (d, x, lane)));
            sizes.set_lane(lane, size);
        }
        // The lanes share one count, which would leave some of them unrefreshed for long.
        refresh(walker, sizes, active);
    }
}

impl<P> Compose for Local<P> {}
impl<P> ReversibleKernel for Local<P> {}
