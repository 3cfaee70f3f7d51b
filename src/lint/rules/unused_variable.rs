use crate::lint::near;
use crate::lint::prelude::*;
use crate::syntax::commands::{Meaning, lookup};

pub static RULE: Rule = Rule {
    name: "unused-variable",
    severity: Severity::Warning,
    summary: "A `VARS` value is never used.",
    explanation: "\
`VARS` defines a macro for the node's submit description, and nothing else: it is neither an
argument nor an environment variable until the description says `$(name)`. For `ALL_NODES`, one
node that uses it is enough.",
    checks: &[
        Check::Description(check_node),
        Check::Workflow(check_shared),
    ],
};

fn check_node(description: &Description, report: &mut Report) {
    let (node, notes) = (description.node, description.notes);
    for var in description
        .vars
        .iter()
        .filter(|_| description.first_job.is_some())
    {
        let is_overridden = || {
            notes
                .overridden
                .iter()
                .any(|(_, span, _)| *span == var.span)
        };
        if description.refers_to(&var.name)
            || lookup(&var.name) != Meaning::Macro
            || description.is_for_all_nodes(var)
            || is_overridden()
        {
            continue;
        }
        report.once(
            &RULE,
            (node.description_id(), &var.name),
            &node.name,
            || {
                let finding = RULE.at(
                    var.span,
                    format!(
                        "the submit description of `{}` never uses `{}`",
                        node.name, var.name
                    ),
                );
                let wanted = notes.undefined.iter().map(|(name, _)| name);
                finding
                    .help(format!("refer to it as `$({})`, or remove it", var.name))
                    .suggest(near::nearest(&var.name, wanted))
            },
        );
    }
}

fn check_shared(context: &Context, report: &mut Report) {
    // The nodes that used it may be done.
    if context.done.contains(&true) {
        return;
    }
    for (span, (name, is_read)) in &context.notes.shared_vars {
        if !is_read && lookup(name) == Meaning::Macro {
            report.add(RULE.at(*span, format!("no node's submit description uses `{name}`")));
        }
    }
}
