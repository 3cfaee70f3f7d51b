//! Includes, splices and macros resolved into nodes and jobs. The only layer of planning that
//! reads files.

mod graph;
mod job;
mod layout;
mod node;
mod problem;
mod sources;
mod submission;

use std::path::PathBuf;

pub use graph::Graph;
pub use job::*;
pub use layout::*;
pub use node::*;
pub use problem::Problem;
pub use sources::Sources;
pub use submission::*;

use crate::syntax::{Span, Text, Version};

/// What to read, and as whom.
#[derive(Clone, Debug)]
pub struct Request {
    /// DAG files as the user named them, or one submit file.
    pub files: Vec<PathBuf>,
    /// Absolute: where `condor_submit_dag` runs.
    pub run_dir: PathBuf,
    pub use_dag_dir: bool,
    pub version: Version,
}

pub struct Workflow {
    pub request: Request,
    pub sources: Sources,
    /// Indexed by [`NodeId`], in order of declaration.
    pub nodes: Vec<Node>,
    pub graph: Graph,
    /// The DAG text, for rewriting. The files of the request come first.
    pub scopes: Vec<Scope>,
    /// The CONFIG file that DAGMan would honour.
    pub config: Option<(PathBuf, Span)>,
    /// MAXJOBS by category, named as in [`Node::category`].
    pub throttles: Vec<(Text, u32, Span)>,
    /// The request named a submit file, which stands as a DAG of one node.
    pub lone_submit_file: bool,
    /// Faults in the DAG files. What could be read is still there.
    pub problems: Vec<Problem>,
}

impl Workflow {
    /// Fails only when a file of the request cannot be read.
    pub fn load(_request: Request) -> Result<Self, Problem> {
        todo!()
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }

    pub fn find(&self, _name: &str) -> Option<NodeId> {
        todo!()
    }

    /// Evaluates the node's submit description as for its first try. Nothing is kept, so that
    /// memory stays flat; callable from several threads.
    pub fn jobs(&self, _id: NodeId) -> Result<Vec<Job>, Unseen> {
        todo!()
    }

    /// All that a hook needs to evaluate the node again. `None` for SUBDAG and NOOP nodes.
    pub fn submission(&self, _id: NodeId) -> Option<Submission> {
        todo!()
    }
}
