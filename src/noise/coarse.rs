//! The steps of random walks in lanes: exactly symmetric, and otherwise in single precision.

use core::f32::consts::FRAC_PI_4;

use super::bits::single::{gapped, shrinkage, uniform, with_sign};
use super::lanes::Streams;
use super::{GAPPED, NORMAL, UNIFORM};
use crate::real::elementary::{ln_normal, sin_cos_reduced};
use crate::real::instructions::Instructions;
use crate::real::{LANES, Lanes, Real, Scalar};

/// Draws for each lane in one batch.
pub(super) const ROWS: usize = 16;
const BATCH: usize = ROWS * LANES;
/// Multiples of 2³¹/φ, against the whole numbers, cover the square as evenly as a lattice can.
const GOLDEN: u32 = 0x4f1b_bcdd;

/// Half of a random word, and then an `f32`. As bytes, words split in two with no shuffle.
type Piece = [u8; 4];

#[derive(Clone, Copy)]
pub(super) struct Batch([Piece; BATCH]);

impl Batch {
    pub(super) const EMPTY: Self = Self([[0; 4]; BATCH]);

    /// One draw for each lane.
    #[inline(always)]
    pub(super) fn row<F: Scalar>(&self, row: usize) -> [F; LANES] {
        let mut draws = [F::lit(0.0); LANES];
        for (draw, &piece) in draws.iter_mut().zip(&self.0[row % ROWS * LANES..][..LANES]) {
            *draw = F::lit(f32::from_le_bytes(piece).into());
        }
        draws
    }

    #[inline(always)]
    pub(super) fn fill<I: Instructions, const LAW: usize>(
        &mut self,
        set: I,
        streams: &mut Streams,
    ) {
        let words = self.0.as_flattened_mut().as_chunks_mut().0;
        streams.fill(
            if LAW == NORMAL { BATCH / 4 } else { BATCH / 2 },
            #[inline(always)]
            |position, word| words[position] = word.to_le_bytes(),
        );
        self.transform::<I, LAW>(set);
    }

    /// Turns random pieces into draws.
    #[inline(always)]
    fn transform<I: Instructions, const LAW: usize>(&mut self, set: I) {
        if const { LAW != NORMAL } {
            for piece in &mut self.0 {
                let bits = u32::from_le_bytes(*piece);
                *piece = f32::to_le_bytes(match LAW {
                    UNIFORM => uniform(bits),
                    GAPPED => gapped(bits),
                    _ => shrinkage(bits),
                });
            }
        } else if const { I::CRAMPED } {
            self.normals::<I, 32>(set);
        } else {
            self.normals::<I, 64>(set);
        }
    }

    /// Box–Muller, with a pair from each piece of the first half, `N` at a time. The lowest bit is the
    /// sign of both. The others pick a point of a lattice: a radius up to 6.5, and an angle below π.
    #[inline(always)]
    fn normals<I: Instructions, const N: usize>(&mut self, set: I) {
        const UNIT: f32 = 1.0 / (1_u32 << 31) as f32;
        let (first, second) = self.0.split_at_mut(BATCH / 2);
        let (first, second) = (first.as_chunks_mut::<N>().0, second.as_chunks_mut::<N>().0);
        // Two passes, so that no part waits for its own root.
        for (pieces, radii) in first.iter().zip(&mut *second) {
            let u = read(set, pieces, |bits| (bits >> 1 | 1) as i32 as f32 * UNIT);
            write(radii, (ln_normal(u) * -2.0).sqrt());
        }
        for (pieces, radii) in first.iter_mut().zip(second) {
            let turn = |bits: u32| (bits & !1).wrapping_mul(GOLDEN) as i32 as f32;
            let half_angle = read(set, pieces, |bits| turn(bits) * (FRAC_PI_4 * UNIT));
            let sign = read(set, pieces, |bits| with_sign(0.0, bits));
            let radius = read(set, radii, f32::from_bits).times_sign_of(sign);
            let (sin, cos) = sin_cos_reduced(half_angle);
            let twice = (sin + sin) * radius;
            write(pieces, twice * cos);
            write(radii, (-twice).times_plus(sin, radius));
        }
    }
}

#[inline(always)]
fn read<I, const N: usize>(
    set: I,
    pieces: &[Piece; N],
    f: impl Fn(u32) -> f32,
) -> Lanes<f32, I, N> {
    let mut values = [0.0; N];
    for (value, &piece) in values.iter_mut().zip(pieces) {
        *value = f(u32::from_le_bytes(piece));
    }
    Lanes(values, set)
}

#[inline(always)]
fn write<I, const N: usize>(pieces: &mut [Piece; N], values: Lanes<f32, I, N>) {
    for (piece, value) in pieces.iter_mut().zip(&values.0) {
        *piece = value.to_le_bytes();
    }
}

/// The law tests cannot see an asymmetry of 10⁻⁶, so this pairs each piece with its mirror image.
#[test]
fn steps_are_exactly_symmetric() {
    use rand_core::Rng;

    use crate::real::instructions::Plain;

    fn mirrors<const LAW: usize>(flip: u32, centre: f64) -> bool {
        let mut rng = super::stream(1, 0);
        let mut pieces: [u32; BATCH] = core::array::from_fn(|_| rng.next_u32());
        pieces[..4].copy_from_slice(&[0, 2, 1 << 31, u32::MAX]);
        let [steps, images] = [0, flip].map(|flip| {
            let mut batch = Batch(pieces.map(|piece| (piece ^ flip).to_le_bytes()));
            batch.transform::<Plain, LAW>(Plain);
            batch.0.map(|piece| f64::from(f32::from_le_bytes(piece)) - centre)
        });
        steps.iter().all(|step| step.abs() < 6.6) && steps == images.map(|image| -image)
    }
    assert!(mirrors::<NORMAL>(1, 0.0) && !mirrors::<NORMAL>(3, 0.0));
    assert!(mirrors::<GAPPED>(1, 0.0) && mirrors::<UNIFORM>(u32::MAX, 0.5));
}
