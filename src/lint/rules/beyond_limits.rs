use crate::lint::prelude::*;
use crate::workflow::ProblemKind;

pub static RULE: Rule = Rule {
    name: "beyond-limits",
    severity: Severity::Error,
    summary: "The workflow is past a limit of condor-locality.",
    explanation: "\
The limits on nesting, expansion and size are far above real use, and listed in
[language.md](language.md). Passing one usually means that a generator or a macro has run away.
A DAG statement that is not UTF-8 is a warning.",
    checks: &[
        Check::Problem(ProblemKind::Limit),
        Check::Problem(ProblemKind::Encoding),
    ],
};
