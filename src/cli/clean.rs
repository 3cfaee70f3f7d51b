//! The `clean` command.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use miette::miette;

use super::Outcome;
use crate::emit::{Manifest, PlanDir};
use crate::run::activity::{self, Activity};
use crate::run::files::remove_tree;
use crate::run::site::Site;
use crate::run::{bind, supervisor};

/// Remove a finished plan and its cached copies
///
/// Your own files stay, and so do the rescue files and what was learned.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  condor-locality clean main.dag")]
pub struct Args {
    /// The DAG file that was planned; of several, the first
    dag: PathBuf,
}

pub fn run(args: Args) -> Outcome {
    let dir = PlanDir::beside(&std::env::current_dir()?, &args.dag);
    let (dag, mut out) = (args.dag.display(), anstream::stdout());
    if !dir.root().exists() {
        fs_err::metadata(&args.dag)?;
        writeln!(out, "{dag} has no plan.")?;
        return Ok(ExitCode::SUCCESS);
    }
    if !dir.is_ours() {
        return Err(miette!(
            "{} holds files that are not a plan, so it stays",
            dir.root().display()
        )
        .into());
    }
    match activity::of(&dir, &args.dag) {
        Activity::Queued => {
            return Err(miette!(
                help = "wait for it, or remove it with condor_rm",
                "{dag} is running"
            )
            .into());
        }
        Activity::Interrupted if activity::owns_interrupted_run(&dir) => {
            let help = "`submit` recovers it, and `submit -force` starts afresh";
            return Err(miette!(
                help = help,
                "{dag} was interrupted, and only its plan knows how far it came"
            )
            .into());
        }
        _ => {}
    }
    if let Ok(manifest) = Manifest::read(&dir) {
        let site =
            Site::of_last_run(dir.clone())?.unwrap_or(Site::without_run(dir.clone(), manifest));
        if let Err(error) = supervisor::clear_scratch(&site, std::time::Duration::ZERO) {
            anstream::eprintln!("Copies in scratch are left to expire: {error}");
        }
        bind::tarball_dirs(&site).try_for_each(|packs| remove_tree(&packs))?;
    }
    remove_tree(dir.root())?;
    writeln!(out, "Removed the plan of {dag}.")?;
    Ok(ExitCode::SUCCESS)
}
