use crate::lint::near;
use crate::lint::prelude::*;
use crate::syntax::commands::{Meaning, lookup, names};

pub static RULE: Rule = Rule {
    name: "misspelled-command",
    severity: Severity::Warning,
    summary: "A line looks like a submit command, but only defines a macro that nothing uses.",
    explanation: "\
HTCondor takes any unknown name for a macro, so the job runs without the setting. An unknown
`request_NAME` asks for a custom resource, and the job waits for a machine that has one. A
misspelled `executable` is an error.",
    checks: &[Check::Description(check)],
};

/// What people write from memory, or from other batch systems.
const GUESSES: [(&str, &str); 18] = [
    ("command", "executable"),
    ("cpus", "request_cpus"),
    ("disk", "request_disk"),
    ("gpus", "request_gpus"),
    ("initial_directory", "initialdir"),
    ("input_files", "transfer_input_files"),
    ("mem", "request_memory"),
    ("memory", "request_memory"),
    ("output_files", "transfer_output_files"),
    ("request_cores", "request_cpus"),
    ("request_gpu_memory", "gpus_minimum_memory"),
    ("request_mem", "request_memory"),
    ("request_ram", "request_memory"),
    ("retry", "max_retries"),
    ("transfer_files", "should_transfer_files"),
    ("transfer_inputs", "transfer_input_files"),
    ("transfer_outputs", "transfer_output_files"),
    ("working_dir", "initialdir"),
];

fn check(description: &Description, report: &mut Report) {
    for (name, span) in description
        .notes
        .assignments
        .iter()
        .filter(|_| description.is_new)
    {
        let lower = name.to_ascii_lowercase();
        // Accelerators such as TPUs are real custom resources.
        let is_request = lower.starts_with("request_") && !lower.ends_with("pus");
        let effect = match lookup(name) {
            Meaning::Macro if !description.refers_to(name) => "has no effect",
            Meaning::Family if is_request => "asks for a custom resource",
            _ => continue,
        };
        let guess = GUESSES
            .iter()
            .find(|(guess, _)| *guess == lower)
            .map(|&(_, command)| command);
        let Some(meant) = guess.or_else(|| near::nearest(&lower, names())) else {
            continue;
        };
        let finding = RULE.at(
            *span,
            format!("`{name}` is not a submit command, and {effect}"),
        );
        let is_fatal = meant == "executable" && description.first_job.is_none();
        let severity = if is_fatal {
            Severity::Error
        } else {
            Severity::Warning
        };
        report.add(Finding {
            severity,
            ..finding.suggest(Some(meant))
        });
    }
}
