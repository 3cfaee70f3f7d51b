//! A node with every command that applies to it, ALL_NODES included.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::DescriptionId;
use crate::syntax::dag::ScriptKind;
use crate::syntax::{Span, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NodeId(pub u32);

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    Job,
    Subdag,
    Final,
    Service,
    Provisioner,
}

impl NodeKind {
    /// Whether ALL_NODES stands for it too.
    pub fn is_among_all_nodes(self) -> bool {
        matches!(self, Self::Job | Self::Subdag)
    }

    pub fn keyword(self) -> &'static str {
        match self {
            Self::Job => "JOB",
            Self::Subdag => "SUBDAG",
            Self::Final => "FINAL",
            Self::Service => "SERVICE",
            Self::Provisioner => "PROVISIONER",
        }
    }
}

#[derive(Debug)]
pub struct Node {
    /// As DAGMan knows it, such as `splice+node`.
    pub name: Text,
    pub kind: NodeKind,
    /// The declaring statement.
    pub span: Span,
    pub scope: u32,
    /// The submit file or sub-DAG as written, or a description's name; empty for inline text.
    pub description: Text,
    /// DIR with those of its splices, relative to the run directory; empty for that one.
    pub dir: Text,
    pub noop: bool,
    pub done: bool,
    pub priority: i32,
    /// Shared, since most nodes have none or the same; read it through [`Node::control`].
    pub(super) control: Option<Arc<Control>>,
    pub(super) described_by: Option<DescriptionId>,
}

impl Node {
    /// The same for nodes that name one submit file by one path, or one inline description.
    /// `None` for SUBDAG nodes.
    pub fn description_id(&self) -> Option<DescriptionId> {
        self.described_by
    }

    pub fn control(&self) -> &Control {
        static NONE: std::sync::LazyLock<Control> = std::sync::LazyLock::new(Control::default);
        self.control.as_deref().unwrap_or(&NONE)
    }
}

/// What DAGMan does around a node's jobs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Control {
    pub pre: Option<Script>,
    pub post: Option<Script>,
    pub hold: Option<Script>,
    pub pre_skip: Option<i32>,
    pub retries: u32,
    pub unless_exit: Option<i32>,
    pub abort: Option<Abort>,
    /// With the prefix of its splice, unless it is global.
    pub category: Option<Text>,
    /// The TOLERANCE command's words after the node.
    pub tolerance: Option<Text>,
}

impl Control {
    pub fn scripts(&self) -> impl Iterator<Item = (ScriptKind, &Script)> {
        let slots = [
            (ScriptKind::Pre, &self.pre),
            (ScriptKind::Post, &self.post),
            (ScriptKind::Hold, &self.hold),
        ];
        slots
            .into_iter()
            .filter_map(|(kind, script)| Some((kind, script.as_ref()?)))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Script {
    /// The program, then its arguments, with macros such as `$RETURN` as written.
    pub words: Vec<Text>,
    /// Exit status and seconds.
    pub defer: Option<(i32, u32)>,
    /// File and stream.
    pub debug: Option<(Text, Text)>,
    #[serde(skip)]
    pub span: Span,
}

impl Script {
    /// The words that may name its code: the program, and the script if that is an interpreter.
    pub fn programs(&self) -> impl Iterator<Item = &Text> {
        let is_env = self
            .words
            .first()
            .is_some_and(|word| word.rsplit('/').next() == Some("env"));
        let is_option = move |word: &Text| word.starts_with('-') || is_env && word.contains('=');
        let operands = self.words.iter().filter(move |word| !is_option(word));
        operands.take(2 + usize::from(is_env))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Abort {
    pub on: i32,
    pub returning: Option<i32>,
}
