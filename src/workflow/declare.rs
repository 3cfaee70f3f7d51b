//! Declares nodes and splices, and finds them again by name.

use compact_str::format_compact;

use super::edges::Splice;
use super::load::{Loader, OpenScope};
use super::survey::DagFile;
use super::{Node, NodeId, NodeKind, Problem, ProblemKind, Role, Scope, limits, paths};
use crate::syntax::dag::{Declaration, Keyword, Word};
use crate::syntax::{Span, Text, excerpt, nearest};

impl Loader<'_> {
    pub fn declare(
        &mut self,
        keyword: Keyword,
        declaration: Declaration,
        span: Span,
        file: &DagFile,
        included: bool,
    ) -> Role {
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
            return Role::Other;
        }
        let full_name = self.full_name(&name.text);
        let taken = self.splice_span(&name.text).or_else(|| {
            let other = self.built.names.claim(&full_name, &self.built.nodes)?;
            Some(self.built.nodes[other.index()].span)
        });
        if let Some(first) = taken {
            self.report(duplicate(&name, first));
            return Role::Other;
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
        Role::Declares(id)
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
        self.linked.push((false, false));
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

    /// Returns the file to read, with its scope open.
    pub fn open_splice(&mut self, name: &Word, file: Option<usize>) -> Option<usize> {
        let node = self
            .built
            .names
            .find(&self.full_name(&name.text), &self.built.nodes);
        if let Some(first) = self
            .splice_span(&name.text)
            .or(node.map(|node| self.built.nodes[node.index()].span))
        {
            self.report(duplicate(name, first));
            return None;
        }
        let own = Splice {
            span: name.span,
            ..Splice::default()
        };
        let Some(file) = file else {
            self.scope_mut().splices.insert(
                Text::new(&name.text),
                Splice {
                    unread: true,
                    ..own
                },
            );
            return None;
        };
        let (path, numbering) = (
            self.full_name(&name.text) + "+",
            self.scope().numbering.clone(),
        );
        let index = self.built.scopes.len() as u32;
        let prefix = format_compact!("{path}{numbering}");
        self.built.scopes.push(Scope {
            prefix,
            dir: self.survey.files[file].dir.clone(),
            statements: Vec::new(),
        });
        let first_node = self.built.nodes.len();
        self.open.push(OpenScope {
            index,
            name: Text::new(&name.text),
            numbering,
            path,
            first_node,
            own,
            ..OpenScope::default()
        });
        Some(file)
    }

    fn splice_span(&self, name: &str) -> Option<Span> {
        self.scope().splices.get(name).map(|splice| splice.span)
    }

    fn prefix(&self) -> &Text {
        &self.built.scopes[self.scope().index as usize].prefix
    }

    fn full_name(&self, name: &str) -> Text {
        if self.prefix().is_empty() {
            name.into()
        } else {
            self.prefix().clone() + name
        }
    }

    /// Whether statements of the open scope can name the node.
    pub fn reaches(&self, id: NodeId) -> bool {
        let scope = self.scope();
        self.built.nodes[id.index()].scope == scope.index
            || (scope.first_node..scope.dissolved_before).contains(&id.index())
    }

    pub fn note_reach(&mut self, id: NodeId, span: Span) {
        if self.built.nodes[id.index()].scope != self.scope().index {
            self.built.irregular.get_or_insert((
                span,
                "this reaches into an earlier DAG file, or after an INCLUDE into a splice",
            ));
        }
    }

    /// Reports a name that is no node here.
    pub fn resolve(&mut self, name: &Word) -> Option<NodeId> {
        let (nodes, full_name) = (&self.built.nodes, self.full_name(&name.text));
        // Statements mostly follow the order of the nodes, and a neighbour costs no cache miss.
        let mut neighbours = [1, 0, -1]
            .into_iter()
            .map(|step| NodeId(self.last_named.0.wrapping_add_signed(step)));
        let neighbour = neighbours.find(|id| {
            nodes
                .get(id.index())
                .is_some_and(|node| node.name == full_name)
        });
        let found = neighbour.or_else(|| self.built.names.find(&full_name, nodes));
        self.last_named = found.unwrap_or(self.last_named);
        if let Some(id) = found.filter(|&id| self.reaches(id)) {
            self.note_reach(id, name.span);
            return Some(id);
        }
        if self.scope().incomplete || self.built.problems.len() >= limits::PROBLEMS {
            return None;
        }
        let problem = Problem::new(
            ProblemKind::UnknownNode,
            name.span,
            format!("no node is named `{}`", excerpt(&name.text)),
        );
        let problem = if found.is_some() {
            problem.with_help(
                "a splice's nodes cannot be named from outside it; name the splice, or use pins",
            )
        } else if self.splice_span(&name.text).is_some() {
            problem.with_help("that is a splice, which only PARENT, CHILD and CONNECT can name")
        } else if name.text.starts_with('#') {
            problem.with_help("a comment needs a line of its own")
        } else if name.text.contains(',') {
            problem.with_help("spaces separate names, not commas")
        } else {
            let nodes = &self.built.nodes[self.scope().first_node..];
            let nodes = &nodes[..nodes.len().min(self.suggestion_budget)];
            self.suggestion_budget -= nodes.len();
            let own = nodes.iter().filter(|node| node.scope == self.scope().index);
            let names = own.filter_map(|node| node.name.strip_prefix(self.prefix().as_str()));
            problem.suggesting(nearest(&name.text, names))
        };
        self.report(problem);
        None
    }
}

fn is_reserved(name: &str) -> bool {
    ["PARENT", "CHILD", "ALL_NODES"]
        .iter()
        .any(|word| name.eq_ignore_ascii_case(word))
}

fn duplicate(name: &Word, first: Span) -> Problem {
    let message = format!("the name `{}` is used twice", excerpt(&name.text));
    Problem::new(ProblemKind::DuplicateNode, name.span, message)
        .with_related(first, "it is first used here")
}
