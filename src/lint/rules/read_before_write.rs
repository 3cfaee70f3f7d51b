use std::iter::successors;

use crate::flow::{Access, Kind, Mode, path};
use crate::lint::context::WRITERS_EXAMINED;
use crate::lint::prelude::*;
use crate::lint::supply::{Need, Supply};
use crate::workflow::CLUSTER;

pub static RULE: Rule = Rule {
    name: "read-before-write",
    severity: Severity::Error,
    summary: "A node reads a file, but does not come after the node that writes it.",
    explanation: "\
DAGMan orders nodes by `PARENT` lines alone. Without one, the reader may start first: it goes on
hold, or reads a copy that an earlier run left, and the result depends on timing. Add the
dependency.

It is a warning where an old copy is on disk, where a script or automatic outputs could supply the
file, and where a node fills a directory that another reads.",
    checks: &[
        Check::Workflow(check_races),
        Check::Workflow(check_directories),
    ],
};

/// Reports a file that is not there in time although some node makes it.
pub fn explains(context: &Context, report: &mut Report, need: Need, supply: Supply) -> bool {
    let certain = supply == Supply::Nothing;
    // A directory that jobs work in is not made by their outputs.
    if need.directory && need.access.is_none() {
        return false;
    }
    // That a node returns the directory around a file is weak evidence.
    let holders = successors(Some(need.path), |dir| path::parent(dir).filter(|_| certain));
    let holders = holders.filter_map(|path| context.flow.find(path));
    let writes = holders
        .flat_map(|file| context.flow.writers(file))
        .chain(context.writes_under(need.path));
    let is_other_job = |write: &&Access| {
        let other_process = need
            .access
            .is_some_and(|read| read.process != write.process);
        write.kind != Kind::Log && (write.node != need.node || other_process)
    };
    // A later node that updates the file, or logs beside it, is not its source.
    let is_source = |write: &&Access| {
        let is_log = matches!(write.kind, Kind::Stdout | Kind::Stderr)
            && context.flow.path(write.file) != need.path;
        let needs_it_too = write.node != need.node
            && need
                .access
                .is_some_and(|read| context.flow.reads(write.node, read.file));
        !is_log && !needs_it_too
    };
    let Some(write) = writes
        .take(WRITERS_EXAMINED)
        .filter(is_other_job)
        .find(is_source)
    else {
        return false;
    };
    let is_later = context.runs_before(need.node, write.node) == Some(true);
    if !certain && is_later {
        return false;
    }
    report.once(&RULE, (need.span, certain), context.name(need.node), || {
        let (reader, writer, file) = (context.name(need.node), context.name(write.node), need.path);
        let (message, help) = if context.workflow.node(write.node).done {
            let message = format!(
                "`{reader}` reads `{file}`, which is not there, and `{writer}` is marked DONE"
            );
            (
                message,
                format!("remove the DONE mark, so that `{writer}` makes it again"),
            )
        } else if file.contains(CLUSTER) {
            let message = format!(
                "`{reader}` reads `{file}`, but `{writer}` makes it under another cluster number"
            );
            (
                message,
                "name the file after something that both nodes share, such as a VARS value".into(),
            )
        } else if write.node == need.node {
            let message =
                format!("one job of `{reader}` reads `{file}`, which another of its jobs makes");
            (
                message,
                "the jobs of one node run at once; split it into two nodes".into(),
            )
        } else if is_later {
            let message =
                format!("`{reader}` reads `{file}`, but `{writer}` makes it only afterwards");
            (
                message,
                format!("`{writer}` must be an ancestor of `{reader}`, not a descendant"),
            )
        } else {
            let message = format!(
                "`{reader}` reads `{file}`, but does not wait for `{writer}`, which makes it"
            );
            (message, format!("add `PARENT {writer} CHILD {reader}`"))
        };
        RULE.at(need.span, message)
            .also(write.span, format!("`{writer}` makes it"))
            .help(help)
            .certain(certain)
    });
    true
}

/// The file is there, but a node that is neither before nor after the reader replaces it.
fn check_races(context: &Context, report: &mut Report) {
    let flow = &context.flow;
    for file in flow.files().filter(|&file| flow.writers(file).len() > 0) {
        let mut later = flow.writers(file).peekable();
        for read in flow.readers(file).filter(|read| context.runs(read.node)) {
            let position = flow.ancestry.position(read.node);
            while later
                .next_if(|write| flow.ancestry.position(write.node) <= position)
                .is_some()
            {}
            // Writers that race one another are another rule's, so the two nearest will do.
            let earlier = flow.before(file, Mode::Write, read.node);

            let mut nearest = earlier.rev().take(1).chain(later.peek().copied());
            let races = |write: &&Access| {
                context.runs(write.node) && context.unordered(write.node, read.node)
            };
            let Some(write) = nearest.find(races) else {
                continue;
            };
            let need = Need::of(context, read);
            let is_made = need.is_declared(context);
            let also_writes = || {
                flow.of_node(read.node)
                    .iter()
                    .take(WRITERS_EXAMINED)
                    .any(|own| own.file == file && own.kind.mode() == Mode::Write)
            };
            if need.path.contains(CLUSTER)
                || !is_made && context.entry(file) == Entry::Missing
                || also_writes()
            {
                continue;
            }
            let is_replaced = is_made || context.flow.reads(write.node, file);
            let certain =
                is_replaced && write.kind != Kind::Remapped && context.is_plain_file(file);
            report.once(&RULE, (read.span, certain), context.name(read.node), || {
                let (reader, writer) = (context.name(read.node), context.name(write.node));
                let message = format!(
                    "`{reader}` reads the old or the new `{}`, depending on when `{writer}` ends",
                    need.path
                );
                let finding = RULE
                    .at(read.span, message)
                    .also(write.span, format!("`{writer}` writes it"));
                finding
                    .help(format!(
                        "add `PARENT {writer} CHILD {reader}`, or the reverse"
                    ))
                    .certain(certain)
            });
        }
    }
}

fn check_directories(context: &Context, report: &mut Report) {
    let flow = &context.flow;
    let unwritten = flow
        .files()
        .filter(|&file| flow.readers(file).len() > 0 && flow.writers(file).len() == 0);
    for dir in unwritten.filter(|&file| context.entry(file) == Entry::Directory) {
        let writes = context.writes_under(flow.path(dir)).iter();
        let results = writes.filter(|write| matches!(write.kind, Kind::Output | Kind::Remapped));
        let results: Vec<_> = results
            .filter(|write| context.runs(write.node) && !context.flow.reads(write.node, dir))
            .collect();
        for read in flow.readers(dir).filter(|read| context.runs(read.node)) {
            if let Some(write) = results
                .iter()
                .find(|write| context.unordered(write.node, read.node))
            {
                let (reader, writer) = (context.name(read.node), context.name(write.node));
                report.once(&RULE, (read.span, false), reader, || {
                    let message = format!("`{reader}` reads the directory `{}`, but does not wait for `{writer}`, which adds to it", flow.path(dir));
                    let finding = RULE.at(read.span, message).also(write.span, format!("arrives as `{}`", flow.path(write.file)));
                    finding.help(format!("add `PARENT {writer} CHILD {reader}`")).certain(false)
                });
            }
        }
    }
}
