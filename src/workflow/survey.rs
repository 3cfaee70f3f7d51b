//! Reads the DAG files and sizes the workflow before building it, so that a loop or an explosion of
//! splices is refused after one look at each file.

use std::io;

use rustc_hash::FxHashMap;

use super::{Problem, ProblemKind, Request, Sources, limits, paths};
use crate::syntax::dag::{Command, Dialect, Keyword, Reader};
use crate::syntax::{SourceId, Span, Text};

/// A DAG file as read in one directory.
pub(super) struct DagFile {
    pub source: SourceId,
    /// What its paths are relative to.
    pub dir: Text,
    /// By where their statements start.
    nested: Vec<Nested>,
    pub own_statements: usize,
    size: Size,
}

struct Nested {
    statement: Span,
    word: Span,
    path: Text,
    dir: Text,
    file: Option<usize>,
}

/// With all that is spliced or included.
#[derive(Clone, Copy, Default)]
struct Size {
    statements: u64,
    nodes: u64,
    files: u64,
    depth: usize,
    bytes: u64,
}

#[derive(Default)]
pub(super) struct Survey {
    pub files: Vec<DagFile>,
    /// The files of the request.
    pub roots: Vec<usize>,
    pub configs: Vec<(Text, Span)>,
    pub problems: Vec<Problem>,
    /// The only file has a `queue` statement and no node.
    pub is_submit_file: bool,
}

impl DagFile {
    /// What a SPLICE or INCLUDE statement brings in, unless that was refused.
    pub fn nested(&self, statement: Span) -> Option<usize> {
        let found = self
            .nested
            .binary_search_by_key(&statement.start, |nested| nested.statement.start);
        self.nested[found.ok()?].file
    }
}

impl Size {
    fn check(self, span: Span) -> Result<Self, Problem> {
        let bounds = [
            (self.nodes, limits::NODES, "nodes"),
            (self.statements, limits::DAG_STATEMENTS, "statements"),
            (
                self.files,
                limits::DAG_FILES,
                "uses of splices and includes",
            ),
            (
                self.depth as u64,
                limits::DAG_DEPTH as u64,
                "splices and includes within each other",
            ),
            (
                self.bytes,
                limits::DAG_BYTES,
                "bytes of DAG text, with splices written out",
            ),
        ];
        match bounds.into_iter().find(|(size, limit, _)| size > limit) {
            Some((_, limit, what)) => Err(Problem::limit(span, limit, what)),
            None => Ok(self),
        }
    }
}

impl Survey {
    pub fn of(request: &Request, sources: &Sources, dialect: Dialect) -> Result<Self, Problem> {
        let mut surveyor = Surveyor {
            survey: Self::default(),
            known: FxHashMap::default(),
            request,
            sources,
            dialect,
        };
        for path in &request.files {
            let path = paths::join("", &path.to_string_lossy());
            let source = sources
                .read(&path)
                .map_err(|error| unreadable(ProblemKind::MissingFile, None, &path, &error))?;
            let root = surveyor.scan(source, surveyor.dir_of(&path, Text::default()), true);
            let own = surveyor.survey.files[root].size;
            own.check(Span::default()).map_err(|problem| {
                Problem::new(
                    problem.kind,
                    None,
                    format!("cannot read `{path}`: {problem}"),
                )
            })?;
            surveyor.survey.roots.push(root);
            if let Err(problem) = surveyor.descend(root) {
                let file = &mut surveyor.survey.files[root];
                (file.nested, file.size) = (Vec::new(), own);
                surveyor.survey.problems.push(problem);
            }
        }
        Ok(surveyor.survey)
    }

    /// At least as many as will be declared.
    pub fn node_count(&self) -> usize {
        self.roots
            .iter()
            .map(|&root| self.files[root].size.nodes as usize)
            .sum()
    }
}

struct Surveyor<'a> {
    survey: Survey,
    known: FxHashMap<(SourceId, Text), usize>,
    request: &'a Request,
    sources: &'a Sources,
    dialect: Dialect,
}

impl Surveyor<'_> {
    fn dir_of(&self, path: &str, inherited: Text) -> Text {
        if self.request.use_dag_dir {
            paths::join("", paths::split(path).0)
        } else {
            inherited
        }
    }

    /// Fails past a limit.
    fn descend(&mut self, root: usize) -> Result<(), Problem> {
        let mut stack = vec![(root, 0)];
        while let Some((file, next)) = stack.pop() {
            let files = &self.survey.files;
            let Some(Nested {
                word, path, dir, ..
            }) = files[file].nested.get(next)
            else {
                continue;
            };
            stack.push((file, next + 1));
            match self.sources.read(path) {
                Err(error) => self.survey.problems.push(unreadable(
                    ProblemKind::MissingDag,
                    Some(*word),
                    path,
                    &error,
                )),
                Ok(source) if stack.iter().any(|&(open, _)| files[open].source == source) => {
                    let message =
                        format!("`{}` splices or includes itself", self.sources.name(source));
                    self.survey.problems.push(Problem::new(
                        ProblemKind::IncludeLoop,
                        *word,
                        message,
                    ));
                }
                Ok(source) => match self.known.get(&(source, dir.clone())) {
                    Some(&inner) => self.adopt(file, next, inner)?,
                    None => {
                        Size {
                            depth: stack.len(),
                            files: files.len() as u64,
                            ..Size::default()
                        }
                        .check(*word)?;
                        let dir = dir.clone();
                        let inner = self.scan(source, dir.clone(), false);
                        self.known.insert((source, dir), inner);
                        // This statement comes round again once the inner file's size is known.
                        stack.pop();
                        stack.extend([(file, next), (inner, 0)]);
                    }
                },
            }
        }
        Ok(())
    }

    fn adopt(&mut self, file: usize, index: usize, inner: usize) -> Result<(), Problem> {
        let added = self.survey.files[inner].size;
        let DagFile { size, nested, .. } = &mut self.survey.files[file];
        let nested = &mut nested[index];
        // A splice's name and directory, which its statement holds, go before those of its nodes.
        let prefix_bytes = (nested.statement.range().len() - nested.word.range().len()) as u64;
        let total = Size {
            statements: size.statements + added.statements,
            nodes: size.nodes + added.nodes,
            files: size.files + added.files + 1,
            depth: size.depth.max(added.depth + 1),
            bytes: size.bytes + added.bytes + prefix_bytes * added.nodes,
        };
        (*size, nested.file) = (total.check(nested.word)?, Some(inner));
        Ok(())
    }

    fn scan(&mut self, source: SourceId, dir: Text, is_root: bool) -> usize {
        let text = self.sources.file(source);
        let mut size = Size {
            bytes: text.len() as u64,
            ..Size::default()
        };
        if !text.contains('\n') && text.trim_ascii().contains('\r') {
            let message =
                "these lines end in a bare carriage return, so HTCondor reads them as one";
            let problem = Problem::new(
                ProblemKind::Syntax,
                Span {
                    source,
                    start: 0,
                    end: 0,
                },
                message,
            );
            self.survey
                .problems
                .push(problem.with_help("save the file with LF or CRLF line endings"));
        }
        let (mut nested, mut submits) = (Vec::new(), false);
        for statement in Reader::new(text, self.sources.whole(source), self.dialect) {
            size.statements += 1;
            size.nodes += u64::from(statement.keyword.is_some_and(Keyword::declares));
            submits |= statement.keyword.is_none() && marks_submit_file(statement.text());
            if !matches!(
                statement.keyword,
                Some(Keyword::Splice | Keyword::Include | Keyword::Config)
            ) {
                continue;
            }
            let (file, dir) = match statement.command() {
                Ok(Command::Splice {
                    file,
                    dir: Some(inner),
                    ..
                }) => (file, paths::join(&dir, &inner.text)),
                Ok(Command::Splice { file, .. } | Command::Include(file)) => (file, dir.clone()),
                Ok(Command::Config(file)) if is_root => {
                    self.survey
                        .configs
                        .push((paths::join(&dir, &file.text), statement.span));
                    continue;
                }
                _ => continue,
            };
            let path = paths::join(&dir, &file.text);
            let dir = self.dir_of(&path, dir);
            nested.push(Nested {
                statement: statement.span,
                word: file.span,
                path,
                dir,
                file: None,
            });
        }
        let is_alone = is_root && self.request.files.len() == 1;
        if is_alone && submits && !declares_node(source, self.sources, self.dialect) {
            self.survey.is_submit_file = true;
            (nested, size.nodes) = (Vec::new(), 1);
            self.survey.configs.clear();
        }
        self.survey.files.push(DagFile {
            source,
            dir,
            nested,
            own_statements: size.statements as usize,
            size,
        });
        self.survey.files.len() - 1
    }
}

fn marks_submit_file(line: &str) -> bool {
    let first = line.split([' ', '\t', '=']).next().unwrap_or(line);
    ["queue", "executable", "shell", "universe"]
        .iter()
        .any(|word| first.eq_ignore_ascii_case(word))
}

/// A submit file may well set a macro called `job`.
fn declares_node(source: SourceId, sources: &Sources, dialect: Dialect) -> bool {
    Reader::new(sources.file(source), sources.whole(source), dialect).any(|statement| {
        let after = statement.text()[statement.first_word().0.len()..].trim_ascii_start();
        statement.keyword.is_some_and(Keyword::declares) && !after.starts_with('=')
    })
}

fn unreadable(kind: ProblemKind, span: Option<Span>, path: &str, error: &io::Error) -> Problem {
    let kind = if error.kind() == io::ErrorKind::FileTooLarge {
        ProblemKind::Limit
    } else {
        kind
    };
    Problem::new(kind, span, format!("cannot read `{path}`: {error}"))
}
