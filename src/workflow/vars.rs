//! Each node's VARS. Only the statements' places are kept; parsing them again is cheaper than
//! holding a million nodes' pairs.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::{NodeId, Workflow};
use crate::syntax::dag::{Command, Setting, Var};
use crate::syntax::{Span, Text};

#[derive(Default)]
pub(super) struct VarsIndex {
    /// By node: its last entry, counted from 1.
    last: Vec<u32>,
    /// A statement, and the node's entry before this one.
    entries: Vec<(Span, u32)>,
}

impl VarsIndex {
    pub fn add(&mut self, node: NodeId, statement: Span) {
        if self.last.len() <= node.index() {
            self.last.resize(node.index() + 1, 0);
        }
        // Under ALL_NODES, nodes with the same history share their entries.
        let entry = (statement, self.last[node.index()]);
        if self.entries.last() != Some(&entry) {
            self.entries.push(entry);
        }
        self.last[node.index()] = self.entries.len() as u32;
    }

    /// Last first.
    fn statements(&self, node: NodeId) -> impl Iterator<Item = Span> {
        let entry = |number: u32| {
            number
                .checked_sub(1)
                .map(|index| self.entries[index as usize])
        };
        let last = self.last.get(node.index()).and_then(|&last| entry(last));
        std::iter::successors(last, move |&(_, before)| entry(before)).map(|(span, _)| span)
    }
}

impl Workflow {
    /// As written and in order, repeated names and those of ALL_NODES included.
    pub fn vars(&self, id: NodeId) -> Vec<Var> {
        self.parse_vars(id, |_| {})
    }

    fn parse_vars(&self, id: NodeId, arrange_statement: impl Fn(&mut [Var])) -> Vec<Var> {
        let mut all = Vec::new();
        for span in self.vars.statements(id) {
            self.with_command(span, |command| {
                if let Command::Set {
                    setting: Setting::Vars(mut vars),
                    ..
                } = command
                {
                    arrange_statement(&mut vars);
                    vars.reverse();
                    if all.is_empty() {
                        all = vars
                    } else {
                        all.extend(vars)
                    }
                }
            });
        }
        all.reverse();
        all
    }

    /// As DAGMan holds those of [`Self::vars`]: a repeated name keeps its first place and APPEND,
    /// and its last value.
    pub(super) fn effective_vars<'v>(&self, id: NodeId, written: &'v [Var]) -> Cow<'v, [Var]> {
        const FEW: usize = 16;
        let is_new = |at: usize| {
            let mut earlier = written[..at].iter();
            earlier.all(|earlier| !earlier.name.eq_ignore_ascii_case(&written[at].name))
        };
        if written.len() <= FEW && (1..written.len()).all(is_new) {
            return written.into();
        }
        // The newer parser sorts a statement's pairs, which decides between `a` and `A`.
        let vars = self.parse_vars(id, |vars| {
            if self.dialect.newer_parser {
                vars.sort_by(|one, other| one.name.cmp(&other.name))
            }
        });
        let (mut kept, mut places) = (Vec::<Var>::new(), FxHashMap::<Text, usize>::default());
        for var in vars {
            match *places.entry(var.name.clone()).or_insert(kept.len()) {
                place if place < kept.len() => {
                    kept[place] = Var {
                        append: kept[place].append,
                        ..var
                    }
                }
                _ => kept.push(var),
            }
        }
        kept.into()
    }

    /// Older DAGMans leave one node's VARS in a shared description for the next node to find.
    pub(super) fn leaking_vars(&self) -> Option<(Span, &'static str)> {
        if self.request.version.rereads_inline_descriptions() {
            return None;
        }
        let mut names_by_description = FxHashMap::default();
        for (node, id) in self.nodes.iter().zip(0..) {
            let Some(description) = node
                .described_by
                .filter(|&id| !node.noop && self.description_path(id).is_none())
            else {
                continue;
            };
            let mut names: Vec<Text> = self
                .vars(NodeId(id))
                .iter()
                .map(|var| var.name.to_ascii_lowercase())
                .collect();
            names.sort_unstable();
            names.dedup();
            if *names_by_description
                .entry((description, node.scope))
                .or_insert_with(|| names.clone())
                != names
            {
                return Some((
                    node.span,
                    "this HTCondor lets VARS leak between the nodes of one SUBMIT-DESCRIPTION",
                ));
            }
        }
        None
    }
}
