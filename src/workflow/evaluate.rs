//! One node's description and VARS, evaluated to its jobs in DAGMan's order.

use std::borrow::Cow;

use super::assemble::Assembler;
use super::interpret::{Stop, interpret};
use super::items::items;
use super::macros::{Macros, Position, Setup};
use super::prepared::Prepared;
use super::{Job, Problem, ProblemKind, Unseen, limits};
use crate::syntax::arithmetic::{self, Failure};
use crate::syntax::dag::Var;
use crate::syntax::macros::references;
use crate::syntax::queue::{Queue, Slice, split_item};
use crate::syntax::submit::{Kind, Statement};
use crate::syntax::{Span, Text, excerpt};

pub(super) struct Evaluation<'a> {
    pub setup: Setup<'a>,
    pub prepared: &'a Prepared,
    pub vars: &'a [Var],
}

impl<'a> Evaluation<'a> {
    /// Whether the VARS are set after the description whatever they ask for.
    pub fn appends_all(&self) -> bool {
        self.setup.file.is_none() && !self.setup.version.rereads_inline_descriptions()
    }

    /// The macros as the `queue` statement finds them.
    pub fn define(&self) -> Result<(Macros<'a>, Stop), Unseen> {
        let mut macros = Macros::new(self.setup);
        let appended = |var: &&Var| var.append || self.appends_all();
        for var in self.vars.iter().filter(|var| !appended(var)) {
            macros
                .prepended
                .set(var.name.clone(), macros.reassigned(var)?, var.span);
        }
        let stop = match &self.prepared.fixed {
            Some(fixed) => {
                macros.file = Cow::Borrowed(&fixed.definitions);
                fixed.stop
            }
            None => interpret(&self.prepared.submit, &mut macros)?,
        };
        for var in self.vars.iter().filter(appended) {
            macros
                .appended
                .set(var.name.clone(), macros.reassigned(var)?, var.span);
        }
        Ok((macros, stop))
    }

    pub fn jobs(self) -> Result<Vec<Job>, Unseen> {
        let (mut macros, stop) = self.define()?;
        self.take_notes(&macros, stop);
        let submit = &self.prepared.submit;
        match stop.queue.map(|index| &submit.statements[index]) {
            Some(Statement { span, .. }) if self.appends_all() => {
                let message = format!(
                    "HTCondor {} allows no queue statement in an inline description",
                    self.setup.version
                );
                Err(Problem::new(ProblemKind::SubmitSyntax, *span, message)
                    .with_help("remove it, or move the description to a file")
                    .into())
            }
            Some(Statement {
                kind: Kind::Queue { arguments, lines },
                span,
            }) => run_queue(&mut macros, arguments, lines, *span),
            _ => run_queue(&mut macros, "", &[], self.implied_queue()?),
        }
    }

    /// Where a description without a `queue` statement stands for one job.
    pub fn implied_queue(&self) -> Result<Span, Unseen> {
        let submit = &self.prepared.submit;
        let last = submit.statements.last().map_or(
            Span {
                end: submit.span.start,
                ..submit.span
            },
            |last| last.span,
        );
        if self.setup.file.is_some() && !self.setup.version.rereads_inline_descriptions() {
            let message = format!(
                "this submit file has no queue statement, which HTCondor {} needs",
                self.setup.version
            );
            return Err(Problem::new(ProblemKind::SubmitSyntax, last, message)
                .with_help("add a line `queue` at the end")
                .into());
        }
        Ok(last)
    }

    fn take_notes(&self, macros: &Macros, stop: Stop) {
        self.setup.note(|notes| {
            let statements = &self.prepared.submit.statements;
            let ignored = stop.queue.map_or(&[][..], |queue| &statements[queue + 1..]);
            if let Some(fixed) = &self.prepared.fixed {
                notes.assignments.clone_from(&fixed.assignments);
            }
            // Under an `if`, later statements are the other branches.
            if stop.open_conditions == 0 {
                notes.after_queue = ignored.iter().filter_map(Statement::assignment).collect();
                let queues = ignored
                    .iter()
                    .filter(|statement| matches!(statement.kind, Kind::Queue { .. }));
                notes.extra_queues = queues.map(|statement| statement.span).collect();
            }
            for var in &macros.prepended.definitions {
                if let Some(winner) = macros
                    .file
                    .get(&var.name)
                    .filter(|_| !notes.used.contains(&var.name))
                {
                    notes
                        .overridden
                        .push((var.name.clone(), var.span, winner.span));
                }
            }
        });
    }
}

impl Macros<'_> {
    /// A VARS value takes in the old value only if there is one; else it refers to itself.
    fn reassigned(&self, var: &Var) -> Result<Text, Problem> {
        // DAGMan sets these before any VARS, so `job="$(JOB)"` is no loop.
        let is_preset = |name: &&str| name.eq_ignore_ascii_case(&var.name);
        let has_value = || {
            self.definition(&var.name).is_some()
                || ["JOB", "RETRY", "DAG_STATUS", "FAILED_COUNT"]
                    .iter()
                    .any(is_preset)
        };
        match references(&var.value).next().is_some() && has_value() {
            true => self.expand_self(&var.name, &var.value, var.span),
            false => Ok(var.value.clone()),
        }
    }
}

fn run_queue(
    macros: &mut Macros,
    arguments: &str,
    lines: &[Text],
    span: Span,
) -> Result<Vec<Job>, Unseen> {
    let invalid =
        |message: String| Unseen::from(Problem::new(ProblemKind::SubmitSyntax, span, message));
    let arguments = macros.expand(arguments, span)?;
    if arguments.is_empty() {
        macros.position = Some(Position::default());
        return Ok(vec![Assembler::new(span, false).job(macros)?]);
    }
    let queue = Queue::parse(&arguments).map_err(invalid)?;
    let count = match arithmetic::evaluate(if queue.count.is_empty() {
        "1"
    } else {
        queue.count
    }) {
        Ok(count) if count.integer() >= 0 => count.integer() as usize,
        Err(Failure::Unsupported) => return Err(Unseen::Unknowable(span)),
        _ => {
            return Err(invalid(format!(
                "`{}` is neither a number of jobs nor `name in|from|matching items`",
                excerpt(queue.count)
            )));
        }
    };
    let mut items = match queue.source {
        Some(source) => items(&queue, source, lines, &macros.setup, span)?,
        None => vec![Text::default()],
    };
    let faithful = macros.setup.version.reads_items_like_condor_submit();
    let mut variables: Vec<Text> = queue.variables.iter().map(Text::new).collect();
    match queue.table {
        Some("") if !items.is_empty() && faithful => {
            variables = items
                .remove(0)
                .split(',')
                .map(|name| name.trim_ascii().into())
                .collect()
        }
        Some(_) => return Err(Unseen::Unknowable(span)),
        None if variables.is_empty() && queue.source.is_some() => variables.push("Item".into()),
        None => {}
    }
    macros
        .setup
        .note(|notes| notes.item_variables.clone_from(&variables));
    let total = queue
        .slice
        .indices(items.len())
        .count()
        .saturating_mul(count);
    // Releases differ on whether such a statement gives no job, one job or an error.
    if total == 0
        || queue.slice.starts_before(items.len())
        || !faithful && queue.slice != Slice::default()
    {
        return Err(Unseen::Unknowable(span));
    }
    if total > limits::JOBS {
        return Err(Problem::limit(span, limits::JOBS, "jobs in one queue statement").into());
    }
    let mut jobs = Vec::with_capacity(total);
    let mut assembler = Assembler::new(span, total > 1);
    for row in queue.slice.indices(items.len()) {
        let mut values = split_item(&items[row], variables.len(), queue.table.is_none());
        for variable in &variables {
            let value = values.next();
            if value.is_none()
                && !faithful
                && macros
                    .item
                    .get(variable)
                    .is_some_and(|stale| !stale.value.is_empty())
            {
                return Err(Unseen::Unknowable(span));
            }
            macros
                .item
                .set(variable.clone(), value.unwrap_or("").into(), span);
        }
        for step in 0..count {
            macros.position = Some(Position {
                process: jobs.len() as u32,
                row,
                step,
            });
            jobs.push(assembler.job(macros)?);
        }
    }
    Ok(jobs)
}
