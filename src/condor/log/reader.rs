//! Following a nodes log while HTCondor writes it.

use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::{Event, JobId, parse};
use crate::condor::beside;
use crate::syntax::Text;

pub struct NodesLog {
    path: PathBuf,
    /// The end of the last complete event.
    offset: u64,
    /// That event's bytes. They hold a job number and a time, so a log that has them at the same
    /// place is the same log.
    last_event: Vec<u8>,
    nodes: FxHashMap<JobId, Text>,
    /// Whether events of jobs that belong to no node are kept.
    keeps_unnamed: bool,
}

#[derive(Debug, Default)]
pub struct Polled {
    /// The log was emptied or replaced: what it said before belongs to another run.
    pub restarted: bool,
    pub events: Vec<Event>,
}

impl NodesLog {
    /// The file need not exist yet. It holds the run before until DAGMan, unless it is
    /// recovering, empties it.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            offset: 0,
            last_event: Vec::new(),
            nodes: FxHashMap::default(),
            keeps_unnamed: false,
        }
    }

    /// The log of the DAGMan job itself, with every submission of this DAG.
    pub fn of_dagman(dag: &Path) -> Self {
        Self::from_offset(&beside(dag, ".dagman.log"), 0)
    }

    /// From `offset` on. Jobs that were submitted before it have events with no node.
    pub fn from_offset(path: &Path, offset: u64) -> Self {
        Self {
            offset,
            keeps_unnamed: true,
            ..Self::new(path)
        }
    }

    /// Where DAGMan keeps it, given the first DAG file and the stock DAGMAN_DEFAULT_NODE_LOG.
    pub fn path_for(dag: &Path) -> PathBuf {
        beside(dag, ".nodes.log")
    }

    /// The events that were completed since the last call.
    pub fn poll(&mut self) -> io::Result<Polled> {
        let mut polled = Polled::default();
        let mut file = match fs_err::File::open(&self.path) {
            Ok(file) => BufReader::new(file),
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(polled),
            Err(error) => return Err(error),
        };
        if !self.is_same_log(&mut file)? {
            (self.offset, self.last_event, self.nodes) = Default::default();
            file.rewind()?;
            polled.restarted = true;
        }
        let (mut text, mut start) = (Vec::new(), 0);
        loop {
            let line_start = text.len();
            // What was read before an error is returned; the next call meets the error again.
            if file.read_until(b'\n', &mut text).unwrap_or(0) == 0 {
                return Ok(polled);
            }
            let line = &text[line_start..];
            if parse::is_header(line) {
                // What came before it was cut short, by a full disk or a crash.
                start = line_start;
            } else if line == b"...\n" {
                let event = self.event(&String::from_utf8_lossy(&text[start..]));
                polled.events.extend(event);
                self.offset += text.len() as u64;
                std::mem::swap(&mut self.last_event, &mut text);
                text.clear();
                start = 0;
            }
        }
    }

    /// If so, `file` is left at the first new byte.
    fn is_same_log(&self, file: &mut (impl Read + Seek)) -> io::Result<bool> {
        let length = self.last_event.len() as u64;
        file.seek(SeekFrom::Start(self.offset - length))?;
        let mut found = Vec::new();
        file.take(length).read_to_end(&mut found)?;
        Ok(found == self.last_event)
    }

    fn event(&mut self, text: &str) -> Option<Event> {
        let record = parse::record(text)?;
        // A cluster belongs to one node; made-up jobs differ only in their subprocess.
        let owner = match record.job.is_real() {
            true => JobId {
                cluster: record.job.cluster,
                ..JobId::default()
            },
            false => record.job,
        };
        if let Some(node) = record.node {
            self.nodes.insert(owner, node);
        }
        let unnamed = self.keeps_unnamed.then(Text::default);
        Some(Event {
            node: self.nodes.get(&owner).cloned().or(unnamed)?,
            job: record.job,
            clock_seconds: record.clock_seconds,
            kind: record.kind,
        })
    }
}
