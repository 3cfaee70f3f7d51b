//! PRE scripts that failed. They leave no event, only a line in `X.dag.dagman.out`.

use std::io::{self, BufRead, BufReader, ErrorKind, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::DagState;
use crate::condor::beside;
use crate::syntax::Text;

pub struct PreFailures {
    path: PathBuf,
    offset: u64,
    nodes: FxHashMap<Text, PreFailure>,
}

#[derive(Debug, Default, PartialEq)]
pub struct PreFailure {
    pub count: u32,
    /// How the latest run of the script failed, such as `failed with status 1`, if it did.
    pub latest: Option<String>,
}

impl PreFailures {
    pub fn new(dag: &Path) -> Self {
        Self {
            path: beside(dag, ".dagman.out"),
            offset: 0,
            nodes: FxHashMap::default(),
        }
    }

    pub fn of(&self, node: &str) -> Option<&PreFailure> {
        self.nodes.get(node)
    }

    pub fn refresh(&mut self, state: &DagState) -> io::Result<()> {
        let mut file = match fs_err::File::open(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            other => BufReader::new(other?),
        };
        if file.get_ref().metadata()?.len() < self.offset {
            self.offset = 0;
        }
        file.seek(SeekFrom::Start(self.offset))?;
        let mut line = Vec::new();
        while file.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            self.offset += line.len() as u64;
            self.note(String::from_utf8_lossy(&line).trim_end());
            line.clear();
        }
        if *state == DagState::Starting {
            self.nodes.clear();
        }
        Ok(())
    }

    fn note(&mut self, line: &str) {
        // The file holds every run, and each start of DAGMan tries the scripts anew.
        if line.ends_with(") STARTING UP") {
            self.nodes.clear();
        } else if let Some((_, rest)) = line.split_once(" PRE Script of ")
            && let [_, name, outcome] = *rest.splitn(3, ' ').collect::<Vec<_>>()
        {
            if outcome.starts_with("failed") || outcome.starts_with("died") {
                let failure = self.nodes.entry(name.into()).or_default();
                failure.count += 1;
                failure.latest = Some(outcome.into());
            } else if let Some(failure) = self.nodes.get_mut(name) {
                failure.latest = None;
            }
        }
    }
}
