//! The items that a `queue` statement ranges over.

use std::path::Path;

use globset::GlobBuilder;
use rustc_hash::FxHashSet;

use super::description::unreadable;
use super::macros::Setup;
use super::{Problem, ProblemKind, Unseen, is_known, limits, paths};
use crate::syntax::lines::{Joining, Lines};
use crate::syntax::queue::{Queue, Source, split_list};
use crate::syntax::{Span, Text};

/// `lines` are those that followed the statement.
pub(super) fn items(
    queue: &Queue,
    source: Source,
    lines: &[Text],
    setup: &Setup,
    span: Span,
) -> Result<Vec<Text>, Unseen> {
    let written = queue.written(lines);
    let items: Vec<Text> = match source {
        Source::From if !queue.parenthesized => from_file(queue.list, setup, span)?,
        Source::From => written.map(Text::new).collect(),
        Source::In => written.flat_map(split_list).map(Text::new).collect(),
        Source::Matching { files, dirs } => {
            setup.note(|notes| notes.matches_files = true);
            let dir = setup
                .sources
                .run_dir()
                .join(&*setup.sources.relocate(setup.dir));
            let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
            for pattern in written.clone().flat_map(split_list) {
                let matches = glob(&dir, pattern, span)?.into_iter();
                let wanted = matches.filter_map(|path| match dir.join(&path).is_dir() {
                    true => dirs.then(|| path + "/"),
                    false => files.then_some(path),
                });
                found.extend(wanted.filter(|path| seen.insert(path.clone())));
            }
            if found.is_empty() {
                let path =
                    paths::join(setup.dir, written.flat_map(split_list).next().unwrap_or(""));
                return Err(Unseen::Missing { path, span });
            }
            found
        }
    };
    // For a blank line HTCondor repeats some values of the item before, differently in each release.
    match items
        .iter()
        .any(|item| item.is_empty() || item.contains(char::REPLACEMENT_CHARACTER))
    {
        true => Err(Unseen::Unknowable(span)),
        false => Ok(items),
    }
}

fn from_file(name: &str, setup: &Setup, span: Span) -> Result<Vec<Text>, Unseen> {
    if name.ends_with('|') {
        return Err(Unseen::RunsCommand(span));
    }
    if name == "-" {
        return Err(Problem::new(
            ProblemKind::SubmitValue,
            span,
            "DAGMan cannot read items from standard input",
        )
        .into());
    }
    if !is_known(name) {
        return Err(Unseen::Unknowable(span));
    }
    let path = paths::join(setup.dir, name);
    setup.note(|notes| notes.files.push(path.clone()));
    let id = setup
        .sources
        .read(&path)
        .map_err(|error| unreadable(error.kind(), &path, span))?;
    let unended = setup.sources.file(id).rsplit('\n').next().unwrap_or("");
    // HTCondor neither trims nor continues a last line that has no line ending.
    if unended != unended.trim_ascii() || unended.ends_with('\\') {
        return Err(Unseen::Unknowable(span));
    }
    let lines = Lines::new(
        setup.sources.file(id),
        setup.sources.whole(id),
        Joining::Verbatim,
    );
    let items: Vec<Text> = lines
        .take(limits::ITEMS + 1)
        .map(|line| Text::new(line.text))
        .collect();
    if items.len() > limits::ITEMS {
        return Err(Problem::slow_limit(span, limits::ITEMS, "items").into());
    }
    if items.is_empty() {
        Err(Unseen::Missing { path, span })
    } else {
        Ok(items)
    }
}

/// As glob(3): sorted, with wildcards that match neither `/` nor a leading dot.
fn glob(dir: &Path, pattern: &str, span: Span) -> Result<Vec<Text>, Unseen> {
    if !is_known(pattern) {
        return Err(Unseen::Unknowable(span));
    }
    let mut found = vec![Text::new(if pattern.starts_with('/') { "/" } else { "" })];
    let mut examined = 0;
    for part in pattern.split('/').filter(|part| !part.is_empty()) {
        let extend = |parent: &Text, name: &str| match parent.as_str() {
            "" | "/" => parent.clone() + name,
            _ => parent.clone() + "/" + name,
        };
        if !part.contains(['*', '?', '[', '\\']) {
            found = found.iter().map(|parent| extend(parent, part)).collect();
            continue;
        }
        let literal_braces = part.replace('{', "\\{").replace('}', "\\}");
        let matcher = GlobBuilder::new(&literal_braces)
            .backslash_escape(true)
            .build()
            .map_err(|_| Unseen::Unknowable(span))?
            .compile_matcher();
        for parent in std::mem::take(&mut found) {
            for entry in dir.join(&parent).read_dir().into_iter().flatten().flatten() {
                examined += 1;
                if examined > limits::ITEMS {
                    return Err(Problem::slow_limit(
                        span,
                        limits::ITEMS,
                        "files examined for one pattern",
                    )
                    .into());
                }
                let name = entry.file_name();
                let name = name.to_string_lossy();
                if matcher.is_match(name.as_ref())
                    && (part.starts_with('.') || !name.starts_with('.'))
                {
                    found.push(extend(&parent, &name));
                }
            }
        }
    }
    found.retain(|path| {
        if pattern.ends_with('/') {
            dir.join(path).is_dir()
        } else {
            dir.join(path).symlink_metadata().is_ok()
        }
    });
    found.sort_unstable();
    Ok(found)
}
