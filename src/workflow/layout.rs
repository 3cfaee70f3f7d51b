//! Which text declared what, so that a plan can copy the DAG and change only some statements.

use super::NodeId;
use crate::syntax::dag::Keyword;
use crate::syntax::{Span, Text};

/// A DAG file of the request, or one use of a splice. Includes are already inlined.
#[derive(Debug)]
pub struct Scope {
    /// What DAGMan puts before names declared here, such as `outer+inner+` or `0.`.
    pub prefix: Text,
    /// What its paths are relative to, itself relative to the run directory; empty for that one.
    pub dir: Text,
    /// In order. Comments and blank lines may be left out.
    pub statements: Vec<Statement>,
}

#[derive(Clone, Copy, Debug)]
pub struct Statement {
    /// All its lines, continuations and inline text included, without the last line ending.
    pub span: Span,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// JOB, FINAL, SERVICE, PROVISIONER or SUBDAG.
    Declares(NodeId),
    Sets(Property, NodeId),
    /// The span is the word `ALL_NODES`.
    SetsAll(Property, Span),
    /// The span is the word that names the file; the number indexes the scopes.
    Splices(Span, u32),
    Config,
    /// PARENT or WEAK, and its link in the graph, unless a side is empty.
    Link(Option<u32>),
    /// Any other command, or a faulty one; `None` for one that we do not know.
    Other(Option<Keyword>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Property {
    Vars,
    PreScript,
    PostScript,
    HoldScript,
    PreSkip,
    Retry,
    AbortDagOn,
    Priority,
    Category,
    Tolerance,
}
