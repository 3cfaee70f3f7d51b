use crate::lint::prelude::*;
use crate::syntax::Span;
use crate::syntax::dag::{self, Setting};
use crate::workflow::{NodeId, Property, Role, Workflow};

pub static RULE: Rule = Rule {
    name: "ineffective-statement",
    severity: Severity::Warning,
    summary: "A DAG statement cannot do what it says.",
    explanation: "\
- `CONFIG` counts only in the DAG file that is submitted, not in an included or spliced one.
- `PRE_SKIP` tests the exit status of a PRE script, so the node needs one.
- `UNLESS-EXIT 0` never applies, since a node that succeeds is not retried.
- A node marked `DONE` is not run again after a parent that does run, so its outputs go stale.
- A DAG without nodes does nothing.",
    checks: &[
        Check::Workflow(check_statements),
        Check::Workflow(check_done),
    ],
};

const EXEMPTS_SUCCESS: &str = "UNLESS-EXIT 0 has no effect, since only failures are retried";

fn check_statements(context: &Context, report: &mut Report) {
    let workflow = context.workflow;
    if workflow.nodes.is_empty() {
        report.add(RULE.at(Span::default(), "this DAG has no nodes"));
    }
    let honoured = workflow.config.as_ref().map(|(_, span)| *span);
    for statement in workflow.scopes.iter().flat_map(|scope| &scope.statements) {
        let span = statement.span;
        let (subject, message) = match statement.role {
            Role::Sets(Property::PreSkip, node) if workflow.node(node).control().pre.is_none() => (
                context.name(node),
                "PRE_SKIP has no effect on a node without a PRE script",
            ),
            Role::Sets(Property::Retry, node) if exempts_success(workflow, span) => {
                (context.name(node), EXEMPTS_SUCCESS)
            }
            Role::SetsAll(Property::Retry, _) if exempts_success(workflow, span) => {
                ("", EXEMPTS_SUCCESS)
            }
            Role::Config
                if !context.is_top_file(span.source)
                    && honoured.is_none_or(|config| config.source != span.source) =>
            {
                ("", "DAGMan ignores CONFIG in an included or spliced file")
            }
            _ => continue,
        };
        report.once(&RULE, (span.source, message), subject, || {
            RULE.at(span, message)
        });
    }
}

/// DAGMan takes 0 for "none", so only the statement shows it. The last digit spares parsing most.
fn exempts_success(workflow: &Workflow, retry: Span) -> bool {
    let is_zero = |command: dag::Command| {
        let dag::Command::Set { setting, .. } = command else {
            return false;
        };
        matches!(
            setting,
            Setting::Retry {
                unless_exit: Some(0),
                ..
            }
        )
    };
    workflow.sources.text(retry).trim_ascii_end().ends_with('0')
        && workflow.with_command(retry, is_zero) == Some(true)
}

fn check_done(context: &Context, report: &mut Report) {
    let (workflow, graph) = (context.workflow, &context.workflow.graph);
    for link in graph.links().filter(|link| !link.weak) {
        let is_done = |&&node: &&NodeId| workflow.node(node).done;
        if let Some(&child) = link.children.iter().find(is_done)
            && let Some(&parent) = link
                .parents
                .iter()
                .find(|&&node| context.runs(node) && !workflow.node(node).noop)
        {
            report.once(&RULE, "done", context.name(child), || {
                let message = format!(
                    "`{}` is marked DONE, but its parent `{}` is not",
                    context.name(child),
                    context.name(parent)
                );
                RULE.at(workflow.node(child).span, message)
                    .also(link.span, "the dependency")
            });
        }
    }
}
