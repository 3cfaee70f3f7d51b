//! What a plan was made from and what it assumed.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{PlanDir, Tuning, Versioned, read_versioned};
use crate::plan::Traffic;
use crate::settings::{PoolShape, Settings};
use crate::syntax::Version;
use crate::workflow::Request;

/// Settings that `condor_submit` applies to the user's jobs, and that hooks must apply to ours.
pub const SITE_DEFAULTS: [&str; 4] = [
    "FILESYSTEM_DOMAIN",
    "JOB_DEFAULT_REQUESTMEMORY",
    "DEFAULT_JOB_MAX_RETRIES",
    "SUBMIT_DEFAULT_SHOULD_TRANSFER_FILES",
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub files: Vec<PathBuf>,
    pub run_dir: PathBuf,
    pub use_dag_dir: bool,
    pub lone_submit_file: bool,
    pub version: Version,
    pub settings: Settings,
    pub assumed: Assumptions,
    pub traffic: Traffic,
    /// The DAG has SAVE_POINT_FILE commands.
    pub saves_points: bool,
}

/// What `submit` has found out about the pool and the options.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Assumptions {
    pub pool: PoolShape,
    /// From `-maxjobs`, unless that lets all nodes run at once.
    pub most_jobs: Option<u32>,
    pub tuning: Tuning,
    /// The values of [`SITE_DEFAULTS`].
    pub defaults: BTreeMap<String, Option<String>>,
    /// The real `condor_dagman`.
    pub dagman: Option<PathBuf>,
}

impl Versioned for Manifest {
    fn format(&self) -> u32 {
        self.format
    }
}

impl Manifest {
    pub fn read(dir: &PlanDir) -> io::Result<Self> {
        read_versioned(&dir.manifest())
    }

    pub fn request(&self) -> Request {
        Request {
            files: self.files.clone(),
            run_dir: self.run_dir.clone(),
            use_dag_dir: self.use_dag_dir,
            version: self.version,
        }
    }
}
