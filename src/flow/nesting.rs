//! Which named files lie inside which named directories.

use rustc_hash::FxHashMap;

use super::{FileId, Flow, Mode, path};
use crate::workflow::Lists;

const NONE: u32 = u32::MAX;

pub struct Nesting {
    nearest: Vec<u32>,
    is_nearest: Vec<bool>,
    /// The written files under each directory, at any depth.
    written: Lists,
}

impl Nesting {
    pub fn new(flow: &Flow) -> Self {
        // Every job with automatic outputs mentions its directory, so that list is walked only once.
        let mut named = FxHashMap::default();
        let mut is_named = |&dir: &FileId| {
            *named.entry(dir).or_insert_with(|| {
                flow.readers(dir).len() + flow.writers(dir).len() > 0
                    || flow
                        .of_file(dir, Mode::Mention)
                        .any(|access| access.kind.is_argument())
            })
        };
        let mut by_parent = FxHashMap::default();
        let nearest_of = |file| {
            let Some(parent) = path::parent(flow.path(file)) else {
                return NONE;
            };
            *by_parent.entry(parent).or_insert_with(|| {
                path::ancestors(parent)
                    .find_map(|dir| flow.find(dir).filter(&mut is_named))
                    .map_or(NONE, |dir| dir.0)
            })
        };
        let mut nesting = Self {
            nearest: flow.files().map(nearest_of).collect(),
            is_nearest: vec![false; flow.files().len()],
            written: Lists::default(),
        };
        for &dir in nesting.nearest.iter().filter(|&&dir| dir != NONE) {
            nesting.is_nearest[dir as usize] = true;
        }
        let written = flow.files().filter(|&file| flow.writers(file).len() > 0);
        let pairs =
            written.flat_map(|file| nesting.around(file).map(move |dir| (dir.index(), file.0)));
        nesting.written = Lists::new(flow.files().len(), pairs);
        nesting
    }

    /// The directories around a file that some node reads, writes or has in its arguments,
    /// innermost first.
    pub fn around(&self, file: FileId) -> impl Iterator<Item = FileId> + Clone {
        let next =
            |file: &FileId| Some(FileId(self.nearest[file.index()])).filter(|dir| dir.0 != NONE);
        std::iter::successors(next(&file), next)
    }

    pub fn holds_named_files(&self, dir: FileId) -> bool {
        self.is_nearest[dir.index()]
    }

    pub fn written_inside(&self, dir: FileId) -> impl ExactSizeIterator<Item = FileId> {
        self.written.get(dir.index()).iter().copied().map(FileId)
    }
}
