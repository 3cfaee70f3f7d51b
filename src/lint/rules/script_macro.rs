use crate::lint::near;
use crate::lint::prelude::*;
use crate::syntax::Version;
use crate::syntax::dag::ScriptKind;

pub static RULE: Rule = Rule {
    name: "script-macro",
    severity: Severity::Error,
    summary: "A script's argument uses a `$` macro that DAGMan will not replace.",
    explanation: "\
DAGMan replaces a macro such as `$NODE` only when it is a whole argument. Any other argument that
begins with `$`, or a result such as `$RETURN` given to a PRE script, makes DAGMan abort the whole
workflow when the script is due, unless `DAGMAN_USE_STRICT` is 0. A macro inside a word is passed on
as it is, which is a warning. `VARS` are not available to scripts.",
    checks: &[Check::Workflow(check)],
};

/// Each macro, whether it needs the job's result, and whether HTCondor 23.0 has it.
const MACROS: [(&str, bool, bool); 21] = [
    ("$JOB", false, true),
    ("$NODE", false, false),
    ("$RETRY", false, true),
    ("$MAX_RETRIES", false, true),
    ("$DAGID", false, false),
    ("$DAG_STATUS", false, true),
    ("$NODE_COUNT", false, false),
    ("$QUEUED_COUNT", false, false),
    ("$DONE_COUNT", false, false),
    ("$FAILED_COUNT", false, true),
    ("$FUTILE_COUNT", false, false),
    ("$RETURN", true, true),
    ("$JOBID", true, true),
    ("$CLUSTERID", true, false),
    ("$SUCCESS", true, false),
    ("$PRE_SCRIPT_RETURN", true, true),
    ("$JOB_COUNT", true, false),
    ("$JOB_ABORT_COUNT", true, false),
    ("$EXIT_CODES", true, false),
    ("$EXIT_CODE_LIST", true, false),
    ("$EXIT_CODE_COUNTS", true, false),
];

fn check(context: &Context, report: &mut Report) {
    let version = context.workflow.request.version;
    let is_strict = context
        .workflow
        .knob("DAGMAN_USE_STRICT")
        .is_none_or(|level| level != "0");
    for script in context.scripts() {
        for word in script.script.words.iter().filter(|word| word.contains('$')) {
            let known = MACROS
                .iter()
                .find(|(name, ..)| name.eq_ignore_ascii_case(word));
            let inside = || {
                MACROS
                    .iter()
                    .map(|(name, ..)| *name)
                    .find(|name| word.contains(name))
            };
            let (fault, fatal) = match known {
                Some((_, true, _)) if script.stage == ScriptKind::Pre => {
                    ("has no value before the job has run", true)
                }
                Some((_, _, false)) if version < Version(23, 1, 0) => {
                    ("is not a macro in HTCondor 23.0", true)
                }
                Some(_) => continue,
                None if inside().is_some() => (
                    "is not replaced: a macro must be a whole argument",
                    word.starts_with('$'),
                ),
                None if word.starts_with('$') => ("is not one of DAGMan's script macros", true),
                None if word.contains("$(") => {
                    ("is not replaced: scripts see no submit macros", false)
                }
                None => continue,
            };
            report.once(&RULE, word, context.name(script.node), || {
                let ending = if fatal && is_strict {
                    ", and DAGMan aborts on it"
                } else {
                    ""
                };
                let bare = word.replace(['(', ')', '{', '}'], "").to_ascii_uppercase();
                let names = MACROS.map(|(name, ..)| name);
                let meant = names
                    .into_iter()
                    .find(|name| *name == bare)
                    .or_else(|| near::nearest(&bare, names));
                let finding = RULE.at(script.script.span, format!("`{word}` {fault}{ending}"));
                finding
                    .suggest(meant.filter(|_| known.is_none()))
                    .certain(fatal && is_strict && script.stage != ScriptKind::Hold)
            });
        }
    }
}
