//! Fusing that costs no parallelism, and so needs no sizes or times.
//!
//! ```text
//! A -> B -> C      B waits for A alone, and whatever else waits
//!  \________^      for A waits for B too.
//! ```

use super::facts::{Facts, Nodes};
use super::fit;
use super::pairing::Pairing;
use super::partition::{Partition, Unit};
use crate::workflow::NodeId;

pub fn fuse(facts: &Facts, partition: &mut Partition) {
    for &node in facts.workflow.graph.order() {
        if partition.leader(node) == node && facts.profile(node).bar.is_none() {
            extend(facts, partition, node);
        }
    }
}

/// Adds units to the end of the leader's for as long as nobody has to wait longer for it.
pub fn extend(facts: &Facts, partition: &mut Partition, leader: NodeId) {
    let mut unit = partition.unit(leader).clone();
    let (length, mut fresh) = (unit.nodes.len(), 0);
    let run_dir = facts.workflow.run_dir();
    let mut pairing = None;
    while !unit.sealed
        && let Some(next) = successor(facts, partition, &unit, fresh)
    {
        let (before, added) = (unit.nodes.len(), partition.unit(next));
        unit.nodes.extend_from_slice(&added.nodes);
        let mut fits = fit::group(facts, &unit.nodes, unit.root_count.into(), before).is_ok();
        let (lanes, basis) = (added.lanes, added.basis);
        if fits && facts.profile(next).job_count > 1 {
            let unpaired = &unit.nodes[if pairing.is_none() { 0 } else { before }..];
            let pairing = pairing.get_or_insert_with(|| Pairing::new(run_dir));
            let paired = unpaired.iter().try_for_each(|&node| {
                let jobs = facts.workflow.jobs(node).unwrap_or_default();
                pairing
                    .push(&jobs, &facts.workflow.node(node).dir)
                    .map(drop)
            });
            fits = paired.is_ok();
            partition
                .unpaired
                .extend(paired.err().map(|reason| (next, reason)));
        }
        if !fits {
            unit.nodes.truncate(before);
            break;
        }
        (unit.lanes, unit.basis, fresh) = (unit.lanes.max(lanes), unit.basis.max(basis), before);
    }
    if unit.nodes.len() > length {
        partition.install(unit);
    }
}

/// The node that waits for the whole unit and nothing else, and that everything after the unit
/// waits for. Members before `fresh` need no look: they precede the member at `fresh`, and their
/// children outside the unit follow it.
fn successor(facts: &Facts, partition: &Partition, unit: &Unit, fresh: usize) -> Option<NodeId> {
    let ancestry = &facts.flow.ancestry;
    let members = &unit.nodes[fresh..];
    let mut waiting = Nodes::new();
    for &member in members {
        waiting.extend(
            facts
                .children(member)?
                .into_iter()
                .filter(|child| !members.contains(child)),
        );
    }
    let next = waiting
        .iter()
        .copied()
        .min_by_key(|&child| ancestry.position(child))?;
    if !partition.heads_open_unit(next) || facts.profile(next).bar.is_some() {
        return None;
    }
    let is_member = |node: NodeId| unit.nodes.iter().rev().any(|&member| member == node);
    let (parents, root) = (facts.parents(next)?, unit.nodes[0]);
    // Depths rule most candidates out before any search.
    let could_be = waiting
        .iter()
        .all(|&child| child == next || facts.depth(child) > facts.depth(next))
        && parents.iter().all(|&parent| {
            facts.depth(parent) < facts.depth(root)
                || is_member(parent)
                || facts.workflow.node(parent).done
        });
    let is_free = could_be
        && members
            .iter()
            .all(|&member| ancestry.is_ancestor(member, next))
        && parents
            .iter()
            .all(|&parent| is_member(parent) || facts.has_succeeded_before(parent, root))
        && waiting
            .iter()
            .all(|&child| child == next || facts.is_before(next, child));
    is_free.then_some(next)
}
