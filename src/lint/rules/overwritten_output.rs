use itertools::Itertools;

use crate::flow::{Access, Kind, Mode, Traits};
use crate::lint::prelude::*;

pub static RULE: Rule = Rule {
    name: "overwritten-output",
    severity: Severity::Warning,
    summary: "A later node replaces an output that nothing has read.",
    explanation:
        "\
The first node's result is lost. Give the two outputs different names, or, if the second node is
meant to build on the first, list the file among its inputs.

The rule holds back where a script or a job on a shared file system could read the file in between.",
    checks: &[Check::Workflow(check)],
};

fn check(context: &Context, report: &mut Report) {
    let flow = &context.flow;
    for file in flow.files().filter(|&file| flow.writers(file).len() > 1) {
        let outputs = flow
            .writers(file)
            .filter(|write| write.kind == Kind::Output && context.runs(write.node));
        for (first, second) in outputs.tuple_windows::<(&Access, &Access)>() {
            let readers_before = |write: &Access| flow.before(file, Mode::Read, write.node).len();
            let own_read = usize::from(context.flow.reads(first.node, file));
            let is_read = context.flow.reads(second.node, file)
                || readers_before(second) > readers_before(first) + own_read;
            let unseen = flow.upstream(second.node) | flow.traits(second.node);
            if is_read
                || unseen.any(Traits::OPAQUE)
                || context.runs_before(first.node, second.node) != Some(true)
                || flow.has_cluster(file)
                || !context.is_plain_file(file)
                || context.is_in_an_input(file)
            {
                continue;
            }
            report.once(&RULE, (first.span, second.span), flow.path(file), || {
                let (early, late) = (context.name(first.node), context.name(second.node));
                let message = format!(
                    "`{late}` replaces the `{}` of `{early}`, which nothing has read",
                    flow.path(file)
                );
                let finding = RULE
                    .at(second.span, message)
                    .also(first.span, format!("`{early}` writes it"));
                finding.help(format!(
                    "rename one, or list it among the inputs of `{late}`"
                ))
            });
        }
    }
}
