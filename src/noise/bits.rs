//! Laws that are a branch-free function of one random word.

macro_rules! from_bits {
    ($module:ident, $float:ident, $bits:ident) => {
        pub(super) mod $module {
            const FRACTION: u32 = $float::MANTISSA_DIGITS - 1;
            const ONE: $bits = (1.0 as $float).to_bits();

            /// Uniform on [1, 2), from the high bits.
            #[inline(always)]
            pub(in crate::noise) fn one_to_two(bits: $bits) -> $float {
                $float::from_bits(ONE | bits >> ($bits::BITS - FRACTION))
            }

            /// `x`, negated if the lowest of `bits` is set.
            #[inline(always)]
            pub(in crate::noise) fn with_sign(x: $float, bits: $bits) -> $float {
                $float::from_bits(x.to_bits() ^ bits << ($bits::BITS - 1))
            }

            /// The midpoints of a grid on (0, 1), exactly.
            #[inline(always)]
            pub(in crate::noise) fn uniform(bits: $bits) -> $float {
                one_to_two(bits) - (1.0 - $float::EPSILON / 2.0)
            }

            #[inline(always)]
            pub(in crate::noise) fn gapped(bits: $bits) -> $float {
                with_sign(one_to_two(bits) * 0.93 - 0.43, bits)
            }

            #[inline(always)]
            pub(in crate::noise) fn shrinkage(bits: $bits) -> $float {
                let halvings = (bits >> ($bits::BITS - 6)).saturating_sub(55);
                $float::from_bits(ONE - (halvings << FRACTION))
            }
        }
    };
}

from_bits!(single, f32, u32);
from_bits!(double, f64, u64);
