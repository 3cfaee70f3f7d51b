use crate::lint::prelude::*;
use crate::syntax::Span;
use crate::syntax::submit::{Kind, Submit};

pub static RULE: Rule = Rule {
    name: "unclosed-syntax",
    severity: Severity::Warning,
    summary: "A macro reference or an `if` is never closed, and HTCondor lets it pass.",
    explanation: "\
`$(name` without its `)` stays in the value as plain text. An `if` without `endif` goes unnoticed
only while its condition holds, because DAGMan stops reading at `queue`.",
    checks: &[
        Check::Description(check_macros),
        Check::Description(check_conditions),
    ],
};

fn check_macros(description: &Description, report: &mut Report) {
    for (name, span) in description
        .notes
        .assignments
        .iter()
        .filter(|_| description.is_new)
    {
        let last = description.text(*span).rsplit_once("$(");
        if last.is_some_and(|(_, rest)| !rest.contains(')')) {
            report.add(RULE.at(
                *span,
                format!("a `$(` in `{name}` is never closed, and stays as plain text"),
            ));
        }
    }
}

fn check_conditions(description: &Description, report: &mut Report) {
    let Some(job) = description.first_job.filter(|_| description.is_new) else {
        return;
    };
    // Looking at the statements may parse the file again.
    let text = description.workflow.sources.file(job.span.source);
    if description.is_file()
        && !text
            .lines()
            .any(|line| line.trim_start().starts_with(['i', 'I']) && !line.contains('='))
    {
        return;
    }
    if let Ok(Some(span)) = description
        .workflow
        .with_submit(description.id, open_condition)
    {
        report.add(RULE.at(span, "this `if` has no `endif`"));
    }
}

fn open_condition(submit: &Submit) -> Option<Span> {
    let mut open = Vec::new();
    for statement in &submit.statements {
        match statement.kind {
            Kind::If(_) => open.push(statement.span),
            Kind::Endif => drop(open.pop()),
            _ => {}
        }
    }
    open.pop()
}
