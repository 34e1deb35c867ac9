//! Any split and merge of tours agrees with one pass, and with two passes in a wider float.
#![no_main]

use arbitrary::Arbitrary;
use regenmc::check::Bytes;
use regenmc::{Estimator, Noise, Scalar, Withheld};
use regenmc_fuzz::{assert_near, in_both_floats};
use twofloat::TwoFloat;

/// Tours that one accumulator takes.
#[derive(Arbitrary, Debug)]
struct Part {
    tours: u8,
    longest: u8,
    shift: i8,
    /// Whether those so far are merged into this one, rather than the reverse.
    absorbs: bool,
}

#[derive(Arbitrary, Debug)]
struct Case {
    /// The values are near `offset`³, and spread over 2 to the power `scale`/8.
    offset: i8,
    scale: i8,
    parts: [Part; 4],
}

in_both_floats!(Case, run);

fn run<F: Scalar>(case: &Case, mut rng: Bytes) {
    let (offset, scale) = (f64::from(case.offset).powi(3), (f64::from(case.scale) / 8.0).exp2());
    let (mut whole, mut merged) = (Estimator::<1, F>::new(), Estimator::new());
    let mut tours: Vec<Vec<f64>> = Vec::new();
    for part in &case.parts {
        let mut own = Estimator::new();
        for _ in 0..part.tours {
            let length = 1 + (Noise::<f32>::uniform(&mut rng) * f32::from(part.longest % 8)) as u8;
            let centre = offset + f64::from(part.shift) * scale / 8.0;
            let tour: Vec<F> = (0..length)
                .map(|_| F::lit(centre + scale * Noise::<f64>::normal(&mut rng)))
                .collect();
            for estimator in [&mut whole, &mut own] {
                tour.iter().for_each(|&value| estimator.observe([value]).unwrap());
                estimator.end_tour();
            }
            tours.push(tour.into_iter().map(F::as_f64).collect());
        }
        if part.absorbs {
            std::mem::swap(&mut merged, &mut own);
        }
        merged.merge(&own).unwrap();
    }
    compare(&whole, &tours);
    compare(&merged, &tours);
}

fn compare<F: Scalar>(estimator: &Estimator<1, F>, tours: &[Vec<f64>]) {
    let (values, [estimate]) = (tours.concat(), estimator.means());
    assert_eq!((estimator.tours(), estimator.steps()), (tours.len() as u64, values.len() as u64));
    if values.is_empty() {
        return assert_eq!(estimate.error, Err(Withheld::FewTours));
    }
    let sum = |values: &[f64]| values.iter().fold(TwoFloat::from(0.0), |sum, &value| sum + value);
    let (steps, epsilon) = (values.len() as f64, F::epsilon().as_f64());
    let mean = sum(&values) / steps;
    let range = values.iter().map(|&value| (value - mean).hi().abs()).fold(0.0, f64::max);
    assert_near(estimate.value.as_f64(), mean.hi(), epsilon * (mean.hi().abs() + 64.0 * range));

    let residuals = || tours.iter().map(|tour| (sum(tour) - mean * tour.len() as f64).hi());
    let power = |n| -> f64 { residuals().map(|r| r.powi(n)).sum() };
    let (squares, fourths) = (power(2), power(4));
    let lengths: f64 = tours.iter().map(|tour| tour.len().pow(2) as f64).sum();
    let (effective_tours, effective_residuals) =
        (steps * steps / lengths, squares * squares / fourths);
    let largest = residuals().map(|r| r * r).fold(0.0, f64::max);
    let trimmed_residuals = (squares - largest).powi(2) / (fourths - largest * largest);
    // The centre is a float too, so values that differ in their last bits alone are blurred.
    let blur = 1e3 * epsilon + 16.0 * lengths * (epsilon * mean.hi()).powi(2) / squares;
    match estimate.error {
        Ok(error) => {
            let exact = (squares.sqrt() / steps).max(epsilon * mean.hi().abs());
            assert_near(error.as_f64(), exact, 1e3 * epsilon * exact);
            let light = effective_residuals.max(trimmed_residuals * 1.1) > 29.9 * (1.0 - blur);
            assert!(effective_tours > 99.9 && light);
        }
        Err(Withheld::FewTours) => assert!(effective_tours < 100.1),
        Err(Withheld::HeavyTails) => assert!(effective_residuals < 30.1 * (1.0 + blur)),
        Err(Withheld::NoVariation) => assert_eq!(squares, 0.0),
        Err(reason) => panic!("{reason}"),
    }
}
