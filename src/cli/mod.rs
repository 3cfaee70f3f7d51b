//! The command line: one file per command.

mod clean;
mod condor_options;
mod doctor;
mod explain;
mod generate;
mod hook;
mod learn;
mod lint;
mod load;
mod plan;
mod pool_config;
mod preview;
mod settings;
mod status;
mod submit;
mod words;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::run::prepare::Problems;

const EXAMPLES: &str = "\
Examples:
  condor-locality plan main.dag
  condor-locality submit main.dag --temporary '*.tmp'
  condor-locality status main.dag --watch

Exit status: 0 fine, 1 the workflow has errors, 2 wrong usage or environment.";

/// Runs HTCondor DAGMan workflows with their data kept on the execute points
#[derive(Parser)]
#[command(name = "condor-locality", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// Each command's help is the comment on its `Args`.
#[derive(Subcommand)]
enum Command {
    Plan(plan::Args),
    Preview(preview::Args),
    Submit(submit::Args),
    Explain(explain::Args),
    Lint(lint::Args),
    Status(status::Args),
    Learn(learn::Args),
    Clean(clean::Args),
    Doctor(doctor::Args),
    PoolConfig(pool_config::Args),
    Generate(generate::Args),
    #[command(hide = true)]
    Hook(hook::Args),
}

/// Why a command stopped.
#[derive(Debug)]
enum Failure {
    /// The workflow has errors: exit status 1.
    Workflow(Vec<miette::Report>),
    /// Wrong usage or environment: exit status 2.
    Usage(miette::Report),
    /// Whoever read our output has seen enough.
    ClosedPipe,
}

type Outcome = Result<ExitCode, Failure>;

impl From<miette::Report> for Failure {
    fn from(report: miette::Report) -> Self {
        Self::Usage(report)
    }
}

impl From<Problems> for Failure {
    fn from(problems: Problems) -> Self {
        Self::Workflow(problems.0)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Usage(miette::miette!("{error}")),
        }
    }
}

pub fn main() -> ExitCode {
    let outcome = match Cli::parse_from(condor_options::set_apart(std::env::args_os())).command {
        Command::Plan(args) => plan::run(args),
        Command::Preview(args) => preview::run(args),
        Command::Submit(args) => submit::run(args),
        Command::Explain(args) => explain::run(args),
        Command::Lint(args) => lint::run(args),
        Command::Status(args) => status::run(args),
        Command::Learn(args) => learn::run(args),
        Command::Clean(args) => clean::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::PoolConfig(args) => pool_config::run(args),
        Command::Generate(args) => generate::run(args),
        Command::Hook(args) => hook::run(args),
    };
    outcome.unwrap_or_else(Failure::report)
}

impl Failure {
    fn report(self) -> ExitCode {
        let (reports, status) = match self {
            Self::Workflow(reports) => (reports, 1),
            Self::Usage(report) => (vec![report], 2),
            Self::ClosedPipe => (Vec::new(), 0),
        };
        for report in reports {
            anstream::eprintln!("{report:?}");
        }
        ExitCode::from(status)
    }
}
