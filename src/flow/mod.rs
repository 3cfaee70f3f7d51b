//! Who writes and who reads each file, with evidence and size.

mod access;
mod ancestry;
mod disk;
mod edges;
mod files;
mod guess;
mod hints;
mod learned;

mod needs;
mod nesting;
pub mod path;
mod placeholders;
mod scan;
mod size;
mod trace;
mod words;

use std::borrow::Cow;
use std::sync::OnceLock;

use rayon::prelude::*;

pub use access::{Access, Kind, Mode, Traits};
pub use ancestry::Ancestry;
pub use disk::{Disk, EmptyDisk};
pub use edges::{Edge, Edges, Evidence};
pub use files::FileId;
pub use hints::Hints;
pub use learned::{Learned, Step};
pub use placeholders::Placeholders;

pub use needs::Needs;
pub use nesting::Nesting;
pub use scan::{Named, initial_dir, transfers};
pub use size::{Size, Sizes};

use crate::workflow::{Job, Lists, NodeId, Unseen, Workflow};

/// Nodes that one thread evaluates in a row, and blocks whose results are held at once.
const BLOCK_NODES: usize = 256;
const ROUND_BLOCKS: usize = 16;

/// Every place where a node names a file. Paths are as [`path::resolve`] gives them; one that
/// holds [`crate::workflow::CLUSTER`] is a different file for each node.
pub struct Flow<'w> {
    pub workflow: &'w Workflow,
    pub ancestry: Ancestry<'w>,
    files: files::Files,
    /// By node, then process.
    accesses: Vec<Access>,
    node_starts: Vec<u32>,
    /// Places in `accesses` by file and mode, each list in the graph's order.
    by_file: Lists,
    traits: Vec<Traits>,
    /// The traits of each node's ancestors, and of its descendants.
    inherited: [OnceLock<Vec<Traits>>; 2],
    /// By file, up to the last that has one.
    learned_sizes: Vec<Option<Size>>,
}

impl<'w> Flow<'w> {
    /// Evaluates each node once, on several threads. `visit` sees every node's jobs and keeps
    /// what it wants in a `V`, one for each run of nodes; `gather` gets those in node order.
    pub fn scan<V: Default + Send>(
        workflow: &'w Workflow,
        hints: Option<Hints>,
        visit: impl Fn(&mut V, NodeId, &Result<Vec<Job>, Unseen>) + Sync,
        gather: impl FnMut(V),
    ) -> Self {
        let evaluate = |kept: &mut V, id| {
            let jobs = workflow.jobs(id);
            visit(kept, id, &jobs);
            jobs
        };
        Self::scan_with(workflow, hints, evaluate, gather)
    }

    /// As [`Self::scan`], for a caller that evaluates the nodes itself.
    pub fn scan_with<V: Default + Send>(
        workflow: &'w Workflow,
        hints: Option<Hints>,
        evaluate: impl Fn(&mut V, NodeId) -> Result<Vec<Job>, Unseen> + Sync,
        mut gather: impl FnMut(V),
    ) -> Self {
        let node_count = workflow.nodes.len();
        let run_dir = workflow.run_dir();
        let scan_block = |block: usize| {
            let mut named = Named::default();
            named.accesses.reserve(node_count.min(BLOCK_NODES) * 6);
            let (mut nodes, mut kept) = (Vec::new(), V::default());
            for index in block * BLOCK_NODES..node_count.min((block + 1) * BLOCK_NODES) {
                let (id, start) = (NodeId(index as u32), named.accesses.len());
                let jobs = evaluate(&mut kept, id);
                named.node(run_dir, id, workflow.node(id), &jobs);
                if let Some(hints) = hints {
                    let jobs = jobs.as_deref().unwrap_or(&[]);
                    named.hints(run_dir, workflow, id, jobs, hints, start);
                }
                nodes.push((named.accesses.len(), named.traits));
            }
            (named, nodes, kept)
        };
        let mut flow = Self::empty(workflow);
        let block_count = node_count.div_ceil(BLOCK_NODES);
        let mut take = |scanned: Vec<(Named, _, V)>| {
            for (named, nodes, kept) in scanned {
                flow.append(named, nodes);
                gather(kept);
            }
        };
        // A small DAG is done before threads could start.
        let mut scanned: Vec<_> = (0..block_count.min(1)).map(scan_block).collect();
        for first in (1..block_count).step_by(ROUND_BLOCKS) {
            let blocks = first..block_count.min(first + ROUND_BLOCKS);
            let previous = std::mem::take(&mut scanned);
            // This thread files one round while the others scan the next.
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| scanned = blocks.into_par_iter().map(&scan_block).collect());
                take(previous);
            });
        }
        take(scanned);
        flow.by_file = flow.index_by_file();
        flow
    }

    fn empty(workflow: &'w Workflow) -> Self {
        // Room that is never touched costs nothing, and growing would copy everything.
        let node_count = workflow.nodes.len();
        Self {
            workflow,
            ancestry: Ancestry::new(&workflow.graph, workflow.nodes.len()),
            files: files::Files::with_room_for(node_count * 3),
            accesses: Vec::with_capacity(node_count * 12),
            node_starts: vec![0],
            by_file: Lists::default(),
            traits: Vec::new(),
            inherited: Default::default(),
            learned_sizes: Vec::new(),
        }
    }

    fn append(&mut self, mut named: Named, nodes: Vec<(usize, Traits)>) {
        for (end, traits) in nodes {
            self.node_starts.push((self.accesses.len() + end) as u32);
            self.traits.push(traits);
        }
        let sources = &self.workflow.sources;
        for (path, _) in &mut named.accesses {
            if path.starts_with('/')
                && let Cow::Owned(moved) = sources.relocate(path)
            {
                *path = path::resolve(self.workflow.run_dir(), "", &moved);
            }
        }
        let paths = named.accesses.iter().map(|(path, _)| path.as_str());
        let known = self.files.find_most(paths);
        for ((path, access), known) in named.accesses.iter().zip(known) {
            let file = known.unwrap_or_else(|| self.files.intern(path));
            self.accesses.push(Access { file, ..*access });
        }
        for (path, size) in named.sizes {
            let file = self.files.intern(&path);
            self.learned_sizes.resize(self.files.len(), None);
            self.learned_sizes[file.index()] = Some(size);
        }
    }

    fn index_by_file(&self) -> Lists {
        let on_cycles = self
            .workflow
            .ids()
            .filter(|&node| self.ancestry.position(node) == u32::MAX);
        let ordered = self.workflow.graph.order().iter().copied().chain(on_cycles);
        let places = ordered
            .flat_map(|node| self.node_starts[node.index()]..self.node_starts[node.index() + 1]);
        let key = |access: &Access| access.file.index() * 3 + access.kind.mode() as usize;
        let pairs = places.map(|place| (key(&self.accesses[place as usize]), place));
        Lists::with_keys(self.files.len() * 3, self.accesses.iter().map(key), pairs)
    }

    pub fn files(&self) -> impl ExactSizeIterator<Item = FileId> + Clone + use<> {
        (0..self.files.len() as u32).map(FileId)
    }

    pub fn path(&self, file: FileId) -> &str {
        self.files.path(file)
    }

    pub fn is_url(&self, file: FileId) -> bool {
        self.files.is_url(file)
    }

    /// Whether the path holds the cluster number, and so is another file for each node.
    pub fn has_cluster(&self, file: FileId) -> bool {
        self.files.has_cluster(file)
    }

    pub fn find(&self, path: &str) -> Option<FileId> {
        self.files.find(path)
    }

    pub fn of_node(&self, node: NodeId) -> &[Access] {
        let starts = &self.node_starts[node.index()..];
        &self.accesses[starts[0] as usize..starts[1] as usize]
    }

    /// In the graph's order, parents first; the accesses of one node stand together.
    pub fn of_file(&self, file: FileId, mode: Mode) -> impl Accesses<'_> {
        self.at(self.places(file, mode))
    }

    pub fn readers(&self, file: FileId) -> impl Accesses<'_> {
        self.of_file(file, Mode::Read)
    }

    pub fn writers(&self, file: FileId) -> impl Accesses<'_> {
        self.of_file(file, Mode::Write)
    }

    /// Those of [`Self::of_file`] whose nodes stand before `node` in the graph's order.
    pub fn before(&self, file: FileId, mode: Mode, node: NodeId) -> impl Accesses<'_> {
        self.at(self.split_at(file, mode, node).0)
    }

    /// The node's first access of this mode to the file.
    pub fn access_by(&self, node: NodeId, file: FileId, mode: Mode) -> Option<&Access> {
        let own = self.of_node(node);
        if own.len() <= 16 {
            return own
                .iter()
                .find(|access| access.file == file && access.kind.mode() == mode);
        }
        self.at(self.split_at(file, mode, node).1)
            .next()
            .filter(|access| access.node == node)
    }

    pub fn reads(&self, node: NodeId, file: FileId) -> bool {
        self.access_by(node, file, Mode::Read).is_some()
    }

    fn split_at(&self, file: FileId, mode: Mode, node: NodeId) -> (&[u32], &[u32]) {
        let (places, position) = (self.places(file, mode), self.ancestry.position(node));
        let is_before =
            |&place: &u32| self.ancestry.position(self.accesses[place as usize].node) < position;
        places.split_at(places.partition_point(is_before))
    }

    fn places(&self, file: FileId, mode: Mode) -> &[u32] {
        self.by_file.get(file.index() * 3 + mode as usize)
    }

    fn at<'a>(&'a self, places: &'a [u32]) -> impl Accesses<'a> {
        places.iter().map(|&place| &self.accesses[place as usize])
    }

    pub fn traits(&self, node: NodeId) -> Traits {
        self.traits[node.index()]
    }

    /// The traits of all the node's ancestors together.
    pub fn upstream(&self, node: NodeId) -> Traits {
        self.inherited[0].get_or_init(|| self.inherit(true))[node.index()]
    }

    /// The traits of all the node's descendants together.
    pub fn downstream(&self, node: NodeId) -> Traits {
        self.inherited[1].get_or_init(|| self.inherit(false))[node.index()]
    }

    fn inherit(&self, from_parents: bool) -> Vec<Traits> {
        let graph = &self.workflow.graph;
        let mut of_nodes = vec![Traits::NONE; self.traits.len()];
        let mut of_links = vec![Traits::NONE; graph.link_count()];
        let mut pass_on = |&node: &NodeId| {
            let (mut taken, mut given) = (graph.links_into(node), graph.links_from(node));
            if !from_parents {
                std::mem::swap(&mut taken, &mut given);
            }
            let inherited = taken
                .iter()
                .fold(Traits::NONE, |all, &link| all | of_links[link as usize]);
            of_nodes[node.index()] = inherited;
            for &link in given {
                of_links[link as usize] = of_links[link as usize] | inherited | self.traits(node);
            }
        };
        match from_parents {
            true => graph.order().iter().for_each(&mut pass_on),
            false => graph.order().iter().rev().for_each(&mut pass_on),
        }
        of_nodes
    }

    pub fn learned_size(&self, file: FileId) -> Option<Size> {
        *self.learned_sizes.get(file.index())?
    }
}

/// A list of accesses.
pub trait Accesses<'a>: DoubleEndedIterator<Item = &'a Access> + ExactSizeIterator + Clone {}

impl<'a, I: DoubleEndedIterator<Item = &'a Access> + ExactSizeIterator + Clone> Accesses<'a> for I {}
