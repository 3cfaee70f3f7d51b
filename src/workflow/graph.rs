//! Dependencies between nodes. `PARENT a... CHILD b...` stays one link and is never expanded.

use rustc_hash::FxHashMap;

use super::{Lists, NodeId};
use crate::syntax::Span;

/// From this many children on, a link is searched rather than walked.
const WIDE_LINK: usize = 64;

/// Every child waits for every parent. Splices are already replaced by their nodes.
#[derive(Clone, Copy, Debug)]
pub struct Link<'a> {
    pub parents: &'a [NodeId],
    pub children: &'a [NodeId],
    pub weak: bool,
    pub span: Span,
}

#[derive(Default)]
pub struct Graph {
    links: Vec<StoredLink>,
    /// Each link's parents, then its children; each run sorted and without repeats.
    members: Vec<NodeId>,
    into: Lists,
    from: Lists,
    node_count: usize,
    order: Vec<NodeId>,
}

/// Its members start where those of the link before it end.
struct StoredLink {
    first_child: u32,
    end: u32,
    weak: bool,
    span: Span,
}

impl Graph {
    pub(super) fn add(&mut self, link: Link) {
        self.members.extend(link.parents);
        let first_child = self.members.len() as u32;
        self.members.extend(link.children);
        let end = self.members.len() as u32;
        self.links.push(StoredLink {
            first_child,
            end,
            weak: link.weak,
            span: link.span,
        });
    }

    /// Indexes and sorts, once every link is there.
    pub(super) fn finish(&mut self, nodes: usize) {
        self.node_count = nodes;
        self.into = self.links_by_node(|link| link.children);
        self.from = self.links_by_node(|link| link.parents);
        let ids = (0..nodes as u32).map(NodeId);
        let mut open_links: Vec<u32> = ids
            .clone()
            .map(|node| self.links_into(node).len() as u32)
            .collect();
        let mut open_parents: Vec<u32> =
            self.links().map(|link| link.parents.len() as u32).collect();
        let mut order: Vec<NodeId> = ids.filter(|node| open_links[node.index()] == 0).collect();
        let mut next = 0;
        while let Some(&node) = order.get(next) {
            next += 1;
            for &link in self.links_from(node) {
                open_parents[link as usize] -= 1;
                if open_parents[link as usize] > 0 {
                    continue;
                }
                for &child in self.link(link).children {
                    open_links[child.index()] -= 1;
                    if open_links[child.index()] == 0 {
                        order.push(child);
                    }
                }
            }
        }
        self.order = order;
    }

    fn links_by_node(&self, side: fn(Link<'_>) -> &[NodeId]) -> Lists {
        let pairs = self
            .links()
            .zip(0..)
            .flat_map(|(link, index)| side(link).iter().map(move |node| (node.index(), index)));
        Lists::new(self.node_count, pairs)
    }

    pub fn links(&self) -> impl Iterator<Item = Link<'_>> + Clone {
        (0..self.links.len() as u32).map(|index| self.link(index))
    }

    pub fn link_count(&self) -> usize {
        self.links.len()
    }

    /// Its parents and its children are each sorted and without repeats.
    pub fn link(&self, index: u32) -> Link<'_> {
        let link = &self.links[index as usize];
        let start = index
            .checked_sub(1)
            .map_or(0, |before| self.links[before as usize].end);
        Link {
            parents: &self.members[start as usize..link.first_child as usize],
            children: &self.members[link.first_child as usize..link.end as usize],
            weak: link.weak,
            span: link.span,
        }
    }

    /// Links in which the node is a child.
    pub fn links_into(&self, node: NodeId) -> &[u32] {
        self.into.get(node.index())
    }

    /// Links in which the node is a parent.
    pub fn links_from(&self, node: NodeId) -> &[u32] {
        self.from.get(node.index())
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
        &self.order
    }

    /// Distinct parent-child pairs.
    pub fn edge_count(&self) -> u64 {
        let mut shared_counts = FxHashMap::<Vec<u32>, usize>::default();
        let counts =
            (0..self.node_count as u32).map(|parent| match self.links_from(NodeId(parent)) {
                [] => 0,
                &[only] => self.link(only).children.len(),
                links => {
                    // What several parents have in common is counted once for all of them.
                    let (mut shared, own): (Vec<u32>, Vec<u32>) =
                        links.iter().partition(|&&index| {
                            let link = self.link(index);
                            link.parents.len() > 1 && link.children.len() >= WIDE_LINK
                        });
                    shared.sort_by_key(|&link| self.link(link).children.len());
                    self.children_beyond(&own, &shared)
                        + *shared_counts.entry(shared).or_insert_with_key(|shared| {
                            shared.split_last().map_or(0, |(&widest, others)| {
                                self.link(widest).children.len()
                                    + self.children_beyond(others, &[widest])
                            })
                        })
                }
            });
        counts.map(|count| count as u64).sum()
    }

    /// How many distinct children `links` have that none of `counted` has.
    fn children_beyond(&self, links: &[u32], counted: &[u32]) -> usize {
        let children = |&link: &u32| self.link(link).children;
        let is_new = |child: &NodeId| {
            counted
                .iter()
                .all(|link| children(link).binary_search(child).is_err())
        };
        let mut found: Vec<_> = links
            .iter()
            .flat_map(children)
            .copied()
            .filter(is_new)
            .collect();
        found.sort_unstable();
        found.dedup();
        found.len()
    }
}
