//! PARENT and CHILD, with splices replaced by their nodes.

use super::load::Loader;
use super::{Link, NodeId, NodeKind, Problem, ProblemKind, limits};
use crate::syntax::Span;
use crate::syntax::dag::Word;

impl Loader<'_> {
    /// Counts work that a short statement can cause, and says whether it may be done.
    pub fn may_visit(&mut self, nodes: usize, span: Span) -> bool {
        let within = |visits| visits <= limits::NODE_VISITS;
        let before = self.node_visits;
        self.node_visits += nodes as u64;
        if within(before) && !within(self.node_visits) {
            self.report(Problem::limit(
                span,
                limits::NODE_VISITS,
                "nodes reached through ALL_NODES and splices",
            ));
        }
        within(self.node_visits)
    }

    pub fn edges(&mut self, names: &[Word], parents: usize, weak: bool, span: Span) {
        let mut sides = std::mem::take(&mut self.link_buffers);
        sides.iter_mut().for_each(Vec::clear);
        for (place, name) in names.iter().enumerate() {
            let is_child = place >= parents;
            let side = &mut sides[usize::from(is_child)];
            let Some(splice) = self.scope().splices.get(name.text.as_ref()) else {
                side.extend(self.resolve(name));
                continue;
            };
            let (count, empty) = (
                splice.roots.len().max(splice.leaves.len()),
                splice.nodes.is_empty() && !splice.unread,
            );
            if empty && place == 0 && parents == 1
                || empty && is_child && names.len() == parents + 1
            {
                self.report(Problem::new(
                    ProblemKind::Structure,
                    name.span,
                    "this splice has no nodes to link",
                ));
            }
            self.check_not_dissolved(name);
            if self.may_visit(count, span) {
                let splice = &self.scope().splices[name.text.as_ref()];
                side.extend(if is_child {
                    &splice.roots
                } else {
                    &splice.leaves
                });
            }
        }
        self.link(&mut sides, weak, span);
        self.link_buffers = sides;
    }

    pub fn link(&mut self, sides: &mut [Vec<NodeId>; 2], weak: bool, span: Span) {
        for side in sides.iter_mut() {
            side.sort_unstable();
            side.dedup();
            side.retain(|id| {
                let node = &self.built.nodes[id.index()];
                let linkable = matches!(node.kind, NodeKind::Job | NodeKind::Subdag);
                if !linkable {
                    let message = format!(
                        "`{}` is a {} node, which can have no parent or child",
                        node.name,
                        node.kind.keyword()
                    );
                    self.report(Problem::new(ProblemKind::Structure, span, message));
                }
                linkable
            });
        }
        let [parents, children] = sides;
        if !parents.is_empty() && !children.is_empty() {
            parents
                .iter()
                .for_each(|parent| self.linked[parent.index()].has_child = true);
            children
                .iter()
                .for_each(|child| self.linked[child.index()].has_parent = true);
            self.built.graph.add(Link {
                parents,
                children,
                weak,
                span,
            });
        }
    }
}
