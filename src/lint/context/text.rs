//! The workflow's own files and scripts.

use super::Context;
use crate::lint::supply::Moment;
use crate::syntax::dag::ScriptKind;
use crate::syntax::{SourceId, Span};
use crate::workflow::{NodeId, Script};

impl Context<'_> {
    /// Whether it is a DAG file of the request.
    pub fn is_top_file(&self, source: SourceId) -> bool {
        let name = self.disk.resolve("", self.workflow.sources.name(source));
        let mut files = self.workflow.request.files.iter();
        files.any(|file| self.disk.resolve("", &file.to_string_lossy()) == name)
    }

    pub fn is_dag_file(&self, source: SourceId) -> bool {
        let files = self.caches.dag_files.get_or_init(|| {
            let statements = self
                .workflow
                .scopes
                .iter()
                .flat_map(|scope| &scope.statements);
            statements.map(|statement| statement.span.source).collect()
        });
        files.contains(&source)
    }

    /// Whether the path is a DAG or submit file that was read. Only the first are compared.
    pub fn is_source(&self, path: &str) -> bool {
        let sources = &self.workflow.sources;
        sources
            .ids()
            .take(10_000)
            .any(|id| sources.name(id) == path)
    }

    /// Whether a line of a submit file means the same whatever the DAG says.
    pub fn stands_alone(&self, span: Span) -> bool {
        !self.is_dag_file(span.source) && !self.workflow.sources.text(span).contains('$')
    }

    /// The scripts of the nodes that will run.
    pub fn scripts(&self) -> impl Iterator<Item = NodeScript<'_>> {
        self.nodes().flat_map(|node| {
            let (dir, control) = (
                &*self.workflow.node(node).dir,
                self.workflow.node(node).control(),
            );
            control.scripts().map(move |(stage, script)| NodeScript {
                node,
                dir,
                stage,
                script,
            })
        })
    }
}

#[derive(Clone, Copy)]
pub struct NodeScript<'a> {
    pub node: NodeId,
    pub dir: &'a str,
    pub stage: ScriptKind,
    pub script: &'a Script,
}

impl<'a> NodeScript<'a> {
    /// Its directory and first word, unless that is a macro.
    pub fn program(&self) -> Option<(&'a str, &'a str)> {
        let program = self
            .script
            .words
            .first()
            .filter(|word| !word.starts_with('$'))?;
        Some((self.dir, program))
    }

    pub fn moment(&self) -> Moment {
        if self.stage == ScriptKind::Pre {
            Moment::PreScript
        } else {
            Moment::PostScript
        }
    }
}
