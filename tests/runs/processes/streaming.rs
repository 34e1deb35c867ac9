use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use regenmc::output::{CsvFile, CsvWriter};
use regenmc::run::Report;
use tempfile::tempdir;

use super::{child, task};
use crate::model::*;

fn stream(run: &TestRun, folder: &Path, every: u64, blocks: u64) -> Result<Report, String> {
    let estimation = start(run).on_progress(cancel_after(blocks));
    let report = estimation.stream_csv(every, folder.join("draws.csv"), folder.join("saved.json"));
    report.map_err(|error| error.to_string())
}

/// By the plain stream, which knows nothing of checkpoints.
fn unbroken(run: &TestRun) -> (Report, Vec<u8>) {
    let mut text = Vec::new();
    let mut csv = CsvWriter::new(&mut text, ["x", "x^2"]).unwrap();
    let report = start(run).stream(2, |chain, x| csv.write(chain, x)).unwrap();
    csv.finish().unwrap();
    (report, text)
}

fn ends_unbroken(run: &TestRun, folder: &Path) {
    let report = stream(run, folder, 2, u64::MAX).unwrap();
    assert!((report, fs::read(folder.join("draws.csv")).unwrap()) == unbroken(run));
}

#[test]
fn a_killed_stream_ends_as_an_unbroken_one() {
    let runs = [by_tours(normal).tours(40_000), by_batches(normal).steps(1 << 18)];
    if let Some(index) = task() {
        stream(&runs[index.parse::<usize>().unwrap()], Path::new("."), 2, u64::MAX).unwrap();
        return;
    }
    for (index, run) in runs.iter().enumerate() {
        let (folder, whole) = (tempdir().unwrap(), unbroken(run).1.len() as u64);
        let length = || folder.path().join("draws.csv").metadata().map_or(0, |file| file.len());
        let mut kills = 0;
        for life in 0..7 {
            let mut command = child(folder.path(), "exec \"$@\"", &index.to_string());
            let threads = (1 + life % 3).to_string();
            let mut process = command.env("RAYON_NUM_THREADS", threads).spawn().unwrap();
            // The first life ends as soon as there is a header, and most others inside a block.
            while length() <= whole * life / 7 && process.try_wait().unwrap().is_none() {
                thread::sleep(Duration::from_micros(100));
            }
            process.kill().unwrap();
            let status = process.wait().unwrap();
            assert!(status.success() || status.signal() == Some(9));
            kills += u32::from(!status.success());
        }
        assert!(kills > 0);
        ends_unbroken(run, folder.path());
    }
}

#[test]
fn a_full_disk_loses_nothing() {
    let run = by_tours(normal);
    if task().is_some() {
        assert!(stream(&run, Path::new("."), 2, u64::MAX).unwrap_err().contains("cannot write"));
        return;
    }
    let folder = tempdir().unwrap();
    let script = "trap '' XFSZ; ulimit -f 1001; exec \"$@\"";
    assert!(child(folder.path(), script, "").status().unwrap().success());
    ends_unbroken(&run, folder.path());
}

#[test]
fn a_cancelled_stream_goes_on_and_a_finished_one_stays() {
    let precise = by_tours(normal).tours(3000).precision(0.01, 50);
    for run in [&precise, &by_batches(normal)] {
        let folder = tempdir().unwrap();
        assert!(stream(run, folder.path(), 2, 3).unwrap().cancelled);
        ends_unbroken(run, folder.path());
        ends_unbroken(run, folder.path());
    }
}

#[test]
fn files_that_do_not_fit_are_refused_and_kept() {
    let (run, folder) = (by_tours(normal).tours(3000), tempdir().unwrap());
    let [draws, saved] = ["draws.csv", "saved.json"].map(|name| folder.path().join(name));
    let refused = |run: &TestRun, every, cause: &str| {
        let contents = || [&draws, &saved].map(|path| fs::read(path).ok());
        let (before, error) = (contents(), stream(run, folder.path(), every, 9).unwrap_err());
        assert!(error.contains(cause) && contents() == before, "{error}");
    };
    let in_use = CsvFile::create(&draws, ["x", "x^2"]).unwrap();
    refused(&run, 2, "another run");
    // As a killed process does, it lets go a little after the next has started.
    thread::spawn(|| {
        thread::sleep(Duration::from_millis(100));
        drop(in_use);
    });
    stream(&run, folder.path(), 2, 1).unwrap();
    refused(&run, 3, "thinning interval");
    refused(&by_tours(normal).tours(3000).seed(6), 2, "another seed");

    let text = fs::read_to_string(&draws).unwrap();
    for damaged in [&text[..text.len() - 1], &text.replacen("0.1", "0.2", 1)] {
        fs::write(&draws, damaged).unwrap();
        refused(&run, 2, "lacks draws");
    }
    fs::remove_file(&draws).unwrap();
    refused(&run, 2, "lacks draws");
    fs::write(&draws, text).unwrap();
    fs::remove_file(&saved).unwrap();
    refused(&run, 2, "no checkpoint");

    let message = |draws: &Path| start(&run).stream_csv(2, draws, &saved).unwrap_err().to_string();
    assert!(message(folder.path()).contains("no regular file"));
    assert!(message(&saved).contains("give each a path"));
    let error = start(&run).stream_csv(2, &draws, "/dev/null").unwrap_err().to_string();
    assert!(error.contains("a pipe or a device"), "{error}");
}
