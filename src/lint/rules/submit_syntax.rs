use crate::lint::prelude::*;
use crate::workflow::ProblemKind;

pub static RULE: Rule = Rule {
    name: "submit-syntax",
    severity: Severity::Error,
    summary: "HTCondor cannot parse a line of a submit description.",
    explanation: "\
The node fails when its turn comes. Each line is `name = value`, `queue`, `include`, or part of an
`if`. A condition is a boolean, a number, `defined name` or a `version` test; it cannot compare
values.",
    checks: &[Check::Problem(ProblemKind::SubmitSyntax)],
};
