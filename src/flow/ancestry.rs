//! Whether one node comes before another, in memory that is linear in the DAG's text.
//!
//! Two depth-first numberings, one down the graph and one up, settle nearly every question at
//! once. The rest take a search that those numbers prune.

use std::sync::{Mutex, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::workflow::{Graph, NodeId};

const UNORDERED: u32 = u32::MAX;
/// The most nodes that one search looks at.
const SEARCH_LIMIT: usize = 2_000;
const GLANCE_LIMIT: usize = 12;
/// Two nodes with more links than this each are compared only once.
const MANY_LINKS: usize = 256;

pub struct Ancestry<'w> {
    graph: &'w Graph,
    positions: Vec<u32>,
    numberings: OnceLock<[Vec<Label>; 2]>,
    /// Whether one hub is the parent of another, which is asked for each file between them.
    linked_hubs: Mutex<FxHashMap<(NodeId, NodeId), bool>>,
}

/// A vertex reaches those finished in `first..=last`, and none outside `lowest..=last`.
#[derive(Clone, Copy, Default)]
struct Label {
    lowest: u32,
    first: u32,
    last: u32,
}

impl<'w> Ancestry<'w> {
    pub fn new(graph: &'w Graph, node_count: usize) -> Self {
        let mut positions = vec![UNORDERED; node_count];
        for (position, node) in graph.order().iter().enumerate() {
            positions[node.index()] = position as u32;
        }
        Self {
            graph,
            positions,
            numberings: OnceLock::new(),
            linked_hubs: Mutex::default(),
        }
    }

    /// The node's place in [`Graph::order`]; `u32::MAX` on or after a cycle.
    pub fn position(&self, node: NodeId) -> u32 {
        self.positions[node.index()]
    }

    pub fn is_parent(&self, parent: NodeId, child: NodeId) -> bool {
        let (from, into) = (self.graph.links_from(parent), self.graph.links_into(child));
        let (few, many) = if from.len() < into.len() {
            (from, into)
        } else {
            (into, from)
        };
        let share_a_link = || few.iter().any(|link| many.binary_search(link).is_ok());
        if few.len() <= MANY_LINKS {
            return share_a_link();
        }
        let mut known = self
            .linked_hubs
            .lock()
            .expect("no holder of the lock panics");
        *known.entry((parent, child)).or_insert_with(share_a_link)
    }

    /// True only where that is certain.
    pub fn is_ancestor(&self, ancestor: NodeId, node: NodeId) -> bool {
        self.precedes(ancestor, node) == Some(true)
    }

    /// As [`Self::is_ancestor`], but gives up soon, for questions where a miss costs little.
    pub fn is_plainly_ancestor(&self, ancestor: NodeId, node: NodeId) -> bool {
        self.decide(ancestor, node, GLANCE_LIMIT) == Some(true)
    }

    /// Whether a path leads from `ancestor` to `node`. `None` on or after a cycle, and in the
    /// rare case that the search for one would take long.
    pub fn precedes(&self, ancestor: NodeId, node: NodeId) -> Option<bool> {
        self.decide(ancestor, node, SEARCH_LIMIT)
    }

    fn decide(&self, ancestor: NodeId, node: NodeId, limit: usize) -> Option<bool> {
        if self.position(ancestor) == UNORDERED || self.position(node) == UNORDERED {
            return None;
        }
        if self.position(ancestor) >= self.position(node) {
            return Some(false);
        }
        if self.is_parent(ancestor, node) {
            return Some(true);
        }
        if self.graph.links_from(ancestor).is_empty() || self.graph.links_into(node).is_empty() {
            return Some(false);
        }
        self.by_labels(ancestor, node)
            .or_else(|| self.search(ancestor, node, limit))
    }

    fn by_labels(&self, ancestor: NodeId, node: NodeId) -> Option<bool> {
        let [down, up] = self
            .numberings
            .get_or_init(|| [self.number(true), self.number(false)]);
        let (a, n) = (ancestor.index(), node.index());
        [(down[a], down[n]), (up[n], up[a])]
            .into_iter()
            .find_map(|(from, to)| {
                if to.last > from.last || to.lowest < from.lowest {
                    Some(false)
                } else {
                    (to.last >= from.first).then_some(true)
                }
            })
    }

    fn search(&self, ancestor: NodeId, node: NodeId, limit: usize) -> Option<bool> {
        let mut seen_links = FxHashSet::default();
        let mut pending = vec![node];
        let mut steps = 0;
        while let Some(node) = pending.pop() {
            for &link in self.graph.links_into(node) {
                steps += 1;
                let parents = self.graph.link(link).parents;
                for &parent in if seen_links.insert(link) {
                    parents
                } else {
                    &[]
                } {
                    steps += 1;
                    if self.position(parent) >= self.position(ancestor) {
                        match self.by_labels(ancestor, parent) {
                            Some(true) => return Some(true),
                            Some(false) => {}
                            None => pending.push(parent),
                        }
                    }
                    if steps > limit {
                        return None;
                    }
                }
            }
        }
        Some(false)
    }

    /// Links are vertices too, numbered after the nodes, so that none is expanded into pairs.
    fn number(&self, downward: bool) -> Vec<Label> {
        let (graph, node_count) = (self.graph, self.positions.len());
        let successor = |vertex: usize, index: usize| match vertex.checked_sub(node_count) {
            None => {
                let node = NodeId(vertex as u32);
                let links = if downward {
                    graph.links_from(node)
                } else {
                    graph.links_into(node)
                };
                links.get(index).map(|&link| node_count + link as usize)
            }
            Some(link) => {
                let link = graph.link(link as u32);
                let nodes = if downward {
                    link.children
                } else {
                    link.parents
                };
                nodes.get(index).map(|node| node.index())
            }
        };
        let mut labels = vec![Label::default(); node_count + graph.link_count()];
        let mut finished = 0;
        let mut stack: Vec<(u32, u32)> = Vec::new();
        let order = graph.order();
        for place in 0..order.len() {
            let start = order[if downward {
                place
            } else {
                order.len() - 1 - place
            }];
            stack.push((start.0, 0));
            while let Some((vertex, index)) = stack.pop() {
                let here = vertex as usize;
                if index == 0 {
                    if labels[here].first != 0 {
                        continue;
                    }
                    (labels[here].first, labels[here].lowest) = (finished + 1, finished + 1);
                } else if let Some(previous) = successor(here, index as usize - 1)
                    && labels[previous].first != 0
                {
                    labels[here].lowest = labels[here].lowest.min(labels[previous].lowest);
                }
                let Some(next) = successor(here, index as usize) else {
                    finished += 1;
                    labels[here].last = finished;
                    continue;
                };
                stack.push((vertex, index + 1));
                if self.positions.get(next) != Some(&UNORDERED) {
                    stack.push((next as u32, 0));
                }
            }
        }
        labels.truncate(node_count);
        labels.shrink_to_fit();
        labels
    }
}
