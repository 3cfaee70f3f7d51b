//! The text of every file that was read. Submit files join it as they are first needed, from any
//! thread, so the order of their ids means nothing.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;

use super::prepared::Prepared;
use super::{limits, paths};
use crate::syntax::lines::Joining;
use crate::syntax::{SourceId, Span, Text, Version};

pub struct Sources {
    run_dir: PathBuf,
    moved: Vec<(Text, Text)>,
    /// Shelf `n` holds 2^n files. Nothing moves, so text can be lent while files are added.
    shelves: [OnceLock<Box<[OnceLock<Source>]>>; 32],
    /// By device and inode: a file is read once, under however many paths it is named.
    known: Mutex<FxHashMap<(u64, u64), SourceId>>,
}

struct Source {
    name: Text,
    text: Box<str>,
    newlines: OnceLock<Box<[u32]>>,
    asked_again: AtomicBool,
    prepared: OnceLock<Box<Prepared>>,
}

impl Sources {
    pub(super) fn new(run_dir: &Path, moved: Vec<(Text, Text)>) -> Self {
        Self {
            run_dir: run_dir.to_owned(),
            moved,
            shelves: Default::default(),
            known: Mutex::default(),
        }
    }

    pub fn text(&self, span: Span) -> &str {
        &self.file(span.source)[span.range()]
    }

    /// The whole text, without a byte-order mark.
    pub fn file(&self, id: SourceId) -> &str {
        &self.source(id).text
    }

    /// As the user would name it: relative to the run directory, or absolute.
    pub fn name(&self, id: SourceId) -> &str {
        &self.source(id).name
    }

    /// Every file read so far.
    pub fn ids(&self) -> impl Iterator<Item = SourceId> + use<> {
        (0..self
            .known
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .len() as u32)
            .map(SourceId)
    }

    pub fn whole(&self, source: SourceId) -> Span {
        Span {
            source,
            start: 0,
            end: self.file(source).len() as u32,
        }
    }

    /// The file as the user would name it, and the line, counted from 1.
    pub fn locate(&self, span: Span) -> (&str, u32) {
        let source = self.source(span.source);
        let newlines = source.newlines.get_or_init(|| {
            memchr::memchr_iter(b'\n', source.text.as_bytes())
                .map(|at| at as u32)
                .collect()
        });
        (
            &source.name,
            newlines.partition_point(|&at| at < span.start) as u32 + 1,
        )
    }

    /// Where a path is found, given the prefixes of [`super::Workflow::load_moved`].
    pub fn relocate<'a>(&self, path: &'a str) -> Cow<'a, str> {
        let matches = self.moved.iter().filter_map(|(prefix, place)| {
            let rest = path.strip_prefix(prefix.trim_end_matches('/'))?;
            (rest.is_empty() || rest.starts_with('/')).then_some((rest, place))
        });
        match matches.min_by_key(|(rest, _)| rest.len()) {
            Some((rest, place)) => {
                paths::join(&paths::join("", place), rest.trim_start_matches('/'))
                    .into_string()
                    .into()
            }
            None => path.into(),
        }
    }

    pub(super) fn run_dir(&self) -> &Path {
        &self.run_dir
    }

    /// Lends a file as a submit description. The parse is kept only if it is `shared` or has been
    /// read twice, since a DAG may have a file for each node.
    pub(super) fn with_prepared<T>(
        &self,
        id: SourceId,
        version: Version,
        shared: bool,
        work: impl FnOnce(&Prepared) -> T,
    ) -> T {
        let source = self.source(id);
        let prepare = || Prepared::new(self, self.whole(id), Joining::Direct, version);
        match shared || source.asked_again.load(Ordering::Relaxed) {
            true => work(source.prepared.get_or_init(|| Box::new(prepare()))),
            false => work(&prepare()),
        }
    }

    fn source(&self, id: SourceId) -> &Source {
        self.slot(id)
            .get()
            .expect("an id is given out only once its file is stored")
    }

    fn slot(&self, id: SourceId) -> &OnceLock<Source> {
        let shelf = (id.0 + 1).ilog2();
        let slots = self.shelves[shelf as usize]
            .get_or_init(|| (0..1usize << shelf).map(|_| OnceLock::new()).collect());
        &slots[(id.0 + 1 - (1 << shelf)) as usize]
    }

    /// `path` is relative to the run directory.
    pub(super) fn read(&self, path: &str) -> io::Result<SourceId> {
        let path = &*self.relocate(path);
        // Opening a named pipe would otherwise wait for a writer.
        let no_wait = rustix::fs::OFlags::NONBLOCK.bits() as i32;
        let file = File::options()
            .read(true)
            .custom_flags(no_wait)
            .open(self.run_dir.join(path))?;
        let metadata = file.metadata()?;
        let key = (metadata.dev(), metadata.ino());
        if let Some(&id) = self
            .known
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get(&key)
        {
            self.source(id).asked_again.store(true, Ordering::Relaxed);
            return Ok(id);
        }
        if !metadata.is_file() && path != "/dev/null" {
            return Err(io::Error::other("it is not a regular file"));
        }
        if metadata.len() > limits::FILE_BYTES {
            let message = format!("it passes the limit of {} bytes", limits::FILE_BYTES);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        file.take(metadata.len()).read_to_end(&mut bytes)?;
        let text = String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into());
        Ok(self.store(key, path, text))
    }

    /// For text that is no file; at most one to a store.
    pub(super) fn add(&self, name: &str, text: &str) -> SourceId {
        self.store((0, 0), name, text.into())
    }

    fn store(&self, key: (u64, u64), name: &str, mut text: String) -> SourceId {
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        let source = Source {
            name: paths::tidy(name),
            text: text.into(),
            newlines: OnceLock::new(),
            asked_again: AtomicBool::new(false),
            prepared: OnceLock::new(),
        };
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let next = SourceId(known.len() as u32);
        let id = *known.entry(key).or_insert(next);
        self.slot(id).get_or_init(|| source);
        id
    }
}
