//! What the types of the settings cannot rule out.

use miette::{Result, bail};

use super::Settings;

impl Settings {
    pub fn validate(&self) -> Result<()> {
        let scratch = self.scratch.iter().map(|path| ("scratch", path));
        let staged = self.stage.iter().map(|path| ("stage", path));
        let datasets = self.datasets.values().map(|path| ("datasets", path));
        for (key, path) in scratch.chain(staged).chain(datasets) {
            if !path.starts_with('/') || path.trim_matches('/').is_empty() {
                bail!("the setting `{key}` needs an absolute path below /, not `{path}`");
            }
        }
        for name in self.datasets.keys() {
            if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
                bail!("the data set `{name}` needs a name of letters, digits and `_`");
            }
        }
        for (key, count) in [("slots", self.slots), ("limits.cpus", self.limits.cpus)] {
            if count == Some(0) {
                bail!("the setting `{key}` must be at least 1");
            }
        }
        if let Some(prefix) = self
            .lint
            .map_paths
            .keys()
            .find(|prefix| !prefix.starts_with('/'))
        {
            bail!("the setting `lint.map_paths` needs absolute paths, not `{prefix}`");
        }
        Ok(())
    }
}
