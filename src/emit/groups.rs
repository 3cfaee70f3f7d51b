//! The plan's groups, by node.

use std::io::{self, Write};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{GroupRecord, fold};
use crate::plan::{Plan, Temporary};
use crate::workflow::{NodeId, Workflow};

pub struct Groups<'a> {
    pub(super) workflow: &'a Workflow,
    pub(super) plan: &'a Plan,
    /// By node: its group and its place there.
    places: Vec<Option<(u32, u8)>>,
    /// By group: where its record begins. That is also its name in the hooks.
    pub(super) offsets: Vec<u64>,
    pub(super) folded: Vec<bool>,
    /// By group: those that it may read.
    temporaries: FxHashMap<usize, Vec<&'a Temporary>>,
}

impl<'a> Groups<'a> {
    /// Writes their records, since the DAG refers to them by offset.
    pub fn new(
        workflow: &'a Workflow,
        plan: &'a Plan,
        records: &mut impl Write,
    ) -> io::Result<Self> {
        let mut places = vec![None; workflow.nodes.len()];
        for (number, group) in plan.groups.iter().enumerate() {
            for (index, node) in group.nodes.iter().enumerate() {
                places[node.index()] = Some((number as u32, index as u8));
            }
        }
        let folded = fold::folded(workflow, plan);
        let mut groups = Self {
            workflow,
            plan,
            places,
            offsets: Vec::new(),
            folded,
            temporaries: FxHashMap::default(),
        };
        for temporary in &plan.temporaries {
            if let Some((group, _)) = temporary
                .readers
                .first()
                .and_then(|&reader| groups.place(reader))
            {
                groups.temporaries.entry(group).or_default().push(temporary);
            }
        }
        let mut offset = 0;
        for numbers in (0..plan.groups.len()).collect::<Vec<_>>().chunks(4096) {
            let lines = numbers
                .par_iter()
                .map(|&number| serde_json::to_vec(&groups.record(number)));
            for line in lines.collect::<Result<Vec<_>, _>>()? {
                records.write_all(&line)?;
                records.write_all(b"\n")?;
                groups.offsets.push(offset);
                offset += line.len() as u64 + 1;
            }
        }
        Ok(groups)
    }

    /// The node's group, and its index there.
    pub fn place(&self, node: NodeId) -> Option<(usize, usize)> {
        self.places[node.index()].map(|(group, index)| (group as usize, index.into()))
    }

    pub fn offset(&self, group: usize) -> u64 {
        self.offsets[group]
    }

    pub fn record(&self, group: usize) -> GroupRecord {
        let temporaries = self.temporaries.get(&group).map_or(&[][..], Vec::as_slice);
        GroupRecord {
            folded: self.folded[group],
            ..GroupRecord::new(self.workflow, &self.plan.groups[group], temporaries)
        }
    }

    /// The node of the planned DAG that stands for this one: itself, unless it is folded away.
    pub fn stand_in(&self, node: NodeId) -> NodeId {
        let folded = self.place(node).filter(|&(group, _)| self.folded[group]);
        folded
            .and_then(|(group, _)| self.plan.groups[group].nodes.last().copied())
            .unwrap_or(node)
    }
}
