use crate::lint::prelude::*;
use crate::workflow::ProblemKind;

pub static RULE: Rule = Rule {
    name: "invalid-structure",
    severity: Severity::Error,
    summary: "Statements are well formed, but DAGMan forbids their combination.",
    explanation: "\
For example: a dependency on a FINAL, SERVICE or PROVISIONER node, a second FINAL node, two
different `CONFIG` files, or `CONNECT` between pins that do not match.",
    checks: &[Check::Problem(ProblemKind::Structure)],
};
