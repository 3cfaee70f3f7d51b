//! Dependencies between nodes. `PARENT a... CHILD b...` stays one link and is never expanded.

use rustc_hash::FxHashMap;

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

#[derive(Default)]
pub struct Graph {
    links: Vec<StoredLink>,
    /// Each link's parents, then its children; each run sorted and without repeats.
    members: Vec<NodeId>,
    into: Adjacency,
    from: Adjacency,
    order: Vec<NodeId>,
}

/// Its members start where those of the link before it end.
struct StoredLink {
    first_child: u32,
    end: u32,
    weak: bool,
    span: Span,
}

#[derive(Default)]
struct Adjacency {
    starts: Vec<u32>,
    links: Vec<u32>,
}

impl Adjacency {
    fn new(graph: &Graph, nodes: usize, side: impl Fn(Link<'_>) -> &[NodeId]) -> Self {
        let mut starts = vec![0u32; nodes + 1];
        let sides = (0..graph.link_count() as u32).map(|index| (index, side(graph.link(index))));
        for node in sides.clone().flat_map(|(_, members)| members) {
            starts[node.index()] += 1;
        }
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut links = vec![0; total as usize];
        for (index, members) in sides.rev() {
            for node in members {
                starts[node.index()] -= 1;
                links[starts[node.index()] as usize] = index;
            }
        }
        Self { starts, links }
    }

    fn of(&self, node: NodeId) -> &[u32] {
        &self.links[self.starts[node.index()] as usize..self.starts[node.index() + 1] as usize]
    }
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
        self.into = Adjacency::new(self, nodes, |link| link.children);
        self.from = Adjacency::new(self, nodes, |link| link.parents);
        let ids = (0..nodes as u32).map(NodeId);
        let mut open_links: Vec<u32> = ids
            .clone()
            .map(|node| self.links_into(node).len() as u32)
            .collect();
        let mut open_parents: Vec<u32> = (0..self.link_count() as u32)
            .map(|link| self.link(link).parents.len() as u32)
            .collect();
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
        self.into.of(node)
    }

    /// Links in which the node is a parent.
    pub fn links_from(&self, node: NodeId) -> &[u32] {
        self.from.of(node)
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
        /// Parents that share their wide links share the count of those.
        const WIDE: usize = 64;
        let nodes = self.from.starts.len().saturating_sub(1);
        let mut wide_counts = FxHashMap::<Vec<u32>, usize>::default();
        let distinct = |mut children: Vec<NodeId>| {
            children.sort_unstable();
            children.dedup();
            children.len()
        };
        let children = |link: &u32| self.link(*link).children;
        let counts = (0..nodes as u32).map(|parent| match self.links_from(NodeId(parent)) {
            [] => 0,
            [only] => children(only).len(),
            links => {
                let (wide, narrow): (Vec<u32>, Vec<u32>) =
                    links.iter().partition(|link| children(link).len() >= WIDE);
                let is_new = |child: &NodeId| {
                    wide.iter()
                        .all(|link| children(link).binary_search(child).is_err())
                };
                let others = distinct(
                    narrow
                        .iter()
                        .flat_map(children)
                        .copied()
                        .filter(is_new)
                        .collect(),
                );
                others
                    + *wide_counts.entry(wide).or_insert_with_key(|wide| {
                        distinct(wide.iter().flat_map(children).copied().collect())
                    })
            }
        });
        counts.map(|count| count as u64).sum()
    }
}
