use crate::flow::{Kind, Traits};
use crate::lint::absence;
use crate::lint::prelude::*;
use crate::lint::supply::Need;
use crate::workflow::{NodeKind, Unseen};

pub static RULE: Rule = Rule {
    name: "missing-submit-file",
    severity: Severity::Error,
    summary: "A submit file, a file that it includes or its item list does not exist.",
    explanation: "\
DAGMan reads these when the node's turn comes, after its PRE script, and fails the node. They are
relative to the node's `DIR`. A `NOOP` or `DONE` node needs none, and the rule holds back if
something earlier could write the file.

A `queue matching` that finds nothing is a warning: the node succeeds without running a job.
So is a file that is there but cannot be read.",
    checks: &[Check::Workflow(check)],
};

fn check(context: &Context, report: &mut Report) {
    let unseen = context
        .nodes()
        .filter(|&node| context.flow.traits(node).any(Traits::UNSEEN));
    for access in unseen
        .flat_map(|node| context.flow.of_node(node))
        .filter(|access| access.kind == Kind::Description)
    {
        let (node, need) = (
            context.workflow.node(access.node),
            Need::of(context, access),
        );
        // A node in a missing directory has been reported for that.
        if node.kind == NodeKind::Subdag
            || !node.dir.is_empty() && context.disk.entry(&node.dir) == Entry::Missing
        {
            continue;
        }
        let statement = context
            .workflow
            .sources
            .text(access.span)
            .to_ascii_lowercase();
        let noun = match statement.split_whitespace().next() {
            _ if node.span.source == access.span.source
                && node
                    .description_id()
                    .and_then(|id| context.workflow.description_path(id))
                    .is_some() =>
            {
                "submit file"
            }
            Some("queue") => "item list",
            _ => "included file",
        };
        match context.entry(access.file) {
            Entry::Directory if noun == "submit file" => report.add(RULE.at(
                need.span,
                format!("`{}` is a directory, not a submit file", need.path),
            )),

            Entry::Missing if noun == "item list" && statement.contains("matching") => {
                no_match(context, report, need)
            }
            Entry::Missing => absence::report(context, report, need, &RULE, noun),
            _ => unreadable(context, report, need),
        }
    }
}

/// Only a warning, since a script may mend it, and DAGMan may run as another user.
fn unreadable(context: &Context, report: &mut Report, need: Need) {
    let Err(Unseen::Unreadable { path, reason, .. }) = context.workflow.jobs(need.node) else {
        return;
    };
    report.once(&RULE, &path, context.name(need.node), || {
        RULE.at(need.span, format!("`{path}` cannot be read: {reason}"))
            .certain(false)
    });
}

fn no_match(context: &Context, report: &mut Report, need: Need) {
    let node = context.workflow.node(need.node);
    let is_first =
        node.kind == NodeKind::Job && context.workflow.graph.links_into(need.node).is_empty();
    if is_first && node.control().pre.is_none() && context.upstream(need.node) == Traits::NONE {
        report.once(&RULE, need.span, &node.name, || {
            RULE.at(
                need.span,
                format!(
                    "no file matches `{}`, so `{}` has no jobs",
                    need.path, node.name
                ),
            )
            .certain(false)
        });
    }
}
