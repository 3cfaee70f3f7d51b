//! The `status` command.

mod text;

use std::collections::BTreeMap;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::Outcome;
use super::load::DagArgs;
use crate::condor::log::Exit;
use crate::flow::path;
use crate::run::status::{self, Bytes, DagState, LastRun, NodeStatus, State};

const EXAMPLES: &str = "\
Examples:
  condor-locality status main.dag
  condor-locality status main.dag --watch && ./publish.sh
  condor-locality status main.dag --format json | jq '.nodes[] | select(.state == \"failed\")'";

/// Show the progress of a planned or plain run, by your own node names
///
/// It reads only the run's files, so it costs the schedd nothing.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    dag: DagArgs,
    /// Follow the run until it ends; exit with 1 unless it succeeds
    #[arg(long)]
    watch: bool,
    /// List every node, however many there are
    #[arg(long)]
    all: bool,
    /// How to show it; with --watch, JSON comes as one line for each change
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

#[derive(PartialEq, Serialize)]
struct Report {
    dag: String,
    state: &'static str,
    /// Why DAGMan is held, or how it ended.
    reason: Option<String>,
    /// The DAGMan job.
    cluster: Option<i32>,
    planned: bool,
    counts: BTreeMap<State, usize>,
    bytes: Bytes,
    nodes: Vec<NodeStatus>,
}

pub fn run(args: Args) -> Outcome {
    let workflow = args.dag.load()?;
    let mut run = LastRun::read(&workflow)?;
    let mut out = BufWriter::new(anstream::stdout().lock());
    let (mut shown, mut lines_shown) = (None, 0);
    let mut started = Instant::now();
    loop {
        let report = Report::new(&args, &run);
        let goes_on = args.watch && run.state.is_live();
        if shown.as_ref() != Some(&report) {
            match args.format {
                Format::Json => write_json(&mut out, &report, args.watch)?,
                Format::Text if args.watch && io::stdout().is_terminal() => {
                    lines_shown = text::redraw(&report, args.all, goes_on, lines_shown)?;
                }
                Format::Text if goes_on => text::write_changes(&mut out, &report, shown.as_ref())?,
                Format::Text => text::write(&mut out, &report, args.all)?,
            }
            out.flush()?;
            shown = Some(report);
        }
        if !goes_on {
            let is_fine = !args.watch || run.state == DagState::Ended(Exit::Code(0));
            return Ok(if is_fine {
                ExitCode::SUCCESS
            } else {
                ExitCode::FAILURE
            });
        }
        // A large workflow is read less often, since others share the access point.
        std::thread::sleep(
            (started.elapsed() * 10).clamp(Duration::from_secs(1), Duration::from_secs(60)),
        );
        started = Instant::now();
        run.refresh()?;
    }
}

fn write_json(out: &mut impl Write, report: &Report, on_one_line: bool) -> io::Result<()> {
    match on_one_line {
        true => serde_json::to_writer(&mut *out, report)?,
        false => serde_json::to_writer_pretty(&mut *out, report)?,
    }
    writeln!(out)
}

impl Report {
    fn new(args: &Args, run: &LastRun) -> Self {
        let mut nodes = status::of_nodes(run);
        // A sub-DAG runs in a directory of its own.
        let here = std::env::current_dir().unwrap_or_default();
        let run_dir = run.workflow.request.run_dir.to_string_lossy();
        for file in nodes.iter_mut().flat_map(|node| &mut node.stderr) {
            *file = path::resolve(&here.to_string_lossy(), &run_dir, file);
        }
        let mut counts = BTreeMap::new();
        nodes
            .iter()
            .for_each(|node| *counts.entry(node.state).or_default() += 1);
        let (state, reason) = match &run.state {
            DagState::NotSubmitted => ("not submitted", None),
            DagState::Starting => ("starting", None),
            DagState::Running if run.is_halted() => ("halted", None),
            DagState::Running => ("running", None),
            DagState::Held(reason) => ("held", Some(reason.clone())),
            DagState::Ended(Exit::Code(0)) => ("done", None),
            DagState::Ended(exit) => (
                "failed",
                Some(format!("DAGMan ended with {}", exit.as_return())),
            ),
            DagState::Removed => ("removed", None),
        };
        Self {
            dag: args.dag.dags[0].to_string_lossy().into(),
            state,
            reason,
            cluster: (run.cluster > 0).then_some(run.cluster),
            planned: run.site.is_some(),
            counts,
            bytes: Bytes::of(run),
            nodes,
        }
    }
}
