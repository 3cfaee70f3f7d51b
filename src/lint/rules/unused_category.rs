use rustc_hash::{FxHashMap, FxHashSet};

use crate::lint::near;
use crate::lint::prelude::*;
use crate::workflow::Throttle;

pub static RULE: Rule = Rule {
    name: "unused-category",
    severity: Severity::Warning,
    summary: "A MAXJOBS limit has no nodes, or a CATEGORY has no limit.",
    explanation: "\
Either way nothing is throttled. Category names are case-sensitive, and belong to their splice
unless they begin with `+`.",
    checks: &[Check::Workflow(check)],
};

fn check(context: &Context, report: &mut Report) {
    let workflow = context.workflow;
    let used: FxHashSet<&str> = workflow
        .nodes
        .iter()
        .filter_map(|node| node.control().category.as_deref())
        .collect();
    let limited: FxHashMap<&str, _> = workflow
        .throttles
        .iter()
        .map(|throttle| (&*throttle.category, throttle.span))
        .collect();
    let mut suggested = FxHashSet::default();
    for Throttle {
        category: name,
        span,
        ..
    } in workflow
        .throttles
        .iter()
        .filter(|throttle| !used.contains(&*throttle.category))
    {
        report.once(&RULE, span, name, || {
            let meant = near::nearest(
                name,
                used.iter()
                    .copied()
                    .take(100)
                    .filter(|other| !limited.contains_key(other)),
            );
            suggested.extend(meant);
            RULE.at(
                *span,
                format!("no node is in the category `{name}`, so this limit has no effect"),
            )
            .suggest(meant)
        });
    }
    for (name, span) in &workflow.categories {
        if used.contains(&**name) && !limited.contains_key(&**name) && !suggested.contains(&**name)
        {
            let finding = RULE.at(
                *span,
                format!("the category `{name}` has no limit, so it has no effect"),
            );
            report.add(finding.help("add a MAXJOBS line for it"));
        }
    }
}
