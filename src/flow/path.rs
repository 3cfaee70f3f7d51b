//! Paths as text. Nothing here looks at the disk, so symbolic links are not followed.

use crate::syntax::Text;
use crate::workflow::{is_url, last_slash};

/// What a conda environment or a virtualenv has at its top.
pub const ENVIRONMENT_MARKS: [&str; 2] = ["conda-meta", "pyvenv.cfg"];

/// `path` as seen from `base`, lexically normal: no `.`, no doubled or trailing slash, and `..`
/// only at the start. The result is a URL, absolute, or relative to `run_dir` (`.` for itself).
/// `base` is a result of this function, or empty.
pub fn resolve(run_dir: &str, base: &str, path: &str) -> Text {
    if matches!(base, "" | ".") && is_normal_and_below(path) {
        return if path.is_empty() { "." } else { path }.into();
    }
    if is_url(path) {
        return normal_url(path);
    }
    let base = if path.starts_with('/') { "/" } else { base };
    if is_url(base) {
        return normal_url(&format!("{base}/{path}"));
    }
    let mut normal = match path.strip_prefix('/') {
        Some(rest) if is_normal_and_below(rest) => path.into(),
        _ => join(base, path),
    };
    if normal.starts_with("..") && !run_dir.is_empty() {
        // `../work/x` may lead back into the run directory.
        let absolute = join(run_dir, &normal);
        if within(&absolute, run_dir).is_some() {
            normal = absolute;
        }
    }
    match within(&normal, run_dir) {
        Some("") => ".".into(),
        Some(rest) => rest.into(),
        None if normal.is_empty() => ".".into(),
        None => normal,
    }
}

/// True of most paths as written: no component is empty or starts with a dot.
fn is_normal_and_below(path: &str) -> bool {
    let mut previous = b'/';
    let continues = |byte| std::mem::replace(&mut previous, byte) != b'/' || !b"./".contains(&byte);
    path.bytes().all(continues) && !path.ends_with('/')
}

fn join(base: &str, path: &str) -> Text {
    let mut joined = Text::new(if base == "." { "" } else { base });
    for part in path.split(['/']).filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." && !joined.is_empty() && name(&joined) != ".." {
            let end = joined.rfind('/').map_or(0, |slash| slash.max(1));
            joined.truncate(end);
            continue;
        }
        if !joined.is_empty() && joined != "/" {
            joined.push('/');
        }
        joined.push_str(part);
    }
    joined
}

fn normal_url(url: &str) -> Text {
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    let mut normal = Text::new(scheme);
    normal.push_str("://");
    for (index, part) in rest.split('/').enumerate() {
        if index > 0 && !part.is_empty() {
            normal.push('/');
        }
        normal.push_str(part);
    }
    normal
}

/// What follows `tree` in `path`, if that is `tree` itself or lies under it.
pub fn within<'a>(path: &'a str, tree: &str) -> Option<&'a str> {
    if tree.is_empty() {
        return None;
    }
    match path.strip_prefix(tree.trim_end_matches('/'))? {
        "" => Some(""),
        rest => rest.strip_prefix('/'),
    }
}

/// The last component.
pub fn name(path: &str) -> &str {
    last_slash(path).map_or(path, |slash| &path[slash + 1..])
}

/// The directory that holds a resolved path; `None` at the top.
pub fn parent(path: &str) -> Option<&str> {
    match last_slash(path).map(|slash| &path[..slash]) {
        _ if matches!(name(path), "" | "." | "..") => None,
        Some("") => Some("/"),
        Some(parent) if parent.ends_with('/') => None,
        Some(parent) => Some(parent),
        None => Some("."),
    }
}

/// A resolved path, then the directories around it, innermost first.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> + Clone {
    std::iter::successors(Some(path), |path| parent(path))
}

/// [`ancestors`] without the path itself.
pub fn above(path: &str) -> impl Iterator<Item = &str> + Clone {
    ancestors(path).skip(1)
}

/// What follows the last dot of the name, if it looks like a file type.
pub fn extension(path: &str) -> Option<&str> {
    let (stem, extension) = name(path).rsplit_once(['.'])?;
    let plain = extension.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let lettered = extension.bytes().any(|byte| byte.is_ascii_alphabetic());
    (!stem.is_empty() && plain && lettered).then_some(extension)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_file_resolves_alike() {
        for (base, path, expected) in [
            ("", "./a//b/", "a/b"),
            ("x/y", "../z", "x/z"),
            ("x", "..", "."),
            (".", "../../q", "../../q"),
            ("", "../run/a", "a"),
            ("x", "/home/run/a", "a"),
            ("x", "/home/runner/a", "/home/runner/a"),
            ("/data", "../../b", "/b"),
            ("/home", "run", "."),
            ("x", "file:///staging//a", "file:///staging/a"),
            ("s3://bucket/d", "a", "s3://bucket/d/a"),
        ] {
            assert_eq!(resolve("/home/run", base, path), expected, "{base} {path}");
        }
    }

    #[test]
    fn parents_end_at_the_top() {
        assert!(above("a/b/c").eq(["a/b", "a", "."]));
        assert!(above("/a/b").eq(["/a", "/"]));
        assert!(above("../a").eq([".."]));
        assert!(above("s3://bucket/a").eq(["s3://bucket"]));
    }
}
