//! What the rules may ask about a whole workflow.

use std::cell::{OnceCell, RefCell};
use std::iter::successors;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::absence::Inquiries;
use super::disk::{Disk, Entry, Tree};
use super::scan::Notes;
use super::supply::Moment;
use crate::condor::rescue::Rescue;
use crate::flow::{self, Access, FileId, Flow, Kind, Mode, Traits, path};
use crate::settings::Settings;
use crate::syntax::{SourceId, Span, Text};
use crate::workflow::{Job, NodeId, NodeKind, Script, Workflow};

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
    dag_files: OnceCell<FxHashSet<SourceId>>,
    last_jobs: RefCell<Option<(NodeId, Rc<[Job]>)>>,
    trees: RefCell<FxHashMap<FileId, Rc<Tree>>>,
    entries: OnceCell<Vec<OnceCell<Entry>>>,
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
        (0..self.done.len() as u32)
            .map(NodeId)
            .filter(|&node| self.runs(node))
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
        let mut throttles = self.workflow.throttles.iter();
        category(a).is_some_and(|name| {
            category(b) == Some(name)
                && throttles.any(|(other, most, _)| other == name && *most == 1)
        })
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

    /// Some of the writes and event logs at any depth under a directory, one for each node.
    pub fn writes_under(&self, dir: &str) -> &[Access] {
        let filled = self.caches.filled_directories.get_or_init(|| {
            let mut filled = FxHashMap::<Text, Vec<Access>>::default();
            for file in self.flow.files() {
                let logs = self.flow.of_file(file, Mode::Mention).take(1);
                let logs = logs.filter(|access| access.kind == Kind::Log);
                let Some(write) = self.flow.writers(file).chain(logs).next() else {
                    continue;
                };
                let dirs = successors(path::parent(self.flow.path(file)), |dir| path::parent(dir));
                for dir in dirs.take_while(|&dir| dir != ".") {
                    let writes = filled.entry(dir.into()).or_default();
                    let is_new = writes
                        .last()
                        .is_none_or(|last| (last.node, last.kind) != (write.node, write.kind));
                    if is_new && writes.len() <= WRITERS_EXAMINED {
                        writes.push(*write);
                    }
                }
            }
            filled
        });
        filled.get(dir).map_or(&[], Vec::as_slice)
    }

    pub fn reads(&self, node: NodeId, file: FileId) -> bool {
        let mut later = self
            .flow
            .readers(file)
            .skip(self.flow.before(file, Mode::Read, node).len());
        later.next().is_some_and(|reader| reader.node == node)
    }

    /// Asks the disk once for each file.
    pub fn entry(&self, file: FileId) -> Entry {
        let entries = self
            .caches
            .entries
            .get_or_init(|| vec![OnceCell::new(); self.flow.files().len()]);
        *entries[file.index()].get_or_init(|| self.disk.entry(self.flow.path(file)))
    }

    pub fn tree(&self, dir: FileId) -> Rc<Tree> {
        let mut trees = self.caches.trees.borrow_mut();
        let walk = || Rc::new(self.disk.tree(self.flow.path(dir)));
        Rc::clone(trees.entry(dir).or_insert_with(walk))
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
        let run_dir = self.workflow.request.run_dir.to_string_lossy();
        let dir = flow::initial_dir(&run_dir, &self.workflow.node(node).dir, job);
        self.disk.resolve("", &dir)
    }
}

/// What kind of thing a path names, which for an output must be inferred.
impl Context<'_> {
    pub fn is_directory(&self, file: FileId) -> bool {
        let path = self.flow.path(file);
        let holds_an_input =
            || path::extension(path).is_none() && self.input_directories().contains(path);
        self.entry(file) == Entry::Directory
            || self
                .flow
                .readers(file)
                .take(WRITERS_EXAMINED)
                .any(|read| read.trailing_slash)
            || holds_an_input()
    }

    /// On disk as a file, or named like one.
    pub fn is_plain_file(&self, file: FileId) -> bool {
        let is_file = matches!(self.entry(file), Entry::File { .. });
        is_file
            || path::extension(self.flow.path(file)).is_some_and(|extension| extension != "d")
                && !self.is_directory(file)
    }

    /// Whether some job takes a directory that holds the file.
    pub fn is_in_an_input(&self, file: FileId) -> bool {
        let dirs = successors(path::parent(self.flow.path(file)), |dir| path::parent(dir));
        dirs.filter_map(|dir| self.flow.find(dir))
            .any(|dir| self.flow.readers(dir).len() > 0)
    }

    fn input_directories(&self) -> &FxHashSet<Text> {
        self.caches.input_directories.get_or_init(|| {
            let inputs = self
                .flow
                .files()
                .filter(|&file| self.flow.readers(file).len() > 0);
            let dirs = inputs.flat_map(|file| {
                successors(path::parent(self.flow.path(file)), |dir| path::parent(dir))
            });
            dirs.map(Text::from).collect()
        })
    }
}

/// Sizes, for advice.
impl Context<'_> {
    /// From the settings or an earlier run.
    pub fn expected_bytes(&self, file: FileId) -> Option<u64> {
        let hint = self.settings.size_bytes(self.flow.path(file));
        hint.or_else(|| Some(self.flow.learned_size(file)?.bytes))
    }

    pub fn bytes_on_disk(&self, file: FileId) -> Option<u64> {
        match self.entry(file) {
            Entry::File { bytes, .. } => Some(bytes),
            Entry::Directory => Some(self.tree(file).bytes),
            Entry::Missing | Entry::Unknown => None,
        }
    }
}

/// The workflow's own text.
impl Context<'_> {
    /// Whether it is a DAG file of the request.
    pub fn is_top_file(&self, source: SourceId) -> bool {
        let name = self.disk.resolve("", self.workflow.sources.name(source));
        let mut files = self.workflow.request.files.iter();
        files.any(|file| self.disk.resolve("", &file.to_string_lossy()) == name)
    }

    pub fn is_dag_file(&self, source: SourceId) -> bool {
        let files = self.caches.dag_files.get_or_init(|| {
            let statements = self
                .workflow
                .scopes
                .iter()
                .flat_map(|scope| &scope.statements);
            statements.map(|statement| statement.span.source).collect()
        });
        files.contains(&source)
    }

    /// Whether the path is a DAG or submit file that was read. Only the first are compared.
    pub fn is_source(&self, path: &str) -> bool {
        let sources = &self.workflow.sources;
        sources
            .ids()
            .take(10_000)
            .any(|id| sources.name(id) == path)
    }

    /// Whether a line of a submit file means the same whatever the DAG says.
    pub fn stands_alone(&self, span: Span) -> bool {
        !self.is_dag_file(span.source) && !self.workflow.sources.text(span).contains('$')
    }

    /// The scripts of the nodes that will run.
    pub fn scripts(&self) -> impl Iterator<Item = NodeScript<'_>> {
        self.nodes().flat_map(|node| {
            let (dir, control) = (
                &*self.workflow.node(node).dir,
                self.workflow.node(node).control(),
            );
            let stages = [
                ("PRE", &control.pre),
                ("POST", &control.post),
                ("HOLD", &control.hold),
            ];
            stages.into_iter().filter_map(move |(stage, script)| {
                Some(NodeScript {
                    node,
                    dir,
                    stage,
                    script: script.as_ref()?,
                })
            })
        })
    }
}

#[derive(Clone, Copy)]
pub struct NodeScript<'a> {
    pub node: NodeId,
    pub dir: &'a str,
    pub stage: &'static str,
    pub script: &'a Script,
}

impl<'a> NodeScript<'a> {
    /// Its directory and first word, unless that is a macro.
    pub fn program(&self) -> Option<(&'a str, &'a str)> {
        let program = self
            .script
            .words
            .first()
            .filter(|word| !word.starts_with('$'))?;
        Some((self.dir, program))
    }

    pub fn moment(&self) -> Moment {
        if self.stage == "PRE" {
            Moment::PreScript
        } else {
            Moment::PostScript
        }
    }
}
