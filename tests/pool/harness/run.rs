//! One side of a comparison: a workflow on a pool, submitted plainly or through a plan.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use super::pool::NOT_HOUSEKEEPING;
use super::{Pool, tree};

/// Shared with the `step` script.
pub(super) const CONTROL: &str = "/shared/control";

pub struct Run {
    pub pool: Pool,
    pub planned: bool,
    pub(super) directory: String,
    pub(super) arguments: String,
    pub(super) snapshots: Mutex<Vec<Snapshot>>,
}

#[derive(Clone)]
pub(super) struct Snapshot {
    pub files: tree::Tree,
    pub step_runs: BTreeMap<String, usize>,
}

impl Run {
    /// Runs a script as the user, in the run directory. It must succeed; returns its stdout.
    pub fn sh(&self, script: &str) -> String {
        self.pool.sh(&self.directory, script)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.pool.outside(&self.directory).join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name))
            .unwrap_or_else(|error| panic!("{}: {name}: {error}", self.pool.label))
    }

    pub fn submit(&self) {
        if self.planned {
            self.sh(&format!("condor-locality submit {}", self.arguments));
        } else {
            self.submit_plainly();
        }
    }

    pub fn submit_plainly(&self) {
        self.sh(&format!("condor_submit_dag {}", self.arguments));
    }

    pub fn wait(&self) {
        self.pool.wait_for_empty_queue();
    }

    pub fn submit_and_wait(&self) {
        self.submit();
        self.wait();
    }

    /// The two runs must agree at this point too, not only at their ends.
    pub fn snapshot(&self) {
        let snapshot = Snapshot {
            files: tree::read(&self.pool),
            step_runs: self.step_runs(),
        };
        self.snapshots.lock().unwrap().push(snapshot);
    }

    /// Waits until a step has called `pause`, and returns the host that it is on.
    pub fn paused(&self, step: &str) -> String {
        let sign = self.control(&format!("{step}.paused"));
        self.pool
            .wait_until(&format!("{step} pauses"), || sign.exists());
        self.hosts_of(step).pop().unwrap()
    }

    pub fn resume(&self, step: &str) {
        fs::write(self.control(&format!("{step}.resumed")), "").unwrap();
    }

    /// The host of each run of a step, in order.
    pub fn hosts_of(&self, step: &str) -> Vec<String> {
        self.step_hosts().remove(step).unwrap_or_default()
    }

    /// How often each step has started.
    pub fn step_runs(&self) -> BTreeMap<String, usize> {
        self.step_hosts()
            .into_iter()
            .map(|(step, hosts)| (step, hosts.len()))
            .collect()
    }

    fn step_hosts(&self) -> BTreeMap<String, Vec<String>> {
        let mut hosts = BTreeMap::<_, Vec<_>>::new();
        for line in fs::read_to_string(self.control("runs"))
            .unwrap_or_default()
            .lines()
        {
            let (step, host) = line.rsplit_once(' ').unwrap();
            hosts
                .entry(step.to_owned())
                .or_default()
                .push(host.trim_end_matches(".test").to_owned());
        }
        hosts
    }

    pub fn control(&self, name: &str) -> PathBuf {
        self.pool.outside(CONTROL).join(name)
    }

    /// Jobs of the workflow that started on an execute point.
    pub fn job_count(&self) -> usize {
        self.pool
            .history(
                &format!("JobUniverse == 5 && JobStartDate > 0 && {NOT_HOUSEKEEPING}"),
                &["ClusterId"],
            )
            .len()
    }

    /// How each submission ended: DAGMan's exit code, or `removed`.
    pub fn endings(&self) -> Vec<String> {
        let ending = r#"JobStatus == 3 ? "removed" : ExitCode"#;
        self.pool
            .history("JobUniverse == 7 && DAGManJobId =?= undefined", &[ending])
    }

    /// Waits like [`Run::wait`], but removes any job that stays held.
    pub fn wait_removing_held_jobs(&self) {
        self.pool.wait_until("the queue is empty", || {
            self.sh("sleep 2; condor_rm -constraint 'JobStatus == 5 && time() - EnteredCurrentStatus > 5' || :");
            self.pool.queue("true", &["ClusterId"]).is_empty()
        });
    }
}
