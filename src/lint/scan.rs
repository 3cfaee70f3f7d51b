//! The one pass over all nodes, which feeds both the data flow and the rules about single jobs.

use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::{FxBuildHasher, FxHasher};

use super::command::Command;
use super::context::Context;
use super::disk::Disk;
use super::notes::Notes;
use super::report::Report;
use super::rule::Check;
use super::subject::{Description, Memo, Queued};
use super::{Options, RULES};
use crate::flow::{Flow, Hints};
use crate::syntax::Span;
use crate::workflow::{Inspection, Job, NodeId, Property, Role, Unseen};

/// The results of one run of nodes.
struct Block<'a> {
    report: Report<'a>,
    notes: Notes,
    memo: Memo,
}

struct Scanner<'a> {
    disk: &'a Disk<'a>,
    options: Options<'a>,
    description_checks: Vec<&'static Check>,
    job_checks: Vec<&'static Check>,
    command_checks: Vec<&'static Check>,
    for_all_nodes: Vec<Span>,
}

pub fn scan<'a>(
    disk: &'a Disk<'a>,
    options: Options<'a>,
    has_predecessors: bool,
    report: &mut Report<'a>,
) -> Context<'a> {
    let workflow = disk.workflow;
    let mut done: Vec<bool> = workflow.nodes.iter().map(|node| node.done).collect();
    let rescued = options.rescue.iter().flat_map(|rescue| &rescue.done);
    rescued
        .filter_map(|name| workflow.find(name))
        .for_each(|node| done[node.index()] = true);

    let statements = workflow.scopes.iter().flat_map(|scope| &scope.statements);
    let shared =
        statements.filter(|statement| matches!(statement.role, Role::SetsAll(Property::Vars, _)));
    let mut for_all_nodes: Vec<Span> = shared.map(|statement| statement.span).collect();
    for_all_nodes.sort_unstable();
    let checks = |is_meant: fn(&&Check) -> bool| {
        let all = RULES.iter().flat_map(|rule| rule.checks);
        all.filter(is_meant).collect()
    };
    let scanner = Scanner {
        disk,
        options,
        description_checks: checks(|check| matches!(check, Check::Description(_))),
        job_checks: checks(|check| matches!(check, Check::Job(_) | Check::Note(_))),
        command_checks: checks(|check| matches!(check, Check::Command(_))),
        for_all_nodes,
    };

    let mut notes = Notes::default();
    let hints = Hints {
        settings: options.settings,
        learned: options.learned,
    };
    let flow = Flow::scan_with(
        workflow,
        Some(hints),
        |block: &mut Option<Block>, id| {
            let inspection = workflow.inspect(id);
            if !done[id.index()] {
                let new = || Block {
                    report: Report::new(&workflow.sources),
                    notes: Notes::default(),
                    memo: Memo::default(),
                };
                scanner.node(block.get_or_insert_with(new), id, &inspection);
            }
            inspection.jobs
        },
        |block| {
            if let Some(block) = block {
                report.merge(block.report);
                notes.merge(block.notes);
            }
        },
    );
    let (settings, rescue) = (options.settings, options.rescue);
    Context {
        workflow,
        flow,
        settings,
        rescue,
        disk,
        notes,
        done,
        has_predecessors,
        caches: Default::default(),
    }
}

impl Scanner<'_> {
    fn node(&self, block: &mut Block, id: NodeId, inspection: &Inspection) {
        let Block {
            report,
            notes,
            memo,
        } = block;
        let (workflow, disk, settings, memo) =
            (self.disk.workflow, self.disk, self.options.settings, &*memo);
        let node = workflow.node(id);
        let is_new = |key: u64| memo.seen.borrow_mut().insert(key);
        let reached = inspection.notes.assignments.iter().map(|(_, span)| span);
        let mut lines = FxHasher::default();
        node.description_id().hash(&mut lines);
        reached.for_each(|span| span.hash(&mut lines));
        let lines = lines.finish();
        let description = |first_job, is_new| Description {
            workflow,
            id,
            node,
            first_job,
            vars: &inspection.vars,
            notes: &inspection.notes,
            lines,
            is_new,
            for_all_nodes: &self.for_all_nodes,
            memo,
        };
        let jobs = match &inspection.jobs {
            Ok(jobs) => jobs,
            Err(Unseen::NoJob) => return,
            Err(Unseen::Invalid(problems)) => {
                problems
                    .iter()
                    .for_each(|problem| report.problem(problem, &node.name));
                &[][..]
            }
            Err(_) => return notes.share_vars(&description(None, false), |_| true),
        };
        for refusal in &inspection.notes.refusals {
            report.problem(refusal, &node.name);
        }

        let description = description(jobs.first(), is_new(lines));
        notes.share_vars(&description, |name| {
            jobs.is_empty() || description.refers_to(name)
        });
        for check in &self.description_checks {
            if let Check::Description(check) = check {
                check(&description, report);
            }
        }
        for job in jobs {
            let queued = Queued {
                workflow,
                settings,
                disk,
                id,
                node,
                job,
                memo,
            };
            notes.job(&queued);
            for check in &self.job_checks {
                match check {
                    Check::Job(check) => check(&queued, report),
                    Check::Note(note) => note(&queued, notes),
                    _ => {}
                }
            }
            for (name, text, span) in commands(job, inspection) {
                if is_new(FxBuildHasher.hash_one((span, text))) {
                    self.command(&Command::new(name, text, span, job), report);
                }
            }
        }
    }

    fn command(&self, command: &Command, report: &mut Report) {
        for check in &self.command_checks {
            if let Check::Command(check) = check {
                check(command, report);
            }
        }
    }
}

/// The commands whose values nothing has parsed yet.
fn commands<'a>(
    job: &'a Job,
    inspection: &'a Inspection,
) -> impl Iterator<Item = (&'a str, &'a str, Span)> {
    let requests = job.request_expressions().filter_map(|(name, text)| {
        let (.., span) = inspection
            .notes
            .commands
            .iter()
            .find(|(known, ..)| *known == name)?;
        Some((name, text, *span))
    });
    job.commands
        .iter()
        .map(|(name, value)| (&**name, &*value.text, value.span))
        .chain(requests)
}
