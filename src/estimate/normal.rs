//! The quantile of the standard normal law.

use crate::density::special::polynomial;

/// The z with Φ(z) = p, for p in (0, 1), by algorithm AS 241 of Wichura (1988).
#[inline]
pub(crate) fn normal_quantile(p: f64) -> f64 {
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
    const FAR_TAIL: [[f64; 8]; 2] = [
        [
            2.0103343992922881e-07,
            2.7115555687434876e-05,
            0.0012426609473880784,
            0.026532189526576124,
            0.29656057182850487,
            1.7848265399172913,
            5.463784911164114,
            6.657904643501103,
        ],
        [
            2.0442631033899397e-15,
            1.421511758316446e-07,
            1.8463183175100548e-05,
            0.0007868691311456133,
            0.014875361290850615,
            0.1369298809227358,
            0.599832206555888,
            1.0,
        ],
    ];
    let ratio =
        |[above, below]: &[[f64; 8]; 2], r: f64| polynomial(above, r) / polynomial(below, r);
    let q = p - 0.5;
    if q.abs() <= 0.425 {
        q * ratio(&CENTRE, 0.180625 - q * q)
    } else {
        let r = libm::sqrt(-libm::log(p.min(1.0 - p)));
        if r <= 5.0 { ratio(&TAIL, r - 1.6) } else { ratio(&FAR_TAIL, r - 5.0) }.copysign(q)
    }
}

#[cfg(test)]
mod tests {
    use super::normal_quantile;

    #[test]
    fn every_piece_inverts_the_distribution_function() {
        for p in (2..900).map(|k| libm::pow(0.7, f64::from(k))) {
            let z = normal_quantile(p);
            let back = 0.5 * libm::erfc(-z / core::f64::consts::SQRT_2);
            // A relative error in z grows by about 1 + z² on the way back.
            assert!((back / p - 1.0).abs() < 8.0 * f64::EPSILON * (1.0 + z * z), "{p}");
        }
        assert_eq!(normal_quantile(0.5), 0.0);
        assert_eq!(normal_quantile(0.9375), -normal_quantile(0.0625));
    }
}
