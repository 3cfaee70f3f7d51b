use crate::lint::prelude::*;
use crate::workflow::ProblemKind;

pub static RULE: Rule = Rule {
    name: "duplicate-node",
    severity: Severity::Error,
    summary: "Two nodes or splices have one name.",
    explanation: "\
DAGMan refuses the DAG. Rename one. To use one DAG file twice, `SPLICE` it rather than `INCLUDE`
it, which gives each copy's nodes a prefix.",
    checks: &[Check::Problem(ProblemKind::DuplicateNode)],
};
