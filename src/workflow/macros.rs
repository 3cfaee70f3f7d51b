//! The macros that one evaluation can see.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

use super::{Notes, Sources, limits};
use crate::syntax::commands::{self, Meaning};
use crate::syntax::{Span, Text, Version};

/// Who evaluates, and where.
#[derive(Clone, Copy)]
pub(super) struct Setup<'a> {
    pub sources: &'a Sources,
    pub version: Version,
    /// `None` while finding out what holds for every node.
    pub node: Option<&'a str>,
    pub dir: &'a str,
    /// The submit file as the DAG names it; `None` for inline text.
    pub file: Option<&'a str>,
    pub retry: u32,
    pub hide_environment: bool,
    pub notes: Option<&'a RefCell<Notes>>,
}

impl Setup<'_> {
    pub fn note(&self, write: impl FnOnce(&mut Notes)) {
        if let Some(notes) = self.notes {
            write(&mut notes.borrow_mut());
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Definition {
    pub name: Text,
    pub value: Text,
    pub span: Span,
    pub meaning: Meaning,
}

/// Definitions from one origin. Names ignore case.
#[derive(Clone, Debug, Default)]
pub(super) struct Layer {
    pub definitions: Vec<Definition>,
    /// By lower-case name, only for a layer too long to search.
    index: FxHashMap<Text, usize>,
    /// Most searches are for a name that is not here, and its length tells.
    lengths: u64,
}

fn length_bit(name: &str) -> u64 {
    1 << (name.len() % 64)
}

impl Layer {
    const SHORT: usize = 32;

    #[inline]
    fn place(&self, name: &str) -> Option<usize> {
        if self.lengths & length_bit(name) == 0 {
            None
        } else if self.definitions.len() <= Self::SHORT {
            self.definitions
                .iter()
                .position(|definition| definition.name.eq_ignore_ascii_case(name))
        } else {
            self.index
                .get(&Text::new(name).to_ascii_lowercase())
                .copied()
        }
    }

    pub fn get(&self, name: &str) -> Option<&Definition> {
        self.place(name).map(|place| &self.definitions[place])
    }

    pub fn set(&mut self, name: Text, value: Text, span: Span) {
        if let Some(place) = self.place(&name) {
            (self.definitions[place].value, self.definitions[place].span) = (value, span);
            return;
        }
        self.lengths |= length_bit(&name);
        self.definitions.push(Definition {
            meaning: commands::lookup(&name),
            name,
            value,
            span,
        });
        if self.definitions.len() > Self::SHORT {
            let unindexed = self.definitions[self.index.len()..]
                .iter()
                .zip(self.index.len()..);
            self.index.extend(
                unindexed.map(|(definition, place)| (definition.name.to_ascii_lowercase(), place)),
            );
        }
    }
}

/// Where a job stands in its `queue` statement.
#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    pub process: u32,
    pub row: usize,
    pub step: usize,
}

pub(super) struct Macros<'a> {
    pub setup: Setup<'a>,
    pub item: Layer,
    pub appended: Layer,
    pub file: Cow<'a, Layer>,
    pub prepended: Layer,
    /// `None` until the `queue` statement runs.
    pub position: Option<Position>,
    /// Whether a name was looked for that the file does not define.
    pub looked_outside: Cell<bool>,
    pub steps_left: Cell<usize>,
}

impl<'a> Macros<'a> {
    pub fn new(setup: Setup<'a>) -> Self {
        Self {
            setup,
            item: Layer::default(),
            appended: Layer::default(),
            file: Cow::Owned(Layer::default()),
            prepended: Layer::default(),
            position: None,
            looked_outside: Cell::new(false),
            steps_left: Cell::new(limits::STEPS),
        }
    }

    /// Strongest first.
    pub fn layers(&self) -> [&Layer; 4] {
        [&self.item, &self.appended, &self.file, &self.prepended]
    }

    pub fn definition(&self, name: &str) -> Option<&Definition> {
        self.layers().into_iter().find_map(|layer| layer.get(name))
    }

    /// The unexpanded value, and where it was written.
    pub fn lookup(&self, name: &str) -> Option<(Cow<'_, str>, Option<Span>)> {
        self.setup.note(|notes| notes.used.insert(name));
        if let Some(definition) = self.definition(name) {
            return Some((definition.value.as_str().into(), Some(definition.span)));
        }
        self.looked_outside.set(true);
        Some((self.built_in(name)?, None))
    }

    fn built_in(&self, name: &str) -> Option<Cow<'_, str>> {
        const CLUSTER_TEXT: &str = "\u{F0000}";
        const UNKNOWN_TEXT: &str = "\u{F0001}";

        let number = |number: usize| match number {
            0 => Cow::Borrowed("0"),
            _ => number.to_string().into(),
        };
        let position = self.position.unwrap_or_default();
        let mut name = Text::new(name);
        name.make_ascii_lowercase();
        Some(match name.as_str() {
            "job" | "dag_node_name" => self.setup.node?.into(),
            "retry" => number(self.setup.retry as usize),
            // Before the `queue` statement these hold placeholders that differ between releases.
            "cluster" | "clusterid" | "process" | "procid" | "step" | "row" | "itemindex"
                if self.position.is_none() =>
            {
                UNKNOWN_TEXT.into()
            }
            "cluster" | "clusterid" => CLUSTER_TEXT.into(),
            "process" | "procid" => number(position.process as usize),
            "step" => number(position.step),
            "row" | "itemindex" => number(position.row),
            "item" if self.position.is_some() => "".into(),
            "jobid" => "$(ClusterId).$(ProcId)".into(),
            "joblistid" if self.setup.version >= Version(25, 10, 0) => "$(ClusterId)".into(),
            "request_cpus" => "$(RequestCpus:)".into(),
            "request_memory" => "$(RequestMemory:)".into(),
            "submit_file" => self.setup.file.unwrap_or(UNKNOWN_TEXT).into(),
            "islinux" => "1".into(),
            "iswindows" => "0".into(),
            "dag_status" | "failed_count" | "dagmanjobid" | "dag_parent_names" | "batch_name"
            | "batch_id" | "dagman_log" | "priority" | "node" | "arch" | "opsys"
            | "opsysandver" | "opsysmajorver" | "opsysver" | "spool" | "submit_time" | "year"
            | "month" | "day" => UNKNOWN_TEXT.into(),
            _ if name.starts_with("my.dag") => UNKNOWN_TEXT.into(),
            _ => return None,
        })
    }
}
