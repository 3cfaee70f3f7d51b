use crate::flow::Kind;
use crate::lint::absence;
use crate::lint::prelude::*;
use crate::lint::supply::Need;

pub static RULE: Rule = Rule {
    name: "missing-input",
    severity: Severity::Error,
    summary: "An input does not exist, and nothing earlier makes it.",
    explanation: "\
DAGMan does not check inputs, so the job goes on hold when its turn comes and the DAG waits for
ever. Inputs are relative to `initialdir`, which is relative to the node's `DIR`.

The rule holds back after a script, a sub-DAG, a job that may run on a shared file system, or
automatic outputs that arrive in the input's directory. List data that only the access point has
under `lint.assume_present`.",
    checks: &[Check::Workflow(check)],
};

fn check(context: &Context, report: &mut Report) {
    for access in context.nodes().flat_map(|node| context.flow.of_node(node)) {
        let noun = match access.kind {
            Kind::Input | Kind::Stdin | Kind::StatedRead => "input",
            Kind::Image => "container image",
            _ => continue,
        };
        let need = Need::of(context, access);
        if need.is_declared(context) {
            continue;
        }
        let is_numbered =
            context.flow.has_cluster(access.file) && context.flow.writers(access.file).len() > 0;
        if is_numbered || context.entry(access.file) == Entry::Missing {
            absence::report(context, report, need, &RULE, noun);
        }
    }
}
