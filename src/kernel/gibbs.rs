//! Exact draws of one part of the state, given the rest.

use rand_core::Rng;

use super::in_place::edit_lane;
use super::{Compose, Kernel, Metropolis, Walker};
use crate::real::{Mask, vectorized};
use crate::{Density, Error, Noise, Real, Scalar, State};

/// The generator that a closure is given. `rand`, `rand_distr` and [`Noise`] all draw from it.
pub type AnyRng<'a> = &'a mut dyn Rng;

/// Draws part of the state from its law under the target, given the rest.
///
/// Any closure `Fn(&mut X, &mut AnyRng)` is one, and is called lane by lane. As with a [`Density`],
/// the fast form is a type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a conditional draw on `{X}`",
    note = "pass a closure with its arguments' types written out, `|x: &mut {X}, rng: &mut AnyRng|`, or a type that implements `regenmc::kernel::ConditionalDraw`"
)]
pub trait ConditionalDraw<X: State<F>, F: Scalar = f64> {
    /// Overwrites a part of `x` with a draw that does not depend on that part's old value.
    fn draw<R: Real<Scalar = F>>(&self, x: &mut X::In<R>, noise: &mut impl Noise<R>);

    /// The same, where only the `active` lanes matter. `buffer` is any state.
    #[inline(always)]
    fn draw_where<R: Real<Scalar = F>>(
        &self,
        x: &mut X::In<R>,
        noise: &mut impl Noise<R>,
        _: R::Mask,
        _: &mut X,
    ) {
        self.draw(x, noise);
    }
}

impl<X: State<F>, F: Scalar, C: Fn(&mut X, &mut AnyRng)> ConditionalDraw<X, F> for C {
    fn draw<R: Real<Scalar = F>>(&self, x: &mut X::In<R>, noise: &mut impl Noise<R>) {
        let mut buffer = X::to_lane(x, 0);
        self.draw_where(x, noise, Mask::ALL, &mut buffer);
    }

    #[inline(always)]
    fn draw_where<R: Real<Scalar = F>>(
        &self,
        x: &mut X::In<R>,
        noise: &mut impl Noise<R>,
        active: R::Mask,
        buffer: &mut X,
    ) {
        let mut rng: AnyRng = noise.rng();
        for lane in (0..R::WIDTH).filter(|&lane| active.lane(lane)) {
            edit_lane::<X, R, _>(x, lane, buffer, |x| self(x, &mut rng));
        }
    }
}

/// A Gibbs step (Geman and Geman, 1984): a [`ConditionalDraw`], and one evaluation of the target.
///
/// Every draw inside the support is accepted, so the chain cannot tell whether its law is right:
/// test that with [`check`](crate::check). A draw outside is rejected, which makes a draw of the
/// uncut law exact for a target that is cut off.
///
/// ```
/// use regenmc::kernel::{AnyRng, Gibbs};
/// use regenmc::{Chain, Compose, Generator, Noise, rand_core::SeedableRng};
///
/// let target = |&[x, y]: &[f64; 2]| -(x * x - 1.2 * x * y + y * y) / 1.28;
/// let given = |other: f64, rng: &mut AnyRng| 0.6 * other + 0.8 * Noise::<f64>::normal(rng);
/// let first = Gibbs(|x: &mut [f64; 2], rng: &mut AnyRng| x[0] = given(x[1], rng));
/// let second = Gibbs(|x: &mut [f64; 2], rng: &mut AnyRng| x[1] = given(x[0], rng));
///
/// let mut chain = Chain::new(target, first.then(second), [0.0; 2], Generator::seed_from_u64(1))?;
/// let [covariance] = chain.batch_means(100_000, |&[x, y]| [x * y])?;
/// assert!((covariance.value - 0.6).abs() < 4.0 * covariance.error?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gibbs<C>(pub C);

impl<C: ConditionalDraw<X, F>, T: Density<X, F>, X: State<F>, F: Scalar> Kernel<T, X, F>
    for Gibbs<C>
{
    type Workspace<R: Real<Scalar = F>> = X::In<R>;

    fn workspace<R: Real<Scalar = F>>(&self, _: &T, x: &X) -> Result<X::In<R>, Error> {
        Ok(x.splat())
    }

    #[inline(always)]
    fn step<R: Real<Scalar = F>>(
        &self,
        walker: &mut Walker<T, X, R>,
        drawn: &mut X::In<R>,
        noise: &mut impl Noise<R>,
        active: R::Mask,
    ) {
        vectorized::<R, _, _>(
            &self.0,
            #[inline(always)]
            || {
                drawn.clone_from(walker.position());
                self.0.draw_where(drawn, noise, active, &mut walker.site.buffer);
                let candidate = walker.evaluate(drawn, active);
                let accepted =
                    walker.accept(&Metropolis, R::lit(0.0), candidate.inside, noise, active);
                walker.move_to(&candidate, accepted);
            },
        );
    }
}

impl<C> Compose for Gibbs<C> {}
