//! Deletes each temporary file once every node that may need it has succeeded.

use std::io;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::condor::log::{Event, Tracker};
use crate::emit::{Watched, Watchlist};
use crate::plan::Temporary;
use crate::run::files::remove_tree;
use crate::run::site::{Site, log};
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
        };
        finished.iter().for_each(|name| sweeper.succeed(name));
        Ok(sweeper)
    }

    pub fn tick(&mut self, events: &[Event]) {
        for event in events {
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
        let is_due = |&(temporary, &waiting): &(&Temporary, &usize)| {
            succeeded && temporary.guards.is_none() && waiting == 0
        };
        self.temporaries
            .iter()
            .zip(&self.waiting)
            .filter(is_due)
            .for_each(|(temporary, _)| self.delete(temporary));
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
            log(&self.site.dir, error);
        }
        for number in self.waited_for.remove(&node.id).unwrap_or_default() {
            self.waiting[number] -= 1;
            if self.waiting[number] == 0 && self.temporaries[number].guards.is_some() {
                self.delete(&self.temporaries[number]);
            }
        }
    }

    fn delete(&self, temporary: &Temporary) {
        if let Err(error) = remove_tree(&self.site.manifest.run_dir.join(&temporary.path)) {
            log(&self.site.dir, error);
        }
    }
}
