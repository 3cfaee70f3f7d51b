//! A plan of any size in a few rows: groups of one shape, and links of one kind, count as one.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::cache::{can_pin, is_transferred};
use super::family::Families;
use super::partition::{Basis, Unit};
use super::verdict::Verdict;
use super::{Decision, Measure, Volume};
use crate::workflow::NodeId;

type Table<K, V> = IndexMap<K, V, FxBuildHasher>;

/// Groups whose nodes are of the same families.
pub struct Shape {
    /// The leader of the first such group.
    pub example: NodeId,
    pub group_count: u64,
    pub node_count: u64,
    /// The files that pass between members.
    pub kept: Volume,
}

/// A family, and the shape of the groups that these of its nodes are in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub shape: Option<u32>,
    pub family: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LinkKind {
    pub parent: Place,
    pub child: Place,
    pub verdict: Verdict,
}

pub struct Links {
    pub example: (NodeId, NodeId),
    pub count: u64,
    /// How many are known to carry a file.
    pub with_files: u64,
    pub volume: Volume,
    /// The part of that which `scratch` keeps, or would keep, from being sent again.
    pub pinnable: Volume,
}

pub struct Summary {
    pub families: Families,
    pub shapes: Vec<Shape>,
    /// Node counts.
    pub places: Table<Place, u64>,
    /// Parents and children, and producers and consumers further apart. Of the parents of a hub
    /// that pass it no file, one stands for all.
    pub links: Table<LinkKind, Links>,
    /// Node counts by family.
    pub measures: Table<(Measure, u8), u64>,
    /// By family: the first node whose jobs could not be evaluated, and the count.
    pub unseen: Table<u8, (NodeId, u64)>,
}

/// Rarer shapes than the first so many count as the last, so that the tables stay small.
const MOST_SHAPES: usize = 64;

impl Summary {
    pub fn new(decision: &Decision) -> Self {
        let mut summary = Self {
            families: Families::new(&decision.facts),
            shapes: Vec::new(),
            places: Table::default(),
            links: Table::default(),
            measures: Table::default(),
            unseen: Table::default(),
        };
        let shape_of = summary.add_groups(decision);
        let place = |families: &Families, node: NodeId| Place {
            shape: shape_of[decision.partition.leader(node).index()].map(u32::from),
            family: families.of(node),
        };
        for node in decision.facts.nodes() {
            let child = place(&summary.families, node);
            *summary.places.entry(child).or_default() += 1;
            for measure in decision.measures[node.index()].iter() {
                *summary.measures.entry((measure, child.family)).or_default() += 1;
            }
            if decision.is_unseen(node) {
                summary.unseen.entry(child.family).or_insert((node, 0)).1 += 1;
            }
            for (parent, count) in decision.sources(node) {
                let kind = LinkKind {
                    parent: place(&summary.families, parent),
                    child,
                    verdict: decision.verdict(parent, node),
                };
                summary.add_link(decision, kind, (parent, node), count);
            }
        }
        summary
    }

    fn add_groups(&mut self, decision: &Decision) -> Vec<Option<u8>> {
        let mut known = Table::<(Basis, SmallVec<[u8; 16]>), ()>::default();
        let mut shape_of = vec![None; decision.measures.len()];
        for unit in decision
            .partition
            .units()
            .filter(|unit| unit.nodes.len() > 1)
        {
            let mut families: SmallVec<_> = unit
                .nodes
                .iter()
                .map(|&node| self.families.of(node))
                .collect();
            families.sort_unstable();
            families.dedup();
            let key = (unit.basis, families);
            let index = match known.get_index_of(&key) {
                None if known.len() < MOST_SHAPES => known.insert_full(key, ()).0,
                found => found.unwrap_or(MOST_SHAPES - 1),
            };
            if index == self.shapes.len() {
                self.shapes.push(Shape {
                    example: unit.nodes[0],
                    group_count: 0,
                    node_count: 0,
                    kept: Volume::default(),
                });
            }
            let shape = &mut self.shapes[index];
            shape.group_count += 1;
            shape.node_count += unit.nodes.len() as u64;
            shape.kept += decision.kept_inside(unit);
            shape_of[unit.nodes[0].index()] = Some(index as u8);
        }
        shape_of
    }

    fn add_link(
        &mut self,
        decision: &Decision,
        kind: LinkKind,
        example: (NodeId, NodeId),
        count: u64,
    ) {
        let (volume, pinnable) = Default::default();
        let links = self.links.entry(kind).or_insert(Links {
            example,
            count: 0,
            with_files: 0,
            volume,
            pinnable,
        });
        let files = decision.facts.edges.between(example.0, example.1);
        links.count += count;
        links.with_files += u64::from(!files.is_empty());
        for edge in files {
            links.volume += Volume::of(&decision.facts, edge.file);
            if kind.verdict != Verdict::Fused
                && can_pin(&decision.facts, edge)
                && is_transferred(&decision.facts, edge)
            {
                links.pinnable += Volume::of(&decision.facts, edge.file);
            }
        }
    }

    /// A shape's families by depth, such as `prepare → left + right → join`.
    pub fn outline(&self, decision: &Decision, shape: &Shape) -> String {
        let (facts, unit) = (&decision.facts, decision.partition.unit(shape.example));
        let label = |node: NodeId| match shape.node_count {
            ..=4 if shape.group_count == 1 => facts.workflow.node(node).name.as_str(),
            _ => self.families.label(self.families.of(node)),
        };
        let members = unit
            .nodes
            .iter()
            .map(|&node| (facts.depth(node), label(node)))
            .sorted();
        let counted = |(count, label): (usize, &str)| match count {
            1 => label.to_owned(),
            _ => format!("{count} {label}"),
        };
        let levels = members.chunk_by(|&(depth, _)| depth);
        let levels = levels.into_iter().map(|(_, level)| {
            level
                .map(|(_, family)| family)
                .dedup_with_count()
                .map(counted)
                .join(" + ")
        });
        let runs = levels.dedup_with_count().map(|(count, level)| {
            if count == 1 {
                level
            } else {
                format!("{count} {level} in a row")
            }
        });
        runs.format(" → ").to_string()
    }
}

impl Decision<'_> {
    /// The node's parents and producers, each with the number of links that it stands for.
    pub fn sources(&self, node: NodeId) -> SmallVec<[(NodeId, u64); 4]> {
        let (facts, graph) = (&self.facts, &self.facts.workflow.graph);
        let mut sources: SmallVec<[_; 4]> = facts
            .edges
            .to(node)
            .iter()
            .map(|edge| (edge.producer, 1))
            .dedup()
            .collect();
        let carries = |parent| !facts.edges.between(parent, node).is_empty();
        match facts.parents(node) {
            Some(parents) => sources.extend(
                parents
                    .into_iter()
                    .filter(|&parent| !carries(parent))
                    .map(|parent| (parent, 1)),
            ),
            None => {
                let all: usize = graph
                    .links_into(node)
                    .iter()
                    .map(|&link| graph.link(link).parents.len())
                    .sum();
                let silent = graph.parents(node).find(|&parent| !carries(parent));
                sources.extend(
                    silent.map(|parent| (parent, all.saturating_sub(sources.len()).max(1) as u64)),
                );
            }
        }
        sources
    }

    /// The files that pass from one member to another.
    pub fn kept_inside(&self, unit: &Unit) -> Volume {
        let edges = unit
            .nodes
            .iter()
            .flat_map(|&node| self.facts.edges.to(node));
        let inner = edges.filter(|edge| self.partition.leader(edge.producer) == unit.nodes[0]);
        let mut kept = Volume::default();
        inner
            .map(|edge| edge.file)
            .sorted_unstable()
            .dedup()
            .for_each(|file| kept += Volume::of(&self.facts, file));
        kept
    }
}
