//! Any kernel on one part of the state.

use core::any::Any;
use core::cell::{Cell, RefCell};
use core::marker::PhantomData;

use super::in_place::plain_mut;
use super::part::{Field, In, Indices, Part, Subvector};
use super::{Candidate, Compose, Kernel, ReversibleKernel, Site, Walker};
use crate::density::WithGradient;
use crate::real::{Mask, vectorized};
use crate::{Defect, Density, Error, Gradient, Noise, Real, Scalar, State, Vector};

/// A kernel on one part of the state, whose target is the law of that part given the rest.
///
/// It is reversible if that kernel is. A teleport in it is an ordinary move, since the rest of the
/// state outlives its landings. A step allocates only if the part does, as a `Vec` does. The kernel
/// cannot be a [`Local`](super::Local), whose target knows the changes of whole states only.
///
/// ```
/// use regenmc::kernel::Block;
/// use regenmc::*;
/// # use regenmc::rand_core::SeedableRng;
///
/// // A label k below 3, and x ~ N(k, 1).
/// let target = |&(k, x): &(usize, f64)| -0.5 * (x - k as f64).powi(2);
/// let relabel = MetropolisHastings::new(Independent(UniformSet::new(0..3)?));
/// let walk = MetropolisHastings::new(RandomWalk::new(2.3)?);
/// let kernel = Block::field(|(k, _)| k, relabel).then(Block::field(|(_, x)| x, walk));
///
/// let mut chain = Chain::new(target, kernel, (0, 0.0), Generator::seed_from_u64(1))?;
/// let [mean] = chain.batch_means(100_000, |&(_, x)| [x])?;
/// assert!((mean.value - 1.0).abs() < 4.0 * mean.error?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Block<P, K> {
    part: P,
    kernel: K,
}

impl<I: Indices, K> Block<Subvector<I>, K> {
    /// On some coordinates of a vector, in lanes: `2`, `[0, 3]` or `4..10`. A gradient kernel uses
    /// the target's [`Gradient`].
    pub const fn coordinates(indices: I, kernel: K) -> Self {
        Self { part: Subvector(indices), kernel }
    }
}

impl<X, Y, K> Block<Field<X, Y>, K> {
    /// On the field of a tuple or a struct that `field` returns.
    ///
    /// A gradient kernel needs the target to be a [`WithGradient`], whose closure writes the
    /// derivatives to this field of its second argument.
    pub const fn field(field: fn(&mut X) -> &mut Y, kernel: K) -> Self {
        Self { part: Field(field), kernel }
    }
}

/// The workspace of [`Block`].
#[derive(Clone, Debug)]
pub struct Whole<X: State<R::Scalar>, R: Real> {
    point: X::In<R>,
    gradient: X::In<R>,
    buffers: [X; 2],
}

impl<X: State<R::Scalar>, R: Real> Whole<X, R> {
    fn new(x: &X) -> Self {
        Self { point: x.splat(), gradient: x.splat(), buffers: [x.clone(), x.clone()] }
    }
}

/// The target of a [`Block`]'s kernel: the chain's, as a function of the part.
pub struct Conditional<'a, T, P, X> {
    target: &'a T,
    part: &'a P,
    /// The rest of the state, as a `Whole` in the chain's lanes. A `Density` cannot name those, since
    /// it serves every `Real`. A step sees no others, as its `Walker` keeps the target to itself.
    whole: RefCell<&'a mut dyn Any>,
    /// Whether it was called on other numbers, for which the rest of the state has no value.
    misused: Cell<bool>,
    state: PhantomData<X>,
}

impl<'a, T, P, X> Conditional<'a, T, P, X> {
    #[inline(always)]
    fn new(target: &'a T, part: &'a P, whole: &'a mut dyn Any) -> Self {
        Self {
            target,
            part,
            whole: RefCell::new(whole),
            misused: Cell::new(false),
            state: PhantomData,
        }
    }

    /// The workspace of the `kernel`, which is the one place where that holds the target itself.
    #[inline(always)]
    fn workspace<K: Kernel<Self, Y, R::Scalar>, Y: State<R::Scalar>, R: Real>(
        &self,
        kernel: &K,
        part: &Y,
    ) -> Result<K::Workspace<R>, Error> {
        let workspace = kernel.workspace::<R>(self, part);
        let requirement = "one that does not trace its target or call it on other numbers than the \
                           chain's: use it on the whole state, or build it from `Hmc` or `Mala`";
        Error::require(!self.misused.get(), "a block's kernel", None, requirement)?;
        workspace
    }

    /// Calls `work` on the whole state with `y` as its part.
    #[inline(always)]
    fn at<R: Real>(&self, y: &In<P::State, R>, work: impl FnOnce(&mut Whole<X, R>) -> R) -> R
    where
        X: State<R::Scalar>,
        P: Part<X, R::Scalar>,
    {
        if let Ok(mut whole) = self.whole.try_borrow_mut()
            && let Some(whole) = whole.downcast_mut::<Whole<X, R>>()
        {
            self.part.set::<R>(&mut whole.point, y, &mut whole.buffers[0]);
            return work(whole);
        }
        self.misused.set(true);
        R::lit(f64::NAN)
    }
}

impl<T, P, X, Y, F> Density<Y, F> for Conditional<'_, T, P, X>
where
    T: Density<X, F>,
    P: Part<X, F, State = Y>,
    X: State<F>,
    Y: State<F>,
    F: Scalar,
{
    fn log_density<R: Real<Scalar = F>>(&self, y: &Y::In<R>) -> R {
        self.evaluate(y, Mask::ALL, &mut Y::to_lane(y, 0))
    }

    #[inline(always)]
    fn evaluate<R: Real<Scalar = F>>(&self, y: &Y::In<R>, active: R::Mask, _: &mut Y) -> R {
        self.at::<R>(y, |whole| self.target.evaluate(&whole.point, active, &mut whole.buffers[0]))
    }
}

/// How a part gets its gradient from the target `T`.
#[diagnostic::on_unimplemented(
    message = "`{T}` has no gradient for this block",
    note = "on a field, the target must be `regenmc::density::WithGradient::new(..)`"
)]
pub trait PartGradient<T, X: State<F>, F: Scalar>: Part<X, F> {
    /// Writes the part of `whole.gradient`, and returns the log-density.
    fn gradient<R: Real<Scalar = F>>(&self, target: &T, whole: &mut Whole<X, R>, on: R::Mask) -> R;
}

impl<I: Indices, T: Gradient<X, F>, X: Vector<F>, F: Scalar> PartGradient<T, X, F>
    for Subvector<I>
{
    #[inline(always)]
    fn gradient<R: Real<Scalar = F>>(&self, target: &T, whole: &mut Whole<X, R>, on: R::Mask) -> R {
        target.evaluate_gradient(&whole.point, &mut whole.gradient, on, whole.buffers.each_mut())
    }
}

impl<T: Density<X, F>, G: Fn(&X, &mut X), X: State<F>, Y: Vector<F>, F: Scalar>
    PartGradient<WithGradient<T, G>, X, F> for Field<X, Y>
{
    #[inline(always)]
    fn gradient<R: Real<Scalar = F>>(
        &self,
        target: &WithGradient<T, G>,
        whole: &mut Whole<X, R>,
        on: R::Mask,
    ) -> R {
        let Whole { point, gradient, buffers } = whole;
        // The other fields may have changed their lengths.
        if let Some(plain) = plain_mut::<X, R>(point) {
            buffers[1].clone_from(plain);
        }
        let clear = |own: &mut X| self.0(own).coordinates_mut().fill(F::lit(0.0));
        target.lane_by_lane(point, gradient, on, buffers.each_mut(), clear)
    }
}

impl<T, P, X, Y, F> Gradient<Y, F> for Conditional<'_, T, P, X>
where
    T: Density<X, F>,
    P: PartGradient<T, X, F, State = Y>,
    X: State<F>,
    Y: Vector<F>,
    F: Scalar,
{
    fn gradient<R: Real<Scalar = F>>(&self, y: &Y::In<R>, gradient: &mut Y::In<R>) -> R {
        self.evaluate_gradient(
            y,
            gradient,
            Mask::ALL,
            [&mut Y::to_lane(y, 0), &mut Y::to_lane(y, 0)],
        )
    }

    #[inline(always)]
    fn evaluate_gradient<R: Real<Scalar = F>>(
        &self,
        y: &Y::In<R>,
        gradient: &mut Y::In<R>,
        active: R::Mask,
        _: [&mut Y; 2],
    ) -> R {
        self.at::<R>(y, |whole| {
            let log_density = self.part.gradient(self.target, whole, active);
            *gradient = self.part.get::<R>(&mut whole.gradient, &mut whole.buffers[0]);
            log_density
        })
    }
}

impl<P, K, T, X, F> Kernel<T, X, F> for Block<P, K>
where
    P: Part<X, F>,
    K: for<'a> Kernel<Conditional<'a, T, P, X>, P::State, F>,
    T: Density<X, F>,
    X: State<F>,
    F: Scalar,
{
    type Workspace<R: Real<Scalar = F>> = Whole<X, R>;

    fn workspace<R: Real<Scalar = F>>(&self, target: &T, x: &X) -> Result<Whole<X, R>, Error> {
        self.part.validate(x)?;
        let mut whole = Whole::<X, R>::new(x);
        let part = self.part.get::<R>(&mut whole.point, &mut whole.buffers[0]);
        let target = Conditional::new(target, &self.part, &mut whole);
        target.workspace::<K, _, R>(&self.kernel, &P::State::to_lane(&part, 0))?;
        Ok(whole)
    }

    fn is_tuned(&self) -> bool {
        self.kernel.is_tuned()
    }

    #[inline(always)]
    fn step<R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        whole: &mut Whole<X, R>,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) {
        vectorized::<R, _, _>(
            self,
            #[inline(always)]
            || {
                whole.point.clone_from(walker.position());
                let part = self.part.get::<R>(&mut whole.point, &mut whole.buffers[0]);
                let mut site = Site::<P::State, R>::shaped(P::State::to_lane(&part, 0));
                (site.position, site.log_density) = (part, walker.log_density());
                site.counts = walker.site.counts;
                let watch = &walker.site.watch;
                (site.watch.tolerant, site.watch.settled) = (watch.tolerant, watch.settled);
                {
                    // The target changes with the rest of the state, so nothing that the kernel
                    // cached may be kept: it gets a new workspace for each step.
                    let target = &Conditional::new(walker.target, &self.part, whole);
                    let Ok(mut workspace) = target.workspace::<K, _, R>(&self.kernel, &site.buffer)
                    else {
                        return walker.site.flag(active, Defect::Block, None);
                    };
                    let inner = &mut Walker { target, site: &mut site };
                    self.kernel.step(inner, &mut workspace, noise, active);
                }

                let Whole { point, buffers: [buffer, _], .. } = whole;
                walker.site.counts = site.counts;
                walker.site.watch.met_bound |= site.watch.met_bound;
                if let Some((defect, part, lane)) = site.defect {
                    self.part.set::<R>(point, &part.splat(), buffer);
                    walker.site.defect.get_or_insert((defect, X::to_lane(point, lane), lane));
                }
                self.part.set::<R>(point, &site.position, buffer);
                let log_density = site.log_density;
                walker.move_to(&Candidate { point, log_density, inside: active }, active);
            },
        );
    }
}

impl<P, K> Compose for Block<P, K> {}
impl<P, K: ReversibleKernel> ReversibleKernel for Block<P, K> {}
