//! One node's submit description with its VARS: enough to evaluate it without the DAG.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Job, Problem};
use crate::syntax::{Span, Text, Version};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Submission {
    pub node: Text,
    /// As [`super::Node::dir`].
    pub dir: Text,
    pub description: Description,
    /// In the order in which DAGMan applies them; `true` for appended ones.
    pub vars: Vec<(Text, Text, bool)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Description {
    File(Text),
    Inline(Text),
}

/// What DAGMan knows at the moment when it submits a node.
#[derive(Clone, Debug)]
pub struct Binding<'a> {
    pub run_dir: &'a Path,
    pub version: Version,
    pub retry: u32,
}

/// Why a node's jobs cannot be known.
#[derive(Clone, Debug, PartialEq)]
pub enum Unseen {
    /// A NOOP or SUBDAG node.
    NoJob,
    /// A submit file, included file or item list is not there, or `queue matching` finds nothing.
    Missing { path: Text, span: Span },
    /// Reading it would run a command.
    RunsCommand(Span),
    /// HTCondor would refuse it.
    Invalid(Vec<Problem>),
}

/// A submit description split so that `include` can bring it in, which a `queue` line cannot be.
#[derive(Clone, Debug, PartialEq)]
pub struct Includable {
    /// The VARS, `RETRY` and the user's own text up to the first `queue`, unexpanded.
    pub commands: String,
    /// What follows the word `queue`, on one line. With `items`, it ends in `from`.
    pub queue: String,
    /// Items that stood inline, one to a line, for a file that the caller names after `from`.
    pub items: Option<String>,
}

impl Submission {
    /// Reads the files as they are now. `$ENV` takes this process's environment.
    pub fn jobs(&self, _binding: &Binding) -> Result<Vec<Job>, Unseen> {
        todo!()
    }

    /// Works also where [`Self::jobs`] cannot, as long as the submit file is there.
    pub fn includable(&self, _binding: &Binding) -> Result<Includable, Unseen> {
        todo!()
    }
}
