//! How large a file is.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Disk, Edges, FileId, Flow};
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
