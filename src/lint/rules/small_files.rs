use crate::flow::Kind;
use crate::lint::disk::WALK_LIMIT;
use crate::lint::prelude::*;
use crate::lint::rules::software_environment::is_environment;
use crate::lint::tally::bytes;

pub static RULE: Rule = Rule {
    name: "small-files",
    severity: Severity::Advice,
    summary: "A directory of 500 or more small files is transferred file by file.",
    explanation: "\
Each file costs a round trip and several file system operations at both ends, far more than its
bytes. `condor-locality submit` sends such a tree as one tarball. Without it, pack the tree with
`tar` and unpack it in the job.",
    checks: &[Check::Workflow(check)],
};

const MANY_FILES: u64 = 500;
const SMALL_BYTES: u64 = 1 << 20;

fn check(context: &Context, report: &mut Report) {
    let flow = &context.flow;
    let is_candidate =
        |&file: &_| flow.writers(file).len() == 0 || flow.learned_size(file).is_some();
    for dir in flow.files().filter(is_candidate) {
        let reads = flow.readers(dir).filter(|read| read.kind == Kind::Input);
        let Some(first) = reads.clone().next().or(flow.writers(dir).next()) else {
            continue;
        };
        let (files, total) = match flow.learned_size(dir) {
            Some(size) => (size.files.unwrap_or(1).into(), size.bytes),
            None if flow.writers(dir).len() == 0 && context.entry(dir) == Entry::Directory => {
                (context.tree(dir).files, context.tree(dir).bytes)
            }
            None => continue,
        };
        let path = flow.path(dir);
        if files < MANY_FILES || total / files > SMALL_BYTES || is_environment(context.disk, path) {
            continue;
        }
        report.once(&RULE, first.span, path, || {
            let least = if context.tree(dir).entries >= WALK_LIMIT { "at least " } else { "" };
            let transfers = files * (reads.count() + flow.writers(dir).len()) as u64;
            let message = format!("`{path}` holds {least}{files} files ({}), which makes {transfers} separate transfers", bytes(total));
            RULE.at(first.span, message).help("send one tarball; `condor-locality submit` packs it for you")
        });
    }
}
