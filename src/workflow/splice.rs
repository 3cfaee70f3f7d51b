//! Opens and closes splices, and connects their pins.

use std::collections::BTreeMap;
use std::ops::Range;

use compact_str::format_compact;

use super::load::{Linked, Loader, OpenScope};
use super::resolve::duplicate;
use super::{NodeId, NodeKind, Problem, ProblemKind, Scope, limits};
use crate::syntax::dag::Word;
use crate::syntax::{Span, Text, excerpt, nearest};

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
    /// Returns the file to read, with its scope open.
    pub fn open_splice(&mut self, name: &Word, file: Option<usize>) -> Option<usize> {
        let node = self
            .built
            .names
            .find(&self.full_name(&name.text), &self.built.nodes);
        if let Some(first) = self
            .splice_span(&name.text)
            .or(node.map(|node| self.built.nodes[node.index()].span))
        {
            self.report(duplicate(name, first));
            return None;
        }
        let own = Splice {
            span: name.span,
            ..Splice::default()
        };
        let Some(file) = file else {
            self.scope_mut().splices.insert(
                Text::new(&name.text),
                Splice {
                    unread: true,
                    ..own
                },
            );
            return None;
        };
        let (path, numbering) = (
            self.full_name(&name.text) + "+",
            self.scope().numbering.clone(),
        );
        let index = self.built.scopes.len() as u32;
        let prefix = format_compact!("{path}{numbering}");
        self.built.scopes.push(Scope {
            prefix,
            dir: self.survey.files[file].dir.clone(),
            statements: Vec::new(),
        });
        let first_node = self.built.nodes.len();
        self.open.push(OpenScope {
            index,
            name: Text::new(&name.text),
            numbering,
            path,
            first_node,
            own,
            ..OpenScope::default()
        });
        Some(file)
    }

    pub fn splice_span(&self, name: &str) -> Option<Span> {
        self.scope().splices.get(name).map(|splice| splice.span)
    }

    pub fn close_scope(&mut self) {
        let Some(scope) = self.open.pop().filter(|_| !self.open.is_empty()) else {
            return;
        };
        let mut splice = scope.own;
        splice.unread = scope.incomplete || scope.splices.values().any(|inner| inner.unread);
        splice.nodes = scope.first_node..self.built.nodes.len();
        for index in splice.nodes.clone() {
            let Linked {
                has_parent,
                has_child,
            } = self.linked[index];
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

    pub fn check_not_dissolved(&mut self, name: &Word) {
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
        if let Some(orphan) = nodes.into_iter().find(|&node| {
            !self.linked[node].has_parent && self.built.nodes[node].kind != NodeKind::Service
        }) {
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
