//! The command line that `condor_submit_dag` writes for DAGMan.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::condor::{DagOptions, beside};

#[derive(Clone, Debug)]
pub struct Arguments(pub Vec<OsString>);

impl Arguments {
    fn values<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a OsStr> {
        let pairs = self
            .0
            .windows(2)
            .filter(move |pair| is_option(&pair[0], name));
        pairs.map(|pair| pair[1].as_os_str())
    }

    pub fn dags(&self) -> Vec<PathBuf> {
        self.values("dag").map(PathBuf::from).collect()
    }

    /// DAGMan recovers if this file is there when it starts, and removes it when it has ended.
    pub fn lock_file(&self) -> PathBuf {
        let default = || {
            beside(
                self.dags().first().map_or(Path::new(""), |dag| dag),
                ".lock",
            )
        };
        self.value("lockfile").map_or_else(default, PathBuf::from)
    }

    pub fn recovers(&self) -> bool {
        self.lock_file().exists() || self.asks_for_recovery()
    }

    /// Gives each use of the option the next value.
    pub fn replace(&mut self, name: &str, mut values: impl Iterator<Item = PathBuf>) {
        for index in 1..self.0.len() {
            if is_option(&self.0[index - 1], name)
                && let Some(value) = values.next()
            {
                self.0[index] = value.into();
            }
        }
    }

    pub fn remove(&mut self, name: &str) {
        self.0.retain(|word| !is_option(word, name));
    }
}

impl DagOptions for Arguments {
    fn has(&self, name: &str) -> bool {
        self.0.iter().any(|word| is_option(word, name))
    }

    fn value(&self, name: &str) -> Option<&OsStr> {
        self.values(name).last()
    }
}

fn is_option(word: &OsStr, name: &str) -> bool {
    let given = word.to_str().and_then(|word| word.strip_prefix('-'));
    given.is_some_and(|given| given.eq_ignore_ascii_case(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_choose_the_rescue_file() {
        let top = tempfile::tempdir().unwrap();
        let dags = [top.path().join("x.dag")];
        for suffix in [".rescue001", ".rescue002"] {
            std::fs::write(beside(&dags[0], suffix), "").unwrap();
        }
        for (options, expected) in [
            ("-AutoRescue 1 -DoRescueFrom 0", Some(2)),
            ("-AutoRescue 1 -DoRescueFrom 1", Some(1)),
            ("-AutoRescue 0", None),
            ("-AutoRescue 1 -load_save early", None),
        ] {
            let arguments = Arguments(options.split(' ').map(OsString::from).collect());
            let rescue = arguments.pick_rescue(&dags).unwrap();
            assert_eq!(rescue.map(|rescue| rescue.number), expected, "{options}");
        }
    }
}
