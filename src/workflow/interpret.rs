//! Runs a description's statements up to its first `queue`, which is as far as DAGMan reads.

use super::description::unreadable;
use super::macros::{Layer, Macros, Setup};

use super::{Problem, ProblemKind, Sources, Unseen, is_known, limits, paths};

use crate::syntax::macros::is_name;
use crate::syntax::submit::{Kind, Statement, Submit};
use crate::syntax::{SourceId, Span, Text, Version, excerpt};

/// The outcome for a description that reads the same for every node.
pub(super) struct Interpreted {
    pub definitions: Layer,
    /// As in [`super::Notes`].
    pub assignments: Vec<(Text, Span)>,
    pub stop: Stop,
}

#[derive(Clone, Copy)]
pub(super) struct Stop {
    /// The index of the `queue` statement that was reached.
    pub queue: Option<usize>,
    /// How many `if`s it stands in.
    pub open_conditions: usize,
}

pub(super) fn for_any_node(
    submit: &Submit,
    sources: &Sources,
    version: Version,
) -> Option<Interpreted> {
    if submit
        .statements
        .iter()
        .any(|statement| matches!(statement.kind, Kind::Include { .. } | Kind::If(_)))
    {
        return None;
    }
    let setup = Setup {
        sources,
        version,
        node: None,
        dir: "",
        file: None,
        retry: 0,
        hide_environment: true,
        notes: None,
    };
    let mut macros = Macros::new(setup);
    let stop = interpret(submit, &mut macros)
        .ok()
        .filter(|_| !macros.looked_outside.get())?;
    let read = &submit.statements[..stop.queue.unwrap_or(submit.statements.len())];
    Some(Interpreted {
        assignments: read.iter().filter_map(Statement::assignment).collect(),
        definitions: macros.file.into_owned(),
        stop,
    })
}

pub(super) fn interpret(submit: &Submit, macros: &mut Macros) -> Result<Stop, Unseen> {
    let mut interpreter = Interpreter {
        macros,
        problems: Vec::new(),
        including: vec![submit.span.source],
        includes: 0,
    };
    let stop = interpreter.run(submit);
    match (stop, interpreter.problems) {
        (stop, problems) if problems.is_empty() => stop,
        (Err(Unseen::Invalid(last)), problems) => Err(Unseen::Invalid([problems, last].concat())),
        (_, problems) => Err(Unseen::Invalid(problems)),
    }
}

struct Interpreter<'a, 'b> {
    macros: &'b mut Macros<'a>,
    /// Faults after which reading can go on.
    problems: Vec<Problem>,
    /// Its length is bounded by [`limits::SUBMIT_DEPTH`], and so is the recursion here.
    including: Vec<SourceId>,
    includes: usize,
}

/// One open `if`.
struct Branch {
    span: Span,
    active: bool,
    /// No later branch can run.
    settled: bool,
    in_else: bool,
}

fn malformed(span: Span, message: impl Into<String>) -> Problem {
    Problem::new(ProblemKind::SubmitSyntax, span, message)
}

impl Interpreter<'_, '_> {
    fn run(&mut self, submit: &Submit) -> Result<Stop, Unseen> {
        let mut branches = Vec::<Branch>::new();
        for (index, Statement { kind, span }) in submit.statements.iter().enumerate() {
            let (span, active) = (*span, branches.last().is_none_or(|branch| branch.active));
            match kind {
                Kind::If(condition) => {
                    let taken = active && self.macros.condition(condition, span)?;
                    branches.push(Branch {
                        span,
                        active: taken,
                        settled: taken || !active,
                        in_else: false,
                    });
                }
                Kind::Elif(_) | Kind::Else => {
                    let branch = branches.last_mut().filter(|branch| !branch.in_else);
                    let branch =
                        branch.ok_or_else(|| malformed(span, "this follows no `if` or `elif`"))?;
                    branch.in_else = matches!(kind, Kind::Else);
                    branch.active = match kind {
                        Kind::Elif(condition) => {
                            !branch.settled && self.macros.condition(condition, span)?
                        }
                        _ => !branch.settled,
                    };
                    branch.settled |= branch.active;
                }
                Kind::Endif => {
                    branches
                        .pop()
                        .ok_or_else(|| malformed(span, "this `endif` has no `if`"))?;
                }
                _ if !active => {}
                Kind::Queue { .. } if self.including.len() > 1 => {
                    return Err(
                        malformed(span, "an included file cannot hold a queue statement").into(),
                    );
                }
                Kind::Queue { .. } => {
                    return Ok(Stop {
                        queue: Some(index),
                        open_conditions: branches.len(),
                    });
                }
                _ => self.statement(kind, span)?,
            }
            if self.problems.len() >= 20 {
                return Err(Unseen::Invalid(Vec::new()));
            }
        }
        match branches.last() {
            Some(branch) => Err(malformed(branch.span, "this `if` has no `endif`").into()),
            None => Ok(Stop {
                queue: None,
                open_conditions: 0,
            }),
        }
    }

    fn statement(&mut self, kind: &Kind, span: Span) -> Result<(), Unseen> {
        match kind {
            Kind::Assign {
                name,
                value,
                joiner,
            } => self.assign(name, value, joiner.as_deref(), span)?,
            Kind::Include {
                runs_command: true, ..
            } => return Err(Unseen::RunsCommand(span)),
            Kind::Include { file, optional, .. } => self.include(file, *optional, span)?,
            Kind::Use(_) => return Err(Unseen::Unknowable(span)),
            Kind::Error(message) => {
                let message = format!(
                    "the submit description stops with: {}",
                    excerpt(&self.macros.expand(message, span)?)
                );
                return Err(Problem::new(ProblemKind::SubmitValue, span, message).into());
            }
            Kind::Invalid(error) => self.problems.push(Problem::from_syntax(
                ProblemKind::SubmitSyntax,
                (**error).clone(),
            )),
            _ => {}
        }
        Ok(())
    }

    fn assign(
        &mut self,
        name: &str,
        value: &Text,
        joiner: Option<&str>,
        span: Span,
    ) -> Result<(), Unseen> {
        let macros = &mut *self.macros;
        let name = macros.expand(name, span)?;
        // HTCondor prefers `SUBMIT.name` to `name` wherever it looks.
        let scoped = name
            .get(..7)
            .is_some_and(|start| start.eq_ignore_ascii_case("SUBMIT."));
        if scoped
            || !is_known(&name)
            || !value.is_ascii() && value.contains(char::REPLACEMENT_CHARACTER)
        {
            return Err(Unseen::Unknowable(span));
        }
        if name == "MY." || !is_name(&name) && !name.starts_with("MY.") {
            let problem = malformed(span, format!("`{}` is no valid name", excerpt(&name)));
            self.problems
                .push(problem.with_help("a name consists of letters, digits, `_` and `.`"));
            return Ok(());
        }
        let mut expanded = macros.expand_self(&name, value, span)?;
        if let Some(joiner) = joiner
            && let Some((old, _)) = macros.lookup(&name).filter(|(old, _)| !old.is_empty())
        {
            macros.spend(old.len() / 128, span)?;
            expanded = Text::new(old) + joiner + &expanded;
        }
        macros
            .setup
            .note(|notes| notes.assignments.push((name.clone(), span)));
        macros.file.to_mut().set(name, expanded, span);
        Ok(())
    }

    fn include(&mut self, file: &str, optional: bool, span: Span) -> Result<(), Unseen> {
        let Setup {
            sources,
            version,
            dir,
            ..
        } = self.macros.setup;
        let file = self.macros.expand(file, span)?;
        if file.trim_ascii_end().ends_with('|') {
            return Err(Unseen::RunsCommand(span));
        }
        if !is_known(&file) {
            return Err(Unseen::Unknowable(span));
        }
        let path = paths::join(dir, &file);
        self.macros
            .setup
            .note(|notes| notes.files.push(path.clone()));
        let id = match sources.read(&path) {
            Ok(id) => id,
            Err(error) if optional && error.kind() == std::io::ErrorKind::NotFound => return Ok(()),
            Err(error) => return Err(unreadable(error.kind(), &path, span)),
        };
        self.macros.spend(sources.file(id).len() / 32, span)?;
        self.includes += 1;
        if self.includes > limits::SUBMIT_INCLUDES {
            return Err(Problem::slow_limit(
                span,
                limits::SUBMIT_INCLUDES,
                "includes in one submit description",
            )
            .into());
        }
        if self.including.len() >= limits::SUBMIT_DEPTH {
            // A file may include itself under a condition, so only the depth proves a loop.
            return Err(match self.including.contains(&id) {
                true => Problem::new(
                    ProblemKind::IncludeLoop,
                    span,
                    format!("`{}` includes itself", sources.name(id)),
                )
                .into(),
                false => {
                    Problem::limit(span, limits::SUBMIT_DEPTH, "includes within each other").into()
                }
            });
        }
        self.including.push(id);
        let outcome =
            sources.with_prepared(id, version, false, |included| self.run(&included.submit));
        self.including.pop();
        outcome.map(drop)
    }
}
