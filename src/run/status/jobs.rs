//! What the nodes log says of each queued job.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::condor::log::{Event, EventKind, Exit, JobId};
use crate::syntax::Text;

#[derive(Debug, Default)]
pub struct Jobs {
    pub all: BTreeMap<JobId, JobRun>,
    /// By the node's name in the DAG that DAGMan runs.
    pub latest_clusters: FxHashMap<Text, i32>,
}

#[derive(Clone, Debug, Default)]
pub struct JobRun {
    pub node: Text,
    pub machine: Option<Text>,
    pub exit: Option<Exit>,
    pub seconds: Option<u64>,
    /// Over all its starts.
    pub input_bytes: u64,
    pub output_bytes: u64,
    /// When it terminated.
    pub returned_bytes: u64,
    started_at: Option<u64>,
}

impl Jobs {
    pub fn record(&mut self, event: &Event) {
        if event.kind == EventKind::Submitted && event.job.is_real() {
            self.latest_clusters
                .insert(event.node.clone(), event.job.cluster);
            self.all.entry(event.job).or_default().node = event.node.clone();
        }
        let Some(job) = self.all.get_mut(&event.job) else {
            return;
        };
        if let EventKind::Terminated { usage, .. } | EventKind::Evicted { usage, .. } = event.kind {
            job.input_bytes += usage.input_bytes;
            job.output_bytes += usage.output_bytes;
        }
        match &event.kind {
            EventKind::Executing { machine } => {
                (job.machine, job.started_at) = (machine.clone(), Some(event.clock_seconds));
            }
            EventKind::Terminated { exit, usage } => {
                job.returned_bytes = usage.output_bytes;
                let between_events = job
                    .started_at
                    .and_then(|start| event.clock_seconds.checked_sub(start));
                (job.exit, job.seconds) = (Some(*exit), usage.run_seconds.or(between_events));
            }
            _ => {}
        }
    }

    pub fn of_cluster(&self, cluster: i32) -> impl Iterator<Item = (&JobId, &JobRun)> + Clone {
        let first = JobId {
            cluster,
            ..JobId::default()
        };
        self.all
            .range(first..)
            .take_while(move |(id, _)| id.cluster == cluster)
    }
}

impl JobRun {
    pub fn bytes(&self) -> u64 {
        self.input_bytes + self.output_bytes
    }
}
