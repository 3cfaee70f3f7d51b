use smallvec::SmallVec;

use crate::flow::{path, transfers};
use crate::lint::prelude::*;
use crate::syntax::Text;
use crate::workflow::Value;

pub static RULE: Rule = Rule {
    name: "output-collision",
    severity: Severity::Error,
    summary: "Two of one job's outputs end up in the same file.",
    explanation: "\
Outputs come back under their last component, so `left/a.dat` and `right/a.dat` overwrite one
another. So do two remaps with one target. Remaps chain: `a=b; b=c` delivers both as `c`. Set
`preserve_relative_paths = true`, or choose other names.

`output` and `error` come back by themselves. Listing one in `transfer_output_files` asks for a
second file of that name, and the job is held if it makes none. The event `log` needs a name of its
own too.",
    checks: &[Check::Job(check_listed), Check::Job(check_log)],
};

fn check_listed(queued: &Queued, report: &mut Report) {
    let job = queued.job;
    let Some(outputs) = job.outputs.as_ref().filter(|_| transfers(job)) else {
        return;
    };
    let named = outputs
        .iter()
        .map(|output| (job.arrival_name(&output.text), output));
    let named = named.filter(|(name, _)| !name.is_empty());
    let listed = named.map(|(name, output)| (job.destination(name), false, output));
    let streams = job
        .stdout
        .iter()
        .chain(&job.stderr)
        .map(|stream| (stream.text.clone(), true, stream));
    let mut arrivals: SmallVec<[(Text, bool, &Value); 8]> = listed.chain(streams).collect();
    for (place, ..) in arrivals
        .iter_mut()
        .filter(|(place, ..)| place.contains('/'))
    {
        *place = path::resolve("", "", place);
    }
    arrivals.sort_by(|a, b| a.0.cmp(&b.0));
    for pair in arrivals.windows(2) {
        let [(place, false, a), (other, is_stream, b)] = pair else {
            continue;
        };
        let is_repeated =
            || !is_stream && path::resolve("", "", &a.text) == path::resolve("", "", &b.text);
        if place != other || !queued.is_known(place) || place == "/dev/null" || is_repeated() {
            continue;
        }
        // Directories of one name merge.
        let certain = queued.always_transfers() && (*is_stream || path::extension(place).is_some());
        let is_remapped = |(from, _): &&(Text, Value)| {
            job.destination(from) == *place || [&a.text, &b.text].contains(&from)
        };
        queued.report(report, &RULE, (a.span, b.span, certain), || {
            let finding = if *is_stream {
                let message =
                    format!("`{place}` is both a listed output and the job's `output` or `error`");
                RULE.at(a.span, message)
                    .also(b.span, "this comes back by itself")
                    .help("take it off the list, or rename one")
            } else {
                let message = format!(
                    "`{}` and `{}` both come back as `{place}`, so one is lost",
                    a.text, b.text
                );
                match job
                    .remaps
                    .iter()
                    .find(is_remapped)
                    .filter(|_| path::name(&a.text) != path::name(&b.text))
                {
                    Some((_, target)) => RULE
                        .at(target.span, message)
                        .also(a.span, "the outputs")
                        .help("give each its own target; remaps chain"),
                    None => RULE
                        .at(a.span, message)
                        .help("set `preserve_relative_paths = true`, or rename one"),
                }
            };
            finding.certain(certain)
        });
    }
}

fn check_log(queued: &Queued, report: &mut Report) {
    let job = queued.job;
    let Some(log) = job.log.as_ref().filter(|log| log.text != "/dev/null") else {
        return;
    };
    let mut others = job
        .stdout
        .iter()
        .chain(&job.stderr)
        .chain(job.outputs.iter().flatten());
    if let Some(other) = others.find(|other| other.text == log.text && queued.is_known(&log.text)) {
        queued.report(report, &RULE, log.span, || {
            let message = format!(
                "HTCondor's event log and the job's own output share `{}`",
                log.text
            );
            RULE.at(log.span, message)
                .also(other.span, "the job's output")
                .help("rename one")
                .certain(false)
        });
    }
}
