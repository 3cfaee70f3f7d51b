//! Each node's progress, from the events so far.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Event, EventKind, Exit, JobId};
use crate::syntax::Text;

/// Start a new one when the log has [restarted](super::reader::Polled::restarted).
#[derive(Debug, Default)]
pub struct Tracker {
    nodes: FxHashMap<Text, NodeProgress>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    /// The latest try has jobs in the queue, or still to come.
    #[default]
    Queued,
    PostScript,
    /// Certain and final.
    Succeeded,
    /// The latest try failed. DAGMan may retry it, or forgive it under TOLERANCE.
    Failed,
}

#[derive(Debug, Default)]
pub struct NodeProgress {
    pub phase: Phase,
    /// The jobs in the queue, each with its latest event.
    pub queued: BTreeMap<JobId, EventKind>,
    /// The first job of the latest try that failed, and the event that said so.
    pub failure: Option<(JobId, EventKind)>,
    pub tries: u32,
    factory_open: bool,
}

impl Tracker {
    /// True for the one event with which a node succeeds. `has_post_script` is about the DAG
    /// that DAGMan runs, hooks included. Nodes that were DONE from the start have no events.
    pub fn record(&mut self, event: &Event, has_post_script: bool) -> bool {
        let node = self.nodes.entry(event.node.clone()).or_default();
        if node.phase == Phase::Succeeded {
            return false;
        }
        node.record(event, has_post_script);
        node.phase == Phase::Succeeded
    }

    pub fn node(&self, name: &str) -> Option<&NodeProgress> {
        self.nodes.get(name)
    }

    pub fn has_succeeded(&self, name: &str) -> bool {
        self.node(name)
            .is_some_and(|node| node.phase == Phase::Succeeded)
    }
}

impl NodeProgress {
    fn record(&mut self, event: &Event, has_post_script: bool) {
        let Event { job, kind, .. } = event;
        match kind {
            // The schedd logs all submissions of a cluster before it starts any of its jobs.
            EventKind::Submitted => {
                self.begin_try();
                self.queued.insert(*job, kind.clone());
            }
            EventKind::FactoryOpened => {
                self.begin_try();
                self.factory_open = true;
            }
            EventKind::FactoryClosed { complete } if self.factory_open => {
                self.factory_open = false;
                self.end_part(event, *complete, has_post_script);
            }
            EventKind::Terminated { .. } | EventKind::Aborted { .. } => {
                // HTCondor can log both for one job; DAGMan believes the first.
                if self.queued.remove(job).is_some() {
                    let fine = matches!(
                        kind,
                        EventKind::Terminated {
                            exit: Exit::Code(0),
                            ..
                        }
                    );
                    self.end_part(event, fine, has_post_script);
                }
            }
            EventKind::PostScriptEnded(exit) if !exit.is_success() => {
                self.failure.get_or_insert((*job, kind.clone()));
                self.phase = Phase::Failed;
            }
            EventKind::PostScriptEnded(_) | EventKind::PreSkipped => self.phase = Phase::Succeeded,
            _ => {
                if let Some(latest) = self.queued.get_mut(job) {
                    *latest = kind.clone();
                }
            }
        }
    }

    fn has_left_queue(&self) -> bool {
        self.queued.is_empty() && !self.factory_open
    }

    fn begin_try(&mut self) {
        if self.has_left_queue() {
            self.failure = None;
            self.tries += 1;
        }
        self.phase = Phase::Queued;
    }

    fn end_part(&mut self, event: &Event, fine: bool, has_post_script: bool) {
        if !fine {
            self.failure.get_or_insert((event.job, event.kind.clone()));
        }
        if self.has_left_queue() {
            // An emptied map keeps its memory, which a million nodes would feel.
            self.queued = BTreeMap::new();
            self.phase = match (has_post_script, &self.failure) {
                (true, _) => Phase::PostScript,
                (false, Some(_)) => Phase::Failed,
                (false, None) => Phase::Succeeded,
            };
        }
    }
}
