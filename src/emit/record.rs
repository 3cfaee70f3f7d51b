//! All that a hook knows of its group: one line of `groups.jsonl`, found by its offset.

use std::hash::{Hash, Hasher};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};

use rustc_hash::FxHasher;
use serde::{Deserialize, Serialize};

use super::PlanDir;
use crate::plan::{Cached, Group, Temporary};
use crate::syntax::Text;
use crate::workflow::{Control, NodeId, Submission, Workflow};

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct GroupRecord {
    /// Parents before children.
    pub members: Vec<Member>,
    #[serde(skip_serializing_if = "is_default")]
    pub lanes: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub budget_seconds: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub disk_kib: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub cached: Vec<Cached>,
    #[serde(skip_serializing_if = "is_default")]
    pub temporaries: Vec<ReadHere>,
    #[serde(skip_serializing_if = "is_default")]
    pub placed_only: bool,
    /// One node of the planned DAG, named like the last member, stands for them all.
    #[serde(skip_serializing_if = "is_default")]
    pub folded: bool,
    /// Equal for groups that start after the same nodes, and so find the same shared trees.
    #[serde(skip_serializing_if = "is_default")]
    pub start: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Member {
    pub submission: Submission,
    #[serde(default, skip_serializing_if = "is_default")]
    pub control: Control,
    /// Indexes of members.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parents: Vec<usize>,
    /// Parents outside the group that may be unfinished when it starts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub awaited: Vec<NodeId>,
}

/// A temporary file all of whose readers are members.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReadHere {
    pub path: Text,
    pub readers: Vec<usize>,
    /// It need not return once they have succeeded.
    pub stays_on_machine: bool,
}

impl ReadHere {
    pub fn last_reader(&self) -> Option<usize> {
        self.readers.iter().copied().max()
    }
}

impl GroupRecord {
    pub fn new(workflow: &Workflow, group: &Group, temporaries: &[&Temporary]) -> Self {
        let index_of = |node: &NodeId| group.nodes.iter().position(|member| member == node);
        let read_here = temporaries.iter().filter_map(|temporary| {
            let readers = temporary
                .readers
                .iter()
                .map(index_of)
                .collect::<Option<_>>()?;
            Some(ReadHere {
                stays_on_machine: temporary.stays_on_machine,
                path: temporary.path.clone(),
                readers,
            })
        });
        let mut hasher = FxHasher::default();
        workflow.graph.links_into(group.nodes[0]).hash(&mut hasher);
        Self {
            members: (0..group.nodes.len())
                .map(|index| Member::new(workflow, group, index))
                .collect(),
            lanes: group.lanes,
            budget_seconds: group.budget.map(|budget| budget.as_secs()),
            disk_kib: group.disk_kib,
            cached: group.cached.clone(),
            temporaries: read_here.collect(),
            placed_only: group.placed_only,
            folded: false,
            start: hasher.finish() as u32,
        }
    }

    pub fn read(dir: &PlanDir, offset: u64) -> io::Result<Self> {
        let mut file = BufReader::new(fs_err::File::open(dir.records())?);
        file.seek(SeekFrom::Start(offset))?;
        let mut line = String::new();
        file.read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }

    /// Every record, with its offset.
    pub fn read_all(dir: &PlanDir) -> io::Result<impl Iterator<Item = io::Result<(u64, Self)>>> {
        let lines = BufReader::new(fs_err::File::open(dir.records())?).lines();
        let mut next = 0;
        Ok(lines.map(move |line| {
            let (line, offset) = (line?, next);
            next += line.len() as u64 + 1;
            Ok((offset, serde_json::from_str(&line)?))
        }))
    }

    /// The number under which a folded group, or the extra node that leads several roots, calls the hooks.
    pub fn lead(&self) -> usize {
        self.members.len()
    }

    /// What `job.sub` includes when this member submits.
    pub fn bound_file_name(&self, offset: u64, member: usize) -> String {
        format!(
            "{offset}-{}.sub",
            if self.folded { self.lead() } else { member }
        )
    }

    pub fn names(&self) -> impl DoubleEndedIterator<Item = Text> {
        self.members.iter().map(|member| member.name().into())
    }

    pub fn has_several_roots(&self) -> bool {
        self.members[1..]
            .iter()
            .any(|member| member.parents.is_empty())
    }

    /// A bit for each member that comes before this one.
    pub fn ancestors(&self, member: usize) -> u64 {
        let mut found = 1u64 << member;
        for index in (0..=member).rev() {
            if found & (1 << index) != 0 {
                found = self.members[index]
                    .parents
                    .iter()
                    .fold(found, |bits, parent| bits | 1 << parent);
            }
        }
        found & !(1 << member)
    }
}

impl Member {
    fn new(workflow: &Workflow, group: &Group, index: usize) -> Self {
        let id = group.nodes[index];
        let awaited = group.awaited.iter().filter(|(member, _)| *member == id);
        Self {
            submission: workflow
                .submission(id)
                .expect("only nodes with a job are grouped"),
            control: workflow.node(id).control().clone(),
            parents: parents_in_group(workflow, group, index).collect(),
            awaited: awaited.map(|&(_, parent)| parent).collect(),
        }
    }

    pub fn name(&self) -> &str {
        &self.submission.node
    }
}

/// Goes by links, since a node may have very many parents.
pub(super) fn parents_in_group(
    workflow: &Workflow,
    group: &Group,
    index: usize,
) -> impl Iterator<Item = usize> {
    let into = workflow.graph.links_into(group.nodes[index]);
    (0..index).filter(move |&earlier| {
        let from = workflow.graph.links_from(group.nodes[earlier]);
        let (few, many) = if from.len() < into.len() {
            (from, into)
        } else {
            (into, from)
        };
        few.iter().any(|link| many.binary_search(link).is_ok())
    })
}
