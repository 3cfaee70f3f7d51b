//! Deletes each temporary file once every node that may need it has succeeded.

use std::io;
use std::time::SystemTime;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::condor::log::{Event, EventKind, Tracker};
use crate::emit::{Watched, Watchlist};
use crate::plan::Temporary;
use crate::run::files::remove_tree;
use crate::run::site::Site;
use crate::syntax::Text;
use crate::workflow::NodeId;

pub struct Sweeper<'a> {
    site: &'a Site,
    tracker: Tracker,
    /// By their name in the log.
    nodes: FxHashMap<Text, Vec<Watched>>,
    temporaries: Vec<Temporary>,
    /// By temporary: how many nodes it still waits for.
    waiting: Vec<usize>,
    /// By node that has not succeeded yet: the temporaries that wait for it.
    waited_for: FxHashMap<NodeId, Vec<usize>>,
    /// By temporary: when it was last modified, as its latest reader found it.
    last_read: FxHashMap<usize, Option<SystemTime>>,
}

impl<'a> Sweeper<'a> {
    /// `done` names the nodes that a rescue file marks.
    pub fn new(site: &'a Site, done: &FxHashSet<Text>) -> io::Result<Self> {
        let Watchlist { nodes, temporaries } = Watchlist::read(&site.dir)?;
        let temporaries = temporaries.into_owned();
        let mut waited_for: FxHashMap<NodeId, Vec<usize>> = FxHashMap::default();
        for (number, temporary) in temporaries.iter().enumerate() {
            temporary
                .outlives()
                .for_each(|&node| waited_for.entry(node).or_default().push(number));
        }
        let logged_name = |node: &Watched| {
            node.folded_into
                .clone()
                .unwrap_or_else(|| node.name.clone())
        };
        let finished: Vec<Text> = nodes
            .iter()
            .filter(|node| node.done || done.contains(&logged_name(node)))
            .map(logged_name)
            .collect();
        let mut sweeper = Self {
            site,
            tracker: Tracker::default(),
            nodes: nodes
                .into_iter()
                .into_group_map_by(logged_name)
                .into_iter()
                .collect(),
            waiting: temporaries
                .iter()
                .map(|temporary| temporary.outlives().count())
                .collect(),
            temporaries,
            waited_for,
            last_read: FxHashMap::default(),
        };
        finished.iter().for_each(|name| sweeper.succeed(name));
        Ok(sweeper)
    }

    pub fn tick(&mut self, events: &[Event]) {
        for event in events {
            if event.kind == EventKind::Submitted {
                self.note_reading(&event.node);
            }
            if self
                .nodes
                .get(&event.node)
                .is_some_and(|nodes| self.tracker.record(event, nodes[0].has_post_script))
            {
                self.succeed(&event.node);
            }
        }
    }

    /// Some files may be needed by any node, and so wait for the whole workflow.
    pub fn finish(self, succeeded: bool) {
        let is_due = |&number: &usize| {
            succeeded && self.temporaries[number].guards.is_none() && self.waiting[number] == 0
        };
        (0..self.temporaries.len())
            .filter(is_due)
            .for_each(|number| self.delete(number));
    }

    fn succeed(&mut self, name: &str) {
        self.nodes
            .remove(name)
            .into_iter()
            .flatten()
            .for_each(|node| self.release(&node));
    }

    fn release(&mut self, node: &Watched) {
        if node.awaited
            && let Err(error) = fs_err::write(self.site.success_marker(node.id), "")
        {
            self.site.dir.log(error);
        }
        for number in self.waited_for.remove(&node.id).unwrap_or_default() {
            self.waiting[number] -= 1;
            if self.waiting[number] == 0 && self.temporaries[number].guards.is_some() {
                self.delete(number);
            }
        }
    }

    /// Notes the state of what a node is about to read.
    fn note_reading(&mut self, name: &str) {
        for node in self.nodes.get(name).into_iter().flatten() {
            for &number in self.waited_for.get(&node.id).into_iter().flatten() {
                let temporary = &self.temporaries[number];
                if !temporary.stays_on_machine && temporary.readers.contains(&node.id) {
                    self.last_read.insert(number, self.modified(temporary));
                }
            }
        }
    }

    fn modified(&self, temporary: &Temporary) -> Option<SystemTime> {
        self.site
            .manifest
            .run_dir
            .join(&temporary.path)
            .metadata()
            .ok()?
            .modified()
            .ok()
    }

    /// A file that its last reader has changed is a final output, whatever its name.
    fn delete(&self, number: usize) {
        let temporary = &self.temporaries[number];
        let as_read = self.last_read.get(&number).copied().flatten();
        if as_read.is_some() && as_read != self.modified(temporary)
            || self.site.final_output_marker(&temporary.path).exists()
        {
            return;
        }
        let _ = crate::run::learn::note_deletion(self.site, &temporary.path);
        if let Err(error) = remove_tree(&self.site.manifest.run_dir.join(&temporary.path)) {
            self.site.dir.log(error);
        }
    }
}
