//! Reads in DAGMan's order: a file's declarations first, each splice whole as it is met, then the
//! file's other statements, each include whole as it is met.

use compact_str::format_compact;

use super::load::{Loader, OpenScope};
use super::{Problem, ProblemKind, Role, Scope, Statement, limits};
use crate::syntax::dag::{self, Command, Keyword, Reader};
use crate::syntax::{Span, Text};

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

impl Loader<'_> {
    pub fn read_all(&mut self) {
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
            let mut role = Role::Other(statement.keyword);
            if statement.keyword.is_none_or(Keyword::declares) {
                match (statement.keyword, self.parse(&statement)) {
                    (Some(keyword), Some(Command::Node(node))) => {
                        role = self
                            .declare(keyword, node, span, file, frame.is_include)
                            .map_or(role, Role::Declares)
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
            if !matches!(*role, Role::Other(Some(keyword)) if !keyword.declares()) {
                continue;
            }
            let Some(statement) = Reader::statement_at(text, *span, self.dialect) else {
                continue;
            };
            match self.parse(&statement) {
                Some(Command::Include(_)) => match file.nested(*span) {
                    Some(inner) => return Some(self.frame(inner, true)),
                    None => self.scope_mut().incomplete = true,
                },
                Some(command) => *role = self.apply(command, *span).unwrap_or(*role),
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
