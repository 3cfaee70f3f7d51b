use crate::flow::Kind;
use crate::lint::prelude::*;
use crate::lint::tally::bytes;

pub static RULE: Rule = Rule {
    name: "shared-input",
    severity: Severity::Advice,
    summary: "One input is sent to five or more jobs, 1 GB or more in all.",
    explanation: "\
Every job gets its own copy from the access point, even on a machine that has just had one. With
`scratch` set in `locality.yaml`, `condor-locality submit` sends it once per machine. On HTCondor
25.14, `transfer_common_input` does that too; so does a URL behind a cache, such as OSDF.",
    checks: &[Check::Workflow(check)],
};

const MANY_JOBS: usize = 5;
const LARGE_BYTES: u64 = 10_000_000;
const LARGE_TOTAL_BYTES: u64 = 1_000_000_000;

fn check(context: &Context, report: &mut Report) {
    let flow = &context.flow;
    if context.settings.scratch.is_some() {
        return;
    }
    for file in flow
        .files()
        .filter(|&file| flow.readers(file).len() >= MANY_JOBS && !flow.is_url(file))
    {
        let Some(size) = context
            .expected_bytes(file)
            .or_else(|| context.bytes_on_disk(file))
        else {
            continue;
        };
        let sent = flow.readers(file).filter(|read| {
            read.kind != Kind::StatedRead && !context.notes.never_transfers.contains(&read.node)
        });
        let Some(first) = sent.clone().next().filter(|_| size >= LARGE_BYTES) else {
            continue;
        };
        let jobs = sent.count();
        let total = size.saturating_mul(jobs as u64);
        if jobs >= MANY_JOBS && total >= LARGE_TOTAL_BYTES {
            report.once(&RULE, first.span, flow.path(file), || {
                let message = format!("`{}` ({}) is sent to {jobs} jobs, {} in all", flow.path(file), bytes(size), bytes(total));
                RULE.at(first.span, message).help("set `scratch` in locality.yaml, so that `condor-locality submit` sends it once per machine")
            });
        }
    }
}
