//! How the runner fills a step's sandbox. An input is what the access point has now, under what
//! the step's ancestors in the job write to its path. So no guess of who makes it is needed.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::shell::{Lines, under, word};
use super::shipping::Shipping;
use super::step::{Input, Step, text};
use super::steps::Steps;
use super::{View, packing};
use crate::run::tarball::Pack;
use crate::syntax::Text;
use crate::workflow::{Transfer, is_url};

pub struct Filler<'a> {
    view: View<'a>,
    steps: &'a Steps<'a>,
    /// Files that can be moved into the sandbox, since nothing else reads them.
    sole_uses: FxHashSet<&'a str>,
    /// The runner knows each by its number.
    trees: IndexSet<Text>,
    pub shipping: Shipping,
    pub packs: IndexMap<PathBuf, Pack>,
    /// What is on the disk twice: as it arrived, and in a sandbox.
    pub doubled_bytes: u64,
}

#[derive(Default)]
pub struct Filled {
    pub lines: Lines,
    /// Calls that keep its trees for later steps.
    pub bequests: Lines,
    pub bytes: u64,
    /// Inputs that an earlier step may make.
    pub later: Vec<Text>,
}

type Outcome<T = ()> = Result<T, String>;

impl<'a> Filler<'a> {
    pub fn new(view: View<'a>, steps: &'a Steps<'a>) -> Self {
        let paths = steps
            .iter()
            .flat_map(|step| &step.inputs)
            .map(|input| input.path.as_str());
        // A tree may hold, or link to, any other input.
        let is_simple = steps.len() == 1 && !paths.clone().any(|path| Path::new(path).is_dir());
        let sole_uses = paths
            .counts()
            .into_iter()
            .filter(|&(_, count)| is_simple && count == 1)
            .map(|(path, _)| path)
            .collect();
        Self {
            view,
            steps,
            sole_uses,
            trees: IndexSet::new(),
            shipping: Shipping::default(),
            packs: IndexMap::new(),
            doubled_bytes: 0,
        }
    }

    pub fn fill(&mut self, step: &Step) -> Outcome<Filled> {
        let mut filled = Filled::default();
        for file in &step.member.read_from {
            let sources = self
                .steps
                .layers(step, &text(&self.view.follow(Path::new(file))));
            if !sources.is_empty() {
                filled
                    .lines
                    .add(format_args!("unwritten {}", sources.join(" ")));
            }
        }
        self.make_holders(step, &mut filled);
        let packed = self.add_lists(step, &mut filled)?;
        for input in &step.inputs {
            if is_url(&input.path) {
                self.shipping.urls.insert(input.path.clone());
                filled.lines.add(format_args!(
                    "overlay {} {}",
                    word(&input.name),
                    under("top", &input.name)
                ));
            } else if packed.contains(&input.name) {
                self.add_overlays(step, input, &mut filled);
            } else {
                self.add_input(step, input, &mut filled)?;
            }
        }
        Ok(filled)
    }

    /// Directories that `preserve_relative_paths` makes on the way to an input.
    fn make_holders(&self, step: &Step, filled: &mut Filled) {
        let holders = step.inputs.iter().flat_map(|input| {
            let pairs = Path::new(&input.name)
                .ancestors()
                .zip(Path::new(&input.spelled).ancestors());
            let mut pairs: Vec<_> = pairs
                .skip(1)
                .filter(|(name, _)| !name.as_os_str().is_empty())
                .collect();
            pairs.reverse();
            pairs
        });
        // One that an earlier step makes comes with its file.
        for (name, dir) in holders
            .unique()
            .filter_map(|(name, source)| Some((name, source.metadata().ok()?)))
        {
            let mode = dir.mode() & 0o777 | 0o700;
            filled
                .lines
                .add(format_args!("directory {} {mode:o}", word(&text(name))));
        }
    }

    fn add_input(&mut self, step: &Step, input: &Input, filled: &mut Filled) -> Outcome {
        let unfit = |cause: &str| Err(format!("its input {} {cause}", input.spelled));
        let is_link = || Path::new(&input.spelled).is_symlink();
        match Path::new(&input.path).metadata() {
            Ok(file) if file.is_file() && !input.name.is_empty() => {
                self.add_file(step, input, &file, filled)
            }
            Ok(dir) if dir.is_dir() && (!is_link() || input.name.is_empty()) => {
                self.add_tree(step, input, &dir, filled)?
            }
            Ok(_) => return unfit("is of a kind that HTCondor does not transfer"),
            Err(_) => {
                let overlays = self.steps.overlays(self.view, step, input);
                if overlays.is_empty()
                    && step.job.transfer == Transfer::Yes
                    && !self.view.is_preview
                {
                    return unfit("is missing");
                }
                filled
                    .lines
                    .add(format_args!("need {}", sources(&overlays)));
                filled.overlay(input, &overlays);
            }
        }
        Ok(())
    }

    /// Returns the shell word for the file as it arrives.
    fn ship_file(
        &mut self,
        step: &Step,
        input: &Input,
        file: &Metadata,
        filled: &mut Filled,
    ) -> String {
        let shipped_before = self.shipping.bytes;
        let trusts_cache = !self.view.state.nodes[step.number].distrusts_cache;
        let shipped = self
            .shipping
            .add_file(self.view, trusts_cache, &input.path, file);
        filled.bytes += file.len();
        if !self.sole_uses.contains(input.path.as_str()) {
            self.doubled_bytes += self.shipping.bytes - shipped_before;
        }
        shipped
    }

    fn add_file(&mut self, step: &Step, input: &Input, file: &Metadata, filled: &mut Filled) {
        let shipped = self.ship_file(step, input, file, filled);
        if self.sole_uses.contains(input.path.as_str()) {
            filled
                .lines
                .add(format_args!("take {} {shipped}", word(&input.name)));
        } else {
            filled.lines.add(format_args!(
                "newest {} {shipped} {}",
                word(&input.name),
                sources(&self.steps.overlays(self.view, step, input))
            ));
        }
    }

    fn add_tree(
        &mut self,
        step: &Step,
        input: &Input,
        top: &Metadata,
        filled: &mut Filled,
    ) -> Outcome {
        let tree = packing::tree(self.view, &input.path)
            .map_err(|error| format!("its input {}: {error}", input.spelled))?;
        let (number, _) = self.trees.insert_full(input.path.clone());
        let directory = |name: &str, dir: &Metadata| {
            format!("directory {} {:o}", word(name), dir.mode() & 0o777 | 0o700)
        };
        // A later step can take over this copy, and so need not unpack one.
        let handle = (tree.pack.is_some() && self.is_read_again(step, input))
            .then(|| format!("{} {number}", word(&input.name)));
        if let Some(handle) = &handle {
            filled
                .lines
                .add(format_args!("if ! inherit {handle}; then"));
        }
        filled.lines.add(directory(&input.name, top));
        if let Some(pack) = &tree.pack {
            let tarball = self.ship_pack(pack);
            filled
                .lines
                .add(format_args!("unpack {} {tarball}", word(&input.name)));
            filled.bytes += pack.file_bytes;
        }
        let mut loose_files = Vec::new();
        for entry in &tree.rest {
            let name = Path::new(&input.name).join(&entry.name);
            let name = name.to_str().ok_or_else(|| {
                format!(
                    "the name of its input {} is not UTF-8",
                    entry.source.display()
                )
            })?;
            match entry.source.metadata() {
                Ok(_) if entry.metadata.is_dir() => {
                    filled.lines.add(directory(name, &entry.metadata))
                }
                Ok(file) if file.is_file() => {
                    let input = Input::new(self.view, &entry.source, name);
                    let shipped = self.ship_file(step, &input, &file, filled);
                    filled
                        .lines
                        .add(format_args!("overlay {} {shipped}", word(name)));
                    loose_files.push(input);
                }
                _ => {
                    return Err(format!(
                        "its input {} is neither a file nor a link to one",
                        entry.source.display()
                    ));
                }
            }
        }
        if let Some(handle) = &handle {
            filled.lines.add(format_args!("fi\nseal {handle}"));
            filled.bequests.add(format_args!("bequeath {handle}"));
        }
        // One that is a link may lead to an earlier step's output outside the tree.
        for file in &loose_files {
            write_overlays(
                &self.steps.overlays(self.view, step, file),
                &mut filled.lines,
            );
        }
        self.add_overlays(step, input, filled);
        Ok(())
    }

    /// Whether another step has the same tree as a directory of its own.
    fn is_read_again(&self, step: &Step, input: &Input) -> bool {
        let is_same = |other: &Input| other.path == input.path && !other.name.is_empty();
        let mut readers = self.steps.readers(&input.path);
        is_same(input)
            && readers.any(|(reader, other)| reader.number != step.number && is_same(other))
    }

    /// Returns the shell word for the tarball.
    fn ship_pack(&mut self, pack: &Pack) -> String {
        if self.packs.insert(pack.path.clone(), pack.clone()).is_none() {
            self.doubled_bytes += pack.file_bytes;
        }
        let suffix = if pack.is_compressed() {
            ".tar.gz"
        } else {
            ".tar"
        };
        self.shipping.add(&pack.path, suffix, pack.unpacked_bytes)
    }

    /// Returns the names of the inputs that travel in tarballs.
    fn add_lists(&mut self, step: &Step, filled: &mut Filled) -> Outcome<FxHashSet<Text>> {
        let mut packed = FxHashSet::default();
        for pack in packing::lists(self.view, step).map_err(|error| error.to_string())? {
            packed.extend(pack.entries.iter().map(|entry| text(&entry.name)));
            filled
                .lines
                .add(format_args!("unpack '' {}", self.ship_pack(&pack)));
            filled.bytes += pack.file_bytes;
        }
        Ok(packed)
    }

    fn add_overlays(&self, step: &Step, input: &Input, filled: &mut Filled) {
        filled.overlay(input, &self.steps.overlays(self.view, step, input));
    }
}

impl Filled {
    fn overlay(&mut self, input: &Input, overlays: &[(Text, String)]) {
        if !overlays.is_empty() {
            self.later.push(input.path.clone());
        }
        write_overlays(overlays, &mut self.lines);
    }
}

fn write_overlays(overlays: &[(Text, String)], lines: &mut Lines) {
    for run in overlays.chunk_by(|(first, _), (second, _)| first == second) {
        lines.add(format_args!("newest {} {}", word(&run[0].0), sources(run)));
    }
}

fn sources(overlays: &[(Text, String)]) -> String {
    overlays.iter().map(|(_, source)| source).join(" ")
}
