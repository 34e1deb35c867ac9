//! Tests that need a process of their own, to kill it, limit it or redirect its output.

#[cfg(all(feature = "diagnostics", feature = "plot"))]
mod memory;
#[cfg(feature = "plot")]
mod saving;
mod streaming;

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

/// What the parent asked for, if this process is a [`child`].
fn task() -> Option<String> {
    env::var("REGENMC_TEST_TASK").ok()
}

/// Runs the calling test again in `folder`, where the shell `script` names it `"$@"`.
fn child(folder: &Path, script: &str, task: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script, "sh"]).arg(env::current_exe().unwrap());
    command.args(["--exact", "--nocapture", std::thread::current().name().unwrap()]);
    command.env("REGENMC_TEST_TASK", task).current_dir(folder).stdout(Stdio::null());
    command
}
