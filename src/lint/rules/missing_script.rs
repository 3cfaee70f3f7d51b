use rustc_hash::FxHashMap;

use crate::lint::absence;
use crate::lint::prelude::*;
use crate::lint::supply::Need;
use crate::syntax::dag::ScriptKind;

pub static RULE: Rule = Rule {
    name: "missing-script",
    severity: Severity::Error,
    summary: "A PRE, POST or HOLD script does not exist, and nothing earlier makes it.",
    explanation: "\
The node fails; with a POST script, only after its job has run. A script is relative to the node's
`DIR`, and `PATH` is not searched, so write `/usr/bin/python3`, not `python3`.",
    checks: &[Check::Workflow(check)],
};

fn check(context: &Context, report: &mut Report) {
    let mut missing = FxHashMap::default();
    for script in context.scripts() {
        let Some(key) = script.program() else {
            continue;
        };
        let path = missing.entry(key).or_insert_with(|| {
            Some(context.disk.resolve(key.0, key.1))
                .filter(|path| context.disk.entry(path) == Entry::Missing)
        });
        let Some(path) = path else { continue };
        if script.stage == ScriptKind::Hold {
            let span = script.script.span;
            report.once(&RULE, span, path, || {
                RULE.at(span, format!("the HOLD script `{path}` does not exist"))
                    .certain(false)
            });
        } else {
            let need = Need::new(script.node, path, script.script.span, script.moment());
            absence::report(
                context,
                report,
                need,
                &RULE,
                &format!("{} script", script.stage.keyword()),
            );
        }
    }
}
