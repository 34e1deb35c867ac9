//! A generator that a fuzzer steers.

use rand_core::{Infallible, Rng, SeedableRng, TryRng, utils::next_word_via_fill};

use crate::Generator;

/// A generator that gives the chosen bytes first, and then goes on from a seed.
///
/// With it a fuzzer reaches draws that seeds almost never give.
///
/// ```
/// use regenmc::{Noise, check::Bytes};
///
/// let least: f64 = Bytes::new(&[0; 8], 1).uniform();
/// assert!(0.0 < least && least < 1e-15);
/// ```
#[derive(Clone, Debug)]
pub struct Bytes<'a> {
    first: &'a [u8],
    rest: Generator,
}

impl<'a> Bytes<'a> {
    /// Words are read from `first` in little-endian order.
    pub fn new(first: &'a [u8], seed: u64) -> Self {
        Self { first, rest: Generator::seed_from_u64(seed) }
    }
}

impl TryRng for Bytes<'_> {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        next_word_via_fill(self)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        let (chosen, seeded) = bytes.split_at_mut(bytes.len().min(self.first.len()));
        let (taken, left) = self.first.split_at(chosen.len());
        chosen.copy_from_slice(taken);
        self.first = left;
        self.rest.fill_bytes(seeded);
        Ok(())
    }
}

/// A generator whose words are the values of a function; a short word is the high half.
#[cfg(feature = "alloc")]
pub(super) struct Words<W>(pub(super) W);

#[cfg(feature = "alloc")]
impl<W: FnMut() -> u64> TryRng for Words<W> {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok((self.0() >> 32) as u32)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.0())
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        bytes.fill_with(|| (self.0() >> 56) as u8);
        Ok(())
    }
}
