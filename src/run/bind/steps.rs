//! The steps of one queued job, and which of them write or read a path.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use super::View;
use super::shell::under;
use super::step::{Input, Step, text};
use crate::flow::path::{self, within};
use crate::run::attempt::Root;
use crate::run::path_index::PathIndex;
use crate::syntax::Text;

/// Parents before children.
pub struct Steps<'a> {
    all: Vec<Step<'a>>,
    targets: Places,
    inputs: Places,
}

/// Paths, each with the position of its step and its own position in that step.
struct Places {
    index: PathIndex,
    owners: Vec<(usize, usize)>,
}

impl Places {
    fn new(steps: &[Step], paths_of: impl Fn(&Step) -> Vec<Text>) -> Self {
        let owned = steps.iter().enumerate().flat_map(|(step, own)| {
            paths_of(own)
                .into_iter()
                .enumerate()
                .map(move |(number, path)| (path, (step, number)))
        });
        let (paths, owners): (Vec<_>, _) = owned.unzip();
        Self {
            index: paths.into_iter().collect(),
            owners,
        }
    }
}

impl<'a> Deref for Steps<'a> {
    type Target = [Step<'a>];

    fn deref(&self) -> &Self::Target {
        &self.all
    }
}

impl<'a> Steps<'a> {
    pub fn new(all: Vec<Step<'a>>) -> Self {
        Self {
            targets: Places::new(&all, |step| {
                step.landings
                    .iter()
                    .map(|landing| landing.root.target.clone())
                    .collect()
            }),
            inputs: Places::new(&all, |step| {
                step.inputs.iter().map(|input| input.path.clone()).collect()
            }),
            all,
        }
    }

    /// The inputs that hold `path` or lie in it.
    pub fn readers(&self, path: &str) -> impl Iterator<Item = (&Step<'a>, &Input)> {
        self.inputs
            .index
            .overlapping(path)
            .into_iter()
            .map(|number| {
                let (step, input) = self.inputs.owners[number];
                (&self[step], &self[step].inputs[input])
            })
    }

    /// Each step that may write the file at `path`, with the shell word for it among its results.
    pub fn writers(&self, path: &str) -> impl Iterator<Item = (&Step<'a>, String)> {
        let roots = self.roots(self.targets.index.holding(path));
        roots.filter_map(move |(step, root)| Some((step, result(step, &root.source_of(path)?))))
    }

    /// What the ancestors of `reader` may have written to `path`, oldest first.
    pub fn layers(&self, reader: &Step, path: &str) -> Vec<String> {
        let earlier = self
            .writers(path)
            .filter(|(writer, _)| reader.follows(writer));
        earlier.map(|(_, source)| source).collect()
    }

    /// Names in the sandbox with what the reader's ancestors may have put there, oldest first.
    pub fn overlays(&self, view: View, reader: &Step, input: &Input) -> Vec<(Text, String)> {
        if !self.iter().any(|earlier| reader.follows(earlier)) {
            return Vec::new();
        }
        // An automatic output is written through a link of its name.
        let unfollowed = path::parent(&input.spelled)
            .map(|dir| text(&view.follow(Path::new(dir)).join(path::name(&input.spelled))))
            .filter(|path| *path != input.path);
        let whole = [&input.path]
            .into_iter()
            .chain(&unfollowed)
            .flat_map(|path| self.writers(path));
        let whole = whole.map(|(writer, source)| (writer, input.name.clone(), source));
        let parts = self.roots(self.targets.index.lying_in(&input.path));
        let parts = parts.filter_map(|(writer, root)| {
            let inner = within(&root.target, &input.path)
                .filter(|inner| root.kind.is_open() || !inner.is_empty())?;
            let name: PathBuf = Path::new(&input.name).join(inner).components().collect();
            Some((writer, text(&name), result(writer, &root.source)))
        });
        let mut overlays: Vec<_> = whole
            .chain(parts)
            .filter(|(writer, ..)| reader.follows(writer))
            .collect();
        overlays.sort_by_key(|(writer, ..)| writer.number);
        overlays
            .into_iter()
            .map(|(_, name, source)| (name, source))
            .collect()
    }

    fn roots(&self, targets: Vec<usize>) -> impl Iterator<Item = (&Step<'a>, &Root)> {
        targets.into_iter().map(|number| {
            let (step, landing) = self.targets.owners[number];
            (&self[step], &self[step].landings[landing].root)
        })
    }
}

fn result(step: &Step, source: &str) -> String {
    under("out", &format!("{}/{source}", step.number))
}
