//! What HTCondor carries to the runner. Each file goes once, under a number, so that no name can
//! collide with another or confuse a submit file.

use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::View;
use super::shell::{Lines, is_separator, under};
use super::step::{Step, text};
use crate::run::attempt::Keep;
use crate::run::cache::{self, LEAST_CACHED_BYTES, Origin, Stamp};
use crate::syntax::Text;

pub const DIRECTORY: &str = "locality.in";
pub const EMPTY_URL: &str = "file:///dev/null";

#[derive(Default)]
pub struct Shipping {
    /// Links to make in the job's directory, by what they point at.
    links: IndexMap<PathBuf, String>,
    pub urls: IndexSet<Text>,
    /// Files that need not travel to some machines.
    pub cached: Vec<CachedInput>,
    pub keeps: Vec<Keep>,
    /// Calls that use and fill the machine's cache before the first step.
    pub receive: Lines,
    pub bytes: u64,
}

pub struct CachedInput {
    pub name: String,
    pub bytes: u64,
    pub machines: Vec<Text>,
    pub reader_count: u32,
}

impl Shipping {
    /// Returns the shell word for the file's place on the execute point.
    pub fn add(&mut self, source: &Path, suffix: &str, bytes: u64) -> String {
        let name = format!("{DIRECTORY}/{}{suffix}", self.links.len());
        let name = self.links.entry(source.to_owned()).or_insert_with(|| {
            self.bytes += bytes;
            name
        });
        under("top", name)
    }

    /// Like [`Self::add`], by way of the machine's cache where that can help.
    pub fn add_file(
        &mut self,
        view: View,
        trusts_cache: bool,
        path: &str,
        file: &Metadata,
    ) -> String {
        if view.site.manifest.settings.scratch.is_none()
            || file.len() < LEAST_CACHED_BYTES
            || self.links.contains_key(Path::new(path))
        {
            return self.add(Path::new(path), "", file.len());
        }
        let copies = if trusts_cache {
            cache::copies(view.site, path, file)
        } else {
            Vec::new()
        };
        if let Some(copy) = copies.first() {
            let name = format!("locality.{}", self.links.len());
            self.receive.add(format_args!(
                "fetch {name} {} {} {:o}",
                copy.key,
                copy.digest,
                file.mode() & 0o777
            ));
            let machines = copies
                .iter()
                .filter(|other| other.key == copy.key)
                .map(|copy| copy.machine.clone());
            self.cached.push(CachedInput {
                name: name.clone(),
                bytes: file.len(),
                machines: machines.collect(),
                reader_count: copy.reader_count,
            });
            self.links.insert(path.into(), name);
            self.bytes += file.len();
        }
        let place = self.add(Path::new(path), "", file.len());
        if let Some(reader_count) = reader_count(view, path).filter(|&count| count > 1) {
            let stamp = Stamp::from(file);
            let key = cache::key(view.site, Origin::Read, &format!("{path} {stamp:?}"));
            let key = copies.first().map_or(key, |copy| copy.key.clone());
            self.receive
                .add(format_args!("keep {key} {reader_count} {place}"));
            self.keeps.push(Keep {
                key,
                path: path.into(),
                reader_count,
                stamp: Some(stamp),
            });
        }
        place
    }

    pub fn write(&self, job_dir: &Path) -> io::Result<()> {
        fs_err::create_dir(job_dir.join(DIRECTORY))?;
        let mut links = self.links.iter();
        links.try_for_each(|(source, name)| {
            fs_err::os::unix::fs::symlink(source, job_dir.join(name))
        })
    }
}

/// Files on a shared file system that the steps name, and that a machine has in its page cache.
pub fn warm_inputs(view: View, steps: &[Step]) -> Vec<CachedInput> {
    let named = steps
        .iter()
        .filter(|_| view.site.manifest.settings.scratch.is_some())
        .flat_map(|step| {
            let words = step
                .job
                .arguments
                .iter()
                .flat_map(|argument| argument.text.split(is_separator));
            let arguments = words.map(|word| text(&view.follow(&step.initialdir.join(word))));
            arguments.chain(step.inputs.iter().map(|input| input.path.clone()))
        });
    let warm = named.unique().filter_map(|path| {
        let file = Path::new(&path)
            .metadata()
            .ok()
            .filter(|file| file.len() >= LEAST_CACHED_BYTES)?;
        let (machine, reader_count) = cache::warm_machine(view.site, &path)?;
        Some(CachedInput {
            name: path.into(),
            bytes: file.len(),
            machines: vec![machine],
            reader_count,
        })
    });
    warm.collect()
}

/// How many later nodes read a file that the plan wants cached.
fn reader_count(view: View, path: &str) -> Option<u32> {
    let number = view.cached().equal_to(path).next()?;
    Some(view.record.cached[number].reader_count)
}
