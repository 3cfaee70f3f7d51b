//! Evaluates all nodes, and files what they name.

use std::borrow::Cow;

use rayon::prelude::*;

use super::{Access, Ancestry, Flow, Hints, Named, Traits, files, path};
use crate::workflow::{Job, Lists, NodeId, Unseen, Workflow};

/// Nodes that one thread evaluates in a row, and blocks whose results are held at once.
pub(super) const BLOCK_NODES: usize = 256;
const ROUND_BLOCKS: usize = 16;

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
}
