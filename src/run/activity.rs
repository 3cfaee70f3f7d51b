//! Whether a plan is in use, so that it is never changed under a running DAGMan.

use std::path::Path;

use super::site::Site;
use crate::condor::beside;
use crate::condor::log::{EventKind, NodesLog};
use crate::emit::PlanDir;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// Never submitted, or ended with success.
    Idle,
    /// Its last DAGMan failed or was removed.
    Stopped,
    /// Its last DAGMan left without tidying up, and the next one will recover from the logs.
    Interrupted,
    /// A DAGMan for it is in the queue.
    Queued,
}

/// `dag` is the user's first DAG file. The planned copy counts too, since it can be submitted by hand.
pub fn of(dir: &PlanDir, dag: &Path) -> Activity {
    let dags = [dag.to_owned(), dir.dag(&[dag.to_owned()], 0)];
    let is_locked = fs_err::File::open(dir.lock()).is_ok_and(|lock| {
        lock.file()
            .try_lock_shared()
            .is_err_and(|error| matches!(error, std::fs::TryLockError::WouldBlock))
    });
    let logged = dags.each_ref().map(|dag| last_dagman(dag));
    if is_locked || logged.contains(&Activity::Queued) {
        Activity::Queued
    } else if dags.iter().any(|dag| beside(dag, ".lock").exists()) {
        Activity::Interrupted
    } else {
        logged[0]
    }
}

/// Whether the run that was interrupted is this plan's, and not one of plain DAGMan.
pub fn owns_interrupted_run(dir: &PlanDir) -> bool {
    Site::of_last_run(dir.clone()).is_ok_and(|site| site.is_some_and(|site| site.is_unfinished()))
}

/// Whether the last DAGMan for `dag` ran a plan, so that its log is not about the user's nodes.
pub fn last_run_was_planned(dir: &PlanDir, dag: &Path) -> bool {
    let site = Site::of_last_run(dir.clone()).ok().flatten();
    site.zip(last_submission(dag))
        .is_some_and(|(site, (cluster, _))| site.is_run_of(cluster))
}

fn last_dagman(dag: &Path) -> Activity {
    match last_submission(dag) {
        // The log may have been copied from elsewhere, or have outlived its queue.
        Some((cluster, Activity::Queued)) if !is_in_queue(cluster) => Activity::Stopped,
        Some((_, logged)) => logged,
        None => Activity::Idle,
    }
}

/// The DAGMan job, and what its log says of it.
fn last_submission(dag: &Path) -> Option<(i32, Activity)> {
    let events = NodesLog::of_dagman(dag).poll().ok()?.events;
    events.iter().rev().find_map(|event| {
        let activity = match event.kind {
            EventKind::Submitted => Activity::Queued,
            EventKind::Terminated { exit, .. } if exit.is_success() => Activity::Idle,
            EventKind::Terminated { .. } | EventKind::Aborted { .. } => Activity::Stopped,
            _ => return None,
        };
        Some((event.job.cluster, activity))
    })
}

/// A schedd that does not answer may well have the job.
fn is_in_queue(cluster: i32) -> bool {
    let jobs = crate::condor::queue::jobs(
        &format!("ClusterId == {cluster} && JobUniverse == 7"),
        &["ClusterId"],
    );
    jobs.map_or(true, |jobs| !jobs.is_empty())
}

/// For a new start in its place.
pub fn abandon_interrupted_run(dir: &PlanDir) -> std::io::Result<()> {
    match Site::of_last_run(dir.clone()) {
        Ok(Some(site)) => super::files::remove_tree(&site.unfinished_marker()),
        _ => Ok(()),
    }
}
