//! What the supervisor waits for.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::plan::{Plan, Temporary};
use crate::syntax::Text;
use crate::workflow::{NodeId, Workflow};

#[derive(Debug, Serialize, Deserialize)]
pub struct Watchlist<'a> {
    /// Every node that a temporary or a group names.
    pub nodes: Vec<Watched>,
    pub temporaries: Cow<'a, [Temporary]>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Watched {
    pub id: NodeId,
    pub name: Text,
    /// In the planned DAG.
    pub has_post_script: bool,
    /// A hook wants to know when it has succeeded.
    pub awaited: bool,
    /// Marked DONE in the DAG, so that the log will not mention it.
    pub done: bool,
}

impl<'a> Watchlist<'a> {
    pub fn new(workflow: &Workflow, plan: &'a Plan) -> Self {
        let flags = |marked: &mut dyn Iterator<Item = &NodeId>| {
            let mut flags = vec![false; workflow.nodes.len()];
            marked.for_each(|node| flags[node.index()] = true);
            flags
        };
        let grouped = flags(&mut plan.groups.iter().flat_map(|group| &group.nodes));
        let awaited = flags(
            &mut plan
                .groups
                .iter()
                .flat_map(|group| &group.awaited)
                .map(|(_, parent)| parent),
        );
        let named = flags(
            &mut plan
                .temporaries
                .iter()
                .flat_map(|temporary| temporary.producers.iter().chain(temporary.outlives())),
        );
        let nodes = workflow.nodes.iter().enumerate();
        let nodes = nodes
            .filter(|&(index, _)| named[index] || awaited[index])
            .map(|(index, node)| Watched {
                id: NodeId(index as u32),
                name: node.name.clone(),
                has_post_script: grouped[index] || node.control().post.is_some(),
                awaited: awaited[index],
                done: node.done,
            });
        Self {
            nodes: nodes.collect(),
            temporaries: Cow::Borrowed(&plan.temporaries),
        }
    }
}

impl Watchlist<'static> {
    pub fn read(dir: &super::PlanDir) -> std::io::Result<Self> {
        Ok(serde_json::from_slice(&fs_err::read(dir.watchlist())?)?)
    }
}
