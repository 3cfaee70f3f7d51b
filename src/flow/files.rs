//! Each path is stored once, and stands for itself as a small number.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::workflow::{CLUSTER, is_url};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub u32);

impl FileId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub(super) struct Files {
    text: String,
    ends: Vec<usize>,
    /// Asked often, and far cheaper to fetch than the text.
    is_url: Vec<bool>,
    has_cluster: Vec<bool>,
    /// With part of the hash, so that growing the table does not read every path again.
    table: HashTable<(FileId, u32)>,
}

impl Files {
    pub fn with_room_for(files: usize) -> Self {
        Self {
            text: String::with_capacity(files * 32),
            ends: Vec::with_capacity(files),
            is_url: Vec::with_capacity(files),
            has_cluster: Vec::with_capacity(files),
            table: HashTable::with_capacity(files),
        }
    }

    /// Finds most of those that are known. Lookups in a tight loop overlap their cache misses.
    pub fn find_most<'a>(
        &self,
        paths: impl Iterator<Item = &'a str> + Clone,
    ) -> Vec<Option<FileId>> {
        let hashes: Vec<u32> = paths.clone().map(short_hash).collect();
        let candidate =
            |&hash: &u32| Some(self.table.find(widen(hash), |entry| entry.1 == hash)?.0);
        let candidates: Vec<_> = hashes.iter().map(candidate).collect();
        let text = |&file: &Option<FileId>| Some((file?, self.path(file?)));
        let texts: Vec<_> = candidates.iter().map(text).collect();
        let confirm = |(found, path): (Option<(FileId, &str)>, &str)| {
            found
                .filter(|&(_, text)| text == path)
                .map(|(file, _)| file)
        };
        texts.into_iter().zip(paths).map(confirm).collect()
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn path(&self, file: FileId) -> &str {
        let start = file.index().checked_sub(1).map_or(0, |i| self.ends[i]);
        &self.text[start..self.ends[file.index()]]
    }

    pub fn is_url(&self, file: FileId) -> bool {
        self.is_url[file.index()]
    }

    pub fn has_cluster(&self, file: FileId) -> bool {
        self.has_cluster[file.index()]
    }

    pub fn find(&self, path: &str) -> Option<FileId> {
        self.find_hashed(path, short_hash(path))
    }

    pub fn intern(&mut self, path: &str) -> FileId {
        let hash = short_hash(path);
        self.find_hashed(path, hash).unwrap_or_else(|| {
            let file = FileId(self.ends.len() as u32);
            self.text.push_str(path);
            self.is_url.push(is_url(path));
            self.has_cluster
                .push(!path.is_ascii() && path.contains(CLUSTER));
            self.ends.push(self.text.len());
            let rehash = |entry: &(FileId, u32)| widen(entry.1);
            self.table.insert_unique(widen(hash), (file, hash), rehash);
            file
        })
    }

    fn find_hashed(&self, path: &str, hash: u32) -> Option<FileId> {
        let same = |entry: &(FileId, u32)| entry.1 == hash && self.path(entry.0) == path;
        self.table.find(widen(hash), same).map(|entry| entry.0)
    }
}

fn short_hash(path: &str) -> u32 {
    FxBuildHasher.hash_one(path) as u32
}

/// The table takes its bucket from the low bits and its tag from the high ones.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
