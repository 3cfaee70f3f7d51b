use crate::lint::prelude::*;
use crate::workflow::{Amount, Universe};

pub static RULE: Rule = Rule {
    name: "scattered-parallel-job",
    severity: Severity::Advice,
    summary: "Nothing keeps the ranks of a parallel job on few machines.",
    explanation: "\
`machine_count` counts slots, and the scheduler takes them wherever they are free, so ranks that
would fit on one machine talk over the network. Set `pack: true` in `locality.yaml`, or, if one
machine is enough, use the vanilla universe with a larger `request_cpus`.",
    checks: &[Check::Job(check)],
};

fn check(queued: &Queued, report: &mut Report) {
    let job = queued.job;
    if job.universe != Universe::Parallel || queued.settings.pack {
        return;
    }
    let Some(count) = job.command("machine_count") else {
        return;
    };
    let requirements = job
        .command("requirements")
        .map(|value| value.text.to_ascii_lowercase());
    let is_placed = requirements.is_some_and(|text| text.contains("machine"))
        || job.command("MY.WantParallelSchedulingGroups").is_some();
    if let Some(ranks) = count
        .text
        .parse::<u64>()
        .ok()
        .filter(|&ranks| ranks > 1 && !is_placed)
    {
        let cpus = match job.cpus {
            Amount::Fixed(cpus) => cpus,
            _ => 1,
        };
        queued.report(report, &RULE, count.span, || {
            let message = format!("{ranks} ranks, {} CPUs in all, may be spread over {ranks} machines", ranks.saturating_mul(cpus));
            RULE.at(count.span, message).help("set `pack: true` in locality.yaml, or use one vanilla job with a larger `request_cpus`")
        });
    }
}
