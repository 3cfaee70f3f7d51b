//! Where a job should run for reasons other than a pinned file: data sets, packing, CVMFS.
//!
//! A stock negotiator overrules a job's rank, so a preference is a requirement that expires. The
//! requirement is fixed when the job is bound; the [`Placer`] keeps the attributes that it reads
//! up to date. Without the placer, every job still runs.

mod affinity;
mod machines;
mod pack;
mod placer;
mod prime;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use affinity::WARM_SECONDS;
pub use placer::Placer;

use crate::condor::classad_string;
use crate::flow::Needs;
use crate::settings::Settings;
use crate::syntax::Version;
use crate::workflow::Job;

/// Two negotiation cycles of a stock pool.
const DEFAULT_WAIT: Duration = Duration::from_secs(130);

pub struct Context<'a> {
    /// The plan's directory, absolute; `placement/` in it is this module's.
    pub plan_dir: &'a Path,
    pub settings: &'a Settings,
    pub version: Version,
}

/// The text holds no macros, and can stand in a submit file as it is.
#[derive(Debug, Default, PartialEq)]
pub struct Placement {
    /// Joined to the user's requirements with `&&`.
    pub requirement: Option<String>,
    /// Added to the user's rank. It is below one, so that the user's own preferences come first.
    pub rank: Option<String>,
    /// Submit commands or `MY.` attributes, with their values.
    pub commands: Vec<(String, String)>,
    /// For `include ifexist`. DAGMan may submit a job long after its PRE hook has run.
    pub include: Option<PathBuf>,
}

/// For one queued job that runs these steps. Each comes with the reads that the settings state.
pub fn for_job(context: &Context, steps: &[(&Job, &[String])]) -> Placement {
    for_needs(context, &Needs::of(context.settings, steps))
}

fn for_needs(context: &Context, needs: &Needs) -> Placement {
    let mut placement = Placement::default();
    let repositories = needs.cvmfs_repositories.iter();
    let mut clauses: Vec<_> = repositories.map(|name| cvmfs_requirement(name)).collect();
    let mut set = |name: &str, value| placement.commands.push((format!("MY.{name}"), value));
    if needs.packing || !needs.datasets.is_empty() {
        set("LocalityPlan", context.plan_literal());
    }
    if needs.packing {
        set(
            pack::DEADLINE,
            format!("QDate + {}", pack::patience_seconds(context.wait())),
        );
        clauses.push(pack::requirement());
    }
    if !needs.datasets.is_empty() {
        let names: Vec<_> = needs.datasets.iter().map(|name| name.as_str()).collect();
        for name in &names {
            set(&format!("Needs_{name}"), "true".into());
        }
        set("LocalityDatasets", classad_string(&names.join(",")));
        set("LocalityRank", affinity::rank(&names, context.wait()));
        placement.rank = Some("MY.LocalityRank / 2".into());
        // Packing chooses the machines itself; two choices could exclude each other.
        if !needs.packing {
            clauses.extend(
                names
                    .iter()
                    .map(|name| affinity::requirement(name, context.wait())),
            );
        }
        placement.include = Some(context.warm_file());
    }
    placement.requirement = (!clauses.is_empty()).then(|| clauses.join(" && "));
    placement
}

impl Context<'_> {
    fn wait(&self) -> Duration {
        self.settings.wait.map_or(DEFAULT_WAIT, |time| time.0)
    }

    fn plan_literal(&self) -> String {
        classad_string(&self.plan_dir.to_string_lossy())
    }

    fn warm_file(&self) -> PathBuf {
        self.plan_dir.join("placement/warm.sub")
    }
}

/// The attribute by which OSG and other glideins say that a repository is mounted.
fn cvmfs_requirement(repository: &str) -> String {
    let name = repository.replace(['.', '-'], "_");
    format!("TARGET.HAS_CVMFS_{name} =?= true")
}

fn now_seconds() -> u64 {
    jiff::Timestamp::now().as_second().unsigned_abs()
}
