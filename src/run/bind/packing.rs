//! Which of a step's small inputs travel in tarballs.

use std::io;
use std::path::Path;
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::View;
use super::step::{Step, text};
use crate::plan::many_files::MANY_FILES;
use crate::run::tarball::{self, Entry, Pack};
use crate::syntax::Text;

pub struct Tree {
    /// With most of it, if it has many small files.
    pub pack: Option<Pack>,
    pub rest: Vec<Entry>,
}

pub fn tree(view: View, path: &Text) -> io::Result<Rc<Tree>> {
    view.memo.trees.get_or_make(path.clone(), || {
        let entries = tarball::list(Path::new(path))?;
        if entries.iter().filter(|entry| entry.is_small_file()).count() <= MANY_FILES {
            return Ok(Rc::new(Tree {
                pack: None,
                rest: entries,
            }));
        }
        let (small, rest) = entries
            .into_iter()
            .partition(|entry| entry.is_small_file() || entry.metadata.is_dir());
        let pack = Some(Pack::new(&view.site.dir.packs(), small)?);
        Ok(Rc::new(Tree { pack, rest }))
    })
}

/// Tarballs for a long list of small files. What all nodes of the submit file list goes apart
/// from the node's own, so that they share one.
pub fn lists(view: View, step: &Step) -> io::Result<Vec<Pack>> {
    let order_matters = || {
        let distinct = step
            .inputs
            .iter()
            .unique_by(|input| (&input.name, &input.path));
        step.inputs.iter().any(|input| input.name.is_empty())
            || !distinct.map(|input| &input.name).all_unique()
    };
    if step.inputs.len() <= MANY_FILES || order_matters() {
        return Ok(Vec::new());
    }
    let entries = step
        .inputs
        .iter()
        .unique_by(|input| &input.name)
        .filter_map(|input| {
            let entry = Entry {
                source: input.path.as_str().into(),
                name: input.name.as_str().into(),
                metadata: Path::new(&input.path).metadata().ok()?,
                link: None,
            };
            entry.is_small_file().then_some(entry)
        });
    let common = common_inputs(view, step);
    let lists: (Vec<_>, Vec<_>) =
        entries.partition(|entry| common.contains(text(&entry.name).as_str()));
    let long = [lists.0, lists.1]
        .into_iter()
        .filter(|list| list.len() > MANY_FILES);
    long.map(|list| {
        let key = list
            .iter()
            .map(|entry| (entry.source.clone(), entry.name.clone()))
            .collect();
        view.memo
            .lists
            .get_or_make(key, || Pack::new(&view.site.dir.packs(), list))
    })
    .collect()
}

/// The inputs that the step's description lists whatever its VARS and its process number.
fn common_inputs<'a>(view: View, step: &Step<'a>) -> FxHashSet<&'a str> {
    let jobs = step.member.strangers_jobs.get_or_init(|| {
        let mut stranger = view.record.members[step.number].submission.clone();
        stranger.node += "0";
        stranger
            .vars
            .iter_mut()
            .for_each(|(_, value, _)| *value += "0");
        stranger.jobs(&view.site.binding(0)).unwrap_or_default()
    });
    let other = jobs
        .iter()
        .find(|job| job.process != step.job.process)
        .or(jobs.first());
    let names = other
        .into_iter()
        .flat_map(|job| job.inputs.iter().map(|input| job.arrival_name(&input.text)));
    names.collect()
}
