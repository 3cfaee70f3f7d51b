//! A group's state under its lock. `collect`, `settle` and `judge` have the ways to change it.

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use super::files::remove_tree;
use super::site::Site;
use super::state::{GroupState, Submitted};
use crate::emit::{GroupRecord, read_versioned, write_atomically};

/// A group whose state no other process changes meanwhile.
pub struct Group<'a> {
    pub site: &'a Site,
    pub offset: u64,
    pub record: &'a GroupRecord,
    pub state: GroupState,
    saved: GroupState,
    _lock: fs_err::File,
}

impl<'a> Group<'a> {
    pub fn lock(site: &'a Site, offset: u64, record: &'a GroupRecord) -> io::Result<Self> {
        site.begin()?;
        // Groups share a few lock files, since a plan may have a million groups.
        let lock = fs_err::File::create(site.path(format!("groups/{}.lock", offset % 251)))?;
        lock.file().lock()?;
        let state = match read_versioned(&site.path(format!("groups/{offset}.json"))) {
            Err(error) if error.kind() == ErrorKind::NotFound => GroupState::new(record),
            other => other?,
        };
        Ok(Self {
            site,
            offset,
            record,
            saved: state.clone(),
            state,
            _lock: lock,
        })
    }

    /// Also removes the attempts that nothing refers to any more.
    pub fn save(&mut self) -> io::Result<()> {
        let GroupState {
            nodes,
            open,
            attempts,
            ..
        } = &mut self.state;
        let (needed, spent): (Vec<u32>, Vec<u32>) = attempts.iter().partition(|&&attempt| {
            let mut results = nodes.iter().flat_map(|node| node.results.values());
            open.values()
                .any(|&submitted| submitted == Submitted::Runner { attempt })
                || results
                    .any(|result| result.strand.attempt == attempt && !result.pending.is_empty())
        });
        *attempts = needed;
        if self.state != self.saved {
            let path = self.site.path(format!("groups/{}.json", self.offset));
            write_atomically(&path, &serde_json::to_vec(&self.state)?)?;
            self.saved = self.state.clone();
        }
        spent
            .into_iter()
            .try_for_each(|attempt| remove_tree(&self.attempt_dir(attempt)))
    }

    pub fn attempt_dir(&self, attempt: u32) -> PathBuf {
        self.site.attempt_dir(self.offset, attempt)
    }

    /// The file that `job.sub` includes for this member.
    pub fn bound_file(&self, member: usize) -> PathBuf {
        self.site
            .dir
            .bound_dir()
            .join(self.record.bound_file_name(self.offset, member))
    }
}
