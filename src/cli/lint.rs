//! The `lint` command.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use miette::{IntoDiagnostic, miette};
use walkdir::WalkDir;

use super::load::LoadArgs;
use super::{Failure, Outcome};
use crate::condor::rescue::{self, Rescue};
use crate::flow::path;
use crate::lint::{self, Diagnostic, Format, Options, Rule, Severity};
use crate::run::prepare::Loaded;
use crate::settings::Settings;
use crate::syntax::Version;
use crate::workflow::{Request, Workflow};

const EXAMPLES: &str = "\
Examples:
  condor-locality lint main.dag
  condor-locality lint . --deny warnings --format github
  condor-locality lint --explain read-before-write

To silence a rule for one statement, put `# locality: ignore RULE` on the line above it.";

/// Find mistakes in workflows, without running them
///
/// It checks structure, syntax, files and data flow, and needs no HTCondor. The exit status is 1
/// if there are errors.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// DAG or submit files, each checked by itself, or directories to search for *.dag
    #[arg(value_name = "DAG", required_unless_present = "explain")]
    dags: Vec<PathBuf>,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also fail on findings of this severity
    #[arg(long, value_enum, value_name = "SEVERITY")]
    deny: Vec<Denied>,
    /// Report nothing under these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = lint::rule_named)]
    ignore: Vec<&'static Rule>,
    /// Describe a rule, or `all` of them
    #[arg(long, value_name = "RULE", conflicts_with = "dags")]
    explain: Option<String>,
    #[command(flatten)]
    load: LoadArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Denied {
    /// Warnings
    #[value(alias = "warning")]
    Warnings,
    /// Advice and warnings
    Advice,
}

pub fn run(args: Args) -> Outcome {
    let mut out = BufWriter::new(anstream::stdout().lock());
    if let Some(name) = &args.explain {
        let page = match name.as_str() {
            "all" => lint::reference(),
            name => lint::rule_named(name)
                .map_err(|message| miette!("{message}"))?
                .page(),
        };
        write!(out, "{page}")?;
        out.flush()?;
        return Ok(ExitCode::SUCCESS);
    }
    let version = args.load.request(&[])?.version;
    let mut diagnostics = Vec::new();
    for dag in &args.dags {
        match dag.is_dir() {
            true => diagnostics.extend(check_directory(dag, &args, version)?),
            false => diagnostics
                .extend(check_file(dag, args.load.use_dag_dir, &args, version)?.diagnostics),
        }
    }
    diagnostics.retain(|found| !args.ignore.iter().any(|rule| rule.name == found.rule.name));
    lint::tidy(&mut diagnostics);

    let denied = args.deny.iter().map(|denied| match denied {
        Denied::Warnings => Severity::Warning,
        Denied::Advice => Severity::Advice,
    });
    let mildest = denied.max().unwrap_or(Severity::Error);
    let status = ExitCode::from(u8::from(
        diagnostics.iter().any(|found| found.severity <= mildest),
    ));
    match args
        .format
        .write(&diagnostics, &mut out)
        .and_then(|()| out.flush())
        .map_err(Failure::from)
    {
        // `lint | head` must still fail a build.
        Ok(()) | Err(Failure::ClosedPipe) => Ok(status),
        Err(failure) => Err(failure),
    }
}

/// Checks each DAG from its own directory, except those that are parts of others.
fn check_directory(dir: &Path, args: &Args, version: Version) -> Result<Vec<Diagnostic>, Failure> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !name.starts_with('.') && !name.ends_with(".locality")
    };
    let mut checked = Vec::new();
    for entry in WalkDir::new(dir)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_wanted)
    {
        let dag = entry.into_diagnostic()?.into_path();
        if dag.extension().is_some_and(|extension| extension == "dag") && dag.is_file() {
            let name = path::resolve("", "", &dag.to_string_lossy()).into_string();
            checked.push((name, check_file(&dag, true, args, version)?));
        }
    }
    if checked.is_empty() {
        return Err(miette!("there is no *.dag file under {}", dir.display()).into());
    }
    // DAGs that are parts of one another form a loop, which must be reported.
    let is_part = |(name, own): &(String, lint::Outcome)| {
        checked
            .iter()
            .any(|(other, whole)| whole.parts.contains(name) && !own.parts.contains(other))
    };
    let wholes = checked.iter().filter(|dag| !is_part(dag));
    Ok(wholes
        .flat_map(|(_, outcome)| outcome.diagnostics.clone())
        .collect())
}

fn check_file(
    dag: &Path,
    from_own_dir: bool,
    args: &Args,
    version: Version,
) -> Result<lint::Outcome, Failure> {
    let settings = args.load.settings.read(dag)?;
    check_rule_names(&settings)?;
    let (dir, file) = match (dag.parent(), dag.file_name()) {
        (Some(dir), Some(name)) if from_own_dir => (dir, Path::new(name)),
        _ => (Path::new(""), dag),
    };
    let run_dir = fs_err::canonicalize(Path::new(".").join(dir))?;
    let request = Request {
        files: vec![file.into()],
        run_dir,
        use_dag_dir: args.load.use_dag_dir,
        version,
    };
    let mut workflow = Workflow::load_moved(request, settings.lint.moved().collect())
        .map_err(|problem| miette!("{problem}"))?;
    let options = Options {
        settings: &settings,
        learned: &crate::run::learn::read(dag)?,
        rescue: None,
        dir: &path::resolve("", "", &dir.to_string_lossy()),
        submitting: false,
    };
    let rescue = rescue::latest(&[dag.into()])?;
    Ok(lint::check(
        &mut workflow,
        Options {
            rescue: rescue.as_ref(),
            ..options
        },
    ))
}

fn check_rule_names(settings: &Settings) -> Result<(), Failure> {
    for name in settings.lint.rules() {
        lint::rule_named(name).map_err(|message| miette!("in the settings, {message}"))?;
    }
    Ok(())
}

/// Prints errors and warnings to standard error, and fails if there are errors.
pub(super) fn before_submitting(
    loaded: &mut Loaded,
    rescue: Option<&Rescue>,
) -> Result<(), Failure> {
    check_rule_names(&loaded.settings)?;
    let options = Options {
        settings: &loaded.settings,
        learned: &loaded.learned,
        rescue,
        dir: ".",
        submitting: true,
    };
    let mut diagnostics = lint::check(&mut loaded.workflow, options).diagnostics;
    diagnostics.retain(|found| found.severity != Severity::Advice);
    if !diagnostics.is_empty() {
        Format::Text.write(&diagnostics, &mut anstream::stderr().lock())?;
    }
    if diagnostics
        .iter()
        .any(|found| found.severity == Severity::Error)
    {
        let help = "mend the errors, or go on with `--ignore-errors`";
        return Err(Failure::Workflow(vec![miette!(
            help = help,
            "nothing was submitted"
        )]));
    }
    Ok(())
}
