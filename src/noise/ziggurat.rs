//! Normal and exponential draws for one lane: the ziggurat of Marsaglia and Tsang (2000).

const LAYERS: usize = 256;
/// A try fails less than once in 50, so only a broken generator uses them all.
const TRIES: usize = 16;

/// 256 boxes of equal area under exp(−x²/2) or exp(−x); the lowest includes the tail.
struct Ziggurat {
    normal: bool,
    /// Where the tail begins.
    tail: f64,
    area: f64,
}

const NORMAL: Ziggurat =
    Ziggurat { normal: true, tail: 3.654152885361009, area: 0.004928673233974655 };
const EXPONENTIAL: Ziggurat =
    Ziggurat { normal: false, tail: 7.69711747013105, area: 0.003949659822581557 };

impl Ziggurat {
    /// The widths of the boxes from the lowest up, and then 0.
    const fn widths(&self) -> [f64; LAYERS + 1] {
        let mut height = exp(if self.normal { -0.5 * self.tail * self.tail } else { -self.tail });
        let mut widths = [0.0; LAYERS + 1];
        widths[0] = self.area / height;
        widths[1] = self.tail;
        let mut layer = 2;
        while layer < LAYERS {
            let mut x = widths[layer - 1];
            height += self.area / x;
            // Newton's method, from the width below.
            let mut iteration = 0;
            while iteration < 8 {
                let excess = 1.0 - height * exp(if self.normal { 0.5 * x * x } else { x });
                x += if self.normal { excess / x } else { excess };
                iteration += 1;
            }
            widths[layer] = x;
            layer += 1;
        }
        widths
    }
}

/// eˣ at compile time, from its series.
const fn exp(x: f64) -> f64 {
    let (mut sum, mut n) = (1.0, 48.0);
    while n > 0.0 {
        sum = 1.0 + sum * x.abs() / n;
        n -= 1.0;
    }
    if x < 0.0 { 1.0 / sum } else { sum }
}

macro_rules! ziggurat {
    ($module:ident, $float:ident, $bits:ident, $next:ident) => {
        pub(super) mod $module {
            use rand_core::Rng;

            use super::{EXPONENTIAL, LAYERS, NORMAL, TRIES};
            use crate::Real;
            use crate::noise::bits::$module::{uniform, with_sign};

            type Widths = [$float; LAYERS + 1];

            const fn rounded(exact: [f64; LAYERS + 1]) -> Widths {
                let (mut widths, mut layer) = ([0.0; LAYERS + 1], 0);
                while layer < LAYERS {
                    widths[layer] = exact[layer] as $float;
                    layer += 1;
                }
                widths
            }

            static NORMAL_WIDTHS: Widths = rounded(NORMAL.widths());
            static EXPONENTIAL_WIDTHS: Widths = rounded(EXPONENTIAL.widths());

            /// A box, a point across it, and whether all of the box there is under the curve.
            /// The lowest bit is left for a sign.
            #[inline(always)]
            fn place(widths: &Widths, bits: $bits) -> (usize, $float, bool) {
                let layer = (bits >> 1) as usize % LAYERS;
                let x = uniform(bits) * widths[layer];
                // Positive floats order as their bits do, which is cheaper with no FPU.
                (layer, x, x.to_bits() < widths[layer + 1].to_bits())
            }

            #[inline(always)]
            pub(in crate::noise) fn normal(rng: &mut impl Rng) -> $float {
                let bits = rng.$next();
                let (_, x, inside) = place(&NORMAL_WIDTHS, bits);
                with_sign(if inside { x } else { edge::<true>(rng, bits) }, bits)
            }

            #[inline(always)]
            pub(in crate::noise) fn exponential(rng: &mut impl Rng) -> $float {
                let bits = rng.$next();
                let (_, x, inside) = place(&EXPONENTIAL_WIDTHS, bits);
                if inside { x } else { edge::<false>(rng, bits) }
            }

            /// Finishes a draw that fell in the tail, or where the curve crosses its box.
            #[cold]
            fn edge<const IS_NORMAL: bool>(rng: &mut impl Rng, mut bits: $bits) -> $float {
                for _ in 0..TRIES {
                    if let Some(x) = try_edge::<IS_NORMAL>(rng, bits) {
                        return x;
                    }
                    bits = rng.$next();
                }
                if IS_NORMAL { NORMAL_WIDTHS[1] } else { EXPONENTIAL_WIDTHS[1] }
            }

            /// In the loop, its constants would be saved on the stack where firmware's is deepest.
            #[inline(never)]
            fn try_edge<const IS_NORMAL: bool>(rng: &mut impl Rng, bits: $bits) -> Option<$float> {
                let (widths, area) = match IS_NORMAL {
                    true => (&NORMAL_WIDTHS, NORMAL.area as $float),
                    false => (&EXPONENTIAL_WIDTHS, EXPONENTIAL.area as $float),
                };
                let curve = |x: $float| Real::exp(if IS_NORMAL { -0.5 * x * x } else { -x });
                let (layer, x, inside) = place(widths, bits);
                if inside {
                    return Some(x);
                }
                let (u, tail) = (uniform(rng.$next()), widths[1]);
                if layer == 0 {
                    return Some(if IS_NORMAL {
                        normal_tail(rng, tail)
                    } else {
                        tail - Real::ln(u)
                    });
                }
                (u * area / widths[layer] + curve(widths[layer]) < curve(x)).then_some(x)
            }

            fn normal_tail(rng: &mut impl Rng, tail: $float) -> $float {
                // Apart for the same reason.
                #[inline(never)]
                fn by_inversion(rng: &mut impl Rng) -> $float {
                    -Real::ln(uniform(rng.$next()))
                }
                for _ in 0..TRIES {
                    let excess = by_inversion(rng) / tail;
                    if excess * excess < 2.0 * by_inversion(rng) {
                        return tail + excess;
                    }
                }
                tail
            }
        }
    };
}

ziggurat!(single, f32, u32, next_u32);
ziggurat!(double, f64, u64, next_u64);

#[test]
fn the_top_box_ends_at_the_mode() {
    for ziggurat in [NORMAL, EXPONENTIAL] {
        let x = ziggurat.widths()[LAYERS - 1];
        let floor = libm::exp(if ziggurat.normal { -0.5 * x * x } else { -x });
        assert!((floor + ziggurat.area / x - 1.0).abs() < 1e-11);
    }
}
