//! Everything that decisions are made from.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::bar::Bar;
use super::long_lists::LongLists;
use super::profile::Profile;
use super::scripts::Scripts;
use crate::flow::{Disk, Edges, FileId, Flow, Hints, Kind, Sizes, Traits, path};
use crate::settings::{PoolShape, Settings};
use crate::syntax::Text;
use crate::workflow::{NodeId, NodeKind, Workflow};

/// A node with more parents or children than this is a hub, and is never fused across them.
const MOST_NEIGHBOURS: usize = 128;

pub type Nodes = SmallVec<[NodeId; 4]>;

pub fn distinct(nodes: impl Iterator<Item = NodeId>) -> Nodes {
    let mut nodes: Nodes = nodes.collect();
    nodes.sort_unstable();
    nodes.dedup();
    nodes
}

pub struct Facts<'w> {
    pub workflow: &'w Workflow,
    pub settings: &'w Settings,
    pub pool: &'w PoolShape,
    pub flow: Flow<'w>,
    pub edges: Edges,
    pub sizes: Sizes,
    profiles: Vec<Profile>,
    /// The longest path from a node without parents.
    depths: Vec<u32>,
    /// Jobs at each depth.
    widths: Vec<u32>,
    /// Categories with more nodes than their MAXJOBS.
    throttled: FxHashSet<Text>,
    /// Some ancestor may have failed or not yet run when a node starts.
    loosely_ordered: bool,
    /// The children of WEAK links.
    weak_children: FxHashSet<NodeId>,
    /// For a node with more links into it than a hub has parents: the first with the same links.
    first_alike: FxHashMap<NodeId, NodeId>,
    /// The traits of the nodes that come after all others, or run beside them.
    pub last_traits: Traits,
    /// The DAG lists or counts its nodes, so none can be added.
    observed: bool,
    pub(super) scripts: Scripts,
    pub(super) long_lists: LongLists,
    pub(super) remaining: OnceLock<super::estimate::Remaining>,
}

impl<'w> Facts<'w> {
    pub fn gather(
        workflow: &'w Workflow,
        hints: Hints<'w>,
        pool: &'w PoolShape,
        disk: &dyn Disk,
    ) -> Self {
        let mut profiles = Vec::with_capacity(workflow.nodes.len());
        let flow = Flow::scan(
            workflow,
            Some(hints),
            |kept: &mut Vec<Profile>, id, jobs| kept.push(Profile::new(workflow, hints, id, jobs)),
            |kept| profiles.extend(kept),
        );
        if is_plan_an_input(&flow, &profiles) {
            for profile in profiles
                .iter_mut()
                .filter(|profile| profile.can_be_placed())
            {
                (profile.bar, profile.can_run) = (Some(Bar::PlanIsInput), false);
            }
        }
        let edges = Edges::trace(&flow, disk);
        let depths = depths(workflow);
        let mut widths = vec![
            0u32;
            depths
                .iter()
                .max()
                .map_or(0, |&deepest| deepest as usize + 1)
        ];
        for (profile, &depth) in profiles.iter().zip(&depths) {
            widths[depth as usize] = widths[depth as usize].saturating_add(profile.job_count);
        }
        let unordered = workflow.ids().filter(|&node| {
            matches!(
                workflow.node(node).kind,
                NodeKind::Final | NodeKind::Service
            )
        });
        let sizes = Sizes::new(&flow, &edges, hints.settings, disk);
        let long_lists = LongLists::new(&flow, &sizes);
        Self {
            last_traits: unordered.fold(Traits::NONE, |traits, node| traits | flow.traits(node)),
            workflow,
            settings: hints.settings,
            pool,
            sizes,
            flow,
            edges,
            profiles,
            depths,
            widths,
            throttled: throttled(workflow),
            loosely_ordered: is_loosely_ordered(workflow),
            weak_children: workflow
                .graph
                .links()
                .filter(|link| link.weak)
                .flat_map(|link| link.children)
                .copied()
                .collect(),
            first_alike: first_alike(workflow),
            observed: super::is_observed(workflow),
            long_lists,
            scripts: Scripts::read(workflow, hints.settings, disk),
            remaining: OnceLock::new(),
        }
    }

    pub fn nodes(&self) -> impl Iterator<Item = NodeId> + Clone + use<> {
        self.workflow.ids()
    }

    pub fn profile(&self, node: NodeId) -> &Profile {
        &self.profiles[node.index()]
    }

    pub fn depth(&self, node: NodeId) -> u32 {
        self.depths[node.index()]
    }

    /// How many jobs compete with the node for slots, itself included.
    pub fn width(&self, node: NodeId) -> u32 {
        self.widths[self.depth(node) as usize].max(1)
    }

    /// The node's category, if its MAXJOBS can ever hold a node back.
    pub fn throttle(&self, node: NodeId) -> Option<&Text> {
        let category = self.workflow.node(node).control().category.as_ref();
        category.filter(|&category| self.throttled.contains(category))
    }

    /// Sorted and distinct; `None` for a hub.
    pub fn parents(&self, node: NodeId) -> Option<Nodes> {
        self.neighbours(self.workflow.graph.links_into(node), |link| {
            self.workflow.graph.link(link).parents
        })
    }

    /// Sorted and distinct; `None` for a hub.
    pub fn children(&self, node: NodeId) -> Option<Nodes> {
        self.neighbours(self.workflow.graph.links_from(node), |link| {
            self.workflow.graph.link(link).children
        })
    }

    fn neighbours(&self, links: &[u32], side: impl Fn(u32) -> &'w [NodeId]) -> Option<Nodes> {
        let mut nodes = Nodes::new();
        for &link in links {
            let more = side(link);
            if nodes.len() + more.len() > MOST_NEIGHBOURS {
                return None;
            }
            nodes.extend_from_slice(more);
        }
        nodes.sort_unstable();
        nodes.dedup();
        Some(nodes)
    }

    /// May miss a distant ancestor, which only leaves some nodes unfused.
    pub fn is_before(&self, other: NodeId, node: NodeId) -> bool {
        self.flow.ancestry.is_plainly_ancestor(other, node)
    }

    /// Whether `other` has certainly succeeded by the time that `root` starts.
    pub fn has_succeeded_before(&self, other: NodeId, root: NodeId) -> bool {
        self.workflow.node(other).done
            || if self.loosely_ordered {
                self.flow.ancestry.is_parent(other, root) && !self.weak_children.contains(&root)
            } else {
                self.depth(other) < self.depth(root) && self.is_before(other, root)
            }
    }

    /// Equal for nodes with the same parents. `None` if a leading node could not be given them.
    pub fn parentage(&self, node: NodeId) -> Option<SmallVec<[u32; 4]>> {
        if self.observed
            || self.workflow.node(node).scope != 0
            || self.weak_children.contains(&node)
        {
            return None;
        }
        // The marks at the end keep the three forms apart.
        Some(if let Some(first) = self.first_alike.get(&node) {
            smallvec![first.0, u32::MAX, u32::MAX]
        } else if let Some(parents) = self.parents(node) {
            parents.iter().map(|parent| parent.0).collect()
        } else {
            let links = self.workflow.graph.links_into(node);
            links.iter().copied().chain([u32::MAX]).collect()
        })
    }

    /// The known bytes that `consumer` reads from the given producers.
    pub fn bytes_from(&self, consumer: NodeId, is_producer: impl Fn(NodeId) -> bool) -> u64 {
        let edges = self
            .edges
            .to(consumer)
            .iter()
            .filter(|edge| is_producer(edge.producer));
        edges
            .filter_map(|edge| self.sizes.bytes(edge.file))
            .fold(0, u64::saturating_add)
    }

    pub fn is_called_temporary(&self, file: FileId) -> bool {
        self.settings.is_temporary(self.flow.path(file))
    }

    pub fn are_together(&self, first: NodeId, second: NodeId) -> bool {
        self.profile(first).together_list.is_some()
            && self.profile(first).together_list == self.profile(second).together_list
    }
}

fn is_plan_an_input(flow: &Flow, profiles: &[Profile]) -> bool {
    let request = &flow.workflow.request;
    let run_dir = flow.workflow.run_dir();
    let dag = path::resolve("", run_dir, &request.files[0].to_string_lossy());
    let above = path::above(&dag);
    let spelled = above.map(|dir| path::resolve(run_dir, "", dir));
    let upward =
        (1..run_dir.matches('/').count()).map(|levels| vec![".."; levels].join("/").into());
    let mut readers = spelled
        .chain(upward)
        .filter_map(|dir| flow.find(&dir))
        .flat_map(|dir| flow.readers(dir));
    readers.any(|read| read.kind == Kind::Input && profiles[read.node.index()].transfers)
}

fn depths(workflow: &Workflow) -> Vec<u32> {
    let graph = &workflow.graph;
    let (mut of_nodes, mut of_links) = (vec![0; workflow.nodes.len()], vec![0; graph.link_count()]);
    for &node in graph.order() {
        let depth = graph
            .links_into(node)
            .iter()
            .map(|&link| of_links[link as usize])
            .max()
            .unwrap_or(0);
        of_nodes[node.index()] = depth;
        for &link in graph.links_from(node) {
            of_links[link as usize] = of_links[link as usize].max(depth + 1);
        }
    }
    of_nodes
}

fn first_alike(workflow: &Workflow) -> FxHashMap<NodeId, NodeId> {
    let mut firsts = FxHashMap::default();
    let linked = workflow
        .ids()
        .map(|node| (node, workflow.graph.links_into(node)));
    let hubs = linked.filter(|(_, links)| links.len() > MOST_NEIGHBOURS);
    hubs.map(|(node, links)| (node, *firsts.entry(links).or_insert(node)))
        .collect()
}

fn throttled(workflow: &Workflow) -> FxHashSet<Text> {
    let mut node_counts = FxHashMap::<&Text, u32>::default();
    for category in workflow
        .nodes
        .iter()
        .filter_map(|node| node.control().category.as_ref())
    {
        *node_counts.entry(category).or_default() += 1;
    }
    let binding = workflow
        .throttles
        .iter()
        .filter(|throttle| node_counts.get(&throttle.category) > Some(&throttle.limit));
    binding.map(|throttle| throttle.category.clone()).collect()
}

fn is_loosely_ordered(workflow: &Workflow) -> bool {
    let is_done = |&node: &NodeId| workflow.node(node).done;
    workflow.graph.links().any(|link| {
        link.weak || link.children.iter().any(is_done) && !link.parents.iter().all(is_done)
    })
}
