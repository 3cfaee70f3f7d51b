//! A plan, and the directory of one run of it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use sha2::{Digest, Sha256};

use super::placement;
use crate::condor::config_value;
use crate::condor::log::NodesLog;
use crate::emit::{Manifest, PlanDir, SITE_DEFAULTS, write_atomically};
use crate::workflow::{Binding, NodeId};

pub struct Site {
    pub dir: PlanDir,
    pub manifest: Manifest,
    /// The job number of the DAGMan that began the run.
    pub run: String,
}

impl Site {
    /// For a process that DAGMan has started. Each run has state of its own, so that nothing
    /// which an earlier one finished is taken for done.
    pub fn of_running_dagman(dir: PlanDir) -> io::Result<Self> {
        let dagman = dagman_id()?;
        let continued = fs_err::read_to_string(continuation_marker(&dir, &dagman));
        let manifest = Manifest::read(&dir)?;
        Ok(Self {
            dir,
            manifest,
            run: continued.unwrap_or(dagman),
        })
    }

    /// For a look at what a run would do.
    pub fn without_run(dir: PlanDir, manifest: Manifest) -> Self {
        Self {
            dir,
            manifest,
            run: "RUN".into(),
        }
    }

    /// `None` if the plan has never run.
    pub fn of_last_run(dir: PlanDir) -> io::Result<Option<Self>> {
        let Ok(run) = fs_err::read_to_string(dir.runs().join("last")) else {
            return Ok(None);
        };
        Ok(Some(Self {
            manifest: Manifest::read(&dir)?,
            dir,
            run,
        }))
    }

    /// Makes the run's directory, and calls it the last run.
    pub fn begin(&self) -> io::Result<()> {
        if !self.path("groups").is_dir() {
            fs_err::create_dir_all(self.path("groups"))?;
            write_atomically(&self.dir.runs().join("last"), self.run.as_bytes())?;
        }
        Ok(())
    }

    /// A DAGMan that recovers under a new job number goes on with this run's state.
    pub fn continue_under_running_dagman(&self) -> io::Result<()> {
        let marker = continuation_marker(&self.dir, &dagman_id()?);
        write_atomically(&marker, self.run.as_bytes())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.dir.runs().join(&self.run).join(name)
    }

    /// Begins the name of all that this run leaves outside its plan.
    pub fn token(&self) -> String {
        short_digest(format!("{}\n{}", self.dir.root().display(), self.run).as_bytes())
    }

    /// Only a supervised run has it.
    pub fn successes_dir(&self) -> PathBuf {
        self.path("succeeded")
    }

    /// The supervisor makes this file when a node that a group awaits has succeeded.
    pub fn success_marker(&self, node: NodeId) -> PathBuf {
        self.successes_dir().join(node.0.to_string())
    }

    /// A hook makes this file when the last reader of a temporary has brought it back changed.
    pub fn final_output_marker(&self, temporary: &str) -> PathBuf {
        self.path(format!("final-{}", short_digest(temporary.as_bytes())))
    }

    pub fn nodes_log(&self) -> PathBuf {
        NodesLog::path_for(&self.planned_dag())
    }

    pub fn planned_dag(&self) -> PathBuf {
        self.dir.dag(&self.manifest.files, 0)
    }

    /// The user's first DAG file.
    pub fn users_dag(&self) -> PathBuf {
        self.manifest.run_dir.join(&self.manifest.files[0])
    }

    /// It is there until the supervisor has tidied up.
    pub fn unfinished_marker(&self) -> PathBuf {
        self.path("unfinished")
    }

    /// Whether DAGMan stopped in a way that it will recover from.
    pub fn is_unfinished(&self) -> bool {
        self.unfinished_marker().exists()
    }

    /// Whether this DAGMan job began the run, or went on with it.
    pub fn is_run_of(&self, dagman: i32) -> bool {
        let dagman = dagman.to_string();
        self.run == dagman || continuation_marker(&self.dir, &dagman).exists()
    }

    pub fn attempt_dir(&self, offset: u64, attempt: u32) -> PathBuf {
        self.path(format!("jobs/{offset}-{attempt}"))
    }

    /// One of [`SITE_DEFAULTS`]. A plan that was submitted by hand has not asked yet.
    pub fn site_default(&self, name: &str) -> Option<String> {
        static ASKED: [OnceLock<Option<String>>; SITE_DEFAULTS.len()] =
            [const { OnceLock::new() }; _];
        let known = self.manifest.assumed.defaults.get(name);
        let index = SITE_DEFAULTS.iter().position(|&default| default == name)?;
        known
            .unwrap_or_else(|| ASKED[index].get_or_init(|| config_value(name)))
            .clone()
    }

    pub fn binding(&self, retry: u32) -> Binding<'_> {
        Binding {
            run_dir: &self.manifest.run_dir,
            version: self.manifest.version,
            retry,
        }
    }

    pub fn placement(&self) -> placement::Context<'_> {
        placement::Context {
            plan_dir: self.dir.root(),
            settings: &self.manifest.settings,
            version: self.manifest.version,
        }
    }
}

fn continuation_marker(dir: &PlanDir, dagman: &str) -> PathBuf {
    dir.runs().join(format!("{dagman}.continues"))
}

fn dagman_id() -> io::Result<String> {
    let id = std::env::var("CONDOR_ID").unwrap_or_default();
    let cluster = id
        .split('.')
        .next()
        .and_then(|cluster| cluster.parse::<u64>().ok());
    let cluster =
        cluster.ok_or_else(|| io::Error::other("only DAGMan runs hooks: CONDOR_ID is not set"))?;
    Ok(cluster.to_string())
}

pub fn short_digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes)[..12]
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}
