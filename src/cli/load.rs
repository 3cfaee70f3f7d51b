//! The arguments that commands share, and the workflow that they name.

use std::path::PathBuf;

use miette::miette;

use super::Failure;
use super::settings::SettingsArgs;
use crate::condor::installed_version;
use crate::emit::{Manifest, PlanDir};
use crate::run::prepare::Loaded;
use crate::syntax::Version;
use crate::workflow::{NodeId, Request, Workflow};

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

impl LoadArgs {
    pub fn request(&self, files: &[PathBuf]) -> Result<Request, Failure> {
        let installed = || installed_version().unwrap_or(Version::NEWEST);
        Ok(Request {
            files: files.to_vec(),
            run_dir: std::env::current_dir()?,
            use_dag_dir: self.use_dag_dir,
            version: self.htcondor_version.unwrap_or_else(installed),
        })
    }

    /// Faults in the DAG stay in `workflow.problems`.
    pub fn load(&self, files: &[PathBuf]) -> Result<Loaded, Failure> {
        Ok(Loaded::new(
            self.request(files)?,
            self.settings.read(&files[0])?,
        )?)
    }
}

/// A workflow that has been submitted.
#[derive(clap::Args)]
pub struct DagArgs {
    /// The DAG files, as they were submitted
    #[arg(required = true, value_name = "DAG")]
    pub dags: Vec<PathBuf>,
    /// The run was a plain one with -usedagdir
    #[arg(long = "usedagdir")]
    use_dag_dir: bool,
}

impl DagArgs {
    /// A plan knows where and how its workflow was submitted.
    pub fn load(&self) -> Result<Workflow, Failure> {
        let run_dir = std::env::current_dir()?;
        let planned = Manifest::read(&PlanDir::beside(&run_dir, &self.dags[0])).ok();
        let request = planned.map(|manifest| manifest.request());
        // The directory may have been moved or copied since.
        let is_same_dag = |request: &Request| {
            let own = run_dir.join(&self.dags[0]).canonicalize().ok();
            own.is_some() && request.run_dir.join(&request.files[0]).canonicalize().ok() == own
        };
        let request = request.filter(is_same_dag).unwrap_or_else(|| Request {
            files: self.dags.clone(),
            run_dir: run_dir.clone(),
            use_dag_dir: self.use_dag_dir,
            version: installed_version().unwrap_or(Version::NEWEST),
        });
        Ok(Workflow::load(request).map_err(|problem| miette!("{problem}"))?)
    }
}

pub fn find_node(workflow: &Workflow, name: &str) -> Result<NodeId, Failure> {
    workflow.find(name).ok_or_else(|| {
        let nearest = workflow
            .nodes
            .iter()
            .map(|node| &node.name)
            .min_by_key(|known| strsim::levenshtein(known, name));
        let help = nearest.map_or("the DAG has no nodes".into(), |nearest| {
            format!("did you mean `{nearest}`?")
        });
        miette!(help = help, "there is no node `{name}`").into()
    })
}
