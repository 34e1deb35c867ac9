//! Draws, progress, shards and checkpoints.
#![cfg(feature = "std")]

#[cfg(feature = "json")]
mod checkpoints;
mod draws;
mod model;
#[cfg(feature = "json")]
mod own_forms;
#[cfg(all(target_os = "linux", feature = "csv", feature = "json"))]
mod processes;
mod progress;
#[cfg(feature = "json")]
mod rewritten;
mod shards;
#[cfg(feature = "json")]
mod versions;
