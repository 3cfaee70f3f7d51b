//! Paths with their links followed.

use std::cell::RefCell;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashMap;

/// An absolute path with its links followed, also where its end does not exist yet.
pub fn physical(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    if let Ok(resolved) = path.canonicalize() {
        return resolved;
    }
    let parts = |path: &Path| -> Vec<PathBuf> {
        path.components()
            .rev()
            .map(|part| part.as_os_str().into())
            .collect()
    };
    let (mut resolved, mut left, mut links) = (PathBuf::new(), parts(path), 0);
    while let Some(part) = left.pop() {
        match part.components().next() {
            Some(Component::ParentDir) => drop(resolved.pop()),
            Some(Component::CurDir) => {}
            _ => resolved.push(part),
        }
        if let (Ok(target), ..MOST_LINKS) = (resolved.read_link(), links) {
            resolved.pop();
            left.extend(parts(&target));
            links += 1;
        }
    }
    resolved
}

/// [`physical`] for many paths in few directories, while none of them changes.
#[derive(Default)]
pub struct Links(RefCell<FxHashMap<OsString, PathBuf>>);

impl Links {
    pub fn follow(&self, path: &Path) -> PathBuf {
        let (Some(dir), Some(name)) = (path.parent(), path.file_name()) else {
            return physical(path);
        };
        self.remember(path, || {
            let near = self.remember(dir, || physical(dir)).join(name);
            if near.is_symlink() {
                physical(&near)
            } else {
                near
            }
        })
    }

    fn remember(&self, path: &Path, resolve: impl FnOnce() -> PathBuf) -> PathBuf {
        if let Some(known) = self.0.borrow().get(path.as_os_str()) {
            return known.clone();
        }
        let resolved = resolve();
        self.0.borrow_mut().insert(path.into(), resolved.clone());
        resolved
    }
}

/// The way from one physical directory to a physical path.
pub(super) fn relative(from: &Path, to: &Path) -> PathBuf {
    pathdiff::diff_paths(to, from).expect("physical paths are absolute and have no `..`")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_to_a_file_that_is_still_to_be_made_is_followed() {
        let dir = tempfile::tempdir().unwrap();
        let top = dir.path().canonicalize().unwrap();
        std::fs::create_dir_all(top.join("real/deep")).unwrap();
        std::os::unix::fs::symlink("real/deep", top.join("alias")).unwrap();
        std::os::unix::fs::symlink("alias/../later", top.join("input")).unwrap();
        std::os::unix::fs::symlink("loop", top.join("loop")).unwrap();
        assert_eq!(physical(&top.join("input")), top.join("real/later"));
        assert_eq!(physical(&top.join("loop/x")), top.join("loop/x"));
        let links = Links::default();
        for path in [
            "input",
            "alias/x",
            "alias/..",
            "alias/../y",
            "loop/x",
            "none/../input",
            "alias/",
        ] {
            assert_eq!(
                links.follow(&top.join(path)),
                physical(&top.join(path)),
                "{path}"
            );
        }
        assert_eq!(
            relative(&top.join("a/b"), &top.join("c")),
            Path::new("../../c")
        );
    }
}
