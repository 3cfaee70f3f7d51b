//! How large a file is, and how planning asks the disk without reading it itself.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Size {
    pub bytes: u64,
    /// How many files a directory holds, at any depth; `None` for a file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub files: Option<u32>,
}

/// The access point's files as they are now. Paths are as [`super::path::resolve`] gives them.
pub trait Disk {
    /// `None` if nothing is there. Walks a whole tree, so ask [`Self::exists`] if that will do.
    fn size(&self, path: &str) -> Option<Size>;

    fn exists(&self, path: &str) -> bool {
        self.size(path).is_some()
    }
}

impl<F: Fn(&str) -> Option<Size>> Disk for F {
    fn size(&self, path: &str) -> Option<Size> {
        self(path)
    }
}
