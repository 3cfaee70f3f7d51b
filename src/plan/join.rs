//! Fuses a child that has several parents with the ones that send it most.
//!
//! ```text
//! big ---+            big ---+==> child     The job starts only when `small`
//!        +-> child                 ^        is done, which must be soon.
//! big ---+            small -------+
//! ```

use std::cmp::Reverse;

use super::facts::{Facts, distinct};
use super::partition::{Basis, Partition, Unit};
use super::{chain, estimate, fit, fork};
use crate::workflow::NodeId;

/// The longest that a job's first step is expected to wait for another job.
const LONGEST_WAIT_SECONDS: f32 = 120.0;

struct Choice {
    unit: Unit,
    awaited: Vec<(NodeId, NodeId)>,
    gain: f32,
}

/// `basis` is [`Basis::Together`] or [`Basis::Estimate`].
pub fn fuse(facts: &Facts, partition: &mut Partition, basis: Basis) {
    for &node in facts.workflow.graph.order() {
        let Some(choice) = choose(facts, partition, node, basis) else {
            continue;
        };
        let leader = choice.unit.nodes[0];
        partition.install(choice.unit);
        if choice.awaited.is_empty() {
            chain::extend(facts, partition, leader);
        } else {
            partition.seal(leader);
            choice
                .awaited
                .iter()
                .for_each(|&(_, parent)| partition.seal(parent));
            partition.awaited.insert(leader, choice.awaited);
        }
    }
}

fn choose(facts: &Facts, partition: &Partition, child: NodeId, basis: Basis) -> Option<Choice> {
    if !partition.heads_open_unit(child) || !fork::is_open(facts, partition.unit(child), basis) {
        return None;
    }
    let parents = facts.parents(child).filter(|parents| parents.len() > 1)?;
    let mut leaders = distinct(parents.iter().map(|&parent| partition.leader(parent)));
    leaders.retain(|&mut leader| fork::is_open(facts, partition.unit(leader), basis));
    let tie = |leader| fork::tie(facts, child, basis, |node| partition.leader(node) == leader);
    let mut tied: Vec<_> = leaders
        .into_iter()
        .filter_map(|leader| Some((Reverse(tie(leader)?), leader)))
        .collect();
    tied.sort_unstable();
    let heaviest = tied.first()?.1;
    let parentage = facts.parentage(heaviest);
    let is_sibling = |&leader: &NodeId| parentage.is_some() && facts.parentage(leader) == parentage;
    let siblings: Vec<NodeId> = tied
        .iter()
        .map(|&(_, leader)| leader)
        .filter(is_sibling)
        .collect();
    let all = (siblings.len() > 1).then_some(siblings);
    let choices = all.into_iter().chain([vec![heaviest]]);
    let choices = choices.filter_map(|leaders| weigh(facts, partition, leaders, child, basis));
    choices
        .filter(|choice| choice.gain > 0.0)
        .max_by(|a, b| a.gain.total_cmp(&b.gain))
}

/// The child's unit after those of `leaders`, which have the same parents.
fn weigh(
    facts: &Facts,
    partition: &Partition,
    mut leaders: Vec<NodeId>,
    child: NodeId,
    basis: Basis,
) -> Option<Choice> {
    let (root, sibling_count) = (leaders[0], leaders.len());
    let (mut awaited, mut wait) = (Vec::new(), 0.0f32);
    for parent in facts.parents(child)? {
        if leaders.contains(&partition.leader(parent)) || facts.has_succeeded_before(parent, root) {
            continue;
        }
        let other = partition.unit(parent);
        let is_timed = basis == Basis::Together || estimate::is_timed(facts, other);
        let starts_as_early = facts
            .parents(other.nodes[0])?
            .iter()
            .all(|&above| facts.has_succeeded_before(above, root));
        let is_plain = facts.profile(parent).can_be_placed()
            && !partition.awaited.contains_key(&other.nodes[0]);
        if !is_timed
            || !starts_as_early
            || !is_plain
            || sibling_count > 1
            || partition.unit(root).root_count > 1
        {
            return None;
        }
        wait =
            wait.max(estimate::START_SECONDS + estimate::length(facts, other, other.lanes.into()));
        awaited.push((child, parent));
    }
    if !awaited.is_empty() && !waits_only_through(facts, partition, child, root, &mut awaited) {
        return None;
    }
    // The root could have run meanwhile, which only a large file makes up for.
    let kept_bytes = facts.bytes_from(child, |node| partition.leader(node) == root);
    if basis == Basis::Estimate && wait > estimate::transfer_seconds(2 * kept_bytes, 1) {
        return None;
    }
    leaders.push(child);
    let mut unit = partition.combine(&leaders, sibling_count, basis);
    fit::group(facts, &unit.nodes, unit.root_count.into(), 0).ok()?;
    unit.lanes = estimate::lanes(facts, &unit);
    let gain = match basis {
        Basis::Together => unit.nodes.len() as f32,
        _ if wait > LONGEST_WAIT_SECONDS => return None,
        _ => estimate::gain(facts, partition, &leaders, &unit, wait),
    };
    Some(Choice {
        unit,
        awaited,
        gain,
    })
}

/// The child's followers may have outside parents that came before the child, but need not come
/// before the new root. Those are awaited too, if they run in the jobs that the child awaits.
fn waits_only_through(
    facts: &Facts,
    partition: &Partition,
    child: NodeId,
    root: NodeId,
    awaited: &mut Vec<(NodeId, NodeId)>,
) -> bool {
    let others: Vec<NodeId> = awaited
        .iter()
        .map(|&(_, parent)| partition.leader(parent))
        .collect();
    for &follower in &partition.unit(child).nodes[1..] {
        for parent in facts.parents(follower).unwrap_or_default() {
            let leader = partition.leader(parent);
            if leader == child || leader == root || facts.has_succeeded_before(parent, root) {
                continue;
            } else if !others.contains(&leader) {
                return false;
            }
            awaited.push((follower, parent));
        }
    }
    true
}
