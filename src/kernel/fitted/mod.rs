//! The kernel that the tuner fits.

mod charts;
pub(crate) mod moves;

use alloc::sync::Arc;
use alloc::vec::Vec;

use moves::{Moves, Workspace};

use crate::batch::{Batched, Lent, WITH_GRADIENT};
use crate::density::{Component, Full, Metric};
use crate::kernel::{Advice, Annealed, Regenerating, Walker, sealed};
use crate::private::{Flag, Private};
use crate::real::Mask;
use crate::trace::{Program, trace};
use crate::{
    Compose, Density, Error, Kernel, Mixture, Noise, Real, Reference, Scalar, StudentT, Teleport,
    Vector,
};

pub(crate) type Law<X, F, S = Metric<F>> = StudentT<X, S, F>;
pub(crate) type Laws<X, F, S = Metric<F>> =
    Mixture<Vec<Component<Law<X, F, S>, F>>, Law<X, F, S>, F>;
type Weighted<X, F> = Component<Law<X, F>, F>;
pub(crate) type Jump<X, F> = Annealed<Laws<X, F>, Moves<F>, Vec<F>, F>;

/// The type of the reference that release 0.1.0 fitted, for loading one that was saved alone.
pub type FittedMixture<X, F = f64> = Laws<X, F, Full<Vec<X>, X>>;

/// The tuner's P₂: some local moves, and then a teleport, which may be [`Annealed`].
///
/// It carries the length of run that the tuner chose, and the verdict of its search. So
/// [`Run::new`](crate::Run::new) with the target and the seed repeats
/// [`Frozen::run`](crate::tune::Frozen::run). If it needs a gradient, it traces the target again.
///
/// Where no regeneration could be had it has no teleport, and a run of it goes by batch means.
#[derive(Clone, Debug, PartialEq)]
pub struct FittedKernel<X, F = f64> {
    pub(crate) moves: Moves<F>,
    /// The moves in one step.
    pub(crate) repeats: u32,
    pub(crate) jump: Option<Jump<X, F>>,
    /// Version 1 of the stored form has none.
    pub(crate) advice: Option<Advice>,
}

impl<X: Vector<F>, F: Scalar> FittedKernel<X, F> {
    /// This kernel on other vectors.
    pub(crate) fn convert<Y: Vector<G>, G: Scalar>(&self) -> Result<FittedKernel<Y, G>, Error> {
        let moves = |moves: &Moves<F>| -> Result<_, Error> {
            let (charts, size) = (convert(&moves.charts)?, G::lit(moves.size.as_f64()));
            Ok(Moves { charts, gait: moves.gait, size })
        };
        let jump = |Annealed { teleport, bridge, ladder }: &Jump<X, F>| {
            let reference = Mixture::from_components(convert(teleport.reference().components())?);
            let mut plain = Teleport::new(reference, G::lit(teleport.log_c().as_f64()))?;
            plain.tuned = teleport.tuned;
            plain.annealed(moves(bridge)?, ladder.iter().map(|t| G::lit(t.as_f64())).collect())
        };
        Ok(FittedKernel {
            moves: moves(&self.moves)?,
            repeats: self.repeats,
            jump: self.jump.as_ref().map(jump).transpose()?,
            advice: self.advice.clone(),
        })
    }

    fn needs_gradient(&self) -> bool {
        let bridge =
            self.jump.iter().filter(|jump| !jump.ladder.is_empty()).map(|jump| &jump.bridge);
        bridge.chain([&self.moves]).any(|moves| moves.gait.gradients() > 0)
    }
}

/// The same components on other vectors, with their constants computed in the new float.
fn convert<X: Vector<F>, F: Scalar, Y: Vector<G>, G: Scalar>(
    components: &[Weighted<X, F>],
) -> Result<Vec<Weighted<Y, G>>, Error> {
    let one = |component: &Weighted<X, F>| {
        let (centre, scale, dof, _) = component.law().parts();
        let law = StudentT::with_scale(
            crate::state::convert(centre.coordinates()),
            scale.scaled(1.0)?,
            G::lit(dof.as_f64()),
        )?;
        Ok(Component::new(law, G::lit(component.weight().as_f64())))
    };
    components.iter().map(one).collect()
}

/// The workspace of a [`FittedKernel`].
#[derive(Clone, Debug)]
pub struct Buffers<X: Vector<R::Scalar>, R: Real> {
    program: Option<Arc<Program>>,
    pub(crate) moves: Workspace<X, R>,
    pub(crate) jump: Option<(X::In<R>, Workspace<X, R>)>,
}

impl<X: Vector<F>, F: Scalar> FittedKernel<X, F> {
    /// The teleport with no ladder, to follow moves of your own; `None` if none could land.
    pub fn teleport(&self) -> Option<Teleport<impl Reference<X, F> + Clone + use<X, F>, F>> {
        self.jump.as_ref().map(|jump| jump.teleport.clone())
    }

    /// An attempt to land from no state, which returns log(W/c).
    #[inline(never)]
    pub(crate) fn land<T: Density<X, F>, R: Real<Scalar = F>>(
        &self,
        Walker { target, site }: &mut Walker<T, X, R>,
        buffers: &mut Buffers<X, R>,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) -> R {
        let target = &Lent { target: *target, program: buffers.program.as_deref() };
        match self.jump.as_ref().zip(buffers.jump.as_mut()) {
            Some((jump, work)) => jump.land(&mut Walker { target, site }, work, noise, active),
            None => R::lit(f64::NEG_INFINITY),
        }
    }
}

impl<T: Density<X, F>, X: Vector<F>, F: Scalar> Kernel<T, X, F> for FittedKernel<X, F> {
    type Workspace<R: Real<Scalar = F>> = Buffers<X, R>;

    const FITTED: Flag = Flag(true);

    fn workspace<R: Real<Scalar = F>>(&self, target: &T, x: &X) -> Result<Buffers<X, R>, Error> {
        let mut program = None;
        if self.needs_gradient() && !crate::batch::has_own_gradient(target, x) {
            if const { !T::BATCHED.0 } {
                program = trace(target, x)?.ok().map(Arc::new);
            }
            Error::require(program.is_some(), "the target", None, WITH_GRADIENT)?;
        }
        let target = &Lent { target, program: None };
        let jump = self.jump.as_ref().map(|jump| jump.workspace::<R>(target, x)).transpose()?;
        Ok(Buffers { program, moves: self.moves.workspace(target, x)?, jump })
    }

    #[inline(never)]
    fn step<R: Real<Scalar = F>>(
        &self,
        Walker { target, site }: &mut Walker<T, X, R>,
        buffers: &mut Buffers<X, R>,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) {
        let target = &Lent { target: *target, program: buffers.program.as_deref() };
        let walker = &mut Walker { target, site };
        for _ in 0..self.repeats * u32::from(active.any()) {
            self.moves.step(walker, &mut buffers.moves, noise, active);
        }
        if let Some((jump, work)) = self.jump.as_ref().zip(buffers.jump.as_mut()) {
            jump.step(walker, work, noise, active);
        }
    }

    fn is_tuned(&self) -> bool {
        self.jump.as_ref().is_none_or(|jump| jump.teleport.tuned)
    }

    fn advice(&self, _: Private) -> Option<&Advice> {
        self.advice.as_ref()
    }

    fn fallback(&self, _: Private) -> Option<X> {
        Some(crate::state::convert(self.advice.as_ref()?.start.as_ref()?))
    }

    fn erase<'a>(&self, target: &'a T, _: Private) -> Result<Option<Untyped<'a, F>>, Error>
    where
        T: Sync,
    {
        let target = match target.batched(Private) {
            Some(batched) => batched.on_vectors(),
            // A run that release 0.1.0 saved goes on only with the bits of the target's own code.
            None if const { T::BATCHED.0 } || self.advice.is_none() => return Ok(None),
            None => {
                let point: X = crate::state::convert(self.moves.charts[0].law().parts().0);
                Batched::automatic(Lent { target, program: None }, &point)?.retyped()
            }
        };
        Ok(Some((target, self.convert()?)))
    }

    fn regeneration(&self, _: Private) -> Option<(X, F)> {
        Kernel::<T, X, F>::regeneration(&self.jump.as_ref()?.teleport, Private)
    }

    fn try_landing<R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        buffers: &mut Buffers<X, R>,
        noise: &mut impl Noise<R>,
        active: R::Mask,
        _: Private,
    ) {
        self.land(walker, buffers, noise, active);
    }
}

/// A target and its fitted kernel, with nothing left in their types but the float.
pub(crate) type Untyped<'a, F> = (Batched<'a, Vec<F>, F>, FittedKernel<Vec<F>, F>);

impl<X, F> Compose for FittedKernel<X, F> {}
impl<X, F> sealed::Sealed for FittedKernel<X, F> {}
impl<X, F> Regenerating for FittedKernel<X, F> {}
