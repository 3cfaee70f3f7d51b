//! Progress by original node, of a planned or a plain run.

mod bytes;
mod jobs;
mod last_run;
mod member;
mod node;
mod scripts;

pub use bytes::Bytes;
pub use jobs::JobRun;
pub use last_run::{DagState, LastRun};
pub use node::{NodeStatus, State, of_nodes};
