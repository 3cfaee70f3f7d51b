//! How planning asks the disk without reading it itself.

use std::io;

use super::Size;

/// The access point's files as they are now. Paths are as [`super::path::resolve`] gives them.
pub trait Disk: Sync {
    /// `None` if nothing is there. Walks a whole tree, so ask [`Self::exists`] if that will do.
    fn size(&self, path: &str) -> Option<Size>;

    fn exists(&self, path: &str) -> bool {
        self.size(path).is_some()
    }

    /// The first bytes of a file; none if no regular file is there.
    fn start_of(&self, _path: &str, _most_bytes: u64) -> io::Result<Vec<u8>> {
        Ok(Vec::new())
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

/// Holds nothing, as if no job had run yet and no input were there.
pub struct EmptyDisk;

impl Disk for EmptyDisk {
    fn size(&self, _path: &str) -> Option<Size> {
        None
    }
}
