//! `stage`: trees on a shared file system that steps read from a local copy.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::View;
use super::shell::{Lines, find_path, word};
use super::step::{Step, text};
use crate::emit::{PlanDir, physical, write_atomically};
use crate::run::cache::{self, Origin};
use crate::run::site::{Site, short_digest};
use crate::run::tarball::{self, Pack};
use crate::syntax::Text;

/// Larger files of a staged tree are read in place.
const LARGE_BYTES: u64 = 64 << 20;

#[derive(Default)]
pub struct Staging {
    /// Each tree, with the shell word for its copy.
    pub copies: Vec<(Text, String)>,
    pub receive: Lines,
    pub bytes: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Tarball {
    path: PathBuf,
    unpacked_bytes: u64,
}

/// A tree that cannot be packed is read where it is.
pub fn stage(view: View, steps: &[Step]) -> Staging {
    let mut staging = Staging::default();
    for (number, tree) in view.site.manifest.settings.staged_trees().enumerate() {
        let names = |step: &Step| {
            step.values()
                .chain([step.executable.as_str()])
                .any(|text| find_path(text, tree).is_some())
        };
        if !steps.iter().any(names) {
            continue;
        }
        let make = || pack_once(view, &steps[0], Path::new(tree));
        match view.memo.staged.get_or_make(tree.into(), make) {
            Ok(Tarball {
                path,
                unpacked_bytes,
            }) => {
                let (key, kib) = (
                    cache::key(view.site, Origin::Read, &text(&path)),
                    unpacked_bytes / 1024,
                );
                staging.receive.add(format_args!(
                    "stage tree_{number} {} {} {key} {kib}",
                    word(tree),
                    word(&text(&path))
                ));
                staging
                    .copies
                    .push((tree.into(), format!("\"$tree_{number}\"")));
                staging.bytes += unpacked_bytes;
            }
            Err(error) => view
                .site
                .dir
                .log(format_args!("{tree} is not staged: {error}")),
        }
    }
    staging
}

/// Listing the tree is itself a load on the file system, so nodes that start together list it once.
fn pack_once(view: View, first: &Step, tree: &Path) -> io::Result<Tarball> {
    if view.is_preview {
        return Ok(Tarball {
            path: tarball_dir(&view.site.dir, tree).join("DIGEST.tar"),
            unpacked_bytes: 0,
        });
    }
    let memo = view.site.path(format!(
        "staged-{}",
        short_digest(format!("{} {}", view.record.start, tree.display()).as_bytes())
    ));
    let lock = fs_err::File::create(memo.with_extension("lock"))?;
    lock.file().lock()?;
    let starts_with_siblings = first.ancestors == 0
        && view.state.next_attempt <= 1
        && view.record.members[first.number].control.pre.is_none();
    let known = fs_err::read(&memo)
        .ok()
        .and_then(|bytes| serde_json::from_slice::<Tarball>(&bytes).ok());
    if let Some(known) = known.filter(|known| starts_with_siblings && known.path.exists()) {
        return Ok(known);
    }
    let pack = pack_tree(&view.site.dir, tree)?;
    pack.write(&indicatif::ProgressBar::hidden())?;
    let tarball = Tarball {
        unpacked_bytes: pack.unpacked_bytes,
        path: pack.path,
    };
    write_atomically(&memo, &serde_json::to_vec(&tarball)?)?;
    Ok(tarball)
}

pub fn pack_tree(plan: &PlanDir, tree: &Path) -> io::Result<Pack> {
    let mut entries = tarball::list(tree)?;
    entries.retain(|entry| {
        entry.metadata.is_dir() || entry.metadata.is_file() || entry.metadata.is_symlink()
    });
    for entry in &mut entries {
        if entry.metadata.is_symlink() {
            let written = fs_err::read_link(&entry.source)?;
            let target = crate::flow::path::resolve(
                "/",
                &text(entry.source.parent().unwrap_or(tree)),
                &text(&written),
            );
            let target = Path::new("/").join(&target);
            // A link within the tree stays within the copy; any other still finds its target.
            entry.link = Some(match target.strip_prefix(tree) {
                Ok(inner) => entry
                    .name
                    .components()
                    .skip(1)
                    .map(|_| Path::new(".."))
                    .chain([Path::new("."), inner])
                    .collect(),
                Err(_) => target,
            });
        } else if entry.metadata.is_file()
            && entry.metadata.len() >= LARGE_BYTES
            && !is_library(&entry.name)
            && entry.metadata.mode() & 0o100 == 0
        {
            entry.link = Some(entry.source.clone());
        }
    }
    Pack::new(&tarball_dir(plan, tree), entries)
}

fn is_library(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".so") || name.contains(".so.")
}

/// On the tree's own file system, where the execute points can read it.
fn tarball_dir(plan: &PlanDir, tree: &Path) -> PathBuf {
    let device = |path: &Path| path.metadata().map(|dir| dir.dev()).ok();
    let beside = tree
        .parent()
        .filter(|parent| rustix::fs::access(*parent, rustix::fs::Access::WRITE_OK).is_ok());
    match beside {
        Some(parent)
            if !plan.root().starts_with(physical(parent))
                || device(plan.root()) != device(tree) =>
        {
            parent.join(format!(
                ".locality-{}",
                short_digest(plan.root().as_os_str().as_encoded_bytes())
            ))
        }
        _ => plan.packs(),
    }
}

/// Where the plan's tarballs of shared trees may be.
pub fn tarball_dirs(site: &Site) -> impl Iterator<Item = PathBuf> {
    let trees = site.manifest.settings.staged_trees();
    trees.map(|tree| tarball_dir(&site.dir, Path::new(tree)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_large_files_only_libraries_take_room_in_the_copy() {
        let top = tempfile::tempdir().unwrap();
        let tree = top.path().join("tree");
        fs_err::create_dir_all(tree.join("db.solr")).unwrap();
        for name in ["reads.sorted.bam", "db.solr/index", "liba.so", "libb.so.1"] {
            fs_err::File::create(tree.join(name))
                .unwrap()
                .set_len(LARGE_BYTES)
                .unwrap();
        }
        let pack = pack_tree(&PlanDir::at(top.path().join("plan")), &tree).unwrap();
        assert_eq!(pack.unpacked_bytes / LARGE_BYTES, 2);
    }
}
