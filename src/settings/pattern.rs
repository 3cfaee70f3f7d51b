//! Globs over file and node names.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use globset::{GlobBuilder, GlobMatcher};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern {
    matcher: GlobMatcher,
    has_directory: bool,
}

impl Pattern {
    pub fn as_str(&self) -> &str {
        self.matcher.glob().glob()
    }

    pub fn matches_name(&self, name: &str) -> bool {
        self.matcher.is_match(name)
    }

    /// As in `.gitignore`, a pattern without a slash matches the last component.
    pub fn matches_path(&self, path: &str) -> bool {
        match path.rsplit_once('/') {
            Some((_, name)) if !self.has_directory => self.matches_name(name),
            _ => self.matches_name(path),
        }
    }
}

impl FromStr for Pattern {
    type Err = globset::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim_start_matches("./").trim_end_matches('/');
        let has_directory = text.contains('/');
        let mut glob = GlobBuilder::new(text);
        let matcher = glob
            .literal_separator(has_directory)
            .build()?
            .compile_matcher();
        Ok(Self {
            matcher,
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
        pattern.as_str().to_owned()
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Pattern {}

impl Hash for Pattern {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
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
        ] {
            let matches = pattern.parse::<Pattern>().unwrap().matches_path(path);
            assert_eq!(matches, expected, "{pattern} on {path}");
        }
    }
}
