//! The text of `docs/rules.md`.

use std::fmt::Write;

use super::RULES;

const INTRODUCTION: &str = "\
# Lint rules

<!-- Generated from src/lint/rules/ by `condor-locality lint --explain all`. -->

| Severity | Meaning | Fails `lint` |
|---|---|---|
| error | The workflow cannot finish, or loses data. `submit` stops. | always |
| warning | It runs, but not as meant. | with `--deny warnings` |
| advice | It moves more data than it needs to. | with `--deny advice` |

An error is certain under HTCondor's default configuration. Where a script, automatic outputs, a
shared file system or an unknown value could make the workflow right, the rule gives a warning or
nothing. [ci.md](ci.md) shows how to silence a rule.

| Rule | Severity | Finds |
|---|---|---|
";

pub fn reference() -> String {
    let mut page = String::from(INTRODUCTION);
    for rule in RULES {
        let (link, severity, summary) = (rule.anchor(), rule.severity.name(), rule.summary);
        writeln!(page, "| {link} | {severity} | {summary} |").expect("a string accepts text");
    }
    RULES
        .iter()
        .fold(page, |page, rule| page + "\n" + &rule.page())
}
