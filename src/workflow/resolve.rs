//! Finds nodes by the names that the open scope knows them under.

use super::load::Loader;
use super::{NodeId, Problem, ProblemKind, limits};
use crate::syntax::dag::Word;
use crate::syntax::{Span, Text, excerpt, nearest};

impl Loader<'_> {
    fn prefix(&self) -> &Text {
        &self.built.scopes[self.scope().index as usize].prefix
    }

    pub fn full_name(&self, name: &str) -> Text {
        if self.prefix().is_empty() {
            name.into()
        } else {
            self.prefix().clone() + name
        }
    }

    /// Whether statements of the open scope can name the node.
    pub fn reaches(&self, id: NodeId) -> bool {
        let scope = self.scope();
        self.built.nodes[id.index()].scope == scope.index
            || (scope.first_node..scope.dissolved_before).contains(&id.index())
    }

    pub fn note_reach(&mut self, id: NodeId, span: Span) {
        if self.built.nodes[id.index()].scope != self.scope().index {
            self.built.irregular.get_or_insert((
                span,
                "this reaches into an earlier DAG file, or after an INCLUDE into a splice",
            ));
        }
    }

    /// Reports a name that is no node here.
    pub fn resolve(&mut self, name: &Word) -> Option<NodeId> {
        let (nodes, full_name) = (&self.built.nodes, self.full_name(&name.text));
        // Statements mostly follow the order of the nodes, and a neighbour costs no cache miss.
        let mut neighbours = [1, 0, -1]
            .into_iter()
            .map(|step| NodeId(self.last_named.0.wrapping_add_signed(step)));
        let neighbour = neighbours.find(|id| {
            nodes
                .get(id.index())
                .is_some_and(|node| node.name == full_name)
        });
        let found = neighbour.or_else(|| self.built.names.find(&full_name, nodes));
        self.last_named = found.unwrap_or(self.last_named);
        if let Some(id) = found.filter(|&id| self.reaches(id)) {
            self.note_reach(id, name.span);
            return Some(id);
        }
        if self.scope().incomplete || self.built.problems.len() >= limits::PROBLEMS {
            return None;
        }
        let problem = Problem::new(
            ProblemKind::UnknownNode,
            name.span,
            format!("no node is named `{}`", excerpt(&name.text)),
        );
        let problem = if found.is_some() {
            problem.with_help(
                "a splice's nodes cannot be named from outside it; name the splice, or use pins",
            )
        } else if self.splice_span(&name.text).is_some() {
            problem.with_help("that is a splice, which only PARENT, CHILD and CONNECT can name")
        } else if name.text.starts_with('#') {
            problem.with_help("a comment needs a line of its own")
        } else if name.text.contains(',') {
            problem.with_help("spaces separate names, not commas")
        } else {
            let nodes = &self.built.nodes[self.scope().first_node..];
            let nodes = &nodes[..nodes.len().min(self.suggestion_budget)];
            self.suggestion_budget -= nodes.len();
            let own = nodes.iter().filter(|node| node.scope == self.scope().index);
            let names = own.filter_map(|node| node.name.strip_prefix(self.prefix().as_str()));
            problem.suggesting(nearest(&name.text, names))
        };
        self.report(problem);
        None
    }
}

pub(super) fn duplicate(name: &Word, first: Span) -> Problem {
    let message = format!("the name `{}` is used twice", excerpt(&name.text));
    Problem::new(ProblemKind::DuplicateNode, name.span, message)
        .with_related(first, "it is first used here")
}
