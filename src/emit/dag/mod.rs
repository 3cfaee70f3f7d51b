//! The planned DAG: the user's own statements, but for those about grouped nodes.

mod leads;
mod links;

use std::io::{self, Write};

use super::hooked::Hooked;
use super::spelling::{Spelling, word};
use super::{Groups, PlanDir};
use crate::syntax::Span;
use crate::workflow::{Node, NodeId, NodeKind, Property, Role, Statement, Workflow};

pub struct PlannedDag<'a> {
    workflow: &'a Workflow,
    groups: &'a Groups<'a>,
    spelling: Spelling<'a>,
}

impl<'a> PlannedDag<'a> {
    pub fn new(groups: &'a Groups<'a>, dir: &'a PlanDir) -> Self {
        let workflow = groups.workflow;
        Self {
            workflow,
            groups,
            spelling: Spelling::new(workflow, dir),
        }
    }

    /// Why DAGMan could not run a planned copy of this workflow as it runs the original.
    pub fn obstacle(workflow: &Workflow, dir: &PlanDir) -> Option<&'static str> {
        let needs_option = |node: &Node| {
            node.kind == NodeKind::Subdag || node.description.is_empty() && !node.dir.is_empty()
        };
        if let Some((_, why)) = workflow.irregular {
            Some(why)
        } else if !Spelling::new(workflow, dir).reaches_plan_from_everywhere() {
            Some(
                "DAGMan cannot name a script in the plan's directory, whose path holds a space or a quote",
            )
        } else if workflow.request.use_dag_dir && workflow.nodes.iter().any(needs_option) {
            Some(
                "-usedagdir with sub-DAGs or inline descriptions cannot be said in a copy of the DAG",
            )
        } else {
            None
        }
    }

    pub fn write(&self, scope: usize, out: &mut impl Write) -> io::Result<()> {
        if scope == 0 {
            writeln!(out, "CONFIG {}/dagman.config", self.spelling.plan_from("")?)?;
        }
        for statement in &self.workflow.scopes[scope].statements {
            self.write_statement(scope, statement, out)?;
        }
        if self.workflow.lone_submit_file {
            self.declare(NodeId(0), out)?;
        }
        if scope == 0 {
            self.write_leads(out)?;
        }
        Ok(())
    }

    pub fn write_statement(
        &self,
        scope: usize,
        statement: &Statement,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let declared = || {
            self.workflow.scopes[scope]
                .statements
                .iter()
                .filter_map(|statement| match statement.role {
                    Role::Declares(id) => Some(id),
                    _ => None,
                })
        };
        match statement.role {
            Role::Declares(id) => self.declare(id, out),
            Role::Config => Ok(()),
            Role::Sets(property, id) if self.replaces(property, id) => Ok(()),
            Role::SetsAll(property, word) if declared().any(|id| self.replaces(property, id)) => {
                let (before, after) = self.around(statement.span, word);
                let is_meant = |&id: &NodeId| self.workflow.node(id).kind.is_among_all_nodes();
                let mut others = declared()
                    .filter(is_meant)
                    .filter(|&id| !self.replaces(property, id));
                others.try_for_each(|id| writeln!(out, "{before}{}{after}", self.spelling.name(id)))
            }
            Role::Splices(word, inner) => {
                let (before, after) = self.around(statement.span, word);
                let inner_dir = &self.workflow.scopes[inner as usize].dir;
                let after = if self.spelling.is_moved(scope) {
                    &self.spelling.dir_clause(scope, inner_dir)
                } else {
                    after
                };
                writeln!(
                    out,
                    "{before}{}/{}{after}",
                    self.spelling.plan_from(inner_dir)?,
                    PlanDir::part(inner as usize)
                )
            }
            Role::Link(Some(link)) if self.is_within_a_fold(link) => Ok(()),
            Role::Link(link) if link.is_none_or(|link| self.touches_a_fold(link)) => {
                self.write_link(scope, self.workflow.sources.text(statement.span), out)
            }
            _ => writeln!(out, "{}", self.workflow.sources.text(statement.span)),
        }
    }

    /// The statements that stand for the node's own.
    fn declare(&self, id: NodeId, out: &mut impl Write) -> io::Result<()> {
        if self.groups.stand_in(id) != id {
            return Ok(());
        }
        let (node, name) = (self.workflow.node(id), self.spelling.name(id));
        let dir_clause = || self.spelling.dir_clause(node.scope as usize, &node.dir);
        let mut first = id;
        if let Some((number, index)) = self.groups.place(id) {
            let (group, is_folded) = (&self.groups.plan.groups[number], self.groups.folded[number]);
            let members = if is_folded {
                &group.nodes[..]
            } else {
                &group.nodes[index..=index]
            };
            first = members[0];
            Hooked {
                name: &name,
                plan: &self.spelling.plan_from(&node.dir)?,
                dir_clause: &dir_clause(),
                offset: self.groups.offset(number),
                index: if is_folded { group.nodes.len() } else { index },
                control: node.control(),
                tries: members
                    .iter()
                    .map(|&member| u64::from(self.workflow.node(member).control().retries) + 1)
                    .sum(),
                awaits: !group.awaited.is_empty(),
            }
            .write(out)?;
        } else if self.workflow.lone_submit_file || self.spelling.is_moved(node.scope as usize) {
            let flags = [(node.noop, " NOOP"), (node.done, " DONE")]
                .map(|(set, flag)| if set { flag } else { "" });
            writeln!(
                out,
                "{} {name} {}{}{}",
                node.kind.keyword(),
                word(&node.description),
                dir_clause(),
                flags.concat()
            )?;
        } else {
            writeln!(out, "{}", self.workflow.sources.text(node.span))?;
        }
        match self.priority(first) {
            priority if self.replaces(Property::Priority, id) && priority != 0 => {
                writeln!(out, "PRIORITY {name} {priority}")
            }
            _ => Ok(()),
        }
    }

    fn priority(&self, id: NodeId) -> i32 {
        let planned = self.groups.plan.priorities.get(id.index());
        planned.copied().unwrap_or(self.workflow.node(id).priority)
    }

    fn replaces(&self, property: Property, id: NodeId) -> bool {
        let is_grouped = self.groups.place(id).is_some();
        match property {
            Property::Priority => {
                is_grouped || self.priority(id) != self.workflow.node(id).priority
            }
            Property::HoldScript | Property::Category | Property::Tolerance => {
                self.groups.stand_in(id) != id
            }
            _ => is_grouped,
        }
    }

    fn around(&self, statement: Span, word: Span) -> (&'a str, &'a str) {
        let text = |start, end| {
            self.workflow.sources.text(Span {
                start,
                end,
                ..statement
            })
        };
        (
            text(statement.start, word.start),
            text(word.end, statement.end),
        )
    }
}
