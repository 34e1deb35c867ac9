//! The stored form in each version. The files `version1.*`, which release 0.1.0 wrote, and
//! `version2.*` must always load. Their first 15 lines hold the same values.

use std::fmt::Debug;

use regenmc::checkpoint::{self, Checkpoint, SavedChain, SavedTours, Stored};
use regenmc::density::Either;
use regenmc::discrete::{Counts, LabelledCounts, Matrix, Table};
use regenmc::kernel::{Barker, Hmc, Mala};
use regenmc::run::{Coordinates, Progress};
use regenmc::tune::adapt::Metric;
use regenmc::{Compose, Independent, MetropolisHastings, Mixture, Normal, RandomWalk, StudentT};
use regenmc::{Density, Real, Run, Teleport, UniformSet};
use serde_json::Value;

use crate::checkpoints::{chain, parse, reloaded, text};
use crate::model::*;
use crate::own_forms::{Own, everything, labels, tagged};

/// In JSON, `postcard` and MessagePack. The last lines are in JSON alone.
const VERSION_1: [&str; 3] = [
    include_str!("version1.jsonl"),
    include_str!("version1.postcard.hex"),
    include_str!("version1.msgpack.hex"),
];
const VERSION_2: [&str; 3] = [
    include_str!("version2.jsonl"),
    include_str!("version2.postcard.hex"),
    include_str!("version2.msgpack.hex"),
];

fn nth(lines: &str, number: usize) -> &str {
    lines.lines().nth(number - 1).unwrap()
}

fn bytes(hex: &str) -> Vec<u8> {
    (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
}

/// Whether `new` has all that `old` has, with an integer quoted or not.
fn keeps(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(_), Value::Object(old)) => old.iter().all(|(key, old)| {
            ["version", "checksum"].contains(&key.as_str()) || keeps(&new[key], old)
        }),
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| keeps(new, old))
        }
        (Value::String(new), Value::Number(old)) if old.is_f64() => {
            new.parse().ok() == old.as_f64()
        }
        (Value::String(new), Value::Number(old)) => new.trim_start_matches('\'') == old.to_string(),
        (Value::String(new), Value::String(old)) => new == old || *new == format!("'{old}"),
        _ => new == old,
    }
}

/// The checkpoint on a line, counted from 1. Every format must give it, and lose nothing.
fn stored<T: Stored + Clone>(files: [&str; 3], number: usize) -> T {
    let [line, postcard, msgpack] = files.map(|file| nth(file, number));
    let value: T = parse(line).unwrap();
    let now = text(value.clone());
    assert!(keeps(&serde_json::from_str(&now).unwrap(), &serde_json::from_str(line).unwrap()));

    let others: [Checkpoint<T>; 3] = [
        postcard::from_bytes(&bytes(postcard)).unwrap(),
        rmp_serde::from_slice(&bytes(msgpack)).unwrap(),
        Checkpoint(reloaded(value.clone())),
    ];
    for Checkpoint(other) in others {
        assert_eq!(text(other), now);
    }
    value
}

/// The same, from both versions.
fn line<T: Stored + Clone>(number: usize) -> T {
    let [old, new] = [VERSION_1, VERSION_2].map(|files| stored::<T>(files, number));
    assert_eq!(text(old.clone()), text(new));
    old
}

fn holds<T: Stored + Clone + PartialEq + Debug>(number: usize, expected: T) {
    assert_eq!(line::<T>(number), expected);
}

#[test]
fn values_load() -> Result<(), Box<dyn std::error::Error>> {
    holds(1, ([f64::NEG_INFINITY, 0.1], vec![true], -3_i32));

    let matrix = || vec![vec![4.0, 2.0], vec![2.0, 5.0]];
    let law = |x| StudentT::with_scale_matrix(vec![x, 1.0], matrix(), 4.0);
    let teleport = Teleport::new(Mixture::from_laws([(1.0, law(0.0)?), (3.0, law(2.0)?)])?, -1.5)?;
    let walk = RandomWalk::with_covariance(matrix())?;
    holds(2, MetropolisHastings::new(walk.clone()).then(teleport));

    let laws =
        [Either::Left(Normal::new(0.0_f32, 1.0)?), Either::Right(StudentT::new(0.0, 2.0, 3.0)?)];
    let independent =
        MetropolisHastings::new(Independent(Mixture::new(laws.map(|law| (1.0, law)))?));
    let barker = MetropolisHastings::new(RandomWalk::new(0.5_f32)?.gaussian()).with_rule(Barker);
    holds(3, barker.mix(0.25_f32, independent)?.repeat(3)?);
    holds(4, (kernel::<f64>(2.0), Teleport::new(UniformSet::new(1..7_u8)?, 0.0)?));

    let diagonal = Metric::Diagonal(RandomWalk::diagonal(vec![1.0, 2.0])?.scale().clone());
    let hmc = Hmc::new(0.25, 8)?.with_metric(Metric::Dense(walk.scale().clone()));
    holds(5, hmc.then(Mala::new(0.5)?.with_metric(diagonal).without_jitter()));

    let mut counts = Counts::fixed::<3>().with_lag(2)?;
    counts.extend(&[0, 1, 0, 2, 2])?;
    holds(6, counts);
    let mut labelled = LabelledCounts::new();
    ["dry", "wet", "dry"].into_iter().try_for_each(|label| labelled.push(label.to_owned()))?;
    holds(7, labelled);
    holds(8, Table::new([[0.0, 2.0], [0.0, 0.0]])?);
    holds(9, Matrix::new([[0.9, 0.1], [0.3, 0.7]])?.into_irreducible()?.into_reversible()?);
    Ok(())
}

#[test]
fn own_forms_load() {
    holds(15, Own(everything()));
    assert_eq!(parse(nth(VERSION_1[0], 16)), Ok(Own(tagged())));
    assert_eq!(parse(nth(VERSION_1[0], 17)), Ok(Own(labels())));
    assert_eq!(parse(nth(VERSION_2[0], 19)), Ok(Own((tagged(), labels()))));
}

#[test]
fn what_version_2_added_loads() {
    assert_eq!(
        stored::<Teleport<Normal<f64>>>(VERSION_2, 16),
        Teleport::new(Normal::new(0.0, 1.0).unwrap(), 0.5).unwrap().tuned()
    );

    // Batch means by a tuned kernel, on a target that is NaN beyond 12.
    let report = stored::<Progress>(VERSION_2, 17).report().unwrap();
    assert!(report.counts.far_nans > 0 && report.far_nan.is_some_and(|point| point[0] > 12.0));

    #[cfg(feature = "csv")]
    {
        let (progress, every, _) =
            stored::<(Progress, u64, regenmc::output::CsvPosition)>(VERSION_2, 18);
        assert_eq!((progress.done(), every), (2, 100));
    }
}

/// As `serde_json::Value` sorts them, which puts the version last.
#[test]
fn sorted_keys_load() {
    let sorted = |number| nth(VERSION_1[0], number).parse::<Value>().unwrap().to_string();
    assert_eq!(parse(&sorted(12)), Ok(line::<Progress>(12)));
    assert_eq!(parse(&sorted(17)), Ok(Own(labels())));
}

#[test]
fn a_file_whose_data_come_first_loads() {
    let (heading, rest) = nth(VERSION_1[0], 17).split_once(r#","data""#).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    let moved = format!(r#"{{"data"{},{}}}"#, rest.trim_end_matches('}'), &heading[1..]);
    std::fs::write(&file, moved).unwrap();
    assert_eq!(checkpoint::load::<Own<Vec<_>>>(&file).unwrap(), Own(labels()));
}

struct Ripples(f64);

impl Density<f64> for Ripples {
    fn log_density<R: Real<Scalar = f64>>(&self, &x: &R) -> R {
        ((x * self.0).sin() + x.cos() - x.square()) * 0.5
    }
}

/// The steps of a walk and the last digits of `sin` and `cos` in lanes have changed, and with them this
/// run's fingerprint.
#[test]
fn a_run_that_calls_sine_and_cosine_goes_on() {
    let saved: Progress = parse(nth(VERSION_1[0], 18)).unwrap();
    let runs =
        [10.0, 10.0 + 1e-12].map(|k| Run::new(Ripples(k), kernel(2.0)).seed(5).tours(20_000));
    let start = |run: usize| runs[run].start(["x"], Coordinates).unwrap();
    assert!(start(1).resume(saved.clone()).is_err());

    let mut shards = Vec::from_iter((0..8).map(|index| start(0).shard(index, 8).unwrap()));
    let fingerprint = |shard: &Progress| {
        text(shard.clone()).parse::<Value>().unwrap()["data"]["fingerprint"].take()
    };
    assert_ne!(fingerprint(&saved), fingerprint(&shards[7]));
    let resumed = start(0).resume(saved.clone()).unwrap().shard(7, 8).unwrap();
    let [own, saved, resumed] = [shards[7].clone(), saved, resumed].map(|last| {
        shards[7] = last;
        start(0).merge(shards.clone()).unwrap().get("x").unwrap()
    });
    assert!(saved == resumed && saved != own, "the work of 0.1.0 must be kept");
    // The ripples are too fine to move the mean from 0.
    assert!(saved.value.abs() < 4.0 * saved.error.unwrap());
}

#[test]
fn chains_go_on() {
    let (saved, mut resumed) = (line::<SavedChain<f64>>(10), chain::<f64>(normal, 9));
    resumed.restore(saved.clone()).unwrap();
    assert_eq!((resumed.state(), resumed.counts().proposed), (saved.state(), 50));

    let mut tours = chain::<f32>(normal, 9).tours(moments).unwrap();
    tours.restore(line::<SavedTours<f32, f32>>(11)).unwrap();
    assert_eq!(tours.estimator().steps(), 5000);
    let [_, variance] = tours.run(5000).unwrap().means();
    assert!((variance.value - 1.0).abs() < 4.0 * variance.error.unwrap());
}

/// The value and the error of E[x²], worked out from the sums on the line.
#[test]
fn runs_give_their_reports() {
    fn reports<F: regenmc::Scalar + Stored>(number: usize, blocks: [u64; 2], then: [f64; 2]) {
        let progress = line::<Progress<F>>(number);
        let now = progress.report().unwrap().get("x^2").unwrap();
        assert_eq!([progress.done(), progress.total()], blocks);
        for (now, then) in [now.value, now.error.unwrap()].into_iter().zip(then) {
            assert!((now.as_f64() / then - 1.0).abs() < 16.0 * F::epsilon().as_f64());
        }
    }
    reports::<f64>(12, [3, 8], [0.9958936141896978, 0.011398496802463444]);
    reports::<f32>(13, [2, 2], [0.9983221102771672, 0.008669019673533578]);
    reports::<f64>(14, [8, 8], [1.0166764620800326, 0.011906577791833612]);
}

#[test]
fn names_that_a_run_now_refuses_load_and_can_be_replaced() {
    let line = nth(VERSION_1[0], 12);
    let renamed = (line.replace(r#"["x","x^2"]"#, r#"["steps","x\u001b2"]"#))
        .replace("204050954058140963", "6997423598565528789");
    let [saved, renamed] = [line, &renamed].map(|line| parse::<Progress>(line).unwrap());
    assert!(renamed.report().unwrap().to_string().contains("\nx\\u{1b}2 "));

    let run = by_tours(normal).precision(0.01, 4);
    let finish = |saved| start(&run).resume(saved).unwrap().finish().unwrap();
    assert_eq!(finish(renamed), finish(saved));
}
