//! Builds the workflow in DAGMan's order: a file's declarations first, each splice whole as it is
//! met, then the file's other statements, each include whole as it is met.

use std::sync::Arc;

use compact_str::format_compact;
use rustc_hash::{FxHashMap, FxHashSet};

use super::config::Knobs;
use super::description::Catalog;
use super::edges::Splice;
use super::names::Names;
use super::survey::Survey;
use super::vars::VarsIndex;
use super::{
    Control, Graph, Node, NodeId, Problem, ProblemKind, Request, Role, Scope, Sources, Statement,
    Workflow, cycles, limits,
};
use crate::syntax::dag::{self, Command, Dialect, Keyword, Reader};
use crate::syntax::{Span, Text};

pub(super) struct Loader<'a> {
    pub request: &'a Request,
    pub sources: &'a Sources,
    pub survey: &'a Survey,
    pub dialect: Dialect,
    pub any_name_allowed: bool,
    numbers_files: bool,
    /// Innermost last.
    pub open: Vec<OpenScope>,
    pub built: Built,
    /// For each node, whether it has a parent and whether it has a child so far.
    pub linked: Vec<(bool, bool)>,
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

pub(super) struct Built {
    pub nodes: Vec<Node>,
    pub names: Names,
    pub graph: Graph,
    pub scopes: Vec<Scope>,
    pub vars: VarsIndex,
    pub catalog: Catalog,
    pub throttles: Vec<(Text, u32, Span)>,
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

/// A file being read.
struct Frame {
    file: usize,
    is_include: bool,
    /// What the pass over declarations has yet to read.
    unread: Span,
    statements: Vec<Statement>,
    /// The next statement of the second pass.
    next: usize,
    /// The statements that replace each INCLUDE, by its index.
    included: Vec<(usize, Vec<Statement>)>,
    has_bad_bytes: bool,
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

    fn read_all(&mut self) {
        let roots = &self.survey.roots;
        for (number, &root) in roots.iter().enumerate() {
            let prefix = if roots.len() > 1 && self.numbers_files {
                format_compact!("{number}.")
            } else {
                Text::default()
            };
            self.built.scopes.push(Scope {
                prefix,
                dir: self.survey.files[root].dir.clone(),
                statements: Vec::new(),
            });
        }
        for (index, &root) in (0..).zip(roots) {
            let numbering = self.built.scopes[index as usize].prefix.clone();
            // The files of a request form one DAG, so each sees the nodes of those before it.
            self.open.push(OpenScope {
                index,
                numbering,
                dissolved_before: self.built.nodes.len(),
                ..OpenScope::default()
            });
            if self.survey.is_submit_file {
                return self.declare_lone(root);
            }
            let mut stack = vec![self.frame(root, false)];
            while let Some(mut frame) = stack.pop() {
                match self
                    .first_pass(&mut frame)
                    .or_else(|| self.second_pass(&mut frame))
                {
                    Some(inner) => stack.extend([frame, inner]),
                    None => self.close(frame, stack.last_mut()),
                }
            }
        }
    }

    fn frame(&self, file: usize, is_include: bool) -> Frame {
        let dag = &self.survey.files[file];
        Frame {
            file,
            is_include,
            unread: self.sources.whole(dag.source),
            statements: Vec::with_capacity(dag.own_statements),
            next: 0,
            included: Vec::new(),
            has_bad_bytes: self
                .sources
                .file(dag.source)
                .contains(char::REPLACEMENT_CHARACTER),
        }
    }

    /// Stops at a splice, and returns it.
    fn first_pass(&mut self, frame: &mut Frame) -> Option<Frame> {
        let file = &self.survey.files[frame.file];
        let mut reader = Reader::new(self.sources.file(file.source), frame.unread, self.dialect);
        let mut splice = None;
        while splice.is_none()
            && let Some(statement) = reader.next()
        {
            let span = statement.span;
            if frame.has_bad_bytes {
                self.check_encoding(span);
            }
            let mut role = Role::Other;
            if statement.keyword.is_none_or(Keyword::declares) {
                match (statement.keyword, self.parse(&statement)) {
                    (Some(keyword), Some(Command::Node(node))) => {
                        role = self.declare(keyword, node, span, file, frame.is_include)
                    }
                    (_, Some(Command::Description { name, body })) => {
                        self.built
                            .catalog
                            .name(self.scope().index, &name.text, body)
                    }
                    (
                        _,
                        Some(Command::Splice {
                            name, file: word, ..
                        }),
                    ) => {
                        splice = self.open_splice(&name, file.nested(span));
                        role =
                            splice.map_or(role, |_| Role::Splices(word.span, self.scope().index));
                    }
                    _ => {}
                }
            } else {
                // Marks the statement for the second pass, which gives it its real role.
                role = Role::Config;
            }
            frame.statements.push(Statement { span, role });
        }
        frame.unread = reader.rest();
        splice.map(|inner| self.frame(inner, false))
    }

    /// Stops at an include, and returns it.
    fn second_pass(&mut self, frame: &mut Frame) -> Option<Frame> {
        let file = &self.survey.files[frame.file];
        let text = self.sources.file(file.source);
        while let Some(Statement { span, role }) = frame.statements.get_mut(frame.next) {
            frame.next += 1;
            if *role != Role::Config {
                continue;
            }
            *role = Role::Other;
            let to_the_end = Span {
                end: text.len() as u32,
                ..*span
            };
            let Some(statement) = Reader::new(text, to_the_end, self.dialect).next() else {
                continue;
            };
            match self.parse(&statement) {
                Some(Command::Include(_)) => match file.nested(*span) {
                    Some(inner) => return Some(self.frame(inner, true)),
                    None => self.scope_mut().incomplete = true,
                },
                Some(command) => *role = self.apply(command, *span),
                None => {}
            }
        }
        None
    }

    fn parse<'s>(&mut self, statement: &'s dag::Statement) -> Option<Command<'s>> {
        let kind = if statement.keyword.is_some() {
            ProblemKind::Syntax
        } else {
            ProblemKind::UnknownCommand
        };
        if statement.keyword.is_none() && self.built.unknown_commands.len() >= limits::PROBLEMS {
            return None;
        }
        statement
            .command()
            .map_err(|error| self.report(Problem::from_syntax(kind, error)))
            .ok()
    }

    fn check_encoding(&mut self, span: Span) {
        let is_comment = |line: &str| {
            ["#", "//"]
                .iter()
                .any(|mark| line.trim_ascii_start().starts_with(mark))
        };
        if self
            .sources
            .text(span)
            .lines()
            .any(|line| line.contains(char::REPLACEMENT_CHARACTER) && !is_comment(line))
        {
            let problem = Problem::new(
                ProblemKind::Encoding,
                span,
                "this statement is not UTF-8, so a plan could not copy it exactly",
            );
            self.report(problem.with_help("save the file as UTF-8"));
        }
    }

    fn close(&mut self, frame: Frame, outer: Option<&mut Frame>) {
        let mut statements = frame.statements;
        if !frame.included.is_empty() {
            let mut included = frame.included.into_iter().peekable();
            for (index, statement) in std::mem::take(&mut statements).into_iter().enumerate() {
                match included.next_if(|(at, _)| *at == index) {
                    Some((_, inner)) => statements.extend(inner),
                    None => statements.push(statement),
                }
            }
        }
        match outer.filter(|_| frame.is_include) {
            Some(outer) => {
                outer.included.push((outer.next - 1, statements));
                self.scope_mut().dissolved_before = self.built.nodes.len();
            }
            None => {
                let index = self.scope().index as usize;
                self.built.scopes[index].statements = statements;
                self.close_scope();
            }
        }
    }
}
