//! Finds a node by its name, without a second copy of the names.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::{Node, NodeId};

/// Open addressing, sized once: the number of nodes is known before the first is declared.
pub(super) struct Names {
    /// Part of the hash, and the id plus one; zero is free.
    slots: Vec<(u32, u32)>,
}

impl Names {
    pub fn with_room_for(nodes: usize) -> Self {
        Self {
            slots: vec![(0, 0); (nodes + nodes / 2 + 2).next_power_of_two()],
        }
    }

    pub fn find(&self, name: &str, nodes: &[Node]) -> Option<NodeId> {
        self.probe(name, nodes).ok()
    }

    /// Gives the name to the node that is added next, or returns the one that has it.
    pub fn claim(&mut self, name: &str, nodes: &[Node]) -> Option<NodeId> {
        let found = self.probe(name, nodes);
        if let Err((slot, tag)) = found {
            self.slots[slot] = (tag, nodes.len() as u32 + 1);
        }
        found.ok()
    }

    fn probe(&self, name: &str, nodes: &[Node]) -> Result<NodeId, (usize, u32)> {
        let hash = FxBuildHasher.hash_one(name);
        let (mut slot, tag) = (hash as usize, (hash >> 32) as u32);
        loop {
            slot &= self.slots.len() - 1;
            match self.slots[slot] {
                (_, 0) => return Err((slot, tag)),
                (found, id) if found == tag && nodes[id as usize - 1].name == name => {
                    return Ok(NodeId(id - 1));
                }
                _ => slot += 1,
            }
        }
    }
}
