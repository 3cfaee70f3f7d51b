//! Many small files as one tarball, which is named after them and so is packed once.

use std::fs::Metadata;
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::{Compression, write::GzEncoder};
use indicatif::ProgressBar;
use walkdir::WalkDir;

use super::cache::Stamp;
use super::site::short_digest;
pub use crate::plan::many_files::{MANY_FILES, SMALL_BYTES};

const SAMPLED_FILES: usize = 64;

#[derive(Clone, Debug)]
pub struct Entry {
    pub source: PathBuf,
    /// In the tarball.
    pub name: PathBuf,
    pub metadata: Metadata,
    /// For a symbolic link that stays one.
    pub link: Option<PathBuf>,
}

impl Entry {
    pub fn is_small_file(&self) -> bool {
        self.metadata.is_file() && self.metadata.len() < SMALL_BYTES
    }
}

/// All that is under a directory, parents first. Links are not followed.
pub fn list(tree: &Path) -> io::Result<Vec<Entry>> {
    let entries = WalkDir::new(tree)
        .min_depth(1)
        .sort_by_file_name()
        .into_iter()
        .map(|entry| {
            let entry = entry?;
            let name = entry
                .path()
                .strip_prefix(tree)
                .unwrap_or(entry.path())
                .to_owned();
            Ok(Entry {
                name,
                metadata: fs_err::symlink_metadata(entry.path())?,
                source: entry.into_path(),
                link: None,
            })
        });
    entries.collect()
}

#[derive(Clone, Debug)]
pub struct Pack {
    pub path: PathBuf,
    pub entries: Arc<[Entry]>,
    /// What its files hold.
    pub file_bytes: u64,
    /// The room that they take on a disk.
    pub unpacked_bytes: u64,
}

impl Pack {
    /// Writes nothing yet.
    pub fn new(directory: &Path, entries: Vec<Entry>) -> io::Result<Self> {
        let mut listing = Vec::new();
        for entry in &entries {
            listing.extend(entry.name.as_os_str().as_bytes());
            let stamp = entry
                .metadata
                .is_file()
                .then(|| Stamp::from(&entry.metadata));
            write!(
                listing,
                "\0{} {stamp:?} {:?}\0",
                entry.metadata.mode(),
                entry.link
            )?;
        }
        let plain = directory.join(format!("{}.tar", short_digest(&listing)));
        let compressed = plain.with_extension("tar.gz");
        let compresses =
            compressed.exists() || !plain.exists() && sample(&entries)?.compression_pays();
        let copied = || {
            entries
                .iter()
                .filter(|entry| entry.link.is_none())
                .map(|entry| &entry.metadata)
        };
        Ok(Self {
            path: if compresses { compressed } else { plain },
            file_bytes: copied()
                .filter(|file| file.is_file())
                .map(Metadata::len)
                .sum(),
            unpacked_bytes: copied().map(|file| file.len().next_multiple_of(4096)).sum(),
            entries: entries.into(),
        })
    }

    pub fn is_compressed(&self) -> bool {
        self.path.extension().is_some_and(|end| end == "gz")
    }

    /// Hooks that need the same tarball wait for the first. It gets its name only when it is whole.
    pub fn write(&self, progress: &ProgressBar) -> io::Result<()> {
        if self.path.exists() {
            return Ok(());
        }
        fs_err::create_dir_all(self.path.parent().unwrap_or(&self.path))?;
        let lock = fs_err::File::create(self.path.with_extension("lock"))?;
        lock.file().lock()?;
        if self.path.exists() {
            return Ok(());
        }
        progress.set_length(self.entries.len() as u64);
        let partial = self.path.with_extension("partial");
        // It may hold files that others are not allowed to read.
        let file = fs_err::File::create(&partial)?;
        super::files::set_mode(&partial, 0o600)?;
        let mut file = BufWriter::new(file);
        let entries = progress.wrap_iter(self.entries.iter());
        if self.is_compressed() {
            archive(entries, compressor(&mut file))?.finish()?;
        } else {
            archive(entries, &mut file)?;
        }
        file.into_inner()?.sync_data()?;
        fs_err::rename(partial, &self.path)
    }
}

fn compressor<W: Write>(out: W) -> GzEncoder<W> {
    GzEncoder::new(out, Compression::new(2))
}

/// Sizes of a sample from all over a list.
struct Sample {
    file_bytes: u64,
    plain_bytes: u64,
    compressed_bytes: u64,
}

impl Sample {
    /// Headers count, since they are mostly zeros.
    fn compression_pays(&self) -> bool {
        self.compressed_bytes * 10 < self.plain_bytes * 8
    }
}

fn sample(entries: &[Entry]) -> io::Result<Sample> {
    let small: Vec<_> = entries
        .iter()
        .filter(|entry| entry.is_small_file())
        .collect();
    let mut bytes = 0;
    let chosen = small
        .iter()
        .copied()
        .step_by(small.len() / SAMPLED_FILES + 1)
        .take_while(|entry| {
            let has_room = bytes < SMALL_BYTES;
            bytes += if has_room { entry.metadata.len() } else { 0 };
            has_room
        });
    let tarball = archive(chosen, Vec::new())?;
    let mut compressed = compressor(Vec::new());
    compressed.write_all(&tarball)?;
    Ok(Sample {
        file_bytes: bytes,
        plain_bytes: tarball.len() as u64,
        compressed_bytes: compressed.finish()?.len() as u64,
    })
}

/// What would travel for each byte of these files; `None` if they would not be packed.
pub fn packing_ratio(files: Vec<PathBuf>) -> Option<f64> {
    let entry = |source: PathBuf| {
        Some(Entry {
            name: source.file_name()?.into(),
            metadata: source.metadata().ok()?,
            source,
            link: None,
        })
    };
    let entries: Vec<Entry> = files.into_iter().filter_map(entry).collect();
    let sample = sample(&entries).ok()?;
    let are_all_packed = entries.len() > MANY_FILES
        && entries.iter().all(Entry::is_small_file)
        && sample.file_bytes > 0;
    let sent_bytes = if sample.compression_pays() {
        sample.compressed_bytes
    } else {
        sample.plain_bytes
    };
    are_all_packed.then(|| sent_bytes as f64 / sample.file_bytes as f64)
}

fn archive<'a, W: Write>(entries: impl Iterator<Item = &'a Entry>, out: W) -> io::Result<W> {
    let mut tar = tar::Builder::new(out);
    // HTCondor gives files the time of their transfer, so none is older than another.
    let now = jiff::Timestamp::now()
        .as_second()
        .unsigned_abs()
        .saturating_sub(600);
    for entry in entries {
        let mut header = tar::Header::new_gnu();
        header.set_mode(entry.metadata.mode() & 0o777);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(now);
        header.set_size(0);
        if let Some(target) = &entry.link {
            header.set_entry_type(tar::EntryType::Symlink);
            tar.append_link(&mut header, &entry.name, target)?;
        } else if entry.metadata.is_dir() {
            header.set_entry_type(tar::EntryType::Directory);
            tar.append_data(&mut header, &entry.name, io::empty())?;
        } else {
            let file = fs_err::File::open(&entry.source)?;
            header.set_size(entry.metadata.len());
            tar.append_data(&mut header, &entry.name, (&file).take(entry.metadata.len()))?;
            if Stamp::from(&file.metadata()?) != Stamp::from(&entry.metadata) {
                return Err(io::Error::other(format!(
                    "{} changed while it was packed",
                    entry.source.display()
                )));
            }
        }
    }
    tar.into_inner()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_tree_gets_a_new_tarball_and_a_failed_one_has_no_name() {
        let dir = tempfile::tempdir().unwrap();
        let (tree, packs) = (dir.path().join("tree"), dir.path().join("packs"));
        std::fs::create_dir(&tree).unwrap();
        std::fs::write(tree.join("a"), "one").unwrap();
        let pack = || Pack::new(&packs, list(&tree).unwrap()).unwrap();
        let first = pack();
        assert_eq!(first.path, pack().path);
        std::fs::write(tree.join("a"), "other").unwrap();
        assert!(first.write(&ProgressBar::hidden()).is_err());
        assert!(!first.path.exists());
        pack().write(&ProgressBar::hidden()).unwrap();
        assert!(pack().path.exists() && pack().path != first.path);
    }
}
