//! Which finished nodes must run again when a workflow is resumed.

use std::io;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::emit::Watchlist;
use crate::run::site::Site;
use crate::syntax::Text;
use crate::workflow::{NodeId, Workflow};

/// A temporary that an unfinished node needs is there, or its producers run again, and with
/// them all that comes after.
pub fn undo_for_missing_temporaries(site: &Site, done: &mut FxHashSet<Text>) -> io::Result<()> {
    let watchlist = Watchlist::read(&site.dir)?;
    let names: FxHashMap<NodeId, &Text> = watchlist
        .nodes
        .iter()
        .filter(|node| !node.done)
        .map(|node| (node.id, &node.name))
        .collect();
    let mut missing: Vec<_> = watchlist
        .temporaries
        .iter()
        .filter(|temporary| !site.manifest.run_dir.join(&temporary.path).exists())
        .collect();
    let mut workflow = None;
    loop {
        let is_undone = |node: &NodeId| names.get(node).is_some_and(|&name| !done.contains(name));
        let needed: Vec<_> = missing
            .extract_if(.., |temporary| {
                temporary.readers.iter().any(is_undone)
                    && !temporary.producers.iter().any(is_undone)
            })
            .collect();
        if needed.is_empty() {
            return Ok(());
        }
        let workflow = match &mut workflow {
            Some(workflow) => workflow,
            none => none.insert(Workflow::load(site.manifest.request()).map_err(io::Error::other)?),
        };
        for temporary in needed {
            site.dir.log(format_args!(
                "the temporary file {} is needed again, so it will be made again",
                temporary.path
            ));
            let mut left: Vec<NodeId> = temporary
                .producers
                .iter()
                .filter_map(|node| workflow.find(names.get(node)?))
                .collect();
            while let Some(node) = left.pop() {
                if done.remove(&workflow.node(node).name) {
                    left.extend(workflow.graph.children(node));
                }
            }
        }
    }
}
