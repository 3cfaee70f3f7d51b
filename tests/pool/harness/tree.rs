//! The files that a run leaves, in a form that can be compared.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobSet};

use super::Pool;

/// HTCondor's own records, ours, and the harness's. All else must match.
const NOT_RESULTS: &[&str] = &[
    "*.log",
    "*.{dag,sub}.{condor.sub,dagman.out,lib.out,lib.err,metrics}",
    "*.locality",
    "*.learned.yaml",
    "/home/user/{bin,.condor,.apptainer}",
    "/shared/control",
];

pub type Tree = BTreeMap<PathBuf, String>;

fn globs(patterns: &[&str]) -> GlobSet {
    GlobSet::new(patterns.iter().map(|pattern| Glob::new(pattern).unwrap())).unwrap()
}

/// Tells whether anything matched.
pub fn remove(tree: &mut Tree, patterns: &[&str]) -> bool {
    let (globs, before) = (globs(patterns), tree.len());
    tree.retain(|path, _| !globs.is_match(path));
    tree.len() < before
}

/// Everything in the user's home and in /shared, by its path on the access point.
pub fn read(pool: &Pool) -> Tree {
    let ignored = globs(NOT_RESULTS);
    let mut tree = Tree::new();
    for top in ["/home/user", "/shared"] {
        let outside = pool.outside(top);
        let inside = |path: &Path| Path::new(top).join(path.strip_prefix(&outside).unwrap());
        let walk = walkdir::WalkDir::new(&outside).min_depth(1).into_iter();
        for entry in walk.filter_entry(|entry| !ignored.is_match(inside(entry.path()))) {
            let path = entry.unwrap().into_path();
            tree.insert(inside(&path), describe(&path));
        }
    }
    tree
}

fn describe(path: &Path) -> String {
    let metadata = fs::symlink_metadata(path).unwrap();
    let mode = metadata.permissions().mode() & 0o7777;
    if metadata.is_symlink() {
        return format!("link to {:?}", fs::read_link(path).unwrap());
    }
    if metadata.is_dir() {
        return format!("directory, mode {mode:o}");
    }
    let bytes = fs::read(path).unwrap();
    if path
        .file_name()
        .unwrap()
        .to_string_lossy()
        .contains(".rescue")
    {
        let text = String::from_utf8_lossy(&bytes);
        let done: BTreeSet<_> = text
            .lines()
            .filter_map(|line| line.strip_prefix("DONE "))
            .collect();
        return format!("rescue file with {done:?} done");
    }
    if bytes.len() < 5000 {
        let lines = bytes
            .split(|&byte| byte == b'\n')
            .map(|line| format!("\n{}", line.escape_ascii()));
        return format!("mode {mode:o}{}", lines.collect::<String>());
    }
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    format!(
        "mode {mode:o}, {} bytes, hash {:x}",
        bytes.len(),
        hasher.finish()
    )
}

/// A diff for each path that differs.
pub fn differences(plain: &Tree, planned: &Tree) -> Vec<String> {
    let paths: BTreeSet<_> = plain.keys().chain(planned.keys()).collect();
    let differing = paths
        .into_iter()
        .filter(|&path| plain.get(path) != planned.get(path));
    let diff = |path: &PathBuf| {
        let [plain, planned] = [plain, planned]
            .map(|tree| format!("{}\n", tree.get(path).map_or("missing", String::as_str)));
        let diff = similar::TextDiff::from_lines(&plain, &planned);
        format!(
            "{} (-plain +planned)\n{}",
            path.display(),
            diff.unified_diff().context_radius(0)
        )
    };
    differing.map(diff).collect()
}

#[test]
fn descriptions_tell_bytes_modes_and_links_apart() {
    let directory = tempfile::tempdir().unwrap();
    let file = |name: &str, last: u8, mode: u32| {
        let path = directory.path().join(name);
        fs::write(&path, [vec![0; 5000], vec![last]].concat()).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(mode)).unwrap();
        Tree::from([("file".into(), describe(&path))])
    };
    let original = file("original", 0, 0o644);
    let link = directory.path().join("link");
    std::os::unix::fs::symlink("original", &link).unwrap();
    assert!(differences(&original, &file("copy", 0, 0o644)).is_empty());
    let link = Tree::from([("file".into(), describe(&link))]);
    for other in [
        file("bytes", 1, 0o644),
        file("mode", 0, 0o640),
        link,
        Tree::new(),
    ] {
        assert_eq!(differences(&original, &other).len(), 1);
    }
}
