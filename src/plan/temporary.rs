//! When a temporary file can go.

use smallvec::SmallVec;

use super::Temporary;
use super::facts::{Facts, distinct};
use super::intermediate::Intermediate;
use super::partition::Partition;
use crate::flow::{Access, Kind, Mode, Traits};
use crate::workflow::{NodeId, NodeKind};

/// With more nodes downstream that might read a file, it stays until the workflow ends.
const MOST_GUARDS: usize = 32;

impl Intermediate {
    /// Whether one job makes and reads it, and nothing else can need it.
    pub fn can_stay(&self, facts: &Facts, partition: &Partition) -> bool {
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
        let later = self
            .producers
            .iter()
            .fold(facts.last_traits, |traits, &node| {
                traits | flow.downstream(node)
            });
        let a_script_may_read_it =
            later.any(Traits::SCRIPTS) && facts.scripts.hint_at(flow.path(self.file));
        !self.in_place
            && !a_script_may_read_it
            && facts.profile(unit.nodes[0]).transfers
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
        if facts.last_traits.any(Traits::OPAQUE) {
            return None;
        }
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

    pub fn into_temporary(self, facts: &Facts, stays_on_machine: bool) -> Temporary {
        Temporary {
            path: facts.flow.path(self.file).into(),
            guards: self.guards(facts),
            producers: self.producers.into_vec(),
            readers: self.readers.into_vec(),
            stays_on_machine,
        }
    }
}
