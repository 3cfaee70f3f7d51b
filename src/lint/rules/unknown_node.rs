use crate::lint::prelude::*;
use crate::workflow::ProblemKind;

pub static RULE: Rule = Rule {
    name: "unknown-node",
    severity: Severity::Error,
    summary: "A statement names a node or splice that is not declared.",
    explanation: "\
DAGMan refuses the DAG. Names are case-sensitive. A node may be declared after its use, but a
splice's nodes cannot be named from outside it.",
    checks: &[Check::Problem(ProblemKind::UnknownNode)],
};
