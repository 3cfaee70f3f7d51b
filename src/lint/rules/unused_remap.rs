use crate::flow::{path, transfers};
use crate::lint::near;
use crate::lint::prelude::*;

pub static RULE: Rule = Rule {
    name: "unused-remap",
    severity: Severity::Warning,
    summary: "A remap matches none of the job's outputs.",
    explanation: "\
A remap only renames; it adds nothing to `transfer_output_files`. Its left side must be the name
under which a file arrives: the last component, unless `preserve_relative_paths` is set. Semicolons
separate remaps.",
    checks: &[Check::Job(check), Check::Description(check_form)],
};

fn check(queued: &Queued, report: &mut Report) {
    let job = queued.job;
    // Each remap is compared with each output.
    const MOST_COMPARED: usize = 200;
    for (from, target) in job.remaps.iter().take(MOST_COMPARED) {
        let mut warn = |message: String, help: String| {
            queued.report(report, &RULE, target.span, || {
                RULE.at(target.span, message).help(help)
            });
        };
        if !transfers(job) {
            return warn(
                "remaps have no effect without file transfer".into(),
                "set `should_transfer_files = YES`".into(),
            );
        }
        if target.text.contains(',') && target.text.contains('=') && !target.text.contains("://") {
            let message = format!("`{from}` is remapped to a file called `{}`", target.text);
            return warn(message, "separate remaps with `;`".into());
        }
        let listed = job
            .outputs
            .iter()
            .flatten()
            .map(|output| job.arrival_name(&output.text));
        let streams = job
            .stdout
            .iter()
            .chain(&job.stderr)
            .map(|stream| path::name(&stream.text));
        let chained = job
            .remaps
            .iter()
            .take(MOST_COMPARED)
            .map(|(_, target)| &*target.text);
        let automatic = job.outputs.is_none() && !from.contains(['/', '*']);
        let is_related = |name: &str| {
            name.is_empty()
                || path::within(from, name)
                    .or(path::within(name, from))
                    .is_some()
        };
        let is_matched = listed.clone().chain(streams).chain(chained).any(is_related);
        if automatic
            || is_matched
            || from.starts_with("_condor_")
            || !queued.is_known(from)
            || job.command("transfer_checkpoint_files").is_some()
        {
            continue;
        }
        let flattened = listed.clone().find(|&name| name == path::name(from));
        let help = match flattened.or_else(|| near::nearest(from, listed)) {
            Some(name) => format!("did you mean `{name}`, which is the name that arrives?"),
            None => "a remap selects nothing; list the file in `transfer_output_files`".into(),
        };
        warn(
            format!("no output arrives as `{from}`, so this remap does nothing"),
            help,
        );
    }
}

fn check_form(description: &Description, report: &mut Report) {
    let commands = description
        .notes
        .commands
        .iter()
        .filter(|_| description.is_new);
    for (_, raw, span) in
        commands.filter(|(name, raw, _)| *name == "transfer_output_remaps" && !raw.contains('\\'))
    {
        let mut remaps = raw.trim_matches('"').split(';').map(str::trim);
        if let Some(remap) = remaps.find(|remap| !remap.is_empty() && !remap.contains(['=', '$'])) {
            let finding = RULE.at(*span, format!("`{remap}` has no `=`, so it remaps nothing"));
            report.add(finding.help("write `name = path`"));
        }
    }
}
