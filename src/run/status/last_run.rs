//! All that the latest submission of a DAG has left to read. None of it needs HTCondor's tools.

use std::io;
use std::path::PathBuf;

use rustc_hash::{FxHashMap, FxHashSet};

use super::jobs::Jobs;
use super::scripts::PreFailures;
use crate::condor::log::{Event, EventKind, Exit, NodeProgress, NodesLog, Phase, Tracker};
use crate::condor::{beside, rescue};
use crate::emit::{PlanDir, lead_name};
use crate::run::site::Site;
use crate::run::state::{self, GroupState, NodeState};
use crate::syntax::Text;
use crate::workflow::{Request, Workflow};

/// Of the DAGMan job.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum DagState {
    #[default]
    NotSubmitted,
    Starting,
    Running,
    Held(String),
    Ended(Exit),
    Removed,
}

impl DagState {
    pub fn is_live(&self) -> bool {
        matches!(self, Self::Starting | Self::Running | Self::Held(_))
    }
}

pub struct LastRun<'w> {
    pub workflow: &'w Workflow,
    /// As they were submitted; the logs are named after the first.
    pub dags: Vec<PathBuf>,
    pub state: DagState,
    /// The DAGMan job, and when it was submitted, on the logs' clock.
    pub cluster: i32,
    pub submitted_at: u64,
    /// `None` for a plain run.
    pub site: Option<Site>,
    /// Members of the groups that have begun.
    pub members: FxHashMap<Text, NodeState>,
    /// For each first step of a job, the other nodes of the planned DAG that may have submitted it.
    stand_ins: FxHashMap<Text, [Text; 2]>,
    pub tracker: Tracker,
    pub jobs: Jobs,
    /// From the latest rescue file.
    pub rescued: FxHashSet<Text>,
    pub given_up: FxHashSet<Text>,
    pub(super) pre_failures: PreFailures,
    dagman_log: NodesLog,
    nodes_log: NodesLog,
}

impl<'w> LastRun<'w> {
    pub fn read(workflow: &'w Workflow) -> io::Result<Self> {
        let dags = submitted_dags(workflow);
        let dag = dags[0].clone();
        let mut run = Self {
            workflow,
            dags,
            state: DagState::default(),
            cluster: 0,
            submitted_at: 0,
            site: None,
            members: FxHashMap::default(),
            tracker: Tracker::default(),
            jobs: Jobs::default(),
            stand_ins: FxHashMap::default(),
            rescued: FxHashSet::default(),
            given_up: FxHashSet::default(),
            pre_failures: PreFailures::new(&dag),
            dagman_log: NodesLog::of_dagman(&dag),
            nodes_log: NodesLog::new(NodesLog::path_for(&dag)),
        };
        run.refresh()?;
        Ok(run)
    }

    /// The user's first DAG file.
    pub fn dag(&self) -> PathBuf {
        let request = &self.workflow.request;
        request.run_dir.join(&request.files[0])
    }

    /// The DAG node whose job begins with this step, and has not been collected yet. It is the
    /// step's own, its group's extra leading node, or the last member of a folded group.
    pub fn submitter_of(&self, step: &Text) -> Option<&NodeProgress> {
        let stand_ins = self.stand_ins.get(step)?;
        let names = std::iter::once(step).chain(stand_ins);
        let mut nodes = names.filter_map(|name| self.tracker.node(name));
        nodes.find(|node| matches!(node.phase, Phase::Queued | Phase::PostScript))
    }

    /// Of the node's latest try, if its own submit description ran.
    pub fn own_cluster(&self, node: &str) -> Option<i32> {
        match self.members.get(node) {
            Some(member) => member
                .as_written
                .as_ref()?
                .job_id
                .split('.')
                .next()?
                .parse()
                .ok(),
            None => self.jobs.latest_clusters.get(node).copied(),
        }
    }

    pub fn is_halted(&self) -> bool {
        beside(&self.dag(), ".halt").exists()
    }

    /// Later sources are read later, so that none is older than one that refers to it.
    pub fn refresh(&mut self) -> io::Result<()> {
        let cluster_before = self.cluster;
        for event in self.dagman_log.poll()?.events {
            self.note_dagman(event);
        }
        let polled = self.nodes_log.poll()?;
        // The log holds the run before until DAGMan has started and emptied it.
        let is_stale = polled
            .events
            .last()
            .is_some_and(|last| self.precedes_submission(last));
        if polled.restarted || is_stale || self.cluster != cluster_before {
            (self.tracker, self.jobs) = Default::default();
        }
        self.read_groups()?;
        for event in polled.events.iter().filter(|_| !is_stale) {
            self.note_node(event);
        }
        self.pre_failures.refresh(&self.state)?;
        self.read_rescue_file()
    }

    fn precedes_submission(&self, event: &Event) -> bool {
        match event.job.is_real() {
            true => event.job.cluster < self.cluster && event.clock_seconds <= self.submitted_at,
            false => event.clock_seconds < self.submitted_at,
        }
    }

    fn note_dagman(&mut self, event: Event) {
        if event.kind == EventKind::Submitted {
            (self.cluster, self.submitted_at) = (event.job.cluster, event.clock_seconds);
        }
        self.state = match event.kind {
            _ if event.job.cluster != self.cluster => return,
            EventKind::Executing { .. } => DagState::Running,
            EventKind::Held { reason, .. } => DagState::Held(reason),
            EventKind::Terminated { exit, .. } => DagState::Ended(exit),
            EventKind::Aborted { .. } => DagState::Removed,
            EventKind::Evicted { .. } if self.state != DagState::Running => return,
            _ => DagState::Starting,
        };
    }

    fn read_groups(&mut self) -> io::Result<()> {
        let request = &self.workflow.request;
        let site = Site::of_last_run(PlanDir::beside(&request.run_dir, &request.files[0]))?;
        self.site = site.filter(|site| site.is_run_of(self.cluster));
        let groups = self.site.as_ref().map(GroupState::read_all).transpose()?;
        (self.members, self.stand_ins) = Default::default();
        for (offset, group) in groups.into_iter().flatten() {
            let last = group
                .nodes
                .last()
                .map(|node| node.name.clone())
                .unwrap_or_default();
            for member in group.nodes {
                if matches!(&member.phase, state::Phase::Running { under } if *under == member.name)
                {
                    let lead = lead_name(offset);
                    self.stand_ins
                        .insert(member.name.clone(), [lead, last.clone()]);
                }
                self.members.insert(member.name.clone(), member);
            }
        }
        Ok(())
    }

    fn note_node(&mut self, event: &Event) {
        let own_script = || {
            self.workflow
                .find(&event.node)
                .is_none_or(|id| self.workflow.node(id).control().post.is_some())
        };
        let has_post_script = self.members.contains_key(&event.node) || own_script();
        self.tracker.record(event, has_post_script);
        self.jobs.record(event);
    }

    /// While DAGMan runs, the latest one is what it started from; afterwards, what it left.
    fn read_rescue_file(&mut self) -> io::Result<()> {
        let (done, failed) = rescue::latest(&self.dags)?
            .map(|rescue| (rescue.done, rescue.failed))
            .unwrap_or_default();
        let has_failed = matches!(self.state, DagState::Ended(exit) if !exit.is_success());
        self.rescued = done.into_iter().collect();
        self.given_up = failed
            .into_iter()
            .filter(|node| has_failed && !self.members.contains_key(node))
            .collect();
        Ok(())
    }
}

/// The files that `condor_submit_dag` was last given: the user's, or the plan's own for a lone
/// submit file and for a plan that was submitted by hand.
fn submitted_dags(workflow: &Workflow) -> Vec<PathBuf> {
    let Request { files, run_dir, .. } = &workflow.request;
    let plan = PlanDir::beside(run_dir, &files[0]);
    let planned: Vec<_> = (0..files.len())
        .map(|scope| plan.dag(files, scope))
        .collect();
    let own: Vec<_> = files.iter().map(|file| run_dir.join(file)).collect();
    let logged_at = |dag| {
        beside(dag, ".dagman.log")
            .metadata()
            .and_then(|log| log.modified())
            .ok()
    };
    if logged_at(&planned[0]) > logged_at(&own[0]) {
        planned
    } else {
        own
    }
}
