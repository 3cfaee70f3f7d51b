use crate::lint::near;
use crate::lint::prelude::*;

pub static RULE: Rule = Rule {
    name: "undefined-macro",
    severity: Severity::Warning,
    summary: "A macro is used, but is not defined for the node.",
    explanation: "\
It expands to nothing, without complaint. Define it in the submit file or with `VARS`. If it is
optional, say so with a default: `$(name:)` or `$(name:value)`. The node's name is `$(JOB)`, and
environment variables are `$ENV(NAME)`.

The rule also reports a function such as `$INT` or `$CHOICE` whose argument has no usable value.",
    checks: &[Check::Description(check), Check::Description(check_calls)],
};

const BUILT_IN: [&str; 8] = [
    "Cluster",
    "ClusterId",
    "Process",
    "ProcId",
    "Item",
    "JOB",
    "RETRY",
    "DAG_NODE_NAME",
];

fn check(description: &Description, report: &mut Report) {
    let (notes, node) = (description.notes, &description.node.name);
    for (name, span) in &notes.undefined {
        // `flags = $(flags) -v` extends a value that may or may not have been set.
        let extends = |(own, place): &(_, _)| {
            place == span && name.eq_ignore_ascii_case(own as &crate::syntax::Text)
        };
        if notes.assignments.iter().any(extends) {
            continue;
        }
        report.once(&RULE, (span.source, name), node, || {
            let defined = description
                .vars
                .iter()
                .map(|var| &var.name)
                .chain(notes.assignments.iter().map(|(name, _)| name));
            let defined = defined
                .chain(&notes.item_variables)
                .map(|name| &**name)
                .chain(BUILT_IN);
            let finding = RULE.at(
                *span,
                format!("`$({name})` is not defined for `{node}`, and expands to nothing"),
            );
            let finding = finding.help(format!(
                "define it with VARS, or write `$({name}:)` if it is optional"
            ));
            finding.suggest(near::nearest(name, defined))
        });
    }
}

fn check_calls(description: &Description, report: &mut Report) {
    for call in &description.notes.faulty_calls {
        let span = call.span.unwrap_or(description.node.span);
        report.once(&RULE, span, &description.node.name, || Finding {
            help: call.help.clone(),
            ..RULE.at(span, &call.message)
        });
    }
}
