//! The `explain` command.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anstyle::Style;
use itertools::Itertools;

use super::Outcome;
use super::load::{LoadArgs, find_node};
use super::words::{bytes, count};
use crate::flow::Edge;
use crate::plan::reason::Reason;
use crate::plan::{Basis, Decision, Verdict};
use crate::workflow::NodeId;

const EXAMPLES: &str = "\
Examples:
  condor-locality explain main.dag align_3
  condor-locality explain main.dag 'outer+inner' --scratch /scratch";

const HEADING: Style = Style::new().bold();
/// The most entries of one list.
const SHOWN: usize = 8;

/// Show what the plan does to one node and why, or what blocks it and how to lift that
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// DAG files, or one submit file
    #[arg(required = true, value_name = "DAG")]
    dags: Vec<PathBuf>,
    /// The node's name; in a splice, SPLICE+NODE
    node: String,
    #[command(flatten)]
    load: LoadArgs,
}

pub fn run(args: Args) -> Outcome {
    let loaded = args.load.load(&args.dags)?;
    if let Some(obstacle) = loaded.obstacle() {
        writeln!(io::stdout(), "The whole DAG runs as written: {obstacle}")?;
        return Ok(ExitCode::SUCCESS);
    }
    let decision = loaded.decide()?;
    let node = find_node(&loaded.workflow, &args.node)?;
    let mut page = Page {
        out: anstream::stdout().lock(),
        decision: &decision,
        node,
    };
    page.job()?;
    page.files()?;
    page.links()?;
    Ok(ExitCode::SUCCESS)
}

struct Page<'a, W> {
    out: W,
    decision: &'a Decision<'a>,
    node: NodeId,
}

impl<'a, W: Write> Page<'a, W> {
    fn name(&self, node: NodeId) -> &'a str {
        &self.decision.facts.workflow.node(node).name
    }

    fn names(&self, nodes: &[NodeId]) -> String {
        let shown = nodes
            .iter()
            .take(SHOWN)
            .map(|&node| self.name(node))
            .join(", ");
        match nodes.len().saturating_sub(SHOWN) {
            0 => shown,
            more => format!("{shown} and {more} more"),
        }
    }

    fn job(&mut self) -> io::Result<()> {
        let (decision, node, name) = (self.decision, self.node, self.name(self.node));
        let workflow = decision.facts.workflow;
        let (file, line) = workflow.sources.locate(workflow.node(node).span);
        writeln!(self.out, "{HEADING}{name}{HEADING:#} ({file}:{line})")?;
        let (unit, measures) = (
            decision.partition.unit(node),
            decision.measures[node.index()],
        );
        if unit.nodes.len() > 1 {
            let why = match unit.basis {
                Basis::Chain => "each waits only for the one before, so no parallelism is lost",
                Basis::Estimate => "by the known sizes and run times, one job is faster",
                Basis::Together => "the settings say `together`",
                Basis::Batch => "they read one large file and outnumber the slots",
            };
            writeln!(
                self.out,
                "  is fused into one job of {} nodes: {}",
                unit.nodes.len(),
                self.names(&unit.nodes)
            )?;
            writeln!(self.out, "  because {why}")?;
            if unit.lanes > 1 {
                writeln!(
                    self.out,
                    "  runs beside others, {} at a time, where the machine has room",
                    unit.lanes
                )?;
            }
            let awaited = decision
                .partition
                .awaited
                .get(&unit.nodes[0])
                .into_iter()
                .flatten();
            for &(member, parent) in awaited {
                writeln!(
                    self.out,
                    "  the job first waits for {}, which {} needs",
                    self.name(parent),
                    self.name(member)
                )?;
            }
        } else if measures.is_empty() {
            writeln!(self.out, "  runs as written")?;
        } else {
            writeln!(self.out, "  runs as a job of its own")?;
        }
        measures
            .iter()
            .try_for_each(|measure| writeln!(self.out, "  {}", measure.describe().1))?;
        if let Some(reason) = decision.bar(node) {
            writeln!(self.out, "  cannot be fused: {}", reason.text)?;
            self.details(&reason)?;
        }
        let (given, own) = (
            decision.plan.priorities[node.index()],
            workflow.node(node).priority,
        );
        if given != own {
            writeln!(
                self.out,
                "  gets priority {given}, for {own} as written, so that begun branches finish first"
            )?;
        }
        Ok(())
    }

    fn files(&mut self) -> io::Result<()> {
        let (edges, node) = (&self.decision.facts.edges, self.node);
        self.flows(
            "Reads",
            "from",
            edges
                .to(node)
                .iter()
                .map(|edge| (edge, edge.producer))
                .collect(),
        )?;
        let made = edges.all().iter().filter(|edge| edge.producer == node);
        self.flows(
            "Writes",
            "for",
            made.map(|edge| (edge, edge.consumer)).collect(),
        )
    }

    fn flows(&mut self, heading: &str, way: &str, flows: Vec<(&Edge, NodeId)>) -> io::Result<()> {
        let (decision, facts) = (self.decision, &self.decision.facts);
        if !flows.is_empty() {
            writeln!(self.out, "{HEADING}{heading}{HEADING:#}")?;
        }
        for &(edge, other) in flows.iter().take(SHOWN) {
            let path = facts.flow.path(edge.file);
            let size = facts
                .sizes
                .bytes(edge.file)
                .map_or("size unknown".into(), bytes);
            let temporary = decision
                .plan
                .temporaries
                .iter()
                .find(|temporary| temporary.path == path);
            let fate = match temporary {
                Some(temporary) if temporary.stays_on_machine => "; temporary, never returns",
                Some(_) => "; temporary, deleted once nothing can need it",
                None if facts.is_called_temporary(edge.file) => {
                    "; kept, since it may be an input or a final output"
                }
                None => "",
            };
            let (other, evidence, outcome) = (
                self.name(other),
                edge.evidence.name(),
                decision.outcome(edge),
            );
            let doubt = if edge.guessed { ", a guess" } else { "" };
            writeln!(
                self.out,
                "  {path} {way} {other} ({evidence}{doubt}; {size}): {outcome}{fate}"
            )?;
        }
        match flows.len().saturating_sub(SHOWN) {
            0 => Ok(()),
            more => writeln!(self.out, "  and {}", count(more as u64, "other")),
        }
    }

    fn links(&mut self) -> io::Result<()> {
        let (decision, node) = (self.decision, self.node);
        let graph = &decision.facts.workflow.graph;
        let parents = graph
            .parents(node)
            .unique()
            .map(|parent| (decision.verdict(parent, node), parent));
        let children = graph
            .children(node)
            .unique()
            .map(|child| (decision.verdict(node, child), child));
        for (is_parent, mut others) in [
            (true, parents.collect_vec()),
            (false, children.collect_vec()),
        ] {
            others.sort_unstable();
            for alike in others.chunk_by(|a, b| a.0 == b.0) {
                let (verdict, other) = alike[0];
                let Some(obstacle) = verdict.obstacle() else {
                    continue;
                };
                let (parent, child) = if is_parent {
                    (other, node)
                } else {
                    (node, other)
                };
                let reason = decision.reason(obstacle, parent, child);
                let names = self.names(&alike.iter().map(|&(_, other)| other).collect_vec());
                let role = [["child", "children"], ["parent", "parents"]][usize::from(is_parent)]
                    [usize::from(alike.len() > 1)];
                writeln!(
                    self.out,
                    "{HEADING}Not fused with its {role} {names}{HEADING:#}"
                )?;
                writeln!(self.out, "  {}", reason.text)?;
                self.details(&reason)?;
                if matches!(verdict, Verdict::Pinned(_)) {
                    writeln!(
                        self.out,
                        "  Pinned instead: the child prefers the machine that has its inputs."
                    )?;
                } else if decision.could_pin(parent, child) {
                    writeln!(
                        self.out,
                        "  To keep the files on one machine all the same, in locality.yaml:\n    scratch: /scratch"
                    )?;
                }
            }
        }
        Ok(())
    }

    fn details(&mut self, reason: &Reason) -> io::Result<()> {
        let sources = &self.decision.facts.workflow.sources;
        if let Some(span) = reason.span {
            let (file, line) = sources.locate(span);
            writeln!(
                self.out,
                "    {file}:{line}: {}",
                sources.text(span).lines().next().unwrap_or_default().trim()
            )?;
        }
        if let Some(remedy) = &reason.remedy {
            writeln!(self.out, "  To lift this, in locality.yaml:")?;
            remedy
                .lines()
                .try_for_each(|line| writeln!(self.out, "    {line}"))?;
        }
        Ok(())
    }
}
