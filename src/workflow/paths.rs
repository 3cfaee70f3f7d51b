//! Paths as text.

use crate::syntax::Text;

/// `path` as seen from where `dir` is relative to. `..` stays, since `dir` may be a symlink.
pub(super) fn join(dir: &str, path: &str) -> Text {
    let absolute = path.starts_with('/');
    let mut joined = Text::new(if absolute { "/" } else { dir });
    for part in path
        .split(['/'])
        .filter(|part| !part.is_empty() && *part != ".")
    {
        if !joined.is_empty() && !joined.ends_with('/') {
            joined.push('/');
        }
        joined.push_str(part);
    }
    joined
}

/// For showing only: `a/../b` as `b`.
pub(super) fn tidy(path: &str) -> Text {
    if !path.contains("/..") {
        return path.into();
    }
    let mut parts = Vec::new();
    for part in path.split('/') {
        if part == ".." && parts.last().is_some_and(|last| !matches!(*last, ".." | "")) {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    parts.join("/").into()
}

/// Faster than `rfind` on text as short as a path.
pub fn last_slash(path: &str) -> Option<usize> {
    path.bytes().rposition(|byte| byte == b'/')
}

/// The directory with its final slash, and the name.
pub(super) fn split(path: &str) -> (&str, &str) {
    path.split_at(last_slash(path).map_or(0, |slash| slash + 1))
}
