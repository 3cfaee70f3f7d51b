//! Lets a step that was written for a shared file system run by file transfer elsewhere.

use std::path::Path;

use super::View;
use super::shell::{find_path, is_separator};
use super::step::{Input, Step};
use crate::run::attempt::RootKind;
use crate::syntax::Text;
use crate::workflow::Transfer;

/// Stands in the sandbox for the root of the shared file system.
const ROOT: &str = "shared.root";

#[derive(Default)]
pub struct Portable {
    /// Shared paths that the arguments mention, each with what stands for it in the sandbox.
    pub replacements: Vec<(Text, Text)>,
    /// The names in the sandbox of what it is said to write. It need not make them.
    pub outputs: Vec<Text>,
}

/// Does nothing unless every stated path can be given a place that the program will look in.
pub fn add_stated_files(view: View, step: &mut Step) {
    if step.job.transfer == Transfer::Yes {
        return;
    }
    let place_all = |paths: &[String]| {
        paths
            .iter()
            .map(|path| place(step, path))
            .collect::<Option<Vec<_>>>()
    };
    let (Some(reads), Some(writes)) = (
        place_all(&step.stated.reads),
        place_all(&step.stated.writes),
    ) else {
        return;
    };
    let mut portable = Portable::default();
    for (path, (name, mention)) in step.stated.reads.clone().iter().zip(reads) {
        step.inputs
            .push(Input::new(view, &step.initialdir.join(path), &name));
        portable.replacements.extend(mention);
    }
    for (path, (name, mention)) in step.stated.writes.clone().iter().zip(writes) {
        step.land(
            view,
            format!("files/{name}").into(),
            path,
            RootKind::Named,
            None,
        );
        portable.replacements.extend(mention);
        portable.outputs.push(name);
    }
    if step.job.transfer == Transfer::No {
        step.outputs = Some(Vec::new());
    }
    step.portable = Some(portable);
}

/// The path's name in the sandbox. One outside `initialdir` comes with the directory or path
/// that the arguments mention and its replacement.
fn place(step: &Step, path: &str) -> Option<(Text, Option<(Text, Text)>)> {
    let inside = |path: &str| {
        Text::from(format!(
            "{ROOT}/{}",
            path.trim_start_matches('/').replace("..", "__")
        ))
    };
    let path = path.trim_start_matches("./").trim_end_matches('/');
    if !path.starts_with('/') && !path.split('/').any(|part| part == "..") {
        return Some((path.into(), None));
    }
    let is_mentioned = |path: &&str| {
        let ends_there = |text: &str| {
            find_path(text, path).is_some_and(|start| {
                text[start + path.len()..]
                    .trim_start_matches('/')
                    .chars()
                    .next()
                    .is_none_or(is_separator)
            })
        };
        path.len() > 1 && step.values().any(ends_there)
    };
    let mention = Path::new(path)
        .ancestors()
        .filter_map(Path::to_str)
        .find(is_mentioned)?;
    Some((inside(path), Some((mention.into(), inside(mention)))))
}
