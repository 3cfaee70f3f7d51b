use crate::lint::near;
use crate::lint::prelude::*;

pub static RULE: Rule = Rule {
    name: "invalid-expression",
    severity: Severity::Error,
    summary: "A value that must be a ClassAd expression is not one.",
    explanation: "\
HTCondor refuses the job when its node comes up, which may be days into the run. Expressions use
`&&`, `||`, `!` and `==`, put strings in double quotes, and know no units.

Any unknown `request_NAME` asks for a custom resource, so a misspelled `request_memory = 2GB` ends
up here too.",
    checks: &[Check::Command(check)],
};

fn check(command: &Command, report: &mut Report) {
    let Some(Err(error)) = &command.expression else {
        return;
    };
    let (name, text) = (command.name, command.text);
    let finding = RULE.at(
        command.span,
        format!("`{name}` is not a valid expression: {error}"),
    );
    let word = text[error.range.clone()].to_ascii_lowercase();
    let requests = [
        "request_cpus",
        "request_memory",
        "request_disk",
        "request_gpus",
    ];
    let help = match &*word {
        _ if name.starts_with("request_")
            && near::nearest(name, requests).is_some()
            && !requests.contains(&name) =>
        {
            return report.add(finding.suggest(near::nearest(name, requests)));
        }
        _ if text.contains(" #") && !text.contains('"') => "move the comment to a line of its own",
        "and" => "write `&&`",
        "or" => "write `||`",
        "=" => "compare with `==`, `>=` or `<=`",

        _ if text
            .to_ascii_lowercase()
            .split(['(', ' '])
            .any(|word| word == "not") =>
        {
            "write `!` for `not`"
        }
        _ if command.is_attribute() && !text.contains(['"', '(']) => {
            "put a string in double quotes"
        }
        _ => return report.add(finding),
    };
    report.add(finding.help(help));
}
