use crate::lint::prelude::*;

pub static RULE: Rule = Rule {
    name: "ignored-queue",
    severity: Severity::Warning,
    summary: "Lines after the first `queue` statement are never read.",
    explanation: "\
DAGMan submits only the jobs of a file's first `queue` statement, and reports success. Use one
statement with a list, as in `queue name in (a, b)`, or one node for each. Commands below the last
`queue` apply to no job.

`condor_submit` runs every statement, so a submit file that is checked by itself may have several.
With `DAGMAN_USE_DIRECT_SUBMIT = false`, HTCondor 23 runs them all and 25 refuses the file.",
    checks: &[Check::Description(check)],
};

fn check(description: &Description, report: &mut Report) {
    let (workflow, notes) = (description.workflow, description.notes);
    let Some(first) = description
        .first_job
        .map(|job| job.span)
        .filter(|_| description.is_new)
    else {
        return;
    };
    let Some(&extra) = notes.extra_queues.first() else {
        if let Some((name, span)) = notes.after_queue.first() {
            let finding = RULE.at(
                *span,
                format!("`{name}` is set after the `queue` statement, and has no effect"),
            );
            report.add(
                finding
                    .also(first, "the jobs are queued here")
                    .help("move it up"),
            );
        }
        return;
    };
    if workflow.lone_submit_file {
        return;
    }
    let uses_condor_submit = workflow.flag("DAGMAN_USE_DIRECT_SUBMIT") == Some(false);
    let (severity, message) = match (uses_condor_submit, workflow.request.version.0) {
        (true, 25..) => (
            Severity::Error,
            "DAGMan refuses a submit file with several `queue` statements",
        ),
        (true, _) => return,

        _ => (
            Severity::Warning,
            "DAGMan never submits the jobs of this `queue` statement",
        ),
    };
    let finding = RULE.at(extra, message).also(first, "it stops reading here");
    report.add(Finding {
        severity,
        ..finding.help("use one `queue` statement with a list of items, or one node for each")
    });
}
