//! Running a parallel-universe job on the fewest machines. The job waits until the placer, which
//! sees the pool and all such jobs at once, has named its machines.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::condor::{self, Ad, Resources, Slot, SlotKind, Tool, ToolError, classad_string, queue};
use crate::syntax::{Text, Version};

pub const DEADLINE: &str = "LocalityPackUntil";
const MACHINES: &str = "LocalityMachines";
const MATCH_PERIOD: &str = "LocalityMatchPeriod";

/// While the dedicated scheduler claims machines, the collector's picture of them is not sound.
const SETTLING_SECONDS: u64 = 20;

/// Only the negotiator defines SubmitterUserPrio.
pub fn requirement() -> String {
    format!(
        "(stringListIMember(TARGET.Machine, MY.{MACHINES}) =?= true \
         && (MY.SubmitterUserPrio =?= undefined || time() % MY.{MATCH_PERIOD} == 0) \
         || time() > MY.{DEADLINE})"
    )
}

/// Before 25.11, the dedicated scheduler loses a claim for good if it is offered one partitionable
/// slot twice before the collector has heard of the first match, and the machine is then one rank
/// short. Only a negotiator that barely rests can do that; it gets one second in five.
fn match_period_seconds(version: Version) -> u64 {
    const SAFE_PERIOD: u64 = 5;
    let query = Tool::new("condor_config_val").args(["-negotiator", "NEGOTIATOR_CYCLE_DELAY"]);
    let rest = || query.text().ok()?.trim().parse::<u64>().ok();
    match version < Version(25, 11, 0) && rest().is_some_and(|rest| rest < SAFE_PERIOD) {
        true => SAFE_PERIOD,
        false => 1,
    }
}

/// After `wait` the placer takes the machines that are free, which need some negotiation cycles
/// more. Then the job runs anywhere, since the placer may be wrong or gone.
pub fn patience_seconds(wait: Duration) -> u64 {
    wait.as_secs() + 180
}

/// How many ranks of one job each machine can hold: when empty, and now.
type Rooms = BTreeMap<Text, Room>;

#[derive(Clone, Copy, Debug, Default)]
struct Room {
    total: u64,
    idle: u64,
}

pub struct Packer {
    match_period: String,
    /// By cluster, for the jobs that are still idle.
    choices: BTreeMap<u64, Choice>,
}

#[derive(Clone, Default)]
struct Choice {
    machines: Vec<Text>,
    made_at: u64,
    /// Since when the pool has had room for the job, packed or not.
    startable_since: Option<u64>,
}

struct Waiting {
    cluster: u64,
    ranks: u64,
    request: Resources,
    ad: Ad,
}

const REQUIREMENTS: &str = "unparse(Requirements)";
const MACHINE_ATTRIBUTES: &str = "unresolved(Requirements)";

impl Packer {
    pub fn new(version: Version) -> Self {
        Self {
            match_period: match_period_seconds(version).to_string(),
            choices: BTreeMap::new(),
        }
    }

    /// Returns whether any job is waiting. `own` selects this plan's jobs.
    pub fn refresh(&mut self, own: &str, wait: Duration, now: u64) -> Result<bool, ToolError> {
        let idle = format!("{own} && JobStatus == 1 && {DEADLINE} =!= undefined");
        let jobs = waiting_jobs(&idle)?;
        self.choices
            .retain(|&cluster, _| jobs.iter().any(|job| job.cluster == cluster));
        let (mut promised_cpus, mut changed) = (BTreeMap::new(), false);
        let mut blocked = &jobs[..0];
        for (index, job) in jobs.iter().enumerate() {
            let rooms = rooms(&job.usable_slots()?, job.request, &promised_cpus);
            let choice = self.choices.entry(job.cluster).or_default();
            if choice.update(&rooms, job.ranks, wait, now) {
                let machines = classad_string(&choice.machines.join(","));
                // With no choice to make, HTCondor is left to it.
                let edits: &[_] = match choice.machines.is_empty() {
                    true => &[(DEADLINE, "0")],
                    false => &[(MATCH_PERIOD, &*self.match_period), (MACHINES, &*machines)],
                };
                queue::edit(&format!("ClusterId == {}", job.cluster), edits)?;
                changed = true;
            }
            if choice.startable_since.is_none() && !choice.machines.is_empty() {
                // The dedicated scheduler serves jobs in order, so the rest wait behind this one.
                blocked = &jobs[index..];
                break;
            }
            let mut ranks_left = job.ranks;
            for machine in &choice.machines {
                let ranks = rooms
                    .get(machine)
                    .map_or(0, |room| room.idle.min(ranks_left));
                ranks_left -= ranks;
                *promised_cpus.entry(machine.clone()).or_default() += ranks * job.request.cpus;
            }
        }
        postpone_deadlines(blocked, &idle, now + patience_seconds(wait));
        if changed {
            condor::wake_schedd()?;
        }
        Ok(!jobs.is_empty())
    }
}

/// Time in which a job could not have started anywhere is not spent waiting for its machines.
fn postpone_deadlines(blocked: &[Waiting], idle: &str, deadline: u64) {
    let soon = deadline - 60;
    let is_due = |job: &&Waiting| {
        job.ad
            .number(DEADLINE)
            .is_some_and(|time| 0 < time && time < soon)
    };
    let due = blocked.iter().filter(is_due).take(1000);
    let clusters: Vec<_> = due.map(|job| job.cluster.to_string()).collect();
    if !clusters.is_empty() {
        let constraint = format!("{idle} && member(ClusterId, {{{}}})", clusters.join(","));
        // It fails if they have all started meanwhile.
        queue::edit(&constraint, &[(DEADLINE, &deadline.to_string())]).ok();
    }
}

/// In the dedicated scheduler's order. The jobs of one cluster start together.
fn waiting_jobs(constraint: &str) -> Result<Vec<Waiting>, ToolError> {
    let attributes = [
        "ClusterId",
        "JobPrio",
        "MaxHosts",
        "RequestCpus",
        "RequestMemory",
        "RequestGPUs",
        DEADLINE,
        MACHINE_ATTRIBUTES,
        REQUIREMENTS,
    ];
    let mut clusters = BTreeMap::new();
    for ad in queue::jobs(constraint, &attributes)? {
        let cluster = ad.number("ClusterId").unwrap_or(0);
        let priority: i64 = ad
            .text("JobPrio")
            .and_then(|text| text.parse().ok())
            .unwrap_or(0);
        let (ranks, request) = (
            ad.number("MaxHosts").unwrap_or(1),
            Resources::from_ad(&ad, "Request"),
        );
        let job = clusters.entry((-priority, cluster));
        job.or_insert(Waiting {
            cluster,
            ranks: 0,
            request,
            ad,
        })
        .ranks += ranks;
    }
    Ok(clusters.into_values().collect())
}

impl Waiting {
    /// The dedicated slots that the job's requirements do not rule out. A collector query has no
    /// TARGET, so the requirements stand in a nested ad that supplies the machine's attributes.
    fn usable_slots(&self) -> Result<Vec<Slot>, ToolError> {
        let names = self
            .ad
            .text(MACHINE_ATTRIBUTES)
            .unwrap_or_default()
            .split(',');
        let is_plain = |name: &&str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let scope: String = names
            .filter(is_plain)
            .map(|name| format!("{name} = toplevel.{name}; "))
            .collect();
        let requirements = self.ad.text(REQUIREMENTS).unwrap_or("true");
        let requirements = requirements.replace(&format!("time() > MY.{DEADLINE}"), "true");
        let fits =
            format!("[TARGET = toplevel; MY = []; {scope}Fits = ({requirements})].Fits =!= false");
        condor::slots(&format!("DedicatedScheduler =!= undefined && {fits}"), &[])
    }
}

fn rooms(slots: &[Slot], request: Resources, promised_cpus: &BTreeMap<Text, u64>) -> Rooms {
    let mut rooms = Rooms::new();
    for slot in slots
        .iter()
        .filter(|slot| condor::is_host_name(&slot.machine))
    {
        let most = if slot.kind == SlotKind::Partitionable {
            u64::MAX
        } else {
            1
        };
        let room = rooms.entry(slot.machine.clone()).or_default();
        room.idle += slot.idle.count_of(request).min(most);
        if slot.kind != SlotKind::Dynamic {
            room.total += slot.total.count_of(request).min(most);
        }
    }
    for (machine, room) in &mut rooms {
        let promised = promised_cpus
            .get(machine)
            .map_or(0, |cpus| cpus.div_ceil(request.cpus.max(1)));
        room.idle = room.idle.saturating_sub(promised);
    }
    rooms
}

impl Choice {
    /// Returns whether the job needs to be told.
    fn update(&mut self, rooms: &Rooms, ranks: u64, wait: Duration, now: u64) -> bool {
        let free_now = fewest(rooms, ranks, |room| room.idle);
        self.startable_since = free_now
            .as_ref()
            .map(|_| self.startable_since.unwrap_or(now));
        let chosen = self
            .machines
            .iter()
            .filter_map(|machine| rooms.get(machine));
        let has_room = chosen.map(|room| room.idle).sum::<u64>() >= ranks;
        if has_room || now < self.made_at + SETTLING_SECONDS {
            return false;
        }
        let best = fewest(rooms, ranks, |room| room.total).unwrap_or_default();
        let has_waited = self
            .startable_since
            .is_some_and(|since| now >= since + wait.as_secs());
        let still_there = self
            .machines
            .iter()
            .all(|machine| rooms.contains_key(machine));
        let machines = match free_now {
            Some(free) if free.len() <= best.len() || has_waited => free,
            // Claims that the dedicated scheduler has gathered for the job would be wasted.
            _ if self.machines.len() == best.len() && still_there && self.made_at > 0 => {
                return false;
            }
            _ => best,
        };
        (self.machines, self.made_at) = (machines, now);
        true
    }
}

/// The largest machines first. The last is the smallest that will do, to keep large ones whole;
/// of equals, the one with most room now.
fn fewest(rooms: &Rooms, ranks: u64, size: impl Fn(&Room) -> u64) -> Option<Vec<Text>> {
    let mut candidates: Vec<_> = rooms.iter().collect();
    candidates.sort_by_key(|(_, room)| std::cmp::Reverse((size(room), room.idle)));
    let (mut machines, mut ranks_left) = (Vec::new(), ranks);
    for (index, (machine, room)) in candidates.iter().enumerate() {
        let enough = candidates[index..]
            .iter()
            .take_while(|(_, room)| size(room) >= ranks_left);
        if let Some((last, _)) = enough.min_by_key(|(_, room)| (room.idle < ranks_left, size(room)))
        {
            machines.push((*last).clone());
            return Some(machines);
        }
        machines.push((*machine).clone());
        ranks_left -= size(room);
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    const WAIT: Duration = Duration::from_secs(100);

    /// Machines `a`, `b`, ... with their total and idle room.
    fn pool(rooms: &[(u64, u64)]) -> Rooms {
        let names = ('a'..).map(|letter| Text::from(letter.to_string()));
        names
            .zip(rooms.iter().map(|&(total, idle)| Room { total, idle }))
            .collect()
    }

    fn choose(choice: &mut Choice, rooms: &[(u64, u64)], ranks: u64, now: u64) -> String {
        choice.update(&pool(rooms), ranks, WAIT, 1000 + now);
        choice.machines.concat()
    }

    #[test]
    fn the_fewest_and_then_the_smallest_machines_are_chosen() {
        let first = |rooms, ranks| choose(&mut Choice::default(), rooms, ranks, 0);
        assert_eq!(first(&[(4, 4); 3], 4), "a");
        assert_eq!(first(&[(4, 4); 3], 8), "ab");
        assert_eq!(first(&[(4, 3), (4, 4), (4, 0)], 4), "b");
        assert_eq!(first(&[(2, 2), (16, 16), (8, 8), (4, 4)], 19), "bd");
        assert_eq!(first(&[(4, 4); 3], 13), "");
    }

    #[test]
    fn a_job_waits_for_a_whole_machine_and_then_takes_the_fewest_that_are_free() {
        let (mut choice, rooms) = (Choice::default(), [(4, 1), (4, 3), (4, 2)]);
        assert_eq!(choose(&mut choice, &rooms, 4, 0), "b");
        assert_eq!(choose(&mut choice, &rooms, 4, 99), "b");
        assert_eq!(choose(&mut choice, &rooms, 4, 100), "ba");
    }

    #[test]
    fn time_in_a_full_pool_is_not_waiting() {
        let mut choice = Choice::default();
        assert_eq!(choose(&mut choice, &[(4, 0); 2], 4, 0), "a");
        assert_eq!(choose(&mut choice, &[(4, 2); 2], 4, 5000), "a");
        assert_eq!(choose(&mut choice, &[(4, 2), (4, 4)], 4, 5010), "b");
    }

    #[test]
    fn room_counts_memory_idle_claims_and_promises() {
        let amount = |cpus, memory_mib| Resources {
            cpus,
            memory_mib,
            gpus: 0,
        };
        let slot = |kind, total, idle| Slot {
            machine: "a".into(),
            kind,
            total,
            idle,
            ad: Ad::default(),
        };
        let slots = [
            slot(SlotKind::Partitionable, amount(16, 6000), amount(12, 4000)),
            slot(SlotKind::Dynamic, amount(4, 2000), amount(4, 2000)),
        ];
        let room = rooms(&slots, amount(2, 1000), &[("a".into(), 3)].into())["a"];
        assert_eq!((room.total, room.idle), (6, 4 + 1 - 2));
    }
}
