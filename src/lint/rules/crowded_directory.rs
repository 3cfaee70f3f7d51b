use crate::flow::{Kind, Traits, path};
use crate::lint::prelude::*;
use crate::lint::tally::Tally;

pub static RULE: Rule = Rule {
    name: "crowded-directory",
    severity: Severity::Advice,
    summary: "Many jobs write into one shared directory.",
    explanation: "\
A network file system serialises changes to one directory, so its writers queue behind one another,
and listing it slows down for everyone. The rule counts from 200 jobs that write there directly, or
1,000 whose files are transferred there, and skips files known to be large.

Spread the files over subdirectories or return one tarball per job. With the directory under
`bundle` in `locality.yaml`, `condor-locality submit` has each job write locally and move its files
at the end.",
    checks: &[Check::Workflow(check)],
};

const MANY_DIRECT_JOBS: u64 = 200;
const MANY_JOBS: u64 = 1_000;
const SMALL_BYTES: u64 = 10 << 20;

fn check(context: &Context, report: &mut Report) {
    let flow = &context.flow;
    let mut tally = Tally::default();
    let mut dirs = Vec::new();
    for node in context.nodes() {
        let is_direct = flow.traits(node).any(Traits::IN_PLACE);
        for job in flow.of_node(node).chunk_by(|a, b| a.process == b.process) {
            dirs.clear();
            for access in job {
                let file = flow.path(access.file);
                let is_argument =
                    access.kind == Kind::OutputArgument && (is_direct || file.starts_with('/'));
                let is_write = matches!(
                    access.kind,
                    Kind::Output | Kind::Remapped | Kind::Stdout | Kind::Stderr
                );
                if !is_argument && !is_write
                    || flow.is_url(access.file)
                    || context
                        .expected_bytes(access.file)
                        .is_some_and(|size| size > SMALL_BYTES)
                {
                    continue;
                }
                let names_a_directory = is_argument
                    && (access.trailing_slash
                        || path::extension(file).is_none()
                            && flow.of_file(access.file, access.kind.mode()).len() > 1);
                let dir = if names_a_directory {
                    file
                } else {
                    path::parent(file).unwrap_or(".")
                };
                if !dirs.contains(&dir) && dirs.len() < 16 {
                    dirs.push(dir);
                    tally.add(
                        dir,
                        access.span,
                        u64::from(is_argument || context.notes.never_transfers.contains(&node)),
                    );
                }
            }
        }
    }
    for (dir, sum) in tally
        .sums()
        .filter(|(_, sum)| sum.count >= MANY_JOBS || sum.amount >= MANY_DIRECT_JOBS)
    {
        if dir != "/dev"
            && !context
                .settings
                .bundle
                .iter()
                .any(|pattern| pattern.matches_path(dir))
        {
            let place = if dir == "." {
                "the workflow's own directory".into()
            } else {
                format!("`{dir}`")
            };
            let finding = RULE.at(
                sum.first,
                format!(
                    "{} jobs each write at least one file into {place}",
                    sum.count
                ),
            );
            report.add(finding.help("spread the files over subdirectories, or list the directory under `bundle` in locality.yaml"));
        }
    }
}
