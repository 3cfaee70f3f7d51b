//! Asks the pool and HTCondor's configuration what a plan must fit.

use std::path::PathBuf;

use super::Loaded;
use crate::condor::{self, DagOptions};
use crate::emit::{Assumptions, KNOBS, SITE_DEFAULTS, Tuning};
use crate::syntax::submit::{Kind, Submit};
use crate::workflow::{Knobs, Workflow, boolean};

/// The user's CONFIG file may change these, and we must know what they come to.
const OBSERVED: [&str; 5] = [
    "DAGMAN_ALWAYS_RUN_POST",
    APPEND_VARS,
    "DAGMAN_USE_DIRECT_SUBMIT",
    "DAGMAN_MAX_POST_SCRIPTS",
    "DAGMAN_MAX_JOBS_SUBMITTED",
];
const APPEND_VARS: &str = "DAGMAN_DEFAULT_APPEND_VARS";
const STOCK_SCRIPT_LIMIT: u32 = 20;

impl Loaded {
    /// Fills in `assumed`. Returns why the workflow must run as written, if it must.
    pub fn assume(
        &mut self,
        options: &impl DagOptions,
        config_file: Option<PathBuf>,
        dagman: Option<PathBuf>,
    ) -> Option<&'static str> {
        let (pool, (knobs, defaults, observed)) = rayon::join(condor::pool_shape, || {
            (
                KNOBS.map(|(knob, _)| condor::config_value(knob)),
                SITE_DEFAULTS.map(condor::config_value),
                OBSERVED.map(condor::config_value),
            )
        });
        let config_file = config_file.or(self.assumed.tuning.config_file.take());
        let own = config_file
            .as_ref()
            .map(|file| Knobs::of_file(file, self.workflow.request.version));
        let own = own.unwrap_or_default();
        let [
            runs_post,
            appends_vars,
            direct_submit,
            most_post_scripts,
            most_jobs,
        ] = std::array::from_fn(|index| {
            own.get(OBSERVED[index])
                .or(observed[index].as_deref())
                .unwrap_or_default()
        });
        // Zero means no limit.
        let limit = |option: &str, value: &str, above: u32| {
            let most = options.number(option).or(value.parse().ok());
            most.filter(|most| (1..above).contains(most))
        };
        let most_jobs = limit("maxjobs", most_jobs, self.workflow.nodes.len() as u32);
        let is_exported = |knob: &str| {
            std::env::vars_os()
                .any(|(name, _)| name.eq_ignore_ascii_case(format!("_CONDOR_{knob}")))
        };
        let changed = KNOBS.iter().zip(knobs).filter(|((knob, stock), value)| {
            is_exported(knob)
                || value
                    .as_ref()
                    .is_some_and(|value| !value.eq_ignore_ascii_case(stock))
        });
        self.assumed = Assumptions {
            pool,
            most_jobs,
            tuning: Tuning {
                chosen: changed.map(|((knob, _), _)| knob.to_string()).collect(),
                config_file,
                always_run_post: options
                    .always_run_post()
                    .or(boolean(runs_post))
                    .unwrap_or(false),
                limits_post_scripts: limit("maxpost", most_post_scripts, STOCK_SCRIPT_LIMIT)
                    .is_some(),
                limits_jobs: most_jobs.is_some(),
            },
            defaults: SITE_DEFAULTS
                .map(String::from)
                .into_iter()
                .zip(defaults)
                .collect(),
            dagman,
        };
        let read_as_appending = self.workflow.knob(APPEND_VARS).and_then(boolean);
        if boolean(appends_vars).unwrap_or(false) != read_as_appending.unwrap_or(false) {
            Some("DAGMAN_DEFAULT_APPEND_VARS is set outside the DAG's own CONFIG file")
        } else if options.direct_submit().or(boolean(direct_submit)) == Some(false)
            && has_several_queue_lines(&self.workflow)
        {
            Some(
                "without direct submission, DAGMan reads a file with several `queue` lines differently",
            )
        } else {
            self.obstacle()
        }
    }
}

fn has_several_queue_lines(workflow: &Workflow) -> bool {
    let count = |submit: &Submit| {
        submit
            .statements
            .iter()
            .filter(|statement| matches!(statement.kind, Kind::Queue { .. }))
            .count()
    };
    let mut described = workflow
        .ids()
        .filter(|&id| workflow.node(id).description_id().is_some());
    described.any(|id| workflow.with_submit(id, count).is_ok_and(|count| count > 1))
}
