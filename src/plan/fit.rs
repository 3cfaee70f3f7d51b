//! Whether some nodes may be one job. Whether that pays is for others to say.

use super::facts::Facts;
use super::long_lists::{files_kib, url_inputs};
use super::profile::Resources;
use super::{MAX_GROUP_NODES, capacity};
use crate::flow::{Kind, Mode, Traits};
use crate::workflow::NodeId;

/// What keeps a parent and its child out of one job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Obstacle {
    ParentBarred,
    ChildBarred,
    PostScript,
    PreScript,
    DebugScript,
    UrlOutput,
    UrlInput,
    Differs,
    Category,
    Unpaired,
    Cluster,
    /// No member's request covers the others'.
    Uncovered,
    Gpus,
    Idle,
    Limit,
    Full,
    /// Other nodes stand between the two.
    Indirect,
    /// The child has other parents, or the parent other children, and sizes or times are unknown.
    JoinUnknown,
    ForkUnknown,
    /// The same, and the wait would cost more than it saves.
    JoinCostly,
    ForkCostly,
}

/// A smaller step than this, beside a larger one, holds much that others could use.
const IDLE_CPUS: u32 = 8;
const IDLE_MEMORY_MIB: u64 = 16 << 10;
/// Without `limits.disk`, requests add up to the larger of these at most.
const DISK_FACTOR: u64 = 8;
const DISK_KIB: u64 = 16 << 20;

fn require(holds: bool, otherwise: Obstacle) -> Result<(), Obstacle> {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// What can be said from the two nodes alone.
pub fn link(facts: &Facts, parent: NodeId, child: NodeId) -> Result<(), Obstacle> {
    let (first, second) = (facts.profile(parent), facts.profile(child));
    require(first.bar.is_none(), Obstacle::ParentBarred)?;
    require(second.bar.is_none(), Obstacle::ChildBarred)?;
    let has_post = facts.workflow.node(parent).control().post.is_some();
    require(!first.url_output, Obstacle::UrlOutput)?;
    require(first.signature == second.signature, Obstacle::Differs)?;
    require(first.job_count == second.job_count, Obstacle::Unpaired)?;
    can_run_ahead(facts, child)?;
    require(
        !has_post || has_safe_scripts(facts, parent),
        Obstacle::PostScript,
    )?;
    require(
        facts.throttle(parent) == facts.throttle(child),
        Obstacle::Category,
    )
}

/// Whether the node's job may run before DAGMan starts the node.
fn can_run_ahead(facts: &Facts, node: NodeId) -> Result<(), Obstacle> {
    let control = facts.workflow.node(node).control();
    let is_harmless = has_safe_scripts(facts, node) && control.pre_skip.is_none();
    require(control.pre.is_none() || is_harmless, Obstacle::PreScript)?;
    require(
        control.scripts().all(|(_, script)| script.debug.is_none()),
        Obstacle::DebugScript,
    )
}

fn has_safe_scripts(facts: &Facts, node: NodeId) -> bool {
    facts.profile(node).safe_scripts && facts.profile(node).job_count == 1
}

/// Whether `nodes` may be one job, given that the first `checked` of them may. The first
/// `root_count` have no parent among them.
pub fn group(
    facts: &Facts,
    nodes: &[NodeId],
    root_count: usize,
    checked: usize,
) -> Result<(), Obstacle> {
    for (place, &node) in nodes.iter().enumerate().skip(checked) {
        if place < root_count && root_count > 1 {
            sibling(facts, nodes[0], node)?;
        } else if place > 0 {
            let parents = facts.parents(node).ok_or(Obstacle::JoinUnknown)?;
            for &parent in parents
                .iter()
                .filter(|parent| nodes[..place].iter().rev().any(|node| node == *parent))
            {
                link(facts, parent, node)?;
            }
        }
    }
    load(facts, nodes, root_count, checked)
}

/// A leading node submits for several roots, before their own PRE scripts would run.
fn sibling(facts: &Facts, first: NodeId, node: NodeId) -> Result<(), Obstacle> {
    let profile = facts.profile(node);
    require(profile.bar.is_none(), Obstacle::ParentBarred)?;
    require(profile.job_count == 1, Obstacle::Unpaired)?;
    can_run_ahead(facts, node)?;
    require(!profile.url_input, Obstacle::UrlInput)?;
    require(
        profile.signature == facts.profile(first).signature,
        Obstacle::Differs,
    )?;
    require(facts.throttle(node).is_none(), Obstacle::Category)
}

/// What concerns the job as a whole.
pub fn load(
    facts: &Facts,
    nodes: &[NodeId],
    root_count: usize,
    checked: usize,
) -> Result<(), Obstacle> {
    require(nodes.len() <= MAX_GROUP_NODES, Obstacle::Full)?;
    for (place, &node) in nodes
        .iter()
        .enumerate()
        .skip(checked.max(root_count.min(1)))
    {
        require(
            !facts.profile(node).url_input || fetches_no_more(facts, node, nodes[0]),
            Obstacle::UrlInput,
        )?;
        if let Some(used) = &facts.profile(node).cluster {
            let mut earlier = nodes[..place]
                .iter()
                .filter_map(|&other| facts.profile(other).cluster.as_ref());
            require(
                earlier.all(|other| other.collision(used).is_none()),
                Obstacle::Cluster,
            )?;
        }
    }
    let request = resources(facts, nodes);
    let (mut is_covered, mut is_even) = (false, true);
    let (mut seconds, mut disk_sum, mut disk_most) = (0.0, 0u64, 0);
    for profile in nodes.iter().map(|&node| facts.profile(node)) {
        is_covered |= profile.resources == request;
        is_even &= profile.resources == request;
        // A step sees all the GPUs of its job.
        require(
            [0, request.gpus].contains(&profile.resources.gpus),
            Obstacle::Gpus,
        )?;
        seconds += profile.seconds.unwrap_or(0.0);
        disk_sum = disk_sum.saturating_add(profile.disk_kib);
        disk_most = disk_most.max(profile.disk_kib);
    }
    let limits = &facts.settings.limits;
    let most_disk = limits.disk.map_or(
        disk_most.saturating_mul(DISK_FACTOR).max(DISK_KIB),
        |size| size.bytes >> 10,
    );
    let is_within = limits.cpus.is_none_or(|cpus| request.cpus <= cpus)
        && limits
            .memory
            .is_none_or(|size| request.memory_mib <= size.bytes >> 20)
        && (root_count > 1 || seconds <= facts.settings.runtime_limit().as_secs_f32())
        && (disk_sum <= most_disk
            || disk_kib(facts, nodes, 1).is_some_and(|disk| disk <= most_disk));
    require(is_within, Obstacle::Limit)?;
    require(
        is_covered || is_allowed(facts, nodes, request),
        Obstacle::Uncovered,
    )?;
    require(is_even || !wastes(facts, nodes, request), Obstacle::Idle)
}

pub fn resources(facts: &Facts, nodes: &[NodeId]) -> Resources {
    nodes
        .iter()
        .map(|&node| facts.profile(node).resources)
        .fold(Resources::default(), Resources::max)
}

fn fetches_no_more(facts: &Facts, node: NodeId, root: NodeId) -> bool {
    let is_fetched = |url| {
        let read = facts.flow.access_by(root, url, Mode::Read);
        read.is_some_and(|read| read.kind == Kind::Input)
    };
    match facts.long_lists.get(node) {
        Some(list) => list.urls.iter().copied().all(is_fetched),
        None => url_inputs(&facts.flow, node).all(is_fetched),
    }
}

/// Whether a request that no single member makes is known to match somewhere.
fn is_allowed(facts: &Facts, nodes: &[NodeId], request: Resources) -> bool {
    let limits = &facts.settings.limits;
    let is_raised_within_limits = |own: Resources| {
        own.gpus == request.gpus
            && (own.cpus == request.cpus || limits.cpus.is_some())
            && (own.memory_mib == request.memory_mib || limits.memory.is_some())
    };
    match facts.pool.machines.is_empty() {
        true => nodes
            .iter()
            .any(|&node| is_raised_within_limits(facts.profile(node).resources)),
        false => facts
            .pool
            .machines
            .iter()
            .any(|machine| capacity::room(machine, request) > 0),
    }
}

/// Whether small steps would hold a GPU, or many CPUs or much memory, for more than a moment.
fn wastes(facts: &Facts, nodes: &[NodeId], request: Resources) -> bool {
    let is_small = |own: Resources| {
        own.gpus < request.gpus
            || own.cpus <= request.cpus / 4 && request.cpus - own.cpus >= IDLE_CPUS
            || own.memory_mib <= request.memory_mib / 4
                && request.memory_mib - own.memory_mib >= IDLE_MEMORY_MIB
    };
    if nodes.iter().all(|&node| facts.are_together(nodes[0], node)) {
        return false;
    }
    let (mut idle, mut busy) = (0.0, 0.0);
    for profile in nodes.iter().map(|&node| facts.profile(node)) {
        match is_small(profile.resources) {
            true => idle += profile.seconds.unwrap_or(f32::INFINITY),
            false => busy += profile.seconds.unwrap_or(0.0),
        }
    }
    idle > f32::max(busy / 10.0, 30.0)
}

/// Room for the largest step in each lane and for every file of the job, where all sizes are
/// known and that is less than the requests together.
pub fn disk_kib(facts: &Facts, nodes: &[NodeId], lanes: u32) -> Option<u64> {
    let (flow, sizes) = (&facts.flow, &facts.sizes);
    let is_open = |&node: &NodeId| {
        flow.traits(node).any(Traits::AUTOMATIC) || facts.profile(node).job_count > 1
    };
    if nodes.iter().any(is_open) {
        return None;
    }
    let longest = *nodes.iter().max_by_key(|&&node| flow.of_node(node).len())?;
    let files_kib = match facts.long_lists.get(longest) {
        Some(list) => {
            let others = nodes.iter().copied().filter(|&node| node != longest);
            let is_new = |file| {
                !flow.reads(longest, file) && flow.access_by(longest, file, Mode::Write).is_none()
            };
            list.files_kib?
                .saturating_add(files_kib(flow, sizes, others, is_new)?)
        }
        None => files_kib(flow, sizes, nodes.iter().copied(), |_| true)?,
    };
    let requests = nodes.iter().map(|&node| facts.profile(node).disk_kib);
    let steps_kib = requests.clone().max()?.saturating_mul(lanes.max(1).into());
    let needed = steps_kib.saturating_add(files_kib);
    (needed < requests.fold(0, u64::saturating_add)).then_some(needed)
}
