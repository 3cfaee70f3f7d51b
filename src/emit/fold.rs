//! Groups that the planned DAG holds as one node, under the name of their last member.
//!
//! A member that has run ahead still costs DAGMan one look at its log, five seconds on a stock
//! 25.14. Folding saves that, where nothing outside the group could tell the difference.

use std::collections::BTreeSet;

use super::record::parents_in_group;
use crate::plan::{FOLDED_NODES, Group, Plan, is_observed};
use crate::workflow::{Node, NodeId, NodeKind, Workflow};

/// Longer lists of children count as equal only if the same statements give them.
const FEW_CHILDREN: usize = 128;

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
        let &[_, .., last] = &group.nodes[..] else {
            return false;
        };
        let is_chain = || {
            let mut pairs = group.nodes.windows(2);
            pairs.all(|pair| graph.children(pair[0]).any(|child| child == pair[1]))
        };
        // What a batch leaves when its time is up must fit side by side in the next job.
        let is_brief = group.budget.is_none() || group.nodes.len() <= 2 * group.lanes as usize;
        let is_small = !self.has_final_node && group.nodes.len() <= FOLDED_NODES && is_brief;
        let fits = |(index, &node): (usize, &NodeId)| {
            are_alike(self.workflow.node(node), self.workflow.node(last))
                && self.starts_with_group(group, index)
                && self.ends_with_group(group, node, last)
        };
        group.awaited.is_empty()
            && group.nodes.iter().enumerate().all(fits)
            && (is_small || is_chain())
    }

    fn is_inner(&self, group: &Group, link: u32) -> bool {
        let are_members = |nodes: &[NodeId]| nodes.iter().all(|node| group.nodes.contains(node));
        let ends = self.workflow.graph.link(link);
        self.has_plain_words[link as usize]
            && are_members(ends.parents)
            && are_members(ends.children)
    }

    /// Only roots, which all have the first member's parents, wait for nodes outside.
    fn starts_with_group(&self, group: &Group, index: usize) -> bool {
        let is_root = || {
            parents_in_group(self.workflow, group, index)
                .next()
                .is_none()
        };
        let mut links = self.workflow.graph.links_into(group.nodes[index]).iter();
        if index == 0 || group.several_roots && is_root() {
            links.all(|&link| self.has_plain_words[link as usize])
        } else {
            links.all(|&link| self.is_inner(group, link))
        }
    }

    /// Nodes outside wait for the last member, and for others only if they wait for it too.
    fn ends_with_group(&self, group: &Group, node: NodeId, last: NodeId) -> bool {
        let graph = &self.workflow.graph;
        let links = graph.links_from(node);
        let is_plain = |&link: &u32| self.has_plain_words[link as usize] && !graph.link(link).weak;
        let few_children = |node| {
            let children: Vec<_> = graph.children(node).take(FEW_CHILDREN + 1).collect();
            (children.len() <= FEW_CHILDREN).then(|| BTreeSet::from_iter(children))
        };
        let ends_like_last = || {
            links.iter().chain(graph.links_from(last)).all(is_plain)
                && (links == graph.links_from(last)
                    || few_children(node).is_some_and(|own| Some(own) == few_children(last)))
        };
        node == last
            || !links.is_empty() && links.iter().all(|&link| self.is_inner(group, link))
            || group.several_roots && ends_like_last()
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
