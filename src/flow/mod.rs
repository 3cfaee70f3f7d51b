//! Who writes and who reads each file, with evidence and size.

mod access;
mod ancestry;
mod build;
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

use std::sync::OnceLock;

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

use crate::workflow::{Lists, NodeId, Workflow};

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

impl Flow<'_> {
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
