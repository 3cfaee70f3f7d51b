//! The `hook` command, which only DAGMan and the schedd run, from a plan's own copy of this program.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitCode;

use super::Outcome;
use crate::emit::{HookExit, PlanDir};
use crate::run::collect::Ending;
use crate::run::hook::Hook;
use crate::run::site::Site;
use crate::run::supervisor::{self, Arguments};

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
        dir.log(error);
        HookExit::Again
    });
    Ok(ExitCode::from(exit as u8))
}

/// Ends as DAGMan did, since the schedd goes by that.
fn supervise(dir: PlanDir, arguments: Arguments) -> Outcome {
    let status = supervisor::stand_in(dir, arguments)?;
    if let Some(signal) = status.signal() {
        signal_hook::low_level::emulate_default_handler(signal)?;
    }
    Ok(ExitCode::from(status.code().unwrap_or(1) as u8))
}
