use crate::flow::{Access, Kind, path};
use crate::lint::prelude::*;
use crate::lint::supply::Need;

pub static RULE: Rule = Rule {
    name: "misplaced-input",
    severity: Severity::Error,
    summary: "An earlier node makes the file, but it arrives somewhere else.",
    explanation: "\
An output arrives in its own job's `initialdir`, under its last component alone: `out/a.dat` comes
back as `a.dat`. `transfer_output_remaps` then moves it. The reader looks in its own `initialdir`,
finds nothing and goes on hold.

Read the file where it arrives, or put it where it is read with a remap or
`preserve_relative_paths = true`.",
    checks: &[],
};

/// The writes at which remaps are looked at, since each costs an evaluation.
const EXAMINED: usize = 16;

pub fn find(context: &Context, need: Need, writes: &[&Access]) -> Option<Finding> {
    let (name, flow) = (path::name(need.path), &context.flow);
    let tops: Vec<&str> = need.path.split('/').collect();
    let same_name = writes
        .iter()
        .filter(|write| path::name(flow.path(write.file)) == name);
    let mut candidates = same_name.take(1).chain(writes.iter().take(EXAMINED));
    candidates.find_map(|write| {
        let job = context.job(write.node, write.process)?;
        let (dir, arrival) = (context.initial_dir(write.node, &job), flow.path(write.file));
        let leads_here = |from: &str| context.disk.resolve(&dir, &job.destination(from)) == arrival;
        let remap = job.remaps.iter().find(|(from, _)| tops.contains(&path::name(from)) && leads_here(from));
        let mut listed = job.outputs.iter().flatten();
        let flattened = listed.any(|output| output.text.contains('/') && path::name(&output.text) == name);
        let (span, help) = match remap {
            _ if arrival == need.path => return None,
            Some((_, target)) => (target.span, "read it where the remap puts it"),
            None if path::name(arrival) != name => return None,
            None if flattened && !job.preserve_relative_paths => (
                write.span,
                "an output loses its directories; remap it, or set `preserve_relative_paths = true`",
            ),
            None => (write.span, "each job's paths start from its own DIR and `initialdir`"),
        };
        let (reader, writer) = (context.name(need.node), context.name(write.node));
        let message = format!("`{reader}` reads `{}`, but `{writer}` delivers `{arrival}`", need.path);
        Some(RULE.at(need.span, message).also(span, format!("arrives as `{arrival}`")).help(help))
    })
}

/// An output `dir/` brings back what is in the directory, without the directory.
pub fn unwrapped(context: &Context, need: Need, earlier: &[&Access]) -> Option<Finding> {
    let arrivals = earlier.iter().filter(|access| {
        access.kind == Kind::Unlisted && context.notes.returns_trees.contains(&access.node)
    });
    arrivals.take(EXAMINED).find_map(|arrival| {
        let job = context.job(arrival.node, arrival.process)?;
        let dir = context.initial_dir(arrival.node, &job);
        let holds_it =
            |text: &str| path::within(need.path, &context.disk.resolve(&dir, text)).is_some();
        let mut trees = job
            .outputs
            .iter()
            .flatten()
            .filter(|output| output.text.ends_with('/'));
        let is_plain =
            job.remaps.is_empty() && !job.preserve_relative_paths && trees.clone().count() == 1;
        let output =
            trees.find(|output| is_plain && holds_it(&output.text) && output.text != "./")?;
        let (reader, writer) = (context.name(need.node), context.name(arrival.node));
        let message = format!(
            "`{reader}` reads `{}`, but `{writer}` returns only the contents of `{}`",
            need.path, output.text
        );
        Some(
            RULE.at(need.span, message)
                .also(output.span, "the contents arrive in `initialdir`")
                .help("drop the trailing slash to return the directory itself"),
        )
    })
}
