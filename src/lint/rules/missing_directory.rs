use rustc_hash::FxHashSet;

use crate::flow::path;
use crate::lint::absence;
use crate::lint::notes::{MissingDirectory, Notes};
use crate::lint::prelude::*;
use crate::lint::supply::{Moment, Need, Supply};
use crate::syntax::{Text, Version};
use crate::workflow::boolean;
use crate::workflow::{Transfer, Value};

pub static RULE: Rule = Rule {
    name: "missing-directory",
    severity: Severity::Error,
    summary: "A directory that HTCondor will not create does not exist.",
    explanation: "\
A node's `DIR` and a job's `initialdir` must exist. So must the directory of `output` and `error`
when the job writes there directly: when it streams, or runs without file transfer (a warning under
`IF_NEEDED`). File transfer creates directories itself. Before HTCondor 24.12, a `log` in a missing
directory is silently dropped.

Git keeps no empty directory: commit a `.keep` file, or make the directory in a PRE script.",
    checks: &[Check::Note(note), Check::Workflow(check)],
};

const CREATES_LOG_DIRECTORIES: Version = Version(24, 12, 0);

fn note(queued: &Queued, notes: &mut Notes) {
    let job = queued.job;
    let mut need = |dir: Text, value: &Value, noun, certain| {
        let is_missing = queued.entry(&dir) == Entry::Missing;
        let is_repeated = notes
            .missing_directories
            .last()
            .is_some_and(|last| last.node == queued.id && last.dir == dir);
        if is_missing && !is_repeated {
            let (node, span) = (queued.id, value.span);
            notes.missing_directories.push(MissingDirectory {
                node,
                dir,
                span,
                noun,
                certain,
            });
        }
        is_missing
    };
    // A schedd that creates the log's directory may create those above it too.
    let nested = |value: &Option<Value>| {
        let value = value.as_ref().filter(|value| value.text.contains('/'))?;
        Some(Text::from(path::parent(&queued.resolve(&value.text))?))
    };
    if let Some(dir) = &job.initialdir
        && need(queued.resolve("."), dir, "initialdir", true)
    {
        return;
    }
    let log_dir = nested(&job.log);
    let creates = queued.workflow.request.version >= CREATES_LOG_DIRECTORIES;
    if let (Some(dir), Some(log), false) = (&log_dir, &job.log, creates) {
        need(dir.clone(), log, "directory for the `log`", false);
    }
    for (stream, command, noun) in [
        (&job.stdout, "stream_output", "directory for the `output`"),
        (&job.stderr, "stream_error", "directory for the `error`"),
    ] {
        let Some(value) = stream.as_ref().filter(|value| value.text.contains('/')) else {
            continue;
        };
        let streams = job
            .command(command)
            .is_some_and(|value| boolean(&value.text) == Some(true));
        if queued.always_transfers() && !streams {
            continue;
        }
        let is_created = |dir: &Text| {
            creates
                && log_dir
                    .as_ref()
                    .is_some_and(|log_dir| path::within(log_dir, dir).is_some())
        };
        if let Some(dir) = nested(stream).filter(|dir| !is_created(dir)) {
            need(
                dir,
                value,
                noun,
                streams || job.transfer != Transfer::IfNeeded || !crate::flow::transfers(job),
            );
        }
    }
}

fn check(context: &Context, report: &mut Report) {
    let mut present = FxHashSet::default();
    for id in context.nodes() {
        let node = context.workflow.node(id);
        if node.dir.is_empty() || present.contains(&node.dir) {
            continue;
        }
        let dir = context.disk.resolve("", &node.dir);
        if context.disk.entry(&dir) == Entry::Missing {
            let need = Need {
                directory: true,
                ..Need::new(id, &dir, node.span, Moment::PreScript)
            };
            absence::report(context, report, need, &RULE, "DIR");
        } else {
            present.insert(&node.dir);
        }
    }
    for missing in &context.notes.missing_directories {
        let need = Need {
            directory: true,
            ..Need::new(missing.node, &missing.dir, missing.span, Moment::Job)
        };
        if missing.certain {
            absence::report(context, report, need, &RULE, missing.noun);
        } else if need.supply(context) == Supply::Nothing {
            report.once(&RULE, (need.span, false), need.path, || {
                let message = format!("the {}, `{}`, does not exist", missing.noun, need.path);
                RULE.at(need.span, message)
                    .help("create it; HTCondor does so only when it transfers the file")
                    .certain(false)
            });
        }
    }
}
