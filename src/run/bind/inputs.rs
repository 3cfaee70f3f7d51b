//! How the runner fills a step's sandbox. An input is what the access point has now, under what
//! the step's ancestors in the job write to its path. So no guess of who makes it is needed.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::View;
use super::shell::{Lines, under, word};
use super::shipping::Shipping;
use super::step::{Input, Step, text};
use crate::emit::physical;
use crate::flow::path::{self, within};
use crate::run::attempt::RootKind;
use crate::run::pack::{self, Entry, MANY_FILES, Pack};
use crate::syntax::Text;
use crate::workflow::{Transfer, is_url};

pub struct Filler<'a> {
    view: View<'a>,
    steps: &'a [Step<'a>],
    /// Files that can be moved into the sandbox, since nothing else reads them.
    sole_uses: FxHashSet<&'a str>,
    /// Each tree is listed once.
    trees: IndexMap<Text, Tree>,
    pub shipping: Shipping,
    pub packs: Vec<Pack>,
    /// What is on the disk twice: as it arrived, and in a sandbox.
    pub doubled_bytes: u64,
}

#[derive(Clone)]
struct Tree {
    /// The shell word for the tarball with most of it.
    tarball: Option<String>,
    rest: Vec<Entry>,
    bytes: u64,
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
    pub fn new(view: View<'a>, steps: &'a [Step<'a>]) -> Self {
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
            trees: IndexMap::new(),
            shipping: Shipping::default(),
            packs: Vec::new(),
            doubled_bytes: 0,
        }
    }

    pub fn fill(&mut self, step: &Step) -> Outcome<Filled> {
        let mut filled = Filled::default();
        for file in step.read_from {
            let sources = self.layers(step, &text(&physical(Path::new(file))));
            if !sources.is_empty() {
                filled
                    .lines
                    .add(format_args!("unwritten {}", sources.join(" ")));
            }
        }
        self.make_holders(step, &mut filled);
        let packed = self.pack_list(step, &mut filled)?;
        for input in &step.inputs {
            if is_url(&input.path) {
                if !self.shipping.urls.contains(&input.path) {
                    self.shipping.urls.push(input.path.clone());
                }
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
        let is_link = Path::new(&input.spelled).is_symlink();
        match Path::new(&input.path).metadata() {
            Ok(file) if file.is_file() && !input.name.is_empty() => {
                self.add_file(step, input, &file, filled)
            }
            Ok(dir) if dir.is_dir() && (!is_link || input.name.is_empty()) => {
                self.add_tree(step, input, &dir, filled)?
            }
            Ok(_) => return unfit("is of a kind that HTCondor does not transfer"),
            Err(_) => {
                let sources = self
                    .overlays(step, input)
                    .into_iter()
                    .map(|(_, source)| source)
                    .join(" ");
                if sources.is_empty() && step.job.transfer == Transfer::Yes && !self.view.is_preview
                {
                    return unfit("is missing");
                }
                filled.lines.add(format_args!("need {sources}"));
                self.add_overlays(step, input, filled);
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
        let sources = self
            .overlays(step, input)
            .into_iter()
            .map(|(_, source)| source)
            .join(" ");
        if self.sole_uses.contains(input.path.as_str()) {
            filled
                .lines
                .add(format_args!("take {} {shipped}", word(&input.name)));
        } else {
            filled.lines.add(format_args!(
                "newest {} {shipped} {sources}",
                word(&input.name)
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
        let tree = match self.trees.get(&input.path) {
            Some(tree) => tree.clone(),
            None => self
                .list_tree(&input.path)
                .map_err(|error| format!("its input {}: {error}", input.spelled))?,
        };
        let directory = |name: &str, dir: &Metadata| {
            format!("directory {} {:o}", word(name), dir.mode() & 0o777 | 0o700)
        };
        // A later step can take over this copy, and so need not unpack one.
        let handle = (tree.tarball.is_some() && self.is_read_again(step, input))
            .then(|| self.trees.get_index_of(&input.path))
            .flatten()
            .map(|number| format!("{} {number}", word(&input.name)));
        if let Some(handle) = &handle {
            filled
                .lines
                .add(format_args!("if ! inherit {handle}; then"));
        }
        filled.lines.add(directory(&input.name, top));
        if let Some(tarball) = &tree.tarball {
            filled
                .lines
                .add(format_args!("unpack {} {tarball}", word(&input.name)));
            filled.bytes += tree.bytes;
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
                    let input = Input::new(&entry.source, name);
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
            self.write_overlays(step, file, &mut filled.lines);
        }
        self.add_overlays(step, input, filled);
        Ok(())
    }

    /// Whether another step has the same tree as a directory of its own.
    fn is_read_again(&self, step: &Step, input: &Input) -> bool {
        let is_same = |other: &Input| other.path == input.path && !other.name.is_empty();
        let mut others = self
            .steps
            .iter()
            .filter(|other| other.number != step.number);
        is_same(input) && others.any(|other| other.inputs.iter().any(is_same))
    }

    fn list_tree(&mut self, path: &Text) -> std::io::Result<Tree> {
        let mut tree = Tree {
            tarball: None,
            rest: pack::list(Path::new(path))?,
            bytes: 0,
        };
        if tree
            .rest
            .iter()
            .filter(|entry| entry.is_small_file())
            .count()
            > MANY_FILES
        {
            let (small, rest) = tree
                .rest
                .into_iter()
                .partition(|entry| entry.is_small_file() || entry.metadata.is_dir());
            let (tarball, bytes) = self.ship_pack(small)?;
            tree = Tree {
                tarball: Some(tarball),
                rest,
                bytes,
            };
        }
        self.trees.insert(path.clone(), tree.clone());
        Ok(tree)
    }

    fn ship_pack(&mut self, entries: Vec<Entry>) -> std::io::Result<(String, u64)> {
        let bytes = entries
            .iter()
            .filter(|entry| entry.metadata.is_file())
            .map(|entry| entry.metadata.len())
            .sum();
        let pack = Pack::new(&self.view.site.dir.packs(), entries)?;
        let suffix = if pack.path.extension().is_some_and(|end| end == "gz") {
            ".tar.gz"
        } else {
            ".tar"
        };
        let tarball = self.shipping.add(&pack.path, suffix, pack.unpacked_bytes());
        self.doubled_bytes += bytes;
        self.packs.push(pack);
        Ok((tarball, bytes))
    }

    /// Packs a long list of small files; returns their names. What all nodes of the submit file
    /// list goes apart from the node's own, so that they share one tarball.
    fn pack_list(&mut self, step: &Step, filled: &mut Filled) -> Outcome<FxHashSet<Text>> {
        let mut packed = FxHashSet::default();
        let in_order_matters = || {
            step.inputs.iter().any(|input| input.name.is_empty())
                || !step
                    .inputs
                    .iter()
                    .unique_by(|input| (&input.name, &input.path))
                    .map(|input| &input.name)
                    .all_unique()
        };
        if step.inputs.len() <= MANY_FILES || in_order_matters() {
            return Ok(packed);
        }
        let common = self.common_inputs(step);
        let entries = step
            .inputs
            .iter()
            .unique_by(|input| &input.name)
            .filter_map(|input| {
                let metadata = Path::new(&input.path).metadata().ok()?;
                let entry = Entry {
                    source: input.path.as_str().into(),
                    name: input.name.as_str().into(),
                    metadata,
                    link: None,
                };
                entry.is_small_file().then_some(entry)
            });
        let lists: (Vec<_>, Vec<_>) =
            entries.partition(|entry| common.contains(&text(&entry.name)));
        for list in [lists.0, lists.1]
            .into_iter()
            .filter(|list| list.len() > MANY_FILES)
        {
            packed.extend(list.iter().map(|entry| text(&entry.name)));
            let (tarball, bytes) = self.ship_pack(list).map_err(|error| error.to_string())?;
            filled.lines.add(format_args!("unpack '' {tarball}"));
            filled.bytes += bytes;
        }
        Ok(packed)
    }

    /// The inputs that the step's description lists whatever its VARS and its process number.
    fn common_inputs(&self, step: &Step) -> FxHashSet<Text> {
        let mut stranger = self.view.record.members[step.number].submission.clone();
        stranger.node += "0";
        stranger
            .vars
            .iter_mut()
            .for_each(|(_, value, _)| *value += "0");
        let jobs = stranger
            .jobs(&self.view.site.binding(0))
            .unwrap_or_default();
        let other = jobs
            .iter()
            .find(|job| job.process != step.job.process)
            .or(jobs.first());
        other
            .iter()
            .flat_map(|job| {
                job.inputs
                    .iter()
                    .map(|input| job.arrival_name(&input.text).into())
            })
            .collect()
    }

    fn add_overlays(&self, step: &Step, input: &Input, filled: &mut Filled) {
        if self.write_overlays(step, input, &mut filled.lines) {
            filled.later.push(input.path.clone());
        }
    }

    /// Returns whether there are any.
    fn write_overlays(&self, step: &Step, input: &Input, lines: &mut Lines) -> bool {
        let overlays = self.overlays(step, input);
        let is_overlaid = !overlays.is_empty();
        for (name, sources) in &overlays.into_iter().chunk_by(|(name, _)| name.clone()) {
            lines.add(format_args!(
                "newest {} {}",
                word(&name),
                sources.map(|(_, source)| source).join(" ")
            ));
        }
        is_overlaid
    }

    /// Names in the sandbox with what the step's ancestors may have put there, oldest first.
    fn overlays(&self, step: &Step, input: &Input) -> Vec<(Text, String)> {
        let mut overlays = Vec::new();
        let ancestors = || self.steps.iter().filter(|earlier| step.follows(earlier));
        if ancestors().next().is_none() {
            return overlays;
        }
        // An automatic output is written through a link of its name.
        let unfollowed = path::parent(&input.spelled)
            .map(|dir| text(&physical(Path::new(dir)).join(path::name(&input.spelled))));
        let paths = [
            Some(input.path.clone()),
            unfollowed.filter(|path| *path != input.path),
        ];
        for earlier in ancestors() {
            for source in paths
                .iter()
                .flatten()
                .flat_map(|path| earlier.sources_of(path))
            {
                overlays.push((input.name.clone(), under("out", &source)));
            }
            for root in earlier.landings.iter().map(|landing| &landing.root) {
                let is_open = matches!(root.kind, RootKind::Files | RootKind::Contents);
                if let Some(inner) =
                    within(&root.target, &input.path).filter(|inner| is_open || !inner.is_empty())
                {
                    let name = text(
                        &Path::new(&input.name)
                            .join(inner)
                            .components()
                            .collect::<std::path::PathBuf>(),
                    );
                    overlays.push((
                        name,
                        under("out", &format!("{}/{}", earlier.number, root.source)),
                    ));
                }
            }
        }
        overlays
    }

    fn layers(&self, step: &Step, path: &str) -> Vec<String> {
        let ancestors = self.steps.iter().filter(|earlier| step.follows(earlier));
        ancestors
            .flat_map(|earlier| earlier.sources_of(path))
            .map(|source| under("out", &source))
            .collect()
    }
}
