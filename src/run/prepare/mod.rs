//! From a request and its settings to a plan on the disk.

mod assume;
mod disk;
mod subdag;

use std::cell::OnceCell;

use miette::{IntoDiagnostic, Report, Result, miette};

pub use self::disk::RealDisk;
use self::subdag::Kept;
pub use self::subdag::plan_subdag;
use super::activity::{self, Activity};
use crate::emit::{self, Assumptions, FORMAT, Manifest, PlanDir, PlannedDag};
use crate::flow::{Hints, Learned};
use crate::plan::{self, Decision};
use crate::settings::{PoolShape, Settings};
use crate::syntax::dag::Keyword;
use crate::workflow::{Request, Role, Workflow};

/// A flood of errors hides the first, which is most often the cause.
const MOST_PROBLEMS_SHOWN: usize = 20;

pub struct Loaded {
    pub workflow: Workflow,
    pub settings: Settings,
    pub learned: Learned,
    pub dir: PlanDir,
    /// As the last submission found them.
    pub assumed: Assumptions,
    /// What planning sees of the settings and the pool.
    limited: OnceCell<(Settings, PoolShape)>,
}

/// Why DAGMan would refuse the DAG.
pub struct Problems(pub Vec<Report>);

impl Loaded {
    pub fn new(request: Request, settings: Settings) -> Result<Self> {
        let dir = PlanDir::beside(&request.run_dir, &request.files[0]);
        let learned = super::learn::read(&request.files[0]).into_diagnostic()?;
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
            limited: OnceCell::new(),
        })
    }

    pub fn decide(&self) -> Result<Decision<'_>, Problems> {
        let workflow = &self.workflow;
        if !workflow.problems.is_empty() {
            let shown = workflow.problems.iter().take(MOST_PROBLEMS_SHOWN);
            return Err(Problems(
                shown
                    .map(|problem| workflow.sources.report(problem))
                    .collect(),
            ));
        }
        let (settings, pool) = self.limited.get_or_init(|| self.under_job_limit());
        let hints = Hints {
            settings,
            learned: &self.learned,
        };
        let disk = RealDisk::new(&workflow.request.run_dir);
        Ok(plan::decide(workflow, hints, pool, &disk))
    }

    /// Under `-maxjobs` the pool is so many slots, and no job runs steps side by side.
    fn under_job_limit(&self) -> (Settings, PoolShape) {
        let (mut settings, mut pool) = (self.settings.clone(), self.assumed.pool.clone());
        if let Some(most) = self.assumed.most_jobs {
            let cpus = pool
                .machines
                .drain(..)
                .map(|machine| machine.cpus.saturating_mul(machine.count));
            let slots = settings.slots.or(cpus.reduce(u32::saturating_add));
            settings.slots = Some(slots.map_or(most, |slots| slots.clamp(1, most)));
        }
        (settings, pool)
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
        }
    }

    /// Writes the plan, unless one is in use.
    pub fn write(&self, decision: &Decision) -> Result<()> {
        let dag = &self.workflow.request.files[0];
        if let Some(obstacle) = self.obstacle() {
            return Err(miette!(
                help = "`submit` runs it as written",
                "{} cannot be planned: {obstacle}",
                dag.display()
            ));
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
            ));
        }
        self.replace_plan(decision, Kept::default())
            .into_diagnostic()
    }

    /// `outer` is what the workflows around this one need.
    fn replace_plan(&self, decision: &Decision, outer: Kept) -> std::io::Result<()> {
        // A run cannot be recovered under another plan than its own.
        activity::abandon_interrupted_run(&self.dir)?;
        emit::write(
            &self.workflow,
            &decision.plan,
            &self.manifest(decision),
            &self.dir,
        )?;
        outer.hand_down(self, &decision.facts.flow)
    }
}
