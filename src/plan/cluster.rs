//! Steps of one job share a cluster number, which each may take for its own.

use super::blocker::{Blocked, Blocker, seen_by_program, written_paths};
use crate::flow::path;
use crate::syntax::Span;
use crate::workflow::{CLUSTER, Job, Value};

/// How a job depends on having a cluster number of its own. Empty for most jobs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClusterUse {
    /// The program sees the number, and may name files after it.
    told: Option<Span>,
    paths: Vec<Value>,
}

impl ClusterUse {
    pub fn of(job: &Job) -> Self {
        let uses = |value: &&Value| value.text.contains(CLUSTER);
        Self {
            told: seen_by_program(job).find(uses).map(|value| value.span),
            paths: written_paths(job).filter(uses).cloned().collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.told.is_none() && self.paths.is_empty()
    }

    /// Compares last components only, since directories may be links to one another.
    pub fn collision(&self, other: &Self) -> Option<Blocker> {
        let mut paths = other.paths.iter();
        let same_path = paths.find(|other| {
            self.paths
                .iter()
                .any(|own| path::name(&own.text) == path::name(&other.text))
        });
        let span = self
            .told
            .and(other.told)
            .or(same_path.map(|path| path.span))?;
        Some(Blocker {
            reason: Blocked::Cluster,
            span,
        })
    }
}
