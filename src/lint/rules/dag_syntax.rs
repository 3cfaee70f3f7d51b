use crate::lint::prelude::*;
use crate::workflow::ProblemKind;

pub static RULE: Rule = Rule {
    name: "dag-syntax",
    severity: Severity::Error,
    summary: "DAGMan cannot parse a statement.",
    explanation: "\
`condor_submit_dag` still exits with 0; DAGMan then stops at once and says why only in
`.dagman.out`. Nodes are declared with `JOB`, and a comment needs a line of its own. HTCondor 25
accepts some forms that 23 refuses: choose with `--htcondor-version`.",
    checks: &[
        Check::Problem(ProblemKind::Syntax),
        Check::Problem(ProblemKind::UnknownCommand),
    ],
};
