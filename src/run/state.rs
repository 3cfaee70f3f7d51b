//! How far each member of a group has come. One file per group, changed under a lock.

use std::collections::BTreeMap;
use std::io;

use serde::{Deserialize, Serialize};

use super::attempt::Root;
use super::site::Site;
use crate::emit::{FORMAT, GroupRecord, Versioned, read_versioned};
use crate::syntax::Text;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GroupState {
    pub format: u32,
    pub nodes: Vec<NodeState>,
    /// What each leading member has submitted and not yet collected.
    pub open: BTreeMap<usize, Submitted>,
    /// Attempts that have a directory, by serial number.
    pub attempts: Vec<u32>,
    pub next_attempt: u32,
    /// When the group began to wait for parents outside it, in seconds since 1970.
    pub awaiting_since: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Submitted {
    AsWritten,
    Runner { attempt: u32 },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct NodeState {
    pub name: Text,
    pub phase: Phase,
    pub retries_used: u32,
    /// The user's PRE script has run for this try.
    pub pre_done: bool,
    /// With it failed and POST scripts always run, there is no job.
    pub pre_failure: Option<i32>,
    /// Why the node has left its group and runs as written.
    pub alone: Option<String>,
    /// A machine has lacked a copy that the node was sent to.
    pub distrusts_cache: bool,
    /// Its job has failed once in the runner, which counts against HTCondor's own reruns.
    pub spent_a_rerun: bool,
    /// Its missing jobs have had another try in the runner since it left its group.
    pub tried_alone: bool,
    pub job_count: usize,
    /// Of the latest try, by process number.
    pub results: BTreeMap<u32, JobResult>,
    /// For a node that ran as written.
    pub as_written: Option<OwnEnd>,
}

/// DAGMan's `$RETURN` and `$JOBID`. Stored as a pair.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "(i32, Text)")]
pub struct OwnEnd {
    pub status: i32,
    pub job_id: Text,
}

impl From<OwnEnd> for (i32, Text) {
    fn from(end: OwnEnd) -> Self {
        (end.status, end.job_id)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Phase {
    #[default]
    Waiting,
    /// In the job that this node has submitted.
    Running {
        under: Text,
    },
    /// All its jobs have run, but their outputs wait for the node's turn.
    Staged,
    /// Its outputs are in place; its POST script or its retries have the last word.
    Ran,
    Done,
    Failed,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JobResult {
    /// As DAGMan's `$RETURN`.
    pub status: i32,
    /// A declared output that the step did not make.
    pub missing: Option<Text>,
    pub cluster: Text,
    pub seconds: u64,
    pub machine: Option<Text>,
    pub stderr: Option<Text>,
    pub strand: StrandId,
    /// An input of the step was temporary and is gone, so that it cannot run again.
    pub irreplaceable: bool,
    /// Outputs that are still in the attempt's directory.
    pub pending: Vec<Root>,
    /// What it wrote, temporaries included, but for its stdout and stderr.
    pub outputs: Vec<Output>,
    /// What it would have moved through the access point by itself, both ways.
    pub plain_bytes: u64,
}

/// One queued job of the runner. Stored as a pair.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "(u32, u32)")]
pub struct StrandId {
    pub attempt: u32,
    pub process: u32,
}

impl From<StrandId> for (u32, u32) {
    fn from(strand: StrandId) -> Self {
        (strand.attempt, strand.process)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Output {
    /// Absolute, with links followed.
    pub path: Text,
    pub bytes: u64,
    /// For a directory.
    pub files: Option<u64>,
}

impl JobResult {
    pub fn succeeded(&self) -> bool {
        self.status == 0 && self.missing.is_none()
    }
}

impl NodeState {
    /// As written, all its jobs would run again, so those that are missing first try the runner.
    pub fn must_run_as_written(&self) -> bool {
        let can_run_again = !self.results.values().any(|result| result.irreplaceable);
        self.alone.is_some() && (self.results.is_empty() || self.tried_alone && can_run_again)
    }

    /// DAGMan's `$RETURN`: that of the first job to fail. HTCondor would hold a job that lacks an
    /// output, and its removal would give `-1002`.
    pub fn exit(&self) -> i32 {
        match self.results.values().find(|result| !result.succeeded()) {
            _ if self.pre_failure.is_some() => SKIPPED,
            Some(JobResult { status: 0, .. }) => REMOVED,
            Some(failed) => failed.status,
            None => self.as_written.as_ref().map_or(0, |end| end.status),
        }
    }
}

/// DAGMan's `$RETURN` for a job that was removed, and for one that a failed PRE script skipped.
pub const REMOVED: i32 = -1002;
const SKIPPED: i32 = -1004;

impl GroupState {
    pub fn new(record: &GroupRecord) -> Self {
        let node = |name: &str| NodeState {
            name: name.into(),
            ..NodeState::default()
        };
        Self {
            format: FORMAT,
            nodes: record
                .members
                .iter()
                .map(|member| node(member.name()))
                .collect(),
            open: BTreeMap::new(),
            attempts: Vec::new(),
            next_attempt: 0,
            awaiting_since: None,
        }
    }

    /// Every group that has begun, with the offset of its record. It takes no lock.
    pub fn read_all(site: &Site) -> io::Result<Vec<(u64, Self)>> {
        let mut groups = Vec::new();
        for entry in fs_err::read_dir(site.path("groups"))? {
            let path = entry?.path();
            let name = path
                .file_name()
                .and_then(|name| name.to_str()?.strip_suffix(".json"));
            if let Some(offset) = name.and_then(|name| name.parse().ok()) {
                groups.push((offset, read_versioned(&path)?));
            }
        }
        groups.sort_by_key(|&(offset, _)| offset);
        Ok(groups)
    }
}

impl Versioned for GroupState {
    fn format(&self) -> u32 {
        self.format
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pairs_are_stored_as_in_the_first_release() {
        let parts = [r#""as_written":[3,"7.0"]"#, r#""strand":[1,2]"#];
        let stored = format!(r#"{{{},"results":{{"0":{{{}}}}}}}"#, parts[0], parts[1]);
        let node: NodeState = serde_json::from_str(&stored).unwrap();
        let written = serde_json::to_string(&node).unwrap();
        assert!(parts.iter().all(|part| written.contains(part)), "{written}");
        assert_eq!((node.exit(), node.results[&0].strand.process), (3, 2));
    }
}
