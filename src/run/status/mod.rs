//! Progress by original node, of a planned or a plain run.

mod bytes;
mod last_run;
mod node;
mod scripts;

pub use bytes::Bytes;
pub use last_run::{DagState, JobRun, LastRun};
pub use node::{NodeStatus, State, of_nodes};
