//! What to say of each of the user's nodes.

use serde::Serialize;

use super::jobs::JobRun;
use super::{DagState, LastRun};
use crate::condor::log::{EventKind, Exit, JobId, NodeProgress, Phase};
use crate::flow::{initial_dir, path};
use crate::syntax::Text;
use crate::workflow::{Binding, CLUSTER, NodeId, NodeKind, UNKNOWN};

/// Those that most need attention come first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Failed,
    Held,
    Running,
    /// In the queue.
    Idle,
    #[default]
    Waiting,
    /// After a node that failed.
    Futile,
    Done,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct NodeStatus {
    pub name: Text,
    pub state: State,
    /// The queued job, as `cluster.process`.
    pub job: Option<String>,
    /// The first step of that job, if it is another node.
    pub job_of: Option<Text>,
    pub machine: Option<Text>,
    pub seconds: Option<u64>,
    pub exit_code: Option<i32>,
    pub signal: Option<i32>,
    pub stderr: Option<Text>,
    /// Why it is held, or what else is worth knowing.
    pub reason: Option<String>,
    pub retries: u32,
}

/// Indexed by node.
pub fn of_nodes(run: &LastRun) -> Vec<NodeStatus> {
    let graph = &run.workflow.graph;
    let ids = run.workflow.ids();
    let mut nodes: Vec<_> = ids.map(|id| of_node(run, id)).collect();
    let mut broken_links = vec![false; graph.link_count()];
    for &id in graph.order() {
        let state = &mut nodes[id.index()].state;
        if *state == State::Waiting
            && graph
                .links_into(id)
                .iter()
                .any(|&link| broken_links[link as usize])
        {
            *state = State::Futile;
        }
        if matches!(state, State::Failed | State::Futile) {
            for &link in graph.links_from(id) {
                broken_links[link as usize] = !graph.link(link).weak;
            }
        }
    }
    nodes
}

fn of_node(run: &LastRun, id: NodeId) -> NodeStatus {
    let node = run.workflow.node(id);
    let mut status = NodeStatus {
        name: node.name.clone(),
        ..NodeStatus::default()
    };
    match run.members.get(&node.name) {
        Some(member) => status.describe_member(run, id, member),
        None => status.describe_plain(run, id),
    }
    if node.done || run.rescued.contains(&node.name) || run.tracker.has_succeeded(&node.name) {
        status.state = State::Done;
    } else if status.state != State::Failed && run.given_up.contains(&node.name) {
        status.state = State::Failed;
        status.reason = Some("it had no job; DAGMan's .dagman.out says why".into());
    } else if !run.state.is_live()
        && matches!(status.state, State::Held | State::Running | State::Idle)
    {
        status.state = State::Waiting;
        status.reason = Some("the workflow ended before it did".into());
    }
    if node.kind == NodeKind::Subdag && matches!(status.state, State::Running | State::Failed) {
        let dag = path::resolve("", &node.dir, &node.description);
        status
            .reason
            .get_or_insert(format!("see the status of {dag}"));
    }
    status
}

impl NodeStatus {
    fn describe_plain(&mut self, run: &LastRun, id: NodeId) {
        let control = run.workflow.node(id).control();
        let (progress, script) = (
            run.tracker.node(&self.name),
            run.pre_failures.of(&self.name),
        );
        let tries =
            progress.map_or(0, |progress| progress.tries) + script.map_or(0, |script| script.count);
        self.retries = tries.saturating_sub(1);
        self.describe_last_job(run);
        let failed_script = script.and_then(|script| script.latest.as_ref());
        match (progress, failed_script) {
            (Some(progress), _) if progress.phase == Phase::Succeeded => {
                // A script that asks for PRE_SKIP is logged as failing.
                self.retries = progress.tries.saturating_sub(1);
                return;
            }
            (_, Some(outcome)) => self.reason = Some(format!("its PRE script {outcome}")),
            (None, None) => return,
            (Some(progress), None) if progress.phase != Phase::Failed => {
                return self.describe_queued(progress);
            }
            (Some(progress), None) => {
                self.describe_failure(progress);
                self.find_stderr(run, id);
            }
        }
        let may_retry = tries <= control.retries
            && (self.exit_code.is_none() || self.exit_code != control.unless_exit);
        self.state = match run.state {
            DagState::Ended(Exit::Code(0)) if control.tolerance.is_some() => State::Done,
            _ if may_retry && run.state.is_live() => State::Waiting,
            _ => State::Failed,
        };
    }

    /// The first of its own jobs that failed, else the first.
    fn telling_job<'r>(&self, run: &'r LastRun) -> Option<(&'r JobId, &'r JobRun)> {
        let mut jobs = run.jobs.of_cluster(run.own_cluster(&self.name)?);
        let has_failed = |(_, job): &(_, &JobRun)| job.exit.is_some_and(|exit| !exit.is_success());
        jobs.clone().find(has_failed).or(jobs.next())
    }

    pub(super) fn describe_last_job(&mut self, run: &LastRun) {
        if let Some((id, job)) = self.telling_job(run) {
            self.machine.clone_from(&job.machine);
            self.seconds = run
                .jobs
                .of_cluster(id.cluster)
                .filter_map(|(_, job)| job.seconds)
                .max();
        }
    }

    /// Of several jobs, the one that most needs attention stands for all.
    pub(super) fn describe_queued(&mut self, progress: &NodeProgress) {
        let state = |latest: &EventKind| match latest {
            EventKind::Held { .. } => State::Held,
            EventKind::Executing { .. } => State::Running,
            _ => State::Idle,
        };
        let Some((job, latest)) = progress
            .queued
            .iter()
            .min_by_key(|(_, latest)| state(latest))
        else {
            self.state = if progress.phase == Phase::PostScript {
                State::Running
            } else {
                State::Idle
            };
            return;
        };
        (self.state, self.job, self.machine, self.seconds) =
            (state(latest), Some(job.to_string()), None, None);
        match latest {
            EventKind::Held { reason, .. } => self.reason = Some(reason.clone()),
            EventKind::Executing { machine } => self.machine.clone_from(machine),
            _ => {}
        }
    }

    fn describe_failure(&mut self, progress: &NodeProgress) {
        let Some((job, event)) = &progress.failure else {
            return;
        };
        self.job = job.is_real().then(|| job.to_string());
        match event {
            EventKind::Terminated {
                exit: Exit::Code(code),
                ..
            } => self.exit_code = Some(*code),
            EventKind::Terminated {
                exit: Exit::Signal(signal),
                ..
            } => self.signal = Some(*signal),
            EventKind::Aborted { reason } => {
                self.reason = Some(format!("its job was removed: {reason}"))
            }
            EventKind::PostScriptEnded(exit) => {
                self.reason = Some(format!("its POST script failed with {}", exit.as_return()))
            }
            _ => self.reason = Some("not all of its jobs were submitted".into()),
        }
    }

    /// By evaluating the submit description as DAGMan did for the try that failed.
    pub(super) fn find_stderr(&mut self, run: &LastRun, id: NodeId) {
        let Some((
            &JobId {
                cluster, process, ..
            },
            _,
        )) = self.telling_job(run)
        else {
            return;
        };
        let request = &run.workflow.request;
        let binding = Binding {
            run_dir: &request.run_dir,
            version: request.version,
            retry: self.retries,
        };
        let jobs = run
            .workflow
            .submission(id)
            .and_then(|submission| submission.jobs(&binding).ok());
        let Some(job) = jobs
            .iter()
            .flatten()
            .find(|job| job.process as i32 == process)
        else {
            return;
        };
        let run_dir = request.run_dir.to_string_lossy();
        let dir = initial_dir(&run_dir, &run.workflow.node(id).dir, job);
        let stderr = job
            .stderr
            .as_ref()
            .map(|file| path::resolve(&run_dir, &dir, &file.text));
        let known = stderr.filter(|file| !file.contains(UNKNOWN));
        self.stderr = known.map(|file| file.replace(CLUSTER, &cluster.to_string()).into());
    }
}
