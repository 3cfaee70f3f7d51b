//! The real disk, as planning asks it.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::RwLock;

use rustc_hash::{FxHashMap, FxHashSet};
use walkdir::WalkDir;

use crate::flow::{Disk, Size, path};

/// After this many questions about absent files, one listing of their directory answers the rest.
const MISSES_BEFORE_LISTING: u32 = 64;
/// A larger tree is reported as this large, which is enough for every decision.
const MOST_TREE_FILES: usize = 500_000;

const SAMPLED_FILES: usize = 1000;

enum Directory {
    Missed(u32),
    Listed(FxHashSet<OsString>),
}

pub struct RealDisk {
    run_dir: PathBuf,
    directories: RwLock<FxHashMap<String, Directory>>,
}

impl RealDisk {
    pub fn new(run_dir: &Path) -> Self {
        Self {
            run_dir: run_dir.into(),
            directories: RwLock::default(),
        }
    }

    /// Most files of a workflow do not exist yet, and a million failing calls would take seconds.
    fn metadata(&self, file: &str) -> Option<std::fs::Metadata> {
        let Some(dir) = path::parent(file) else {
            return self.run_dir.join(file).metadata().ok();
        };
        let directories = self
            .directories
            .read()
            .expect("no holder of the lock panics");
        if let Some(Directory::Listed(names)) = directories.get(dir)
            && !names.contains(std::ffi::OsStr::new(path::name(file)))
        {
            return None;
        }
        drop(directories);
        self.run_dir
            .join(file)
            .metadata()
            .inspect_err(|_| self.note_miss(dir))
            .ok()
    }

    fn files_under(&self, dir: &str) -> impl Iterator<Item = walkdir::DirEntry> {
        let entries = WalkDir::new(self.run_dir.join(dir))
            .min_depth(1)
            .into_iter()
            .flatten();
        entries.filter(|entry| !entry.file_type().is_dir())
    }

    fn note_miss(&self, dir: &str) {
        let mut directories = self
            .directories
            .write()
            .expect("no holder of the lock panics");
        let known = directories
            .entry(dir.into())
            .or_insert(Directory::Missed(0));
        let Directory::Missed(misses) = known else {
            return;
        };
        *misses += 1;
        if *misses == MISSES_BEFORE_LISTING {
            match self.run_dir.join(dir).read_dir() {
                Ok(entries) => {
                    *known = Directory::Listed(
                        entries.flatten().map(|entry| entry.file_name()).collect(),
                    )
                }
                Err(error) if error.kind() == io::ErrorKind::NotFound => {
                    *known = Directory::Listed(FxHashSet::default())
                }
                Err(_) => {}
            }
        }
    }
}

impl Disk for RealDisk {
    fn exists(&self, path: &str) -> bool {
        self.metadata(path).is_some()
    }

    fn start_of(&self, path: &str, most_bytes: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if self.metadata(path).is_some_and(|file| file.is_file()) {
            let file = std::fs::File::open(self.run_dir.join(path))?;
            file.take(most_bytes).read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    }

    fn packing_ratio(&self, path: &str) -> Option<f64> {
        let files: Vec<_> = self
            .files_under(path)
            .take(SAMPLED_FILES)
            .map(walkdir::DirEntry::into_path)
            .collect();
        crate::run::tarball::packing_ratio(files)
    }

    fn holds_files(&self, path: &str, count: u32) -> bool {
        self.files_under(path)
            .nth(count.saturating_sub(1) as usize)
            .is_some()
    }

    fn size(&self, path: &str) -> Option<Size> {
        let metadata = self.metadata(path)?;
        if !metadata.is_dir() {
            return Some(Size {
                bytes: metadata.len(),
                files: None,
            });
        }
        let files = self.files_under(path).take(MOST_TREE_FILES);
        let sizes = files
            .filter_map(|entry| entry.path().metadata().ok())
            .map(|metadata| metadata.len());
        let (bytes, count) = sizes.fold((0, 0), |(bytes, count), size| (bytes + size, count + 1));
        Some(Size {
            bytes,
            files: Some(count),
        })
    }
}
