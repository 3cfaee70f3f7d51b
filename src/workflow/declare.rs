//! Declares nodes.

use super::load::{Linked, Loader};
use super::resolve::duplicate;
use super::survey::DagFile;
use super::{Node, NodeId, NodeKind, Problem, ProblemKind, limits, paths};
use crate::syntax::dag::{Declaration, Keyword};
use crate::syntax::{Span, Text, excerpt};

impl Loader<'_> {
    pub fn declare(
        &mut self,
        keyword: Keyword,
        declaration: Declaration,
        span: Span,
        file: &DagFile,
        included: bool,
    ) -> Option<NodeId> {
        let kind = match keyword {
            Keyword::Subdag => NodeKind::Subdag,
            Keyword::Final => NodeKind::Final,
            Keyword::Service => NodeKind::Service,
            Keyword::Provisioner => NodeKind::Provisioner,
            _ => NodeKind::Job,
        };
        if let Some(fault) = self.fault_in(kind, &declaration) {
            self.report(fault);
        }
        let Declaration {
            name,
            description,
            inline,
            dir,
            noop,
            done,
            ..
        } = declaration;
        if self.built.nodes.len() as u64 >= limits::NODES {
            let source = self.sources.whole(span.source);
            self.report(Problem::limit(
                Span { end: 0, ..source },
                limits::NODES,
                "nodes",
            ));
            self.scope_mut().incomplete = true;
            return None;
        }
        let full_name = self.full_name(&name.text);
        let taken = self.splice_span(&name.text).or_else(|| {
            let other = self.built.names.claim(&full_name, &self.built.nodes)?;
            Some(self.built.nodes[other.index()].span)
        });
        if let Some(first) = taken {
            self.report(duplicate(&name, first));
            return None;
        }
        let (id, scope) = (NodeId(self.built.nodes.len() as u32), self.scope().index);
        let dir = dir.map_or_else(|| file.dir.clone(), |dir| paths::join(&file.dir, &dir.text));
        let description = description.map_or_else(Text::default, |word| Text::new(word.text));
        let described_by = match inline {
            Some(body) => {
                if !self.request.version.rereads_inline_descriptions() {
                    self.built.catalog.name(scope, &name.text, body);
                }
                Some(self.built.catalog.inline(body))
            }
            None if kind == NodeKind::Subdag || description.is_empty() => None,
            None => Some(self.built.catalog.named_or_file(scope, &dir, &description)),
        };
        self.add(Node {
            name: full_name,
            kind,
            span,
            scope,
            description,
            dir,
            noop,
            done,
            priority: 0,
            control: None,
            described_by,
        });
        self.check_unique(id);
        if included {
            self.check_inlining(span, file);
        }
        Some(id)
    }

    /// The submit file of the request, as a node named after it.
    pub fn declare_lone(&mut self, file: usize) {
        let DagFile { source, dir, .. } = &self.survey.files[file];
        let path = self.request.files[0].to_string_lossy();
        let base = paths::split(&path).1;
        let stem = base.rsplit_once('.').map_or(base, |(stem, _)| stem);
        let mut name: Text = stem
            .chars()
            .map(|letter| {
                if letter.is_alphanumeric() || ".-".contains(letter) {
                    letter
                } else {
                    '_'
                }
            })
            .collect();
        if name.is_empty() || is_reserved(&name) {
            name.push_str("_job");
        }
        let description = Text::new(if self.request.use_dag_dir {
            base
        } else {
            &path
        });
        let described_by = Some(self.built.catalog.named_or_file(0, dir, &description));
        self.built.names.claim(&name, &[]);
        let span = Span {
            source: *source,
            start: 0,
            end: 0,
        };
        self.add(Node {
            name,
            kind: NodeKind::Job,
            span,
            scope: 0,
            description,
            dir: dir.clone(),
            noop: false,
            done: false,
            priority: 0,
            control: None,
            described_by,
        });
    }

    fn add(&mut self, node: Node) {
        self.built.nodes.push(node);
        self.linked.push(Linked::default());
    }

    fn fault_in(&self, kind: NodeKind, node: &Declaration) -> Option<Problem> {
        let name = &node.name;
        let syntax = |span, message: String| Some(Problem::new(ProblemKind::Syntax, span, message));
        let structure =
            |span, message: &str| Some(Problem::new(ProblemKind::Structure, span, message));
        let nested_dag = node
            .description
            .as_ref()
            .filter(|file| kind == NodeKind::Job && file.text.ends_with(".condor.sub"));
        if let Some(fault) = &node.fault {
            Some(Problem::from_syntax(ProblemKind::Syntax, fault.clone()))
        } else if is_reserved(&name.text) {
            syntax(
                name.span,
                format!("`{}` is a reserved word and cannot name a node", name.text),
            )
        } else if name.text.as_bytes().contains(&b'+') && !self.any_name_allowed {
            syntax(
                name.span,
                format!(
                    "`{}` holds a `+`, which DAGMan keeps for nodes in splices",
                    excerpt(&name.text)
                ),
            )
        } else if let Some(file) = nested_dag {
            structure(
                file.span,
                "JOB cannot take a file that ends in `.condor.sub`; run a DAG with SUBDAG EXTERNAL",
            )
        } else if let Some(dir) = node.dir.as_ref().filter(|_| self.request.use_dag_dir) {
            structure(dir.span, "DIR cannot be used together with -usedagdir")
        } else if kind == NodeKind::Final && self.open.len() > 1 {
            structure(name.span, "a splice cannot have a FINAL node")
        } else {
            None
        }
    }

    fn check_unique(&mut self, id: NodeId) {
        let (only, keyword) = match self.built.nodes[id.index()].kind {
            NodeKind::Final => (&mut self.final_node, "FINAL"),
            NodeKind::Provisioner => (&mut self.provisioner, "PROVISIONER"),
            _ => return,
        };
        let first = *only.get_or_insert(id);
        if first != id {
            let span = |id: NodeId| self.built.nodes[id.index()].span;
            let problem = Problem::new(
                ProblemKind::Structure,
                span(id),
                format!("a DAG can have only one {keyword} node"),
            );
            self.report(problem.with_related(span(first), "the first is declared here"));
        }
    }

    fn check_inlining(&mut self, span: Span, file: &DagFile) {
        if let Some(all_nodes) = self.scope().first_all_nodes {
            self.built.irregular.get_or_insert((
                all_nodes,
                "ALL_NODES does not reach the nodes of a later INCLUDE",
            ));
        } else if file.dir != self.built.scopes[self.scope().index as usize].dir {
            self.built.irregular.get_or_insert((
                span,
                "-usedagdir gives an included file a directory of its own",
            ));
        }
    }
}

fn is_reserved(name: &str) -> bool {
    ["PARENT", "CHILD", "ALL_NODES"]
        .iter()
        .any(|word| name.eq_ignore_ascii_case(word))
}
