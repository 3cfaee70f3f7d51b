use rustc_hash::FxHashMap;

use crate::lint::prelude::*;
use crate::syntax::dag::Var;

pub static RULE: Rule = Rule {
    name: "overridden-variable",
    severity: Severity::Warning,
    summary: "A `VARS` value is replaced before the job sees it.",
    explanation: "\
`VARS` are set before the submit file is read, so its own definition wins. Write `VARS node APPEND`,
or give the default where it is used: `$(name:default)`. A `queue` variable wins too.

Among `VARS` lines the last one counts, so put `ALL_NODES` before the exceptions to it.",
    checks: &[
        Check::Description(check_submit),
        Check::Description(check_repeats),
    ],
};

fn check_submit(description: &Description, report: &mut Report) {
    let (node, notes) = (description.node, description.notes);
    let items = description.vars.iter().filter(|var| {
        notes
            .item_variables
            .iter()
            .any(|item| item.eq_ignore_ascii_case(&var.name))
    });
    let items = items.filter_map(|var| Some((&var.name, var.span, description.first_job?.span)));
    for (name, span, winner) in notes
        .overridden
        .iter()
        .map(|(name, span, winner)| (name, *span, *winner))
        .chain(items)
    {
        let value = description
            .text(winner)
            .split_once('=')
            .map(|(_, value)| value.trim());
        if description
            .vars
            .iter()
            .any(|var| var.span == span && Some(&*var.value) == value)
        {
            continue;
        }
        report.once(&RULE, (winner, name), &node.name, || {
            let message = format!("`{}` never gets this `{name}`, since its submit description sets it too", node.name);
            let finding = RULE.at(span, message).also(winner, "this wins");
            match value {
                Some(_) => finding.help(format!("write `VARS ... APPEND`, or replace that line with `$({name}:default)` where it is used")),
                None => finding.help("remove one of the two"),
            }
        });
    }
}

fn check_repeats(description: &Description, report: &mut Report) {
    const FEW: usize = 16;
    let vars = description.vars;
    let is_repeated = |at: usize| {
        vars[..at]
            .iter()
            .any(|earlier| earlier.name.eq_ignore_ascii_case(&vars[at].name))
    };
    if vars.len() <= FEW && !(1..vars.len()).any(is_repeated) {
        return;
    }
    let mut last = FxHashMap::<_, &Var>::default();
    for var in vars {
        let Some(earlier) = last.insert(var.name.to_ascii_lowercase(), var) else {
            continue;
        };
        let is_shared = description.is_for_all_nodes(var);
        let is_exception = description.is_for_all_nodes(earlier) && !is_shared;
        if is_exception || earlier.value == var.value {
            continue;
        }
        let node = &description.node.name;
        report.once(
            &RULE,
            (&var.name, is_shared.then_some(var.span), var.span.source),
            node,
            || {
                RULE.at(
                    var.span,
                    format!("`{}` is set twice for `{node}`", var.name),
                )
                .also(earlier.span, "this value is lost")
            },
        );
    }
}
