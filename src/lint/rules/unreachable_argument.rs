use crate::flow::{Kind, Traits, path};
use crate::lint::prelude::*;
use crate::lint::supply::Need;
use crate::workflow::is_url;

pub static RULE: Rule = Rule {
    name: "unreachable-argument",
    severity: Severity::Warning,
    summary: "An argument names a file that will not be at that path in the job's directory.",
    explanation: "\
With file transfer, a job sees only what is sent. An input listed as `data/a.csv` arrives as
`a.csv`, so the argument `data/a.csv` finds nothing; use the last component, or set
`preserve_relative_paths = true`. An earlier node's output is not sent at all unless
`transfer_input_files` lists it.",
    checks: &[Check::Job(check_flattened), Check::Workflow(check_unsent)],
};

fn check_flattened(queued: &Queued, report: &mut Report) {
    let job = queued.job;
    if job.preserve_relative_paths
        || !queued.always_transfers()
        || job.inputs.len() * job.arguments.len() > 10_000
    {
        return;
    }
    let is_nested = |text: &str| {
        text.trim_start_matches("./")
            .trim_end_matches('/')
            .contains('/')
    };
    for input in job.inputs.iter().filter(|input| is_nested(&input.text)) {
        let text = &*input.text;
        let names_it = |argument: &str| {
            argument
                .strip_suffix(text)
                .is_some_and(|flag| flag.is_empty() || flag.ends_with('='))
        };
        let Some(argument) = job
            .arguments
            .iter()
            .find(|argument| names_it(&argument.text))
        else {
            continue;
        };
        let is_sent_whole = job
            .inputs
            .iter()
            .any(|dir| path::within(text, &dir.text).is_some_and(|rest| !rest.is_empty()));
        if !text.starts_with('/') && !text.ends_with('/') && !is_url(text) && !is_sent_whole {
            queued.report(report, &RULE, argument.span, || {
                let message = format!(
                    "the arguments name `{text}`, but it arrives as `{}`",
                    path::name(text)
                );
                let finding = RULE
                    .at(argument.span, message)
                    .also(input.span, "sent without its directory");
                finding.help("use the last component, or set `preserve_relative_paths = true`")
            });
        }
    }
}

fn check_unsent(context: &Context, report: &mut Report) {
    let flow = &context.flow;
    let sandboxed = context.nodes().filter(|&node| {
        !flow
            .traits(node)
            .any(Traits::IN_PLACE | Traits::UNKNOWN_PATHS)
    });
    for mention in sandboxed
        .flat_map(|node| flow.of_node(node))
        .filter(|access| access.kind == Kind::Argument)
    {
        let (file, node) = (flow.path(mention.file), mention.node);
        let Some(write) = flow
            .writers(mention.file)
            .next()
            .filter(|write| write.node != node)
        else {
            continue;
        };
        // The file may be inside a directory or an archive that is sent, or be the job's own output.
        let could_hold_it = |other: &crate::flow::Access| {
            let extension = path::extension(flow.path(other.file));
            let is_bundle = extension
                .is_none_or(|end| ["tar", "gz", "tgz", "zip", "xz", "bz2", "zst"].contains(&end));
            other.file == mention.file && other.kind != Kind::Argument
                || other.kind == Kind::Input && is_bundle
        };
        if file.starts_with('/')
            || is_url(file)
            || path::extension(file).is_none()
            || context.notes.absolute_arguments.contains_key(file)
            || flow.of_node(node).iter().take(1_000).any(could_hold_it)
            || !Need::of(context, mention).is_declared(context)
        {
            continue;
        }
        report.once(&RULE, mention.span, context.name(node), || {
            let message = format!(
                "the arguments of `{}` name `{file}`, but it is not sent to the job",
                context.name(node)
            );
            let finding = RULE.at(mention.span, message).also(
                write.span,
                format!("`{}` makes it", context.name(write.node)),
            );
            finding.help("add it to `transfer_input_files`")
        });
    }
}
