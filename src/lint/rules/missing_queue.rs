use crate::lint::prelude::*;

pub static RULE: Rule = Rule {
    name: "missing-queue",
    severity: Severity::Warning,
    summary: "A submit file has no `queue` statement.",
    explanation: "\
DAGMan 25 runs one job for it, but DAGMan 23 refuses it, and `condor_submit` runs none. Often the
file has been cut short. End it with `queue`. An inline description needs none.",
    checks: &[Check::Description(check)],
};

fn check(description: &Description, report: &mut Report) {
    let Some(job) = description.first_job.filter(|_| description.is_new) else {
        return;
    };
    let word = description.text(job.span).trim_start().get(.."queue".len());
    if description.is_file() && !word.is_some_and(|word| word.eq_ignore_ascii_case("queue")) {
        let finding = RULE.at(
            job.span,
            "this submit file ends without a `queue` statement",
        );
        report.add(finding.help("add a line `queue`"));
    }
}
