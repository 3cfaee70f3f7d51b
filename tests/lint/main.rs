//! `condor-locality lint`, as a user runs it.

mod command;
mod robustness;
mod rules;
mod sketch;
mod verdicts;

use std::path::Path;

use assert_cmd::Command;
use serde::Deserialize;

#[derive(Debug, Deserialize)]
struct Found {
    severity: String,
    rule: String,
    file: String,
    line: usize,
}

fn lint(dir: &Path, arguments: &[&str]) -> Command {
    let mut command = assert_cmd::cargo::cargo_bin_cmd!("condor-locality");
    command.current_dir(dir).env("NO_COLOR", "1");
    command
        .args(["lint", "--htcondor-version", "25"])
        .args(arguments);
    command
}

/// Also checks that the exit status agrees with the findings.
fn findings(dir: &Path) -> Vec<Found> {
    let output = lint(dir, &["main.dag", "--format", "json"])
        .output()
        .unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    let found: Vec<Found> = serde_json::from_slice(&output.stdout).expect(&stderr);
    let has_errors = found.iter().any(|found| found.severity == "error");
    assert_eq!(output.status.code(), Some(has_errors.into()), "{stderr}");
    found
}
