//! Which nodes share a job, so far.
//!
//! Every parent that a member has outside its unit precedes the unit's roots, or is awaited and
//! in a sealed unit that itself waits only for such nodes. So no path leaves a unit and comes
//! back, and the units form no cycle.

use std::time::Duration;

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::facts::{Facts, Nodes};
use super::pairing::Unpaired;
use crate::workflow::NodeId;

/// Why a unit's nodes are together. A later reason replaces an earlier one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Basis {
    /// It costs no parallelism.
    #[default]
    Chain,
    /// Known sizes and times say that it pays.
    Estimate,
    /// The settings ask for it.
    Together,
    /// They share a large input.
    Batch,
}

#[derive(Clone, Debug, Default)]
pub struct Unit {
    /// Roots first, then parents before children. Empty once merged into another.
    pub nodes: Nodes,
    pub root_count: u8,
    pub lanes: u8,
    pub basis: Basis,
    /// It awaits or is awaited, and may not grow.
    pub sealed: bool,
}

impl Unit {
    pub fn roots(&self) -> &[NodeId] {
        &self.nodes[..self.root_count.into()]
    }
}

/// A unit is known by its first root.
pub struct Partition {
    leaders: Vec<NodeId>,
    units: Vec<Unit>,
    pub awaited: FxHashMap<NodeId, Vec<(NodeId, NodeId)>>,
    pub budgets: FxHashMap<NodeId, Duration>,
    /// By the later of two multi-job nodes.
    pub unpaired: FxHashMap<NodeId, Unpaired>,
}

impl Partition {
    pub fn new(facts: &Facts) -> Self {
        let alone = |node| Unit {
            nodes: smallvec![node],
            root_count: 1,
            lanes: 1,
            ..Unit::default()
        };
        Self {
            leaders: facts.nodes().collect(),
            units: facts.nodes().map(alone).collect(),
            awaited: FxHashMap::default(),
            budgets: FxHashMap::default(),
            unpaired: FxHashMap::default(),
        }
    }

    pub fn leader(&self, node: NodeId) -> NodeId {
        self.leaders[node.index()]
    }

    pub fn unit(&self, node: NodeId) -> &Unit {
        &self.units[self.leader(node).index()]
    }

    pub fn units(&self) -> impl Iterator<Item = &Unit> + Clone {
        self.units.iter().filter(|unit| !unit.nodes.is_empty())
    }

    /// Whether the node is the one root of a unit that can still be merged.
    pub fn heads_open_unit(&self, node: NodeId) -> bool {
        self.leader(node) == node && self.unit(node).root_count == 1 && !self.unit(node).sealed
    }

    /// Makes this a unit, in place of those that held its nodes.
    pub fn install(&mut self, unit: Unit) {
        let leader = unit.nodes[0];
        for node in &unit.nodes {
            self.units[node.index()].nodes.clear();
            self.leaders[node.index()] = leader;
        }
        self.units[leader.index()] = unit;
    }

    pub fn seal(&mut self, node: NodeId) {
        let leader = self.leader(node);
        self.units[leader.index()].sealed = true;
    }

    /// The units of these leaders as one; the roots of the first `sibling_count` stay roots.
    pub fn combine(&self, leaders: &[NodeId], sibling_count: usize, basis: Basis) -> Unit {
        let units = leaders.iter().map(|&leader| self.unit(leader));
        let mut nodes: Nodes = units
            .clone()
            .take(sibling_count)
            .flat_map(Unit::roots)
            .copied()
            .collect();
        let root_count = u8::try_from(nodes.len()).unwrap_or(u8::MAX);
        for (place, unit) in units.clone().enumerate() {
            let placed = if place < sibling_count {
                unit.root_count.into()
            } else {
                0
            };
            nodes.extend_from_slice(&unit.nodes[placed..]);
        }
        let lanes = units.clone().map(|unit| unit.lanes).max().unwrap_or(1);
        let basis = units.map(|unit| unit.basis).fold(basis, Basis::max);
        Unit {
            nodes,
            root_count,
            lanes,
            basis,
            sealed: false,
        }
    }
}
