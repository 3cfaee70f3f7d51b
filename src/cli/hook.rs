//! The `hook` command, which only DAGMan and the schedd run, from a plan's own copy of this program.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use super::assume::Chosen;
use super::load::Loaded;
use super::{Failure, Outcome};
use crate::emit::{self, HookExit, Manifest, PlanDir};
use crate::flow::path::within;
use crate::run::activity;
use crate::run::collect::Ending;
use crate::run::hook::Hook;
use crate::run::site::{Site, log};
use crate::run::supervisor::{self, Arguments, CONFIG_VARIABLE};
use crate::workflow::{Request, Workflow};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    role: Role,
}

#[derive(clap::Subcommand)]
enum Role {
    #[command(allow_negative_numbers = true)]
    Pre {
        offset: u64,
        member: usize,
        macros: Vec<String>,
    },
    #[command(allow_negative_numbers = true)]
    Post {
        offset: u64,
        member: usize,
        status: i32,
        #[arg(allow_hyphen_values = true)]
        job_id: String,
        pre_status: i32,
        macros: Vec<String>,
    },
    Supervise {
        arguments: Vec<OsString>,
    },
}

pub fn run(args: Args) -> Outcome {
    let dir = PlanDir::at(
        std::env::current_exe()?
            .parent()
            .map(Path::to_owned)
            .unwrap_or_default(),
    );
    let site = || Site::of_running_dagman(dir.clone());
    let exit = match args.role {
        Role::Supervise { arguments } => return supervise(dir, Arguments(arguments)),
        Role::Pre {
            offset,
            member,
            macros,
        } => site().and_then(|site| Hook::new(&site, offset, member, &macros)?.pre()),
        Role::Post {
            offset,
            member,
            status,
            job_id,
            pre_status,
            macros,
        } => site().and_then(|site| {
            Hook::new(&site, offset, member, &macros)?.post(
                Ending {
                    status,
                    job_id: &job_id,
                },
                pre_status,
            )
        }),
    };
    let exit = exit.unwrap_or_else(|error| {
        eprintln!("condor-locality: {error}");
        log(&dir, error);
        HookExit::Again
    });
    Ok(ExitCode::from(exit as u8))
}

fn supervise(own: PlanDir, arguments: Arguments) -> Outcome {
    let manifest = Manifest::read(&own)?;
    let (dags, cwd) = (arguments.dags(), std::env::current_dir()?);
    let is_own =
        cwd == manifest.run_dir && dags == manifest.files || dags == [own.dag(&manifest.files, 0)];
    // A sub-DAG inherits its parent's settings, which under us stand in another file.
    let config = std::env::var_os(CONFIG_VARIABLE).map(PathBuf::from);
    let config = if config == Some(own.config()) {
        manifest.assumed.tuning.config_file.clone()
    } else {
        config
    };
    let dir = if is_own {
        Ok(own)
    } else {
        plan_subdag(&manifest, &arguments, config.clone())
    };
    let Ok(dir) = dir else {
        let mut dagman = Command::new(supervisor::real_dagman(&manifest.assumed.dagman));
        let mut arguments = arguments;
        arguments.replace("-dagman", std::iter::once(dagman.get_program().into()));
        dagman
            .args(arguments.0)
            .env_remove(CONFIG_VARIABLE)
            .envs(config.map(|config| (CONFIG_VARIABLE, config)));
        return Err(dagman.exec().into());
    };
    let status = supervisor::supervise(dir, arguments, learn)?;
    if let Some(signal) = status.signal() {
        signal_hook::low_level::emulate_default_handler(signal)?;
    }
    Ok(ExitCode::from(status.code().unwrap_or(1) as u8))
}

fn learn(site: &Site) {
    let workflow = Workflow::load(site.manifest.request());
    let workflow = workflow.map_err(|problem| io::Error::other(problem.to_string()));
    if let Err(error) = workflow.and_then(|workflow| crate::run::learn::from_last_run(&workflow)) {
        log(&site.dir, format_args!("nothing was learned: {error}"));
    }
}

/// DAGMan gives its own `-dagman` option to its sub-DAGs, so each is planned just as it starts.
/// Fails if the sub-DAG must run as written.
fn plan_subdag(
    outer: &Manifest,
    arguments: &Arguments,
    config: Option<PathBuf>,
) -> Result<PlanDir, Failure> {
    let request = Request {
        files: arguments.dags(),
        run_dir: std::env::current_dir()?,
        use_dag_dir: arguments.has("-UseDagDir"),
        ..outer.request()
    };
    let refusal = || Failure::from(io::Error::other("it runs as written"));
    let dir = PlanDir::beside(&request.run_dir, request.files.first().ok_or_else(refusal)?);
    if arguments.recovers() {
        return activity::owns_interrupted_run(&dir)
            .then_some(dir)
            .ok_or_else(refusal);
    }
    let mut settings = outer.settings.clone();
    if outer.kept_from_subdags.is_none() {
        settings.temporary.clear();
    }
    let mut loaded = Loaded::new(request, settings)?;
    let chosen = Chosen {
        config_file: config,
        most_post_scripts: arguments.number("-MaxPost"),
        most_jobs: arguments.number("-MaxJobs"),
        dagman: outer.assumed.dagman.clone(),
        always_run_post: arguments.has("-AlwaysRunPost").then_some(true),
        direct_submit: arguments.number("-SubmitMethod").map(|method| method != 0),
    };
    if loaded.assume(chosen).is_some() {
        return Err(refusal());
    }
    let mut decision = loaded.decide()?;
    let kept = outer.kept_from_subdags.clone().unwrap_or_default();
    decision.plan.temporaries.retain(|temporary| {
        let path = emit::physical(&loaded.workflow.request.run_dir.join(&temporary.path));
        let path = path.to_string_lossy();
        !kept
            .iter()
            .any(|kept| within(&path, kept).is_some() || within(kept, &path).is_some())
    });
    let mut manifest = loaded.manifest(&decision);
    manifest
        .kept_from_subdags
        .iter_mut()
        .for_each(|own| own.extend(kept.iter().cloned()));
    emit::write(&loaded.workflow, &decision.plan, &manifest, &dir)?;
    Ok(dir)
}
