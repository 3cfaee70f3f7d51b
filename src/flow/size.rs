//! How large a file is, and how planning asks the disk without reading it itself.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Edges, FileId, Flow};
use crate::settings::Settings;
use crate::workflow::is_url;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Size {
    pub bytes: u64,
    /// How many files a directory holds, at any depth; `None` for a file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub files: Option<u32>,
}

/// The access point's files as they are now. Paths are as [`super::path::resolve`] gives them.
pub trait Disk: Sync {
    /// `None` if nothing is there. Walks a whole tree, so ask [`Self::exists`] if that will do.
    fn size(&self, path: &str) -> Option<Size>;

    fn exists(&self, path: &str) -> bool {
        self.size(path).is_some()
    }

    /// What a small text file holds.
    fn text(&self, _path: &str) -> Option<String> {
        None
    }

    /// The size of a tree's tarball for each byte of its files, by a sample.
    fn packing_ratio(&self, _path: &str) -> Option<f64> {
        None
    }

    /// Whether it is a tree of at least this many files.
    fn holds_files(&self, path: &str, count: u32) -> bool {
        self.size(path).and_then(|size| size.files) >= Some(count)
    }
}

impl<F: Fn(&str) -> Option<Size> + Sync> Disk for F {
    fn size(&self, path: &str) -> Option<Size> {
        self(path)
    }
}

const UNKNOWN: u64 = u64::MAX;
/// A sample reads files, so further trees count as they are.
const MOST_SAMPLED_TREES: usize = 32;

/// The best knowledge of each file that is read or written. Unknown is not zero.
pub struct Sizes {
    bytes: Vec<u64>,
    is_plain_file: Vec<bool>,
    file_counts: FxHashMap<FileId, u32>,
    packed_bytes: FxHashMap<FileId, u64>,
}

impl Sizes {
    /// An input is as large as it is now. A file that the workflow makes may be stale, so that a
    /// hint counts first, then an earlier run.
    pub fn new(flow: &Flow, edges: &Edges, settings: &Settings, disk: &dyn Disk) -> Self {
        let mut file_counts = FxHashMap::default();
        let mut is_plain_file = vec![false; flow.files().len()];
        let size_of = |file: FileId| {
            let is_made =
                flow.writers(file).len() > 0 || edges.of_file(file).any(|edge| !edge.guessed);
            if !is_made && flow.readers(file).len() == 0 && edges.of_file(file).len() == 0 {
                return UNKNOWN;
            }
            let path = flow.path(file);
            let on_disk = || (!is_url(path)).then(|| disk.size(path)).flatten();
            let seen = flow.learned_size(file).filter(|_| is_made).or_else(on_disk);
            is_plain_file[file.index()] = seen.is_some_and(|size| size.files.is_none());
            file_counts.extend(seen.and_then(|size| Some((file, size.files?))));
            let (seen, hint) = (seen.map(|size| size.bytes), || settings.size_bytes(path));
            let bytes = if is_made {
                hint().or(seen)
            } else {
                seen.or_else(hint)
            };
            bytes.unwrap_or(UNKNOWN)
        };
        let bytes: Vec<u64> = flow.files().map(size_of).collect();
        let trees = file_counts
            .iter()
            .filter(|&(&file, _)| flow.writers(file).len() == 0)
            .take(MOST_SAMPLED_TREES);
        let packed = |file: FileId| {
            Some((
                file,
                (bytes[file.index()] as f64 * disk.packing_ratio(flow.path(file))?) as u64,
            ))
        };
        Self {
            packed_bytes: trees.filter_map(|(&file, _)| packed(file)).collect(),
            bytes,
            is_plain_file,
            file_counts,
        }
    }

    pub fn bytes(&self, file: FileId) -> Option<u64> {
        Some(self.bytes[file.index()]).filter(|&bytes| bytes != UNKNOWN)
    }

    /// What travels if the tree is packed.
    pub fn packed_bytes(&self, file: FileId) -> Option<u64> {
        self.packed_bytes.get(&file).copied()
    }

    /// Whether it is known not to be a directory.
    pub fn is_plain_file(&self, file: FileId) -> bool {
        self.is_plain_file[file.index()]
    }

    /// How many files it holds, if it is known to be a directory.
    pub fn file_count(&self, file: FileId) -> Option<u32> {
        self.file_counts.get(&file).copied()
    }
}
