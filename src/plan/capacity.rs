//! How many steps the pool can run at once.

use super::facts::Facts;
use super::profile::Resources;
use crate::settings::Machine;

/// How many such steps fit into one slot of this kind.
pub fn room(machine: &Machine, step: Resources) -> u32 {
    let by_cpus = machine.cpus / step.cpus.max(1);
    let by_gpus = machine.gpus.checked_div(step.gpus).unwrap_or(by_cpus);
    let by_memory = machine
        .memory_mib
        .checked_div(step.memory_mib)
        .unwrap_or(u64::MAX);
    let room = u64::from(by_cpus.min(by_gpus)).min(by_memory) as u32;
    if machine.partitionable {
        room
    } else {
        room.min(1)
    }
}

/// `None` if neither the settings nor the pool have said.
pub fn slots(facts: &Facts, step: Resources) -> Option<u32> {
    let machines = facts.pool.machines.iter();
    let in_pool = machines.map(|machine| room(machine, step).saturating_mul(machine.count));
    facts
        .settings
        .slots
        .or(Some(in_pool.fold(0, u32::saturating_add)).filter(|&slots| slots > 0))
}

/// The most steps that `limits` lets one job run side by side.
pub fn allowed_lanes(facts: &Facts, step: Resources) -> u32 {
    let limits = &facts.settings.limits;
    let by_cpus = limits.cpus.map_or(u32::MAX, |cpus| cpus / step.cpus.max(1));
    let by_memory = limits
        .memory
        .and_then(|size| (size.bytes >> 20).checked_div(step.memory_mib));
    (u64::from(by_cpus).min(by_memory.unwrap_or(u64::MAX)) as u32).max(1)
}

/// The most steps that one job can hope to run side by side.
pub fn lanes(facts: &Facts, step: Resources) -> u32 {
    let largest = facts
        .pool
        .machines
        .iter()
        .map(|machine| room(machine, step))
        .max();
    let unasked = if facts.settings.limits.cpus.is_some() && step.gpus == 0 {
        u32::MAX
    } else {
        1
    };
    largest
        .unwrap_or(unasked)
        .clamp(1, allowed_lanes(facts, step))
}
