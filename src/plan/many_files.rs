//! When small files are so many that one archive travels faster.

use super::facts::Facts;
use crate::flow::{Access, FileId, Kind, path};
use crate::workflow::NodeId;

/// A job that goes through the runner anyway packs more files than this.
pub const MANY_FILES: usize = 48;
/// Higher, since packing alone must then pay for the node's hooks and the runner.
const FILES_WORTH_A_RUNNER: u32 = 100;
/// Larger files gain nothing from an archive.
pub const SMALL_BYTES: u64 = 1 << 20;
/// What is hinted to be smaller than this is hardly a tree.
const TINY_BYTES: u64 = 16 << 10;

pub(super) fn holds_many_files(facts: &Facts, file: FileId) -> bool {
    let is_many_and_small = |count| {
        count >= FILES_WORTH_A_RUNNER
            && facts.sizes.bytes(file) < Some(u64::from(count) * SMALL_BYTES)
    };
    facts.sizes.file_count(file).is_some_and(is_many_and_small)
        || facts.edges.nesting.written_inside(file).len() >= FILES_WORTH_A_RUNNER as usize
}

/// For a file that is named like a directory: whether the run makes it, with nothing to say how.
pub(super) fn may_become_tree(facts: &Facts, access: &Access) -> bool {
    let (file, sizes) = (access.file, &facts.sizes);
    let is_made = match access.kind {
        Kind::Output => true,
        Kind::Input => facts.edges.of_file(file).any(|edge| !edge.guessed),
        _ => false,
    };
    // An empty directory is one that waits to be filled.
    let is_open = match sizes.file_count(file) {
        Some(count) => count == 0,
        None => {
            !sizes.is_plain_file(file) && sizes.bytes(file).is_none_or(|bytes| bytes >= TINY_BYTES)
        }
    };
    is_made && is_open && !facts.flow.is_url(file)
}

pub(super) fn lists_many_small_files(facts: &Facts, node: NodeId) -> bool {
    let is_small = |access: &&Access| {
        access.kind == Kind::Input
            && facts
                .sizes
                .bytes(access.file)
                .is_none_or(|bytes| bytes < SMALL_BYTES)
            && !facts.flow.is_url(access.file)
    };
    let accesses = facts.flow.of_node(node);
    let least = FILES_WORTH_A_RUNNER as usize * facts.profile(node).job_count as usize;
    accesses.len() >= least && accesses.iter().filter(is_small).count() >= least
}

/// Whether the name ends as those of ordinary files do. Short extensions nearly always do.
pub(super) fn has_file_type(path: &str) -> bool {
    const DIRECTORIES: [&str; 7] = ["d", "dir", "ms", "zarr", "env", "venv", "tree"];
    const LONG: [&str; 25] = [
        "arrow",
        "bedgraph",
        "bigwig",
        "config",
        "counts",
        "error",
        "fast5",
        "fasta",
        "fastq",
        "feather",
        "geojson",
        "gguf",
        "hepmc",
        "index",
        "input",
        "ipynb",
        "joblib",
        "jsonl",
        "keras",
        "model",
        "output",
        "parquet",
        "pickle",
        "safetensors",
        "sqlite",
    ];
    let unnumbered = path
        .trim_end_matches(|c: char| c.is_ascii_digit())
        .strip_suffix('.')
        .unwrap_or(path);
    path::extension(unnumbered).is_some_and(|extension| {
        let is_among = |known: &[&str]| {
            known
                .iter()
                .any(|known| known.eq_ignore_ascii_case(extension))
        };
        if extension.len() <= 4 {
            !is_among(&DIRECTORIES)
        } else {
            is_among(&LONG)
        }
    })
}
