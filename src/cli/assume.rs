//! Asks the pool and HTCondor's configuration what a plan must fit.

use std::path::{Path, PathBuf};

use super::load::Loaded;
use crate::condor;
use crate::emit::{Assumptions, KNOBS, SITE_DEFAULTS, Tuning};
use crate::syntax::Version;
use crate::syntax::lines::Joining;
use crate::syntax::submit::{Kind, Submit};
use crate::syntax::{SourceId, Span};
use crate::workflow::{NodeId, Workflow, boolean};

/// What the command line says.
pub struct Chosen {
    pub config_file: Option<PathBuf>,
    pub dagman: Option<PathBuf>,
    pub always_run_post: Option<bool>,
    pub direct_submit: Option<bool>,
    pub most_post_scripts: Option<u32>,
    pub most_jobs: Option<u32>,
}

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
    pub fn assume(&mut self, chosen: Chosen) -> Option<&'static str> {
        let (mut pool, (knobs, defaults, observed)) = rayon::join(condor::pool_shape, || {
            (
                condor::config_values(KNOBS.map(|(knob, _)| knob)),
                condor::config_values(SITE_DEFAULTS),
                condor::config_values(OBSERVED),
            )
        });
        let config_file = chosen
            .config_file
            .or(self.assumed.tuning.config_file.take());
        let [
            runs_post,
            appends_vars,
            direct_submit,
            most_post_scripts,
            most_jobs,
        ] = std::array::from_fn(|index| {
            let own = config_file
                .as_ref()
                .and_then(|file| assignment(file, OBSERVED[index]));
            own.or_else(|| observed[index].clone()).unwrap_or_default()
        });
        // Zero means no limit.
        let limit = |chosen: Option<u32>, value: String, above: u32| {
            chosen
                .or(value.parse().ok())
                .filter(|most| (1..above).contains(most))
        };
        let most_jobs = limit(
            chosen.most_jobs,
            most_jobs,
            self.workflow.nodes.len() as u32,
        );
        if let Some(most) = most_jobs {
            let cpus = pool
                .machines
                .drain(..)
                .map(|machine| machine.cpus.saturating_mul(machine.count))
                .reduce(u32::saturating_add);
            self.settings.slots = Some(
                self.settings
                    .slots
                    .or(cpus)
                    .map_or(most, |slots| slots.clamp(1, most)),
            );
        }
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
            tuning: Tuning {
                chosen: changed.map(|((knob, _), _)| knob.to_string()).collect(),
                config_file,
                always_run_post: chosen
                    .always_run_post
                    .or(boolean(&runs_post))
                    .unwrap_or(false),
                limits_post_scripts: limit(
                    chosen.most_post_scripts,
                    most_post_scripts,
                    STOCK_SCRIPT_LIMIT,
                )
                .is_some(),
                limits_jobs: most_jobs.is_some(),
            },
            defaults: SITE_DEFAULTS
                .map(String::from)
                .into_iter()
                .zip(defaults)
                .collect(),
            dagman: chosen.dagman,
        };
        let read_as_appending = self.workflow.knob(APPEND_VARS).and_then(boolean);
        if boolean(&appends_vars).unwrap_or(false) != read_as_appending.unwrap_or(false) {
            Some("DAGMAN_DEFAULT_APPEND_VARS is set outside the DAG's own CONFIG file")
        } else if chosen.direct_submit.or(boolean(&direct_submit)) == Some(false)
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

/// The last value that a configuration file gives the name.
fn assignment(file: &Path, wanted: &str) -> Option<String> {
    let text = String::from_utf8_lossy(&fs_err::read(file).ok()?).into_owned();
    let whole = Span {
        source: SourceId::default(),
        start: 0,
        end: u32::try_from(text.len()).ok()?,
    };
    let mut statements = Submit::parse(&text, whole, Joining::Direct, Version::NEWEST)
        .statements
        .into_iter()
        .rev();
    statements.find_map(|statement| match statement.kind {
        Kind::Assign { name, value, .. } if name.eq_ignore_ascii_case(wanted) => Some(value.into()),
        _ => None,
    })
}

fn has_several_queue_lines(workflow: &Workflow) -> bool {
    let count = |submit: &Submit| {
        submit
            .statements
            .iter()
            .filter(|statement| matches!(statement.kind, Kind::Queue { .. }))
            .count()
    };
    let mut described = (0..workflow.nodes.len() as u32)
        .map(NodeId)
        .filter(|&id| workflow.node(id).description_id().is_some());
    described.any(|id| workflow.with_submit(id, count).is_ok_and(|count| count > 1))
}
