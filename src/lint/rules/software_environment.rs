use crate::flow::{Kind, Mode, path};
use crate::lint::disk::Disk;
use crate::lint::prelude::*;
use crate::lint::tally::{Tally, bytes};

pub static RULE: Rule = Rule {
    name: "software-environment",
    severity: Severity::Advice,
    summary: "A conda or Python environment is sent file by file, or loaded from a shared file system.",
    explanation: "\
An environment is thousands of small files, and every job opens many of them as it starts. Pack it
(`conda pack`, `venv-pack`), build a container image, or publish it on CVMFS. With the directory
under `stage` in `locality.yaml`, `condor-locality submit` unpacks it once on each machine.

For a shared file system, the rule counts from ten jobs.",
    checks: &[Check::Workflow(check_sent), Check::Workflow(check_shared)],
};

const MANY_JOBS: u64 = 10;

pub fn is_environment(disk: &Disk, dir: &str) -> bool {
    let has = |mark| {
        !matches!(
            disk.entry(&format!("{dir}/{mark}")),
            Entry::Missing | Entry::Unknown
        )
    };
    path::name(dir) == "site-packages" || path::ENVIRONMENT_MARKS.into_iter().any(has)
}

/// For a path that may exist only on the pool.
fn is_named_like_one(dir: &str) -> bool {
    let name = path::name(dir);
    let starts = ["miniconda", "anaconda", "miniforge", "mambaforge"];
    path::parent(dir).is_some_and(|parent| path::name(parent) == "envs")
        || ["venv", ".venv"].contains(&name)
        || starts.iter().any(|start| name.starts_with(start))
}

fn check_sent(context: &Context, report: &mut Report) {
    let flow = &context.flow;
    for dir in flow.files().filter(|&file| flow.writers(file).len() == 0) {
        let mut reads = flow.readers(dir).filter(|read| read.kind == Kind::Input);
        let Some(first) = reads.next() else { continue };
        let path = flow.path(dir);
        if context.entry(dir) == Entry::Directory && is_environment(context.disk, path) {
            report.once(&RULE, first.span, path, || {
                let (tree, jobs) = (context.tree(dir), 1 + reads.count() as u64);
                let message = format!(
                    "the environment `{path}` is sent as {} files ({}), {} over all jobs",
                    tree.files,
                    bytes(tree.bytes),
                    tree.files * jobs
                );
                RULE.at(first.span, message)
                    .help("pack it into a tarball or a container image, or publish it on CVMFS")
            });
        }
    }
}

fn check_shared(context: &Context, report: &mut Report) {
    let flow = &context.flow;
    let mut tally = Tally::default();
    let is_in_bin = |path: &str| {
        path.ends_with("/bin") || path.contains("/bin/") || path.contains("/site-packages")
    };
    let programs = flow
        .files()
        .filter(|&file| flow.writers(file).len() == 0 && is_in_bin(flow.path(file)))
        .flat_map(|file| {
            let uses = flow.readers(file).chain(flow.of_file(file, Mode::Mention));
            let uses = uses.filter(|access| {
                matches!(
                    access.kind,
                    Kind::Executable | Kind::Environment | Kind::Argument
                )
            });
            uses.clone()
                .next()
                .map(|first| (flow.path(file), first.span, uses.count() as u64))
        });
    let remote = context
        .notes
        .remote_programs
        .iter()
        .map(|(path, &(span, jobs))| (&**path, span, jobs));
    for (program, span, jobs) in programs
        .chain(remote)
        .filter(|(path, ..)| !path.starts_with("/cvmfs/"))
        .take(10_000)
    {
        let mut dirs = path::above(program).take_while(|dir| dir.len() > 1);
        let Some(dir) =
            dirs.find(|dir| is_named_like_one(dir) || is_environment(context.disk, dir))
        else {
            continue;
        };
        let is_staged = context
            .settings
            .stage
            .iter()
            .any(|tree| path::within(dir, &context.disk.resolve("", tree)).is_some());
        let is_sent = flow
            .find(dir)
            .is_some_and(|dir| flow.readers(dir).len() > 0);
        if jobs >= MANY_JOBS && !is_staged && !is_sent {
            tally.add(dir, (span, jobs), 0);
        }
    }
    for (dir, sum) in tally.sums() {
        let ((span, jobs), tree) = (sum.first, context.disk.tree(dir));
        let size = match tree.files {
            0 => String::new(),
            files => format!(" ({files} files, {})", bytes(tree.bytes)),
        };
        let finding = RULE.at(
            span,
            format!("{jobs} jobs load the environment `{dir}`{size} from a shared file system"),
        );
        report.add(finding.help("list it under `stage` in locality.yaml, or publish it on CVMFS"));
    }
}
