//! The `plan` command.

mod dot;
mod json;
mod subdag;
mod text;

use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use super::Outcome;
use super::load::LoadArgs;
use crate::flow::Hints;
use crate::plan::Decision;
use crate::plan::advice::{Advice, advise};
use crate::plan::summary::Summary;
use crate::run::prepare::RealDisk;
use crate::settings::NodeSettings;

const EXAMPLES: &str = "\
Examples:
  condor-locality plan main.dag
  condor-locality plan main.dag --temporary '*.tmp' --scratch /scratch
  condor-locality plan main.dag --format dot | dot -Tsvg > plan.svg";

/// Columns of text where no terminal says otherwise, and the fewest that are still readable.
const PIPE_WIDTH: usize = 120;
const LEAST_WIDTH: usize = 40;

/// Write the plan, and show which nodes share a job and how many bytes that saves
///
/// The plan goes to DAG.locality/. Nothing is submitted, nothing of the workflow is run, and
/// HTCondor need not be installed.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// DAG files, or one submit file
    #[arg(required = true, value_name = "DAG")]
    dags: Vec<PathBuf>,
    /// How to show the plan
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    load: LoadArgs,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// One screen, for people
    #[default]
    Text,
    /// Every flow and group, for programs
    Json,
    /// A picture, for Graphviz
    Dot,
}

struct Report<'a> {
    decision: Decision<'a>,
    summary: Summary,
    advice: Vec<Advice>,
    subdags: Vec<subdag::Subdag>,
}

pub fn run(args: Args) -> Outcome {
    let mut loaded = args.load.load(&args.dags)?;
    let obstacle = loaded.obstacle();
    if obstacle.is_some() {
        let every_node = "*".parse().expect("a valid glob");
        loaded.settings.nodes.insert(
            every_node,
            NodeSettings {
                alone: true,
                ..NodeSettings::default()
            },
        );
        loaded.settings.temporary.clear();
    }
    let decision = loaded.decide()?;
    match obstacle {
        Some(obstacle) => anstream::eprintln!(
            "No plan is written, and `submit` runs the DAG as it is: {obstacle}"
        ),
        None => loaded.write(&decision)?,
    }
    let hints = Hints {
        settings: &loaded.settings,
        learned: &loaded.learned,
    };
    let disk = RealDisk::new(&loaded.workflow.request.run_dir);
    let summary = Summary::new(&decision);
    let advice = advise(&decision, &summary, &disk);
    let subdags = subdag::survey(&loaded.workflow, hints, &loaded.assumed.pool);
    let report = Report {
        decision,
        summary,
        advice,
        subdags,
    };
    let mut out = BufWriter::new(std::io::stdout().lock());
    match args.format {
        Format::Text if obstacle.is_some() => {}
        Format::Text => {
            let columns =
                terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| width.0.into());
            text::write(
                &mut anstream::stdout(),
                &report,
                columns.unwrap_or(PIPE_WIDTH).max(LEAST_WIDTH),
            )?;
        }
        Format::Json => json::write(&mut out, &report)?,
        Format::Dot => dot::write(&mut out, &report.summary)?,
    }
    out.flush()?;
    // Freeing a million nodes one by one takes longer than leaving it to the system.
    std::mem::forget(report);
    std::mem::forget(loaded);
    Ok(ExitCode::SUCCESS)
}
