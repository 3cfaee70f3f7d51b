//! `bundle`: outputs that a step writes locally, and moves to the shared file system at its end.

use std::path::Path;

use itertools::Itertools;

use super::View;
use super::shell::{Lines, find_path, is_separator, word};
use super::step::{Step, text};
use crate::syntax::Text;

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
    let words = step
        .values()
        .flat_map(|value| value.split(is_separator).chain([value]));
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
