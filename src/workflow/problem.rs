//! A fault that HTCondor would refuse.

use crate::syntax::{Span, SyntaxError};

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

    pub(super) fn limit(span: Span, limit: impl std::fmt::Display, what: &str) -> Self {
        Self::new(
            ProblemKind::Limit,
            span,
            format!("this passes the limit of {limit} {what}"),
        )
    }
}
