use itertools::Itertools;

use crate::lint::near;
use crate::lint::prelude::*;
use crate::syntax::classad::{Expression, Kind};
use crate::workflow::ProblemKind;

pub static RULE: Rule = Rule {
    name: "invalid-value",
    severity: Severity::Error,
    summary: "A submit command has a value that HTCondor refuses.",
    explanation: "\
The node fails when its turn comes. Switches take `true` or `false`, not `yes`; counts take whole
numbers; `universe`, `notification` and the transfer commands take one of a few words. In
`arguments` and `environment`, double quotes may only enclose the whole value: group words with
single quotes inside them.

The rule also reports a job without an executable or image, and transfer commands that contradict
`should_transfer_files`.",
    checks: &[
        Check::Problem(ProblemKind::SubmitValue),
        Check::Command(check),
    ],
};

const SWITCHES: [&str; 13] = [
    "erase_output_and_error_on_restart",
    "hold",
    "log_xml",
    "manifest",
    "nice_user",
    "run_as_owner",
    "skip_if_dataflow",
    "stream_error",
    "stream_input",
    "stream_output",
    "transfer_error",
    "transfer_input",
    "transfer_output",
];
const COUNTS: [&str; 8] = [
    "checkpoint_exit_code",
    "core_size",
    "machine_count",
    "max_idle",
    "max_materialize",
    "max_retries",
    "priority",
    "success_exit_code",
];
/// HTCondor lets any other word pass, so that is only a warning.
const MOMENTS: [&str; 3] = ["ON_EXIT", "ON_EXIT_OR_EVICT", "ON_SUCCESS"];
const NOTIFICATIONS: [&str; 5] = ["Never", "Always", "Complete", "Error", "Start"];

fn check(command: &Command, report: &mut Report) {
    let (name, text) = (command.name, command.text);
    if !command.is_known() {
        return;
    }
    let refuse = |wanted: &str| {
        RULE.at(
            command.span,
            format!("`{name}` must be {wanted}, not `{text}`"),
        )
    };
    if name == "notification" || name == "when_to_transfer_output" {
        let choices: &[&str] = if name == "notification" {
            &NOTIFICATIONS
        } else {
            &MOMENTS
        };
        if !choices
            .iter()
            .any(|choice| choice.eq_ignore_ascii_case(text))
        {
            report.add(
                refuse(&format!("one of {}", choices.join(", ")))
                    .suggest(near::nearest(text, choices))
                    .certain(name == "notification"),
            );
        }
    } else if SWITCHES.contains(&name) && !could_be_a_number(text) {
        report.add(refuse("`true` or `false`"));
    } else if COUNTS.contains(&name) && text.parse::<i64>().is_err() && !could_be_a_number(text) {
        // `machine_count` is read with `atoi`, and only in the parallel universe.
        report.add(refuse("a whole number").certain(name != "machine_count"));
    }
}

/// HTCondor evaluates the text, so arithmetic and comparisons will do.
fn could_be_a_number(text: &str) -> bool {
    let is_text = |expression: &Expression| {
        matches!(
            expression.words().exactly_one(),
            Ok((Kind::Name | Kind::String, _))
        )
    };
    Expression::parse(text).is_ok_and(|expression| !is_text(&expression))
}
