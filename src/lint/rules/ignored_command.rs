use crate::lint::prelude::*;
use crate::syntax::Version;

pub static RULE: Rule = Rule {
    name: "ignored-command",
    severity: Severity::Warning,
    summary: "A submit command does not have its usual effect here.",
    explanation: "\
- `shell`, `output_directory` or `transfer_common_input` is newer than the HTCondor that will run the job,
  which takes it for a macro.
- DAGMan counts any exit status but 0 as failure, whatever `success_exit_code` says, unless a POST
  script decides.
- A submit file's `priority` replaces the node's `PRIORITY` as the job's priority.",
    checks: &[Check::Description(check_version), Check::Job(check_node)],
};

const SINCE: [(&str, Version); 3] = [
    ("shell", Version(24, 7, 0)),
    ("output_directory", Version(25, 5, 0)),
    ("transfer_common_input", Version(25, 14, 0)),
];

fn check_version(description: &Description, report: &mut Report) {
    let version = description.workflow.request.version;
    for (name, _, span) in description
        .notes
        .commands
        .iter()
        .filter(|_| description.is_new)
    {
        if SINCE
            .iter()
            .any(|(known, since)| known == name && version < *since)
        {
            report.add(RULE.at(*span, format!("HTCondor {version} ignores `{name}`")));
        }
    }
}

fn check_node(queued: &Queued, report: &mut Report) {
    let (job, node) = (queued.job, queued.node);
    if let Some(code) = job.command("success_exit_code")
        && code.text.parse::<i32>().is_ok_and(|code| code != 0)
        && node.control().post.is_none()
        && !queued.workflow.lone_submit_file
    {
        queued.report(report, &RULE, code.span, || {
            let finding = RULE.at(
                code.span,
                format!(
                    "DAGMan fails `{}` when its job exits with {}",
                    node.name, code.text
                ),
            );
            finding.help("add a POST script that accepts this `$RETURN`")
        });
    }
    if node.priority != 0
        && let Some(priority) = job.command("priority")
        && priority
            .text
            .parse::<i32>()
            .is_ok_and(|own| own != node.priority)
    {
        queued.report(report, &RULE, priority.span, || {
            let message = format!(
                "the job of `{}` gets priority {}, not the node's PRIORITY of {}",
                node.name, priority.text, node.priority
            );
            RULE.at(priority.span, message)
                .help("remove one of the two")
        });
    }
}
