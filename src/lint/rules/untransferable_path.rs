use crate::flow::{Kind, Traits, path, transfers};
use crate::lint::prelude::*;
use crate::workflow::{Value, is_url};

pub static RULE: Rule = Rule {
    name: "untransferable-path",
    severity: Severity::Error,
    summary: "File transfer cannot handle a path, and holds the job.",
    explanation: "\
| Mistake | Remedy |
|---|---|
| A wildcard in `transfer_output_files` | Write into a directory and list that. |
| Outputs separated by spaces | Use commas. |
| A remap, `output` or `error` that names a directory | Add the file's name. |
| An input with `../` under `preserve_relative_paths` | Make it absolute, or move `initialdir` up. |
| A file written as `name/` | Drop the slash. |
| A symbolic link to a directory, at any depth of an input | Name its target. |",
    checks: &[Check::Job(check_job), Check::Workflow(check_inputs)],
};

fn check_job(queued: &Queued, report: &mut Report) {
    let job = queued.job;
    let mut refuse = |value: &Value, certain: bool, fault: &str| {
        queued.report(report, &RULE, (value.span, fault), || {
            RULE.at(value.span, format!("`{}` {fault}", value.text))
                .certain(certain)
        });
    };
    let is_directory = |stream: &&Value| {
        let could_be_one = || {
            !stream.text.contains('.')
                && queued.entry(&queued.resolve(&stream.text)) == Entry::Directory
        };
        stream.text.ends_with('/') || could_be_one()
    };
    for stream in job.stdout.iter().chain(&job.stderr).filter(is_directory) {
        refuse(stream, true, "is a directory; add a file name");
    }
    if !transfers(job) {
        return;
    }
    let certain = queued.always_transfers();
    for output in job.outputs.iter().flatten() {
        let text = &output.text;
        if text.contains('*') {
            refuse(
                output,
                certain,
                "is taken literally: outputs cannot have wildcards",
            );
        } else if text.contains(' ')
            && text
                .split_whitespace()
                .all(|word| path::extension(word).is_some())
        {
            refuse(
                output,
                certain,
                "is taken as one name: only commas separate outputs",
            );
        }
    }
    for (from, target) in &job.remaps {
        let is_directory = || match path::extension(&target.text) {
            _ if is_url(&target.text) => false,
            None => {
                target.text.ends_with('/')
                    || queued.entry(&queued.resolve(&target.text)) == Entry::Directory
            }
            Some(_) => false,
        };
        let mut outputs = job.outputs.iter().flatten();
        if path::extension(from).is_some() && is_directory() {
            let is_listed = outputs.any(|output| job.arrival_name(&output.text) == from);
            refuse(
                target,
                certain && is_listed,
                "is a directory, but a remap needs the file's whole new path",
            );
        }
    }
    let climbs = |input: &&Value| path::resolve("", "", &input.text).starts_with("../");
    for input in job
        .inputs
        .iter()
        .filter(|_| job.preserve_relative_paths)
        .filter(climbs)
    {
        refuse(
            input,
            certain,
            "leads out of the job's directory under `preserve_relative_paths`",
        );
    }
}

fn check_inputs(context: &Context, report: &mut Report) {
    let flow = &context.flow;
    for file in flow.files().filter(|&file| flow.writers(file).len() == 0) {
        for read in flow
            .readers(file)
            .filter(|read| read.kind == Kind::Input && context.runs(read.node))
        {
            let path = flow.path(file);
            let fault = match context.entry(file) {
                Entry::File { .. } if read.trailing_slash => {
                    format!("`{path}` is a file, but is written as a directory")
                }
                Entry::Directory => match &context.tree(file).directory_link {
                    Some(link) => format!(
                        "`{path}/{}` is a symbolic link to a directory, which HTCondor cannot send",
                        link.display()
                    ),
                    None if !read.trailing_slash && context.tree(file).is_link => {
                        format!(
                            "`{path}` is a symbolic link to a directory, which HTCondor cannot send"
                        )
                    }
                    None => continue,
                },
                _ => continue,
            };
            let unseen = flow.traits(read.node) | context.upstream(read.node);
            let certain = !unseen.any(Traits::OPAQUE);
            report.once(&RULE, (read.span, certain), path, || {
                RULE.at(read.span, fault).certain(certain)
            });
        }
    }
}
