//! Faults that HTCondor would refuse, and other reasons why a node's jobs are not known.

use crate::syntax::{Span, SyntaxError, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ProblemKind {
    /// Of a DAG statement.
    Syntax,
    /// Only in [`super::Workflow::unknown_commands`].
    UnknownCommand,
    UnknownNode,
    /// Of nodes or splices.
    DuplicateNode,
    Cycle,
    /// A command that this kind of node cannot take, pins that do not fit, and the like.
    Structure,
    /// The DAG holds REJECT.
    Rejected,
    /// A file of the request, or the CONFIG file.
    MissingFile,
    /// A spliced or included DAG file, which a bare clone may lack.
    MissingDag,
    /// Of splices or includes, in either language.
    IncludeLoop,
    MacroLoop,
    /// See [`super::limits`].
    Limit,
    /// A DAG statement is not UTF-8, so that a plan could not copy it.
    Encoding,
    /// Of a line in a submit description.
    SubmitSyntax,
    /// A submit command's value, or commands that contradict each other.
    SubmitValue,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    pub kind: ProblemKind,
    pub message: String,
    pub span: Option<Span>,
    pub help: Option<String>,
    /// A second place, and what is there.
    pub related: Option<(Span, String)>,
    /// A limit that takes long to reach.
    pub(super) was_slow: bool,
}

/// Without its lines; [`super::Sources::report`] shows those.
impl miette::Diagnostic for Problem {
    fn help(&self) -> Option<Box<dyn std::fmt::Display + '_>> {
        self.help.as_ref().map(|help| Box::new(help) as _)
    }
}

impl Problem {
    pub fn new(
        kind: ProblemKind,
        span: impl Into<Option<Span>>,
        message: impl Into<String>,
    ) -> Self {
        Self {
            kind,
            message: message.into(),
            span: span.into(),
            help: None,
            related: None,
            was_slow: false,
        }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    pub fn with_related(self, span: Span, note: impl Into<String>) -> Self {
        Self {
            related: Some((span, note.into())),
            ..self
        }
    }

    pub(super) fn suggesting(self, near: Option<&str>) -> Self {
        Self {
            help: near
                .map(|near| format!("did you mean `{near}`?"))
                .or(self.help),
            ..self
        }
    }

    pub(super) fn from_syntax(kind: ProblemKind, error: SyntaxError) -> Self {
        Self {
            help: error.help,
            ..Self::new(kind, error.span, error.message)
        }
    }

    pub(super) fn slow_limit(span: Span, limit: usize, what: &str) -> Self {
        Self {
            was_slow: true,
            ..Self::limit(span, limit, what)
        }
    }

    pub(super) fn limit(span: Span, limit: impl std::fmt::Display, what: &str) -> Self {
        Self::new(
            ProblemKind::Limit,
            span,
            format!("this passes the limit of {limit} {what}"),
        )
    }
}

/// Why a node's jobs cannot be known.
#[derive(Clone, Debug, PartialEq)]
pub enum Unseen {
    /// A NOOP or SUBDAG node.
    NoJob,
    /// A submit file, included file or item list is not there, or `queue matching` finds nothing.
    Missing { path: Text, span: Span },
    /// Such a file is there, but cannot be read.
    Unreadable {
        path: Text,
        span: Span,
        reason: String,
    },
    /// Reading it would run a command.
    RunsCommand(Span),
    /// It hangs on a value known only later or on a quirk that we do not reproduce, or the text is
    /// not UTF-8.
    Unknowable(Span),
    /// HTCondor would refuse it.
    Invalid(Vec<Problem>),
}

impl From<Problem> for Unseen {
    fn from(problem: Problem) -> Self {
        Self::Invalid(vec![problem])
    }
}
