//! Decisions and their reasons: fuse, pin, share, stage, order, pack.

mod batch;
pub mod blocker;
mod cache;
mod capacity;
mod chain;
pub mod commands;
mod decision;
mod estimate;
mod facts;
mod fit;
mod fork;
mod join;
mod measure;
mod model;
mod order;
pub mod pairing;
mod partition;
mod profile;
mod temporary;
mod traffic;

pub use decision::{Decision, decide};
pub use measure::Measure;
pub use model::*;
pub use partition::{Basis, Unit};
pub use traffic::{Totals, Traffic, Volume};
