//! The `lint` section of the settings.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Pattern;
use crate::syntax::Text;

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LintSettings {
    /// Rules that report nothing.
    pub ignore: Vec<String>,
    /// Rules that report nothing in some DAG and submit files, by file pattern.
    pub ignore_in: IndexMap<Pattern, Vec<String>>,
    /// Files and directories that the access point has, though this copy of the workflow may not.
    pub assume_present: Vec<Pattern>,
    /// Absolute directories of the access point, each with its place in this copy, relative to the run directory. `submit` ignores them.
    pub map_paths: IndexMap<String, String>,
}

impl LintSettings {
    /// Every rule that the settings name.
    pub fn rules(&self) -> impl Iterator<Item = &String> {
        self.ignore.iter().chain(self.ignore_in.values().flatten())
    }

    pub fn moved(&self) -> impl Iterator<Item = (Text, Text)> {
        self.map_paths
            .iter()
            .map(|(prefix, place)| (prefix.into(), place.into()))
    }

    pub fn ignores(&self, rule: &str, file: &str) -> bool {
        let in_file = self
            .ignore_in
            .iter()
            .filter(|(pattern, _)| pattern.matches_path(file));
        let mut names = self
            .ignore
            .iter()
            .chain(in_file.flat_map(|(_, names)| names));
        names.any(|name| name == rule)
    }
}
