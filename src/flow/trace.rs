//! Finds the producers of what one node reads, where both sides name the file.

use super::{Access, Disk, Edge, Evidence, FileId, Flow, Kind, Mode, Nesting, Traits, path};
use crate::workflow::NodeId;

/// How many other nodes one question about a file may look at, beyond its fair share.
pub(super) const LOOK_LIMIT: usize = 64;

pub(super) struct Tracer<'a> {
    pub flow: &'a Flow<'a>,
    pub nesting: &'a Nesting,
    disk: &'a dyn Disk,
    pub consumer: NodeId,
    pub found: Vec<Edge>,
}

impl<'a> Tracer<'a> {
    pub fn new(flow: &'a Flow<'a>, nesting: &'a Nesting, disk: &'a dyn Disk) -> Self {
        Self {
            flow,
            nesting,
            disk,
            consumer: NodeId(0),
            found: Vec::new(),
        }
    }

    pub fn edges_into(&mut self, consumer: NodeId) -> &[Edge] {
        let flow = self.flow;
        self.consumer = consumer;
        self.found.clear();
        if flow.workflow.graph.links_into(consumer).is_empty() {
            return &[];
        }
        let may_read = |access: &&Access| match access.kind {
            Kind::Argument => self.can_open(access),
            kind => kind.mode() == Mode::Read,
        };
        let mut reads: Vec<&Access> = flow.of_node(consumer).iter().filter(may_read).collect();
        reads.sort_unstable_by_key(|access| (access.file, access.kind));
        reads.dedup_by_key(|access| access.file);
        reads.retain(|read| {
            !flow.has_cluster(read.file) && !self.add_writers(read) && !self.add_namer(read)
        });
        self.guess(&reads);
        self.found.sort_unstable();
        self.found.dedup_by_key(|edge| (edge.producer, edge.file));
        &self.found
    }

    /// Whether a word in the arguments reaches the file itself and not just the sandbox.
    pub fn can_open(&self, mention: &Access) -> bool {
        mention.absolute || self.flow.traits(mention.node).any(Traits::IN_PLACE)
    }

    pub fn exists(&self, file: FileId) -> bool {
        !self.flow.is_url(file) && self.disk.exists(self.flow.path(file))
    }

    pub fn is_ancestor(&self, node: NodeId) -> bool {
        self.flow.ancestry.is_ancestor(node, self.consumer)
    }

    pub fn add(&mut self, producer: NodeId, file: FileId, evidence: Evidence, guessed: bool) {
        let consumer = self.consumer;
        self.found.push(Edge {
            consumer,
            producer,
            file,
            evidence,
            guessed,
        });
    }

    /// Adds those who write the file, something inside it, or a directory around it.
    fn add_writers(&mut self, read: &Access) -> bool {
        let (flow, file, before) = (self.flow, read.file, self.found.len());
        let reader_count = flow.readers(file).len() + flow.of_file(file, Mode::Mention).len();
        for write in self.last_writers(file, reader_count) {
            self.add(write.node, file, evidence(write, read), false);
        }
        let inside = self.nesting.written_inside(file);
        let share = LOOK_LIMIT + 4 * inside.len() / reader_count;
        for inner in inside.take(share) {
            for write in self.last_writers(inner, reader_count) {
                self.add(write.node, inner, evidence(write, read), false);
            }
        }
        for dir in self.nesting.around(file) {
            if self.found.len() > before {
                break;
            }
            for write in self.last_writers(dir, usize::MAX) {
                // The directory may only have passed through the job, with the file in it.
                let passed = self.exists(file)
                    || self.flow.reads(write.node, dir)
                    || self.flow.reads(write.node, file);
                let weakest = if passed {
                    Evidence::Automatic
                } else {
                    Evidence::Declared
                };
                self.add(write.node, file, evidence(write, read).max(weakest), passed);
            }
        }
        self.found.len() > before
    }

    /// The ancestors that write the file, without those that the latest one overwrites.
    fn last_writers(&self, file: FileId, reader_count: usize) -> Vec<&'a Access> {
        let writers = self.flow.before(file, Mode::Write, self.consumer);
        let share = LOOK_LIMIT + 4 * writers.len() / reader_count;
        let (mut last, mut overwritten) = (Vec::<&Access>::new(), 0);
        for write in writers.rev().take(share) {
            if last.last().is_some_and(|later| later.node == write.node)
                || !self.is_ancestor(write.node)
            {
                continue;
            }
            let is_before =
                |later: &&Access| self.flow.ancestry.is_ancestor(write.node, later.node);
            if !last.first().is_some_and(is_before) {
                last.push(write);
            } else if overwritten == 3 {
                break;
            } else {
                overwritten += 1;
            }
        }
        last
    }

    /// Adds the ancestor that has the file in its arguments without declaring it. True if there
    /// is one, even where the file is plainly an input of both.
    fn add_namer(&mut self, read: &Access) -> bool {
        let mentions = self.flow.before(read.file, Mode::Mention, self.consumer);
        if mentions.len() == 0 {
            return false;
        }
        let is_declared = read.kind != Kind::Argument;
        let could_make = |mention: &&Access| {
            let brings = is_declared && self.brings(mention.node, read.file);
            let fits = match mention.kind {
                Kind::PostScript => brings,
                kind => kind.is_argument() && (brings || self.can_open(mention)),
            };
            fits && self.is_ancestor(mention.node)
        };
        let latest = mentions.clone().rev().take(LOOK_LIMIT / 4);
        let marked = latest
            .clone()
            .filter(|mention| mention.kind == Kind::OutputArgument)
            .find(could_make);
        let mut earliest = mentions.take(LOOK_LIMIT / 4).chain(latest);
        let Some(namer) = marked.or_else(|| earliest.find(could_make)) else {
            return false;
        };
        let path = self.flow.path(read.file);
        if is_declared
            && self.brings(namer.node, read.file)
            && (marked.is_some() || !is_source(path))
        {
            self.add(namer.node, read.file, Evidence::Automatic, false);
        } else if marked.is_some()
            || (is_declared || is_path(path)) && !is_source(path) && !self.exists(read.file)
        {
            // Two nodes that are told the same directory may both just work in it.
            let is_sure = marked.is_some() || is_declared || path::extension(path).is_some();
            self.add(namer.node, read.file, Evidence::Argument, !is_sure);
        }
        true
    }

    /// Whether the node's unlisted outputs arrive in the file's directory.
    pub fn brings(&self, node: NodeId, file: FileId) -> bool {
        self.flow.traits(node).any(Traits::AUTOMATIC) && {
            let dir = path::parent(self.flow.path(file)).and_then(|dir| self.flow.find(dir));
            dir.is_some_and(|dir| self.flow.access_by(node, dir, Mode::Mention).is_some())
        }
    }
}

fn evidence(write: &Access, read: &Access) -> Evidence {
    match (write.kind, read.kind) {
        (Kind::StatedWrite, _) | (_, Kind::StatedRead) => Evidence::Stated,
        (Kind::Observed, _) => Evidence::Observed,
        (_, Kind::Argument) => Evidence::Argument,
        _ => Evidence::Declared,
    }
}

/// Whether a bare word looks like a file and not like an option's value.
pub(super) fn is_path(path: &str) -> bool {
    path.starts_with('/') || path::extension(path).is_some()
}

/// Programs and their settings, which people write and jobs do not.
pub(super) fn is_source(path: &str) -> bool {
    const TYPES: [&str; 15] = [
        "py", "sh", "bash", "R", "r", "pl", "jl", "m", "C", "jar", "ini", "cfg", "conf", "yaml",
        "yml",
    ];
    path::extension(path).is_some_and(|extension| TYPES.contains(&extension))
        || path::parent(path).is_some_and(|dir| path::name(dir) == "bin")
}
