//! Keeps a step's small files off a shared file system: `stage` trees and `bundle` outputs.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::View;
use super::shell::{Lines, find_path, is_separator, word};
use super::step::{Step, text};
use crate::emit::{PlanDir, physical, write_atomically};
use crate::flow::path::within;
use crate::run::cache;
use crate::run::pack::{self, Pack};
use crate::run::site::{Site, log, short_digest};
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

#[derive(Serialize, Deserialize)]
struct Tarball {
    path: PathBuf,
    unpacked_bytes: u64,
}

fn values<'a>(step: &'a Step) -> impl Iterator<Item = &'a str> {
    let environment = step.job.environment.iter().map(|(_, value)| value);
    step.job
        .arguments
        .iter()
        .chain(environment)
        .map(|value| value.text.as_str())
}

/// A tree that cannot be packed is read where it is.
pub fn stage(view: View, steps: &[Step]) -> Staging {
    let mut staging = Staging::default();
    for (number, tree) in view.site.manifest.settings.stage.iter().enumerate() {
        let tree = tree.trim_end_matches('/');
        let names = |step: &Step| {
            values(step)
                .chain([step.executable.as_str()])
                .any(|text| find_path(text, tree).is_some())
        };
        // CVMFS caches by file already.
        if !steps.iter().any(names) || within(tree, "/cvmfs").is_some() {
            continue;
        }
        match tarball(view, &steps[0], Path::new(tree)) {
            Ok(Tarball {
                path,
                unpacked_bytes,
            }) => {
                let (key, kib) = (
                    cache::key(view.site, false, &text(&path)),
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
            Err(error) => log(
                &view.site.dir,
                format_args!("{tree} is not staged: {error}"),
            ),
        }
    }
    staging
}

/// Listing the tree is itself a load on the file system, so nodes that start together list it once.
fn tarball(view: View, first: &Step, tree: &Path) -> io::Result<Tarball> {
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
        unpacked_bytes: pack.unpacked_bytes(),
        path: pack.path,
    };
    write_atomically(&memo, &serde_json::to_vec(&tarball)?)?;
    Ok(tarball)
}

pub fn pack_tree(plan: &PlanDir, tree: &Path) -> io::Result<Pack> {
    let mut entries = pack::list(tree)?;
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
            && !entry.name.to_string_lossy().contains(".so")
            && entry.metadata.mode() & 0o100 == 0
        {
            entry.link = Some(entry.source.clone());
        }
    }
    Pack::new(&tarball_dir(plan, tree), entries)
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
    site.manifest
        .settings
        .stage
        .iter()
        .map(|tree| tarball_dir(&site.dir, Path::new(tree.trim_end_matches('/'))))
}

/// The directories among a step's arguments that it should write locally.
#[derive(Default)]
pub struct Bundles {
    pub copies: Vec<(Text, String)>,
    pub divert: Lines,
    pub move_back: Lines,
}

/// With file transfer on, a relative path is in the sandbox already.
pub fn bundles(view: View, step: &Step, in_place: bool) -> Bundles {
    let patterns = &view.site.manifest.settings.bundle;
    let mut bundles = Bundles::default();
    let words = values(step).flat_map(|value| value.split(is_separator).chain([value]));
    let paths = words
        .flat_map(|word| Path::new(word).ancestors())
        .filter_map(Path::to_str)
        .map(|path| path.trim_end_matches('/'));
    let matching = paths.filter(|path| {
        !path.is_empty()
            && (in_place || path.starts_with('/'))
            && patterns.iter().any(|pattern| pattern.matches_path(path))
    });
    let mut taken: Vec<&str> = Vec::new();
    for path in matching.unique() {
        if taken.iter().any(|other| find_path(path, other).is_some()) {
            continue;
        }
        let (variable, target) = (
            format!("bundle_{}", taken.len()),
            word(&text(&step.initialdir.join(path))),
        );
        bundles
            .divert
            .add(format_args!("divert {variable} {target} {}", word(path)));
        bundles
            .move_back
            .add(format_args!("move_back {variable} {target}"));
        bundles
            .copies
            .push((path.into(), format!("\"${variable}\"")));
        taken.push(path);
    }
    bundles
}
