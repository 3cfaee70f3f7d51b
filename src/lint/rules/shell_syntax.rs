use crate::flow::path;
use crate::lint::prelude::*;
use crate::workflow::Value;

pub static RULE: Rule = Rule {
    name: "shell-syntax",
    severity: Severity::Warning,
    summary: "Shell syntax stands where no shell reads it.",
    explanation: "\
HTCondor passes `>`, `|`, `&&`, `~` and `$NAME` to the program as plain text. Use `output` for
redirection, `$ENV(NAME)` for the submitter's environment, or a wrapper script.

Single quotes group words in `arguments` only when the whole value is in double quotes. A DAG
script's arguments are split at every space, quoted or not.",
    checks: &[Check::Job(check_job), Check::Workflow(check_scripts)],
};

fn is_operator(word: &str) -> bool {
    matches!(
        word,
        ">" | ">>" | "<" | "|" | "&&" | "||" | "2>" | "2>&1" | "&>"
    )
}

fn opens_a_quote(word: &str) -> bool {
    word.starts_with(['\'', '"']) && (word.len() == 1 || !word.ends_with(&word[..1]))
}

/// A `$NAME` or `${NAME}` in the text.
fn variable(text: &str) -> Option<&str> {
    let rest = &text[text.find('$')?..];
    let name = rest[1..].trim_start_matches('{');
    let length = name
        .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .unwrap_or(name.len());
    let is_name = length > 1 && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    is_name.then(|| &rest[..rest.len() - name.len() + length])
}

fn check_job(queued: &Queued, report: &mut Report) {
    let job = queued.job;
    let line = |value: &Value| queued.workflow.sources.text(value.span);
    let mut warn = |value: &Value, message: String, help: &str| {
        queued.report(report, &RULE, value.span, || {
            RULE.at(value.span, message).help(help)
        });
    };
    let paths = [&job.stdout, &job.stderr, &job.log].into_iter().flatten();
    let paths = paths.chain(job.remaps.iter().map(|(_, target)| target));
    let environment = job.environment.iter().map(|(_, value)| value);
    // A word with spaces was quoted on purpose, as for `sh -c`.
    let is_suspect = |value: &&Value| value.text.bytes().any(|byte| byte == b'$' || byte == b'~');
    let words = job
        .arguments
        .iter()
        .filter(is_suspect)
        .filter(|word| !word.text.contains(' '));
    for value in paths.chain(environment).filter(is_suspect).chain(words) {
        let name = variable(&value.text).or(value.text.starts_with("~/").then_some("~"));
        if let Some(name) = name.filter(|name| {
            line(value).contains(name)
                && !line(value).contains(&format!("'{name}"))
                && !runs_a_shell(queued)
        }) {
            let help =
                "write `$(name)` for a macro, or `$ENV(NAME)` for the submitter's environment";
            warn(
                value,
                format!("`{}` is not expanded", name.replace('{', "")),
                help,
            );
        }
    }
    for argument in &job.arguments {
        let word = &argument.text;
        if !is_operator(word) && !word.starts_with('\'')
            || runs_a_shell(queued)
            || line(argument).contains('"')
        {
            continue;
        }
        if is_operator(word) {
            warn(
                argument,
                format!("`{word}` is passed to the program as an argument"),
                "use `input` and `output`, or a wrapper script",
            );
        } else if opens_a_quote(word) {
            warn(
                argument,
                "single quotes do not group words here".into(),
                "put the whole value in double quotes",
            );
        }
    }
}

fn runs_a_shell(queued: &Queued) -> bool {
    let shells = ["sh", "bash", "dash", "zsh", "csh", "tcsh", "ksh", "ssh"];
    queued
        .job
        .executable
        .as_ref()
        .is_some_and(|program| shells.contains(&path::name(&program.text)))
}

fn check_scripts(context: &Context, report: &mut Report) {
    for script in context.scripts() {
        let mut words = script.script.words.iter().skip(1);
        if let Some(word) =
            words.find(|word| is_operator(word) || opens_a_quote(word) || *word == "#")
        {
            report.once(&RULE, word, context.name(script.node), || {
                let message = format!("the script gets `{word}` as an argument: DAGMan splits the line at spaces and runs no shell");
                RULE.at(script.script.span, message).help("move it into the script")
            });
        }
    }
}
