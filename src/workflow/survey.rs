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

impl Survey {
    pub fn of(request: &Request, sources: &Sources, dialect: Dialect) -> Result<Self, Problem> {
        let mut survey = Self::default();
        let mut known = FxHashMap::default();
        for path in &request.files {
            let path = paths::join("", &path.to_string_lossy());
            let source = sources
                .read(&path)
                .map_err(|error| unreadable(ProblemKind::MissingFile, None, &path, &error))?;
            let dir = if request.use_dag_dir {
                paths::join("", paths::split(&path).0)
            } else {
                Text::default()
            };
            let root = survey.scan(source, dir, sources, dialect, request.use_dag_dir, true);
            survey.roots.push(root);
            survey.descend(root, &mut known, sources, dialect, request.use_dag_dir);
        }
        survey.is_submit_file &= survey.files.len() == 1;
        Ok(survey)
    }

    pub fn node_count(&self) -> usize {
        self.roots
            .iter()
            .map(|&root| self.files[root].size.nodes as usize)
            .sum()
    }

    fn descend(
        &mut self,
        root: usize,
        known: &mut FxHashMap<(SourceId, Text), usize>,
        sources: &Sources,
        dialect: Dialect,
        use_dag_dir: bool,
    ) {
        let mut stack = vec![(root, 0)];
        while let Some(&(file, next)) = stack.last() {
            let Some(nested) = self.files[file].nested.get(next) else {
                stack.pop();
                continue;
            };
            let (word, dir) = (nested.word, nested.dir.clone());
            let outcome = match sources.read(&nested.path) {
                Err(error) => Err(unreadable(
                    ProblemKind::MissingDag,
                    Some(word),
                    &nested.path,
                    &error,
                )),
                Ok(source)
                    if stack
                        .iter()
                        .any(|&(open, _)| self.files[open].source == source) =>
                {
                    let message = format!("`{}` splices or includes itself", sources.name(source));
                    Err(Problem::new(ProblemKind::IncludeLoop, word, message))
                }
                Ok(source) => match known.get(&(source, dir.clone())) {
                    Some(&inner) => self.adopt(file, next, inner),
                    None if stack.len() > limits::DAG_DEPTH => Err(too_deep(word)),
                    None if self.files.len() as u64 >= limits::DAG_FILES => {
                        Err(too_many_files(word))
                    }
                    None => {
                        // This statement comes round again once the inner file's size is known.
                        let inner =
                            self.scan(source, dir.clone(), sources, dialect, use_dag_dir, false);
                        known.insert((source, dir), inner);
                        stack.push((inner, 0));
                        continue;
                    }
                },
            };
            if let Err(problem) = outcome {
                let fatal = problem.kind == ProblemKind::Limit;
                self.problems.push(problem);
                if fatal {
                    self.files[root].nested.clear();
                    self.files[root].size.nodes = self.files[root].own_statements as u64;
                    return;
                }
            }
            if let Some((_, next)) = stack.last_mut() {
                *next += 1;
            }
        }
    }

    fn adopt(&mut self, file: usize, nested: usize, inner: usize) -> Result<(), Problem> {
        let added = self.files[inner].size;
        let DagFile {
            size, nested: all, ..
        } = &mut self.files[file];
        let word = all[nested].word;
        let total = Size {
            statements: size.statements + added.statements,
            nodes: size.nodes + added.nodes,
            files: size.files + added.files + 1,
            depth: size.depth.max(added.depth + 1),
        };
        match total {
            Size { nodes, .. } if nodes > limits::NODES => {
                Err(Problem::limit(word, limits::NODES, "nodes"))
            }
            Size { statements, .. } if statements > limits::DAG_STATEMENTS => {
                Err(Problem::limit(word, limits::DAG_STATEMENTS, "statements"))
            }
            Size { files, .. } if files > limits::DAG_FILES => Err(too_many_files(word)),
            Size { depth, .. } if depth > limits::DAG_DEPTH => Err(too_deep(word)),
            _ => {
                (*size, all[nested].file) = (total, Some(inner));
                Ok(())
            }
        }
    }

    fn scan(
        &mut self,
        source: SourceId,
        dir: Text,
        sources: &Sources,
        dialect: Dialect,
        use_dag_dir: bool,
        is_root: bool,
    ) -> usize {
        let (mut size, mut nested, mut submits) = (Size::default(), Vec::new(), false);
        for statement in Reader::new(sources.file(source), sources.whole(source), dialect) {
            size.statements += 1;
            match statement.keyword {
                Some(Keyword::Splice | Keyword::Include | Keyword::Config) => {}
                Some(keyword) => {
                    size.nodes += u64::from(keyword.declares());
                    continue;
                }
                None => {
                    submits |= marks_submit_file(statement.text());
                    continue;
                }
            }
            let (file, dir) = match statement.command() {
                Ok(Command::Splice {
                    file,
                    dir: Some(inner),
                    ..
                }) => (file, paths::join(&dir, &inner.text)),
                Ok(Command::Splice { file, .. } | Command::Include(file)) => (file, dir.clone()),
                Ok(Command::Config(file)) if is_root => {
                    self.configs
                        .push((paths::join(&dir, &file.text), statement.span));
                    continue;
                }
                _ => continue,
            };
            let path = paths::join(&dir, &file.text);
            let dir = if use_dag_dir {
                paths::join("", paths::split(&path).0)
            } else {
                dir
            };
            nested.push(Nested {
                statement: statement.span,
                word: file.span,
                path,
                dir,
                file: None,
            });
        }
        if is_root && submits && !declares_node(source, sources, dialect) {
            self.is_submit_file = true;
            (nested, size.nodes) = (Vec::new(), 1);
            self.configs.clear();
        }
        self.files.push(DagFile {
            source,
            dir,
            nested,
            own_statements: size.statements as usize,
            size,
        });
        self.files.len() - 1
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

fn too_deep(word: Span) -> Problem {
    Problem::limit(
        word,
        limits::DAG_DEPTH,
        "splices and includes within each other",
    )
}

fn too_many_files(word: Span) -> Problem {
    Problem::limit(word, limits::DAG_FILES, "uses of splices and includes")
}

fn unreadable(kind: ProblemKind, span: Option<Span>, path: &str, error: &io::Error) -> Problem {
    let kind = if error.kind() == io::ErrorKind::FileTooLarge {
        ProblemKind::Limit
    } else {
        kind
    };
    Problem::new(kind, span, format!("cannot read `{path}`: {error}"))
}
