//! From the arguments that commands share to a workflow with its settings.

use std::path::PathBuf;

use miette::miette;

use super::Failure;
use super::settings::SettingsArgs;
use crate::settings::{PoolShape, Settings};
use crate::syntax::Version;
use crate::workflow::{Request, Workflow};

/// How to read a workflow. Each command declares its own DAG argument.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct LoadArgs {
    /// Resolve paths from each DAG file's directory, like condor_submit_dag -usedagdir
    #[arg(long = "usedagdir")]
    pub use_dag_dir: bool,
    /// Follow this HTCondor version's rules [default: the installed one, else 25]
    #[arg(long, value_name = "VERSION")]
    pub htcondor_version: Option<Version>,
    #[command(flatten)]
    pub settings: SettingsArgs,
}

pub struct Loaded {
    pub workflow: Workflow,
    pub settings: Settings,
    /// As the last submission found it.
    pub pool: PoolShape,
}

impl LoadArgs {
    /// Faults in the DAG stay in `workflow.problems`.
    pub fn load(&self, files: &[PathBuf]) -> Result<Loaded, Failure> {
        let settings = self.settings.read(&files[0])?;
        let request = Request {
            files: files.to_vec(),
            run_dir: std::env::current_dir()?,
            use_dag_dir: self.use_dag_dir,
            version: self.htcondor_version.unwrap_or(Version::NEWEST),
        };
        let workflow = Workflow::load(request).map_err(|problem| miette!("{problem}"))?;
        Ok(Loaded {
            workflow,
            settings,
            pool: PoolShape::default(),
        })
    }
}
