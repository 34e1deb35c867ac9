use std::fmt::Debug;
use std::{env, fs, process};

use regenmc::checkpoint::{self, Checkpoint, CheckpointError, Number, SavedChain, Stored};
use regenmc::density::{Diagonal, Full, Isotropic, WithGradient};
use regenmc::discrete::{self, Counts, Dense, Fixed, Irreducible, LabelledCounts, Matrix, Sparse};
use regenmc::kernel::{Hmc, Mala};
use regenmc::rand_core::SeedableRng;
use regenmc::run::Progress;
use regenmc::{Chain, Compose, Generator, MetropolisHastings, Mixture, Normal, RandomWalk};
use regenmc::{Scalar, StudentT, Teleport, Uniform, UniformSet};
use serde_json::{Value, json};

use crate::model::*;

pub fn text<T: Stored>(value: T) -> String {
    serde_json::to_string(&Checkpoint(value)).unwrap()
}

pub fn parse<T: Stored>(text: &str) -> Result<T, String> {
    serde_json::from_str(text).map(|Checkpoint(value)| value).map_err(|error| error.to_string())
}

/// The value after a trip through JSON and one through a binary format.
pub fn reloaded<T: Stored>(value: T) -> T {
    let bytes = postcard::to_allocvec(&Checkpoint(parse::<T>(&text(value)).unwrap())).unwrap();
    postcard::from_bytes::<Checkpoint<T>>(&bytes).unwrap().0
}

pub type TestChain<F, G = Generator> = Chain<Target<F>, P2<F>, F, G, F>;

pub fn chain<F: Scalar>(target: Target<F>, seed: u64) -> TestChain<F> {
    Chain::new(target, kernel(2.0), F::lit(0.0), Generator::seed_from_u64(seed)).unwrap()
}

fn resumes<F: Scalar + Stored>() {
    let (mut whole, mut resumed) = (chain::<F>(normal, 1), chain::<F>(normal, 2));
    whole.by_ref().take(50).for_each(drop);
    resumed.restore(reloaded(whole.checkpoint().unwrap())).unwrap();
    assert!(resumed.by_ref().take(50).eq(whole.by_ref().take(50)));
    assert_eq!(resumed.checkpoint().unwrap(), whole.checkpoint().unwrap());

    // Most of these stops are in the middle of a tour.
    let tours = |seed| chain::<F>(normal, seed).tours(moments).unwrap();
    let (mut whole, mut pieces) = (tours(1), tours(1));
    while !pieces.advance(777, 2000).unwrap() {
        let saved = reloaded(pieces.checkpoint().unwrap());
        pieces = tours(2);
        pieces.restore(saved).unwrap();
    }
    assert_eq!(pieces.estimator(), whole.run(2000).unwrap());

    let precise = by_tours::<F>(normal).tours(3000).precision(F::lit(0.006), 50);
    for run in fixed_budgets::<F>().iter().chain([&precise]) {
        let saved = reloaded(history(run).swap_remove(2));
        assert_eq!(start(run).resume(saved).unwrap().finish(), start(run).finish());
    }
    for run in &fixed_budgets::<F>() {
        let shards = (0..9).map(|index| reloaded(start(run).shard(index, 9).unwrap()));
        assert_eq!(start(run).merge(shards).unwrap(), start(run).finish().unwrap());
    }
}

#[test]
fn chains_tours_runs_and_shards_resume_with_the_same_bits() {
    resumes::<f32>();
    resumes::<f64>();
}

#[test]
fn a_hamiltonian_chain_of_many_dimensions_resumes() {
    let fresh = |seed| {
        let gradient = |x: &[f64; 40], gradient: &mut [f64; 40]| *gradient = x.map(|x| -x);
        let target = WithGradient::new(Normal::new([0.0; 40], 1.0).unwrap(), gradient);
        let kernel = Hmc::new(0.3, 4).unwrap();
        Chain::new(target, kernel, [0.1; 40], Generator::seed_from_u64(seed)).unwrap()
    };
    let (mut whole, mut resumed) = (fresh(1), fresh(2));
    whole.by_ref().take(20).for_each(drop);
    resumed.step().unwrap();
    resumed.restore(reloaded(whole.checkpoint().unwrap())).unwrap();
    assert!(resumed.take(20).eq(whole.take(20)));
}

#[test]
fn every_float_survives() {
    let edges = [f64::NEG_INFINITY, f64::INFINITY, -0.0, 5e-324, f64::MAX, 0.1 + 0.2];
    assert_eq!(reloaded(edges).map(f64::to_bits), edges.map(f64::to_bits));
    let edges = [f32::NEG_INFINITY, -0.0, 1e-45, f32::MAX, 0.1];
    assert_eq!(reloaded(edges).map(f32::to_bits), edges.map(f32::to_bits));
    assert!(reloaded(-f64::NAN).is_nan());

    // A state that is no vector may hold −∞ too, such as the logarithm of a weight of 0.
    let states = [(0_u8, 0.0), (1, f64::NEG_INFINITY)];
    let kernel = Teleport::new(UniformSet::new(states).unwrap(), 0.0).unwrap();
    let fresh =
        |x| Chain::new(|_: &(u8, f64)| 0.0, kernel, x, Generator::seed_from_u64(1)).unwrap();
    let mut resumed = fresh(states[0]);
    resumed.restore(reloaded(fresh(states[1]).checkpoint().unwrap())).unwrap();
    assert_eq!(resumed.state(), &states[1]);
}

#[test]
fn a_changed_model_is_refused_and_the_chain_is_left_alone() {
    let changed = |result: Result<(), CheckpointError>| match result {
        Err(CheckpointError::Changed(part)) => part,
        other => panic!("{other:?}"),
    };
    let mut tours = chain::<f64>(normal, 1).tours(moments as fn(&f64) -> _).unwrap();
    tours.advance(100, 100).unwrap();
    let (saved, saved_tours) = (tours.chain().checkpoint().unwrap(), tours.checkpoint().unwrap());

    let mut other = chain::<f64>(|x| normal(x) + 1e-9, 2);
    let before = other.checkpoint().unwrap();
    assert_eq!(changed(other.restore(saved.clone())), "density");
    assert_eq!(other.checkpoint().unwrap(), before);

    let rng = rand_xoshiro::Xoshiro256StarStar::seed_from_u64(1);
    let mut other: TestChain<f64, _> = Chain::new(normal as _, kernel(2.0), 0.0, rng).unwrap();
    assert_eq!(changed(other.restore(saved)), "type of the generator");

    let restore = |high: f64, log_c, quantities: fn(&f64) -> [f64; 2]| {
        let teleport = Teleport::new(Uniform::new(-1.0, high).unwrap(), log_c).unwrap();
        let (kernel, rng) = (kernel(2.0).first.then(teleport), Generator::seed_from_u64(2));
        let chain: TestChain<f64> = Chain::new(normal as _, kernel, 0.0, rng).unwrap();
        chain.tours(quantities).unwrap().restore(saved_tours.clone())
    };
    assert!(restore(1.0, -1.0, moments).is_ok());
    assert_eq!(changed(restore(1.1, -1.0, moments)), "density or the reference");
    assert_eq!(changed(restore(1.0, -2.0, moments)), "teleport's log c");
    assert_eq!(changed(restore(1.0, -1.0, |x| [*x, x.abs()])), "list of quantities");
}

fn survives<T: Stored + Clone + PartialEq + Debug>(value: T) {
    assert_eq!(reloaded(value.clone()), value);
}

fn fitted_kernel_survives<F: Scalar + Stored>() {
    let matrix = |a: f64| vec![vec![F::lit(a), F::lit(0.3)], vec![F::lit(0.3), F::lit(0.7)]];
    let law = |i| {
        let x = f64::from(i) / 7.0;
        let law = StudentT::with_scale_matrix(vec![F::lit(x); 2], matrix(1.0 + x), F::lit(4.0));
        (F::lit(x), law.unwrap())
    };
    let teleport = Teleport::new(Mixture::from_laws((0..9).map(law)).unwrap(), F::lit(-0.1));
    let walk = MetropolisHastings::new(RandomWalk::with_covariance(matrix(0.9)).unwrap());
    survives(walk.then(teleport.unwrap()));
}

#[test]
fn kernels_counts_and_matrices_survive() {
    fitted_kernel_survives::<f32>();
    fitted_kernel_survives::<f64>();
    survives(LabelledCounts::<char>::new().with_lag(3).unwrap());

    let mut counts = Counts::dense(3).unwrap().with_lag(2).unwrap();
    counts.extend(&[0, 1, 2, 2, 0]).unwrap();
    let mut resumed: Counts<Sparse> = parse(&text(counts.clone())).unwrap();
    counts.extend(&[1, 1]).unwrap();
    resumed.extend(&[1, 1]).unwrap();
    assert!(resumed.entries().eq(counts.entries()));

    let matrix = Matrix::new([[0.1_f32, 0.9], [0.7, 0.3]]).unwrap();
    let dense: Matrix<f32, Dense, Irreducible> = parse(&text(matrix.clone())).unwrap();
    assert!(dense.table().entries().eq(matrix.table().entries()));
}

#[test]
fn no_truncation_and_no_edit_of_a_digit_loads() {
    let saved = history(&by_tours::<f64>(normal)).swap_remove(1);
    let whole = text(saved.clone());
    for cut in 0..whole.len() {
        assert!(parse::<Progress>(&whole[..cut]).is_err());
    }
    let mut refused = 0;
    for (at, digit) in whole.bytes().enumerate().filter(|(_, byte)| byte.is_ascii_digit()) {
        let edited = format!("{}{}{}", &whole[..at], (digit - b'0' + 1) % 10, &whole[at + 1..]);
        // A 17th digit can change and still mean the same float.
        match parse::<Progress>(&edited) {
            Ok(loaded) => assert_eq!(loaded, saved),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 500);
}

#[test]
fn errors_name_the_version_and_the_kind() {
    let walk = text(RandomWalk::new(1.0).unwrap());
    let newer = walk.replace("\"version\":2", "\"version\":3");
    assert!(parse::<RandomWalk>(&newer).unwrap_err().contains("has version 3"));
    let wrong = "holds \"random_walk(isotropic(f64))\"";
    assert!(parse::<RandomWalk<Isotropic<f32>>>(&walk).unwrap_err().contains(wrong));
    assert!(parse::<RandomWalk<Isotropic, true>>(&walk).unwrap_err().contains(wrong));
    assert!(parse::<Progress>(&walk).unwrap_err().contains(wrong));
}

/// Why `value` does not load as a `U` once `new` is put at `place` in its form, as if by a program
/// that wrote a correct checksum.
fn refusal<U: Stored>(value: &impl Stored, place: &str, new: Value) -> String {
    let mut form = serde_json::to_value(value.to_form()).unwrap();
    *form.pointer_mut(place).unwrap() = new;
    U::from_form(serde_json::from_value(form).unwrap()).err().expect(place).to_string()
}

fn refuses<T: Stored>(value: &T, place: &str, new: Value, reason: &str) {
    let refusal = refusal::<T>(value, place, new);
    assert!(refusal.contains(reason), "{place}: {refusal}");
}

#[test]
fn loading_checks_what_constructors_check() {
    let p2 = kernel::<f64>(2.0);
    refuses(&p2, "/first/proposal/scale", json!("-1"), "positive");
    refuses(&p2, "/second/log_c", json!("-inf"), "log c");
    refuses(&p2, "/second/reference/high", json!("-2"), "above the lower");
    refuses(&p2.repeat(2).unwrap(), "/times", json!(0), "repeats");
    refuses(&p2.mix(0.5, p2).unwrap(), "/probability_of_second", json!("NaN"), "(0, 1]");
    refuses(&Mala::new(0.1).unwrap(), "/leapfrog_steps", json!(2), "one leapfrog");
    refuses(&Hmc::new(0.1, 3).unwrap(), "/step_size", json!("0"), "step size");

    let full: Full<[[f64; 2]; 2], [f64; 2]> = Full::from_whitening([[1.0, 0.0], [0.5, 1.0]]);
    refuses(&full, "/whitening/1/1", json!("0"), "positive");
    refuses(&full, "/whitening/1", json!(["1"]), "length");
    let law: StudentT<_, Diagonal<_>> = StudentT::diagonal(vec![0.0], vec![1.0], 3.0).unwrap();
    let mixture = Mixture::from_laws([(1.0, law.clone()), (1.0, law)]).unwrap();
    refuses(&mixture, "/0/weight", json!("0.7"), "sum of the weights");
    refuses(&mixture, "/0/law/degrees_of_freedom", json!("0"), "degrees of freedom");
    refuses(&mixture, "/1/law/location", json!(["0", "0"]), "length");
    refuses(&mixture, "", json!([]), "not empty");

    let matrix = Matrix::new([[0.5, 0.5], [0.0, 1.0]]).unwrap();
    refuses(&matrix, "/entries/0/2", json!("0.6"), "row 0");
    let reducible = matrix.clone().into_irreducible().unwrap_err().to_string();
    let refusal = parse::<Matrix<f64, Fixed<2>, Irreducible>>(&text(matrix)).unwrap_err();
    assert!(refusal.contains(&reducible));
    let counts = discrete::Counts::from_array([[1, 2], [3, 4]]).unwrap();
    refuses(&counts, "/lag", json!(0), "lag");
    refuses(&counts, "/entries/0/0", json!(2), "out of range");

    let saved: SavedChain<f64> = chain(normal, 1).checkpoint().unwrap();
    refuses(&saved, "/log_density", json!("-inf"), "outside the support");
    let progress = history(&by_tours::<f64>(normal)).swap_remove(1);
    refuses(&progress, "/blocks_in_budget", json!(0), "budget");
    refuses(&progress, "/blocks_to_run", json!(16), "blocks");
    refuses(&progress, "/blocks_done", json!(9), "blocks");
    refuses(&progress, "/shard", json!({"index": 0, "count": 0}), "blocks");
    refuses(&progress, "/parts", json!([]), "blocks");
    refuses(&progress, "/names", json!(["x"]), "names");
    refuses(&progress, "/parts/0/sums/length/w/0", json!("NaN"), "count");
}

/// Its form is a bare float, of which JSON cannot hold every value.
struct Careless(f64);

impl Stored for Careless {
    type Form = f64;

    fn kind() -> String {
        "careless".into()
    }

    fn to_form(&self) -> f64 {
        self.0
    }

    fn from_form(form: f64) -> Result<Self, CheckpointError> {
        Ok(Self(form))
    }
}

#[test]
fn files_that_fail_say_why_and_lose_nothing() {
    let folder = env::temp_dir().join(format!("regenmc-checkpoints-{}", process::id()));
    fs::create_dir_all(&folder).unwrap();
    let path = folder.join("saved.json");
    let load = || checkpoint::load::<Careless>(&path).map(|value| Number(value.0));
    assert!(load().unwrap_err().to_string().contains("cannot read"));

    checkpoint::save(&path, &Careless(0.1 + 0.2)).unwrap();
    let error = checkpoint::save(&path, &Careless(f64::NEG_INFINITY)).unwrap_err();
    assert!(error.to_string().contains("would not load"));
    let error = checkpoint::save(path.join("below"), &Careless(1.0)).unwrap_err();
    assert!(error.to_string().contains("cannot save"));
    assert_eq!(load().unwrap(), Number(0.1 + 0.2));

    let whole = fs::read_to_string(&path).unwrap();
    let edited = whole.replace("0.3", "0.4");
    for (text, cause) in [(&whole[..30], "truncated"), (&edited, "edited"), ("x,y", "not JSON")] {
        fs::write(&path, text).unwrap();
        assert!(load().unwrap_err().to_string().contains(cause));
    }
    fs::remove_dir_all(folder).unwrap();
}

#[test]
fn saved_work_keeps_the_verdict_on_the_run() {
    let run = by_batches::<f64>(|x| normal(&(x / 100.0)));
    let start = || start_with(&run, |x| [(x * 9.0).sin(), (x * 9.0).cos()]);
    let whole = start().finish().unwrap();
    assert!(whole.rows().all(|(_, row)| row.error == Err(regenmc::Withheld::Unmixed)), "{whole}");

    let shards = [0, 1, 2].map(|index| reloaded(start().shard(index, 3).unwrap()));
    assert_eq!(start().merge(shards).unwrap(), whole);
    let mut history = Vec::new();
    let keep = |progress: &Progress| {
        history.push(reloaded(progress.clone()));
        std::ops::ControlFlow::Continue(())
    };
    start().on_progress(keep).finish().unwrap();
    assert_eq!(start().resume(history.swap_remove(2)).unwrap().finish().unwrap(), whole);
}
