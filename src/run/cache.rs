//! The access point's notes on which machine holds a copy of which file.
//!
//! `copies/DIGEST-OF-PATH` says what was kept, and `held/MACHINE/KEY` that it is still there.
//! Hooks of different groups only append, create and remove, so they need no lock.

use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::attempt::Keep;
use super::files::remove_tree;
use super::site::{Site, short_digest};
use crate::emit::append_line;
use crate::syntax::Text;

/// Smaller files cost less to send than to look after.
pub const LEAST_CACHED_BYTES: u64 = 1 << 20;

/// Tells a file from any later state of it. No program can set the time of the last change.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    bytes: u64,
    inode: u64,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl From<&Metadata> for Stamp {
    fn from(file: &Metadata) -> Self {
        Self {
            bytes: file.len(),
            inode: file.ino(),
            modified: (file.mtime(), file.mtime_nsec()),
            changed: (file.ctime(), file.ctime_nsec()),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KeptCopy {
    pub key: Text,
    pub digest: Text,
    pub machine: Text,
    pub reader_count: u32,
    stamp: Stamp,
}

/// Intermediates are named apart from inputs, since a finished run waits for their removal.
#[derive(Clone, Copy)]
pub enum Origin {
    Made,
    Read,
}

pub fn key(site: &Site, origin: Origin, what: &str) -> Text {
    let kind = match origin {
        Origin::Made => "made",
        Origin::Read => "read",
    };
    format!("{}-{kind}-{}", site.token(), short_digest(what.as_bytes())).into()
}

fn notes(site: &Site, path: &str) -> PathBuf {
    site.path("copies").join(short_digest(path.as_bytes()))
}

/// Copies of the file as it is now.
pub fn copies(site: &Site, path: &str, file: &Metadata) -> Vec<KeptCopy> {
    let text = fs_err::read_to_string(notes(site, path)).unwrap_or_default();
    let all = text
        .lines()
        .filter_map(|line| serde_json::from_str::<KeptCopy>(line).ok());
    let is_held = |copy: &KeptCopy| {
        site.path("held")
            .join(&copy.machine)
            .join(&copy.key)
            .exists()
    };
    all.filter(|copy| copy.stamp == Stamp::from(file) && is_held(copy))
        .collect()
}

pub fn note_held(site: &Site, machine: &str, key: &str) -> io::Result<()> {
    let directory = site.path("held").join(machine);
    fs_err::create_dir_all(&directory)?;
    fs_err::write(directory.join(key), "")
}

pub fn note_forgotten(site: &Site, machine: &str, key: &str) -> io::Result<()> {
    remove_tree(&site.path("held").join(machine).join(key))
}

pub fn note_cleared(site: &Site, machine: &str) -> io::Result<()> {
    remove_tree(&site.path("held").join(machine))
}

/// Makes a copy known to later readers. An output is stamped now, just after it was put in place.
pub fn offer(site: &Site, keep: &Keep, digest: &str, machine: &str) -> io::Result<()> {
    let Ok(file) = fs_err::metadata(&keep.path) else {
        return Ok(());
    };
    let copy = KeptCopy {
        key: keep.key.clone(),
        digest: digest.into(),
        machine: machine.into(),
        reader_count: keep.reader_count,
        stamp: keep.stamp.unwrap_or(Stamp::from(&file)),
    };
    fs_err::create_dir_all(site.path("copies"))?;
    append_line(&notes(site, &keep.path), &serde_json::to_string(&copy)?)
}

/// A step has written or read the file in place, so the machine has it in memory.
pub fn note_warm(site: &Site, path: &str, machine: &str, reader_count: u32) -> io::Result<()> {
    fs_err::create_dir_all(site.path("copies"))?;
    fs_err::write(
        notes(site, path).with_extension("warm"),
        serde_json::to_vec(&(machine, reader_count))?,
    )
}

/// With the number of the file's readers.
pub fn warm_machine(site: &Site, path: &str) -> Option<(Text, u32)> {
    serde_json::from_slice(&fs_err::read(notes(site, path).with_extension("warm")).ok()?).ok()
}

/// Machines that still hold something, and whether any of it is an intermediate.
pub fn holders(site: &Site) -> Vec<(String, bool)> {
    let names = |path: PathBuf| {
        let entries = path.read_dir().into_iter().flatten().flatten();
        entries
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect::<Vec<_>>()
    };
    let machines = names(site.path("held")).into_iter().filter_map(|machine| {
        let keys = names(site.path("held").join(&machine));
        (!keys.is_empty()).then(|| (machine, keys.iter().any(|key| key.contains("-made-"))))
    });
    machines.collect()
}
