//! Finishes one branch before starting the next: deeper nodes go first, under the user's priorities.

use std::collections::BTreeSet;

use super::facts::Facts;

/// Leaves room for a sub-DAG's own depths, which DAGMan adds to its node's priority.
const LEAST_STRIDE: i64 = 1000;

pub fn priorities(facts: &Facts) -> Vec<i32> {
    let own = |node| i64::from(facts.workflow.node(node).priority);
    let levels = facts
        .nodes()
        .map(|node| i64::from(facts.depth(node)))
        .max()
        .unwrap_or(0)
        + 1;
    let in_dag: BTreeSet<i64> = facts.nodes().map(own).collect();
    let in_submit_files: BTreeSet<i64> = facts
        .nodes()
        .filter_map(|node| facts.profile(node).priority)
        .map(i64::from)
        .collect();
    // A submit file's priority is not ours to scale, so then depths must fit into the gaps.
    let can_scale = in_dag.len() > 1 && in_submit_files.iter().all(|&priority| priority == 0);
    let farthest = in_dag
        .iter()
        .map(|priority| priority.abs())
        .max()
        .unwrap_or(0)
        + 1;
    let widest_stride = (i64::from(i32::MAX / 2) / farthest).max(1);
    let stride = if can_scale {
        levels.max(LEAST_STRIDE).min(widest_stride)
    } else {
        1
    };
    let taken: BTreeSet<i64> = in_dag
        .iter()
        .map(|priority| priority * stride)
        .chain(in_submit_files)
        .collect();
    let priority = |node| {
        let base = own(node) * stride;
        let next = taken
            .range(base + 1..)
            .next()
            .copied()
            .unwrap_or(i32::MAX.into());
        let room = (next - base).min(levels);
        (base + i64::from(facts.depth(node)) * room / levels) as i32
    };
    facts.nodes().map(priority).collect()
}
