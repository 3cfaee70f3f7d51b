//! PARENT, CHILD and CONNECT, with splices replaced by their nodes.

use std::collections::BTreeMap;
use std::ops::Range;

use super::load::Loader;
use super::{Link, NodeId, NodeKind, Problem, ProblemKind, limits};
use crate::syntax::dag::Word;
use crate::syntax::{Span, excerpt, nearest};

/// What the scope around a splice can reach of it.
#[derive(Default)]
pub(super) struct Splice {
    /// Its name in the SPLICE statement.
    pub span: Span,
    /// Its file is missing or was refused, which has been reported.
    pub unread: bool,
    pub nodes: Range<usize>,
    pub roots: Vec<NodeId>,
    pub leaves: Vec<NodeId>,
    pub pins_in: BTreeMap<u32, Vec<NodeId>>,
    pub pins_out: BTreeMap<u32, Vec<NodeId>>,
}

impl Loader<'_> {
    pub fn close_scope(&mut self) {
        let Some(scope) = self.open.pop().filter(|_| !self.open.is_empty()) else {
            return;
        };
        let mut splice = scope.own;
        splice.unread = scope.incomplete || scope.splices.values().any(|inner| inner.unread);
        splice.nodes = scope.first_node..self.built.nodes.len();
        for index in splice.nodes.clone() {
            let (has_parent, has_child) = self.linked[index];
            if !(has_parent && has_child) && self.built.nodes[index].kind != NodeKind::Service {
                splice
                    .roots
                    .extend((!has_parent).then_some(NodeId(index as u32)));
                splice
                    .leaves
                    .extend((!has_child).then_some(NodeId(index as u32)));
            }
        }
        self.scope_mut().splices.insert(scope.name, splice);
    }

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

    fn check_not_dissolved(&mut self, name: &Word) {
        let scope = self.scope();
        if scope.splices[name.text.as_ref()]
            .nodes
            .clone()
            .next()
            .is_some_and(|first| first < scope.dissolved_before)
        {
            let message = format!(
                "DAGMan forgets the splice `{}` at the end of an INCLUDE",
                excerpt(&name.text)
            );
            let problem = Problem::new(ProblemKind::UnknownNode, name.span, message);
            self.report(problem.with_help("name it before that INCLUDE ends, or declare it in this file and include afterwards"));
        }
    }

    fn link(&mut self, sides: &mut [Vec<NodeId>; 2], weak: bool, span: Span) {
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
                .for_each(|parent| self.linked[parent.index()].1 = true);
            children
                .iter()
                .for_each(|child| self.linked[child.index()].0 = true);
            self.built.graph.add(Link {
                parents,
                children,
                weak,
                span,
            });
        }
    }

    pub fn pin(&mut self, node: &Word, number: u32, outward: bool) {
        if let Some(node) = self.resolve(node) {
            let own = &mut self.scope_mut().own;
            let pins = if outward {
                &mut own.pins_out
            } else {
                &mut own.pins_in
            };
            pins.entry(number).or_default().push(node);
        }
    }

    pub fn connect(&mut self, names: [&Word; 2], span: Span) {
        if names.map(|name| self.is_readable_splice(name)) != [true; 2] {
            return;
        }
        let [from, to] = names.map(|name| &self.scope().splices[name.text.as_ref()]);
        let (outs, ins, nodes) = (from.pins_out.clone(), to.pins_in.clone(), to.nodes.clone());
        let pinned = outs
            .values()
            .chain(ins.values())
            .map(Vec::len)
            .sum::<usize>();
        let [from, to] = names.map(|name| excerpt(&name.text));
        let fault = |message: String| Problem::new(ProblemKind::Structure, span, message);
        let highest = outs.keys().chain(ins.keys()).max().copied().unwrap_or(1);
        if let Some(pin) =
            (1..=highest).find(|pin| !outs.contains_key(pin) || !ins.contains_key(pin))
        {
            let (splice, keyword) = if outs.contains_key(&pin) {
                (to, "PIN_IN")
            } else {
                (from, "PIN_OUT")
            };
            let problem = fault(format!("the splice `{splice}` has no {keyword} {pin}"));
            return self.report(
                problem.with_help("both splices need the same pins, numbered from 1 without a gap"),
            );
        }
        if !self.may_visit(nodes.len() + pinned, span) {
            return;
        }
        for sides in outs.into_values().zip(ins.into_values()) {
            self.link(&mut sides.into(), false, span);
        }
        if let Some(orphan) = nodes
            .into_iter()
            .find(|&node| !self.linked[node].0 && self.built.nodes[node].kind != NodeKind::Service)
        {
            let orphan = &self.built.nodes[orphan];
            let problem = fault(format!(
                "`{}` has neither a parent nor a PIN_IN, which a connected splice's nodes need",
                orphan.name
            ));
            self.report(problem.with_related(orphan.span, "it is declared here"));
        }
    }

    fn is_readable_splice(&mut self, name: &Word) -> bool {
        let scope = self.scope();
        if let Some(splice) = scope.splices.get(name.text.as_ref()) {
            let readable = !splice.unread;
            self.check_not_dissolved(name);
            return readable;
        }
        if !scope.incomplete && self.built.problems.len() < limits::PROBLEMS {
            let problem = Problem::new(
                ProblemKind::UnknownNode,
                name.span,
                format!("no splice is named `{}`", excerpt(&name.text)),
            );
            let problem = problem.suggesting(nearest(
                &name.text,
                scope.splices.keys().map(|name| name.as_str()),
            ));
            self.report(problem);
        }
        false
    }
}
