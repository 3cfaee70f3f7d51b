use crate::lint::prelude::*;
use crate::workflow::ProblemKind;

pub static RULE: Rule = Rule {
    name: "include-loop",
    severity: Severity::Error,
    summary: "A file includes, splices or runs itself.",
    explanation: "\
Directly or through other files, so that reading it would never end. Move what the files share into
a third. A sub-DAG may run itself if a script can end the recursion.",
    checks: &[Check::Problem(ProblemKind::IncludeLoop)],
};
