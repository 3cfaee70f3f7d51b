//! What a rule is, and when it runs.

use serde::Serialize;

use super::command::Command;
use super::context::Context;
use super::notes::Notes;
use super::report::Report;
use super::subject::{Description, Queued};
use crate::workflow::ProblemKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The workflow cannot finish, or loses data. Certain, since it stops a submission.
    Error,
    /// It runs, but not as meant; or it would be an error, were that certain.
    Warning,
    Advice,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Advice => "advice",
        }
    }
}

#[derive(Debug)]
pub struct Rule {
    /// Stable: users write it in comments and settings.
    pub name: &'static str,
    /// The gravest that its findings can be.
    pub severity: Severity,
    pub summary: &'static str,
    /// Markdown: the cost, when the rule holds back, and the remedy.
    pub explanation: &'static str,
    pub(super) checks: &'static [Check],
}

#[derive(Debug)]
pub(super) enum Check {
    /// The rule reports this kind of fault, which loading or evaluating finds.
    Problem(ProblemKind),
    /// For a submit description as one node evaluated it.
    Description(fn(&Description, &mut Report)),
    /// For each job. A million may pass through, so the usual case must cost next to nothing.
    Job(fn(&Queued, &mut Report)),
    /// For each job, to keep something for a later `Workflow` check.
    Note(fn(&Queued, &mut Notes)),
    /// For each distinct value of a submit command or attribute.
    Command(fn(&Command, &mut Report)),
    /// Once, when the data flow is known.
    Workflow(fn(&Context, &mut Report)),
}

impl Rule {
    /// What `lint --explain` prints, and the rule's section of the reference.
    pub fn page(&self) -> String {
        let Self {
            name,
            summary,
            explanation,
            ..
        } = self;
        let severity = self.severity.name();
        format!("## {name}\n\n{summary} Severity: {severity}.\n\n{explanation}\n")
    }

    pub(super) fn anchor(&self) -> String {
        format!("[`{0}`](#{0})", self.name)
    }
}
