use itertools::Itertools;

use crate::flow::{Access, Kind, Mode, Traits, path};
use crate::lint::prelude::*;
use crate::syntax::Span;
use crate::workflow::NodeKind;

pub static RULE: Rule = Rule {
    name: "concurrent-writers",
    severity: Severity::Error,
    summary: "Two jobs that can run at once write the same file.",
    explanation: "\
Whichever ends last overwrites the other's result, and DAGMan still reports success. Put `$(JOB)`
or `$(Process)` in the name, remap it, give each job its own `initialdir`, or order the nodes.

It is a warning for `output` and `error` files that are named like logs and that no node reads, for
a name that may be a directory (those merge), and where a POST script may move the file away. Jobs
may share an event `log`. Two sub-DAGs of one file collide too, on its lock and rescue files.",
    checks: &[Check::Workflow(check), Check::Workflow(check_subdags)],
};

fn check(context: &Context, report: &mut Report) {
    let flow = &context.flow;
    for file in flow.files().filter(|&file| flow.writers(file).len() > 1) {
        let in_graph =
            |write: &&Access| matches!(context.workflow.node(write.node).kind, NodeKind::Job);
        let writes = flow.writers(file).filter(|write| context.runs(write.node));
        let per_node = flow.has_cluster(file);
        // In the graph's order, writers are all ordered if each neighbouring pair is.
        let in_node = writes
            .clone()
            .tuple_windows()
            .filter(|(a, b): &(&Access, &Access)| a.node == b.node && a.process != b.process);
        let across = writes.filter(in_graph).tuple_windows();
        let across = across
            .filter(|(a, b): &(&Access, &Access)| !per_node && context.unordered(a.node, b.node));
        let mut clashes = in_node
            .chain(across)
            .filter(|(a, b)| !is_managed(context, a, b))
            .peekable();
        let is_listed = flow
            .writers(file)
            .all(|write| write.kind == Kind::Output || write.kind == Kind::Remapped);
        let is_merged = || {
            context.is_directory(file)
                || is_listed
                    && !context.is_plain_file(file)
                    && is_named_like_a_directory(flow.path(file))
        };
        if clashes.peek().is_none() || is_merged() || flow.path(file).starts_with("/dev/") {
            continue;
        }
        for (a, b) in clashes {
            let subject = if a.node == b.node {
                context.name(b.node)
            } else {
                flow.path(file)
            };
            let mistake = (
                a.span,
                b.span,
                a.node == b.node,
                flow.readers(file).len() > 0,
                is_named_like_a_log(flow.path(file)),
            );
            report.once_between(&RULE, mistake, [a.node, b.node], subject, || {
                describe(context, a, b)
            });
        }
    }
}

/// The nodes take turns, and each either builds on the file or has a script to move it away.
fn is_managed(context: &Context, a: &Access, b: &Access) -> bool {
    let keeps = |write: &Access| {
        context.flow.reads(write.node, write.file)
            || context.flow.traits(write.node).any(Traits::POST_SCRIPT)
    };
    a.node != b.node && context.take_turns(a.node, b.node) && keeps(a) && keeps(b)
}

fn is_named_like_a_directory(file: &str) -> bool {
    let name = path::name(file).to_ascii_lowercase();
    let mut words = name.split(|c: char| !c.is_ascii_alphabetic());
    let usual = ["d", "data", "out", "output", "tmp", "work"];
    words.any(|word| word.ends_with('s') || word.ends_with("dir") || usual.contains(&word))
}

fn is_named_like_a_log(file: &str) -> bool {
    let mut words = file.split(|c: char| !c.is_ascii_alphabetic());
    let logs = ["out", "err", "log", "stdout", "stderr", "output", "error"];
    match path::extension(file) {
        Some(extension) if logs.contains(&extension) => true,
        Some(_) => words.any(|word| ["log", "logs", "stdout", "stderr"].contains(&word)),
        None => words.any(|word| logs.contains(&word) || word == "logs"),
    }
}

fn describe(context: &Context, a: &Access, b: &Access) -> Finding {
    let file = context.flow.path(a.file);
    let (first, second) = (context.name(a.node), context.name(b.node));
    let certain = is_certain(context, a, b) && is_certain(context, b, a);
    let finding = if a.node == b.node {
        let message = format!("several jobs of `{first}` write `{file}`, so only one's is kept");
        let finding = RULE
            .at(naming_line(context, b), message)
            .help("put `$(Process)` in the name, or in a remap of it");
        match context.job(b.node, b.process) {
            Some(job) => finding.also(job.span, "queues the jobs"),
            None => finding,
        }
    } else {
        let message = format!(
            "`{first}` and `{second}` can run at once and both write `{file}`, so only one's is kept"
        );
        let finding = RULE
            .at(naming_line(context, b), message)
            .help("put `$(JOB)` in the name or in a remap of it, or order the nodes");
        let declared = |write: &Access| context.workflow.node(write.node).span;
        match a.span == b.span {
            true => finding
                .also(declared(a), "one writer")
                .also(declared(b), "the other"),
            false => finding.also(naming_line(context, a), format!("`{first}` writes it")),
        }
    };
    finding.certain(certain)
}

/// The remap that puts an output there, else the line that lists it.
fn naming_line(context: &Context, write: &Access) -> Span {
    let remap = context.job(write.node, write.process).and_then(|job| {
        let dir = context.initial_dir(write.node, &job);
        let mut targets = job.remaps.iter().map(|(_, target)| target);
        targets
            .find(|target| {
                context.disk.resolve(&dir, &target.text) == context.flow.path(write.file)
            })
            .map(|target| target.span)
    });
    remap.unwrap_or(write.span)
}

fn is_certain(context: &Context, write: &Access, other: &Access) -> bool {
    let (file, control) = (
        context.flow.path(write.file),
        context.workflow.node(write.node).control(),
    );
    if write.node != other.node && (control.post.is_some() || control.pre_skip.is_some()) {
        return false;
    }
    let Some(job) = context.job(write.node, write.process) else {
        return false;
    };
    let is_read = context.flow.readers(write.file).len() > 0;
    match write.kind {
        Kind::Stdout => {
            is_read
                || !is_named_like_a_log(file)
                || job.outputs.is_some_and(|listed| listed.is_empty())
        }
        Kind::Stderr => is_read,
        // On a shared file system, outputs are neither flattened nor remapped.
        _ if context.flow.traits(write.node).any(Traits::IN_PLACE) => {
            let dir = context.initial_dir(write.node, &job);
            let in_place = job
                .outputs
                .iter()
                .flatten()
                .any(|output| context.disk.resolve(&dir, &output.text) == file);
            in_place && context.is_plain_file(write.file)
        }
        Kind::Remapped => is_read || write.span == other.span && context.is_plain_file(write.file),
        _ => context.is_plain_file(write.file),
    }
}

fn check_subdags(context: &Context, report: &mut Report) {
    let flow = &context.flow;
    let is_subdag = |access: &&Access| {
        access.kind == Kind::Description
            && context.workflow.node(access.node).kind == NodeKind::Subdag
            && context.runs(access.node)
    };
    let subdags = context
        .nodes()
        .filter(|&node| flow.traits(node).any(Traits::UNSEEN));
    let files = subdags
        .flat_map(|node| flow.of_node(node))
        .filter(is_subdag)
        .map(|access| access.file);
    for file in files.unique() {
        let mut pairs = flow
            .of_file(file, Mode::Mention)
            .filter(is_subdag)
            .tuple_windows();
        let overlap = |(a, b): &(&Access, &Access)| {
            context.unordered(a.node, b.node) && !context.take_turns(a.node, b.node)
        };
        if let Some((a, b)) = pairs.find(overlap) {
            let message = format!(
                "two sub-DAGs can run `{}` at once, and would share its lock, log and rescue files",
                flow.path(file)
            );
            report.add(
                RULE.at(b.span, message)
                    .also(a.span, "the other")
                    .help("give each its own copy of the file, or use SPLICE"),
            );
        }
    }
}
