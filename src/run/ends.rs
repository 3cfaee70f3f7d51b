//! How the jobs of one submission left the queue, where DAGMan's `$RETURN` does not say enough.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::condor::log::{EventKind, NodesLog};

/// In the reason with which the supervisor removes a held job of ours.
pub const OUR_REMOVAL: &str = "condor-locality";

pub struct Ends {
    are_all_clean: bool,
    log: PathBuf,
    offset: u64,
    /// Read only if it is needed, since the log grows with the whole workflow.
    logged: OnceCell<Logged>,
}

#[derive(Default)]
struct Logged {
    /// Cluster and process.
    clean: FxHashSet<(u32, u32)>,
    /// By cluster: the reason for the first removal.
    removals: FxHashMap<u32, String>,
}

impl Logged {
    fn read(log: &Path, offset: u64) -> Self {
        let mut ends = Self::default();
        // A log that cannot be read shows no clean end, which is the safe answer.
        let polled = NodesLog::from_offset(log, offset)
            .poll()
            .unwrap_or_default();
        for event in polled
            .events
            .into_iter()
            .filter(|event| event.job.is_real())
        {
            let (cluster, process) = (event.job.cluster as u32, event.job.process as u32);
            match event.kind {
                EventKind::Terminated { exit, .. } if exit.is_success() => {
                    ends.clean.insert((cluster, process));
                }
                EventKind::Aborted { reason } => {
                    ends.removals.entry(cluster).or_insert(reason);
                }
                _ => {}
            }
        }
        ends
    }
}

impl Ends {
    /// `offset` is the length of the nodes log before the submission.
    pub fn new(log: &Path, offset: u64, status: Option<i32>) -> Self {
        Self {
            are_all_clean: status == Some(0),
            log: log.into(),
            offset,
            logged: OnceCell::new(),
        }
    }

    fn logged(&self) -> &Logged {
        self.logged
            .get_or_init(|| Logged::read(&self.log, self.offset))
    }

    /// Whether the job's output transfer was completed.
    pub fn is_clean(&self, cluster: Option<u32>, process: u32) -> bool {
        self.are_all_clean
            || cluster.is_some_and(|cluster| self.logged().clean.contains(&(cluster, process)))
    }

    /// A site may word its policies as it likes, so it is the user that we look for.
    pub fn was_removed_by_hand(&self, cluster: &str) -> bool {
        let user = format!("(by user {}", std::env::var("USER").unwrap_or_default());
        let is_users =
            |reason: &str| reason.contains(&user) || reason.contains("OtherJobRemoveRequirements");
        let reason = cluster
            .parse()
            .ok()
            .and_then(|cluster| self.logged().removals.get(&cluster));
        reason.is_some_and(|reason| is_users(reason) && !reason.contains(OUR_REMOVAL))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_job_is_judged_by_its_own_end() {
        let log = tempfile::NamedTempFile::new().unwrap();
        let events = "005 (007.000.000) t\n\t(1) Normal termination (return value 0)\n...\n\
            009 (007.001.000) t\n\tOver the site's limit\n...\n009 (008.000.000) t\n\tOtherJobRemoveRequirements\n...\n";
        std::fs::write(&log, events.replace(") t", ") 01/02 10:00:00 Job")).unwrap();
        let ends = Ends::new(log.path(), 0, Some(-1002));
        assert_eq!(
            [0, 1].map(|process| ends.is_clean(Some(7), process)),
            [true, false]
        );
        assert_eq!(
            ["7", "8"].map(|cluster| ends.was_removed_by_hand(cluster)),
            [false, true]
        );
    }
}
