//! The DAGMan settings of a planned run.

use std::fmt::Write;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Manifest;
use crate::condor::submit_value;
use crate::syntax::Version;
use crate::workflow::Workflow;

/// The settings that we change, each with HTCondor's default.
pub const KNOBS: [(&str, &str); 4] = [
    ("DAGMAN_SUBMIT_DEPTH_FIRST", "false"),
    ("DAGMAN_USER_LOG_SCAN_INTERVAL", "5"),
    ("DAGMAN_HOLD_CLAIM_TIME", "20"),
    ("DAGMAN_MAX_PRE_SCRIPTS", "20"),
];

/// What the user or the site has chosen already.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tuning {
    /// Those of [`KNOBS`] that the environment or HTCondor's configuration changes.
    pub chosen: Vec<String>,
    /// From `-config` or the DAG's CONFIG; absolute.
    pub config_file: Option<PathBuf>,
    pub always_run_post: bool,
    /// Fewer POST scripts than PRE scripts may run at once.
    pub limits_post_scripts: bool,
    /// Not all nodes may run at once, so no job runs steps side by side.
    pub limits_jobs: bool,
}

pub fn dagman_config(workflow: &Workflow, manifest: &Manifest) -> String {
    let tuning = &manifest.assumed.tuning;
    let mut text = String::new();
    let mut set = |why: &str, knob: &str, value: &str| {
        if !tuning.chosen.iter().any(|chosen| chosen == knob) {
            let _ = writeln!(text, "# {why}\n{knob} = {value}");
        }
    };
    set(
        "Finish a branch before starting another.",
        "DAGMAN_SUBMIT_DEPTH_FIRST",
        "true",
    );
    set(
        "Notice finished jobs at once.",
        "DAGMAN_USER_LOG_SCAN_INTERVAL",
        "1",
    );
    if manifest.version >= Version(25, 14, 0) {
        let why =
            "A kept claim stalls the next job for minutes, unless the supervisor wakes the schedd.";
        set(
            why,
            "DAGMAN_HOLD_CLAIM_TIME",
            "$(LOCALITY_HOLD_CLAIM_TIME:0)",
        );
    }
    let mut controls = workflow.nodes.iter().map(|node| node.control());
    if controls.all(|control| control.pre.is_none() && control.post.is_none()) {
        set(
            "The only scripts are our hooks, which are light.",
            "DAGMAN_MAX_PRE_SCRIPTS",
            "100",
        );
    }
    if manifest.lone_submit_file {
        set(
            "Outside a DAG, one job's failure does not end the others.",
            "DAGMAN_REMOVE_JOB_LIST_ON_FAILURE",
            "false",
        );
    }
    if let Some(path) = &tuning.config_file {
        let path = submit_value(&path.to_string_lossy()).unwrap_or_default();
        let _ = writeln!(
            text,
            "# The user's settings come last, and win.\ninclude : {path}"
        );
    }
    text
}
