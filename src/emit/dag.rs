//! The planned DAG: the user's own statements, but for those about grouped nodes.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::directory::{physical, relative};
use super::protocol::SPARE_TRIES;
use super::record::parents_in_group;
use super::{GroupRecord, HookExit, LEAD_PREFIX, PlanDir, passes_through};
use crate::flow::path::within;
use crate::plan::{Plan, Temporary};
use crate::syntax::Span;
use crate::workflow::{
    Control, Node, NodeId, NodeKind, Property, Role, Script, Statement, Workflow,
};

/// How often a group's first node looks whether the parents that it awaits are done.
const AWAIT_SECONDS: u32 = 2;

pub struct PlannedDag<'a> {
    workflow: &'a Workflow,
    plan: &'a Plan,
    dir: &'a PlanDir,
    /// By node: its group and its place there.
    places: Vec<Option<(u32, u8)>>,
    /// By group: where its record begins. That is also its name in the hooks.
    offsets: Vec<u64>,
    /// By group: those that can stay on its machine.
    temporaries: FxHashMap<u32, Vec<&'a Temporary>>,
    /// The plan's directory as a word, from the run directory and from anywhere.
    from_run_dir: Option<String>,
    absolute: Option<String>,
}

impl<'a> PlannedDag<'a> {
    /// Writes the groups' records, since the DAG refers to them by offset.
    pub fn new(
        workflow: &'a Workflow,
        plan: &'a Plan,
        dir: &'a PlanDir,
        records: &mut impl Write,
    ) -> io::Result<Self> {
        let mut dag = Self::without_groups(workflow, plan, dir);
        for (number, group) in plan.groups.iter().enumerate() {
            for (index, node) in group.nodes.iter().enumerate() {
                dag.places[node.index()] = Some((number as u32, index as u8));
            }
        }
        for temporary in plan
            .temporaries
            .iter()
            .filter(|temporary| temporary.stays_on_machine)
        {
            if let Some((group, _)) = temporary
                .readers
                .first()
                .and_then(|reader| dag.places[reader.index()])
            {
                dag.temporaries.entry(group).or_default().push(temporary);
            }
        }
        let numbers: Vec<u32> = (0..plan.groups.len() as u32).collect();
        let mut offset = 0;
        for numbers in numbers.chunks(4096) {
            let lines = numbers
                .par_iter()
                .map(|&number| serde_json::to_vec(&dag.record_of(number)));
            for line in lines.collect::<Result<Vec<_>, _>>()? {
                records.write_all(&line)?;
                records.write_all(b"\n")?;
                dag.offsets.push(offset);
                offset += line.len() as u64 + 1;
            }
        }
        Ok(dag)
    }

    fn without_groups(workflow: &'a Workflow, plan: &'a Plan, dir: &'a PlanDir) -> Self {
        Self {
            workflow,
            plan,
            dir,
            places: vec![None; workflow.nodes.len()],
            offsets: Vec::new(),
            temporaries: FxHashMap::default(),
            from_run_dir: plain_word(
                &Path::new(".").join(relative(&workflow.request.run_dir, dir.root())),
            ),
            absolute: plain_word(dir.root()),
        }
    }

    /// Why DAGMan could not run a planned copy of this workflow as it runs the original.
    pub fn obstacle(workflow: &Workflow, dir: &PlanDir) -> Option<&'static str> {
        if let Some((_, why)) = workflow.irregular {
            return Some(why);
        }
        let plan = Plan::default();
        let dag = PlannedDag::without_groups(workflow, &plan, dir);
        let mut dirs = workflow
            .nodes
            .iter()
            .map(|node| &node.dir)
            .chain(workflow.scopes.iter().map(|scope| &scope.dir));
        let mut seen = rustc_hash::FxHashSet::default();
        if dir.root().to_str().is_none()
            || dag.absolute.is_none()
                && dirs.any(|dir| seen.insert(dir) && dag.plan_from(dir).is_err())
        {
            return Some(
                "DAGMan cannot name a script in the plan's directory, whose path holds a space or a quote",
            );
        }
        let needs_option = |node: &Node| {
            node.kind == NodeKind::Subdag || node.description.is_empty() && !node.dir.is_empty()
        };
        (workflow.request.use_dag_dir && workflow.nodes.iter().any(needs_option)).then_some(
            "-usedagdir with sub-DAGs or inline descriptions cannot be said in a copy of the DAG",
        )
    }

    pub fn group_of(&self, node: NodeId) -> Option<usize> {
        self.places[node.index()].map(|(group, _)| group as usize)
    }

    /// A group's record, with its offset.
    pub fn record(&self, group: usize) -> (u64, GroupRecord) {
        (self.offsets[group], self.record_of(group as u32))
    }

    fn record_of(&self, group: u32) -> GroupRecord {
        let temporaries = self.temporaries.get(&group).map_or(&[][..], Vec::as_slice);
        GroupRecord::new(
            self.workflow,
            &self.plan.groups[group as usize],
            temporaries,
        )
    }

    pub fn write(&self, scope: usize, out: &mut impl Write) -> io::Result<()> {
        if scope == 0 {
            writeln!(out, "CONFIG {}/dagman.config", self.plan_from("")?)?;
        }
        for statement in &self.workflow.scopes[scope].statements {
            self.write_statement(scope, statement, out)?;
        }
        if self.workflow.lone_submit_file {
            self.declare(NodeId(0), out)?;
        }
        if scope == 0 {
            self.write_leads(out)?;
        }
        Ok(())
    }

    pub fn write_statement(
        &self,
        scope: usize,
        statement: &Statement,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let declared = || {
            self.workflow.scopes[scope]
                .statements
                .iter()
                .filter_map(|statement| match statement.role {
                    Role::Declares(id) => Some(id),
                    _ => None,
                })
        };
        match statement.role {
            Role::Declares(id) => self.declare(id, out),
            Role::Config => Ok(()),
            Role::Sets(property, id) if self.replaces(property, id) => Ok(()),
            Role::SetsAll(property, word) if declared().any(|id| self.replaces(property, id)) => {
                let (before, after) = self.around(statement.span, word);
                let is_meant = |&id: &NodeId| self.workflow.node(id).kind.is_among_all_nodes();
                let mut others = declared()
                    .filter(is_meant)
                    .filter(|&id| !self.replaces(property, id));
                others.try_for_each(|id| writeln!(out, "{before}{}{after}", self.name(id)))
            }
            Role::Splices(word, inner) => {
                let (before, after) = self.around(statement.span, word);
                let inner_dir = &self.workflow.scopes[inner as usize].dir;
                let after = if self.is_moved(scope) {
                    &self.dir_clause(scope, inner_dir)
                } else {
                    after
                };
                writeln!(
                    out,
                    "{before}{}/parts/{inner}.dag{after}",
                    self.plan_from(inner_dir)?
                )
            }
            _ => writeln!(out, "{}", self.workflow.sources.text(statement.span)),
        }
    }

    /// The statements that stand for the node's own.
    fn declare(&self, id: NodeId, out: &mut impl Write) -> io::Result<()> {
        let (node, name) = (self.workflow.node(id), self.name(id));
        let dir = self.dir_clause(node.scope as usize, &node.dir);
        if let Some((group, index)) = self.places[id.index()] {
            let plan = self.plan_from(&node.dir)?;
            writeln!(out, "JOB {name} {plan}/job.sub{dir}")?;
            let awaits = !self.plan.groups[group as usize].awaited.is_empty();
            write_hooks(
                &name,
                &plan,
                (self.offsets[group as usize], index.into()),
                node.control(),
                awaits,
                out,
            )?;
        } else if self.workflow.lone_submit_file {
            writeln!(out, "JOB {name} {}", word(&node.description))?;
        } else if self.is_moved(node.scope as usize) {
            let keyword = self
                .workflow
                .sources
                .text(node.span)
                .split_whitespace()
                .next()
                .unwrap_or("JOB");
            let flags = [(node.noop, " NOOP"), (node.done, " DONE")]
                .map(|(set, flag)| if set { flag } else { "" });
            writeln!(
                out,
                "{keyword} {name} {}{dir}{}",
                word(&node.description),
                flags.concat()
            )?;
        } else {
            writeln!(out, "{}", self.workflow.sources.text(node.span))?;
        }
        if self.replaces(Property::Priority, id) {
            writeln!(out, "PRIORITY {name} {}", self.plan.priorities[id.index()])?;
        }
        Ok(())
    }

    /// Roots cannot lead one another, since the failure of one would stop the rest.
    fn write_leads(&self, out: &mut impl Write) -> io::Result<()> {
        for (group, &offset) in self
            .plan
            .groups
            .iter()
            .zip(&self.offsets)
            .filter(|(group, _)| group.several_roots)
        {
            let (name, plan) = (format!("{LEAD_PREFIX}{offset}"), self.plan_from("")?);
            writeln!(out, "JOB {name} {plan}/job.sub")?;
            write_hooks(
                &name,
                &plan,
                (offset, group.nodes.len()),
                &Control::default(),
                !group.awaited.is_empty(),
                out,
            )?;
            let first = group.nodes[0];
            if let Some(priority) = self.plan.priorities.get(first.index()) {
                writeln!(out, "PRIORITY {name} {priority}")?;
            }
            // The link's own words, which may name splices.
            for &link in self.workflow.graph.links_into(first) {
                let text = self
                    .workflow
                    .sources
                    .text(self.workflow.graph.link(link).span);
                let words = text.split_whitespace().filter(|word| *word != "\\");
                for word in words.take_while(|word| !word.eq_ignore_ascii_case("CHILD")) {
                    write!(out, "{word} ")?;
                }
                writeln!(out, "CHILD {name}")?;
            }
            write!(out, "PARENT {name} CHILD")?;
            for (index, &id) in group.nodes.iter().enumerate() {
                if parents_in_group(self.workflow, group, index)
                    .next()
                    .is_none()
                {
                    write!(out, " {}", self.name(id))?;
                }
            }
            writeln!(out)?;
        }
        Ok(())
    }

    fn replaces(&self, property: Property, id: NodeId) -> bool {
        match property {
            Property::Priority => {
                let planned = self.plan.priorities.get(id.index());
                planned.is_some_and(|&priority| priority != self.workflow.node(id).priority)
            }
            Property::HoldScript | Property::Category | Property::Tolerance => false,
            _ => self.places[id.index()].is_some(),
        }
    }

    fn name(&self, id: NodeId) -> Cow<'a, str> {
        let node = self.workflow.node(id);
        word(&node.name[self.workflow.scopes[node.scope as usize].prefix.len()..])
    }

    fn around(&self, statement: Span, word: Span) -> (&'a str, &'a str) {
        let text = |start, end| {
            self.workflow.sources.text(Span {
                start,
                end,
                ..statement
            })
        };
        (
            text(statement.start, word.start),
            text(word.end, statement.end),
        )
    }

    /// Under `-usedagdir` a file's place sets its nodes' directory, and the copy stands elsewhere.
    fn is_moved(&self, scope: usize) -> bool {
        scope < self.workflow.request.files.len() && !self.workflow.scopes[scope].dir.is_empty()
    }

    fn dir_clause(&self, scope: usize, dir: &str) -> String {
        let base = if self.is_moved(scope) {
            ""
        } else {
            &self.workflow.scopes[scope].dir
        };
        let locate = |dir| physical(&self.workflow.request.run_dir.join(dir));
        match within(dir, base) {
            _ if dir == base => String::new(),
            _ if base.is_empty() || dir.starts_with('/') => format!(" DIR {}", word(dir)),
            Some(rest) => format!(" DIR {}", word(rest)),
            None => format!(
                " DIR {}",
                word(&relative(&locate(base), &locate(dir)).to_string_lossy())
            ),
        }
    }

    /// A script's command cannot be quoted, so one of two spellings has to do without.
    fn plan_from(&self, dir: &str) -> io::Result<Cow<'_, str>> {
        let known = if dir.is_empty() {
            self.from_run_dir.as_deref()
        } else {
            None
        };
        let found = known
            .or(self.absolute.as_deref())
            .map(Cow::Borrowed)
            .or_else(|| {
                let from = physical(&self.workflow.request.run_dir.join(dir));
                plain_word(&Path::new(".").join(relative(&from, self.dir.root()))).map(Cow::Owned)
            });
        found.ok_or_else(|| {
            io::Error::other(format!("a DAG cannot name {}", self.dir.root().display()))
        })
    }
}

fn write_hooks(
    name: &str,
    plan: &str,
    (offset, index): (u64, usize),
    control: &Control,
    awaits: bool,
    out: &mut impl Write,
) -> io::Result<()> {
    let (pre, post) = (control.pre.as_ref(), control.post.as_ref());
    let mut script = |when: &str, own: Option<&Script>, defer: Option<u32>, facts: &str| {
        out.write_all(b"SCRIPT")?;
        if let Some(seconds) = defer {
            write!(out, " DEFER {} {seconds}", HookExit::Defer as u8)?;
        }
        if let Some((file, stream)) = own.and_then(|script| script.debug.as_ref()) {
            write!(out, " DEBUG {} {stream}", word(file))?;
        }
        let hook = if when == "PRE" { "pre" } else { "post" };
        write!(
            out,
            " {when} {name} {plan}/condor-locality hook {hook} {offset} {index}{facts}"
        )?;
        // PRE also runs the POST script of a node that has run ahead.
        for word in pre
            .iter()
            .chain(&post)
            .flat_map(|script| &script.words)
            .filter(|word| passes_through(word))
        {
            write!(out, " {word}")?;
        }
        writeln!(out)
    };
    let seconds = |script: Option<&Script>| {
        script
            .and_then(|script| script.defer)
            .map(|(_, seconds)| seconds)
    };
    script(
        "PRE",
        pre,
        seconds(pre)
            .or(seconds(post))
            .or(awaits.then_some(AWAIT_SECONDS)),
        "",
    )?;
    script(
        "POST",
        post,
        seconds(post),
        " $RETURN $JOBID $PRE_SCRIPT_RETURN",
    )?;
    writeln!(out, "VARS {name} locality_node=\"{offset}-{index}\"")?;
    writeln!(out, "PRE_SKIP {name} {}", HookExit::Skip as u8)?;
    let tries = (u64::from(control.retries) + 1) * u64::from(SPARE_TRIES);
    writeln!(
        out,
        "RETRY {name} {} UNLESS-EXIT {}",
        tries.min(i32::MAX as u64),
        HookExit::Failed as u8
    )?;
    if let Some(abort) = control.abort {
        let returning = abort.returning.unwrap_or(abort.on) & 0xff;
        writeln!(
            out,
            "ABORT-DAG-ON {name} {} RETURN {returning}",
            HookExit::Abort as u8
        )?;
    }
    Ok(())
}

fn plain_word(path: &Path) -> Option<String> {
    let text = path.to_str()?;
    let needs_quotes = |c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '\\');
    (!text.contains(needs_quotes)).then(|| text.to_owned())
}

/// Only 25 takes quotes, and only there can a word with a space have come from.
fn word(text: &str) -> Cow<'_, str> {
    match text.contains([' ', '\t']) {
        true => format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")).into(),
        false => text.into(),
    }
}
