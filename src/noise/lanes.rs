//! Noise for lanes, made in batches so that each loop is long, simple and vectorised.

use core::any::Any;

use rand_core::Rng;

use super::{GAPPED, NORMAL, Noise, SHRINKAGE, UNIFORM, bits, coarse};
use crate::Generator;
use crate::private::Private;
use crate::real::elementary::{ln_normal, sin_cos_reduced};
use crate::real::instructions::{Instructions, Plain};
use crate::real::{LANES, Lanes, Real, Scalar, in_parts};

/// Draws for each lane in one batch.
const ROWS: usize = 8;
const BATCH: usize = ROWS * LANES;
/// Enough generators side by side to hide their latency, and few enough to stay in registers.
const STREAMS: usize = 16;

type Batch<F> = [[F; LANES]; ROWS];

/// xoshiro256++ generators (Blackman and Vigna, 2021), stored word by word.
#[repr(align(64))]
pub(super) struct Streams(pub(super) [[u64; STREAMS]; 4]);

impl Streams {
    /// Calls `emit` with each of `count` words and its position.
    #[inline(always)]
    pub(super) fn fill(&mut self, count: usize, mut emit: impl FnMut(usize, u64)) {
        let [mut a, mut b, mut c, mut d] = self.0;
        for row in 0..count / STREAMS {
            for i in 0..STREAMS {
                emit(row * STREAMS + i, a[i].wrapping_add(d[i]).rotate_left(23).wrapping_add(a[i]));
                let shifted = b[i] << 17;
                c[i] ^= a[i];
                d[i] ^= b[i];
                b[i] ^= c[i];
                a[i] ^= d[i];
                c[i] ^= shifted;
                d[i] = d[i].rotate_left(45);
            }
        }
        self.0 = [a, b, c, d];
    }
}

const EXPONENTIAL: usize = 4;

/// The laws that are a function of one random word, and for the others the uniforms they need.
macro_rules! batch {
    ($precision:ident, $float:ident, $bits:ident) => {
        #[inline(always)]
        fn $precision<I: Instructions, const LAW: usize>(
            streams: &mut Streams,
            out: &mut Batch<$float>,
        ) {
            use bits::$precision::*;
            const PIECES: usize = (u64::BITS / $bits::BITS) as usize;
            let draws = out.as_flattened_mut();
            streams.fill(
                BATCH / PIECES,
                #[inline(always)]
                |position, word| {
                    for piece in 0..PIECES {
                        let bits = (word >> (32 * piece)) as $bits;
                        draws[piece * BATCH / PIECES + position] = match LAW {
                            GAPPED => gapped(bits),
                            SHRINKAGE => shrinkage(bits),
                            _ => uniform(bits),
                        };
                    }
                },
            );
            transform::<$float, I, LAW>(out);
        }
    };
}
batch!(single, f32, u32);
batch!(double, f64, u64);

/// A float of another crate gets the draws of `f64`.
#[inline(never)]
fn foreign<F: Scalar, const LAW: usize>(streams: &mut Streams) -> Batch<F> {
    let mut draws = [[0.0; LANES]; ROWS];
    double::<Plain, LAW>(streams, &mut draws);
    if LAW == EXPONENTIAL {
        draws = draws.map(|row| (-ln_normal(Lanes(row, Plain))).0);
    }
    draws.map(|row| row.map(F::lit))
}

/// Turns uniform draws into normal ones, if that is the `LAW`.
#[inline(always)]
fn transform<F: Scalar, I: Instructions, const LAW: usize>(rows: &mut Batch<F>) {
    let instructions = I::get();
    if const { LAW == NORMAL } {
        // Box–Muller, in two passes so that the division and the root each hide behind a polynomial.
        for [first, _] in rows.as_chunks_mut().0 {
            in_parts!(instructions, first, |u| ln_normal(u) * F::lit(-2.0));
        }
        for [first, second] in rows.as_chunks_mut().0 {
            in_parts!(|WIDTH| {
                let (first, second) = (first.as_chunks_mut::<WIDTH>().0, second.as_chunks_mut().0);
                for (first, second) in first.iter_mut().zip(second) {
                    let radius = Lanes(*first, instructions).sqrt();
                    (*first, *second) = on_circle(radius, Lanes(*second, instructions));
                }
            });
        }
    }
}

/// The point at a uniform angle. Half of that lies in (−π/4, π/4), and a reflection does the rest.
#[inline(always)]
fn on_circle<F: Scalar, I: Instructions, const N: usize>(
    radius: Lanes<F, I, N>,
    uniform: Lanes<F, I, N>,
) -> ([F; N], [F; N]) {
    let turn = uniform - F::lit(0.5);
    let (sin, cos) = sin_cos_reduced((turn.abs() - F::lit(0.25)) * F::lit(core::f64::consts::PI));
    let across = (cos - sin) * (cos + sin) * radius;
    (((sin + sin) * cos * radius).0, across.times_sign_of(turn).0)
}

/// A batch for each law, fine and coarse, and how many of its rows are used.
#[repr(C, align(64))]
pub(crate) struct LaneNoise<F, I> {
    batches: [Batch<F>; 5],
    coarse: [coarse::Batch; 4],
    used: [usize; 5],
    coarse_used: [usize; 4],
    streams: Streams,
    rng: Generator,
    instructions: I,
}

impl<F: Scalar, I: Instructions> LaneNoise<F, I> {
    pub(crate) fn new(mut rng: Generator) -> Self {
        // Words straight from a xoshiro would seed streams that are linear images of each other.
        let mut seeds: rand_xoshiro::SplitMix64 = rand_core::SeedableRng::from_rng(&mut rng);
        let streams = Streams([(); 4].map(|()| [(); STREAMS].map(|()| seeds.next_u64())));
        Self {
            batches: [[[F::lit(0.0); LANES]; ROWS]; 5],
            coarse: [coarse::Batch::EMPTY; 4],
            used: [ROWS; 5],
            coarse_used: [coarse::ROWS; 4],
            streams,
            rng,
            instructions: I::get(),
        }
    }

    #[inline(never)]
    fn refill<const LAW: usize>(&mut self) {
        let (streams, batch) = (&mut self.streams, &mut self.batches[LAW]);
        self.instructions.run(
            #[inline(always)]
            || {
                let any: &mut dyn Any = batch;
                if const { size_of::<F>() == 4 }
                    && let Some(batch) = any.downcast_mut()
                {
                    single::<I, LAW>(streams, batch);
                } else if const { size_of::<F>() == 8 }
                    && let Some(batch) = any.downcast_mut()
                {
                    double::<I, LAW>(streams, batch);
                } else {
                    *batch = foreign::<F, LAW>(streams);
                }
            },
        );
        self.used[LAW] = 0;
    }

    /// False in a trial of release 0.1.0, whose steps were the fine draws.
    #[inline(never)]
    fn refill_coarse<const LAW: usize>(&mut self) -> bool {
        #[cfg(feature = "serde")]
        if crate::real::former::in_use() {
            return false;
        }
        let (streams, batch, set) = (&mut self.streams, &mut self.coarse[LAW], self.instructions);
        set.run(
            #[inline(always)]
            || batch.fill::<I, LAW>(set, streams),
        );
        self.coarse_used[LAW] = 0;
        true
    }

    #[inline(always)]
    fn next<const LAW: usize>(&mut self) -> Lanes<F, I> {
        if self.used[LAW] >= ROWS {
            self.refill::<LAW>();
        }
        let row = self.used[LAW] % ROWS;
        self.used[LAW] += 1;
        Lanes(self.batches[LAW][row], self.instructions)
    }
}

impl<F: Scalar, I: Instructions> Noise<Lanes<F, I>> for LaneNoise<F, I> {
    #[inline(always)]
    fn uniform(&mut self) -> Lanes<F, I> {
        self.next::<UNIFORM>()
    }

    #[inline(always)]
    fn normal(&mut self) -> Lanes<F, I> {
        self.next::<NORMAL>()
    }

    #[inline(always)]
    fn exponential(&mut self) -> Lanes<F, I> {
        let (mut draws, set) = (self.next::<EXPONENTIAL>(), self.instructions);
        if !Lanes::<F, I>::is_native() {
            return draws;
        }
        // Taken here, the logarithm is worked out while an acceptance waits for its density.
        set.run(
            #[inline(always)]
            || in_parts!(set, draws.0, |u| -ln_normal(u)),
        );
        draws
    }

    #[inline(always)]
    fn gapped(&mut self) -> Lanes<F, I> {
        self.next::<GAPPED>()
    }

    #[inline(always)]
    fn shrinkage(&mut self) -> Lanes<F, I> {
        self.next::<SHRINKAGE>()
    }

    #[inline(always)]
    fn coarse<const LAW: usize>(&mut self, _: Private) -> Lanes<F, I> {
        if self.coarse_used[LAW] >= coarse::ROWS && !self.refill_coarse::<LAW>() {
            return self.next::<LAW>();
        }
        self.coarse_used[LAW] += 1;
        Lanes(self.coarse[LAW].row(self.coarse_used[LAW] - 1), self.instructions)
    }

    fn rng(&mut self) -> &mut impl Rng {
        &mut self.rng
    }
}
