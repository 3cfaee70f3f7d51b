//! One node's submit description with its VARS: enough to evaluate it without the DAG.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::description::unreadable;
use super::evaluate::Evaluation;
use super::macros::Setup;
use super::prepared::Prepared;
use super::{Includable, Job, Notes, Sources, Unseen, paths};
use crate::syntax::dag::Var;
use crate::syntax::lines::Joining;
use crate::syntax::{Span, Text, Version};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Submission {
    pub node: Text,
    /// As [`super::Node::dir`].
    pub dir: Text,
    pub description: Description,
    /// In the order in which DAGMan applies them; `true` for appended ones.
    pub vars: Vec<(Text, Text, bool)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Description {
    File(Text),
    Inline(Text),
}

/// What DAGMan knows at the moment when it submits a node.
#[derive(Clone, Debug)]
pub struct Binding<'a> {
    pub run_dir: &'a Path,
    pub version: Version,
    pub retry: u32,
}

/// What evaluating a submit description looked at.
#[derive(Clone, Debug, PartialEq)]
pub struct Reads {
    /// Absolute: the submit file, its includes, also optional ones that are absent, and its item list.
    pub files: Vec<PathBuf>,
    /// Whether it lists directories through `queue matching`.
    pub matches_files: bool,
}

impl Submission {
    /// Reads the files as they are now. `$ENV` takes this process's environment. The spans in the
    /// result point into no [`Sources`] that the caller has.
    pub fn jobs(&self, binding: &Binding) -> Result<Vec<Job>, Unseen> {
        self.evaluate(binding, None, |evaluation| evaluation.jobs())
    }

    /// [`Self::jobs`], with what they depend on.
    pub fn jobs_and_reads(&self, binding: &Binding) -> Result<(Vec<Job>, Reads), Unseen> {
        let notes = RefCell::default();
        let jobs = self.evaluate(binding, Some(&notes), |evaluation| evaluation.jobs())?;
        let Notes {
            mut files,
            matches_files,
            ..
        } = notes.into_inner();
        if let Description::File(file) = &self.description {
            files.insert(0, paths::join(&self.dir, file));
        }
        let files = files
            .iter()
            .map(|file| binding.run_dir.join(file))
            .collect();
        Ok((
            jobs,
            Reads {
                files,
                matches_files,
            },
        ))
    }

    /// Works also where [`Self::jobs`] cannot, as long as the submit file is there.
    pub fn includable(&self, binding: &Binding) -> Result<Includable, Unseen> {
        self.evaluate(binding, None, |evaluation| evaluation.includable())
    }

    fn evaluate<T>(
        &self,
        binding: &Binding,
        notes: Option<&RefCell<Notes>>,
        finish: impl FnOnce(Evaluation) -> Result<T, Unseen>,
    ) -> Result<T, Unseen> {
        let sources = Sources::new(binding.run_dir, Vec::new());
        let (source, file) = match &self.description {
            Description::Inline(text) => (sources.add(&self.node, text), None),
            Description::File(file) => {
                let path = paths::join(&self.dir, file);
                let source = sources
                    .read(&path)
                    .map_err(|error| unreadable(error.kind(), &path, Span::default()))?;
                (source, Some(file.as_str()))
            }
        };
        let prepared = Prepared::new(
            &sources,
            sources.whole(source),
            Joining::Direct,
            binding.version,
        );
        let vars = self.vars.iter().cloned().map(|(name, value, append)| Var {
            name,
            value,
            append,
            span: Span::default(),
        });
        let setup = Setup {
            sources: &sources,
            version: binding.version,
            node: Some(&self.node),
            dir: &self.dir,
            file,
            retry: binding.retry,
            hide_environment: false,
            notes,
        };
        finish(Evaluation {
            setup,
            prepared: &prepared,
            vars: &vars.collect::<Vec<_>>(),
        })
    }
}
