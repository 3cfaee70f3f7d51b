//! What became of each link.

use super::cache::can_pin;
use super::fit::{self, Obstacle};
use super::{Decision, MAX_GROUP_NODES, estimate};
use crate::flow::{Edge, Traits};
use crate::workflow::NodeId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Verdict {
    Fused,
    /// Two jobs, of which the second prefers the first one's machine.
    Pinned(Obstacle),
    Apart(Obstacle),
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Fused => "fused",
            Self::Pinned(_) => "pinned",
            Self::Apart(_) => "apart",
        }
    }

    pub fn obstacle(self) -> Option<Obstacle> {
        match self {
            Self::Fused => None,
            Self::Pinned(obstacle) | Self::Apart(obstacle) => Some(obstacle),
        }
    }
}

impl Decision<'_> {
    /// For a parent and its child, or a producer and its consumer.
    pub fn verdict(&self, parent: NodeId, child: NodeId) -> Verdict {
        if self.partition.leader(parent) == self.partition.leader(child) {
            return Verdict::Fused;
        }
        let obstacle = self.obstacle(parent, child);
        match self.facts.settings.scratch.is_some() && self.could_pin(parent, child) {
            true => Verdict::Pinned(obstacle),
            false => Verdict::Apart(obstacle),
        }
    }

    /// The name of the verdict on one file.
    pub fn outcome(&self, edge: &Edge) -> &'static str {
        if self.partition.leader(edge.producer) == self.partition.leader(edge.consumer) {
            "fused"
        } else if self.facts.settings.scratch.is_some() && can_pin(&self.facts, edge) {
            "pinned"
        } else {
            "apart"
        }
    }

    /// Whether `scratch` keeps, or would keep, some file between the two on one machine.
    pub fn could_pin(&self, parent: NodeId, child: NodeId) -> bool {
        self.facts
            .edges
            .between(parent, child)
            .iter()
            .any(|edge| can_pin(&self.facts, edge))
    }

    fn obstacle(&self, parent: NodeId, child: NodeId) -> Obstacle {
        let facts = &self.facts;
        if !facts.flow.ancestry.is_parent(parent, child) {
            return Obstacle::Indirect;
        }
        if let Err(obstacle) =
            fit::link(facts, parent, child).and_then(|()| fit::load(facts, &[parent, child], 1, 1))
        {
            return obstacle;
        }
        if self.partition.unpaired.contains_key(&child) {
            return Obstacle::Unpaired;
        }
        let (above, below) = (self.partition.unit(parent), self.partition.unit(child));
        let graph = &facts.workflow.graph;
        let parents = facts.parents(child);
        let is_only_child = graph.children(parent).all(|other| other == child);
        let is_outside = |&other: &NodeId| {
            !above.nodes.contains(&other) && facts.depth(other) >= facts.depth(above.nodes[0])
        };
        let is_join = parents
            .as_ref()
            .is_none_or(|parents| parents.iter().any(is_outside));
        if !is_join && is_only_child {
            let both = [&above.nodes[..], &below.nodes[..]].concat();
            if let Err(obstacle) =
                fit::group(facts, &both, above.root_count.into(), above.nodes.len())
            {
                return obstacle;
            }
        }
        let files = facts.edges.between(parent, child);
        let sizes = files.iter().map(|edge| facts.sizes.bytes(edge.file));
        let bytes = sizes
            .reduce(|sum, bytes| Some(sum?.saturating_add(bytes?)))
            .flatten();
        let (is_sized, is_light) = (
            bytes.is_some(),
            bytes.is_some_and(|bytes| bytes < estimate::HEAVY_BYTES),
        );
        let is_bare = files.is_empty()
            && !facts
                .flow
                .traits(parent)
                .any(Traits::AUTOMATIC | Traits::IN_PLACE);
        let is_hub = parents
            .as_ref()
            .is_none_or(|parents| parents.len() >= MAX_GROUP_NODES);
        let is_known =
            is_sized && estimate::is_timed(facts, above) && estimate::is_timed(facts, below);
        let is_settled =
            is_known || is_light || is_bare || is_hub || facts.profile(child).job_count > 1;
        match (
            is_join || parents.is_some_and(|parents| parents.len() > 1) && is_only_child,
            is_settled,
        ) {
            (true, true) => Obstacle::JoinCostly,
            (true, false) => Obstacle::JoinUnknown,
            (false, true) => Obstacle::ForkCostly,
            (false, false) => Obstacle::ForkUnknown,
        }
    }
}
