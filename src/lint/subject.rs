//! What a rule is shown while the nodes are evaluated.

use std::cell::RefCell;
use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::disk::{Disk, Entry};
use super::report::{Finding, Report};
use super::rule::Rule;
use crate::flow::transfers;
use crate::settings::Settings;

use crate::syntax::dag::Var;
use crate::syntax::{Span, Text};
use crate::workflow::{self, Job, Node, NodeId, Transfer, UNKNOWN, Universe, Workflow};

/// Answers that a run of neighbouring nodes is likely to need again.
#[derive(Default)]
pub struct Memo {
    pub seen: RefCell<FxHashSet<u64>>,
    entries: RefCell<FxHashMap<Text, Entry>>,
    listings: RefCell<FxHashMap<Text, Arc<[Text]>>>,
    mentions: RefCell<FxHashMap<u64, FxHashSet<Text>>>,
}

/// A submit description, as one node evaluated it.
pub struct Description<'a> {
    pub workflow: &'a Workflow,

    pub id: NodeId,
    pub node: &'a Node,
    pub first_job: Option<&'a Job>,
    pub vars: &'a [Var],
    pub notes: &'a workflow::Notes,
    /// A hash of the description and of the assignments that the node reached in it.
    pub lines: u64,
    /// No neighbouring node has shown the same lines.
    pub is_new: bool,
    /// The `VARS ALL_NODES` statements, sorted.
    pub for_all_nodes: &'a [Span],
    pub memo: &'a Memo,
}

impl Description<'_> {
    pub fn text(&self, span: Span) -> &str {
        self.workflow.sources.text(span)
    }

    /// Rather than text inside a DAG file.
    pub fn is_file(&self) -> bool {
        let id = self.node.description_id();
        id.is_some_and(|id| self.workflow.description_path(id).is_some())
    }

    pub fn is_for_all_nodes(&self, var: &Var) -> bool {
        let after = self
            .for_all_nodes
            .partition_point(|statement| *statement <= var.span);
        let statement = self.for_all_nodes[..after].last();
        statement.is_some_and(|statement| {
            statement.source == var.span.source && var.span.end <= statement.end
        })
    }

    /// Whether a macro is read, here or in a branch or definition that this node did not use.
    pub fn refers_to(&self, name: &str) -> bool {
        if self.notes.used.contains(name) {
            return true;
        }
        let name = Text::from(name).to_ascii_lowercase();
        let mut mentions = self.memo.mentions.borrow_mut();
        mentions
            .entry(self.lines)
            .or_insert_with(|| self.mentioned_macros())
            .contains(&name)
    }

    fn mentioned_macros(&self) -> FxHashSet<Text> {
        let own = self.workflow.description_span(self.id).unwrap_or_default();
        let sources: FxHashSet<_> = self
            .notes
            .assignments
            .iter()
            .map(|(_, span)| span.source)
            .collect();
        let included = sources.into_iter().filter(|&source| source != own.source);
        let texts = included
            .map(|source| self.workflow.sources.file(source))
            .chain([self.text(own)]);
        let lines = texts
            .flat_map(str::lines)
            .filter(|line| !line.trim_start().starts_with('#'));
        let names = lines.flat_map(|line| {
            let in_calls = line
                .split('$')
                .skip(1)
                .filter_map(|rest| Some(rest.split_once('(')?.1));
            in_calls
                .chain(line.split("defined ").skip(1))
                .flat_map(|rest| {
                    let inside = rest.split([')', ':']).next().unwrap_or_default();
                    inside.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.')
                })
        });
        names
            .map(|name| Text::from(name).to_ascii_lowercase())
            .collect()
    }
}

/// One job of a node.
pub struct Queued<'a> {
    pub workflow: &'a Workflow,
    pub settings: &'a Settings,
    pub disk: &'a Disk<'a>,
    pub id: NodeId,
    pub node: &'a Node,
    pub job: &'a Job,
    pub memo: &'a Memo,
}

impl Queued<'_> {
    pub fn report(
        &self,
        report: &mut Report,
        rule: &Rule,
        mistake: impl Hash,
        build: impl FnOnce() -> Finding,
    ) {
        report.once(rule, mistake, &self.node.name, build);
    }

    /// Not so under `IF_NEEDED`, or where a grid or virtual machine has rules of its own.
    pub fn always_transfers(&self) -> bool {
        self.job.transfer == Transfer::Yes
            && transfers(self.job)
            && self.job.universe != Universe::Other
    }

    pub fn is_known(&self, text: &str) -> bool {
        !text.contains(UNKNOWN)
    }

    /// A path that starts from `initialdir`.
    pub fn resolve(&self, written: &str) -> Text {
        match &self.job.initialdir {
            Some(dir) => self
                .disk
                .resolve(&self.disk.resolve(&self.node.dir, &dir.text), written),
            None => self.disk.resolve(&self.node.dir, written),
        }
    }

    pub fn entry(&self, path: &str) -> Entry {
        let mut entries = self.memo.entries.borrow_mut();
        *entries
            .entry(path.into())
            .or_insert_with(|| self.disk.entry(path))
    }

    pub fn names_in(&self, dir: &str) -> Arc<[Text]> {
        let mut listings = self.memo.listings.borrow_mut();
        listings
            .entry(dir.into())
            .or_insert_with(|| self.disk.names_in(dir).into())
            .clone()
    }

    /// A name that two directories both hold.
    pub fn shared_name(&self, one: &str, other: &str) -> Option<Text> {
        let others = self.names_in(other);
        self.names_in(one)
            .iter()
            .find(|name| others.binary_search(name).is_ok())
            .cloned()
    }
}
