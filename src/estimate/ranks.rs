//! Ranks, and the normal scores that stand in for them.

use alloc::vec::Vec;

use crate::density::special::polynomial;

/// A value and where it came from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ranked {
    pub value: f64,
    pub index: usize,
}

/// Bits that sort as the floats do.
#[inline]
fn sortable(value: f64) -> u64 {
    let bits = value.to_bits();
    bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
}

/// Finite values in increasing order.
pub(super) fn sorted(values: &[f64]) -> Vec<Ranked> {
    // Plain integers sort fastest, so the index takes the place of the lowest bits.
    let mask = values.len().next_power_of_two() as u64 - 1;
    let mut keys: Vec<u64> = (0..).zip(values).map(|(i, &x)| sortable(x) & !mask | i).collect();
    keys.sort_unstable();
    let indices = keys.iter().map(|key| (key & mask) as usize);
    let mut sorted: Vec<_> = indices.map(|index| Ranked { value: values[index], index }).collect();
    // Those bits still decide among values that share all the others.
    for close in sorted.chunk_by_mut(|a, b| sortable(a.value) ^ sortable(b.value) <= mask) {
        close.sort_unstable_by_key(|entry| sortable(entry.value));
    }
    sorted
}

/// Blom's score for `tied` equal values that follow `before` smaller ones, among `count`.
#[inline]
pub(super) fn normal_score(before: usize, tied: usize, count: usize) -> f64 {
    let rank = before as f64 + (tied as f64 + 1.0) / 2.0;
    normal_quantile((rank - 0.375) / (count as f64 + 0.25))
}

/// Algorithm AS 241 of Wichura (1988). Its third piece, beyond 1e-11, is out of a rank's reach.
#[inline]
fn normal_quantile(p: f64) -> f64 {
    const CENTRE: [[f64; 8]; 2] = [
        [
            2509.0809287301227,
            33430.57558358813,
            67265.7709270087,
            45921.95393154987,
            13731.69376550946,
            1971.5909503065513,
            133.14166789178438,
            3.3871328727963665,
        ],
        [
            5226.495278852854,
            28729.085735721943,
            39307.89580009271,
            21213.794301586597,
            5394.196021424751,
            687.1870074920579,
            42.31333070160091,
            1.0,
        ],
    ];
    const TAIL: [[f64; 8]; 2] = [
        [
            0.0007745450142783414,
            0.022723844989269184,
            0.2417807251774506,
            1.2704582524523684,
            3.6478483247632045,
            5.769497221460691,
            4.630337846156546,
            1.4234371107496835,
        ],
        [
            1.0507500716444169e-09,
            0.0005475938084995345,
            0.015198666563616457,
            0.14810397642748008,
            0.6897673349851,
            1.6763848301838038,
            2.053191626637759,
            1.0,
        ],
    ];
    let ratio =
        |[above, below]: &[[f64; 8]; 2], r: f64| polynomial(above, r) / polynomial(below, r);
    let q = p - 0.5;
    if q.abs() <= 0.425 {
        q * ratio(&CENTRE, 0.180625 - q * q)
    } else {
        ratio(&TAIL, libm::sqrt(-libm::log(p.min(1.0 - p))) - 1.6).copysign(q)
    }
}
