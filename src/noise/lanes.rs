//! Noise for lanes, made in batches so that each loop is long, simple and vectorised.

use rand_core::Rng;

use super::{Noise, bits};
use crate::Generator;
use crate::real::simd::with_instructions;
use crate::real::{LANES, Lanes, Scalar, downcast, elementary};

/// Draws for each lane in one batch.
const ROWS: usize = 8;
const BATCH: usize = ROWS * LANES;
/// Enough generators side by side to hide their latency, and few enough to stay in registers.
const STREAMS: usize = 16;

/// xoshiro256++ generators (Blackman and Vigna, 2021), stored word by word.
#[repr(align(64))]
pub(super) struct Streams(pub(super) [[u64; STREAMS]; 4]);

impl Streams {
    #[inline(always)]
    pub(super) fn fill(&mut self, words: &mut [u64]) {
        let [mut a, mut b, mut c, mut d] = self.0;
        for row in words.as_chunks_mut::<STREAMS>().0 {
            for i in 0..STREAMS {
                row[i] = a[i].wrapping_add(d[i]).rotate_left(23).wrapping_add(a[i]);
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

    #[inline(always)]
    fn double(&mut self) -> [u64; BATCH] {
        let mut words = [0; BATCH];
        self.fill(&mut words);
        words
    }

    #[inline(always)]
    fn single(&mut self) -> [u32; BATCH] {
        let (mut words, mut halves) = ([0; BATCH / 2], [0; BATCH]);
        self.fill(&mut words);
        for (pair, word) in halves.as_chunks_mut().0.iter_mut().zip(words) {
            *pair = [word as u32, (word >> 32) as u32];
        }
        halves
    }
}

const UNIFORM: usize = 0;
const NORMAL: usize = 1;
const EXPONENTIAL: usize = 2;
const GAPPED: usize = 3;
const SHRINKAGE: usize = 4;

macro_rules! batch {
    ($precision:ident, $float:ident, $bits:ident) => {
        #[inline(always)]
        fn $precision<F: Scalar, const LAW: usize>(streams: &mut Streams, out: &mut [F; BATCH]) {
            use bits::$precision::*;
            use elementary::$precision::{ln_normal, sin_cos_reduced, sqrt};

            let words = streams.$precision();
            if LAW == NORMAL {
                // Box–Muller on a quarter circle, reflected by the two lowest bits.
                for i in 0..BATCH / 2 {
                    let (radius, angle) = (words[i], words[i + BATCH / 2]);
                    let radius = sqrt(-2.0 * ln_normal(uniform(radius)));
                    let centred = one_to_two(angle) - (1.5 - $float::EPSILON / 2.0);
                    let (sin, cos) = sin_cos_reduced(centred * core::$float::consts::FRAC_PI_2);
                    let (x, y) = (radius * sin, with_sign(radius * cos, angle));
                    let (x, y) = if angle & 2 == 0 { (x, y) } else { (y, x) };
                    (out[i], out[i + BATCH / 2]) = (F::lit(x as f64), F::lit(y as f64));
                }
                return;
            }
            for i in 0..BATCH {
                let draw: $float = match LAW {
                    UNIFORM => uniform(words[i]),
                    EXPONENTIAL => -ln_normal(uniform(words[i])),
                    GAPPED => gapped(words[i]),
                    _ => shrinkage(words[i]),
                };
                out[i] = F::lit(draw as f64);
            }
        }
    };
}
batch!(single, f32, u32);
batch!(double, f64, u64);

/// A batch for each law, and how many of its rows are used.
#[repr(C, align(64))]
pub(crate) struct LaneNoise<F, const SET: u8> {
    batches: [[F; BATCH]; 5],
    used: [usize; 5],
    streams: Streams,
    rng: Generator,
}

impl<F: Scalar, const SET: u8> LaneNoise<F, SET> {
    pub(crate) fn new(mut rng: Generator) -> Self {
        // Words straight from a xoshiro would seed streams that are linear images of each other.
        let mut seeds: rand_xoshiro::SplitMix64 = rand_core::SeedableRng::from_rng(&mut rng);
        let streams = Streams([(); 4].map(|()| [(); STREAMS].map(|()| seeds.next_u64())));
        Self { batches: [[F::lit(0.0); BATCH]; 5], used: [ROWS; 5], streams, rng }
    }

    #[inline(never)]
    fn refill<const LAW: usize>(&mut self) {
        #[inline(always)]
        fn fill<F: Scalar, const LAW: usize>(streams: &mut Streams, out: &mut [F; BATCH]) {
            match downcast::<f32, F>(&0.0) {
                Some(_) => single::<F, LAW>(streams, out),
                None => double::<F, LAW>(streams, out),
            }
        }
        with_instructions::<SET, _>(
            #[inline(always)]
            || fill::<F, LAW>(&mut self.streams, &mut self.batches[LAW]),
        );
        self.used[LAW] = 0;
    }

    #[inline(always)]
    fn next<const LAW: usize>(&mut self) -> Lanes<F, SET> {
        if self.used[LAW] >= ROWS {
            self.refill::<LAW>();
        }
        let row = self.used[LAW] % ROWS;
        self.used[LAW] += 1;
        Lanes(self.batches[LAW].as_chunks().0[row])
    }
}

impl<F: Scalar, const SET: u8> Noise<Lanes<F, SET>> for LaneNoise<F, SET> {
    #[inline(always)]
    fn uniform(&mut self) -> Lanes<F, SET> {
        self.next::<UNIFORM>()
    }

    #[inline(always)]
    fn normal(&mut self) -> Lanes<F, SET> {
        self.next::<NORMAL>()
    }

    #[inline(always)]
    fn exponential(&mut self) -> Lanes<F, SET> {
        self.next::<EXPONENTIAL>()
    }

    #[inline(always)]
    fn gapped(&mut self) -> Lanes<F, SET> {
        self.next::<GAPPED>()
    }

    #[inline(always)]
    fn shrinkage(&mut self) -> Lanes<F, SET> {
        self.next::<SHRINKAGE>()
    }

    fn rng(&mut self) -> &mut impl Rng {
        &mut self.rng
    }
}
