//! The submit descriptions that nodes name: each is read once, and parsed once if it is shared.

use std::cell::RefCell;
use std::io;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::macros::Setup;
use super::prepared::Prepared;
use super::{Job, Node, NodeId, Notes, Problem, Unseen, Workflow, limits, paths};
use crate::syntax::dag::Var;
use crate::syntax::lines::Lines;
use crate::syntax::submit::Submit;
use crate::syntax::{SourceId, Span, Text, Version};

/// Dense, though some ids may belong to no node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DescriptionId(pub u32);

pub(super) struct Entry {
    place: Place,
    shared: bool,
}

type Read = Result<SourceId, io::ErrorKind>;

enum Place {
    File(Text, OnceLock<Read>),
    Inline(Span, OnceLock<Box<Prepared>>),
}

/// Collects descriptions while the DAG is read.
#[derive(Default)]
pub(super) struct Catalog {
    entries: Vec<Entry>,
    by_path: FxHashMap<Text, DescriptionId>,
    by_body: FxHashMap<Span, DescriptionId>,
    /// By scope and name. A name is known outside its scope too, where that has none of its own.
    named: FxHashMap<(Option<u32>, Text), DescriptionId>,
}

impl Catalog {
    /// The description of that name if the scope has declared one so far, or else the file.
    pub fn named_or_file(&mut self, scope: u32, dir: &str, file: &Text) -> DescriptionId {
        if !self.named.is_empty()
            && let Some(&id) = self.named.get(&(Some(scope), file.clone()))
        {
            return id;
        }
        let found = self.by_path.entry(paths::join(dir, file));
        *found.or_insert_with_key(|path| {
            add(
                &mut self.entries,
                Place::File(path.clone(), OnceLock::new()),
            )
        })
    }

    pub fn inline(&mut self, body: Span) -> DescriptionId {
        *self
            .by_body
            .entry(body)
            .or_insert_with(|| add(&mut self.entries, Place::Inline(body, OnceLock::new())))
    }

    pub fn name(&mut self, scope: u32, name: &str, body: Span) {
        let id = self.inline(body);
        self.named.insert((Some(scope), name.into()), id);
        self.named.entry((None, name.into())).or_insert(id);
    }

    /// From 25.2 on, DAGMan looks names up as it submits, so a later declaration counts too.
    pub fn finish(mut self, nodes: &mut [Node], version: Version) -> Vec<Entry> {
        let mut used = vec![false; self.entries.len()];
        for node in nodes {
            let Some(id) = &mut node.described_by else {
                continue;
            };
            if !self.named.is_empty() && version >= Version(25, 2, 0) {
                let named = [Some(0), Some(node.scope), None]
                    .into_iter()
                    .find_map(|scope| self.named.get(&(scope, node.description.clone())));
                *id = named.copied().unwrap_or(*id);
            }
            self.entries[id.0 as usize].shared = std::mem::replace(&mut used[id.0 as usize], true);
        }
        self.entries
    }
}

fn add(entries: &mut Vec<Entry>, place: Place) -> DescriptionId {
    entries.push(Entry {
        place,
        shared: false,
    });
    DescriptionId(entries.len() as u32 - 1)
}

impl Workflow {
    /// Absolute or relative to the run directory; `None` for inline text.
    pub fn description_path(&self, id: DescriptionId) -> Option<&str> {
        match &self.descriptions[id.0 as usize].place {
            Place::File(path, _) => Some(path),
            Place::Inline(..) => None,
        }
    }

    /// The whole text of the node's description, if it has one that can be read.
    pub fn description_span(&self, id: NodeId) -> Option<Span> {
        let node = self.node(id);
        match &self.descriptions[node.described_by?.0 as usize].place {
            Place::Inline(body, _) => Some(*body),
            Place::File(path, source) => {
                Some(self.sources.whole(self.read_once(path, source).ok()?))
            }
        }
    }

    fn read_once(&self, path: &str, source: &OnceLock<Read>) -> Read {
        *source.get_or_init(|| self.sources.read(path).map_err(|error| error.kind()))
    }

    /// Lends the parsed description of a node that has one, NOOP or not.
    pub fn with_submit<T>(&self, id: NodeId, look: impl FnOnce(&Submit) -> T) -> Result<T, Unseen> {
        self.with_prepared(self.node(id), |prepared| look(&prepared.submit))
    }

    /// As a submit file would have to read to mean the same.
    pub(super) fn inline_text(&self, id: DescriptionId) -> Option<Text> {
        let Place::Inline(body, _) = self.descriptions[id.0 as usize].place else {
            return None;
        };
        let lines = Lines::new(
            self.sources.file(body.source),
            body,
            self.dialect.inline_joining(),
        );
        Some(lines.fold(Text::default(), |text, line| text + &line.text + "\n"))
    }

    pub(super) fn evaluate(
        &self,
        id: NodeId,
        vars: &[Var],
        notes: Option<&RefCell<Notes>>,
    ) -> Result<Vec<Job>, Unseen> {
        let node = self.node(id);
        let description = node
            .described_by
            .filter(|_| !node.noop)
            .ok_or(Unseen::NoJob)?;
        let setup = Setup {
            sources: &self.sources,
            version: self.request.version,
            node: Some(&node.name),
            dir: &node.dir,
            file: self
                .description_path(description)
                .map(|_| node.description.as_str()),
            retry: 0,
            hide_environment: self.hide_environment,
            notes,
        };
        self.with_prepared(node, |prepared| {
            prepared.jobs(setup, &self.effective_vars(id, vars))
        })?
    }

    fn with_prepared<T>(
        &self,
        node: &Node,
        work: impl FnOnce(&Prepared) -> T,
    ) -> Result<T, Unseen> {
        let entry = &self.descriptions[node.described_by.ok_or(Unseen::NoJob)?.0 as usize];
        let version = self.request.version;
        Ok(match &entry.place {
            Place::Inline(body, cache) => {
                let prepare =
                    || Prepared::new(&self.sources, *body, self.dialect.inline_joining(), version);
                match entry.shared {
                    true => work(cache.get_or_init(|| Box::new(prepare()))),
                    false => work(&prepare()),
                }
            }
            Place::File(path, source) => {
                let id = self
                    .read_once(path, source)
                    .map_err(|error| unreadable(error, path, node.span))?;
                self.sources.with_prepared(id, version, entry.shared, work)
            }
        })
    }
}

pub(super) fn unreadable(error: io::ErrorKind, path: &str, span: Span) -> Unseen {
    let path = path.into();
    let reason = match error {
        io::ErrorKind::FileTooLarge => {
            return Problem::limit(span, limits::FILE_BYTES, "bytes in a file").into();
        }
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => {
            return Unseen::Missing { path, span };
        }
        io::ErrorKind::Other => "it is not a regular file".into(),
        _ => error.to_string(),
    };
    Unseen::Unreadable { path, span, reason }
}
