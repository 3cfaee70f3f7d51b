//! Files that the workflow both makes and reads. In any doubt, a file is not one of them.

use rustc_hash::FxHashSet;

use super::facts::{Facts, Nodes, distinct};
use crate::flow::{Access, Disk, Evidence, FileId, Kind, Mode, Traits, path};
use crate::workflow::NodeId;

/// With more readers of the directories around a file, it is kept without a closer look.
const MOST_DIRECTORY_READERS: usize = 32;

pub struct Intermediate {
    pub file: FileId,
    /// Every node that writes it, or may.
    pub producers: Nodes,
    pub readers: Nodes,
    /// Only arguments name it, so that it never passes through a sandbox.
    pub in_place: bool,
}

pub fn find<'a>(facts: &'a Facts, disk: &'a dyn Disk) -> impl Iterator<Item = Intermediate> {
    let finder = Finder::new(facts, disk);
    facts
        .flow
        .files()
        .filter_map(move |file| finder.intermediate(file))
}

struct Finder<'a> {
    facts: &'a Facts<'a>,
    disk: &'a dyn Disk,
    /// The last components of paths that a child reads and nobody is known to make. A symbolic
    /// link may make one of them the same file as another path.
    stray_names: FxHashSet<&'a str>,
    /// Submit files, item lists and the like, which DAGMan reads on the access point.
    descriptions: FxHashSet<FileId>,
}

impl<'a> Finder<'a> {
    fn new(facts: &'a Facts, disk: &'a dyn Disk) -> Self {
        let (flow, workflow) = (&facts.flow, facts.workflow);
        let is_read_by_child = |file| {
            let absolute = flow
                .of_file(file, Mode::Mention)
                .filter(|mention| mention.absolute && mention.kind == Kind::Argument);
            flow.readers(file)
                .chain(absolute)
                .any(|read| facts.depth(read.node) > 0)
        };
        let strays = flow.files().filter(|&file| {
            facts.edges.of_file(file).all(|edge| edge.guessed) && is_read_by_child(file)
        });
        let run_dir = workflow.run_dir();
        let sources = workflow
            .sources
            .ids()
            .map(|source| path::resolve(run_dir, "", workflow.sources.name(source)));
        Self {
            facts,
            disk,
            stray_names: strays.map(|file| path::name(flow.path(file))).collect(),
            descriptions: sources.filter_map(|source| flow.find(&source)).collect(),
        }
    }

    fn intermediate(&self, file: FileId) -> Option<Intermediate> {
        let (flow, ancestry) = (&self.facts.flow, &self.facts.flow.ancestry);
        let flows = self.facts.edges.of_file(file).filter(|edge| !edge.guessed);
        let readers = distinct(flows.clone().map(|edge| edge.consumer));
        let last_reader = readers
            .iter()
            .copied()
            .max_by_key(|&node| ancestry.position(node))?;
        if self.is_doubtful(file) || self.may_be_input(file, &readers) {
            return None;
        }
        let feeding = distinct(flows.clone().map(|edge| edge.producer));
        let marked = flow
            .of_file(file, Mode::Mention)
            .filter(|mention| mention.kind == Kind::OutputArgument);
        let writers = distinct(flow.writers(file).chain(marked).map(|write| write.node));
        let is_read_later = |node: &NodeId| {
            feeding.binary_search(node).is_ok() || ancestry.is_ancestor(*node, last_reader)
        };
        let in_place = flows
            .clone()
            .all(|edge| edge.evidence == Evidence::Argument);
        let first_namer = flow.of_file(file, Mode::Mention).next();
        let is_named_earlier = in_place
            && writers.is_empty()
            && first_namer.is_none_or(|first| !feeding.contains(&first.node));
        if !writers.iter().all(is_read_later) || is_named_earlier {
            return None;
        }
        let may_edit = |&&node: &&NodeId| {
            flow.traits(node).any(Traits::AUTOMATIC) && ancestry.is_ancestor(node, last_reader)
        };
        let producers = distinct(
            writers
                .iter()
                .chain(&feeding)
                .chain(readers.iter().filter(may_edit))
                .copied(),
        );
        // What a DONE node would have made may have been put there by hand.
        let is_made_now = producers
            .iter()
            .all(|&node| !self.facts.workflow.node(node).done);
        is_made_now.then_some(Intermediate {
            file,
            producers,
            readers,
            in_place,
        })
    }

    /// Whether someone may reach the file by a name that has no flow.
    fn is_doubtful(&self, file: FileId) -> bool {
        let flow = &self.facts.flow;
        flow.is_url(file)
            || flow.has_cluster(file)
            || self.facts.edges.nesting.holds_named_files(file)
            || self.descriptions.contains(&file)
            || self.stray_names.contains(path::name(flow.path(file)))
    }

    /// Whether it is read before it is made, or is there already and might never be replaced.
    fn may_be_input(&self, file: FileId, fed: &[NodeId]) -> bool {
        let flow = &self.facts.flow;
        let is_fed = |read: &Access| fed.binary_search(&read.node).is_ok();
        let through_directories = self
            .facts
            .edges
            .nesting
            .around(file)
            .flat_map(|dir| flow.readers(dir));
        let is_replaced = self.facts.sizes.file_count(file).is_none()
            && flow
                .writers(file)
                .any(|write| !matches!(write.kind, Kind::Remapped | Kind::Observed));
        !flow.readers(file).all(is_fed)
            || through_directories
                .enumerate()
                .any(|(seen, read)| seen == MOST_DIRECTORY_READERS || !is_fed(read))
            || !is_replaced && self.disk.exists(flow.path(file))
    }
}
