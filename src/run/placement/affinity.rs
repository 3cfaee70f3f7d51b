//! Sending a data set's readers to the machines that read it last.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::condor::{self, Ad, ToolError, classad_string, queue};
use crate::syntax::Text;

/// After a day without a reader, a machine is taken to have lost a data set.
pub const WARM_SECONDS: u64 = 24 * 3600;
/// Machines that read it within this time of the latest one are as good as that one.
const COHORT_SECONDS: u64 = 3600;
/// Bounds the size of each reader's ad.
const MAX_MACHINES: usize = 256;

/// Seconds since a job on the machine read the data set, if the administrator advertises that.
fn has_seen_attribute(name: &str) -> String {
    format!("Has_seen_{name}")
}

/// `Warm_<name>` lists machines. While it is undefined or empty, none is known and any will do.
pub fn requirement(name: &str, wait: Duration) -> String {
    let wait = wait.as_secs();
    format!(
        "(MY.Warm_{name} =?= undefined || MY.Warm_{name} =?= \"\" \
         || stringListIMember(TARGET.Machine, MY.Warm_{name}) \
         || (TARGET.Has_seen_{name} < {COHORT_SECONDS}) =?= true \
         || time() - MY.QDate > {wait} || (time() > MY.WarmUntil_{name}) =?= true)"
    )
}

/// From 0 for a cold machine to 1 for one that has just read all the data sets.
///
/// After the wait its sign turns. A dead machine stays in the collector for a quarter of an hour,
/// and the negotiator would send the job back to it in every cycle.
pub fn rank(names: &[&str], wait: Duration) -> String {
    let warmth = |name: &&str| {
        format!(
            "ifThenElse(TARGET.Machine =?= MY.Latest_{name}, 0.9, \
             ifThenElse((TARGET.Has_seen_{name} >= 0) =?= true, 600.0 / (600 + TARGET.Has_seen_{name}), \
             ifThenElse(stringListIMember(TARGET.Machine, MY.Warm_{name}) =?= true, 0.5, 0.0)))"
        )
    };
    let terms: Vec<_> = names.iter().map(warmth).collect();
    let (sum, count) = (terms.join(" + "), names.len());
    let lasts = if wait.is_zero() {
        super::DEFAULT_WAIT
    } else {
        wait
    }
    .as_secs();
    format!("ifThenElse(time() - MY.QDate > {lasts}, -1, 1) * ({sum}) / {count}")
}

/// What is known of one data set's copies.
#[derive(Debug, Default)]
pub struct Dataset {
    pub name: String,
    pub path: String,
    /// When each machine last read it.
    reads: BTreeMap<Text, u64>,
    /// The machines to ask for, the latest reader first.
    pub warm: Vec<Text>,
    /// Since when readers have been waiting with every warm machine full.
    crowded_since: Option<u64>,
}

/// What is asked of the queue and of the history about each reader.
const READER_ATTRIBUTES: &[&str] = &[
    "JobStatus",
    "EnteredCurrentStatus",
    "RemoteHost",
    "LastRemoteHost",
    "RemoteHosts",
];

impl Dataset {
    pub fn new(name: &str, path: &str) -> Self {
        Self {
            name: name.into(),
            path: path.into(),
            ..Self::default()
        }
    }

    /// Asks where readers run, where they ran since `since`, and what the machines advertise.
    /// Returns whether a reader of this plan, or a priming job, is idle.
    /// `own` selects this plan's jobs.
    pub fn refresh(&mut self, own: &str, since: u64, now: u64) -> Result<bool, ToolError> {
        let reader = format!("Needs_{} =?= true", self.name);
        let queued = queue::jobs(
            &reader,
            &[READER_ATTRIBUTES, &[own, "LocalityPriming"]].concat(),
        )?;
        // A priming job fails on a machine that lacks the data set.
        let has_read = format!("{reader} && (LocalityPriming =!= true || ExitCode =?= 0)");
        let older = format!("JobStatus == 4 && EnteredCurrentStatus < {since}");
        let finished = queue::history(&has_read, &older, READER_ATTRIBUTES).unwrap_or_default();
        for job in queued.iter().chain(&finished) {
            self.note_reader(job, now);
        }
        let with_room = self.choose_machines(&self.ask_machines()?, now);
        let is_idle = |job: &&Ad| job.number("JobStatus") == Some(1);
        let any_idle = |mark| queued.iter().filter(is_idle).any(|job| job.is_true(mark));
        let crowded = any_idle(own) && !with_room && !self.warm.is_empty();
        self.crowded_since = crowded.then(|| self.crowded_since.unwrap_or(now));
        Ok(any_idle(own) || any_idle("LocalityPriming"))
    }

    fn note_reader(&mut self, job: &Ad, now: u64) {
        let (slot, time) = match job.number("JobStatus") {
            Some(2) => (job.text("RemoteHost"), Some(now)),
            Some(4) => (
                job.text("LastRemoteHost"),
                job.number("EnteredCurrentStatus"),
            ),
            _ => return,
        };
        let slots = job.text("RemoteHosts").or(slot).unwrap_or_default();
        for machine in slots.split(',').filter_map(|slot| slot.rsplit('@').next()) {
            self.note_read(machine, time.unwrap_or(0));
        }
    }

    fn note_read(&mut self, machine: &str, time: u64) {
        if condor::is_host_name(machine) {
            let latest = self.reads.entry(machine.into()).or_default();
            *latest = time.max(*latest);
        }
    }

    fn ask_machines(&self) -> Result<Vec<condor::Slot>, ToolError> {
        let has_seen = has_seen_attribute(&self.name);
        let known: Vec<_> = self
            .by_recency()
            .map(|(machine, _)| machine.as_str())
            .take(4 * MAX_MACHINES)
            .collect();
        let known = classad_string(&known.join(","));
        let constraint = format!("{has_seen} =!= undefined || stringListIMember(Machine, {known})");
        condor::slots(&constraint, &[&has_seen])
    }

    fn by_recency(&self) -> impl Iterator<Item = (&Text, &u64)> {
        let mut reads: Vec<_> = self.reads.iter().collect();
        reads.sort_by_key(|&(_, &time)| std::cmp::Reverse(time));
        reads.into_iter()
    }

    /// Keeps the latest readers that are still in the pool. Returns whether one of them has room.
    fn choose_machines(&mut self, slots: &[condor::Slot], now: u64) -> bool {
        let has_seen = has_seen_attribute(&self.name);
        for slot in slots {
            if let Some(age) = slot.ad.number(&has_seen) {
                self.note_read(&slot.machine, now.saturating_sub(age));
            }
        }
        self.reads.retain(|_, time| *time + WARM_SECONDS >= now);
        let present: BTreeSet<_> = slots.iter().map(|slot| &slot.machine).collect();
        let mut reads = self
            .by_recency()
            .filter(|(machine, _)| present.contains(machine))
            .peekable();
        let latest = reads.peek().map_or(0, |&(_, &time)| time);
        let cohort = reads.take_while(|&(_, time)| time + COHORT_SECONDS >= latest);
        self.warm = cohort
            .map(|(machine, _)| machine.clone())
            .take(MAX_MACHINES)
            .collect();
        slots
            .iter()
            .any(|slot| slot.idle.cpus > 0 && self.warm.contains(&slot.machine))
    }

    /// What [`requirement`] reads. The deadline keeps a stream of readers, each of which waits
    /// less than `wait`, from leaving the other machines idle for longer.
    pub fn attributes(&self, wait: Duration) -> [(String, String); 2] {
        let sorted: BTreeSet<_> = self.warm.iter().map(Text::as_str).collect();
        let machines = classad_string(&Vec::from_iter(sorted).join(","));
        let deadline = self
            .crowded_since
            .map(|since| (since + wait.as_secs()).to_string());
        [
            (format!("Warm_{}", self.name), machines),
            (
                format!("WarmUntil_{}", self.name),
                deadline.unwrap_or("undefined".into()),
            ),
        ]
    }

    /// What only [`rank`] reads. It changes too often to be worth editing into queued jobs.
    pub fn latest_attribute(&self) -> (String, String) {
        let machine = self.warm.first().map_or("", Text::as_str);
        (format!("Latest_{}", self.name), classad_string(machine))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: u64 = 1_000_000;

    /// Readers are lines of [`READER_ATTRIBUTES`]; machines come with the age that they advertise.
    fn check(readers: &str, machines: &[(&str, &str)], expected: &[&str]) {
        let mut dataset = Dataset::new("g", "/g");
        for job in Ad::parse_table(READER_ATTRIBUTES, &readers.replace(' ', "\t")) {
            dataset.note_reader(&job, NOW);
        }
        let slot = |&(machine, age): &(&str, &str)| condor::Slot {
            machine: machine.into(),
            ad: Ad::parse_table(&["Has_seen_g"], age).remove(0),
            ..Default::default()
        };
        dataset.choose_machines(&machines.iter().map(slot).collect::<Vec<_>>(), NOW);
        assert_eq!(dataset.warm, expected);
    }

    const SILENT: &[(&str, &str)] = &[("a", "undefined"), ("b", "undefined"), ("c", "undefined")];

    #[test]
    fn running_readers_come_before_finished_ones_and_idle_ones_do_not_count() {
        let readers =
            "4 999900 undefined slot1@a\n2 5 slot1_2@glidein@b\n1 999999 undefined slot1@c";
        check(readers, SILENT, &["b", "a"]);
    }

    #[test]
    fn every_machine_of_a_parallel_reader_counts() {
        check("4 999900 undefined s@a s@a,s@c", SILENT, &["a", "c"]);
    }

    #[test]
    fn only_the_latest_readers_are_asked_for() {
        check(
            "",
            &[("a", "50000"), ("b", "20"), ("c", "900")],
            &["b", "c"],
        );
        check("", &[("a", "50000")], &["a"]);
        check("", &[("a", "90000")], &[]);
    }

    #[test]
    fn a_machine_that_left_or_has_a_false_name_is_not_waited_for() {
        check("2 5 s@gone\n4 990000 undefined s@a", SILENT, &["a"]);
        check("", &[("a,b", "1")], &[]);
    }
}
