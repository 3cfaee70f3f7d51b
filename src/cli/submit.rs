//! The `submit` command.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use miette::miette;

use super::condor_options::CondorOptions;
use super::load::LoadArgs;
use super::{Failure, Outcome};
use crate::condor::DagOptions;
use crate::run::activity::{self, Activity};
use crate::run::prepack;
use crate::run::prepare::Loaded;
use crate::syntax::Version;
use crate::workflow::{Inspection, NodeId, Workflow};

const EXAMPLES: &str = "\
Examples:
  condor-locality submit main.dag
  condor-locality submit main.dag --temporary '*.tmp' -maxidle 500
  condor-locality submit -force main.dag";

/// Lint, plan and submit a workflow, or resume it
///
/// It takes every option of condor_submit_dag, and passes on that command's output and exit
/// status. Run again after a failure, it runs only what is left.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// DAG files, or one submit file
    #[arg(required = true, value_name = "DAG")]
    dags: Vec<PathBuf>,
    /// Submit even if lint finds errors
    #[arg(long)]
    ignore_errors: bool,
    #[command(flatten)]
    load: LoadArgs,
    /// Options of condor_submit_dag; they need no `--` before them
    #[arg(last = true, value_name = "CONDOR_OPTION", help_heading = "Arguments")]
    condor_options: Vec<OsString>,
}

pub fn run(mut args: Args) -> Outcome {
    let given = std::mem::take(&mut args.condor_options);
    let mut options = CondorOptions::new(given.clone());
    args.load.use_dag_dir |= options.has("usedagdir");
    if args.load.use_dag_dir {
        options.set("usedagdir", None);
    }
    let submitter = find_program("condor_submit_dag").ok_or_else(|| {
        miette!(
            help =
                "run this on an HTCondor access point; `plan`, `preview` and `lint` work anywhere",
            "condor_submit_dag is not on the PATH"
        )
    })?;
    let mut loaded = args.load.load(&args.dags)?;
    let activity = activity::of(&loaded.dir, &args.dags[0]);
    if activity == Activity::Queued {
        let help = "`status` shows it; to start again, remove it with condor_rm first";
        return Err(miette!(
            help = help,
            "{} is in the queue already",
            args.dags[0].display()
        )
        .into());
    }
    if matches!(activity, Activity::Stopped | Activity::Interrupted) {
        options.set("update_submit", None);
    }
    let recovers = recovers(&loaded, activity, &options)?;
    if !args.ignore_errors && !recovers {
        lint(&mut loaded, &options)?;
    }
    let config = options
        .value("config")
        .map(|path| loaded.workflow.request.run_dir.join(path));
    let dagman = options
        .value("dagman")
        .map(PathBuf::from)
        .or_else(|| find_program("condor_dagman"));
    let obstacle = match loaded.assume(&options, config, dagman) {
        _ if options.has("remote") => Some("a plan cannot follow it to another access point"),
        _ if options.has("rescuefile") => {
            Some("DAGMan would read -rescuefile against the planned nodes")
        }
        _ if recovers && !activity::owns_interrupted_run(&loaded.dir) => {
            Some("plain DAGMan began this run, and must recover it")
        }
        None if !loaded.workflow.problems.is_empty() => Some("it has errors"),
        other => other,
    };
    let obstacle = match obstacle {
        None if !recovers => plan(&loaded, &options)?,
        other => other,
    };
    if loaded.workflow.lone_submit_file && reads_environment(&loaded.workflow) {
        options.set("import_env", None);
    }
    match obstacle {
        Some(obstacle) => {
            anstream::eprintln!("condor-locality: the workflow runs as written, since {obstacle}")
        }
        None => options.set("dagman", Some(loaded.dir.supervisor().into())),
    }
    let mut command = Command::new(submitter);
    match (loaded.workflow.lone_submit_file, obstacle) {
        (false, _) => command.args(options.words()).args(&args.dags),
        (true, None) => command
            .args(options.words())
            .arg(loaded.dir.dag(&args.dags, 0)),
        (true, Some(_)) => {
            command = Command::new("condor_submit");
            command.args(given).args(&args.dags)
        }
    };
    let status = command.status()?;
    Ok(status
        .code()
        .map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8)))
}

/// Whether DAGMan will replay the log of the last run.
fn recovers(loaded: &Loaded, activity: Activity, options: &CondorOptions) -> Result<bool, Failure> {
    let dag = &loaded.workflow.request.files[0];
    let is_asked = options.asks_for_recovery();
    // That log is about a plan, which only its own unfinished run can go on with.
    let is_spent = || {
        activity::last_run_was_planned(&loaded.dir, dag)
            && !activity::owns_interrupted_run(&loaded.dir)
    };
    if is_asked && is_spent() {
        return Err(miette!(
            help =
                "submit it without -dorecovery; that resumes from the rescue file, if there is one",
            "the last run of {} was planned, and has left nothing to recover",
            dag.display()
        )
        .into());
    }
    Ok(is_asked || activity == Activity::Interrupted && !options.has("force"))
}

fn lint(loaded: &mut Loaded, options: &CondorOptions) -> Result<(), Failure> {
    let starts_afresh = options.has("force") && options.number("dorescuefrom").unwrap_or(0) == 0;
    let rescue = match starts_afresh {
        true => None,
        false => options.pick_rescue(&loaded.workflow.request.files)?,
    };
    super::lint::before_submitting(loaded, rescue.as_ref())
}

/// DAGMan sees only a few of the variables that `condor_submit` would.
fn reads_environment(lone: &Workflow) -> bool {
    let Inspection { jobs, notes, .. } = lone.inspect(NodeId(0));
    notes.reads_environment || !jobs.is_ok_and(|jobs| jobs[0].command("getenv").is_none())
}

/// Returns why the workflow must run as written after all, if it must.
fn plan(loaded: &Loaded, options: &CondorOptions) -> Result<Option<&'static str>, Failure> {
    if options.has("force") {
        activity::abandon_interrupted_run(&loaded.dir)?;
    }
    let decision = loaded.decide()?;
    let workflow = &loaded.workflow;
    let uses_runner = decision.plan.groups.iter().any(|group| !group.placed_only);
    let may_queue_several = || !workflow.jobs(NodeId(0)).is_ok_and(|jobs| jobs.len() == 1);
    if workflow.lone_submit_file
        && !uses_runner
        && workflow.request.version < Version(25, 14, 0)
        && may_queue_several()
    {
        return Ok(Some("DAGMan would remove its other jobs if one failed"));
    }
    loaded.write(&decision)?;
    prepack::pack_first_inputs(&loaded.dir, loaded.manifest(&decision));
    let groups = decision
        .plan
        .groups
        .iter()
        .filter(|group| group.nodes.len() > 1);
    let (group_count, grouped) = groups.fold((0, 0), |(groups, nodes), group| {
        (groups + 1, nodes + group.nodes.len())
    });
    let node_count = loaded.workflow.nodes.len();
    anstream::eprintln!(
        "condor-locality: {grouped} of {node_count} nodes run in {group_count} groups; `plan` and `explain` tell more"
    );
    Ok(None)
}

fn find_program(name: &str) -> Option<PathBuf> {
    std::path::absolute(which::which(name).ok()?).ok()
}
