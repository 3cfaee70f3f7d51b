//! The one pass over all nodes, which feeds both the data flow and the rules about single jobs.

use std::hash::BuildHasher;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::context::{Context, WRITERS_EXAMINED};
use super::disk::Disk;
use super::report::Report;
use super::rule::Check;
use super::subject::{Command, Description, Memo, Queued};
use super::{Options, RULES};
use crate::flow::{self, Flow, Hints, transfers};
use crate::syntax::{Span, Text};
use crate::workflow::{Amount, Inspection, Job, NodeId, Property, Role, Universe, Unseen, Value};

/// What rules about the whole workflow need to know of single jobs, beyond the data flow.
#[derive(Default)]
pub struct Notes {
    /// Nodes with a `dir/` among their outputs.
    pub returns_trees: FxHashSet<NodeId>,
    pub never_transfers: FxHashSet<NodeId>,
    /// Nodes whose executable is the execute point's own.
    pub runs_remote_programs: FxHashSet<NodeId>,
    /// Such executables, with a line that names each and how many jobs run it.
    pub remote_programs: IndexMap<Text, (Span, u64)>,
    /// Places in the run directory that arguments name by an absolute path.
    pub absolute_arguments: FxHashMap<Text, Vec<NodeId>>,
    pub missing_directories: Vec<MissingDirectory>,
    pub common_inputs: Vec<Value>,
    /// Each `VARS ALL_NODES` pair, with whether any node may read it.
    pub shared_vars: IndexMap<Span, (Text, bool)>,
}

pub struct MissingDirectory {
    pub node: NodeId,
    pub dir: Text,
    pub span: Span,
    pub noun: &'static str,
    pub certain: bool,
}

/// The results of one run of nodes.
struct Block<'a> {
    report: Report<'a>,
    notes: Notes,
    memo: Memo,
}

struct Scanner<'a> {
    disk: &'a Disk<'a>,
    options: Options<'a>,
    checks: Vec<&'static Check>,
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
    let checks = RULES.iter().flat_map(|rule| rule.checks);
    let checks = checks
        .filter(|check| !matches!(check, Check::Workflow(_) | Check::Problem(_)))
        .collect();
    let scanner = Scanner {
        disk,
        options,
        checks,
        for_all_nodes,
    };

    let mut notes = Notes::default();
    let hints = Some(Hints {
        settings: options.settings,
        learned: options.learned,
    });
    let flow = Flow::scan_with(
        workflow,
        flow::Options {
            hints,
            skip_arguments: false,
        },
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
        let description = |first_job, is_new| Description {
            workflow,
            options: self.options,
            id,
            node,
            first_job,
            vars: &inspection.vars,
            notes: &inspection.notes,
            is_new,
            for_all_nodes: &self.for_all_nodes,
            memo,
        };
        let jobs = match &inspection.jobs {
            Ok(jobs) => jobs,
            Err(Unseen::NoJob) => return,
            Err(unseen) => {
                if let Unseen::Invalid(problems) = unseen {
                    problems
                        .iter()
                        .for_each(|problem| report.problem(problem, &node.name));
                }
                return notes.share_vars(&description(None, false), |_| true);
            }
        };
        for refusal in &inspection.notes.refusals {
            report.problem(refusal, &node.name);
        }
        let lines = (node.description_id(), inspection.notes.assignments.len());
        let description = description(jobs.first(), is_new(FxBuildHasher.hash_one(lines)));
        notes.share_vars(&description, |name| description.refers_to(name));
        for check in &self.checks {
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
            for check in &self.checks {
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
        for check in &self.checks {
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
    let requests = [
        ("request_cpus", &job.cpus),
        ("request_memory", &job.memory_mib),
        ("request_disk", &job.disk_kib),
        ("request_gpus", &job.gpus),
    ];
    let requests = requests.into_iter().filter_map(|(name, amount)| {
        let Amount::Expression(text) = amount else {
            return None;
        };
        let (.., span) = inspection
            .notes
            .commands
            .iter()
            .find(|(known, ..)| *known == name)?;
        Some((name, &**text, *span))
    });
    job.commands
        .iter()
        .map(|(name, value)| (&**name, &*value.text, value.span))
        .chain(requests)
}

impl Notes {
    fn job(&mut self, queued: &Queued) {
        let job = queued.job;
        if job
            .outputs
            .iter()
            .flatten()
            .any(|output| output.text.ends_with('/'))
        {
            self.returns_trees.insert(queued.id);
        }
        if !transfers(job) {
            self.never_transfers.insert(queued.id);
        }
        let is_remote = !job.transfer_executable
            && !matches!(job.universe, Universe::Local | Universe::Scheduler);
        if let Some(program) = job
            .executable
            .as_ref()
            .filter(|program| is_remote && program.text.starts_with('/'))
        {
            if !transfers(job) {
                self.runs_remote_programs.insert(queued.id);
            } else if job.image.is_none() {
                self.remote_programs
                    .entry(program.text.clone())
                    .or_insert((program.span, 0))
                    .1 += 1;
            }
        }
        let words = job
            .arguments
            .iter()
            .chain(job.environment.iter().map(|(_, value)| value));
        let words = words
            .filter(|word| word.text.contains('/'))
            .flat_map(|word| word.text.split([' ', '=', ':', ',']));
        for place in words
            .filter(|word| word.starts_with('/'))
            .map(|word| queued.disk.resolve("", word))
        {
            if !place.starts_with('/') {
                self.name_absolutely(place, &[queued.id]);
            }
        }
    }

    fn name_absolutely(&mut self, place: Text, nodes: &[NodeId]) {
        let known = self.absolute_arguments.entry(place).or_default();
        if known.len() <= WRITERS_EXAMINED {
            known.extend(nodes);
        }
    }

    fn share_vars(&mut self, description: &Description, is_read: impl Fn(&str) -> bool) {
        for var in description
            .vars
            .iter()
            .filter(|var| description.is_for_all_nodes(var))
        {
            let (_, read) = self
                .shared_vars
                .entry(var.span)
                .or_insert_with(|| (var.name.clone(), false));
            *read = *read || is_read(&var.name);
        }
    }

    fn merge(&mut self, other: Self) {
        self.returns_trees.extend(other.returns_trees);
        self.never_transfers.extend(other.never_transfers);
        self.runs_remote_programs.extend(other.runs_remote_programs);
        self.missing_directories.extend(other.missing_directories);
        self.common_inputs.extend(other.common_inputs);
        for (program, (span, jobs)) in other.remote_programs {
            self.remote_programs.entry(program).or_insert((span, 0)).1 += jobs;
        }
        for (place, nodes) in other.absolute_arguments {
            self.name_absolutely(place, &nodes);
        }
        for (span, (name, read)) in other.shared_vars {
            self.shared_vars.entry(span).or_insert((name, false)).1 |= read;
        }
    }
}
