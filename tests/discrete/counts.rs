//! Counting, and the estimators π̂ and P̂.

use rand::RngExt;
use regenmc::Scalar;
use regenmc::discrete::{Counts, Dense, Error, Fixed, LabelledCounts, Sparse, Storage};

use crate::support::*;

in_both_floats!(state_seen_last, counts_beyond_the_floats_precision, infinite_birth_death);

fn state_seen_last<F: Scalar>() -> Outcome {
    let counts = counted::<Fixed<3>>(3, &[0, 1, 0, 2])?;
    assert_close(counts.state_frequencies::<F>()?, &[1.0 / 3.0; 3], 1.0);
    assert_rows(
        &counts.transition_frequencies::<F>()?,
        [[0.0, 0.5, 0.5], [1.0, 0.0, 0.0], [0.0; 3]],
    );
    assert_eq!(counts.to_matrix::<F>(), Err(Error::ZeroRow { row: 2 }));
    let smoothed = [[0.2, 0.4, 0.4], [0.5, 0.25, 0.25], [1.0 / 3.0; 3]];
    assert_rows(counts.to_matrix_with_prior(F::lit(1.0))?.table(), smoothed);
    let (states, connected) = counts.largest_connected_set()?;
    assert_eq!(states, [0, 1]);
    assert_rows(connected.to_matrix::<F>()?.table(), [[0.0, 1.0], [1.0, 0.0]]);

    let short = counted::<Dense>(3, &[1])?;
    assert_eq!(short.state_frequencies::<F>(), Err(Error::PathTooShort { needed: 2 }));
    assert_eq!(short.transition_frequencies::<F>(), Err(Error::PathTooShort { needed: 2 }));
    assert!(counted::<Dense>(3, &[0, 1, 2])?.largest_connected_set().is_err());
    assert_eq!(counted::<Sparse>(3, &[0, 1, 1, 2, 2, 2])?.largest_connected_set()?.0, [2]);
    Ok(())
}

fn counts_beyond_the_floats_precision<F: Scalar>() -> Outcome {
    let counts = Counts::from_array([[3 << 60, 1 << 60], [1, 1 << 40]])?;
    let rare = 1.0 / (1.0 + (1_u64 << 40) as f64);
    assert_rows(counts.to_matrix::<F>()?.table(), [[0.75, 0.25], [rare, 1.0 - rare]]);
    Ok(())
}

/// Up with probability 1/4 and down with 3/4, so π(x) = (2/3)·3⁻ˣ.
fn infinite_birth_death<F: Scalar>() -> Outcome {
    let (mut rng, mut x, mut seen) = (rng(1), 0_u64, LabelledCounts::new());
    let mut widths = Vec::new();
    for steps in [4_000, 396_000] {
        for _ in 0..steps {
            seen.push(x)?;
            x = if rng.random_bool(0.25) { x + 1 } else { x.saturating_sub(1) };
        }
        let (counts, occupation) = (seen.counts(), seen.counts().occupation()?);
        for height in 0..4 {
            let [x, above] = [height, height + 1].map(|label| seen.state(&label).unwrap());
            assert!(
                occupation
                    .interval(x, F::lit(0.9999))?
                    .contains(F::lit(2.0 / 3_f64.powi(height as i32 + 1)))
            );
            assert!(counts.transition_interval(x, above, F::lit(0.9999))?.contains(F::lit(0.25)));
        }
        widths.push(occupation.interval(0, 0.95)?.standard_error.unwrap());
    }
    assert_within([widths[0] / widths[1]], &[10.0], 0.25);
    Ok(())
}

#[test]
fn gaps_and_separate_paths_are_not_bridged() -> Outcome {
    let (mut paths, mut gap) = (Counts::fixed::<2>(), Counts::fixed::<2>());
    paths.add_path(&[0, 0]).and(paths.add_path(&[1, 1]))?;
    gap.extend(&[0_u8, 0])?;
    gap.end_path();
    gap.extend(&[1_i64, 1])?;
    assert!(paths.entries().eq([(0, 0, 1), (1, 1, 1)]) && gap.entries().eq(paths.entries()));
    Ok(())
}

/// Feeds a path in pieces of every kind of length, and rebuilds the counts between pieces.
fn check_pieces<S: Storage>(lag: usize) -> Outcome {
    let mut rng = rng(lag as u64);
    let path = Vec::from_iter((0..9_000).map(|_| rng.random_range(0..3_usize)));
    let mut expected = [[0; 3]; 3];
    path.iter().zip(&path[lag..]).for_each(|(&x, &y)| expected[x][y] += 1);

    let (mut counts, mut rest) = (Counts::<S>::from_entries(3, [])?.with_lag(lag)?, &path[..]);
    for length in [1, 0, 2, 1, 40, 5_000, 1, 3, 17].into_iter().cycle() {
        let piece;
        (piece, rest) = rest.split_at(length.min(rest.len()));
        if let [state] = piece {
            counts.push(*state)?
        } else {
            counts.extend(piece)?
        }
        let copy = Counts::from_entries(3, counts.entries())?
            .with_lag(lag)?
            .with_recent(counts.recent())?;
        assert_eq!(copy, counts);
        if length % 2 == 0 {
            counts = copy;
        }
        if rest.is_empty() {
            break;
        }
    }
    assert!(counts.entries().eq(Counts::from_array(expected)?.entries()));
    assert_eq!(counts.total(), (path.len() - lag) as u64);
    Ok(())
}

#[test]
fn pieces_lags_and_storages_agree() -> Outcome {
    for lag in [1, 2, 5, 16] {
        check_pieces::<Fixed<3>>(lag)
            .and(check_pieces::<Dense>(lag))
            .and(check_pieces::<Sparse>(lag))?;
    }
    assert!(
        Counts::fixed::<3>().with_lag(0).is_err() && Counts::fixed::<3>().with_lag(17).is_err()
    );
    check_pieces::<Dense>(1_000)
}

#[test]
fn counted_transitions_keep_their_lag() -> Outcome {
    let late = Some(Error::LateLag { counted: 1 });
    let counts = counted::<Fixed<2>>(2, &[0, 1, 1, 0])?;
    assert_eq!(counts.clone().with_lag(10).err(), late);
    assert_eq!(counts.clone().with_lag(1)?, counts);
    assert_eq!(counts.largest_connected_set()?.1.with_lag(10).err(), late);

    let given = Counts::from_array([[1, 2], [3, 4]])?;
    let mut merged = given.clone();
    merged.merge(&counts)?;
    assert_eq!(merged.with_lag(10).err(), late);
    assert_eq!(given.with_lag(10)?.with_lag(2).err(), Some(Error::LateLag { counted: 10 }));

    let mut labelled = LabelledCounts::new();
    "abba".chars().try_for_each(|label| labelled.push(label))?;
    assert_eq!(labelled.sorted()?.with_lag(10).err(), late);
    assert_eq!(labelled.with_lag(10).err(), late);
    Ok(())
}

#[test]
fn a_failed_update_changes_nothing() -> Outcome {
    let mut counts = Counts::dense(3)?;
    counts.extend(&[0, 1, 2])?;
    let before = counts.clone();
    for (length, position) in [(5, 0), (5, 4), (5_000, 0), (5_000, 4_999)] {
        for bad in [3, -1] {
            let mut path = vec![1; length];
            path[position] = bad;
            let error = Err(Error::StateOutOfRange { position, states: 3 });
            assert_eq!((counts.extend(&path), counts.add_path(&path)), (error, error));
        }
    }
    assert!(counts.push(3).is_err());
    assert_eq!(
        counts.merge(&Counts::fixed::<2>()),
        Err(Error::SizeMismatch { expected: 3, found: 2 })
    );
    let lagged = Counts::fixed::<3>().with_lag(2)?;
    assert_eq!(counts.merge(&lagged), Err(Error::LagMismatch { expected: 1, found: 2 }));
    assert_eq!((&counts, counts.total()), (&before, 2));
    Ok(())
}

#[test]
fn dense_counts_carry_and_undo_across_32_bits() -> Outcome {
    let nearly = (1 << 32) - 5;
    let (mut counts, mut path) = (Counts::<Dense>::from_entries(2, [(1, 1, nearly)])?, [1_u8; 21]);
    path[20] = 2;
    assert!(counts.add_path(&path).is_err());
    assert!(counts.entries().eq([(1, 1, nearly)]));
    counts.add_path(&path[..20])?;
    counts.merge(&counts.clone())?;
    assert_eq!([counts.get(1, 1), counts.departures(1)], [2 * (nearly + 19); 2]);
    Ok(())
}

#[test]
fn counts_never_wrap() -> Outcome {
    let mut counts = Counts::<Sparse>::from_entries(2, [(0, 0, u64::MAX - 1)])?;
    assert_eq!(counts.extend(&[0, 0, 0]), Err(Error::CountOverflow));
    counts.extend(&[0, 0])?;
    let full = counts.clone();
    assert_eq!(
        (counts.push(1), counts.merge(&full)),
        (Err(Error::CountOverflow), Err(Error::CountOverflow))
    );
    assert_eq!((&counts, counts.get(0, 0)), (&full, u64::MAX));

    let mut labelled = LabelledCounts::from_parts(vec!['a', 'b'], counts)?;
    let before = labelled.clone();
    assert_eq!(labelled.push('c'), Err(Error::CountOverflow));
    assert_eq!(labelled, before);
    Ok(())
}

#[test]
fn labels_merge_sort_and_rebuild() -> Outcome {
    let read = |text: &str| {
        let mut counts = LabelledCounts::new();
        text.chars().try_for_each(|label| counts.push(label)).map(|()| counts)
    };
    let mut both = read("cbc")?;
    both.merge(&read("abca")?)?;
    let mut both = both.sorted()?;
    both.push('c')?;
    assert_eq!(both.labels(), ['a', 'b', 'c']);
    assert!(both.counts().entries().eq([(0, 1, 1), (1, 2, 2), (2, 0, 1), (2, 1, 1), (2, 2, 1)]));
    assert_eq!(LabelledCounts::from_parts(both.labels().to_vec(), both.counts().clone())?, both);
    let repeated = LabelledCounts::from_parts(vec!['a', 'b', 'a'], both.counts().clone());
    assert_eq!(repeated, Err(Error::DuplicateLabel { position: 2 }));
    assert_eq!(read("")?.counts().to_matrix_with_prior(1.0), Err(Error::Empty));
    Ok(())
}
