//! Runs the user's PRE and POST scripts with the arguments that DAGMan would have given them.

use std::collections::BTreeMap;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;

use itertools::Itertools;

use super::state::{NodeState, REMOVED};
use crate::emit::{Member, passes_through};
use crate::workflow::Script;

/// What DAGMan makes of a script that it cannot start.
const NOT_STARTED: i32 = 1;

/// The script's exit status, negative for a signal. The hook is in the node's directory already.
/// `passed` has DAGMan's values for the workflow's macros in the PRE, then the POST script.
pub fn run(script: &Script, member: &Member, node: &NodeState, passed: &[String]) -> i32 {
    let scripts = member.control.pre.iter().chain(&member.control.post);
    let names = scripts
        .flat_map(|script| &script.words)
        .filter(|word| passes_through(word));
    let passed: BTreeMap<_, _> = names.zip(passed).collect();
    let mut words = script.words.iter().map(|word| match passed.get(word) {
        Some(value) => value.to_string(),
        None => node_macro(word, member, node).unwrap_or_else(|| word.to_string()),
    });
    let program = words.next().unwrap_or_default();
    // DAGMan does not search the PATH.
    let here = if program.contains('/') { "" } else { "./" };
    let mut command = Command::new(format!("{here}{program}"));
    match command.arg0(&program).args(words).status() {
        Ok(status) => status
            .code()
            .or(status.signal().map(|signal| -signal))
            .unwrap_or(NOT_STARTED),
        Err(error) => {
            eprintln!("cannot run {program}: {error}");
            NOT_STARTED
        }
    }
}

fn node_macro(word: &str, member: &Member, node: &NodeState) -> Option<String> {
    let statuses: Vec<i32> = match &node.as_written {
        Some(end) => vec![end.status],
        None => node.results.values().map(|result| result.status).collect(),
    };
    let exited = || statuses.iter().copied().filter(|&status| status > -1000);
    let job_id = match (&node.as_written, node.results.last_key_value()) {
        (Some(end), _) => end.job_id.to_string(),
        (_, Some((process, result))) => format!("{}.{process}", result.cluster),
        _ => "-1.-1".into(),
    };
    Some(
        match word.strip_prefix('$')?.to_ascii_uppercase().as_str() {
            "JOB" | "NODE" => member.name().into(),
            "RETRY" => node.retries_used.to_string(),
            "MAX_RETRIES" => member.control.retries.to_string(),
            "RETURN" => node.exit().to_string(),
            "SUCCESS" => if node.exit() == 0 { "True" } else { "False" }.into(),
            "PRE_SCRIPT_RETURN" => node
                .pre_failure
                .unwrap_or(if member.control.pre.is_some() { 0 } else { -1 })
                .to_string(),
            "CLUSTERID" => job_id.split('.').next()?.into(),
            "JOBID" => job_id,
            "JOB_COUNT" => node.job_count.max(statuses.len()).to_string(),
            "JOB_ABORT_COUNT" => statuses
                .iter()
                .filter(|&&status| status == REMOVED)
                .count()
                .to_string(),
            "EXIT_CODE_LIST" => exited().join(","),
            "EXIT_CODES" => exited().sorted().dedup().join(","),
            "EXIT_CODE_COUNTS" => exited()
                .sorted()
                .dedup_with_count()
                .map(|(count, code)| format!("{code}:{count}"))
                .join(","),
            _ => return None,
        },
    )
}
