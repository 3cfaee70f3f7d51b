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
}

const FLAGS: [&str; 3] = [
    "DAGMAN_ALWAYS_RUN_POST",
    "DAGMAN_DEFAULT_APPEND_VARS",
    "DAGMAN_USE_DIRECT_SUBMIT",
];

impl Loaded {
    /// Fills in `assumed`. Returns why the workflow must run as written, if it must.
    pub fn assume(&mut self, chosen: Chosen) -> Option<&'static str> {
        let (pool, (knobs, defaults, flags)) = rayon::join(condor::pool_shape, || {
            (
                condor::config_values(KNOBS.map(|(knob, _)| knob)),
                condor::config_values(SITE_DEFAULTS),
                condor::config_values(FLAGS),
            )
        });
        let config_file = chosen
            .config_file
            .or(self.assumed.tuning.config_file.take());
        let [runs_post, appends_vars, direct_submit] = std::array::from_fn(|index| {
            let own = config_file
                .as_ref()
                .and_then(|file| assignment(file, FLAGS[index]));
            own.or_else(|| flags[index].clone())
                .as_deref()
                .and_then(boolean)
        });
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
        let defaults = SITE_DEFAULTS.into_iter().zip(defaults);
        self.assumed = Assumptions {
            pool,
            tuning: Tuning {
                chosen: changed.map(|((knob, _), _)| knob.to_string()).collect(),
                config_file,
                always_run_post: chosen.always_run_post.or(runs_post).unwrap_or(false),
            },
            defaults: defaults
                .filter_map(|(name, value)| Some((name.to_owned(), value?)))
                .collect(),
            dagman: chosen.dagman,
        };
        let read_as_appending = self.workflow.knob(FLAGS[1]).and_then(boolean);
        if appends_vars.unwrap_or(false) != read_as_appending.unwrap_or(false) {
            Some("DAGMAN_DEFAULT_APPEND_VARS is set outside the DAG's own CONFIG file")
        } else if chosen.direct_submit.or(direct_submit) == Some(false)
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
