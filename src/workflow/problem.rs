//! A fault that HTCondor would refuse.

use crate::syntax::Span;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    pub message: String,
    pub span: Option<Span>,
    pub help: Option<String>,
}
