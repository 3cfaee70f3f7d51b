//! What rules about the whole workflow need to know of single jobs, beyond the data flow.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::context::WRITERS_EXAMINED;
use super::subject::{Description, Queued};
use crate::flow::transfers;
use crate::syntax::{Span, Text};
use crate::workflow::{NodeId, Universe, Value};

#[derive(Default)]
pub struct Notes {
    /// Nodes with a `dir/` among their outputs.
    pub returns_trees: FxHashSet<NodeId>,
    pub never_transfers: FxHashSet<NodeId>,
    /// Nodes whose executable is the execute point's own.
    pub runs_remote_programs: FxHashSet<NodeId>,
    /// Such executables, with a line that names each and how many jobs run it.
    pub remote_programs: IndexMap<Text, (Span, u64)>,
    /// Places in the run directory that arguments name by an absolute path.
    pub absolute_arguments: FxHashMap<Text, Vec<NodeId>>,
    pub missing_directories: Vec<MissingDirectory>,
    pub common_inputs: Vec<Value>,
    /// Each `VARS ALL_NODES` pair, with whether any node may read it.
    pub shared_vars: IndexMap<Span, (Text, bool)>,
}

pub struct MissingDirectory {
    pub node: NodeId,
    pub dir: Text,
    pub span: Span,
    pub noun: &'static str,
    pub certain: bool,
}

impl Notes {
    pub fn job(&mut self, queued: &Queued) {
        let job = queued.job;
        if job
            .outputs
            .iter()
            .flatten()
            .any(|output| output.text.ends_with('/'))
        {
            self.returns_trees.insert(queued.id);
        }
        if !transfers(job) {
            self.never_transfers.insert(queued.id);
        }
        let is_remote = !job.transfer_executable
            && !matches!(job.universe, Universe::Local | Universe::Scheduler);
        if let Some(program) = job
            .executable
            .as_ref()
            .filter(|program| is_remote && program.text.starts_with('/'))
        {
            if !transfers(job) {
                self.runs_remote_programs.insert(queued.id);
            } else if job.image.is_none() {
                self.remote_programs
                    .entry(program.text.clone())
                    .or_insert((program.span, 0))
                    .1 += 1;
            }
        }
        let words = job
            .arguments
            .iter()
            .chain(job.environment.iter().map(|(_, value)| value));
        let words = words
            .filter(|word| word.text.contains('/'))
            .flat_map(|word| word.text.split([' ', '=', ':', ',']));
        for place in words
            .filter(|word| word.starts_with('/'))
            .map(|word| queued.disk.resolve("", word))
        {
            if !place.starts_with('/') {
                self.name_absolutely(place, &[queued.id]);
            }
        }
    }

    fn name_absolutely(&mut self, place: Text, nodes: &[NodeId]) {
        let known = self.absolute_arguments.entry(place).or_default();
        if known.len() <= WRITERS_EXAMINED {
            known.extend(nodes);
        }
    }

    pub fn share_vars(&mut self, description: &Description, is_read: impl Fn(&str) -> bool) {
        for var in description
            .vars
            .iter()
            .filter(|var| description.is_for_all_nodes(var))
        {
            let (_, read) = self
                .shared_vars
                .entry(var.span)
                .or_insert_with(|| (var.name.clone(), false));
            *read = *read || is_read(&var.name);
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.returns_trees.extend(other.returns_trees);
        self.never_transfers.extend(other.never_transfers);
        self.runs_remote_programs.extend(other.runs_remote_programs);
        self.missing_directories.extend(other.missing_directories);
        self.common_inputs.extend(other.common_inputs);
        for (program, (span, jobs)) in other.remote_programs {
            self.remote_programs.entry(program).or_insert((span, 0)).1 += jobs;
        }
        for (place, nodes) in other.absolute_arguments {
            self.name_absolutely(place, &nodes);
        }
        for (span, (name, read)) in other.shared_vars {
            self.shared_vars.entry(span).or_insert((name, false)).1 |= read;
        }
    }
}
