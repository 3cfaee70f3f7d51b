//! Sizes, run times and output names from an earlier run.

mod deleted;
mod file;
mod generalise;
mod observe;
mod unlisted;

use std::io;
use std::path::PathBuf;

use rustc_hash::FxHashSet;

pub use self::deleted::note_deletion;
pub use self::file::{read, text};
use self::observe::Observed;
use super::status::LastRun;
use crate::emit::write_atomically;
use crate::flow::Learned;
use crate::workflow::Workflow;

/// What a run has taught, together with what was known before.
pub struct Lesson {
    pub path: PathBuf,
    pub learned: Learned,
    pub job_count: usize,
    /// Jobs with automatic outputs that neither the plan nor `condor_history` could name.
    pub unlisted_job_count: usize,
}

impl Lesson {
    /// `None` if no job of the last run has succeeded.
    pub fn of(workflow: &Workflow) -> io::Result<Option<Self>> {
        let run = LastRun::read(workflow)?;
        let observed = observe::jobs(&run);
        if observed.jobs.is_empty() {
            return Ok(None);
        }
        let path = file::path_for(&run.dag());
        let mut learned = file::read_file(&path)?.unwrap_or_default();
        update(&mut learned, workflow, &observed.jobs);
        Ok(Some(Self {
            path,
            learned,
            job_count: observed.jobs.len(),
            unlisted_job_count: observed.unlisted_job_count,
        }))
    }

    pub fn save(&self) -> io::Result<()> {
        write_atomically(&self.path, text(&self.learned).as_bytes())
    }
}

fn update(learned: &mut Learned, workflow: &Workflow, jobs: &[Observed]) {
    let seen: FxHashSet<_> = jobs.iter().map(|job| job.node).collect();
    let unseen = workflow.ids().filter(|id| !seen.contains(id));
    let partly_seen: FxHashSet<_> = unseen.map(|id| Learned::key(workflow, id)).collect();
    let mut fresh = generalise::learned(workflow, jobs);
    // The few jobs that were left for a resumed run say less than the many before them.
    fresh.steps.retain(|key, step| {
        !partly_seen.contains(key)
            || learned
                .steps
                .get(key)
                .is_none_or(|known| known.jobs <= step.jobs)
    });
    learned
        .nodes
        .retain(|name, _| workflow.find(name).is_some_and(|id| !seen.contains(&id)));
    learned.steps.append(&mut fresh.steps);
    learned.nodes.append(&mut fresh.nodes);
}

/// Learns from the workflow's last run, plain or planned, and saves that.
pub fn from_last_run(workflow: &Workflow) -> io::Result<Option<Lesson>> {
    let lesson = Lesson::of(workflow)?;
    lesson.iter().try_for_each(Lesson::save)?;
    Ok(lesson)
}
