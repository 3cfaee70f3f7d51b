//! Running a parallel-universe job on the fewest machines. The job waits until the placer, which
//! sees the pool and all such jobs at once, has named its machines.

use std::collections::BTreeMap;
use std::time::Duration;

use super::machines::{Choice, rooms};
use crate::condor::{self, Ad, Resources, Slot, Tool, ToolError, classad_string, queue};
use crate::syntax::Version;

pub const DEADLINE: &str = "LocalityPackUntil";
const MACHINES: &str = "LocalityMachines";
const MATCH_PERIOD: &str = "LocalityMatchPeriod";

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

pub struct Packer {
    match_period: String,
    /// By cluster, for the jobs that are still idle.
    choices: BTreeMap<u64, Choice>,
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
        let is_plain = |name: &&str| crate::condor::is_name_part(name);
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
