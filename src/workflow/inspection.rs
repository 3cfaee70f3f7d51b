//! What an evaluation saw on its way, for the linter.

use std::cell::RefCell;

use super::{Job, NameSet, NodeId, Problem, Unseen, Workflow};
use crate::syntax::dag::Var;
use crate::syntax::{Span, Text};

pub struct Inspection {
    pub jobs: Result<Vec<Job>, Unseen>,
    /// As written and in order, repeated names and those of ALL_NODES included.
    pub vars: Vec<Var>,
    /// Complete only if `jobs` is there.
    pub notes: Notes,
}

#[derive(Debug, Default)]
pub struct Notes {
    /// Names that a condition, the `queue` line, a command or an attribute referred
    /// to, directly or through other macros.
    pub used: NameSet,
    /// References with no default to names that nothing defines, with the line or VARS pair that
    /// holds each; without repeats.
    pub undefined: Vec<(Text, Span)>,
    /// The assignments that were reached, in order, includes too. `+Name` is given as `MY.Name`.
    pub assignments: Vec<(Text, Span)>,
    /// A VARS pair's name and place, and the assignment that replaces it without using it.
    pub overridden: Vec<(Text, Span, Span)>,
    /// The variables of the `queue` line.
    pub item_variables: Vec<Text>,
    /// Later `queue` statements, which DAGMan ignores.
    pub extra_queues: Vec<Span>,
    /// Assignments after the `queue` statement, which DAGMan ignores.
    pub after_queue: Vec<(Text, Span)>,
    /// Included files, also optional ones that are absent, and the item list; as paths that are
    /// absolute or relative to the run directory.
    pub files: Vec<Text>,
    /// Whether the items come from `queue matching`.
    pub matches_files: bool,
    /// The commands in force, those with a field in [`Job`] too: canonical name,
    /// unexpanded value and place.
    pub commands: Vec<(&'static str, Text, Span)>,
    /// Macro functions with arguments that they cannot use, which HTCondor lets pass.
    pub faulty_calls: Vec<Problem>,
    /// Why HTCondor would refuse a description whose jobs can be told all the same.
    pub refusals: Vec<Problem>,
    /// Whether some value uses `$ENV`.
    pub reads_environment: bool,
}

impl Workflow {
    /// What `condor_submit` does with a lone submit file and DAGMan would not.
    pub(super) fn beyond_dagman(&self) -> Option<(Span, &'static str)> {
        let Inspection { jobs, notes, .. } =
            self.lone_submit_file.then(|| self.inspect(NodeId(0)))?;
        match (jobs, notes.extra_queues.first()) {
            (_, Some(&span)) => Some((span, "DAGMan would run only the first queue statement")),
            (Err(Unseen::Unknowable(span)), _) => {
                Some((span, "DAGMan may read this otherwise than condor_submit"))
            }
            _ => None,
        }
    }

    /// [`Self::jobs`], with notes.
    pub fn inspect(&self, id: NodeId) -> Inspection {
        let notes = RefCell::default();
        let vars = self.vars(id);
        let jobs = self.evaluate(id, &vars, Some(&notes));
        Inspection {
            jobs,
            vars,
            notes: notes.into_inner(),
        }
    }
}
