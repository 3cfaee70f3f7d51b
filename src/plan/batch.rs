//! Siblings that read one large file and outnumber the slots run as one job per machine.
//!
//! ```text
//!            +-> s1 s2 s3 ... s12     machine 1, two at a time
//! reference -+-> s13      ... s24     machine 2
//!            +-> s25      ... s36     machine 3
//! ```

use std::time::Duration;

use indexmap::IndexMap;

use super::facts::Facts;
use super::partition::{Basis, Partition, Unit};
use super::profile::Resources;
use super::{MAX_GROUP_NODES, capacity, estimate, fit};
use crate::flow::{FileId, Kind};
use crate::workflow::NodeId;

/// An input smaller than this is not worth sharing.
pub const SHARED_BYTES: u64 = 10 << 20;
/// Making and removing a file takes about as long as sending this much.
const FILE_COST_BYTES: u64 = 2 << 10;
/// A long step keeps the other lanes of its job idle, so unknown steps get only a few.
const UNTIMED_LANES: u32 = 8;
const SHORTEST_BUDGET_SECONDS: f32 = 120.0;

pub fn fuse(facts: &Facts, partition: &mut Partition) {
    if facts.pool.machines.is_empty() && facts.settings.slots.is_none() {
        return;
    }
    let mut families = IndexMap::<_, Vec<NodeId>>::new();
    for unit in partition
        .units()
        .filter(|unit| !unit.sealed && unit.root_count == 1 && unit.lanes == 1)
    {
        let (root, profile) = (unit.nodes[0], facts.profile(unit.nodes[0]));
        if profile.bar.is_none()
            && profile.transfers
            && !profile.limited
            && let Some(file) = shared_input(facts, partition, unit)
            && let Some(parentage) = facts.parentage(root)
        {
            let likeness = (
                profile.signature,
                fit::resources(facts, &unit.nodes),
                facts.workflow.node(root).priority,
            );
            families
                .entry((file, parentage, likeness))
                .or_default()
                .push(root);
        }
    }
    for ((file, _, (_, step, _)), family) in families {
        let is_crowded =
            capacity::slots(facts, step).is_some_and(|slots| family.len() > slots as usize);
        if is_crowded {
            divide(
                facts,
                partition,
                &family,
                step,
                weight(facts, file).unwrap_or(0),
            );
        }
    }
}

/// The largest input that comes from outside the unit and that others read too.
pub fn shared_input(facts: &Facts, partition: &Partition, unit: &Unit) -> Option<FileId> {
    let accesses = unit.nodes.iter().flat_map(|&node| facts.flow.of_node(node));
    let inputs = accesses.filter(|access| {
        matches!(
            access.kind,
            Kind::Input | Kind::Stdin | Kind::Image | Kind::Executable
        )
    });
    let large = inputs.filter_map(|access| {
        let bytes = weight(facts, access.file).filter(|&bytes| bytes >= SHARED_BYTES)?;
        let mut readers = facts.flow.readers(access.file);
        let is_shared = readers.any(|reader| partition.leader(reader.node) != unit.nodes[0]);
        (is_shared && !facts.flow.is_url(access.file)).then_some((bytes, access.file))
    });
    large.max().map(|(_, file)| file)
}

/// What each job pays for the input, in bytes. The steps of one job pass a tree on.
fn weight(facts: &Facts, file: FileId) -> Option<u64> {
    let file_count = facts.sizes.file_count(file).unwrap_or(0);
    let bytes = facts.sizes.bytes(file)?;
    Some(bytes.saturating_add(u64::from(file_count) * FILE_COST_BYTES))
}

/// The lanes of each job that the pool can run at once.
fn seats(facts: &Facts, step: Resources, most_lanes: u32) -> Vec<u32> {
    let mut spare = capacity::slots(facts, step).unwrap_or(0);
    let machines = facts.pool.machines.iter().rev();
    let mut rooms: Vec<u32> = machines
        .flat_map(|machine| vec![capacity::room(machine, step); machine.count as usize])
        .collect();
    if rooms.is_empty() {
        rooms = vec![capacity::lanes(facts, step); spare as usize];
    }
    let mut seats = Vec::new();
    for mut room in rooms {
        while room.min(spare) > 0 {
            let lanes = room.min(spare).min(most_lanes);
            seats.push(lanes);
            (room, spare) = (room - lanes, spare - lanes);
        }
    }
    seats
}

fn divide(
    facts: &Facts,
    partition: &mut Partition,
    family: &[NodeId],
    step: Resources,
    shared_bytes: u64,
) {
    let units = || family.iter().map(|&root| partition.unit(root));
    let is_timed = units().all(|unit| estimate::is_timed(facts, unit));
    let longest = units()
        .map(|unit| estimate::length(facts, unit, 1))
        .fold(0.0, f32::max);
    let most_units = MAX_GROUP_NODES / units().map(|unit| unit.nodes.len()).max().unwrap_or(1);
    let most_lanes =
        if is_timed { u32::MAX } else { UNTIMED_LANES }.min(capacity::allowed_lanes(facts, step));
    let seats = seats(facts, step, most_lanes.min(most_units as u32));
    let lane_count: usize = seats.iter().map(|&lanes| lanes as usize).sum();
    let saved = estimate::transfer_seconds(shared_bytes, lane_count as u32);
    let limit = facts.settings.runtime_limit().as_secs_f32();
    if seats.is_empty() || is_timed && saved < longest / 20.0 {
        return;
    }
    // Whole rounds over the pool, so that all lanes end at about the same time.
    let widest = seats.iter().copied().max().unwrap_or(1) as usize;
    let by_time = if is_timed {
        (limit / longest) as usize
    } else {
        usize::MAX
    };
    let most_turns = (most_units / widest).min(by_time).max(1);
    let rounds = family.len().div_ceil(lane_count * most_turns);
    let (mut lanes_seated, mut start) = (0, 0);
    for &lanes in seats.iter().cycle().take(seats.len() * rounds) {
        lanes_seated += lanes as usize;
        let end = (family.len() * lanes_seated).div_ceil(lane_count * rounds);
        let turns = (end - start).div_ceil(lanes as usize) as f32;
        let planned = if is_timed {
            longest * turns * 1.5
        } else {
            saved * 10.0
        };
        let budget =
            Duration::from_secs_f32(planned.max(SHORTEST_BUDGET_SECONDS).min(limit).ceil());
        install(facts, partition, &family[start..end], lanes, budget);
        start = end;
    }
}

/// Makes as few jobs of these units as the limits allow.
fn install(
    facts: &Facts,
    partition: &mut Partition,
    mut roots: &[NodeId],
    lanes: u32,
    budget: Duration,
) {
    while roots.len() > 1 {
        let combine = |count: usize| partition.combine(&roots[..count], count, Basis::Batch);
        let fits = |&count: &usize| fit::group(facts, &combine(count).nodes, count, 0).is_ok();
        let counts: Vec<usize> = (2..=roots.len()).collect();
        let count = if fits(&roots.len()) {
            roots.len()
        } else {
            counts.partition_point(fits) + 1
        };
        if count > 1 {
            let lanes = lanes.min(count as u32) as u8;
            partition.install(Unit {
                lanes,
                ..combine(count)
            });
            partition.budgets.insert(roots[0], budget);
        }
        roots = &roots[count..];
    }
}
