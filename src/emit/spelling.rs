//! Paths and names as words of a DAG file.

use std::borrow::Cow;
use std::io;
use std::path::Path;

use super::PlanDir;
use super::physical::{physical, relative};
use crate::flow::path::within;
use crate::workflow::{NodeId, Workflow};

pub struct Spelling<'a> {
    workflow: &'a Workflow,
    dir: &'a PlanDir,
    /// The plan's directory as a word, from the run directory and from anywhere.
    from_run_dir: Option<String>,
    absolute: Option<String>,
}

impl<'a> Spelling<'a> {
    pub fn new(workflow: &'a Workflow, dir: &'a PlanDir) -> Self {
        let from_run_dir =
            plain_word(&Path::new(".").join(relative(&workflow.request.run_dir, dir.root())));
        Self {
            workflow,
            dir,
            from_run_dir,
            absolute: plain_word(dir.root()),
        }
    }

    /// As the node's own scope knows it.
    pub fn name(&self, id: NodeId) -> Cow<'a, str> {
        let node = self.workflow.node(id);
        word(&node.name[self.workflow.scopes[node.scope as usize].prefix.len()..])
    }

    /// Under `-usedagdir` a file's place sets its nodes' directory, and the copy stands elsewhere.
    pub fn is_moved(&self, scope: usize) -> bool {
        scope < self.workflow.request.files.len() && !self.workflow.scopes[scope].dir.is_empty()
    }

    /// What to append to a statement of this scope for it to have this directory.
    pub fn dir_clause(&self, scope: usize, dir: &str) -> String {
        let base = if self.is_moved(scope) {
            ""
        } else {
            &self.workflow.scopes[scope].dir
        };
        let locate = |dir| physical(&self.workflow.request.run_dir.join(dir));
        match within(dir, base) {
            _ if dir == base => String::new(),
            _ if base.is_empty() || dir.starts_with('/') => format!(" DIR {}", word(dir)),
            Some(rest) => format!(" DIR {}", word(rest)),
            None => format!(
                " DIR {}",
                word(&relative(&locate(base), &locate(dir)).to_string_lossy())
            ),
        }
    }

    /// A script's command cannot be quoted, so one of two spellings has to do without.
    pub fn plan_from(&self, dir: &str) -> io::Result<Cow<'_, str>> {
        let known = if dir.is_empty() {
            self.from_run_dir.as_deref()
        } else {
            None
        };
        let found = known
            .or(self.absolute.as_deref())
            .map(Cow::Borrowed)
            .or_else(|| {
                let from = physical(&self.workflow.request.run_dir.join(dir));
                plain_word(&Path::new(".").join(relative(&from, self.dir.root()))).map(Cow::Owned)
            });
        found.ok_or_else(|| {
            io::Error::other(format!("a DAG cannot name {}", self.dir.root().display()))
        })
    }

    pub fn reaches_plan_from_everywhere(&self) -> bool {
        let nodes = self.workflow.nodes.iter().map(|node| &node.dir);
        let dirs = nodes.chain(self.workflow.scopes.iter().map(|scope| &scope.dir));
        self.dir.root().to_str().is_some()
            && (self.absolute.is_some()
                || itertools::Itertools::unique(dirs).all(|dir| self.plan_from(dir).is_ok()))
    }
}

pub fn needs_quotes(c: char) -> bool {
    c.is_whitespace() || matches!(c, '"' | '\'' | '\\')
}

fn plain_word(path: &Path) -> Option<String> {
    let text = path.to_str()?;
    (!text.contains(needs_quotes)).then(|| text.to_owned())
}

/// Only 25 takes quotes, and only there can a word with a space have come from.
pub fn word(text: &str) -> Cow<'_, str> {
    match text.contains([' ', '\t']) {
        true => format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")).into(),
        false => text.into(),
    }
}
