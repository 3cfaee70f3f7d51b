//! What a path names and how large it is. For an output that must be inferred.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Context, WRITERS_EXAMINED};
use crate::flow::{Access, FileId, Kind, Mode, path};
use crate::lint::disk::{Entry, Tree};
use crate::syntax::Text;

impl Context<'_> {
    /// Some of the writes and event logs at any depth under a directory, one for each node.
    pub fn writes_under(&self, dir: &str) -> &[Access] {
        let filled = self.caches.filled_directories.get_or_init(|| {
            let mut filled = FxHashMap::<Text, Vec<Access>>::default();
            for file in self.flow.files() {
                let logs = self.flow.of_file(file, Mode::Mention).take(1);
                let logs = logs.filter(|access| access.kind == Kind::Log);
                let Some(write) = self.flow.writers(file).chain(logs).next() else {
                    continue;
                };
                let dirs = path::above(self.flow.path(file));
                for dir in dirs.take_while(|&dir| dir != ".") {
                    let writes = filled.entry(dir.into()).or_default();
                    let is_new = writes
                        .last()
                        .is_none_or(|last| (last.node, last.kind) != (write.node, write.kind));
                    if is_new && writes.len() <= WRITERS_EXAMINED {
                        writes.push(*write);
                    }
                }
            }
            filled
        });
        filled.get(dir).map_or(&[], Vec::as_slice)
    }

    /// Asks the disk once for each file.
    pub fn entry(&self, file: FileId) -> Entry {
        let mut entries = self.caches.entries.borrow_mut();
        *entries
            .entry(file)
            .or_insert_with(|| self.disk.entry(self.flow.path(file)))
    }

    pub fn tree(&self, dir: FileId) -> Rc<Tree> {
        let mut trees = self.caches.trees.borrow_mut();
        let walk = || Rc::new(self.disk.tree(self.flow.path(dir)));
        Rc::clone(trees.entry(dir).or_insert_with(walk))
    }

    pub fn is_directory(&self, file: FileId) -> bool {
        let path = self.flow.path(file);
        let holds_an_input =
            || path::extension(path).is_none() && self.input_directories().contains(path);
        self.entry(file) == Entry::Directory
            || self
                .flow
                .readers(file)
                .take(WRITERS_EXAMINED)
                .any(|read| read.trailing_slash)
            || holds_an_input()
    }

    /// On disk as a file, or named like one.
    pub fn is_plain_file(&self, file: FileId) -> bool {
        let is_file = matches!(self.entry(file), Entry::File { .. });
        is_file
            || path::extension(self.flow.path(file)).is_some_and(|extension| extension != "d")
                && !self.is_directory(file)
    }

    /// Whether some job takes a directory that holds the file.
    pub fn is_in_an_input(&self, file: FileId) -> bool {
        let dirs = path::above(self.flow.path(file));
        dirs.filter_map(|dir| self.flow.find(dir))
            .any(|dir| self.flow.readers(dir).len() > 0)
    }

    fn input_directories(&self) -> &FxHashSet<Text> {
        self.caches.input_directories.get_or_init(|| {
            let inputs = self
                .flow
                .files()
                .filter(|&file| self.flow.readers(file).len() > 0);
            let dirs = inputs.flat_map(|file| path::above(self.flow.path(file)));
            dirs.map(Text::from).collect()
        })
    }

    /// From the settings or an earlier run.
    pub fn expected_bytes(&self, file: FileId) -> Option<u64> {
        let hint = self.settings.size_bytes(self.flow.path(file));
        hint.or_else(|| Some(self.flow.learned_size(file)?.bytes))
    }

    pub fn bytes_on_disk(&self, file: FileId) -> Option<u64> {
        match self.entry(file) {
            Entry::File { bytes, .. } => Some(bytes),
            Entry::Directory => Some(self.tree(file).bytes),
            Entry::Missing | Entry::Unknown => None,
        }
    }
}
