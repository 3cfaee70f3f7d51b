//! Decisions and their reasons: fuse, pin, share, stage, order, pack.

pub mod advice;
mod batch;
pub mod blocker;
mod cache;
mod capacity;
mod chain;
pub mod commands;
mod decision;
mod estimate;
mod facts;
mod family;
mod fit;
mod fork;
mod join;
mod measure;
mod model;
mod order;
pub mod pairing;
mod partition;
mod profile;
pub mod reason;
pub mod summary;
mod temporary;
mod traffic;
mod verdict;
mod yaml;

pub use cache::MOST_PINNED_READERS;
pub use decision::{Decision, decide};
pub use fit::Obstacle;
pub use measure::Measure;
pub use model::*;
pub use partition::{Basis, Unit};
pub use profile::MAX_NODE_JOBS;
pub use traffic::{Totals, Traffic, Volume};
pub use verdict::Verdict;
