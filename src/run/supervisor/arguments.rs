//! The command line that `condor_submit_dag` writes for DAGMan.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct Arguments(pub Vec<OsString>);

impl Arguments {
    pub fn has(&self, option: &str) -> bool {
        self.0.iter().any(|word| word.eq_ignore_ascii_case(option))
    }

    pub fn values<'a>(&'a self, option: &'a str) -> impl Iterator<Item = &'a OsStr> {
        let pairs = self
            .0
            .windows(2)
            .filter(move |pair| pair[0].eq_ignore_ascii_case(option));
        pairs.map(|pair| pair[1].as_os_str())
    }

    pub fn dags(&self) -> Vec<PathBuf> {
        self.values("-Dag").map(PathBuf::from).collect()
    }

    pub fn number(&self, option: &str) -> Option<u32> {
        self.values(option).last()?.to_str()?.parse().ok()
    }

    /// DAGMan recovers if this file is there when it starts, and removes it when it has ended.
    pub fn lock_file(&self) -> PathBuf {
        let default = || {
            crate::condor::beside(
                self.dags().first().map_or(Path::new(""), |dag| dag),
                ".lock",
            )
        };
        self.values("-Lockfile")
            .last()
            .map_or_else(default, PathBuf::from)
    }

    pub fn recovers(&self) -> bool {
        self.lock_file().exists() || self.has("-DoRecov") || self.has("-DoRecovery")
    }

    /// Gives each use of the option the next value.
    pub fn replace(&mut self, option: &str, mut values: impl Iterator<Item = PathBuf>) {
        for index in 1..self.0.len() {
            if self.0[index - 1].eq_ignore_ascii_case(option)
                && let Some(value) = values.next()
            {
                self.0[index] = value.into();
            }
        }
    }

    pub fn remove(&mut self, flag: &str) {
        self.0.retain(|word| !word.eq_ignore_ascii_case(flag));
    }
}
