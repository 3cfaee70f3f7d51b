//! How the jobs of one submission left the queue, where DAGMan's `$RETURN` does not say enough.

use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use rustc_hash::FxHashSet;

/// In the reason with which the supervisor removes a held job of ours.
pub const OUR_REMOVAL: &str = "condor-locality";

pub struct Ends {
    are_all_clean: bool,
    /// Cluster and process.
    clean: FxHashSet<(u32, u32)>,
    /// The text of each removal's event.
    removals: Vec<String>,
}

impl Ends {
    /// Reads the nodes log from `offset`, unless `status` says that all is well.
    pub fn new(log: &Path, offset: u64, status: Option<i32>) -> Self {
        let mut events = Vec::new();
        if status != Some(0)
            && let Ok(mut log) = fs_err::File::open(log)
        {
            // A log that cannot be read shows no clean end, which is the safe answer.
            let _ = log
                .seek(SeekFrom::Start(offset))
                .and_then(|_| log.read_to_end(&mut events));
        }
        let events = String::from_utf8_lossy(&events);
        let clean = events
            .split("...\n")
            .filter(|event| event.contains("(return value 0)"))
            .filter_map(|event| {
                let mut numbers = event.strip_prefix("005 (")?.split('.').map(str::parse);
                Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
            });
        let removals = events
            .split("...\n")
            .filter(|event| event.starts_with("009 ("));
        Self {
            are_all_clean: status == Some(0),
            clean: clean.collect(),
            removals: removals.map(String::from).collect(),
        }
    }

    /// Whether the job's output transfer was completed.
    pub fn is_clean(&self, cluster: Option<u32>, process: u32) -> bool {
        self.are_all_clean
            || cluster.is_some_and(|cluster| self.clean.contains(&(cluster, process)))
    }

    /// A site may word its policies as it likes, so it is the user that we look for.
    pub fn was_removed_by_hand(&self, cluster: &str) -> bool {
        let heading = format!("009 ({cluster:0>3}.");
        let user = format!("(by user {}", std::env::var("USER").unwrap_or_default());
        let is_users =
            |event: &str| event.contains(&user) || event.contains("OtherJobRemoveRequirements");
        let first = self
            .removals
            .iter()
            .find(|event| event.starts_with(&heading));
        first.is_some_and(|event| is_users(event) && !event.contains(OUR_REMOVAL))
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
        std::fs::write(&log, events).unwrap();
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
