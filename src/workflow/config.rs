//! The DAG's CONFIG file, some of whose settings change how the DAG reads.

use std::path::{Path, PathBuf};

use super::{Problem, ProblemKind, Sources};
use crate::syntax::dag::Dialect;
use crate::syntax::lines::Joining;
use crate::syntax::submit::{Kind, Submit};
use crate::syntax::{Span, Text, Version};

/// The file's own assignments, in order. Conditions and includes are not followed.
#[derive(Default)]
pub struct Knobs(Vec<(Text, Text)>);

impl Knobs {
    /// Reads the first of the files that CONFIG statements name; the others must be the same.
    pub fn read(
        named: &[(Text, Span)],
        sources: &Sources,
        version: Version,
        problems: &mut Vec<Problem>,
    ) -> (Self, Option<(PathBuf, Span)>) {
        let Some((path, span)) = named.first() else {
            return Default::default();
        };
        let source = sources.read(path);
        for (other, other_span) in &named[1..] {
            if other != path && sources.read(other).ok() != source.as_ref().ok().copied() {
                let problem = Problem::new(
                    ProblemKind::Structure,
                    *other_span,
                    "a DAG can have only one CONFIG file",
                );
                problems.push(problem.with_related(*span, "the first is named here"));
            }
        }
        let statements = match source {
            Ok(source) => {
                Submit::parse(
                    sources.file(source),
                    sources.whole(source),
                    Joining::Direct,
                    version,
                )
                .statements
            }
            Err(error) => {
                problems.push(Problem::new(
                    ProblemKind::MissingFile,
                    *span,
                    format!("cannot read the CONFIG file `{path}`: {error}"),
                ));
                Vec::new()
            }
        };
        let knobs = statements
            .into_iter()
            .filter_map(|statement| match statement.kind {
                Kind::Assign { name, value, .. } => Some((name, value)),
                _ => None,
            });
        (
            Self(knobs.collect()),
            Some((sources.run_dir().join(path), *span)),
        )
    }

    /// Empty if the file, whose path is absolute, cannot be read.
    pub fn of_file(path: &Path, version: Version) -> Self {
        let named = [(path.to_string_lossy().into(), Span::default())];
        let sources = Sources::new(Path::new("/"), Vec::new());
        Self::read(&named, &sources, version, &mut Vec::new()).0
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        let found = self
            .0
            .iter()
            .rfind(|(knob, _)| knob.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.get(name).and_then(super::condition::boolean)
    }

    pub fn dialect(&self, version: Version) -> Dialect {
        let usual = Dialect::of(version);
        let older = self
            .flag("DAGMAN_USE_OLD_FILE_PARSER")
            .filter(|_| version >= Version(25, 5, 0));
        Dialect {
            newer_parser: older.map_or(usual.newer_parser, |older| !older),
            append_vars: self.flag("DAGMAN_DEFAULT_APPEND_VARS") == Some(true),
            ..usual
        }
    }
}
