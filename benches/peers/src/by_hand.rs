//! Our own algorithms as a careful user would write them with no library.

use rand::{RngExt, SeedableRng};
use rand_distr::{Exp1, StandardNormal};
use regenmc::Generator;

/// The step of `RandomWalk::new(scale)`.
#[inline(always)]
pub fn default_step<const D: usize>(x: &[f64; D], scale: f64, rng: &mut Generator) -> [f64; D] {
    let halvings = (rng.random::<u64>() >> 58).saturating_sub(55);
    let scale = scale * f64::from_bits((1023 - halvings) << 52);
    let mut y = *x;
    for y in &mut y {
        let u = rng.random::<f64>() - 0.5;
        *y += match D {
            1 => (0.5_f64.copysign(u) + 1.86 * u) * scale,
            _ => u * (scale * 12_f64.sqrt()),
        };
    }
    y
}

#[inline(always)]
pub fn gaussian_step<const D: usize>(x: &[f64; D], scale: f64, rng: &mut Generator) -> [f64; D] {
    let mut y = *x;
    y.iter_mut().for_each(|y| *y += scale * rng.sample::<f64, _>(StandardNormal));
    y
}

/// Our test of acceptance, which takes no logarithm.
#[inline(always)]
fn accepts(log_ratio: f64, rng: &mut Generator) -> bool {
    log_ratio > -rng.sample::<f64, _>(Exp1)
}

/// The mean of x[0]² over a Metropolis chain.
pub fn walk<const D: usize>(
    target: impl Fn(&[f64; D]) -> f64,
    propose: impl Fn(&[f64; D], &mut Generator) -> [f64; D],
    mut x: [f64; D],
    seed: u64,
    steps: u64,
) -> f64 {
    let mut rng = Generator::seed_from_u64(seed);
    let (mut log_density, mut sum) = (target(&x), 0.0);
    for _ in 0..steps {
        let y = propose(&x, &mut rng);
        let proposed = target(&y);
        if accepts(proposed - log_density, &mut rng) {
            (x, log_density) = (y, proposed);
        }
        sum += x[0] * x[0];
    }
    sum / steps as f64
}

/// Sums over tours for a ratio Σy/Σw.
#[derive(Default)]
struct Ratio {
    /// y and w so far in the open tour.
    open: [f64; 2],
    first: [f64; 2],
    /// Σy², Σyw and Σw².
    second: [f64; 3],
    /// From Σy⁴ to Σw⁴, which tell whether an error bar can be trusted.
    fourth: [f64; 5],
}

impl Ratio {
    #[inline(always)]
    fn add(&mut self, value: f64) {
        self.open = [self.open[0] + value, self.open[1] + 1.0];
    }

    #[inline(always)]
    fn close(&mut self) -> [f64; 2] {
        let [y, w] = std::mem::take(&mut self.open);
        let [yy, yw, ww] = [y * y, y * w, w * w];
        add_all(&mut self.first, [y, w]);
        add_all(&mut self.second, [yy, yw, ww]);
        add_all(&mut self.fourth, [yy * yy, yy * yw, yw * yw, yw * ww, ww * ww]);
        [y, w]
    }

    /// The variance of the ratio's logarithm.
    fn relative_variance(&self) -> f64 {
        let [yy, yw, ww] = self.second;
        self.relative_covariance(self, [yy, yw, yw, ww])
    }

    /// Given the sums of products of (y, w) with the other's.
    fn relative_covariance(&self, other: &Self, [yy, yw, wy, ww]: [f64; 4]) -> f64 {
        let ([y, w], [other_y, other_w]) = (self.first, other.first);
        (yy / other_y - yw / other_w) / y - (wy / other_y - ww / other_w) / w
    }

    fn value(&self) -> f64 {
        self.first[0] / self.first[1]
    }
}

#[inline(always)]
fn add_all<const N: usize>(sums: &mut [f64; N], terms: [f64; N]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

/// A Gaussian walk, and then a teleport to N(0, sd²·I) with the constant c.
pub struct P2 {
    pub step: f64,
    pub sd: f64,
    pub log_c: f64,
}

impl P2 {
    /// Runs to the first landing after that many `steps`. Returns the steps taken, and the mean of
    /// x[0]², its error, log Z and its error.
    pub fn run<const D: usize>(
        &self,
        target: impl Fn(&[f64; D]) -> f64,
        seed: u64,
        steps: u64,
    ) -> (u64, [f64; 4]) {
        let mut rng = Generator::seed_from_u64(seed);
        let peak = self.log_c - D as f64 * (self.sd * std::f64::consts::TAU.sqrt()).ln();
        let decay = 0.5 / self.sd.powi(2);
        // log(π̃/cφ), and from it the probability of an attempt, or with −1 that of a landing.
        let excess =
            |x: &[f64; D], at: f64| at - peak + decay * x.map(|x| x * x).iter().sum::<f64>();
        let capped = |excess: f64| if excess > 0.0 { (-excess).exp() } else { 1.0 };
        let draw = |rng: &mut Generator| {
            let y = gaussian_step(&[0.0; D], self.sd, rng);
            let log_density = target(&y);
            let excess = excess(&y, log_density);
            (y, log_density, excess, capped(-excess))
        };

        let [mut square, mut offers, mut attempts] = [(); 3].map(|()| Ratio::default());
        let (mut spread, mut cross, mut largest, mut longest) = (0.0, [0.0; 4], 0.0_f64, 0.0_f64);
        let (mut x, mut log_density, mut beta) = loop {
            let (y, log_density, excess, probability) = draw(&mut rng);
            if rng.random::<f64>() < probability {
                attempts.add(probability);
                break (y, log_density, capped(excess));
            }
        };
        let mut taken = 0;
        loop {
            taken += 1;
            square.add(x[0] * x[0]);
            spread += x[0].powi(4);
            let y = gaussian_step(&x, self.step, &mut rng);
            let proposed = target(&y);
            if accepts(proposed - log_density, &mut rng) {
                (x, log_density, beta) = (y, proposed, capped(excess(&y, proposed)));
            }
            offers.add(beta);
            if rng.random::<f64>() >= beta {
                continue;
            }
            let (y, drawn, excess, probability) = draw(&mut rng);
            if rng.random::<f64>() < probability {
                (x, log_density, beta) = (y, drawn, capped(excess));
                let ([sum, length], [a, m], [b, n]) =
                    (square.close(), attempts.close(), offers.close());
                add_all(&mut cross, [a * b, a * n, m * b, m * n]);
                (largest, longest) = (largest.max(sum), longest.max(length));
                if taken >= steps {
                    break;
                }
            }
            attempts.add(probability);
        }
        // We report these too, or judge an error bar by them.
        std::hint::black_box((spread, largest, longest));
        std::hint::black_box([square.fourth, offers.fourth, attempts.fourth]);

        let (mean, log_z) = (square.value(), self.log_c + (attempts.value() / offers.value()).ln());
        let variance = attempts.relative_variance() + offers.relative_variance()
            - 2.0 * attempts.relative_covariance(&offers, cross);
        (taken, [mean, mean * square.relative_variance().sqrt(), log_z, variance.sqrt()])
    }
}
