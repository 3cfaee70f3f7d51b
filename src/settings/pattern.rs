//! Globs over file and node names.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::str::FromStr;
use std::sync::OnceLock;

use globset::{Glob, GlobBuilder, GlobMatcher};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern {
    glob: Glob,
    /// Compiled at first use, since every hook reads the settings and few match anything.
    matcher: OnceLock<GlobMatcher>,
    has_directory: bool,
}

impl Pattern {
    /// Without a leading `./`.
    pub fn as_str(&self) -> &str {
        self.glob.glob()
    }

    pub fn matches_name(&self, name: &str) -> bool {
        self.matcher
            .get_or_init(|| self.glob.compile_matcher())
            .is_match(name)
    }

    /// As in `.gitignore`, a pattern without a slash matches the last component.
    pub fn matches_path(&self, path: &str) -> bool {
        match path.rsplit_once('/') {
            Some((_, name)) if !self.has_directory => self.matches_name(name),
            _ => self.matches_name(path.trim_start_matches("./")),
        }
    }
}

impl FromStr for Pattern {
    type Err = globset::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim_end_matches('/');
        let has_directory = text.contains('/');
        let mut glob = GlobBuilder::new(text.trim_start_matches("./"));
        Ok(Self {
            glob: glob.literal_separator(has_directory).build()?,
            matcher: OnceLock::new(),
            has_directory,
        })
    }
}

impl TryFrom<String> for Pattern {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        match pattern.as_str() {
            name if pattern.has_directory && !name.contains('/') => format!("./{name}"),
            path => path.into(),
        }
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.glob == other.glob
    }
}

impl Eq for Pattern {}

impl Hash for Pattern {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.glob.hash(state);
    }
}

impl JsonSchema for Pattern {
    fn schema_name() -> Cow<'static, str> {
        "Pattern".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "description": "A glob, such as *.tmp"})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_pattern_with_a_slash_sees_directories() {
        for (pattern, path, expected) in [
            ("*.tmp", "work/a.tmp", true),
            ("work*", "work/a.tmp", false),
            ("work/*.tmp", "work/a.tmp", true),
            ("work/*.tmp", "work/deep/a.tmp", false),
            ("work/**", "work/deep/a.tmp", true),
            ("events/", "run/events", true),
            ("./*.tmp", "a.tmp", true),
            ("./*.tmp", "./a.tmp", true),
            ("./*.tmp", "keep/a.tmp", false),
        ] {
            let stored = String::from(pattern.parse::<Pattern>().unwrap());
            let matches = stored.parse::<Pattern>().unwrap().matches_path(path);
            assert_eq!(matches, expected, "{pattern} on {path}");
        }
    }
}
