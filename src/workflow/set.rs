//! Applies the statements of DAGMan's second pass to the nodes that they name.

use std::sync::Arc;

use super::load::Loader;
use super::{
    Abort, Control, NodeId, NodeKind, Problem, ProblemKind, Property, Role, Script, Throttle,
};
use crate::syntax::dag::{Command, ScriptKind, Setting, Word};
use crate::syntax::{Span, Text};

/// How many distinct [`Control`]s a node's own is compared with, in the hope of sharing one.
const RECENT_CONTROLS: usize = 16;

impl Loader<'_> {
    /// `None` for a statement that keeps [`Role::Other`].
    pub fn apply(&mut self, command: Command, span: Span) -> Option<Role> {
        match command {
            Command::Set { node, setting } => return self.set(&node, setting, span),
            Command::Config(_) => return Some(Role::Config),
            Command::Edges {
                names,
                parents,
                weak,
            } => {
                let next = self.built.graph.link_count();
                self.edges(&names, parents, weak, span);
                let is_added = self.built.graph.link_count() > next;
                return Some(Role::Link(is_added.then_some(next as u32)));
            }
            Command::Connect(from, to) => self.connect([&from, &to], span),
            Command::Pin {
                node,
                number,
                outward,
            } => self.pin(&node, number, outward),
            Command::MaxJobs { category, limit } => {
                let category = self.category(&category.text);
                self.built.throttles.push(Throttle {
                    category,
                    limit,
                    span,
                });
            }
            Command::Done(name) => {
                if let Some(id) = self
                    .resolve(&name)
                    .filter(|&id| self.admits(id, "DONE", span))
                {
                    self.built.nodes[id.index()].done = true;
                }
            }
            Command::SavePoint(name) => {
                if let Some(id) = self.resolve(&name) {
                    self.admits(id, "SAVE_POINT_FILE", span);
                }
            }
            Command::Reject => self.report(Problem::new(
                ProblemKind::Rejected,
                span,
                "REJECT forbids running this DAG",
            )),
            _ => {}
        }
        None
    }

    fn category(&self, name: &str) -> Text {
        if name.starts_with('+') {
            name.into()
        } else {
            self.scope().path.clone() + name
        }
    }

    fn set(&mut self, name: &Word, mut setting: Setting, span: Span) -> Option<Role> {
        let property = property(&setting);
        if let Setting::Category(category) = &mut setting {
            *category = self.category(category);
            if self.seen_categories.insert(category.clone()) {
                self.built.categories.push((category.clone(), span));
            }
        }
        if !name.text.eq_ignore_ascii_case("ALL_NODES") {
            let id = self.resolve(name)?;
            self.set_on(id, &setting, span);
            return Some(Role::Sets(property, id));
        }
        if !self.dialect.newer_parser && !self.scope().numbering.is_empty() {
            let message = format!(
                "HTCondor {} cannot use ALL_NODES with several DAG files",
                self.dialect.version
            );
            self.report(Problem::new(ProblemKind::Structure, name.span, message));
        }
        self.scope_mut().first_all_nodes.get_or_insert(span);
        let nodes = self.scope().first_node..self.built.nodes.len();
        if self.may_visit(nodes.len(), span) {
            for id in nodes.map(|index| NodeId(index as u32)) {
                if self.reaches(id) && self.built.nodes[id.index()].kind.is_among_all_nodes() {
                    self.note_reach(id, span);
                    self.set_on(id, &setting, span);
                }
            }
        }
        Some(Role::SetsAll(property, name.span))
    }

    fn set_on(&mut self, id: NodeId, setting: &Setting, span: Span) {
        let restricted = match setting {
            Setting::Retry { .. } => Some("RETRY"),
            Setting::Priority(_) => Some("PRIORITY"),
            Setting::Category(_) => Some("CATEGORY"),
            Setting::Abort { .. } if self.built.nodes[id.index()].kind == NodeKind::Final => {
                Some("ABORT-DAG-ON")
            }
            _ => None,
        };
        if restricted.is_some_and(|keyword| !self.admits(id, keyword, span)) {
            return;
        }
        match setting {
            Setting::Vars(_) => self.built.vars.add(id, span),
            Setting::Priority(priority) => self.built.nodes[id.index()].priority = *priority,
            _ => self.change_control(id, setting, span),
        }
    }

    /// Reports a command that is only for ordinary nodes.
    fn admits(&mut self, id: NodeId, keyword: &str, span: Span) -> bool {
        let node = &self.built.nodes[id.index()];
        let admitted = match node.kind {
            NodeKind::Job | NodeKind::Subdag => true,
            NodeKind::Provisioner => !self.dialect.newer_parser && keyword != "SAVE_POINT_FILE",
            NodeKind::Final => !self.dialect.newer_parser && keyword == "SAVE_POINT_FILE",
            NodeKind::Service => false,
        };
        if !admitted {
            let message = format!(
                "`{}` is a {} node, which cannot take {keyword}",
                node.name,
                node.kind.keyword()
            );
            self.report(Problem::new(ProblemKind::Structure, span, message));
        }
        admitted
    }

    fn change_control(&mut self, id: NodeId, setting: &Setting, span: Span) {
        let slot = &mut self.built.nodes[id.index()].control;
        let mut control = slot.take().map(Arc::unwrap_or_clone).unwrap_or_default();
        change(&mut control, setting, span);
        let recent = &mut self.recent_controls;
        let shared = recent.iter().rfind(|other| ***other == control).cloned();
        *slot = Some(shared.unwrap_or_else(|| {
            if recent.len() == RECENT_CONTROLS {
                recent.remove(0);
            }
            let new = Arc::new(control);
            recent.push(new.clone());
            new
        }));
    }
}

fn change(control: &mut Control, setting: &Setting, span: Span) {
    match setting {
        Setting::Script {
            kind,
            words,
            defer,
            debug,
        } => {
            let script = match kind {
                ScriptKind::Pre => &mut control.pre,
                ScriptKind::Post => &mut control.post,
                ScriptKind::Hold => &mut control.hold,
            };
            *script = Some(Script {
                words: words.clone(),
                defer: *defer,
                debug: debug.clone(),
                span,
            });
        }
        Setting::Retry { count, unless_exit } => {
            control.retries = *count;
            // DAGMan takes 0 for "none", and a later RETRY does not clear an earlier status.
            control.unless_exit = unless_exit
                .filter(|&status| status != 0)
                .or(control.unless_exit);
        }
        &Setting::Abort { on, returning } => control.abort = Some(Abort { on, returning }),
        Setting::PreSkip(status) => control.pre_skip = Some(*status),
        Setting::Category(category) => control.category = Some(category.clone()),
        Setting::Tolerance(words) => control.tolerance = Some(words.clone()),
        Setting::Vars(_) | Setting::Priority(_) => {}
    }
}

fn property(setting: &Setting) -> Property {
    match setting {
        Setting::Vars(_) => Property::Vars,
        Setting::Script {
            kind: ScriptKind::Pre,
            ..
        } => Property::PreScript,
        Setting::Script {
            kind: ScriptKind::Post,
            ..
        } => Property::PostScript,
        Setting::Script {
            kind: ScriptKind::Hold,
            ..
        } => Property::HoldScript,
        Setting::Retry { .. } => Property::Retry,
        Setting::Abort { .. } => Property::AbortDagOn,
        Setting::PreSkip(_) => Property::PreSkip,
        Setting::Priority(_) => Property::Priority,
        Setting::Category(_) => Property::Category,
        Setting::Tolerance(_) => Property::Tolerance,
    }
}
