//! Draws, progress, shards and checkpoints.
#![cfg(feature = "std")]

mod draws;
mod model;
mod progress;
mod shards;
