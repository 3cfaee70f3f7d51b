//! Files that the workflow both makes and reads, and when each can go.

use smallvec::SmallVec;

use super::Temporary;
use super::facts::{Facts, Nodes};
use super::partition::Partition;
use crate::flow::{Access, Disk, Evidence, FileId, Kind, Mode, Traits};
use crate::workflow::{NodeId, NodeKind};

/// With more nodes downstream that might read a file, it stays until the workflow ends.
const MOST_GUARDS: usize = 32;

/// A file that could be called temporary.
pub struct Intermediate {
    pub file: FileId,
    producers: Nodes,
    readers: Nodes,
    pub stays_on_machine: bool,
}

fn distinct(nodes: impl Iterator<Item = NodeId>) -> Nodes {
    let mut nodes: Nodes = nodes.collect();
    nodes.sort_unstable();
    nodes.dedup();
    nodes
}

impl Intermediate {
    /// `None` for an input, a final output, and anything that might be either.
    pub fn of(facts: &Facts, partition: &Partition, disk: &dyn Disk, file: FileId) -> Option<Self> {
        let (flow, edges) = (&facts.flow, &facts.edges);
        let flows = edges.of_file(file).filter(|edge| !edge.guessed);
        flows.clone().next()?;
        let path = flow.path(file);
        if flow.is_url(file)
            || flow.has_cluster(file)
            || edges.nesting.written_inside(file).len() > 0
        {
            return None;
        }
        let fed = distinct(flows.clone().map(|edge| edge.consumer));
        let is_fed = |read: &Access| fed.binary_search(&read.node).is_ok();
        let is_certain = flow.writers(file).any(|write| write.kind != Kind::Remapped);
        let is_there = || {
            facts.sizes.file_count(file).is_some() && disk.exists(path)
                || !is_certain && disk.exists(path)
        };
        if !flow.readers(file).all(is_fed) || is_there() {
            return None;
        }
        // Whoever reads a directory around the file reads the file.
        let around = edges.nesting.around(file);
        let through_directories = around.clone().flat_map(|dir| flow.readers(dir));
        if !through_directories
            .take(MOST_GUARDS + 1)
            .enumerate()
            .all(|(seen, read)| seen < MOST_GUARDS && is_fed(read))
        {
            return None;
        }
        let last_reader = fed
            .iter()
            .copied()
            .max_by_key(|&node| flow.ancestry.position(node))?;
        let feeding = distinct(flows.clone().map(|edge| edge.producer));
        let is_read_later = |node: NodeId| {
            feeding.binary_search(&node).is_ok() || flow.ancestry.is_ancestor(node, last_reader)
        };
        let mentions = flow.of_file(file, Mode::Mention);
        let marked = mentions.filter(|mention| mention.kind == Kind::OutputArgument);
        let writers = flow.writers(file).chain(marked).map(|write| write.node);
        if !writers.clone().all(is_read_later) {
            return None;
        }
        let only_in_arguments = flows
            .clone()
            .all(|edge| edge.evidence == Evidence::Argument);
        if only_in_arguments
            && writers.clone().next().is_none()
            && !is_first_namer(facts, file, &feeding)
        {
            return None;
        }
        let may_edit = |&&node: &&NodeId| {
            flow.traits(node).any(Traits::AUTOMATIC) && flow.ancestry.is_ancestor(node, last_reader)
        };
        let producers = distinct(
            writers
                .chain(feeding.iter().copied())
                .chain(fed.iter().filter(may_edit).copied()),
        );
        let mut intermediate = Self {
            file,
            producers,
            readers: fed,
            stays_on_machine: false,
        };
        intermediate.stays_on_machine =
            !only_in_arguments && intermediate.can_stay(facts, partition);
        Some(intermediate)
    }

    fn can_stay(&self, facts: &Facts, partition: &Partition) -> bool {
        let (flow, unit) = (&facts.flow, partition.unit(self.producers[0]));
        let is_inside = |node: NodeId| partition.leader(node) == unit.nodes[0];
        // The first node's PRE script has ended before any file is made.
        let has_script = |node: NodeId| {
            flow.traits(node).any(if unit.roots() == [node] {
                Traits::POST_SCRIPT
            } else {
                Traits::SCRIPTS
            })
        };
        let follows = |node: NodeId| {
            self.producers
                .iter()
                .any(|&producer| flow.ancestry.is_ancestor(producer, node))
        };
        let is_between = |node: NodeId| {
            follows(node)
                && self
                    .readers
                    .iter()
                    .any(|&reader| flow.ancestry.is_ancestor(node, reader))
        };
        let is_harmless = |mention: &Access| {
            is_inside(mention.node)
                && (mention.kind.is_argument() || mention.kind == Kind::Environment)
        };
        facts.profile(unit.nodes[0]).transfers
            && self
                .producers
                .iter()
                .chain(&self.readers)
                .all(|&node| is_inside(node) && !has_script(node))
            && self.producers.iter().all(|&node| {
                !flow
                    .downstream(node)
                    .any(Traits::UNSEEN | Traits::UNKNOWN_PATHS)
            })
            && !unit
                .nodes
                .iter()
                .any(|&node| has_script(node) && is_between(node))
            && self
                .mentions(facts)
                .is_some_and(|mentions| mentions.into_iter().all(is_harmless))
    }

    /// Where the file is named without being declared, or a directory around it is; `None` for many.
    fn mentions<'f>(&self, facts: &'f Facts) -> Option<SmallVec<[&'f Access; 4]>> {
        let flow = &facts.flow;
        let around = facts
            .edges
            .nesting
            .around(self.file)
            .filter(|&dir| flow.path(dir) != ".");
        let mentions = around
            .chain([self.file])
            .flat_map(|file| flow.of_file(file, Mode::Mention));
        let mentions: SmallVec<[_; 4]> = mentions.take(4 * MOST_GUARDS).collect();
        let is_few = mentions.len() < 4 * MOST_GUARDS;
        is_few.then(|| {
            mentions
                .into_iter()
                .filter(|mention| mention.kind != Kind::Unlisted)
                .collect()
        })
    }

    /// Nodes other than its readers that name the file, or come after it and can open anything.
    fn guards(&self, facts: &Facts) -> Option<Vec<NodeId>> {
        let flow = &facts.flow;
        let mut seen = self.producers.to_vec();
        let mut next = 0;
        while let Some(&node) = seen.get(next) {
            next += 1;
            if flow.downstream(node).any(Traits::OPAQUE) {
                for child in facts.children(node)? {
                    if !seen.contains(&child) {
                        seen.push(child);
                    }
                }
            }
            if seen.len() > MOST_GUARDS {
                return None;
            }
        }
        seen.retain(|&node| flow.traits(node).any(Traits::OPAQUE));
        seen.extend(self.mentions(facts)?.iter().map(|mention| mention.node));
        seen.extend(facts.edges.of_file(self.file).map(|edge| edge.consumer));
        let mut guards = distinct(seen.into_iter());
        guards.retain(|node| {
            self.readers.binary_search(node).is_err() && self.producers.binary_search(node).is_err()
        });
        let runs_in_order = |&node: &NodeId| {
            matches!(
                facts.workflow.node(node).kind,
                NodeKind::Job | NodeKind::Subdag
            )
        };
        guards.iter().all(runs_in_order).then(|| guards.into_vec())
    }

    pub fn into_temporary(self, facts: &Facts) -> Temporary {
        Temporary {
            path: facts.flow.path(self.file).into(),
            guards: self.guards(facts),
            producers: self.producers.into_vec(),
            readers: self.readers.into_vec(),
            stays_on_machine: self.stays_on_machine,
        }
    }
}

/// Whether nobody names the file before those who are taken to make it.
fn is_first_namer(facts: &Facts, file: FileId, producers: &[NodeId]) -> bool {
    let first = facts.flow.of_file(file, Mode::Mention).next();
    first.is_some_and(|first| producers.contains(&first.node))
}
