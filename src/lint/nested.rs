//! Sub-DAGs that exist already, which are checked after the DAG that names them.

use std::collections::VecDeque;
use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::Options;
use super::context::Context;
use super::disk::Entry;
use super::report::Report;
use super::rules::{beyond_limits, include_loop};
use crate::flow::{Traits, path};
use crate::syntax::Text;
use crate::workflow::{NodeKind, Request, Workflow, limits};

/// Where a workflow stands within the one that the user named.
#[derive(Default)]
pub struct Position {
    /// From the top run directory to its own.
    pub dir: Text,
    /// Something runs before it, and may make any of its files.
    pub has_predecessors: bool,
    /// Something that runs before it may write the DAG file anew.
    pub may_be_replaced: bool,
    /// It and the sub-DAGs above it.
    pub trail: Vec<Identity>,
}

/// A DAG file and its run directory, without symbolic links.
type Identity = (PathBuf, PathBuf);

pub struct Nested {
    top: Option<Identity>,
    moved: Vec<(Text, Text)>,
    is_resumed: bool,
    seen: FxHashSet<Identity>,
    pending: VecDeque<(Request, Position)>,
}

fn identity(request: &Request) -> Option<Identity> {
    let file = request
        .run_dir
        .join(&request.files[0])
        .canonicalize()
        .ok()?;
    Some((file, request.run_dir.canonicalize().ok()?))
}

impl Nested {
    pub fn new(top: &Workflow, options: Options) -> Self {
        let mapped = options
            .settings
            .lint
            .moved()
            .filter(|_| !options.submitting);
        let absolute = |place: Text| top.request.run_dir.join(place).to_string_lossy().into();
        Self {
            top: identity(&top.request),
            moved: mapped
                .map(|(prefix, place)| (prefix, absolute(place)))
                .collect(),
            is_resumed: options.rescue.is_some(),
            seen: FxHashSet::default(),
            pending: VecDeque::new(),
        }
    }

    pub fn add(&mut self, context: &Context, outer: &Position, report: &mut Report) {
        let workflow = context.workflow;
        for id in context.nodes() {
            let node = workflow.node(id);
            if node.kind != NodeKind::Subdag || node.noop {
                continue;
            }
            let (dir, file) = (
                context.disk.resolve("", &node.dir),
                context.disk.resolve(&node.dir, &node.description),
            );
            // A PRE script commonly writes the file, or ends a recursion.
            let is_written = context
                .flow
                .find(&file)
                .is_some_and(|file| context.flow.writers(file).len() > 0);
            if node.control().pre.is_some()
                || is_written
                || !matches!(context.disk.entry(&file), Entry::File { .. })
            {
                continue;
            }
            let run_dir = workflow.request.run_dir.join(&dir).components().collect();
            let request = Request {
                files: vec![node.description.as_str().into()],
                run_dir,
                ..workflow.request.clone()
            };
            let Some(identity) = identity(&request) else {
                continue;
            };
            let upstream = context.upstream(id);
            let may_be_replaced = outer.may_be_replaced
                || upstream.any(Traits::OPAQUE | Traits::AUTOMATIC) && !outer.has_predecessors;
            if self
                .top
                .iter()
                .chain(&outer.trail)
                .any(|above| *above == identity)
            {
                let finding = include_loop::RULE.at(
                    node.span,
                    format!("`{file}` runs itself as a sub-DAG, without end"),
                );
                if upstream == Traits::NONE {
                    report.add(finding);
                }
            } else if outer.trail.len() >= limits::DAG_DEPTH {
                let message = format!("sub-DAGs deeper than {} are not checked", limits::DAG_DEPTH);
                report.add(beyond_limits::RULE.at(node.span, message).certain(false));
            } else if self.seen.insert(identity.clone()) {
                let has_parents = !workflow.graph.links_into(id).is_empty();
                let position = Position {
                    dir: path::resolve("", &outer.dir, &dir),
                    has_predecessors: has_parents || upstream != Traits::NONE || self.is_resumed,
                    may_be_replaced,
                    trail: outer.trail.iter().cloned().chain([identity]).collect(),
                };
                self.pending.push_back((request, position));
            }
        }
    }

    pub fn next(&mut self) -> Option<(Workflow, Position)> {
        loop {
            let (request, position) = self.pending.pop_front()?;
            if let Ok(mut workflow) = Workflow::load_moved(request, self.moved.clone()) {
                workflow.hide_environment = true;
                return Some((workflow, position));
            }
        }
    }
}
