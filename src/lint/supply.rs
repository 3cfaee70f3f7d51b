//! Whether something that runs earlier could make a file. This decides what is certain.

use super::context::{Context, WRITERS_EXAMINED};
use super::rules::misplaced_input;
use crate::flow::{Access, Kind, Mode, Traits, path};
use crate::syntax::Span;
use crate::workflow::{CLUSTER, NodeId, NodeKind};

/// A file or directory that must be there for a node to go on.
#[derive(Clone, Copy)]
pub struct Need<'a> {
    pub node: NodeId,
    pub path: &'a str,
    pub span: Span,
    pub moment: Moment,
    /// It is known to be a directory.
    pub directory: bool,
    /// Where a job names it.
    pub access: Option<&'a Access>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Moment {
    PreScript,
    Job,
    PostScript,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Supply {
    /// An earlier job names it as an output, or there are too many writers to tell.
    Declared,
    /// A script or an unseen job runs earlier. Those often make or move files.
    Scripted,
    /// An earlier job could leave it there without naming it.
    Possible,
    Nothing,
}

impl<'a> Need<'a> {
    pub fn new(node: NodeId, path: &'a str, span: Span, moment: Moment) -> Self {
        Self {
            node,
            path,
            span,
            moment,
            directory: false,
            access: None,
        }
    }

    pub fn of(context: &'a Context, access: &'a Access) -> Self {
        let path = context.flow.path(access.file);
        Self {
            directory: access.trailing_slash,
            access: Some(access),
            ..Self::new(access.node, path, access.span, Moment::Job)
        }
    }

    /// Cheap enough for every input of every job.
    pub fn is_declared(&self, context: &Context) -> bool {
        let file = self
            .access
            .map(|access| access.file)
            .or_else(|| context.flow.find(self.path));
        file.is_some_and(|file| {
            let earlier = context.flow.before(file, Mode::Write, self.node);
            self.follows_any(context, earlier.rev())
                || self.follows_any(context, context.flow.writers(file))
        })
    }

    pub fn supply(&self, context: &Context) -> Supply {
        let holders = path::above(self.path);
        let mut holders = holders.filter_map(|dir| context.flow.find(dir));
        if self.is_declared(context)
            || holders.any(|dir| self.follows_any(context, context.flow.writers(dir)))
            || self.follows_any(context, context.writes_under(self.path).iter())
        {
            return Supply::Declared;
        }
        let own = context.flow.traits(self.node);
        let traits = match self.moment {
            Moment::Job if own.any(Traits::PRE_SCRIPT) => return Supply::Scripted,
            Moment::PostScript => {
                let unseen = [
                    Traits::PRE_SCRIPT,
                    Traits::AUTOMATIC,
                    Traits::IN_PLACE,
                    Traits::UNSEEN,
                    Traits::UNKNOWN_PATHS,
                ];
                let own = unseen.into_iter().filter(|&traits| own.any(traits));
                own.fold(context.upstream(self.node), |all, traits| all | traits)
            }
            _ => context.upstream(self.node),
        };
        if traits.any(Traits::SCRIPTS | Traits::UNSEEN | Traits::UNKNOWN_PATHS) {
            Supply::Scripted
        } else if traits.any(Traits::IN_PLACE)
            || traits.any(Traits::AUTOMATIC) && self.could_arrive_unlisted(context)
            || self.could_be_written_directly(context)
        {
            Supply::Possible
        } else {
            Supply::Nothing
        }
    }

    fn follows_any<'b>(&self, context: &Context, writes: impl Iterator<Item = &'b Access>) -> bool {
        // Each node's cluster has a number of its own.
        let has_cluster = match self.access {
            Some(access) => context.flow.has_cluster(access.file),
            None => self.path.contains(CLUSTER),
        };
        if has_cluster {
            return false;
        }
        writes
            .enumerate()
            .any(|(index, write)| match write.node == self.node {
                _ if index >= WRITERS_EXAMINED => true,
                true => self.moment == Moment::PostScript,
                // A node that the DAG marks DONE makes nothing. One that a rescue file names did.
                false if !context.runs(write.node) && context.workflow.node(write.node).done => {
                    false
                }
                false => context.runs_before(write.node, self.node) != Some(false),
            })
    }

    /// Automatic outputs are files at the top of `initialdir`; a `dir/` can bring whole trees.
    fn could_arrive_unlisted(&self, context: &Context) -> bool {
        let dirs = path::above(self.path);
        dirs.enumerate().any(|(depth, dir)| {
            let is_flat = depth == 0 && !self.directory;
            let trees = &context.notes.returns_trees;
            let Some(dir) = context
                .flow
                .find(dir)
                .filter(|_| is_flat || !trees.is_empty())
            else {
                return false;
            };
            let could_bring = |access: &Access| match trees.contains(&access.node) {
                true => !self.is_unwrapped(context, access),
                false => is_flat && !self.is_remapped_away(context, access),
            };
            let mentions = context.flow.of_file(dir, Mode::Mention);
            let is_many = mentions.len() > WRITERS_EXAMINED;
            let arrivals = mentions.filter(|access| access.kind == Kind::Unlisted);
            is_many || self.follows_any(context, arrivals.filter(|access| could_bring(access)))
        })
    }

    /// Whether the path keeps the name of a directory of which only the contents return.
    fn is_unwrapped(&self, context: &Context, unlisted: &Access) -> bool {
        let dir = context.flow.path(unlisted.file);
        path::parent(self.path) != Some(dir)
            && misplaced_input::unwrapped(context, *self, &[unlisted]).is_some()
    }

    /// Whether the job sends any output of this name elsewhere.
    fn is_remapped_away(&self, context: &Context, unlisted: &Access) -> bool {
        let mut accesses = context
            .flow
            .of_node(unlisted.node)
            .iter()
            .take(WRITERS_EXAMINED);
        let name = path::name(self.path);
        accesses.any(|access| access.kind == Kind::Remapped)
            && context
                .job(unlisted.node, unlisted.process)
                .is_some_and(|job| job.destination(name) != name)
    }

    /// Even a job with file transfer can write to an absolute path on a shared file system.
    fn could_be_written_directly(&self, context: &Context) -> bool {
        let node = context.workflow.node(self.node);
        let has_parents = !context.workflow.graph.links_into(self.node).is_empty();
        let follows_a_job =
            has_parents || node.kind == NodeKind::Final || self.moment == Moment::PostScript;
        if !follows_a_job || self.path.starts_with('/') {
            return follows_a_job;
        }
        let places = path::ancestors(self.path);
        let named = places.filter_map(|place| context.notes.absolute_arguments.get(place));
        let mut nodes = named.flatten().enumerate();
        nodes.any(|(index, &earlier)| {
            index >= WRITERS_EXAMINED || context.runs_before(earlier, self.node) != Some(false)
        })
    }
}
