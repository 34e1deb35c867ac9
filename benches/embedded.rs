//! The tracker that fits its own kernel, in `f32` on 200 sets of readings each, against exact answers.
//!
//!     cargo bench --bench embedded --no-default-features [-- SETS]

#[path = "common/devices.rs"]
mod devices;

use devices::{Beacons, Calibration, Readings, Score, score};

fn rows<T: Readings + Clone>(target: &str, [first, second]: [&str; 2], sets: u64) {
    for (start, cold) in [("the last fit", false), ("nothing", true)] {
        let Score { distances, calls } = score::<T>(sets, cold, u64::from(cold));
        let [fit, all] = calls.map(|calls| {
            format!("{} ({})", calls.iter().sum::<u64>() / sets, calls.iter().max().unwrap())
        });
        for (name, distances) in [first, second, "log Z"].iter().zip(distances) {
            let beyond = |limit| distances.iter().filter(|z| z.abs() > limit).count();
            let (shown, wrong) = (distances.len(), beyond(5.0));
            let covered = 100.0 * (shown - beyond(1.96)) as f64 / shown as f64;
            println!(
                "| {target} | {start} | {name} | {shown} | {covered:.1}% | {wrong} | {fit} | {all} |"
            );
        }
    }
}

fn main() {
    let sets = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(200);
    println!(
        "| Target | From | Estimate | Error bars | Covered | Wrong | Calls to fit (most) | In all |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    rows::<Calibration>("calibration", ["gain", "offset"], sets);
    rows::<Beacons>("beacons", ["P(north)", "x"], sets);
}
