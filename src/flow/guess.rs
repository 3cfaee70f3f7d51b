//! Producers for what a node reads and no ancestor names. A wrong guess costs only time.

use rustc_hash::{FxHashMap, FxHashSet};

use super::trace::{LOOK_LIMIT, Tracer, is_path, is_source};
use super::{Access, Evidence, FileId, Kind, Mode, Traits, path};
use crate::workflow::NodeId;

/// With more equally likely producers than this, only a name can choose among them.
const FEW: usize = 3;

/// The nearest ancestors that can make files without naming them.
struct Suspects<'a> {
    nodes: Vec<NodeId>,
    /// Words from their files, then from their own names; `None` where several share one.
    words: [FxHashMap<&'a str, Option<NodeId>>; 2],
}

impl Suspects<'_> {
    fn by_name(&self, path: &str) -> Option<NodeId> {
        self.words
            .iter()
            .find_map(|known| words(path).find_map(|word| *known.get(word)?))
    }
}

fn words(path: &str) -> impl Iterator<Item = &str> {
    path.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
}

impl<'a> Tracer<'a> {
    /// `open` are the consumer's reads that have no producer yet.
    pub(super) fn guess(&mut self, open: &[&Access]) {
        let flow = self.flow;
        let is_data = |read: &&&Access| match read.kind {
            Kind::Executable | Kind::Image => false,
            Kind::Argument => is_path(flow.path(read.file)) && !is_source(flow.path(read.file)),
            _ => !is_source(flow.path(read.file)) && !self.is_input(read.file),
        };
        let open: Vec<&Access> = open.iter().filter(is_data).copied().collect();
        let (present, missing): (Vec<&Access>, _) =
            open.iter().partition(|read| self.exists(read.file));
        if !missing.is_empty() {
            self.guess_missing(&missing);
        }
        let parents: Vec<NodeId> = flow
            .workflow
            .graph
            .parents(self.consumer)
            .take(FEW + 1)
            .collect();
        if parents.len() <= FEW {
            for parent in parents {
                self.explain_link(parent, &present);
            }
        }
    }

    /// Whether its first reader comes before anything that could make it.
    fn is_input(&self, file: FileId) -> bool {
        let first = self.flow.readers(file).next();
        first.is_some_and(|first| {
            !self
                .flow
                .upstream(first.node)
                .any(Traits::AUTOMATIC | Traits::IN_PLACE)
        })
    }

    fn guess_missing(&mut self, missing: &[&Access]) {
        let flow = self.flow;
        let suspects = self.suspects(self.consumer, missing.len());
        // In a clone without programs or data, a missing file need not be made by anyone.
        let mut own = flow.of_node(self.consumer).iter();
        let program = own.find(|access| access.kind == Kind::Executable);
        let is_bare = program.is_some_and(|program| !self.exists(program.file));
        let explained: FxHashSet<NodeId> = self.found.iter().map(|edge| edge.producer).collect();
        let few = Some(&suspects.nodes[..]).filter(|nodes| nodes.len() <= FEW);
        for read in missing {
            let (file, named) = (read.file, suspects.by_name(flow.path(read.file)));
            for &node in named
                .as_ref()
                .map(std::slice::from_ref)
                .or(few)
                .unwrap_or_default()
            {
                let (in_place, names_dir) = (
                    flow.traits(node).any(Traits::IN_PLACE),
                    self.names_directory(node, file),
                );
                if read.kind == Kind::Argument {
                    let is_likely = match names_dir {
                        true => named.is_some() || suspects.nodes.len() == 1,
                        false => missing.len() < FEW && !explained.contains(&node),
                    };
                    if is_likely && (in_place || read.absolute) && !self.is_named_later(file) {
                        self.add(node, file, Evidence::Argument, true);
                    }
                } else if self.flow.reads(node, file) {
                    if !is_bare {
                        self.add_maker_for(node, file);
                    }
                } else if self.brings(node, file) {
                    if !is_bare || !explained.contains(&node) {
                        self.add(node, file, Evidence::Automatic, false);
                    }
                } else if in_place && (read.in_arguments || names_dir) {
                    self.add(node, file, Evidence::Argument, true);
                }
            }
        }
    }

    fn names_directory(&self, node: NodeId, file: FileId) -> bool {
        let dir = self.nesting.around(file).next();
        let mention = dir.and_then(|dir| self.flow.access_by(node, dir, Mode::Mention));
        mention.is_some_and(|mention| mention.kind.is_argument())
    }

    /// An earlier reader needed the file too, so that its maker comes before that one.
    fn add_maker_for(&mut self, reader: NodeId, file: FileId) {
        let first = self
            .flow
            .readers(file)
            .next()
            .map_or(reader, |read| read.node);
        let first = if self.is_ancestor(first) {
            first
        } else {
            reader
        };
        let suspects = self.suspects(first, 0).nodes;
        if let [maker] = suspects[..]
            && self.brings(maker, file)
            && !self.flow.reads(maker, file)
        {
            self.add(maker, file, Evidence::Automatic, false);
        }
    }

    /// A word that a later node names too is more likely this node's output.
    fn is_named_later(&self, file: FileId) -> bool {
        let last = self.flow.of_file(file, Mode::Mention).next_back();
        self.flow.readers(file).len() > 0
            || last.is_some_and(|last| self.flow.ancestry.is_ancestor(self.consumer, last.node))
    }

    fn suspects(&self, reader: NodeId, file_count: usize) -> Suspects<'a> {
        let flow = self.flow;
        let graph = &flow.workflow.graph;
        let (mut nodes, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending = vec![reader];
        let mut budget = LOOK_LIMIT + 4 * file_count;
        while let Some(node) = pending.pop() {
            for parent in graph.parents(node).take(budget) {
                budget -= 1;
                if !seen.insert(parent) {
                    continue;
                }
                let is_first_hand = node == reader && !flow.workflow.node(parent).noop;
                if flow
                    .traits(parent)
                    .any(Traits::AUTOMATIC | Traits::IN_PLACE)
                {
                    nodes.push(parent);
                } else if flow
                    .upstream(parent)
                    .any(Traits::AUTOMATIC | Traits::IN_PLACE)
                {
                    pending.push(parent);
                } else if is_first_hand {
                    nodes.push(parent);
                }
            }
        }
        let mut known = [FxHashMap::default(), FxHashMap::default()];
        for &node in if nodes.len() > 1 { &nodes[..] } else { &[] } {
            let paths = flow
                .of_node(node)
                .iter()
                .take(LOOK_LIMIT)
                .map(|access| flow.path(access.file));
            let from_files = paths.flat_map(words).map(|word| (0, word));
            for (table, word) in
                from_files.chain(words(&flow.workflow.node(node).name).map(|word| (1, word)))
            {
                let owner = known[table].entry(word).or_insert(Some(node));
                *owner = owner.filter(|&owner| owner == node);
            }
        }
        Suspects {
            nodes,
            words: known,
        }
    }

    /// A link that carries nothing else probably carries a file that the parent edits in place,
    /// or one that it makes and that an earlier run left behind.
    fn explain_link(&mut self, parent: NodeId, present: &[&Access]) {
        let flow = self.flow;
        if !flow.traits(parent).any(Traits::AUTOMATIC)
            || self.found.iter().any(|edge| edge.producer == parent)
        {
            return;
        }
        let before = self.found.len();
        for read in flow.of_node(self.consumer).iter().take(LOOK_LIMIT) {
            let is_edited = read.kind == Kind::Input
                && !is_source(flow.path(read.file))
                && self
                    .flow
                    .access_by(parent, read.file, Mode::Read)
                    .is_some_and(|earlier| earlier.kind == Kind::Input);
            if is_edited && self.brings(parent, read.file) {
                self.add(parent, read.file, Evidence::Automatic, true);
            }
        }
        if self.found.len() > before {
            return;
        }
        for read in present {
            let is_own = read.kind != Kind::Argument && flow.readers(read.file).len() <= FEW;
            if is_own
                && path::extension(flow.path(read.file)).is_some()
                && self.brings(parent, read.file)
            {
                self.add(parent, read.file, Evidence::Automatic, true);
            }
        }
    }
}
