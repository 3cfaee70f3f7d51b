//! Whether a plan is in use, so that it is never changed under a running DAGMan.

use std::path::Path;

use super::site::Site;
use crate::condor::beside;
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
    let logged = dags
        .each_ref()
        .map(|dag| last_dagman(&beside(dag, ".dagman.log")));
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

fn last_dagman(log: &Path) -> Activity {
    let text = String::from_utf8_lossy(&fs_err::read(log).unwrap_or_default()).into_owned();
    let mut events = text.rsplit("...\n");
    let last = events.find_map(|event| match event.get(..5)? {
        "000 (" => Some(Activity::Queued),
        "005 (" if event.contains("(return value 0)") => Some(Activity::Idle),
        "005 (" | "009 (" => Some(Activity::Stopped),
        _ => None,
    });
    let cluster = text
        .rsplit("000 (")
        .next()
        .and_then(|rest| rest.split('.').next()?.parse::<u32>().ok());
    match (last, cluster) {
        // The log may have been copied from elsewhere, or have outlived its queue.
        (Some(Activity::Queued), Some(cluster)) if !is_in_queue(cluster) => Activity::Stopped,
        _ => last.unwrap_or(Activity::Idle),
    }
}

/// A schedd that does not answer may well have the job.
fn is_in_queue(cluster: u32) -> bool {
    let jobs = crate::condor::queue::jobs(
        &format!("ClusterId == {cluster} && JobUniverse == 7"),
        &["ClusterId"],
    );
    jobs.map_or(true, |jobs| !jobs.is_empty())
}

/// For a new start in its place.
pub fn abandon_interrupted_run(dir: &PlanDir) -> std::io::Result<()> {
    match Site::of_last_run(dir.clone()) {
        Ok(Some(site)) => super::files::remove_tree(&site.path("unfinished")),
        _ => Ok(()),
    }
}
