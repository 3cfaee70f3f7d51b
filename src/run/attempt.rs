//! What the PRE hook has sent off, as the POST hook needs to know it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::cache::Stamp;
use crate::emit::Versioned;
use crate::syntax::Text;

pub const FILE_NAME: &str = "attempt.json";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Attempt {
    pub format: u32,
    /// The length of the nodes log before the submission.
    pub log_offset: u64,
    /// By process number; each has a directory of that name.
    pub jobs: Vec<SentJob>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SentJob {
    pub steps: Vec<SentStep>,
    /// By the number that the runner reports.
    pub droppable: Vec<Droppable>,
    /// Inputs that the runner was asked to leave in its cache.
    pub kept_inputs: Vec<Keep>,
    /// Where a runner without file transfer notes its progress if it cannot see the plan.
    pub other_journal: PathBuf,
}

/// A temporary all of whose readers are in the job or done.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Droppable {
    pub path: Text,
    /// The members in the job that read it, in order.
    pub readers: Vec<usize>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SentStep {
    /// Also the step's number in the runner.
    pub member: usize,
    pub process: u32,
    pub declared_outputs: Vec<Text>,
    pub roots: Vec<Root>,
    pub stderr: Option<Text>,
    pub log: Option<Text>,
    /// The size of the inputs that were there when it was bound, and the paths of the others.
    pub input_bytes: u64,
    pub later_inputs: Vec<Text>,
    pub kept_outputs: Vec<Keep>,
    pub reruns_on_failure: bool,
}

/// A file or directory among a step's results, and where it belongs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Root {
    /// Relative to the step's results.
    pub source: Text,
    /// Absolute, with links followed.
    pub target: Text,
    pub kind: RootKind,
    /// The runner has put it there itself.
    pub delivered: Option<Delivery>,
    /// Copies of what it holds that a machine has kept, each with its digest.
    pub kept: Vec<(Keep, Text)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum RootKind {
    #[default]
    Named,
    Stream,
    /// Automatic outputs: the files at its top go into the target.
    Files,
    /// All that it holds goes into the target.
    Contents,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Delivery {
    /// The machine has shown that it sees this file system.
    Certain,
    /// It may have written to a look-alike: only files changed since this second count.
    Since(i64),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Keep {
    pub key: Text,
    pub path: Text,
    pub reader_count: u32,
    /// For an input: the file as it was when it was bound.
    pub stamp: Option<Stamp>,
}

pub fn results_dir(attempt_dir: &Path, process: u32) -> PathBuf {
    attempt_dir.join(format!("{process}/locality.out"))
}

pub fn own_journal(attempt_dir: &Path, process: u32) -> PathBuf {
    attempt_dir.join(format!("{process}/journal"))
}

impl RootKind {
    /// Whether the names of what goes into the target are known only afterwards.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Files | Self::Contents)
    }
}

impl Root {
    /// Where among the step's results the file at `path` would be.
    pub fn source_of(&self, path: &str) -> Option<Text> {
        match (crate::flow::path::within(path, &self.target)?, self.kind) {
            ("", RootKind::Named | RootKind::Stream) => Some(self.source.clone()),
            ("", _) | (_, RootKind::Stream) => None,
            (rest, RootKind::Files) if rest.contains('/') => None,
            (rest, _) => Some(format!("{}/{rest}", self.source).into()),
        }
    }
}

impl Versioned for Attempt {
    fn format(&self) -> u32 {
        self.format
    }
}
