//! Whether one job would finish sooner than several, where sizes and times are known.

use super::FOLDED_NODES;
use super::facts::Facts;
use super::partition::{Partition, Unit};
use super::{capacity, fit};
use crate::syntax::Version;
use crate::workflow::NodeId;

/// From a node's end to its child's start: DAGMan's turn and a match.
pub const START_SECONDS: f32 = 10.0;
/// What one transfer gets, and how many can get that at once.
const BYTES_PER_SECOND: f32 = 25e6;
const FULL_SPEED_TRANSFERS: f32 = 4.0;
/// A flow must be at least this large to be worth any parallelism.
pub const HEAVY_BYTES: u64 = 256 << 10;
/// How often a job that asked for several lanes gets only one.
const NARROW_CHANCE: f32 = 0.25;

pub fn transfer_seconds(bytes: u64, at_once: u32) -> f32 {
    bytes as f32 / BYTES_PER_SECOND * (at_once as f32 / FULL_SPEED_TRANSFERS).max(1.0)
}

/// The longest path from each link's children to the workflow's end; infinite where unknown.
pub struct Remaining {
    of_nodes: Vec<f32>,
    of_links: Vec<f32>,
}

impl Remaining {
    fn new(facts: &Facts) -> Self {
        let graph = &facts.workflow.graph;
        let mut of_nodes = vec![0.0; facts.workflow.nodes.len()];
        let mut of_links = vec![0.0f32; graph.link_count()];
        for &node in graph.order().iter().rev() {
            let after = graph
                .links_from(node)
                .iter()
                .map(|&link| of_links[link as usize])
                .fold(0.0, f32::max);
            let total =
                START_SECONDS + facts.profile(node).seconds.unwrap_or(f32::INFINITY) + after;
            of_nodes[node.index()] = total;
            for &link in graph.links_into(node) {
                of_links[link as usize] = of_links[link as usize].max(total);
            }
        }
        Self { of_nodes, of_links }
    }

    /// What follows `nodes` outside `job`.
    fn after(&self, facts: &Facts, nodes: &[NodeId], job: &[NodeId]) -> f32 {
        let of_node = |&node: &NodeId| match facts.children(node) {
            Some(children) => {
                let outside = children.iter().filter(|child| !job.contains(child));
                outside
                    .map(|child| self.of_nodes[child.index()])
                    .fold(0.0, f32::max)
            }
            None => {
                let links = facts.workflow.graph.links_from(node).iter();
                links
                    .map(|&link| self.of_links[link as usize])
                    .fold(0.0, f32::max)
            }
        };
        nodes.iter().map(of_node).fold(0.0, f32::max)
    }
}

pub fn is_timed(facts: &Facts, unit: &Unit) -> bool {
    unit.nodes
        .iter()
        .all(|&node| facts.profile(node).seconds.is_some())
}

/// How long the unit's steps take on this many lanes, each starting as early as it can. An
/// unknown time counts as one second, which is enough to compare numbers of lanes.
pub fn length(facts: &Facts, unit: &Unit, lanes: u32) -> f32 {
    let seconds = |node: NodeId| facts.profile(node).seconds.unwrap_or(1.0);
    if lanes <= 1 {
        return unit.nodes.iter().copied().map(seconds).sum();
    }
    let mut nodes = unit.nodes.clone();
    nodes.sort_by_key(|&node| facts.depth(node));
    let (mut free_at, mut ends) = (vec![0.0f32; lanes as usize], Vec::<f32>::new());
    for &node in &nodes {
        let earlier = nodes.iter().zip(&ends);
        let parents = earlier.filter(|&(&other, _)| facts.flow.ancestry.is_parent(other, node));
        let ready = parents.map(|(_, &end)| end).fold(0.0, f32::max);
        free_at.sort_by(f32::total_cmp);
        // The lane that was freed last in time, so that one freed early stays for an early step.
        let lane = free_at.iter().rposition(|&free| free <= ready).unwrap_or(0);
        free_at[lane] = free_at[lane].max(ready) + seconds(node);
        ends.push(free_at[lane]);
    }
    ends.into_iter().fold(0.0, f32::max)
}

/// How many units like this one compete for the pool.
fn copies(facts: &Facts, unit: &Unit) -> u32 {
    facts.width(unit.nodes[0]).div_ceil(unit.root_count.into())
}

/// As many lanes as shorten the job, but only from slots that its like leave spare.
pub fn lanes(facts: &Facts, unit: &Unit) -> u8 {
    if unit
        .nodes
        .iter()
        .any(|&node| facts.profile(node).limited || facts.throttle(node).is_some())
    {
        return 1;
    }
    let step = fit::resources(facts, &unit.nodes);
    let spare = capacity::slots(facts, step).map_or(u32::MAX, |slots| slots / copies(facts, unit));
    let most = capacity::lanes(facts, step)
        .min(spare)
        .clamp(1, unit.nodes.len() as u32);
    let shortest = length(facts, unit, most);
    let counts: Vec<u32> = (1..=most).collect();
    counts[counts
        .partition_point(|&lanes| length(facts, unit, lanes) > shortest * 1.05)
        .min(counts.len() - 1)] as u8
}

/// The seconds gained by running the units of `leaders`, parents first, as the one job `merged`,
/// which starts only after `wait` seconds.
pub fn gain(
    facts: &Facts,
    partition: &Partition,
    leaders: &[NodeId],
    merged: &Unit,
    wait: f32,
) -> f32 {
    let remaining = facts.remaining.get_or_init(|| Remaining::new(facts));
    let copies = copies(facts, merged);
    let slots = capacity::slots(facts, fit::resources(facts, &merged.nodes)).unwrap_or(u32::MAX);
    let waves = |jobs: u32| jobs.div_ceil(slots) as f32;
    // Each unit as a job of its own: when it ends, and how much follows it.
    let mut apart: Vec<(f32, f32)> = Vec::new();
    let (mut work, mut longest, mut moving) = (0.0, 0.0f32, 0.0);
    for (place, &leader) in leaders.iter().enumerate() {
        let unit = partition.unit(leader);
        let parents = facts.parents(leader).unwrap_or_default();
        let earlier = leaders[..place].iter().zip(&apart);
        let above = earlier.filter(|&(&other, _)| {
            parents
                .iter()
                .any(|&parent| partition.leader(parent) == other)
        });
        let ready = above
            .map(|(_, &(end, _))| end.max(wait))
            .fold(0.0, f32::max);
        let transfer = transfer_seconds(kept_bytes(facts, unit, merged), copies.min(slots));
        let own = START_SECONDS + transfer + length(facts, unit, unit.lanes.into());
        (work, longest, moving) = (
            work + own * f32::from(unit.lanes),
            longest.max(own),
            moving + transfer,
        );
        apart.push((
            ready + own,
            remaining.after(facts, &unit.nodes, &merged.nodes),
        ));
    }
    let last_end = apart.iter().map(|&(end, _)| end).fold(0.0, f32::max);
    let known = apart.iter().filter(|(_, after)| after.is_finite());
    let horizon = known
        .map(|(end, after)| end + after)
        .fold(last_end, f32::max);
    // When the job must have ended, so that nothing after it is any later for it.
    let due = |&(end, after): &(f32, f32)| {
        if after.is_finite() {
            horizon - after
        } else {
            end
        }
    };
    let crowded = (work * copies as f32 / slots as f32).max(longest * waves(copies));
    let deadline = apart.iter().map(due).fold(f32::INFINITY, f32::min);
    let deadline = if crowded > last_end {
        crowded
    } else {
        deadline
    };
    let (wide, narrow) = (
        length(facts, merged, merged.lanes.into()),
        length(facts, merged, 1),
    );
    let job =
        START_SECONDS + skipping_seconds(facts, merged) + wide + (narrow - wide) * NARROW_CHANCE;
    // The access point's link is shared, so that bytes kept off it are worth a little delay.
    deadline + moving / 2.0 - wait - job * waves(copies.saturating_mul(merged.lanes.into()))
}

/// After the job, DAGMan passes over each generation of members, unless they are few and have
/// one end, and so stand in the planned DAG as one node.
fn skipping_seconds(facts: &Facts, merged: &Unit) -> f32 {
    let depths = merged.nodes.iter().map(|&node| facts.depth(node));
    let (first, last) = (
        facts.depth(merged.nodes[0]),
        depths.clone().max().unwrap_or(0),
    );
    let has_one_end = depths.filter(|&depth| depth == last).count() == 1;
    if has_one_end && merged.nodes.len() <= FOLDED_NODES {
        return 0.0;
    }
    // From 25.14 on, DAGMan keeps to the administrator's interval between looks at its log.
    let turn = if facts.workflow.request.version >= Version(25, 14, 0) {
        5.0
    } else {
        2.0
    };
    turn * (last - first + u32::from(merged.root_count > 1)) as f32
}

/// What would no longer cross the network on its way to `unit`, if that ran inside `merged`.
fn kept_bytes(facts: &Facts, unit: &Unit, merged: &Unit) -> u64 {
    let edges = unit.nodes.iter().flat_map(|&node| facts.edges.to(node));
    let inner = edges.filter(|edge| {
        merged.nodes.contains(&edge.producer) && !unit.nodes.contains(&edge.producer)
    });
    let mut files: Vec<_> = inner.map(|edge| edge.file).collect();
    files.sort_unstable();
    files.dedup();
    let crossings = |&file: &_| {
        let bytes = facts.sizes.bytes(file).unwrap_or(0);
        bytes
            + if facts.is_called_temporary(file) {
                bytes / facts.edges.of_file(file).len() as u64
            } else {
                0
            }
    };
    files.iter().map(crossings).fold(0, u64::saturating_add)
}
