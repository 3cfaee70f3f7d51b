//! Opens the bundle in which a step's many small outputs have returned.

use std::fs::Permissions;
use std::io::{self, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use flate2::bufread::GzDecoder;
use tar::{Archive, EntryType};

use super::files::{remove_tree, set_mode};

/// `target` appears only when it is whole. A bundle holds only files and directories under
/// itself; anything else is an error. No link is ever made, so none can lead outside.
pub fn unpack(bundle: &Path, target: &Path) -> io::Result<()> {
    let partial = target.with_extension("partial");
    remove_tree(&partial)?;
    fs_err::create_dir(&partial)?;
    let mut archive = Archive::new(GzDecoder::new(BufReader::new(fs_err::File::open(bundle)?)));
    let mut directories = Vec::new();
    for entry in archive.entries()? {
        let mut entry = entry?;
        let (path, mode) = (inside(&partial, &entry.path()?)?, entry.header().mode()?);
        match entry.header().entry_type() {
            EntryType::Directory => {
                fs_err::create_dir_all(&path)?;
                directories.push((path, mode));
            }
            EntryType::Regular => {
                let mut file = fs_err::File::create(&path)?;
                io::copy(&mut entry, &mut file)?;
                file.set_permissions(Permissions::from_mode(mode & 0o777))?;
            }
            EntryType::Link => {
                let original = inside(&partial, &entry.link_name()?.unwrap_or_default())?;
                fs_err::copy(original, &path)?;
            }
            _ => return Err(refusal(&entry.path()?)),
        }
    }
    // The checksum stands at the very end.
    io::copy(&mut archive.into_inner(), &mut io::sink())?;
    directories
        .iter()
        .rev()
        .try_for_each(|(path, mode)| set_mode(path, *mode))?;
    remove_tree(target)?;
    fs_err::rename(partial, target)?;
    fs_err::remove_file(bundle)
}

fn inside(root: &Path, name: &Path) -> io::Result<PathBuf> {
    let is_plain = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    match name.components().all(is_plain) {
        true => Ok(root.join(name).components().collect()),
        false => Err(refusal(name)),
    }
}

fn refusal(name: &Path) -> io::Error {
    let name = name.display();
    io::Error::new(
        io::ErrorKind::InvalidData,
        format!("the bundle holds `{name}`, which is no plain file of its own"),
    )
}

#[cfg(test)]
mod tests {
    use flate2::{Compression, write::GzEncoder};

    use super::*;

    fn bundle(entries: &[(&str, EntryType, &str)]) -> Vec<u8> {
        let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
        for &(name, kind, link) in entries {
            let mut header = tar::Header::new_gnu();
            header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
            header.set_link_name_literal(link).unwrap();
            header.set_entry_type(kind);
            header.set_mode(0o4755);
            header.set_size(0);
            header.set_cksum();
            tar.append(&header, io::empty()).unwrap();
        }
        tar.into_inner().unwrap().finish().unwrap()
    }

    /// The names that stand beside the bundle afterwards.
    fn open(bytes: &[u8]) -> (bool, Vec<String>) {
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join("bundle"), bytes).unwrap();
        let opened = unpack(&dir.path().join("bundle"), &dir.path().join("out")).is_ok();
        let names = dir
            .path()
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap());
        (opened, itertools::sorted(names).collect())
    }

    #[test]
    fn nothing_but_plain_files_inside_is_accepted() {
        let good = bundle(&[
            ("./d", EntryType::Directory, ""),
            ("./d/a", EntryType::Regular, ""),
            ("./b", EntryType::Link, "./d/a"),
        ]);
        assert_eq!(open(&good), (true, vec!["out".into()]));
        let refused = (false, vec!["bundle".to_owned(), "out.partial".to_owned()]);
        assert_eq!(open(&good[..good.len() - 6]), refused);
        for entry in [
            ("../escape", EntryType::Regular, ""),
            ("/escape", EntryType::Regular, ""),
            ("up", EntryType::Symlink, ".."),
            ("copy", EntryType::Link, "../bundle"),
            ("pipe", EntryType::Fifo, ""),
        ] {
            assert_eq!(open(&bundle(&[entry])), refused, "{entry:?}");
        }
    }
}
