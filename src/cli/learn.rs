//! The `learn` command.

use std::io::Write;
use std::process::ExitCode;

use miette::miette;

use super::Outcome;
use super::load::DagArgs;
use crate::run::learn::{self, Lesson};

const EXAMPLES: &str = "\
Examples:
  condor_submit_dag main.dag      # a trial with a few samples; then, once it has ended:
  condor-locality learn main.dag";

/// Take sizes, run times and output names from the last run, for later plans
///
/// They go to DAG.learned.yaml, by submit file, so that a trial with three samples plans a run
/// with thousands. A run that `submit` started is learned from without this command.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    dag: DagArgs,
    /// Print the file and do not write it
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args) -> Outcome {
    let workflow = args.dag.load()?;
    let dag = args.dag.dags[0].display();
    let lesson = Lesson::of(&workflow)?.ok_or_else(|| {
        miette!(
            help = format!(
                "run it first, with `submit` or condor_submit_dag, and keep {dag}.nodes.log"
            ),
            "the last run of {dag} has no job that succeeded"
        )
    })?;
    let mut out = std::io::stdout().lock();
    if args.dry_run {
        out.write_all(learn::text(&lesson.learned).as_bytes())?;
    } else {
        lesson.save()?;
        writeln!(
            out,
            "Learned from {} jobs; wrote {dag}.learned.yaml",
            lesson.job_count
        )?;
    }
    if lesson.unlisted_job_count > 0 {
        anstream::eprintln!(
            "condor_history has no list of automatic outputs for {} jobs; \
             only those that later nodes name were learned",
            lesson.unlisted_job_count
        );
    }
    Ok(ExitCode::SUCCESS)
}
