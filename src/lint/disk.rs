//! The files around a workflow. Paths are as [`path::resolve`] gives them.

use std::fs;
use std::io::{ErrorKind, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use crate::flow::path;
use crate::settings::Pattern;
use crate::syntax::Text;
use crate::workflow::{CLUSTER, UNKNOWN, Workflow, is_url};

/// The most entries that are read from one directory or tree.
pub const WALK_LIMIT: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    Missing,
    /// Declared in the settings, remote, not yet named, or not ours to look at.
    Unknown,
    File {
        bytes: u64,
        runnable: bool,
    },
    Directory,
}

#[derive(Default)]
pub struct Tree {
    /// How many were looked at.
    pub entries: usize,
    /// The tree itself is reached through a symbolic link.
    pub is_link: bool,
    pub files: u64,
    pub bytes: u64,
    /// The first symbolic link to a directory, relative to the tree.
    pub directory_link: Option<PathBuf>,
}

pub struct Disk<'a> {
    pub workflow: &'a Workflow,
    pub assumed: &'a [Pattern],
    /// Leads from the top workflow's directory, to which `assumed` refers, to this one's.
    pub dir: &'a str,
}

impl Disk<'_> {
    /// Resolves `written` from `base`, which is relative to the run directory.
    pub fn resolve(&self, base: &str, written: &str) -> Text {
        let run_dir = self.workflow.run_dir();
        let base = path::resolve(run_dir, "", base);
        let resolved = path::resolve(run_dir, &base, written);
        path::resolve(run_dir, "", &self.workflow.sources.relocate(&resolved))
    }

    pub fn entry(&self, path: &str) -> Entry {
        // Looking at CVMFS mounts a repository, and execute points may have what this machine lacks.
        if is_url(path) || path.contains([CLUSTER, UNKNOWN]) || path.starts_with("/cvmfs/") {
            return Entry::Unknown;
        }
        match fs::metadata(self.locate(path)) {
            Ok(found) if found.is_dir() => Entry::Directory,
            Ok(found) if found.is_file() => Entry::File {
                bytes: found.len(),
                runnable: found.permissions().mode() & 0o111 != 0,
            },
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
                    && !self.is_assumed(path) =>
            {
                Entry::Missing
            }
            _ => Entry::Unknown,
        }
    }

    pub fn is_link(&self, path: &str) -> bool {
        self.locate(path).is_symlink()
    }

    /// Whether two paths are one directory, through symbolic links.
    pub fn same_directory(&self, a: &str, b: &str) -> bool {
        let real = |path| fs::canonicalize(self.locate(path)).ok();
        a == b || real(a).is_some_and(|a| Some(a) == real(b))
    }

    /// Sorted; empty if it is no directory.
    pub fn names_in(&self, dir: &str) -> Vec<Text> {
        let entries = fs::read_dir(self.locate(dir))
            .into_iter()
            .flatten()
            .flatten();
        let names = entries.map(|entry| entry.file_name().to_string_lossy().into());
        let mut names: Vec<Text> = names.take(WALK_LIMIT).collect();
        names.sort_unstable();
        names
    }

    pub fn tree(&self, dir: &str) -> Tree {
        let (root, mut tree) = (self.locate(dir), Tree::default());
        tree.is_link = root.is_symlink();
        let entries = walkdir::WalkDir::new(&root).min_depth(1).into_iter();
        for entry in entries.take(WALK_LIMIT).flatten() {
            tree.entries += 1;
            match fs::metadata(entry.path()) {
                Ok(found) if !found.is_dir() => {
                    tree.files += 1;
                    tree.bytes += found.len();
                }
                Ok(_) if entry.path_is_symlink() && tree.directory_link.is_none() => {
                    tree.directory_link = entry.path().strip_prefix(&root).ok().map(Into::into);
                }
                _ => {}
            }
        }
        tree
    }

    /// The first bytes of a regular file; none for anything else, which might block.
    pub fn start_of(&self, path: &str, limit: u64) -> Vec<u8> {
        let mut bytes = Vec::new();
        if let Entry::File { .. } = self.entry(path)
            && let Ok(file) = fs::File::open(self.locate(path))
            && file.take(limit).read_to_end(&mut bytes).is_err()
        {
            bytes.clear();
        }
        bytes
    }

    fn locate(&self, path: &str) -> PathBuf {
        self.workflow
            .request
            .run_dir
            .join(&*self.workflow.sources.relocate(path))
    }

    /// A declared directory holds everything under it, and a declared file implies its directory.
    fn is_assumed(&self, path: &str) -> bool {
        if self.assumed.is_empty() {
            return false;
        }
        let path = path::resolve("", self.dir, path);
        self.assumed.iter().any(|pattern| {
            let mut upward = path::ancestors(&path);
            path::within(pattern.as_str(), &path).is_some()
                || upward.any(|path| path != "." && pattern.matches_path(path))
        })
    }
}
