//! What a plan decides, as `emit` takes it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::syntax::Text;
use crate::workflow::NodeId;

/// The most nodes in a group, which bounds the work of one hook.
pub const MAX_GROUP_NODES: usize = 64;

/// Paths are lexically normal, and absolute or relative to the run directory.
#[derive(Debug, Default)]
pub struct Plan {
    /// Nodes in no group run exactly as written.
    pub groups: Vec<Group>,
    /// The PRIORITY to give each node, the user's own included; indexed by node.
    pub priorities: Vec<i32>,
    pub temporaries: Vec<Temporary>,
}

/// Nodes that are bound late. The first one to start runs ahead through the others.
#[derive(Clone, Debug, Default)]
pub struct Group {
    /// Parents before children. A single node is here to be pinned, staged or placed.
    pub nodes: Vec<NodeId>,
    /// Several nodes have no parent in the group. They have the same parents outside it, and
    /// all stand in the first scope.
    pub several_roots: bool,
    /// A member, and a parent outside the group that may be unfinished when the group starts.
    pub awaited: Vec<(NodeId, NodeId)>,
    /// How many steps may run side by side, if the machine has room. 0 and 1 mean one.
    pub lanes: u32,
    /// No step starts later than this into a job; `None` for `limits.runtime`.
    pub budget: Option<Duration>,
    /// Scratch space for one job, where sizes are known; else the steps' requests add up.
    pub disk_kib: Option<u64>,
    /// Outputs and shared inputs to leave in the machine's cache.
    pub cached: Vec<Cached>,
    /// The node's own submit description runs, with only its placement changed.
    pub placed_only: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cached {
    pub path: Text,
    /// Nodes of other groups that read it.
    pub reader_count: u32,
}

/// A file that the workflow both makes and reads, and that the user does not want to keep.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Temporary {
    pub path: Text,
    /// Every node that writes it, or may.
    pub producers: Vec<NodeId>,
    pub readers: Vec<NodeId>,
    /// Other nodes that must succeed before it is deleted; `None` for the whole workflow.
    pub guards: Option<Vec<NodeId>>,
    /// One group makes and reads it, so it returns only if a reader does not succeed.
    pub stays_on_machine: bool,
}

impl Temporary {
    /// The nodes that may need the file.
    pub fn outlives(&self) -> impl Iterator<Item = &NodeId> {
        self.readers.iter().chain(self.guards.iter().flatten())
    }
}
