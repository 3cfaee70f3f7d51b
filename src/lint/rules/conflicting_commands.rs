use crate::lint::notes::Notes;
use crate::lint::prelude::*;
use crate::syntax::Version;
use crate::workflow::Universe;

pub static RULE: Rule = Rule {
    name: "conflicting-commands",
    severity: Severity::Error,
    summary: "Submit commands contradict one another, or one that is required is absent.",
    explanation: "\
HTCondor refuses:

- `output_directory` with `output_destination`;
- a parallel job without `machine_count`;
- `requirements` that refer to themselves; write `$(requirements)` to extend them;
- nodes of one DAG with different lists of common input files.",
    checks: &[
        Check::Job(check_job),
        Check::Command(check_command),
        Check::Note(note),
        Check::Workflow(check_common),
    ],
};

fn check_job(queued: &Queued, report: &mut Report) {
    let job = queued.job;
    if job.universe == Universe::Parallel
        && job
            .command("machine_count")
            .or(job.command("node_count"))
            .is_none()
    {
        queued.report(report, &RULE, job.span, || {
            RULE.at(job.span, "the parallel universe needs `machine_count`")
        });
    }
}

fn check_command(command: &Command, report: &mut Report) {
    match (command.name, &command.expression) {
        ("output_directory", _) if command.job.command("output_destination").is_some() => {
            report.add(RULE.at(
                command.span,
                "`output_directory` and `output_destination` exclude one another",
            ));
        }
        ("requirements", Some(Ok(expression))) => {
            let mut words = expression.words().map(|(_, word)| word);
            let is_scoped = command.text.to_ascii_lowercase().contains(".requirements");
            if !is_scoped && words.any(|word| word.eq_ignore_ascii_case("requirements")) {
                let finding = RULE.at(command.span, "`requirements` refers to itself");
                report.add(finding.help("write `$(requirements)` for its earlier value"));
            }
        }
        _ => {}
    }
}

fn note(queued: &Queued, notes: &mut Notes) {
    if queued.workflow.request.version >= Version(25, 14, 0)
        && let Some(list) = queued.job.command("transfer_common_input")
        && notes
            .common_inputs
            .last()
            .is_none_or(|last| last.text != list.text)
    {
        notes.common_inputs.push(list.clone());
    }
}

fn check_common(context: &Context, report: &mut Report) {
    let Some((first, others)) = context.notes.common_inputs.split_first() else {
        return;
    };
    let names = |list: &str| {
        list.split([',', '"'])
            .map(|name| name.trim().to_owned())
            .filter(|name| !name.is_empty())
            .collect::<std::collections::BTreeSet<_>>()
    };
    for other in others
        .iter()
        .filter(|other| names(&other.text) != names(&first.text))
    {
        report.once(&RULE, other.span, &other.text, || {
            RULE.at(
                other.span,
                "all nodes of a DAG must list the same common input files",
            )
            .also(first.span, "another list")
        });
    }
}
