//! What the steps of one submission would otherwise each ask the disk again.

use std::cell::{OnceCell, RefCell};
use std::hash::Hash;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::View;
use super::packing::Tree;
use super::stage::Tarball;
use super::step::text;
use crate::emit::Links;
use crate::run::path_index::PathIndex;
use crate::run::tarball::Pack;
use crate::syntax::Text;

#[derive(Default)]
pub struct Memo {
    links: Links,
    temporaries: OnceCell<PathIndex>,
    cached: OnceCell<PathIndex>,
    pub(super) trees: Table<Text, Rc<Tree>>,
    /// By the source and the name of each file.
    pub(super) lists: Table<Vec<(PathBuf, PathBuf)>, Pack>,
    pub(super) staged: Table<Text, Tarball>,
}

pub struct Table<K, V>(RefCell<FxHashMap<K, V>>);

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Hash + Eq, V: Clone> Table<K, V> {
    pub fn get_or_make(&self, key: K, make: impl FnOnce() -> io::Result<V>) -> io::Result<V> {
        if let Some(known) = self.0.borrow().get(&key) {
            return Ok(known.clone());
        }
        let made = make()?;
        self.0.borrow_mut().insert(key, made.clone());
        Ok(made)
    }
}

impl<'a> View<'a> {
    /// An absolute path with its links followed.
    pub(super) fn follow(self, path: &Path) -> PathBuf {
        self.memo.links.follow(path)
    }

    /// The record's temporaries, where they are now.
    pub(super) fn temporaries(self) -> &'a PathIndex {
        let paths = self
            .record
            .temporaries
            .iter()
            .map(|temporary| self.locate(&temporary.path));
        self.memo.temporaries.get_or_init(|| paths.collect())
    }

    /// The record's cached files, where they are now.
    pub(super) fn cached(self) -> &'a PathIndex {
        let paths = self
            .record
            .cached
            .iter()
            .map(|cached| self.locate(&cached.path));
        self.memo.cached.get_or_init(|| paths.collect())
    }

    fn locate(self, planned: &str) -> Text {
        text(&self.follow(&self.site.manifest.run_dir.join(planned)))
    }
}
