//! From the arguments that commands share to a workflow with its settings, and on to a plan.

use std::path::PathBuf;

use miette::{IntoDiagnostic, miette};

use super::Failure;
use super::plan::disk::RealDisk;
use super::settings::SettingsArgs;
use crate::emit::{self, Assumptions, FORMAT, Manifest, PlanDir, PlannedDag};
use crate::flow::{Hints, Learned, Traits};
use crate::plan::{self, Decision};
use crate::run::activity::{self, Activity};
use crate::settings::Settings;
use crate::syntax::dag::Keyword;
use crate::syntax::{Text, Version};
use crate::workflow::{NodeId, NodeKind, Request, Role, Workflow};

/// A flood of errors hides the first, which is most often the cause.
const MOST_PROBLEMS_SHOWN: usize = 20;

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
    pub learned: Learned,
    pub dir: PlanDir,
    /// As the last submission found them.
    pub assumed: Assumptions,
}

impl LoadArgs {
    pub fn request(&self, files: &[PathBuf]) -> Result<Request, Failure> {
        let installed = || crate::condor::installed_version().unwrap_or(Version::NEWEST);
        Ok(Request {
            files: files.to_vec(),
            run_dir: std::env::current_dir()?,
            use_dag_dir: self.use_dag_dir,
            version: self.htcondor_version.unwrap_or_else(installed),
        })
    }

    /// Faults in the DAG stay in `workflow.problems`.
    pub fn load(&self, files: &[PathBuf]) -> Result<Loaded, Failure> {
        Loaded::new(self.request(files)?, self.settings.read(&files[0])?)
    }
}

impl Loaded {
    pub fn new(request: Request, settings: Settings) -> Result<Self, Failure> {
        let dir = PlanDir::beside(&request.run_dir, &request.files[0]);
        let learned = crate::run::learn::read(&request.files[0])?;
        let workflow = Workflow::load(request).map_err(|problem| miette!("{problem}"))?;
        let mut assumed = Manifest::read(&dir)
            .map(|manifest| manifest.assumed)
            .unwrap_or_default();
        assumed.tuning.config_file = workflow
            .config
            .as_ref()
            .map(|(path, _)| workflow.request.run_dir.join(path));
        Ok(Self {
            workflow,
            settings,
            learned,
            dir,
            assumed,
        })
    }

    /// Fails if DAGMan would refuse the DAG.
    pub fn decide(&self) -> Result<Decision<'_>, Failure> {
        let workflow = &self.workflow;
        if !workflow.problems.is_empty() {
            let shown = workflow.problems.iter().take(MOST_PROBLEMS_SHOWN);
            return Err(Failure::Workflow(
                shown
                    .map(|problem| workflow.sources.report(problem))
                    .collect(),
            ));
        }
        let hints = Hints {
            settings: &self.settings,
            learned: &self.learned,
        };
        Ok(plan::decide(
            workflow,
            hints,
            &self.assumed.pool,
            &RealDisk::new(&workflow.request.run_dir),
        ))
    }

    /// Why the workflow can only run as written.
    pub fn obstacle(&self) -> Option<&'static str> {
        PlannedDag::obstacle(&self.workflow, &self.dir)
    }

    pub fn manifest(&self, decision: &Decision) -> Manifest {
        let (workflow, request) = (&self.workflow, &self.workflow.request);
        let statements = workflow.scopes.iter().flat_map(|scope| &scope.statements);
        let mut roles = statements.map(|statement| statement.role);
        Manifest {
            format: FORMAT,
            files: request.files.clone(),
            run_dir: request.run_dir.clone(),
            use_dag_dir: request.use_dag_dir,
            lone_submit_file: workflow.lone_submit_file,
            version: request.version,
            settings: self.settings.clone(),
            assumed: self.assumed.clone(),
            traffic: decision.traffic,
            saves_points: roles.any(|role| role == Role::Other(Some(Keyword::SavePointFile))),
            kept_from_subdags: self.kept_from_subdags(decision),
        }
    }

    fn kept_from_subdags(&self, decision: &Decision) -> Option<Vec<Text>> {
        let (flow, nodes) = (&decision.facts.flow, &self.workflow.nodes);
        let mut subdags = (0..nodes.len() as u32)
            .map(NodeId)
            .filter(|&id| self.workflow.node(id).kind == NodeKind::Subdag)
            .peekable();
        subdags.peek()?;
        let has_final = nodes.iter().any(|node| node.kind == NodeKind::Final);
        if has_final
            || subdags.any(|id| {
                flow.downstream(id).any(Traits::OPAQUE) || flow.traits(id).any(Traits::POST_SCRIPT)
            })
        {
            return None;
        }
        let paths = flow.files().map(|file| flow.path(file));
        Some(
            paths
                .map(|path| {
                    self.workflow
                        .request
                        .run_dir
                        .join(path)
                        .to_string_lossy()
                        .into()
                })
                .collect(),
        )
    }

    /// Writes the plan, unless one is in use.
    pub fn write(&self, decision: &Decision) -> Result<(), Failure> {
        let dag = &self.workflow.request.files[0];
        if let Some(obstacle) = self.obstacle() {
            return Err(miette!(
                help = "`submit` runs it as written",
                "{} cannot be planned: {obstacle}",
                dag.display()
            )
            .into());
        }
        let state = match activity::of(&self.dir, dag) {
            Activity::Queued if self.dir.manifest().exists() => Some("is running"),
            Activity::Interrupted if activity::owns_interrupted_run(&self.dir) => {
                Some("was interrupted, and `submit` will recover it")
            }
            _ => None,
        };
        if let Some(state) = state {
            let help = "`preview` and `explain` change nothing; `status` shows the run";
            return Err(miette!(
                help = help,
                "the plan for {} {state}, so it stays as it is",
                dag.display()
            )
            .into());
        }
        Ok(emit::write(
            &self.workflow,
            &decision.plan,
            &self.manifest(decision),
            &self.dir,
        )
        .into_diagnostic()?)
    }
}
