//! Includes, splices and macros resolved into nodes and jobs. The only layer of planning that
//! reads files.

mod assemble;
mod condition;
mod config;
mod cycles;
mod declare;
mod description;
mod draft;
mod edges;
mod evaluate;
mod expand;
mod functions;
mod graph;
mod includable;
mod inspection;
mod interpret;
mod items;
mod job;
mod layout;
pub mod limits;
mod lists;
mod load;
mod macros;
mod name_set;
mod names;
mod node;
mod passes;
mod paths;
mod prepared;
mod problem;
mod remaps;
mod report;
mod resolve;
mod set;
mod settle;
mod sources;
mod splice;
mod submission;
mod survey;
mod vars;

use std::path::PathBuf;

pub use condition::boolean;
pub use config::Knobs;
pub use description::DescriptionId;
pub use graph::{Graph, Link};
pub use includable::Includable;
pub use inspection::{Inspection, Notes};
pub use job::*;
pub use layout::*;
pub use lists::Lists;
pub use name_set::NameSet;
pub use node::*;
pub use paths::last_slash;
pub use problem::{Problem, ProblemKind, Unseen};
pub use remaps::Remaps;
pub use report::Excerpt;
pub use sources::Sources;
pub use submission::*;

use self::job::is_known;
use crate::syntax::dag::{Command, Dialect, Reader};
use crate::syntax::{Span, Text, Version};

/// What to read, and as whom.
#[derive(Clone, Debug)]
pub struct Request {
    /// DAG files as the user named them, or one submit file.
    pub files: Vec<PathBuf>,
    /// Absolute: where `condor_submit_dag` runs.
    pub run_dir: PathBuf,
    pub use_dag_dir: bool,
    pub version: Version,
}

/// A MAXJOBS statement.
pub struct Throttle {
    /// Named as in [`Control::category`].
    pub category: Text,
    pub limit: u32,
    pub span: Span,
}

pub struct Workflow {
    pub request: Request,
    pub sources: Sources,
    /// Indexed by [`NodeId`], in order of declaration.
    pub nodes: Vec<Node>,
    pub graph: Graph,
    /// The DAG text, for rewriting. The files of the request come first.
    pub scopes: Vec<Scope>,
    /// The CONFIG file that DAGMan would honour.
    pub config: Option<(PathBuf, Span)>,
    pub throttles: Vec<Throttle>,
    /// The request named a submit file, which stands as a DAG of one node.
    pub lone_submit_file: bool,
    /// Faults in the DAG files. What could be read is still there.
    pub problems: Vec<Problem>,
    /// Statements that a plan passes on, though the DAGMan that we know would refuse them.
    pub unknown_commands: Vec<Problem>,
    /// Each category, named as in [`Control::category`], and its first CATEGORY statement.
    pub categories: Vec<(Text, Span)>,
    /// A statement whose meaning a copy with includes inlined or nodes wrapped would change, and
    /// why. Such a DAG must run as written.
    pub irregular: Option<(Span, &'static str)>,
    /// Makes `$ENV` give [`UNKNOWN`], so that nothing from the environment can be printed.
    pub hide_environment: bool,
    run_dir: String,
    dialect: Dialect,
    knobs: config::Knobs,
    names: names::Names,
    descriptions: Vec<description::Entry>,
    vars: vars::VarsIndex,
}

impl Workflow {
    /// Fails only when a file of the request cannot be read.
    pub fn load(request: Request) -> Result<Self, Problem> {
        load::load(request, Vec::new())
    }

    /// For a clone that is not where the workflow runs: files under each absolute prefix are looked
    /// for under the path beside it, which is relative to the run directory.
    pub fn load_moved(request: Request, moved: Vec<(Text, Text)>) -> Result<Self, Problem> {
        load::load(request, moved)
    }

    /// That of the request, as the text that paths are resolved against.
    pub fn run_dir(&self) -> &str {
        &self.run_dir
    }

    pub fn ids(&self) -> impl Iterator<Item = NodeId> + Clone + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }

    pub fn find(&self, name: &str) -> Option<NodeId> {
        self.names.find(name, &self.nodes)
    }

    /// The value, with macros as written, that the CONFIG file gives a setting.
    pub fn knob(&self, name: &str) -> Option<&str> {
        self.knobs.get(name)
    }

    /// [`Self::knob`] as a truth value.
    pub fn flag(&self, name: &str) -> Option<bool> {
        self.knobs.flag(name)
    }

    /// Parses a [`Statement`] again, since only its place is kept. `None` for a faulty one.
    pub fn with_command<T>(&self, span: Span, look: impl FnOnce(Command) -> T) -> Option<T> {
        let statement = Reader::statement_at(self.sources.file(span.source), span, self.dialect)?;
        statement.command().ok().map(look)
    }

    /// Evaluates the node's submit description as for its first try. Nothing is kept, so that
    /// memory stays flat; callable from several threads.
    pub fn jobs(&self, id: NodeId) -> Result<Vec<Job>, Unseen> {
        self.evaluate(id, &self.vars(id), None)
    }

    /// All that a hook needs to evaluate the node again. `None` for SUBDAG and NOOP nodes.
    pub fn submission(&self, id: NodeId) -> Option<Submission> {
        let node = self.node(id);
        let description = match self.inline_text(node.described_by.filter(|_| !node.noop)?) {
            Some(text) => Description::Inline(text),
            None => Description::File(node.description.clone()),
        };
        let written = self.vars(id);
        let vars = self.effective_vars(id, &written);
        let vars = vars
            .iter()
            .map(|var| (var.name.clone(), var.value.clone(), var.append));
        Some(Submission {
            node: node.name.clone(),
            dir: node.dir.clone(),
            description,
            vars: vars.collect(),
        })
    }
}
