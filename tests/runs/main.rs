//! Draws, progress, shards and checkpoints.
#![cfg(feature = "std")]

#[cfg(feature = "json")]
mod checkpoints;
mod draws;
mod model;
mod progress;
mod shards;
#[cfg(feature = "json")]
mod version1;
