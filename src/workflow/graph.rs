//! Dependencies between nodes. `PARENT a... CHILD b...` stays one link and is never expanded.

use super::NodeId;
use crate::syntax::Span;

/// Every child waits for every parent. Splices are already replaced by their nodes.
#[derive(Clone, Copy, Debug)]
pub struct Link<'a> {
    pub parents: &'a [NodeId],
    pub children: &'a [NodeId],
    pub weak: bool,
    pub span: Span,
}

pub struct Graph {}

impl Graph {
    pub fn link_count(&self) -> usize {
        todo!()
    }

    pub fn link(&self, _index: u32) -> Link<'_> {
        todo!()
    }

    /// Links in which the node is a child.
    pub fn links_into(&self, _node: NodeId) -> &[u32] {
        todo!()
    }

    /// Links in which the node is a parent.
    pub fn links_from(&self, _node: NodeId) -> &[u32] {
        todo!()
    }

    /// May repeat a node that several links name.
    pub fn parents(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let links = self.links_into(node).iter();
        links.flat_map(|&link| self.link(link).parents).copied()
    }

    /// May repeat a node that several links name.
    pub fn children(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let links = self.links_from(node).iter();
        links.flat_map(|&link| self.link(link).children).copied()
    }

    /// Parents before children. Nodes on or after a cycle are left out.
    pub fn order(&self) -> &[NodeId] {
        todo!()
    }

    /// Distinct parent-child pairs.
    pub fn edge_count(&self) -> u64 {
        todo!()
    }
}
