//! Putting returned files where HTCondor would have put them.

use std::fs::{Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use walkdir::WalkDir;

const SET_GROUP_ID: u32 = 0o2000;

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs_err::set_permissions(path, Permissions::from_mode(mode & 0o777))
}

/// Also where directories are read-only, and where there is nothing.
pub fn remove_tree(path: &Path) -> io::Result<()> {
    let removed = match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs_err::remove_dir_all(path).or_else(|_| {
            for entry in WalkDir::new(path)
                .into_iter()
                .flatten()
                .filter(|entry| entry.file_type().is_dir())
            {
                set_mode(entry.path(), 0o700)?;
            }
            fs_err::remove_dir_all(path)
        }),
        _ => fs_err::remove_file(path),
    };
    removed.or_else(|error| {
        if error.kind() == ErrorKind::NotFound {
            Ok(())
        } else {
            Err(error)
        }
    })
}

/// Bytes, and for a directory the number of files.
pub fn measure(path: &Path) -> Option<(u64, Option<u64>)> {
    let top = path.metadata().ok()?;
    if !top.is_dir() {
        return Some((top.len(), None));
    }
    let files = WalkDir::new(path)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    let sizes = files
        .filter_map(|entry| entry.metadata().ok())
        .map(|file| file.len());
    let (bytes, count) = sizes.fold((0, 0), |(bytes, count), size| (bytes + size, count + 1));
    Some((bytes, Some(count)))
}

/// Moves a file, or merges a directory into what is there. What has been moved is gone from
/// `source`, so that a second call finishes an interrupted one. Files for which `is_there`
/// holds are left as they are.
pub fn move_into_place(
    source: &Path,
    target: &Path,
    is_there: &dyn Fn(&Metadata) -> bool,
) -> io::Result<()> {
    let mut left = vec![(source.to_owned(), target.to_owned())];
    let mut new_directories = Vec::new();
    while let Some((source, target)) = left.pop() {
        let Ok(own) = source.symlink_metadata() else {
            continue;
        };
        let existing = target.symlink_metadata().ok();
        if own.is_file() && !existing.as_ref().is_some_and(is_there) {
            move_file(&source, &own, &target, existing.as_ref())?;
        } else if own.is_dir()
            && (existing.is_some()
                || passes_on_access(&target)
                || std::fs::rename(&source, &target).is_err())
        {
            if !target.is_dir() {
                fs_err::create_dir_all(&target)?;
                new_directories.push((target.clone(), own.mode()));
            }
            set_mode(&source, own.mode() | 0o700)?;
            for entry in fs_err::read_dir(&source)? {
                let entry = entry?;
                left.push((entry.path(), target.join(entry.file_name())));
            }
        }
    }
    new_directories.iter().rev().try_for_each(|(path, mode)| {
        let inherited = fs_err::metadata(path)?.mode() & SET_GROUP_ID;
        fs_err::set_permissions(path, Permissions::from_mode(mode & 0o777 | inherited))
    })
}

/// Whether what is made at this path gets a group or an ACL from its directory, as what is renamed does not.
fn passes_on_access(target: &Path) -> bool {
    let dir = target.parent().unwrap_or(target);
    dir.metadata()
        .is_ok_and(|dir| dir.mode() & SET_GROUP_ID != 0)
        || rustix::fs::getxattr(dir, "system.posix_acl_default", &mut [0u8; 0][..]).is_ok()
}

fn move_file(
    source: &Path,
    own: &Metadata,
    target: &Path,
    existing: Option<&Metadata>,
) -> io::Result<()> {
    if existing.is_some_and(Metadata::is_file) {
        // A file that is protected from writing stays, as under HTCondor.
        fs_err::OpenOptions::new().write(true).open(target)?;
    }
    // HTCondor writes into an existing file, which a link, a device or its group would show.
    if existing.is_some_and(|file| !file.is_file() || file.nlink() > 1 || file.gid() != own.gid()) {
        io::copy(
            &mut fs_err::File::open(source)?,
            &mut fs_err::File::create(target)?,
        )?;
        if target.is_file() {
            set_mode(target, own.mode())?;
        }
        return fs_err::remove_file(source);
    }
    let dir = target.parent().unwrap_or(target);
    let was_made_alike =
        || passes_on_access(source) && dir.metadata().is_ok_and(|dir| dir.gid() == own.gid());
    if !passes_on_access(target) || was_made_alike() {
        match fs_err::rename(source, target) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => {}
            other => return other,
        }
    }
    let partial = tempfile::NamedTempFile::new_in(dir)?;
    fs_err::copy(source, partial.path())?;
    partial.as_file().sync_data()?;
    partial.persist(target)?;
    fs_err::remove_file(source)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_tree_merges_into_what_is_there_and_writes_through_links() {
        let dir = tempfile::tempdir().unwrap();
        let at = |path: &str| dir.path().join(path);
        for path in ["from/old", "from/new", "to/old"] {
            fs::create_dir_all(at(path)).unwrap();
        }
        for path in [
            "from/old/a",
            "from/new/b",
            "from/linked",
            "to/old/kept",
            "real",
        ] {
            fs::write(at(path), path).unwrap();
        }
        std::os::unix::fs::symlink("../real", at("to/linked")).unwrap();
        set_mode(&at("from/new"), 0o550).unwrap();
        fs::set_permissions(at("to"), Permissions::from_mode(0o2755)).unwrap();
        move_into_place(&at("from"), &at("to"), &|_| false).unwrap();
        let read = |path| fs::read_to_string(at(path)).unwrap();
        let found = ["to/old/a", "to/old/kept", "to/new/b", "real"].map(read);
        assert_eq!(
            found,
            ["from/old/a", "to/old/kept", "from/new/b", "from/linked"]
        );
        assert_eq!(at("to/new").metadata().unwrap().mode() & 0o777, 0o550);
        assert_eq!(
            at("to/new").metadata().unwrap().mode() & SET_GROUP_ID,
            SET_GROUP_ID
        );
        remove_tree(&at("to")).unwrap();
        assert!(!at("to").exists());
    }
}
