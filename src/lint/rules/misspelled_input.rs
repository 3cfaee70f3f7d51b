use crate::flow::{Access, path};
use crate::lint::near;
use crate::lint::prelude::*;
use crate::lint::supply::Need;

pub static RULE: Rule = Rule {
    name: "misspelled-input",
    severity: Severity::Error,
    summary: "An input's name is nearly that of an earlier node's output.",
    explanation: "\
The input does not exist, so the job goes on hold once its ancestors have run. Correct one of the
two names; a `VARS` value used by both nodes keeps them alike.

If an earlier job could bring the file without naming it, this is a warning, given only when
nothing reads the similar output.",
    checks: &[],
};

pub fn find(context: &Context, need: Need, writes: &[&Access]) -> Option<Finding> {
    let path_of = |write: &Access| context.flow.path(write.file);
    let name = path::name(need.path);
    let beside = writes
        .iter()
        .filter(|write| path::parent(path_of(write)) == path::parent(need.path));
    let names = beside.clone().map(|write| path::name(path_of(write)));
    let meant = near::nearest(name, names.filter(|other| !near::same_series(name, other)))?;
    let write = beside
        .into_iter()
        .find(|write| path::name(path_of(write)) == meant)?;
    let (reader, writer) = (context.name(need.node), context.name(write.node));
    let message = format!(
        "`{reader}` reads `{}`, but `{writer}` makes `{}`",
        need.path,
        path_of(write)
    );
    Some(
        RULE.at(need.span, message)
            .also(write.span, "the similar output")
            .suggest(Some(meant)),
    )
}
