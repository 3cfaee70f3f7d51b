//! Proves which job of one multi-job node feeds which job of the next.
//!
//! Fusing pairs lifts DAGMan's barrier between the nodes. That is safe only if nothing but
//! declared files can pass between their jobs, and each job needs only its own partner's.

use rustc_hash::FxHashMap;

use crate::flow::{Kind, Mode, Named, Traits, path};
use crate::syntax::Text;
use crate::workflow::{Job, is_url};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Unpaired {
    #[error("they queue {0} and {1} jobs")]
    Counts(usize, usize),
    #[error("their jobs can pair up only with `should_transfer_files = YES`")]
    Transfer,
    #[error("the earlier jobs do not list their outputs, so any of them could make any file")]
    Unlisted,
    #[error("their jobs could reach each other's files through `{0}`")]
    Shared(Text),
    #[error("`{0}` ties one job to several")]
    Tangled(Text),
    #[error("job {0} of the later node reads nothing that an earlier job writes")]
    Unrelated(u32),
}

/// Pairs a whole chain of nodes, so that a job also needs nothing from a stranger two nodes back.
pub struct Pairing<'a> {
    run_dir: &'a str,
    job_count: Option<usize>,
    /// Which strand writes each path, or something under it. A strand is a job of the first node
    /// with its partners; `None` stands for several.
    written: FxHashMap<Text, Option<u32>>,
    written_under: FxHashMap<Text, Option<u32>>,
    unlisted: bool,
}

impl<'a> Pairing<'a> {
    pub fn new(run_dir: &'a str) -> Self {
        let (written, written_under) = Default::default();
        Self {
            run_dir,
            job_count: None,
            written,
            written_under,
            unlisted: false,
        }
    }

    /// Adds the next node. For each job of the first node, gives the index of its partner here.
    pub fn push(&mut self, jobs: &[Job], node_dir: &str) -> Result<Vec<u32>, Unpaired> {
        match self.job_count {
            Some(count) if count != jobs.len() => return Err(Unpaired::Counts(count, jobs.len())),
            Some(_) if self.unlisted => return Err(Unpaired::Unlisted),
            _ => {}
        }
        let named: Vec<Named> = jobs
            .iter()
            .map(|job| Named::by_job(self.run_dir, node_dir, job))
            .collect();
        named.iter().try_for_each(is_sealed)?;
        let mut partners = vec![u32::MAX; jobs.len()];
        for (index, files) in (0..).zip(&named) {
            let (strand, tie) = match self.job_count {
                None => (index, ""),
                Some(_) => self
                    .strand_of(files)?
                    .ok_or(Unpaired::Unrelated(jobs[index as usize].process))?,
            };
            if std::mem::replace(&mut partners[strand as usize], index) != u32::MAX {
                return Err(Unpaired::Tangled(tie.into()));
            }
        }
        for (strand, &index) in (0..).zip(&partners) {
            self.record(strand, &named[index as usize]);
        }
        self.job_count = Some(jobs.len());
        Ok(partners)
    }

    /// The one strand whose files the job reads, and a file that shows it.
    fn strand_of<'n>(&self, files: &'n Named) -> Result<Option<(u32, &'n str)>, Unpaired> {
        let mut found = None;
        for (read, _) in files
            .accesses
            .iter()
            .filter(|(_, access)| access.kind.mode() == Mode::Read)
        {
            let around = path::ancestors(read.as_str());
            let writers = around.filter_map(|path| self.written.get(path));
            for &writer in writers.chain(self.written_under.get(read)) {
                match writer {
                    Some(strand) if found.is_none_or(|(known, _)| known == strand) => {
                        found = Some((strand, read.as_str()));
                    }
                    _ => return Err(Unpaired::Tangled(read.clone())),
                }
            }
        }
        Ok(found)
    }

    fn record(&mut self, strand: u32, files: &Named) {
        let claim = |owners: &mut FxHashMap<Text, Option<u32>>, path: &str| {
            let owner = owners.entry(path.into()).or_insert(Some(strand));
            *owner = owner.filter(|&owner| owner == strand);
        };
        self.unlisted |= files.traits.any(Traits::AUTOMATIC);
        for (written, _) in files
            .accesses
            .iter()
            .filter(|(_, access)| access.kind.mode() == Mode::Write)
        {
            claim(&mut self.written, written);
            for dir in path::above(written) {
                claim(&mut self.written_under, dir);
            }
        }
    }
}

/// Whether the job can touch nothing of the workflow's but its declared files.
fn is_sealed(files: &Named) -> Result<(), Unpaired> {
    const SYSTEM: [&str; 10] = [
        "/bin", "/sbin", "/usr", "/lib", "/lib64", "/etc", "/dev", "/opt", "/cvmfs", "/tmp",
    ];
    if files.traits.any(Traits::IN_PLACE | Traits::UNKNOWN_PATHS) {
        return Err(Unpaired::Transfer);
    }
    let shared = files
        .accesses
        .iter()
        .find(|(path, access)| match access.kind {
            Kind::Argument | Kind::OutputArgument | Kind::Environment => {
                // A job's /tmp is its own. Only a path outside the run directory is still absolute.
                access.absolute && !SYSTEM.iter().any(|tree| path::within(path, tree).is_some())
            }
            Kind::Image => false,
            _ => is_url(path),
        });
    shared.map_or(Ok(()), |(path, _)| Err(Unpaired::Shared(path.clone())))
}
