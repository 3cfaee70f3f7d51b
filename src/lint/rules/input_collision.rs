use smallvec::SmallVec;

use crate::flow::{path, transfers};
use crate::lint::prelude::*;
use crate::syntax::Text;
use crate::workflow::Value;

pub static RULE: Rule = Rule {
    name: "input-collision",
    severity: Severity::Error,
    summary: "Two inputs arrive in a job's directory under one name.",
    explanation: "\
Inputs arrive under their last component, so `before/a.csv` and `after/a.csv` both become `a.csv`,
and one silently replaces the other. The executable, `input` and the contents of a `dir/` count too.

Set `preserve_relative_paths = true`, transfer the two directories whole, or rename a file. Under
`should_transfer_files = IF_NEEDED` it is a warning, since a shared file system hides the fault.",
    checks: &[Check::Job(check)],
};

fn check(queued: &Queued, report: &mut Report) {
    let job = queued.job;
    if job.inputs.is_empty() || !transfers(job) {
        return;
    }
    let executable = job.executable.iter().filter(|_| job.transfer_executable);
    let flat = executable
        .chain(&job.stdin)
        .map(|value| (path::name(&value.text), value));
    let listed = job
        .inputs
        .iter()
        .map(|value| (job.arrival_name(&value.text), value));
    let mut arrivals: SmallVec<[(&str, &Value); 8]> = listed.chain(flat).collect();
    arrivals.sort_by_key(|&(name, _)| name);
    if arrivals[0].0.is_empty() {
        check_contents(queued, report, &arrivals);
    }
    for pair in arrivals.windows(2) {
        let [(name, a), (other, b)] = *pair else {
            continue;
        };
        if name == other && !name.is_empty() && queued.is_known(name) {
            clash(
                queued,
                report,
                name,
                (a, source(queued, a)),
                (b, source(queued, b)),
            );
        }
    }
}

fn source(queued: &Queued, value: &Value) -> Text {
    match &queued.job.executable {
        Some(executable) if std::ptr::eq(executable, value) => {
            queued.disk.resolve(&queued.node.dir, &value.text)
        }
        _ => queued.resolve(&value.text),
    }
}

/// What a `dir/` holds now arrives beside the other inputs.
fn check_contents(queued: &Queued, report: &mut Report, arrivals: &[(&str, &Value)]) {
    let (dirs, files) = arrivals.split_at(arrivals.partition_point(|(name, _)| name.is_empty()));
    for (index, &(_, dir)) in dirs.iter().enumerate() {
        let dir_path = queued.resolve(&dir.text);
        let names = queued.names_in(&dir_path);
        let inside = |name: &str| (dir, queued.disk.resolve(&dir_path, name));
        for &(name, file) in files
            .iter()
            .filter(|(name, _)| names.binary_search(&Text::from(*name)).is_ok())
        {
            clash(
                queued,
                report,
                name,
                inside(name),
                (file, source(queued, file)),
            );
        }
        for &(_, other) in dirs[..index].iter().rev().take(16) {
            let other_path = queued.resolve(&other.text);
            if let Some(name) = queued.shared_name(&other_path, &dir_path) {
                clash(
                    queued,
                    report,
                    &name,
                    (other, queued.disk.resolve(&other_path, &name)),
                    inside(&name),
                );
            }
        }
    }
}

fn clash(queued: &Queued, report: &mut Report, name: &str, a: (&Value, Text), b: (&Value, Text)) {
    if a.1 == b.1 {
        return;
    }
    let entries = [queued.entry(&a.1), queued.entry(&b.1)];
    let is_file = entries
        .iter()
        .any(|entry| matches!(entry, Entry::File { .. }));
    // Directories of one name merge, which is harmless unless their contents collide.
    let inner = match entries {
        [Entry::Directory, Entry::Directory] => queued.shared_name(&a.1, &b.1),
        _ => None,
    };
    if entries.contains(&Entry::Directory) && !is_file && inner.is_none() {
        return;
    }
    let is_inner_file = |inner: &Text| {
        matches!(
            queued.entry(&format!("{}/{inner}", a.1)),
            Entry::File { .. }
        )
    };
    let is_file = is_file
        || inner
            .as_ref()
            .map_or(path::extension(name).is_some(), is_inner_file);
    let certain = is_file && queued.always_transfers();
    queued.report(report, &RULE, (a.0.span, b.0.span, certain), || {
        let inner = inner.map(|inner| format!("/{inner}")).unwrap_or_default();
        let message = format!(
            "`{}{inner}` and `{}{inner}` both arrive as `{name}{inner}`, so the job sees only one",
            a.1, b.1
        );
        let finding = RULE.at(a.0.span, message).also(b.0.span, "the other");
        finding
            .help("set `preserve_relative_paths = true`, or rename one")
            .certain(certain)
    });
}
