//! What a plan was made from and what it assumed.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{PlanDir, Tuning};
use crate::plan::Traffic;
use crate::settings::{PoolShape, Settings};
use crate::syntax::{Text, Version};
use crate::workflow::Request;

/// The version of every file that a plan and its runs store.
pub const FORMAT: u32 = 1;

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
    /// Files that match `temporary` and that this workflow names, so that no sub-DAG may drop
    /// them. `None` if it cannot tell what is read after a sub-DAG.
    pub kept_from_subdags: Option<Vec<Text>>,
}

/// What `submit` has found out about the pool and the options.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Assumptions {
    pub pool: PoolShape,
    pub tuning: Tuning,
    /// The values of [`SITE_DEFAULTS`].
    pub defaults: BTreeMap<String, Option<String>>,
    /// The real `condor_dagman`.
    pub dagman: Option<PathBuf>,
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

/// Reads a JSON object with a `format` field.
pub fn read_versioned<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let bytes = fs_err::read(path)?;
    let invalid = |cause| {
        io::Error::new(
            io::ErrorKind::InvalidData,
            format!("{}: {cause}", path.display()),
        )
    };
    let damaged = |error: serde_json::Error| invalid(error.to_string());
    let Versioned { format } = serde_json::from_slice(&bytes).map_err(damaged)?;
    if format > FORMAT {
        return Err(invalid(format!(
            "a newer condor-locality wrote it (format {format}); upgrade"
        )));
    }
    serde_json::from_slice(&bytes).map_err(damaged)
}

/// After a crash the file has its old contents or its new ones.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let mut builder = tempfile::Builder::new();
    builder.permissions(PermissionsExt::from_mode(0o666));
    let mut file = builder.tempfile_in(path.parent().unwrap_or(Path::new(".")))?;
    file.write_all(bytes)?;
    file.as_file().sync_data()?;
    file.persist(path)?;
    Ok(())
}
