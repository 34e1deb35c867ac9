//! Constructors and analyses give an error or a valid value, and never panic; πP = π.
#![no_main]

use arbitrary::Arbitrary;
use regenmc::check::Bytes;
use regenmc::discrete::{self, Dense, Fixed, Matrix, Sparse, Storage, Table};
use regenmc::{Error, Mixture, Normal, Reference, Scalar, StudentT, Uniform};
use regenmc_fuzz::{Number, assert_near, in_both_floats};

const N: usize = 4;

#[derive(Arbitrary, Debug)]
enum Case {
    Normal {
        mean: [Number; 2],
        covariance: [Number; 3],
    },
    Student {
        location: [Number; 2],
        scales: [Number; 2],
        dof: Number,
    },
    Uniform([[Number; 2]; 2]),
    /// The weight, location, scale and degrees of freedom of each law.
    Mixture([[Number; 4]; 2]),
    Matrix {
        storage: u8,
        entries: [[Option<Number>; N]; N],
        target: u8,
    },
}

in_both_floats!(Case, run);

fn run<F: Scalar>(case: &Case, rng: Bytes) {
    let get = |pair: &[Number; 2]| pair.map(Number::get::<F>);
    match case {
        Case::Normal { mean, covariance } => {
            let [a, b, c] = covariance.map(Number::get::<F>);
            draw(Normal::with_covariance(get(mean), [[a, b], [b, c]]), rng);
        }
        Case::Student { location, scales, dof } => {
            draw(StudentT::diagonal(get(location), get(scales), dof.get()), rng);
        }
        Case::Uniform([low, high]) => draw(Uniform::new(get(low), get(high)), rng),
        Case::Mixture(laws) => {
            let [a, b] = laws.map(|law| {
                let [weight, location, scale, dof] = law.map(Number::get::<F>);
                Ok((weight, StudentT::new([location; 2], scale, dof)?))
            });
            draw(a.and_then(|a| Mixture::new([a, b?])), rng);
        }
        Case::Matrix { storage, entries, target } => {
            let entry = |x: usize, y: usize| Some((x, y, entries[x][y]?.get::<F>()));
            let entries: Vec<_> = (0..N * N).filter_map(|i| entry(i / N, i % N)).collect();
            let analyse = [analyse::<F, Fixed<N>>, analyse::<F, Dense>, analyse::<F, Sparse>];
            // A matrix that is refused is no finding.
            let _ = analyse[usize::from(storage % 3)](entries, usize::from(*target) % (N + 1), rng);
        }
    }
}

/// A law that was accepted has a usable density at its own point and at its draws.
fn draw<F: Scalar>(law: Result<impl Reference<[F; 2], F>, Error>, mut rng: Bytes) {
    let Ok(law) = law else { return };
    let mut x = law.point().unwrap();
    law.validate(&x).unwrap();
    for _ in 0..4 {
        // A draw may overflow, and a chain then rejects it.
        if x.iter().all(|x| x.is_finite()) {
            let log_density: F = law.log_density(&x);
            assert!(log_density < F::lit(f64::INFINITY), "{log_density:?} at {x:?}");
        }
        law.draw::<F>(&mut x, &mut rng);
    }
}

fn analyse<F: Scalar, S: Storage>(
    entries: Vec<(usize, usize, F)>,
    target: usize,
    mut rng: Bytes,
) -> Result<(), discrete::Error> {
    let matrix = Matrix::normalized(Table::<F, S>::from_entries(N, entries)?)?;
    let (rounding, entry) = (64.0 * F::epsilon().as_f64(), |x, y| matrix.get(x, y).as_f64());
    let simulator = matrix.simulator();
    for x in 0..N {
        assert_near((0..N).map(|y| entry(x, y)).sum(), 1.0, rounding);
        assert!(entry(x, simulator.step(x, &mut rng).unwrap()) > 0.0, "a step of probability 0");
    }
    for law in matrix.stationary_laws().unwrap() {
        let mass = |x: usize| law.as_ref()[x].as_f64();
        assert_near((0..N).map(mass).sum(), 1.0, rounding);
        for y in 0..N {
            let inflow = (0..N).map(|x| mass(x) * entry(x, y)).sum();
            assert_near(inflow, mass(y), rounding * mass(y) + F::min_positive().as_f64());
        }
    }
    let hits = matrix.hitting_probabilities(&[target])?;
    assert!(hits.as_ref().iter().all(|hit| (0.0..=1.0).contains(&hit.as_f64())), "{hits:?}");
    let times = matrix.mean_passage_times(&[target])?;
    assert!(times.as_ref().iter().all(|time| time.as_f64() >= 0.0), "{times:?}");

    let matrix = matrix.into_irreducible()?;
    let variance = matrix.asymptotic_variance(&[0.0, 1.0, -2.0, 5.0].map(F::lit))?;
    assert!(variance >= F::lit(0.0) && variance.is_finite(), "{variance:?}");
    assert_eq!(matrix.time_reversal()?.period(), matrix.period());
    matrix.into_aperiodic()?.mixing_time(F::lit(0.25)).map(drop)
}
