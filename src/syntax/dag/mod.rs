//! The DAG language. [`Reader`] splits a file into statements, and [`Statement::command`] parses
//! one, so that a large file never exists as a tree.

mod keyword;
mod lexer;
mod parse;
mod reader;
mod setting;
mod vars;

use std::borrow::Cow;

pub use keyword::Keyword;
pub use reader::{Reader, Statement};
pub use setting::{ScriptKind, Setting};
pub use vars::Var;

use super::lines::Joining;
use super::{Span, SyntaxError, Version};

/// Which of DAGMan's two parsers to follow.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub version: Version,
    pub newer_parser: bool,
    /// Whether VARS that do not say so come after the submit description.
    pub append_vars: bool,
}

impl Dialect {
    pub fn of(version: Version) -> Self {
        Self {
            version,
            newer_parser: version >= Version(25, 6, 0),
            append_vars: false,
        }
    }

    fn joining(self) -> Joining {
        if self.newer_parser {
            Joining::Spaced
        } else {
            Joining::Direct
        }
    }

    /// How the lines of an inline description are read.
    pub fn inline_joining(self) -> Joining {
        if self.newer_parser {
            Joining::Inline
        } else {
            Joining::Direct
        }
    }
}

#[derive(Clone, Debug)]
pub struct Word<'a> {
    pub text: Cow<'a, str>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Command<'a> {
    Node(Declaration<'a>),
    Description {
        name: Word<'a>,
        body: Span,
    },
    Splice {
        name: Word<'a>,
        file: Word<'a>,
        dir: Option<Word<'a>>,
    },
    Include(Word<'a>),
    Config(Word<'a>),
    /// The first `parents` of `names` are the parents.
    Edges {
        names: Vec<Word<'a>>,
        parents: usize,
        weak: bool,
    },
    Set {
        node: Word<'a>,
        setting: Setting,
    },
    Done(Word<'a>),
    SavePoint(Word<'a>),
    MaxJobs {
        category: Word<'a>,
        limit: u32,
    },
    Connect(Word<'a>, Word<'a>),
    Pin {
        node: Word<'a>,
        number: u32,
        outward: bool,
    },
    Reject,
    /// The file of NODE_STATUS_FILE or JOBSTATE_LOG.
    Record(Word<'a>),
    /// A valid command that changes neither nodes nor edges.
    Other,
}

#[derive(Debug)]
pub struct Declaration<'a> {
    pub name: Word<'a>,
    /// A file or a description's name, unless the description is inline.
    pub description: Option<Word<'a>>,
    pub inline: Option<Span>,
    pub dir: Option<Word<'a>>,
    pub noop: bool,
    pub done: bool,
    /// A fault after the name. The node still counts, so that its uses raise no more errors.
    pub fault: Option<SyntaxError>,
}
