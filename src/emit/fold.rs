//! Groups that the planned DAG holds as one node, under the name of their last member.
//!
//! A member that has run ahead still costs DAGMan one look at its log, five seconds on a stock
//! 25.14. Folding saves that, where nothing outside the group could tell the difference.

use crate::plan::{FOLDED_NODES, Group, Plan, is_observed};
use crate::workflow::{Node, NodeId, NodeKind, Workflow};

/// By group.
pub fn folded(workflow: &Workflow, plan: &Plan) -> Vec<bool> {
    if plan.groups.is_empty() || is_observed(workflow) {
        return vec![false; plan.groups.len()];
    }
    let links = 0..workflow.graph.link_count() as u32;
    let folding = Folding {
        workflow,
        has_final_node: workflow
            .nodes
            .iter()
            .any(|node| node.kind == NodeKind::Final),
        has_plain_words: links
            .map(|link| {
                !workflow
                    .sources
                    .text(workflow.graph.link(link).span)
                    .contains(['"', '\'', '\\'])
            })
            .collect(),
    };
    plan.groups
        .iter()
        .map(|group| folding.allows(group))
        .collect()
}

struct Folding<'a> {
    workflow: &'a Workflow,
    /// It can read `$(FAILED_COUNT)`, which two failures in one folded group would leave at one.
    has_final_node: bool,
    /// By link: whether a name in it can be replaced without parsing.
    has_plain_words: Vec<bool>,
}

impl Folding<'_> {
    fn allows(&self, group: &Group) -> bool {
        let graph = &self.workflow.graph;
        let (&[first, .., last], false) = (&group.nodes[..], group.several_roots) else {
            return false;
        };
        let is_inner = |&link: &u32| {
            let are_members =
                |nodes: &[NodeId]| nodes.iter().all(|node| group.nodes.contains(node));
            self.has_plain_words[link as usize]
                && are_members(graph.link(link).parents)
                && are_members(graph.link(link).children)
        };
        let is_enclosed = |&node: &NodeId| {
            (node == first || graph.links_into(node).iter().all(is_inner))
                && (node == last
                    || !graph.links_from(node).is_empty()
                        && graph.links_from(node).iter().all(is_inner))
        };
        let is_chain = || {
            group
                .nodes
                .windows(2)
                .all(|pair| graph.children(pair[0]).any(|child| child == pair[1]))
        };
        group.awaited.is_empty()
            && group
                .nodes
                .iter()
                .all(|&node| are_alike(self.workflow.node(node), self.workflow.node(last)))
            && group.nodes.iter().all(is_enclosed)
            && graph
                .links_into(first)
                .iter()
                .all(|&link| self.has_plain_words[link as usize])
            && (!self.has_final_node && group.nodes.len() <= FOLDED_NODES || is_chain())
    }
}

/// Whether the last member's own statements can stand for this member's.
fn are_alike(member: &Node, last: &Node) -> bool {
    let (own, theirs) = (member.control(), last.control());
    (member.scope, &member.dir, &own.category) == (last.scope, &last.dir, &theirs.category)
        && own.abort == theirs.abort
        && [&own.pre, &own.post, &own.hold]
            .iter()
            .all(|script| script.is_none())
}
