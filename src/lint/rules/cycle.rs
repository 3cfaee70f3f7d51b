use crate::lint::prelude::*;
use crate::workflow::ProblemKind;

pub static RULE: Rule = Rule {
    name: "cycle",
    severity: Severity::Error,
    summary: "Nodes depend on one another in a circle.",
    explanation: "\
None of them can ever start. Remove one of the dependencies. To repeat steps until a condition
holds, put them in a sub-DAG with `RETRY` and a POST script that fails until it does.",
    checks: &[Check::Problem(ProblemKind::Cycle)],
};
