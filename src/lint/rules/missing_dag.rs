use crate::flow::Kind;
use crate::lint::absence;
use crate::lint::prelude::*;
use crate::lint::supply::Need;
use crate::workflow::{NodeKind, ProblemKind};

pub static RULE: Rule = Rule {
    name: "missing-dag",
    severity: Severity::Error,
    summary: "An included, spliced or sub-DAG file does not exist.",
    explanation: "\
DAGMan reads `INCLUDE` and `SPLICE` files as it starts, so no node can make them. The file of a
`SUBDAG EXTERNAL` is read when its node starts, and an earlier node or a PRE script may write it.
All three are relative to `DIR`, not to the file that names them.",
    checks: &[
        Check::Problem(ProblemKind::MissingDag),
        Check::Workflow(check),
    ],
};

fn check(context: &Context, report: &mut Report) {
    let subdags = context
        .nodes()
        .filter(|&node| context.workflow.node(node).kind == NodeKind::Subdag);
    for access in subdags.flat_map(|node| context.flow.of_node(node)) {
        if access.kind == Kind::Description && context.entry(access.file) == Entry::Missing {
            absence::report(
                context,
                report,
                Need::of(context, access),
                &RULE,
                "DAG file",
            );
        }
    }
}
