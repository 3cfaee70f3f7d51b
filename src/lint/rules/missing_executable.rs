use crate::flow::{Kind, path};
use crate::lint::absence;
use crate::lint::prelude::*;
use crate::lint::supply::Need;
use crate::workflow::Universe;

pub static RULE: Rule = Rule {
    name: "missing-executable",
    severity: Severity::Error,
    summary: "A job's executable does not exist, and nothing earlier makes it.",
    explanation: "\
`executable` is relative to the node's `DIR`, not to `initialdir`, and `PATH` is not searched. For
a program on the execute points, give its absolute path and `transfer_executable = false`.",
    checks: &[Check::Workflow(check), Check::Job(check_untransferred)],
};

fn check(context: &Context, report: &mut Report) {
    let accesses = context.nodes().flat_map(|node| context.flow.of_node(node));
    for access in accesses.filter(|access| access.kind == Kind::Executable) {
        if context.entry(access.file) != Entry::Missing {
            continue;
        }
        let need = Need::of(context, access);
        let is_remote =
            need.path.starts_with('/') && context.notes.runs_remote_programs.contains(&access.node);
        if !is_remote {
            absence::report(context, report, need, &RULE, "executable");
        }
    }
}

fn check_untransferred(queued: &Queued, report: &mut Report) {
    let job = queued.job;
    let Some(program) = job.executable.as_ref().filter(|_| !job.transfer_executable) else {
        return;
    };
    if program.text.starts_with('/')
        || job.image.is_some()
        || job.universe != Universe::Vanilla
        || !queued.always_transfers()
    {
        return;
    }
    let name = path::resolve("", "", &program.text);
    let mut arrivals = job.inputs.iter().map(|input| job.arrival_name(&input.text));
    let could_bring = |arrival: &str| {
        arrival.is_empty()
            || !queued.is_known(arrival)
            || path::within(&name, arrival).is_some()
            || arrival == path::name(&name)
    };
    if queued.is_known(&name) && !arrivals.any(could_bring) {
        queued.report(report, &RULE, program.span, || {
            let message =
                format!("`{name}` is not transferred, so the job's directory will not hold it");
            // A site's job wrapper or default container may search PATH.
            RULE.at(program.span, message)
                .help("give its absolute path on the execute point, or transfer it")
                .certain(false)
        });
    }
}
