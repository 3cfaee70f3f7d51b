//! Grows a unit through its children and whatever joins them again.
//!
//! ```text
//!       +-> left --+
//! prepare          +-> join      One job if that is faster, though the
//!       +-> right -+             two sides may have to take turns.
//! ```

use std::cmp::Reverse;

use super::facts::{Facts, distinct};
use super::partition::{Basis, Partition, Unit};
use super::{MAX_GROUP_NODES, chain, estimate, fit};
use crate::workflow::NodeId;

/// How many generations in a row may fail to improve on the best, before the search ends.
const PATIENCE: u32 = 3;

/// `basis` is [`Basis::Together`] or [`Basis::Estimate`].
pub fn fuse(facts: &Facts, partition: &mut Partition, basis: Basis) {
    for &node in facts.workflow.graph.order() {
        if partition.leader(node) == node
            && is_open(facts, partition.unit(node), basis)
            && let Some(unit) = grow(facts, partition, node, basis)
        {
            partition.install(unit);
            chain::extend(facts, partition, node);
        }
    }
}

/// Whether the unit may be merged with others on this basis.
pub fn is_open(facts: &Facts, unit: &Unit, basis: Basis) -> bool {
    let profile = facts.profile(unit.nodes[0]);
    !unit.sealed
        && profile.bar.is_none()
        && profile.job_count == 1
        && (basis == Basis::Together || estimate::is_timed(facts, unit))
}

/// How strongly `child` is tied to some of its producers and parents; `None` for not at all.
pub fn tie(
    facts: &Facts,
    child: NodeId,
    basis: Basis,
    is_member: impl Fn(NodeId) -> bool,
) -> Option<u64> {
    let bytes = facts.bytes_from(child, &is_member);
    let is_tied = match basis {
        Basis::Together => facts
            .parents(child)?
            .iter()
            .any(|&parent| is_member(parent) && facts.are_together(parent, child)),
        _ => bytes >= estimate::HEAVY_BYTES,
    };
    is_tied.then_some(bytes)
}

fn grow(facts: &Facts, partition: &Partition, leader: NodeId, basis: Basis) -> Option<Unit> {
    let (mut leaders, mut merged) = (vec![leader], partition.unit(leader).clone());
    let (mut best, mut best_gain, mut patience) = (None, 0.0, PATIENCE);
    let mut fresh = 0;
    while patience > 0 && merged.nodes.len() < MAX_GROUP_NODES {
        let generation = ready_children(facts, partition, &merged, fresh, basis);
        let before = merged.nodes.len();
        let mut weigh = |leaders: &[NodeId], merged: &mut Unit| {
            merged.lanes = estimate::lanes(facts, merged);
            let gain = match basis {
                Basis::Together => merged.nodes.len() as f32,
                _ => estimate::gain(facts, partition, leaders, merged, 0.0),
            };
            if gain > best_gain {
                (best, best_gain, patience) = (Some(merged.clone()), gain, PATIENCE + 1);
            }
        };
        let mut added = 0;
        for child in generation {
            leaders.push(child);
            let larger = partition.combine(&leaders, 1, basis);
            if fit::group(
                facts,
                &larger.nodes,
                larger.root_count.into(),
                merged.nodes.len(),
            )
            .is_err()
            {
                leaders.pop();
                continue;
            }
            (merged, added) = (larger, added + 1);
            // The heaviest child may pay alone where all of them would not.
            if added == 1 {
                weigh(&leaders, &mut merged);
            }
        }
        match added {
            0 => break,
            1 => {}
            _ => weigh(&leaders, &mut merged),
        }
        (fresh, patience) = (before, patience - 1);
    }
    best
}

/// Children of the members from `fresh` on that wait for nothing outside, heaviest flow first.
fn ready_children(
    facts: &Facts,
    partition: &Partition,
    merged: &Unit,
    fresh: usize,
    basis: Basis,
) -> Vec<NodeId> {
    let is_member = |node| merged.nodes.contains(&node);
    let children = merged.nodes[fresh..]
        .iter()
        .filter_map(|&member| facts.children(member))
        .flatten();
    let children =
        distinct(children.filter(|&child| partition.heads_open_unit(child) && !is_member(child)));
    let weighed = children.into_iter().filter_map(|child| {
        let parents = facts.parents(child)?;
        let bytes = tie(facts, child, basis, is_member)?;
        let is_ready = |&parent: &NodeId| {
            is_member(parent) || facts.has_succeeded_before(parent, merged.nodes[0])
        };
        (is_open(facts, partition.unit(child), basis) && parents.iter().all(is_ready))
            .then_some((Reverse(bytes), child))
    });
    let mut ready: Vec<_> = weighed.collect();
    ready.sort_unstable();
    ready.into_iter().map(|(_, child)| child).collect()
}
