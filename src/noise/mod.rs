//! Random numbers, from a `rand_core` generator or for lanes.
//!
//! Every draw takes a bounded time, whatever bits the generator gives.

mod bits;
#[cfg(feature = "alloc")]
mod coarse;
#[cfg(feature = "alloc")]
mod lanes;
mod ziggurat;

use rand_core::Rng;

#[cfg(feature = "alloc")]
pub(crate) use lanes::LaneNoise;

use crate::private::Private;
use crate::real::{Mask, Real, Scalar, downcast};

// The laws of a random walk's steps.
pub(crate) const UNIFORM: usize = 0;
pub(crate) const NORMAL: usize = 1;
pub(crate) const GAPPED: usize = 2;
pub(crate) const SHRINKAGE: usize = 3;

/// Independent draws for each lane of `R`. Every `rand_core` generator is the noise of a plain float.
///
/// ```
/// use regenmc::{Noise, rand_core::SeedableRng};
///
/// let mut rng = regenmc::Generator::seed_from_u64(1);
/// let u: f32 = rng.uniform();
/// assert!(0.0 < u && u < 1.0);
/// ```
pub trait Noise<R: Real> {
    /// Uniform on the open interval (0, 1).
    fn uniform(&mut self) -> R;

    /// Standard normal.
    fn normal(&mut self) -> R;

    /// Standard exponential, never 0.
    fn exponential(&mut self) -> R;

    /// Uniform on ±(0.5, 1.43), which has variance near 1: a step that is never tiny.
    fn gapped(&mut self) -> R;

    /// 1 with probability 7/8, and otherwise 2⁻ᵏ with k uniform on 1…8. As a factor of a step, it
    /// keeps a chain from sticking where the target is sharply curved.
    fn shrinkage(&mut self) -> R;

    /// A plain generator, for other laws. Draw anew for each lane, with [`Real::from_fn`].
    fn rng(&mut self) -> &mut impl Rng;

    /// A draw of the `LAW` for a step of a random walk, which is exact for any symmetric law. So
    /// lanes keep the symmetry exact, and the rest only to single precision.
    #[doc(hidden)]
    #[inline(always)]
    fn coarse<const LAW: usize>(&mut self, _: Private) -> R {
        match LAW {
            UNIFORM => self.uniform(),
            NORMAL => self.normal(),
            GAPPED => self.gapped(),
            _ => self.shrinkage(),
        }
    }

    /// Gamma with a positive `shape` and scale 1, by the method of Marsaglia and Tsang (2000).
    #[inline(always)]
    fn gamma(&mut self, shape: R) -> R {
        let one = R::lit(1.0);
        let small = shape.is_lt(one);
        let d = R::select(small, shape + one, shape) - R::lit(1.0 / 3.0);
        let c = (d * R::lit(9.0)).sqrt().recip();
        let (mut draw, mut waiting) = (d, R::Mask::ALL);
        // A try fails less than once in 20, so only a broken generator uses them all.
        for _ in 0..32 {
            let z = self.normal();
            let root = one + c * z;
            let v = root.square() * root;
            let log_acceptance = z.square() * R::lit(0.5) + d * (one - v + v.ln());
            let done = waiting & v.is_gt(R::lit(0.0)) & log_acceptance.is_gt(-self.exponential());
            draw = R::select(done, d * v, draw);
            waiting = waiting & !done;
            if !waiting.any() {
                break;
            }
        }
        if small.any() {
            let factor = (-self.exponential() / shape).exp();
            // Lanes flush the least values of `exp` to 0, and one float must draw as they do.
            let tiny = factor.is_lt(R::splat(Scalar::min_positive()) * R::lit(16.0));
            draw = R::select(small, draw * R::select(tiny, R::lit(0.0), factor), draw);
        }
        draw
    }
}

/// Draws in `f32` for `f32`, so that firmware links no double precision, and otherwise in `f64`.
macro_rules! in_own_precision {
    ($($name:ident: |$rng:ident| $single:expr, $double:expr;)*) => {$(
        #[cfg_attr(not(target_os = "none"), inline(always))]
        fn $name(&mut self) -> F {
            let $rng = self;
            match downcast::<f32, F>(&0.0) {
                Some(zero) => downcast::<f32, F>(&$single).unwrap_or(zero),
                None => F::lit($double),
            }
        }
    )*};
}

impl<F: Scalar, G: Rng> Noise<F> for G {
    in_own_precision! {
        uniform: |g| bits::single::uniform(g.next_u32()), bits::double::uniform(g.next_u64());
        normal: |g| ziggurat::single::normal(g), ziggurat::double::normal(g);
        exponential: |g| ziggurat::single::exponential(g), ziggurat::double::exponential(g);
        gapped: |g| bits::single::gapped(g.next_u32()), bits::double::gapped(g.next_u64());
        shrinkage: |g| bits::single::shrinkage(g.next_u32()), bits::double::shrinkage(g.next_u64());
    }

    #[inline(always)]
    fn rng(&mut self) -> &mut impl Rng {
        self
    }
}

/// Uniform on 0…n − 1, to within n/2⁶⁴; the same on 32-bit and 64-bit machines.
#[inline]
pub(crate) fn index(rng: &mut impl Rng, n: usize) -> usize {
    ((u128::from(rng.next_u64()) * n as u128) >> 64) as usize
}

/// The generator of one of many independent streams of a seed.
#[cfg(feature = "alloc")]
pub(crate) fn stream(seed: u64, stream: u64) -> crate::Generator {
    use rand_core::SeedableRng;
    // Hashing the seed first keeps (seed + 1, stream) apart from (seed, stream + 1).
    let key = rand_xoshiro::SplitMix64::seed_from_u64(seed).next_u64();
    let key = rand_xoshiro::SplitMix64::seed_from_u64(key ^ stream).next_u64();
    crate::Generator::seed_from_u64(key)
}

#[cfg(all(test, feature = "alloc"))]
mod tests;
