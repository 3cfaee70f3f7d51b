//! DAGMan's nodes log: its events, and what they say of each node.

mod event;
mod parse;
mod reader;
#[cfg(test)]
mod tests;
mod tracker;

pub use event::{Event, EventKind, Exit, JobId, Usage};
pub use reader::NodesLog;
pub use tracker::{NodeProgress, Phase, Tracker};
