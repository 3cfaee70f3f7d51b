//! What `locality.yaml` can say, as values. Reading the file is the command line's job.

pub mod lint;
mod pattern;
mod pool;
mod quantity;
mod validate;

use std::path::Path;
use std::time::Duration;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use pattern::Pattern;
pub use pool::{Machine, PoolShape};
pub use quantity::{Size, Time};

/// Settings for condor-locality. All are optional.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Intermediate files that need not come back. Inputs and final outputs are kept even if they match.
    pub temporary: Vec<Pattern>,
    /// Expected sizes, by file pattern. The first match counts.
    pub sizes: IndexMap<Pattern, Size>,
    /// Expected run times, by node-name pattern. The first match counts.
    pub runtimes: IndexMap<Pattern, Time>,
    /// What one group may use.
    pub limits: Limits,
    /// Jobs that can run at once. Without it, the pool is asked at submission.
    pub slots: Option<u32>,
    /// A directory on the execute points that outlives a job. It enables pinning and caching.
    pub scratch: Option<String>,
    /// The most that one user's cache in `scratch` may hold. It never takes more than half of the free space.
    pub cache_size: Option<Size>,
    /// The longest wait for a preferred machine. By default it grows with the transfer saved.
    pub wait: Option<Time>,
    /// Trees on a shared file system that jobs read from a tarball, extracted to scratch.
    pub stage: Vec<String>,
    /// Output directories on a shared file system that jobs write locally and move at the end.
    pub bundle: Vec<Pattern>,
    /// Leave each `bundle` output as one tarball, `NAME.tar`.
    pub keep_bundles: bool,
    /// Data on a cached network file system, by name. Readers prefer machines that read it recently.
    pub datasets: IndexMap<String, String>,
    /// Read each data set once while earlier nodes run, so that a machine is warm.
    pub prime: bool,
    /// Run parallel-universe jobs on the fewest machines.
    pub pack: bool,
    /// Jobs that name a path under /cvmfs require a machine that has that repository.
    pub require_cvmfs: bool,
    /// What the files cannot say, by node-name pattern. All matches apply.
    pub nodes: IndexMap<Pattern, NodeSettings>,
    /// Lists of node-name patterns. Linked nodes of one list share a job whenever that is safe.
    pub together: Vec<Vec<Pattern>>,
    /// Lint rules to silence, and data that a clone lacks.
    pub lint: lint::LintSettings,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// A job starts no new step after this time. The default is 4h.
    pub runtime: Option<Time>,
    /// The most CPUs that a group may request.
    pub cpus: Option<u32>,
    /// The most memory that a group may request. A bare number is in MiB.
    pub memory: Option<Size<{ 1 << 20 }>>,
    /// The most disk that a group may request. A bare number is in KiB.
    pub disk: Option<Size<{ 1 << 10 }>>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NodeSettings {
    /// Files that the node reads, relative to its `initialdir`. They may use its VARS, as `$(name)`.
    pub reads: Vec<String>,
    /// Files that the node writes, named as in `reads`.
    pub writes: Vec<String>,
    /// Run the node exactly as written.
    pub alone: bool,
    /// Its scripts only check or report, so later steps need not wait for them.
    pub safe_scripts: bool,
    /// `reads` and `writes` are complete, so the node can run by file transfer on a machine without the shared file system.
    pub portable: bool,
    /// Submit commands and attributes that may differ within a group. The first step's value is used.
    pub may_differ: Vec<String>,
}

impl Settings {
    /// Every `nodes` entry that matches, merged.
    pub fn node(&self, name: &str) -> NodeSettings {
        let mut merged = NodeSettings::default();
        for (pattern, entry) in &self.nodes {
            if pattern.matches_name(name) {
                merged.reads.extend_from_slice(&entry.reads);
                merged.writes.extend_from_slice(&entry.writes);
                merged.may_differ.extend_from_slice(&entry.may_differ);
                merged.alone |= entry.alone;
                merged.safe_scripts |= entry.safe_scripts;
                merged.portable |= entry.portable;
            }
        }
        merged
    }

    pub fn is_temporary(&self, path: &str) -> bool {
        self.temporary
            .iter()
            .any(|pattern| pattern.matches_path(path))
    }

    /// Without trailing slashes, and without trees in CVMFS, which caches by file already.
    pub fn staged_trees(&self) -> impl Iterator<Item = &str> {
        let trees = self.stage.iter().map(|tree| tree.trim_end_matches('/'));
        trees.filter(|tree| !Path::new(tree).starts_with("/cvmfs"))
    }

    pub fn size_bytes(&self, path: &str) -> Option<u64> {
        let mut sizes = self.sizes.iter();
        sizes.find_map(|(pattern, size)| pattern.matches_path(path).then_some(size.bytes))
    }

    pub fn runtime(&self, node: &str) -> Option<Duration> {
        let mut runtimes = self.runtimes.iter();
        runtimes.find_map(|(pattern, time)| pattern.matches_name(node).then_some(time.0))
    }

    pub fn runtime_limit(&self) -> Duration {
        let default = Duration::from_secs(4 * 3600);
        self.limits.runtime.map_or(default, |time| time.0)
    }
}
