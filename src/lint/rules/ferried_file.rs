use crate::flow::Kind;
use crate::lint::prelude::*;
use crate::lint::tally::{Tally, bytes};

pub static RULE: Rule = Rule {
    name: "ferried-file",
    severity: Severity::Advice,
    summary: "A file of 100 MB or more travels from one job to the next through the access point.",
    explanation: "\
It crosses the access point's network link once on the way back and once more for each reader.
`condor-locality submit` runs such steps on one machine; if you do not need the file afterwards,
list it under `temporary` in `locality.yaml` and it need not travel at all.

Sizes come from `sizes` in the settings, from `condor-locality learn`, or from a copy on disk.",
    checks: &[Check::Workflow(check)],
};

const LARGE_BYTES: u64 = 100_000_000;

fn check(context: &Context, report: &mut Report) {
    let flow = &context.flow;
    let mut tally = Tally::default();
    for file in flow.files() {
        let mut reads = flow
            .readers(file)
            .filter(|read| matches!(read.kind, Kind::Input | Kind::Stdin));
        let (Some(write), Some(read)) = (flow.writers(file).next(), reads.next()) else {
            continue;
        };
        let path = flow.path(file);
        let is_temporary = || context.settings.is_temporary(path);
        if write.node == read.node
            || flow.is_url(file)
            || context.notes.never_transfers.contains(&read.node)
            || is_temporary()
        {
            continue;
        }
        let size = context.expected_bytes(file).or_else(|| {
            tally
                .is_worth_a_look(write.span)
                .then(|| context.bytes_on_disk(file))?
        });
        if let Some(size) = size.filter(|&size| size >= LARGE_BYTES) {
            tally.add(
                write.span,
                (file, read),
                size.saturating_mul(2 + reads.count() as u64),
            );
        }
    }
    for (span, sum) in tally.sums() {
        let (file, read) = sum.first;
        let (path, total) = (flow.path(file), bytes(sum.amount));
        let files = match sum.count {
            1 => format!("`{path}` moves"),
            count => format!("`{path}` and {} more files like it move", count - 1),
        };
        let finding = RULE.at(
            span,
            format!("{files} {total} through the access point between jobs"),
        );
        let help = "run it with `condor-locality submit`, and list the file under `temporary` if it need not be kept";
        report.add(
            finding
                .also(read.span, format!("`{}` reads it", context.name(read.node)))
                .help(help),
        );
    }
}
