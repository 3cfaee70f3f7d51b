//! What the supervisor waits for.

use std::borrow::Cow;
use std::io;

use serde::{Deserialize, Serialize};

use super::{Groups, PlanDir};
use crate::plan::Temporary;
use crate::syntax::Text;
use crate::workflow::NodeId;

#[derive(Debug, Serialize, Deserialize)]
pub struct Watchlist<'a> {
    /// Every node that a temporary names or a group awaits.
    pub nodes: Vec<Watched>,
    pub temporaries: Cow<'a, [Temporary]>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Watched {
    pub id: NodeId,
    pub name: Text,
    /// The node whose success tells of this one's, if the log does not name it.
    pub folded_into: Option<Text>,
    /// In the planned DAG.
    pub has_post_script: bool,
    /// A hook wants to know when it has succeeded.
    pub awaited: bool,
    /// Marked DONE in the DAG, so that the log will not mention it.
    pub done: bool,
}

impl<'a> Watchlist<'a> {
    pub fn new(groups: &Groups<'a>) -> Self {
        let (workflow, plan) = (groups.workflow, groups.plan);
        let flags = |marked: &mut dyn Iterator<Item = &NodeId>| {
            let mut flags = vec![false; workflow.nodes.len()];
            marked.for_each(|node| flags[node.index()] = true);
            flags
        };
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
        let ids = workflow.ids();
        let nodes = ids
            .filter(|id| named[id.index()] || awaited[id.index()])
            .map(|id| {
                let (node, stand_in) = (workflow.node(id), groups.stand_in(id));
                Watched {
                    id,
                    name: node.name.clone(),
                    folded_into: (stand_in != id).then(|| workflow.node(stand_in).name.clone()),
                    has_post_script: groups.place(id).is_some() || node.control().post.is_some(),
                    awaited: awaited[id.index()],
                    done: node.done,
                }
            });
        Self {
            nodes: nodes.collect(),
            temporaries: Cow::Borrowed(&plan.temporaries),
        }
    }

    pub fn read(dir: &PlanDir) -> io::Result<Self> {
        Ok(serde_json::from_slice(&fs_err::read(dir.watchlist())?)?)
    }
}
