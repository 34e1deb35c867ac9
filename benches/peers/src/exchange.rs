//! Timing, and the traffic with the Python side.

use std::fs;
use std::hint::black_box;
use std::path::PathBuf;

use cpu_time::ProcessTime;

use crate::Result;

/// Our name among the contenders.
pub const OURS: &str = "regenmc";

/// A folder of named arrays, each a file of native `f64`.
pub struct Exchange(pub PathBuf);

impl Exchange {
    /// The row and the folder that the command line names.
    pub fn from_arguments() -> Result<(String, Self)> {
        match &std::env::args().collect::<Vec<_>>()[..] {
            [_, row, folder] => Ok((row.clone(), Self(folder.into()))),
            _ => Err("give a row and a folder, or start this with `run`".into()),
        }
    }

    pub fn read(&self, name: &str) -> Result<Vec<f64>> {
        let bytes = fs::read(self.0.join(name))?;
        Ok(bytes.as_chunks().0.iter().copied().map(f64::from_ne_bytes).collect())
    }

    pub fn write(&self, name: &str, values: impl IntoIterator<Item = f64>) -> Result {
        let bytes: Vec<u8> = values.into_iter().flat_map(f64::to_ne_bytes).collect();
        Ok(fs::write(self.0.join(name), bytes)?)
    }

    /// Prints a contender's time, and leaves its answer under its name.
    pub fn enter(&self, name: &str, seconds: f64, answer: impl IntoIterator<Item = f64>) -> Result {
        println!("{name}\t{seconds:e}");
        self.write(name, answer)
    }
}

/// The CPU seconds that the work takes in all threads, and its result.
pub fn timed<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let start = ProcessTime::now();
    let result = black_box(work());
    (start.elapsed().as_secs_f64(), result)
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[(times.len() - 1) / 2]
}

/// The median time of the calls that fill a second, and the last result.
pub fn repeated<T>(mut work: impl FnMut() -> T) -> (f64, T) {
    let mut times = Vec::new();
    loop {
        let (seconds, result) = timed(&mut work);
        times.push(seconds);
        if times.iter().sum::<f64>() > 1.0 {
            return (median(times), result);
        }
    }
}
