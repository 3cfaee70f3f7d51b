//! The state in which a workflow is built, from the request to the finished graph.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::config::Knobs;
use super::description::Catalog;
use super::names::Names;
use super::splice::Splice;
use super::survey::Survey;
use super::vars::VarsIndex;
use super::{
    Control, Graph, Node, NodeId, Problem, ProblemKind, Request, Scope, Sources, Throttle,
    Workflow, cycles, limits,
};
use crate::syntax::dag::Dialect;
use crate::syntax::{Span, Text};

pub(super) struct Loader<'a> {
    pub request: &'a Request,
    pub sources: &'a Sources,
    pub survey: &'a Survey,
    pub dialect: Dialect,
    pub any_name_allowed: bool,
    pub numbers_files: bool,
    /// Innermost last.
    pub open: Vec<OpenScope>,
    pub built: Built,
    /// By node, so far.
    pub linked: Vec<Linked>,
    pub recent_controls: Vec<Arc<Control>>,
    pub final_node: Option<NodeId>,
    pub provisioner: Option<NodeId>,
    pub last_named: NodeId,
    pub node_visits: u64,
    pub suggestion_budget: usize,
    pub seen_categories: FxHashSet<Text>,
    pub link_buffers: [Vec<NodeId>; 2],
    reported: FxHashSet<(Option<Span>, ProblemKind)>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Linked {
    pub has_parent: bool,
    pub has_child: bool,
}

pub(super) struct Built {
    pub nodes: Vec<Node>,
    pub names: Names,
    pub graph: Graph,
    pub scopes: Vec<Scope>,
    pub vars: VarsIndex,
    pub catalog: Catalog,
    pub throttles: Vec<Throttle>,
    pub categories: Vec<(Text, Span)>,
    pub problems: Vec<Problem>,
    pub unknown_commands: Vec<Problem>,
    pub irregular: Option<(Span, &'static str)>,
}

/// A scope whose files are still being read.
#[derive(Default)]
pub(super) struct OpenScope {
    pub index: u32,
    /// In the scope around it; empty at the top.
    pub name: Text,
    /// Before node names when there are several DAG files, such as `0.`.
    pub numbering: Text,
    /// Before category names, such as `outer+inner+`.
    pub path: Text,
    pub first_node: usize,
    pub splices: FxHashMap<Text, Splice>,
    pub own: Splice,
    /// DAGMan dissolves the splices at the end of each include: nodes before this one then answer to
    /// their full names and to ALL_NODES, and their splices' names are gone.
    pub dissolved_before: usize,
    /// A missing include may declare what seems unknown.
    pub incomplete: bool,
    pub first_all_nodes: Option<Span>,
}

pub(super) fn load(request: Request, moved: Vec<(Text, Text)>) -> Result<Workflow, Problem> {
    let sources = Sources::new(&request.run_dir, moved);
    let mut survey = Survey::of(&request, &sources, Dialect::of(request.version))?;
    let mut problems = Vec::new();
    let (knobs, config) = Knobs::read(&survey.configs, &sources, request.version, &mut problems);
    let dialect = knobs.dialect(request.version);
    if dialect.newer_parser != Dialect::of(request.version).newer_parser {
        survey = Survey::of(&request, &sources, dialect)?;
    }
    let mut loader = Loader::new(&request, &sources, &survey, dialect, &knobs);
    problems
        .into_iter()
        .chain(survey.problems.iter().cloned())
        .for_each(|problem| loader.report(problem));
    loader.read_all();
    let mut built = loader.built;
    built.graph.finish(built.nodes.len());
    built
        .problems
        .extend(cycles::find(&built.graph, &built.nodes));
    built.problems.sort_by_key(|problem| problem.span);
    let mut workflow = Workflow {
        descriptions: built.catalog.finish(&mut built.nodes, request.version),
        nodes: built.nodes,
        graph: built.graph,
        scopes: built.scopes,
        throttles: built.throttles,
        lone_submit_file: survey.is_submit_file,
        problems: built.problems,
        unknown_commands: built.unknown_commands,
        categories: built.categories,
        irregular: built.irregular,
        hide_environment: false,
        names: built.names,
        vars: built.vars,
        run_dir: request.run_dir.to_string_lossy().into(),
        request,
        sources,
        config,
        dialect,
        knobs,
    };
    workflow.irregular = workflow
        .irregular
        .or_else(|| workflow.leaking_vars())
        .or_else(|| workflow.beyond_dagman());
    Ok(workflow)
}

impl<'a> Loader<'a> {
    fn new(
        request: &'a Request,
        sources: &'a Sources,
        survey: &'a Survey,
        dialect: Dialect,
        knobs: &Knobs,
    ) -> Self {
        let nodes = survey.node_count().min(limits::NODES as usize);
        let built = Built {
            nodes: Vec::with_capacity(nodes),
            names: Names::with_room_for(nodes),
            graph: Graph::default(),
            scopes: Vec::new(),
            vars: VarsIndex::default(),
            catalog: Catalog::default(),
            throttles: Vec::new(),
            categories: Vec::new(),
            problems: Vec::new(),
            unknown_commands: Vec::new(),
            irregular: None,
        };
        Self {
            request,
            sources,
            survey,
            dialect,
            built,
            any_name_allowed: knobs.flag("DAGMAN_ALLOW_ANY_NODE_NAME_CHARACTERS") == Some(true),
            numbers_files: knobs.flag("DAGMAN_MUNGE_NODE_NAMES") != Some(false),
            open: Vec::new(),
            linked: Vec::new(),
            recent_controls: Vec::new(),
            final_node: None,
            provisioner: None,
            last_named: NodeId(0),
            node_visits: 0,
            suggestion_budget: 1_000_000,
            seen_categories: FxHashSet::default(),
            link_buffers: Default::default(),
            reported: FxHashSet::default(),
        }
    }

    pub fn scope(&self) -> &OpenScope {
        self.open
            .last()
            .expect("statements are read only within a scope")
    }

    pub fn scope_mut(&mut self) -> &mut OpenScope {
        self.open
            .last_mut()
            .expect("statements are read only within a scope")
    }

    /// Once for a place, however often its file is spliced.
    pub fn report(&mut self, problem: Problem) {
        let list = match problem.kind {
            ProblemKind::UnknownCommand => &mut self.built.unknown_commands,
            _ => &mut self.built.problems,
        };
        if list.len() < limits::PROBLEMS && self.reported.insert((problem.span, problem.kind)) {
            list.push(problem);
        }
    }
}
