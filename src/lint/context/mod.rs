//! What the rules may ask about a whole workflow.

mod files;
mod text;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::absence::Inquiries;
use super::disk::{Disk, Entry, Tree};
use super::notes::Notes;
use crate::condor::rescue::Rescue;
use crate::flow::{self, Access, FileId, Flow, Traits};
use crate::settings::Settings;
use crate::syntax::{SourceId, Text};
use crate::workflow::{Job, NodeId, NodeKind, Workflow};

/// How many of a file's writers are examined before the answer is "cannot tell".
pub const WRITERS_EXAMINED: usize = 64;

pub struct Context<'a> {
    pub workflow: &'a Workflow,
    pub flow: Flow<'a>,
    pub settings: &'a Settings,
    pub rescue: Option<&'a Rescue>,
    pub disk: &'a Disk<'a>,
    pub notes: Notes,
    /// Marked DONE in the DAG or in the rescue file.
    pub done: Vec<bool>,
    /// It is a sub-DAG, and something runs before it.
    pub has_predecessors: bool,
    pub caches: Caches,
}

#[derive(Default)]
pub struct Caches {
    pub inquiries: RefCell<Inquiries>,
    /// The traits of the nodes that start before all others, and of all nodes.
    traits: OnceCell<(Traits, Traits)>,
    filled_directories: OnceCell<FxHashMap<Text, Vec<Access>>>,
    input_directories: OnceCell<FxHashSet<Text>>,
    serial_categories: OnceCell<FxHashSet<Text>>,
    dag_files: OnceCell<FxHashSet<SourceId>>,
    last_jobs: RefCell<Option<(NodeId, Rc<[Job]>)>>,
    trees: RefCell<FxHashMap<FileId, Rc<Tree>>>,
    entries: RefCell<FxHashMap<FileId, Entry>>,
}

impl Context<'_> {
    pub fn name(&self, node: NodeId) -> &str {
        &self.workflow.node(node).name
    }

    pub fn runs(&self, node: NodeId) -> bool {
        !self.done[node.index()]
    }

    /// The nodes that will run.
    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.workflow.ids().filter(|&node| self.runs(node))
    }

    /// Whether `first` ends before `second` starts; `None` if that cannot be told.
    pub fn runs_before(&self, first: NodeId, second: NodeId) -> Option<bool> {
        match (
            self.workflow.node(first).kind,
            self.workflow.node(second).kind,
        ) {
            _ if first == second => Some(false),
            (NodeKind::Final, _) | (_, NodeKind::Provisioner) => Some(false),
            (NodeKind::Provisioner, _) | (_, NodeKind::Final) => Some(true),
            (NodeKind::Service, _) | (_, NodeKind::Service) => None,
            _ => self.flow.ancestry.precedes(first, second),
        }
    }

    /// Whether two different nodes certainly can run in either order.
    pub fn unordered(&self, a: NodeId, b: NodeId) -> bool {
        a != b && self.runs_before(a, b) == Some(false) && self.runs_before(b, a) == Some(false)
    }

    /// Whether a MAXJOBS of 1 keeps the two from running at once.
    pub fn take_turns(&self, a: NodeId, b: NodeId) -> bool {
        let category = |node| self.workflow.node(node).control().category.as_ref();
        let serial = self.caches.serial_categories.get_or_init(|| {
            let throttles = self.workflow.throttles.iter();
            throttles
                .filter(|throttle| throttle.limit == 1)
                .map(|throttle| throttle.category.clone())
                .collect()
        });
        category(a).is_some_and(|name| category(b) == Some(name) && serial.contains(name))
    }

    /// What everything that runs before the node may do unseen.
    pub fn upstream(&self, node: NodeId) -> Traits {
        let &(first, all) = self.caches.traits.get_or_init(|| {
            let outside = if self.has_predecessors {
                Traits::UNSEEN
            } else {
                Traits::NONE
            };
            let (mut first, mut all) = (outside, outside);
            for (index, node) in self.workflow.nodes.iter().enumerate() {
                let traits = self.flow.traits(NodeId(index as u32));
                match node.kind {
                    NodeKind::Final => continue,
                    NodeKind::Provisioner | NodeKind::Service => first = first | traits,
                    NodeKind::Job | NodeKind::Subdag => {}
                }
                all = all | traits;
            }
            (first, all)
        });
        match self.workflow.node(node).kind {
            NodeKind::Final => all,
            NodeKind::Job | NodeKind::Subdag => first | self.flow.upstream(node),
            _ if self.has_predecessors => Traits::UNSEEN,
            _ => Traits::NONE,
        }
    }

    /// What the node's nearest ancestors name, nearest first.
    pub fn accesses_before(&self, node: NodeId) -> Vec<&Access> {
        const NODES: usize = 500;
        const ACCESSES: usize = 5_000;
        let (mut queue, mut seen) = (vec![node], FxHashSet::default());
        let mut next = 0;
        while let Some(&child) = queue.get(next).filter(|_| queue.len() < NODES) {
            let parents = self.workflow.graph.parents(child).take(NODES);
            queue.extend(parents.filter(|&parent| seen.insert(parent)));
            next += 1;
        }
        let accesses = queue[1..]
            .iter()
            .flat_map(|&ancestor| self.flow.of_node(ancestor));
        accesses.take(ACCESSES).collect()
    }

    /// Evaluates the node again, for the detail that a message needs.
    pub fn job(&self, node: NodeId, process: u32) -> Option<Job> {
        let mut last = self.caches.last_jobs.borrow_mut();
        if last.as_ref().is_none_or(|(known, _)| *known != node) {
            *last = Some((node, self.workflow.jobs(node).ok()?.into()));
        }
        last.as_ref()?.1.get(process as usize).cloned()
    }

    pub fn initial_dir(&self, node: NodeId, job: &Job) -> Text {
        let run_dir = self.workflow.run_dir();
        let dir = flow::initial_dir(run_dir, &self.workflow.node(node).dir, job);
        self.disk.resolve("", &dir)
    }
}
