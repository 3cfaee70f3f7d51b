use crate::lint::prelude::*;
use crate::workflow::ProblemKind;

pub static RULE: Rule = Rule {
    name: "macro-loop",
    severity: Severity::Error,
    summary: "Macros are defined in terms of one another.",
    explanation: "\
HTCondor expands macros only when it needs them, using each name's last definition, so it would
never finish. Rename one. A macro may extend itself, as in `flags = $(flags) -v`; in `VARS` that
needs `APPEND`.",
    checks: &[Check::Problem(ProblemKind::MacroLoop)],
};
