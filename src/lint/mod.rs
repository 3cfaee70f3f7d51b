//! Finds mistakes in a workflow without running any of it. Each rule is one file in `rules/`.

mod absence;
mod command;
mod context;
mod diagnostic;
mod disk;
mod near;
mod nested;
mod notes;
mod output;
mod reference;
mod report;
mod rewritten;
mod rule;
mod rules;
mod scan;
mod silence;
mod subject;
mod supply;
mod tally;

use itertools::Itertools;
use rustc_hash::FxHashSet;

pub use diagnostic::{Diagnostic, Place};
pub use output::Format;
pub use reference::reference;
pub use rule::{Rule, Severity};
pub use rules::RULES;

use self::disk::Disk;
use self::nested::{Nested, Position};
use self::report::Report;
use self::rule::Check;
use crate::condor::rescue::Rescue;
use crate::flow::Learned;
use crate::settings::Settings;
use crate::workflow::Workflow;

/// What every rule needs.
mod prelude {
    pub(super) use super::command::Command;
    pub(super) use super::context::Context;
    pub(super) use super::disk::Entry;
    pub(super) use super::report::{Finding, Report};
    pub(super) use super::rule::{Check, Rule, Severity};
    pub(super) use super::subject::{Description, Queued};
}

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub settings: &'a Settings,
    pub learned: &'a Learned,
    /// The one that DAGMan will read. The nodes that it marks done are not checked.
    pub rescue: Option<&'a Rescue>,
    /// Leads from the current directory to the run directory.
    pub dir: &'a str,
    /// We are on the access point, so no path is mapped.
    pub submitting: bool,
}

pub struct Outcome {
    /// Gravest first, then by place.
    pub diagnostics: Vec<Diagnostic>,
    /// The `*.dag` files that were read, other than those of the request, as diagnostics name them.
    pub parts: Vec<String>,
}

/// Checks the workflow and those of its sub-DAGs that exist already.
pub fn check(workflow: &mut Workflow, options: Options) -> Outcome {
    let mut outcome = Outcome {
        diagnostics: Vec::new(),
        parts: Vec::new(),
    };
    let mut nested = Nested::new(workflow, options);
    let was_hidden = std::mem::replace(&mut workflow.hide_environment, true);
    check_one(
        workflow,
        options,
        &Position::default(),
        &mut nested,
        &mut outcome,
    );
    workflow.hide_environment = was_hidden;

    let learned = Learned::default();
    let inner = Options {
        rescue: None,
        learned: &learned,
        ..options
    };
    while let Some((workflow, position)) = nested.next() {
        check_one(&workflow, inner, &position, &mut nested, &mut outcome);
    }
    let lint = &options.settings.lint;
    outcome.diagnostics.retain(|found| {
        let file = crate::flow::path::within(&found.place.file, options.dir);
        !lint.ignores(found.rule.name, file.unwrap_or(&found.place.file))
    });
    tidy(&mut outcome.diagnostics);
    outcome
}

/// Sorts, and drops repeats: what several DAGs found in a file that they share, and a warning
/// with the line and the remedy of an error.
pub fn tidy(diagnostics: &mut Vec<Diagnostic>) {
    fn identity(found: &Diagnostic) -> impl Ord {
        let place = &found.place;
        (
            found.severity,
            &place.file,
            place.line,
            place.columns.start,
            found.rule.name,
            &found.message,
        )
    }
    diagnostics.sort_by(|a, b| identity(a).cmp(&identity(b)));
    diagnostics.dedup_by(|a, b| identity(a) == identity(b));
    let errors = diagnostics
        .iter()
        .filter(|found| found.severity == Severity::Error);
    let remedies: FxHashSet<_> = errors.filter_map(remedy).collect();
    diagnostics.retain(|found| {
        found.severity == Severity::Error
            || remedy(found).is_none_or(|own| !remedies.contains(&own))
    });
}

fn remedy(found: &Diagnostic) -> Option<(String, u32, String)> {
    Some((
        found.place.file.clone(),
        found.place.line,
        found.help.clone()?,
    ))
}

/// Fails with a message for a name that is no rule.
pub fn rule_named(name: &str) -> Result<&'static Rule, String> {
    RULES
        .iter()
        .copied()
        .find(|rule| rule.name == name)
        .ok_or_else(|| {
            let names = RULES.iter().map(|rule| rule.name);
            match crate::syntax::nearest(name, names) {
                Some(near) => format!("there is no lint rule `{name}`; did you mean `{near}`?"),
                None => format!("there is no lint rule `{name}`; `lint --explain all` lists them"),
            }
        })
}

fn check_one(
    workflow: &Workflow,
    options: Options,
    position: &Position,
    nested: &mut Nested,
    outcome: &mut Outcome,
) {
    let sources = &workflow.sources;
    let disk = Disk {
        workflow,
        assumed: &options.settings.lint.assume_present,
        dir: &position.dir,
    };
    let mut report = Report::new(sources);
    let mut faults = workflow
        .problems
        .iter()
        .chain(&workflow.unknown_commands)
        .peekable();
    let is_sound = faults.peek().is_none();
    faults.for_each(|problem| report.problem(problem, ""));

    let mut of_jobs = Report::new(sources);
    let context = scan::scan(&disk, options, position.has_predecessors, &mut of_jobs);
    // A DAG that did not parse lacks edges and VARS, so only what stands by itself is reported.
    report.merge_if(of_jobs, |finding| {
        is_sound || context.stands_alone(finding.span)
    });
    if is_sound {
        for check in RULES.iter().flat_map(|rule| rule.checks) {
            if let Check::Workflow(check) = check {
                check(&context, &mut report);
            }
        }
        nested.add(&context, position, &mut report);
    }

    let dir = crate::flow::path::resolve("", options.dir, &position.dir);
    let mut rewritten = rewritten::Rewritten::new(&context);
    let findings = report
        .into_findings()
        .filter_map(|finding| rewritten.temper(finding));
    let findings = findings.map(|finding| finding.certain(!position.may_be_replaced));
    outcome
        .diagnostics
        .extend(findings.map(|finding| Diagnostic::new(finding, sources, &dir)));
    let parts = sources
        .ids()
        .filter(|&id| !position.trail.is_empty() || !context.is_top_file(id));
    let dags = parts
        .map(|id| sources.name(id))
        .filter(|name| name.ends_with(".dag"))
        .unique();
    outcome
        .parts
        .extend(dags.map(|name| crate::flow::path::resolve("", &dir, name).into()));
}
