//! Decisions and their reasons: fuse, pin, share, stage, order, pack.

pub mod blocker;
mod model;

pub use model::*;
