//! Decisions and their reasons: fuse, pin, share, stage, order, pack.

pub mod blocker;
pub mod commands;
mod model;
pub mod pairing;

pub use model::*;
