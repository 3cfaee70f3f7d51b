//! The `preview` command.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use itertools::Itertools;
use similar::TextDiff;

use super::Outcome;
use super::load::{LoadArgs, find_node};
use super::words::count;
use crate::emit::{self, Groups, PlannedDag};
use crate::plan::Plan;
use crate::run::bind::{self, Memo, View};
use crate::run::site::Site;
use crate::run::state::GroupState;
use crate::workflow::{Description, NodeId, Role, Workflow};

const EXAMPLES: &str = "\
Examples:
  condor-locality preview main.dag --diff
  condor-locality preview main.dag align_0";

/// With a submit file for each node, no two groups have the same shape.
const MOST_JOBS_SHOWN: usize = 20;

/// Show the rewritten DAG and submit files, without writing anything
///
/// Without nodes, it shows the whole DAG and one job for each shape of group. With nodes, it
/// shows their statements, their jobs, and the steps that the runner will be given.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A DAG file or a submit file
    dag: PathBuf,
    /// Show only these nodes
    #[arg(value_name = "NODE")]
    nodes: Vec<String>,
    /// Show the changes to your files
    #[arg(long)]
    diff: bool,
    #[command(flatten)]
    load: LoadArgs,
}

struct Preview<'a> {
    workflow: &'a Workflow,
    plan: &'a Plan,
    groups: &'a Groups<'a>,
    dag: PlannedDag<'a>,
    site: Site,
    diff: bool,
}

pub fn run(args: Args) -> Outcome {
    let loaded = args.load.load(std::slice::from_ref(&args.dag))?;
    let decision = loaded.decide()?;
    if let Some(obstacle) = loaded.obstacle() {
        writeln!(
            anstream::stdout(),
            "{} runs as written, since {obstacle}.",
            args.dag.display()
        )?;
        return Ok(ExitCode::SUCCESS);
    }
    let (workflow, plan) = (&loaded.workflow, &decision.plan);
    let nodes: Vec<NodeId> = args
        .nodes
        .iter()
        .map(|name| find_node(workflow, name))
        .try_collect()?;
    let groups = &Groups::new(workflow, plan, &mut io::sink())?;
    let preview = Preview {
        workflow,
        plan,
        groups,
        dag: PlannedDag::new(groups, &loaded.dir),
        site: Site::without_run(loaded.dir.clone(), loaded.manifest(&decision)),
        diff: args.diff,
    };
    let mut out = io::BufWriter::new(anstream::stdout().lock());
    match nodes.is_empty() {
        true => preview.whole(&mut out)?,
        false => preview.nodes(&nodes, &mut out)?,
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

impl Preview<'_> {
    fn whole(&self, out: &mut impl Write) -> io::Result<()> {
        for (number, scope) in self.workflow.scopes.iter().enumerate() {
            let mut planned = Vec::new();
            self.dag.write(number, &mut planned)?;
            let statements = scope
                .statements
                .iter()
                .filter(|_| self.diff)
                .map(|statement| self.workflow.sources.text(statement.span));
            let name = scope.statements.first().map_or("", |statement| {
                self.workflow.sources.locate(statement.span).0
            });
            let path = self.site.dir.dag(&self.site.manifest.files, number);
            self.show(
                &path,
                &String::from_utf8_lossy(&planned),
                (name, &statements.map(|text| format!("{text}\n")).join("")),
                out,
            )?;
        }
        self.show(
            &self.site.dir.config(),
            &emit::dagman_config(self.workflow, &self.site.manifest),
            ("/dev/null", ""),
            out,
        )?;
        if !self.plan.groups.is_empty() {
            self.show(
                &self.site.dir.shared_submit_file(),
                &emit::shared_submit_file(&self.site.dir)?,
                ("/dev/null", ""),
                out,
            )?;
        }
        let shape = |number: &usize| {
            self.plan.groups[*number]
                .nodes
                .iter()
                .map(|&id| &self.workflow.node(id).description)
                .collect::<Vec<_>>()
        };
        let mut shapes = (0..self.plan.groups.len()).unique_by(shape);
        for number in shapes.by_ref().take(MOST_JOBS_SHOWN) {
            self.job(number, false, out)?;
        }
        match shapes.count() as u64 {
            0 => Ok(()),
            left => writeln!(
                out,
                "# {} left out; name a node to see its job.",
                count(left, "more shape")
            ),
        }
    }

    fn nodes(&self, nodes: &[NodeId], out: &mut impl Write) -> io::Result<()> {
        for &id in nodes {
            let node = self.workflow.node(id);
            let statements = &self.workflow.scopes[node.scope as usize].statements;
            let own = statements.iter().filter(|statement| matches!(statement.role, Role::Declares(node) | Role::Sets(_, node) if self.groups.stand_in(node) == self.groups.stand_in(id)));
            let (mut before, mut after) = (String::new(), Vec::new());
            for statement in own {
                before += &format!("{}\n", self.workflow.sources.text(statement.span));
                self.dag
                    .write_statement(node.scope as usize, statement, &mut after)?;
            }
            let path = self
                .site
                .dir
                .dag(&self.site.manifest.files, node.scope as usize);
            self.show(
                &path,
                &String::from_utf8_lossy(&after),
                (self.workflow.sources.locate(node.span).0, &before),
                out,
            )?;
            if self.groups.place(id).is_none() {
                let (name, text) = self.own_description(id);
                writeln!(out, "# {} runs as written.", node.name)?;
                self.show(Path::new(&name), &text, (&name, &text), out)?;
            }
        }
        nodes
            .iter()
            .filter_map(|&id| Some(self.groups.place(id)?.0))
            .unique()
            .try_for_each(|number| self.job(number, true, out))
    }

    /// What the group's PRE hook would write now.
    fn job(&self, number: usize, with_steps: bool, out: &mut impl Write) -> io::Result<()> {
        let (offset, record) = (self.groups.offset(number), self.groups.record(number));
        let leader = if record.has_several_roots() {
            record.lead()
        } else {
            0
        };
        let attempt_dir = self.site.attempt_dir(offset, 0);
        let view = View {
            site: &self.site,
            record: &record,
            state: &GroupState::new(&record),
            attempt_dir: &attempt_dir,
            is_preview: true,
            memo: &Memo::default(),
        };
        let (description, steps) = bind::preview(view, leader);
        let (name, own) = self.own_description(self.plan.groups[number].nodes[0]);
        self.show(
            &self
                .site
                .dir
                .bound_dir()
                .join(record.bound_file_name(offset, leader)),
            &description,
            (&name, &own),
            out,
        )?;
        let steps = steps.filter(|_| with_steps);
        steps.map_or(Ok(()), |steps| {
            self.show(
                &attempt_dir.join("0/locality.steps"),
                &steps,
                ("/dev/null", ""),
                out,
            )
        })
    }

    fn own_description(&self, id: NodeId) -> (String, String) {
        let Some(submission) = self.workflow.submission(id) else {
            return Default::default();
        };
        match submission.description {
            Description::Inline(text) => (submission.node.into(), text.into()),
            Description::File(file) => {
                let path = Path::new(&submission.dir).join(file);
                let text = fs_err::read(self.site.manifest.run_dir.join(&path)).unwrap_or_default();
                (
                    path.display().to_string(),
                    String::from_utf8_lossy(&text).into(),
                )
            }
        }
    }

    fn show(
        &self,
        path: &Path,
        text: &str,
        (old_name, old): (&str, &str),
        out: &mut impl Write,
    ) -> io::Result<()> {
        let name = path
            .strip_prefix(&self.site.manifest.run_dir)
            .unwrap_or(path)
            .to_string_lossy();
        let bold = Style::new().bold();
        if !self.diff {
            return writeln!(out, "{bold}==> {name} <=={bold:#}\n{text}");
        }
        let diff = TextDiff::configure()
            .timeout(std::time::Duration::from_secs(2))
            .diff_lines(old, text);
        for (number, line) in diff
            .unified_diff()
            .header(old_name, &name)
            .to_string()
            .lines()
            .enumerate()
        {
            let style = match line.as_bytes().first() {
                _ if number < 2 => bold,
                Some(b'+') => AnsiColor::Green.on_default(),
                Some(b'-') => AnsiColor::Red.on_default(),
                _ => Style::new(),
            };
            writeln!(out, "{style}{line}{style:#}")?;
        }
        Ok(())
    }
}
